//! Reading what an old workflow job was given, and what its templates would give now.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{NodeJob, Project, Prompt, Run, RunKind, TemplateNode};
use bide_controller::graph::TemplateGraph;
use bide_controller::tree::in_running_order;
use bide_controller::{Error, MAX_NODES, Visible};

use super::history::{self, History};
use crate::session::Context;

/// A workflow job as it was launched. For a series of resumes, that is the first of them.
pub(super) struct Level {
    pub run: Run,
    pub template: Option<u64>,
    /// Each after its parents.
    pub nodes: Vec<TemplateNode>,
}

#[derive(Default)]
pub(super) struct Record {
    /// By the id that the workflow job has in the history.
    pub levels: BTreeMap<u64, Level>,
    /// The rows of the jobs that this user may read, and those of sliced jobs.
    pub jobs: BTreeMap<u64, Run>,
    pub graph: TemplateGraph,
    pub projects: BTreeMap<u64, Project>,
    /// The old nodes that have a list for which their template no longer prompts.
    pub dropped_lists: Vec<(u64, Prompt)>,
}

impl Record {
    pub fn read(cx: Context<'_>, history: &History) -> Result<Self, Error> {
        let (client, mut record) = (cx.client, Self::default());
        let entries = history.tree.entries();
        let jobs = Vec::from_iter(entries.iter().filter_map(|entry| entry.node.latest_job()));
        let rows = |kind| {
            let ids = jobs.iter().filter(|it| it.kind == kind).map(|it: &&NodeJob| it.id);
            client.plain_rows(kind, &Vec::from_iter(ids))
        };
        let (sliced, nested): (Vec<_>, Vec<_>) = rows(RunKind::WorkflowJob)?
            .into_iter()
            .partition(|it| it.launch.job_template.is_some());
        record.jobs.extend(rows(RunKind::Job)?.into_iter().chain(sliced).map(|run| (run.id, run)));
        for run in client.with_variables(nested)?.into_iter().chain([history.run.clone()]) {
            let id = run.id;
            let Some(run) = history::first_run(cx, run).if_visible()? else { continue };
            let template = run.companion().map(|it| it.original).or(run.launch.workflow_template());
            let nodes = in_running_order(client.nodes(run.id)?);
            record.levels.insert(id, Level { run, template, nodes });
        }
        record.read_templates(cx, record.since(history).map(str::to_owned).as_deref())?;
        Ok(record)
    }

    /// When the release began.
    pub fn since(&self, history: &History) -> Option<&str> {
        self.levels.get(&history.run.id)?.run.created.as_deref()
    }

    fn read_templates(&mut self, cx: Context<'_>, since: Option<&str>) -> Result<(), Error> {
        let Self { levels, graph, .. } = self;
        let old = Vec::from_iter(levels.values().flat_map(|level| &level.nodes));
        let nodes = || old.iter().copied();
        let workflows = Vec::from_iter(levels.values().filter_map(|level| level.template));
        let started = nodes().filter_map(|it| it.node.template()).map(|it| (it.id, it.kind));
        graph.read(
            cx.client,
            started.chain(workflows.iter().map(|id| (*id, RunKind::WorkflowJob))),
        )?;
        let all = old
            .iter()
            .copied()
            .chain(graph.all_nodes())
            .filter_map(|it| graph.template_of(it).known());
        let (mut changed, mut projects) = (BTreeSet::new(), BTreeSet::new());
        for template in all {
            changed.extend(template.is_changed_since(since).then_some(template.object.id));
            projects.extend(template.object.project_id());
        }
        graph.read_surveys(cx.client, &Vec::from_iter(changed.clone()), MAX_NODES)?;
        for prompt in [Prompt::CREDENTIALS, Prompt::INSTANCE_GROUPS] {
            let is_unprompted = |node: &&TemplateNode| {
                let template = graph.template_of(node).known();
                template.is_some_and(|it| {
                    changed.contains(&it.object.id) && it.asks(prompt) == Some(false)
                })
            };
            let asked = Vec::from_iter(nodes().filter(is_unprompted));
            let having =
                asked.iter().zip(cx.client.nodes_with(&asked, prompt)?).filter(|(_, has)| *has);
            self.dropped_lists.extend(having.map(|(it, _)| (it.node.id, prompt)));
        }
        if nodes().any(|it| it.node.kind() == Some(RunKind::WorkflowApproval)) {
            let projects = cx.client.projects(&Vec::from_iter(projects))?;
            self.projects.extend(projects.into_iter().map(|it| (it.id, it)));
        }
        Ok(())
    }
}

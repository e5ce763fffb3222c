//! The plan of what a workflow job has yet to start, or of what follows an approval.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{Companion, Run, RunKind, RunRef, TemplateKind};
use bide_controller::tree::{MAX_DEPTH, Tree, add_workflows};
use bide_json::Dict;
use bide_plan::{Facts, Plan, Planner, Progress, StartedWorkflow, Unknown};

use super::draft::{Draft, read_templates};
use crate::details::{Subtree, why_incomplete};
use crate::result::{Detail, Incomplete};
use crate::session::{Context, Task};
use crate::verdict::{Finding, Level};

pub struct Remaining {
    draft: Draft,
    pub plan: Plan,
    /// Those of the outermost workflow so far, if they are all known.
    pub artifacts: Option<Dict>,
}

impl Remaining {
    /// `facts` may hold what was read for another run.
    pub fn read(cx: Context<'_>, run: &Run, facts: Facts) -> Result<Self, Error> {
        let workflow =
            if run.kind == RunKind::WorkflowApproval { outermost(cx, run)? } else { run.clone() };
        let (mut tree, mut progress) = (Tree::new(workflow.id), Progress::default());
        // Nothing is left to start of any other run.
        let goes_on = workflow.kind == RunKind::WorkflowJob
            && workflow.is_sliced_job != Some(true)
            && !workflow.status.is_final();
        if goes_on {
            tree.refresh(&cx.client, cx.now(), false)?;
            tree.read_runs(&cx.client, cx.now())?;
            progress = read_progress(cx, &workflow, &tree)?;
        }
        let mut draft = draft_of(cx, &workflow, &progress, facts)?;
        draft.template.take_if(|_| !goes_on);
        if !goes_on && workflow.kind != RunKind::WorkflowApproval {
            draft.nodes = Default::default();
        }
        let is_own = |row: &bide_controller::api::TemplateNode| {
            row.node.job().is_some_and(|job| job.id == run.id)
        };
        let position =
            draft.nodes.all.iter().position(|node| node.row.as_ref().is_some_and(is_own));
        let follows = position.map(|at| draft.nodes.after(at));
        let plan = draft.plan_part(cx, Some(workflow.id), |at| {
            follows.as_ref().is_none_or(|it| it.get(at) == Some(&true))
        })?;

        let subtree = Subtree::new(&tree, workflow.id);
        let is_whole = tree.is_read()
            && subtree.missing_artifacts().is_empty()
            && tree.hidden_paths().is_empty();
        let artifacts = subtree.artifacts().remove(&workflow.id).filter(|_| is_whole).map(|all| {
            let hide = draft.hider();
            all.iter().map(|(name, value)| (name.clone(), hide(name, value))).collect()
        });
        Ok(Self { draft, plan, artifacts })
    }

    /// The nodes that cannot start. The launch is past, so they only warn.
    pub fn findings(&mut self, cx: Context<'_>) -> Result<Vec<Finding>, Error> {
        let found = self.draft.check(cx, false)?.into_iter().filter(|it| it.is_checked);
        Ok(found.map(|it| it.at_most(Level::Warns)).collect())
    }

    pub fn into_facts(self) -> Facts {
        self.draft.facts
    }
}

/// The plan of a run that is not started yet, as a resume would begin it.
pub fn plan_from(cx: Context<'_>, workflow: &Run, progress: &Progress) -> Result<Plan, Error> {
    draft_of(cx, workflow, progress, Facts::default())?.plan_part(cx, Some(workflow.id), |_| true)
}

fn draft_of(
    cx: Context<'_>,
    workflow: &Run,
    progress: &Progress,
    mut facts: Facts,
) -> Result<Draft, Error> {
    let started = || progress.workflows.values();
    let own = started().filter_map(|it| Some((original(&it.run)?, RunKind::WorkflowJob)));
    let of_nodes = started().flat_map(|it| &it.nodes).filter_map(|it| it.node.template());
    read_templates(
        cx.client,
        &mut facts.graph,
        &Vec::from_iter(own.chain(of_nodes.map(|it| (it.id, it.kind)))),
    )?;
    facts.credentials.clear();
    let nodes = Planner::new(&facts.graph).run(workflow, progress);
    let template = original(workflow).map(|id| (TemplateKind::Workflow, id));
    let mut draft =
        Draft { name: workflow.name.clone(), template, nodes, facts, ..Draft::default() };
    draft.add_inventories(started().filter_map(|it| it.run.stored_values().related.inventory));
    Ok(draft)
}

/// The workflow template of a run, or the one that it resumes a run of.
fn original(run: &Run) -> Option<u64> {
    let companion = run.description.as_deref().and_then(Companion::from_description);
    companion.map(|it| it.original).or(run.launch.workflow_template())
}

/// As far out as this user may read. It is the approval itself if they may read none.
fn outermost(cx: Context<'_>, approval: &Run) -> Result<Run, Error> {
    let mut workflows = BTreeMap::new();
    add_workflows(
        cx.client,
        approval.workflow().map(|it| it.id).into_iter().collect(),
        &mut workflows,
    )?;
    let around = std::iter::successors(Some(approval), |run| workflows.get(&run.workflow()?.id));
    Ok(around.take(MAX_DEPTH + 2).last().unwrap_or(approval).clone())
}

fn read_progress(cx: Context<'_>, workflow: &Run, tree: &Tree) -> Result<Progress, Error> {
    let entries = tree.entries();
    let inner =
        entries.iter().filter_map(|it| it.node.inner_workflow()).filter(|it| !it.status.is_final());
    let mut runs = cx.client.rows(RunKind::WorkflowJob, &Vec::from_iter(inner.map(|it| it.id)))?;
    runs.push(workflow.clone());
    let started = |run: Run| (run.id, StartedWorkflow { run, nodes: Vec::new() });
    let mut workflows =
        BTreeMap::from_iter(cx.client.with_variables(runs)?.into_iter().map(started));
    for (id, node) in cx.client.configured_nodes(&Vec::from_iter(workflows.keys().copied()))? {
        workflows.entry(id).and_modify(|it| it.nodes.push(node));
    }
    let artifacts = entries.iter().filter_map(|entry| {
        let job = entry.node.latest_job().filter(|it| it.status.is_final())?;
        let why = |reason| match tree.run(job) {
            Some(_) => {
                Unknown::because(format!("the artifacts of {} are not known. {reason}", entry.path))
            }
            None => Unknown::NeedsRead(format!("the template {}", job.name)),
        };
        Some((entry.node.id, Subtree::output_of(tree, job).map_err(why)))
    });
    Ok(Progress { workflows, artifacts: artifacts.collect() })
}

/// For `include: [plan]`, once a task has left a workflow that goes on.
pub fn add_remaining_plan(task: &mut Task<'_>) {
    let report = &mut *task.report;
    let active =
        report.run.as_ref().filter(|run| !run.status.is_final()).map(|run| run.reference());
    let around = report.node_task.as_ref().and_then(|it| it.workflow_job_id).map(RunRef::workflow);
    let is_wanted = task.options.include.contains(&Detail::Plan) && report.plan.is_none();
    let Some(run) = around.or(active).filter(|_| is_wanted) else { return };
    let cx = task.cx.close().for_details();
    match cx.client.run(run).and_then(|run| Remaining::read(cx, &run, Facts::default())) {
        Ok(remaining) => report.plan = Some(remaining.plan),
        Err(error) => {
            let gap = Incomplete {
                key: Detail::Plan,
                reason: why_incomplete(&error),
                job_ids: vec![run.id],
            };
            report.details.get_or_insert_default().incomplete.push(gap);
        }
    }
}

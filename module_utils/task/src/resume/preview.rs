//! The plan as check mode shows it: the old run's nodes, as the resume would begin with them.

use std::collections::BTreeMap;

use bide_controller::api::{NodeJob, RunKind, Status};
use bide_controller::{Error, Links};
use bide_plan::{Plan, Progress, StartedWorkflow, Unknown};

use super::changes::{Source, fate_of};
use super::graph::Fate;
use super::history::History;
use super::record::Record;
use super::workflow::Workflow;
use crate::plan::plan_from;
use crate::result::NodeView;
use crate::session::Context;
use crate::verdict::Outcome;

/// By path, also for the nodes of nested workflows that are resumed.
pub(super) fn fates_of(workflow: &Workflow) -> BTreeMap<String, Fate> {
    let own = workflow.steps.iter().map(|step| (step.path.clone(), step.fate));
    own.chain(workflow.resumed_inside().flat_map(fates_of)).collect()
}

/// The nodes inside one that starts from its beginning are left out.
pub(super) fn nodes(
    history: &History,
    links: &Links,
    mut fates: BTreeMap<String, Fate>,
) -> Vec<NodeView> {
    let planned = |old: NodeView| {
        let outer = old.parent.as_ref().and_then(|parent| fates.get(parent));
        let inside = if old.outcome.is_success() { Fate::Carried } else { Fate::Skipped };
        let fate = match fates.get(&old.path) {
            Some(fate) => *fate,
            None if outer == Some(&Fate::Carried) => inside,
            None => return None,
        };
        fates.insert(old.path.clone(), fate);
        let carried_over = fate == Fate::Carried;
        let node = NodeView { job_id: None, status: None, attempts: 0, carried_over, ..old };
        let outcome = match fate {
            Fate::Carried => return Some(node),
            Fate::Skipped => Outcome::NotReached,
            Fate::Remaining => Outcome::Unfinished,
        };
        Some(NodeView {
            outcome,
            elapsed: None,
            ui_url: None,
            artifacts: Default::default(),
            ..node
        })
    };
    NodeView::all(&history.tree, links).into_iter().filter_map(planned).collect()
}

/// The paths of the jobs that passed, and that may run once more.
pub(super) fn repeated(history: &History, fates: &BTreeMap<String, Fate>) -> Vec<String> {
    let has_passed = |job: &NodeJob| {
        job.status == Status::Successful
            && !matches!(job.kind, RunKind::WorkflowJob | RunKind::WorkflowApproval)
    };
    let passed = history
        .tree
        .entries()
        .into_iter()
        .filter(|it| it.node.latest_job().is_some_and(has_passed));
    passed.map(|it| it.path).filter(|path| fate_of(fates, path) == Fate::Remaining).collect()
}

/// The same plan as that of a launch, for the nodes that remain.
pub(super) fn plan(
    cx: Context<'_>,
    history: &History,
    record: &Record,
    fates: &BTreeMap<String, Fate>,
    source: Source,
) -> Result<Option<Plan>, Error> {
    let (mut progress, entries) = (Progress::default(), history.tree.entries());
    let mut resumed = vec![history.run.id];
    while let Some((id, level)) = resumed.pop().and_then(|id| record.levels.get_key_value(&id)) {
        let current = level
            .template
            .and_then(|it| record.graph.nodes(it).known())
            .filter(|_| source == Source::Templates);
        let mut nodes = current.unwrap_or(&level.nodes).to_vec();
        for row in &mut nodes {
            let entry = entries
                .iter()
                .find(|it| it.workflow == *id && it.node.identifier == row.node.identifier);
            let fate = entry.and_then(|it| fates.get(&it.path)).copied().unwrap_or(Fate::Remaining);
            row.node = row.node.clone().restarted(fate == Fate::Carried, fate == Fate::Skipped);
            let Some((path, job)) = entry.and_then(|it| Some((&it.path, it.node.latest_job()?)))
            else {
                continue;
            };
            if fate == Fate::Carried {
                progress
                    .artifacts
                    .insert(row.node.id, history.artifacts(path, job).map_err(Unknown::because));
            } else if entries.iter().any(|it| it.workflow == job.id && fates.contains_key(&it.path))
            {
                row.node =
                    row.node.clone().with_job(NodeJob { status: Status::Running, ..job.clone() });
                resumed.push(job.id);
            }
        }
        let mut run = level.run.clone();
        (run.id, run.status, run.canceled_on) = (*id, Status::Running, None);
        progress.workflows.insert(*id, StartedWorkflow { run, nodes });
    }
    progress.workflows.get(&history.run.id).map(|it| plan_from(cx, &it.run, &progress)).transpose()
}

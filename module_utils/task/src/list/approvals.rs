//! The work of `approval_list`. Each kind of object is read for all approvals at once.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Resource, Run};
use bide_controller::tree::{MAX_DEPTH, add_workflows};
use bide_controller::{Client, Error, variables};
use bide_json::Dict;
use bide_plan::{Facts, Plan};
use bide_protocol::message;
use serde::Deserialize;
use serde_json::Value;

use super::next_nodes::next_nodes;
use super::selectors::all_named;
use crate::details::{read_context_messages, read_votes};
use crate::plan::Remaining;
use crate::result::{Answer, ApprovalView, Detail, PendingApproval};
use crate::secrets::hide_passwords;
use crate::session::Task;
use crate::verdict::{Outcome, Verdict};

/// Each takes about ten requests.
const MAX_PLANS: usize = 25;

#[derive(Debug, Deserialize)]
pub struct ApprovalQuery {
    pub all: bool,
    #[serde(default)]
    pub templates: Vec<String>,
}

pub fn list_approvals(task: &mut Task<'_>, query: &ApprovalQuery) -> Verdict {
    let (cx, client) = (task.cx, task.cx.client);
    let templates = all_named(cx, Resource::WorkflowTemplate, &query.templates, None)?;
    let templates: Vec<u64> = templates.iter().map(|template| template.id).collect();
    let mut approvals = client.pending_approvals()?;
    approvals.retain(|approval| query.all || can_decide(approval) != Some(false));
    let mut workflows = BTreeMap::new();
    add_workflows(client, workflow_ids(&approvals), &mut workflows)?;
    approvals
        .retain(|approval| templates.is_empty() || may_be_of(approval, &workflows, &templates));

    let variables = read_variables(client, &approvals, &workflows)?;
    let mut next = next_nodes(client, &approvals, &workflows)?;
    let links = client.links();
    let mut views: Vec<ApprovalView> =
        approvals.iter().map(|approval| ApprovalView::new(approval, None, &links)).collect();
    read_votes(cx, &approvals, &mut views);
    if task.options.include.contains(&Detail::Plan) {
        read_context_messages(cx, &approvals, &mut views);
    }
    let mut plans = read_plans(task, &approvals)?.into_iter();
    let entry = |(row, approval): (&Run, ApprovalView)| {
        let workflow = approval.workflow_job_id.and_then(|id| workflows.get(&id));
        let (plan, artifacts) = plans.next().unzip();
        PendingApproval {
            inventory: workflow.and_then(|it| Some(it.stored_values().related.inventory?.name)),
            limit: workflow.and_then(|it| it.limit.clone()),
            plan,
            artifacts: artifacts.flatten(),
            elapsed: row.elapsed,
            can_decide: can_decide(row),
            extra_vars: approval.workflow_job_id.and_then(|id| variables.get(&id)).cloned(),
            next_nodes: next.remove(&row.id),
            approval,
        }
    };
    let approvals = approvals.iter().zip(views).map(entry).collect();
    task.report.answer = Some(Answer::Approvals { approvals });
    Ok(Outcome::Successful)
}

/// For the first approvals, if plans are wanted: what each would start, and the artifacts so far.
fn read_plans(task: &Task<'_>, approvals: &[Run]) -> Result<Vec<(Plan, Option<Dict>)>, Error> {
    let (mut plans, mut facts) = (Vec::new(), Facts::default());
    for approval in approvals.iter().filter(|_| task.options.include.contains(&Detail::Plan)) {
        if plans.len() == MAX_PLANS {
            task.cx.warn(message!(
                "Only the oldest {} approvals have a plan. Choose among them with <templates>.",
                MAX_PLANS
            ));
            break;
        }
        let remaining = Remaining::read(task.cx, approval, facts)?;
        plans.push((remaining.plan.clone(), remaining.artifacts.clone()));
        facts = remaining.into_facts();
    }
    Ok(plans)
}

/// A user who has voted keeps `can_approve_or_deny`, and cannot vote again.
fn can_decide(approval: &Run) -> Option<bool> {
    if approval.user_has_voted == Some(true) { Some(false) } else { approval.can_approve_or_deny }
}

fn workflow_ids(approvals: &[Run]) -> BTreeSet<u64> {
    approvals.iter().filter_map(Run::workflow).map(|workflow| workflow.id).collect()
}

/// Whether a workflow around the approval is of one of `templates`, or its rows do not rule that out.
fn may_be_of(approval: &Run, workflows: &BTreeMap<u64, Run>, templates: &[u64]) -> bool {
    let outer = |run: &Run| workflows.get(&run.workflow()?.id);
    let mut around = std::iter::successors(outer(approval), |run| outer(run)).take(MAX_DEPTH + 1);
    approval.workflow().is_none() || around.any(|workflow| workflow.may_be_of(templates))
}

/// By the id of the workflow job, where they could be read.
fn read_variables(
    client: Client<'_>,
    approvals: &[Run],
    workflows: &BTreeMap<u64, Run>,
) -> Result<BTreeMap<u64, Dict>, Error> {
    let rows = workflow_ids(approvals).into_iter().filter_map(|id| workflows.get(&id)).cloned();
    let runs = client.with_variables(rows.collect())?;
    let (ids, mut rows): (Vec<u64>, Vec<Value>) =
        runs.into_iter().map(|it| (it.id, it.raw)).unzip();
    hide_passwords(client, &mut rows, workflows.clone())?;
    let of_run = |(id, row): (u64, Value)| Some((id, variables::of_row(&row)?));
    Ok(ids.into_iter().zip(rows).filter_map(of_run).collect())
}

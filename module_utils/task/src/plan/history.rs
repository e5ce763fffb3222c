//! The earlier runs that a plan is compared with.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Node, Prompt, Run, RunKind, TemplateKind, parse_time};
use bide_controller::tree::Tree;
use bide_controller::variables::ENCRYPTED;
use bide_controller::{Error, Visible};
use bide_json::Json;
use bide_plan::{Forecast, Nodes, OldNode, Since, is_localhost};

use crate::findings::{Subject, handled_failures};
use crate::session::Context;

const RECENT_RUNS: usize = 5;
/// It holds an idempotency key, and so differs in every run.
const KEY_VARIABLE: &str = "bide_idempotency_key";

pub struct History {
    last: Run,
    /// The nodes of `last`, by path.
    nodes: BTreeMap<String, OldNode>,
    /// The runs before it that the controller calls successful.
    earlier: Vec<Run>,
}

impl History {
    /// None unless one of the last few successful runs before `before` passed.
    pub fn read(
        cx: Context<'_>,
        template: (TemplateKind, u64),
        planned: &Nodes,
        before: Option<u64>,
    ) -> Result<Option<Self>, Error> {
        let job = planned.all.first().filter(|_| template.0 == TemplateKind::Job);
        let job_type = job.and_then(|it| it.text(Prompt::JOB_TYPE).ok());
        let runs =
            cx.client.last_successes(template, job_type, before, RECENT_RUNS).unless_refused()?;
        let mut runs = runs.unwrap_or_default().into_iter();
        while let Some(last) = runs.next() {
            let nodes = match job {
                Some(job) => {
                    let old = cx.client.with_variables(vec![last.clone()])?.pop();
                    Some(
                        [(
                            job.path.clone(),
                            OldNode { template: job.name.clone(), job: old, has_nodes: false },
                        )]
                        .into(),
                    )
                }
                None => nodes_if_passed(cx, &last).unless_refused()?.flatten(),
            };
            if let Some(nodes) = nodes {
                return Ok(Some(Self { last, nodes, earlier: runs.collect() }));
            }
        }
        Ok(None)
    }

    pub fn since(
        &self,
        forecast: &Forecast<'_>,
        is_wanted: impl Fn(usize) -> bool,
        hide: impl Fn(&str, &Json) -> Json,
    ) -> Since {
        let shown = |name: &str, value: &Json| {
            Some(hide(name, value)).filter(|it| *it != *ENCRYPTED && name != KEY_VARIABLE)
        };
        Since::new(self.last.id, &self.nodes, forecast, is_wanted, shown)
    }

    /// The median, without the time in which an approval was pending.
    pub fn usual_seconds(&self, cx: Context<'_>, planned: &Nodes) -> Result<Option<u64>, Error> {
        let mut runs = Vec::from_iter(&self.earlier);
        let mut rows = planned.all.iter().flat_map(|node| &node.row);
        if !runs.is_empty() && rows.any(|row| !row.node.is_dead_end()) {
            let ids = Vec::from_iter(runs.iter().map(|run| run.id));
            let Some(failed) = cx.client.failed_nodes(&ids).unless_refused()? else {
                return Ok(None);
            };
            let is_timer = |node: &Node| {
                node.success_nodes().is_empty()
                    && node.job().is_some_and(|it| it.timed_out == Some(true))
            };
            runs.retain(|run| {
                failed.iter().all(|node| node.workflow_job != Some(run.id) || is_timer(node))
            });
        }
        runs.push(&self.last);
        let gates = planned.all.iter().filter(|node| node.kind == Some(RunKind::WorkflowApproval));
        let gates = Vec::from_iter(BTreeSet::from_iter(gates.filter_map(|node| node.template)));
        let oldest = runs.iter().map(|run| run.id).min().unwrap_or_default();
        let approvals = if gates.is_empty() {
            Some(Vec::new())
        } else {
            cx.client.approvals_of_templates(&gates, oldest).unless_refused()?
        };
        let Some(approvals) = approvals else { return Ok(None) };
        let mut seconds = Vec::from_iter(
            runs.iter().map(|run| run.elapsed - seconds_at_approvals(run, &approvals)),
        );
        seconds.sort_by(f64::total_cmp);
        Ok(seconds.get(seconds.len() / 2).map(|it| it.round() as u64))
    }
}

fn nodes_if_passed(cx: Context<'_>, run: &Run) -> Result<Option<BTreeMap<String, OldNode>>, Error> {
    let mut tree = Tree::new(run.id);
    tree.refresh(&cx.client, cx.now(), true)?;
    let failures = handled_failures(&Subject::new(run, None, Some(&tree)));
    if failures.iter().any(|it| it.is_checked && cx.events.policy.fails(it)) {
        return Ok(None);
    }
    let entries = tree.entries();
    // The slices of a job have the same values, so the first stands for it.
    let slices = entries.iter().rev().filter(|it| it.node.identifier.is_empty());
    let first_slices =
        BTreeMap::from_iter(slices.filter_map(|it| Some((it.workflow, it.node.job()?.id))));
    let job_of = |node: &Node| {
        let job = node.latest_job()?;
        first_slices.get(&job.id).copied().or((job.kind == RunKind::Job).then_some(job.id))
    };
    let ids =
        Vec::from_iter(entries.iter().filter_map(|it| job_of(it.node)).collect::<BTreeSet<_>>());
    let rows = cx.client.with_variables(cx.client.plain_rows(RunKind::Job, &ids)?)?;
    let mut rows = BTreeMap::from_iter(rows.into_iter().map(|row| (row.id, row)));
    let nodes = entries.iter().filter(|it| !it.node.identifier.is_empty()).map(|entry| {
        let (node, template) = (entry.node, entry.node.template().map(|it| it.name.clone()));
        let has_nodes = node.inner_workflow().is_some_and(|it| !tree.is_hidden(it.id));
        (
            entry.path.clone(),
            OldNode { template, job: job_of(node).and_then(|id| rows.remove(&id)), has_nodes },
        )
    });
    Ok(Some(nodes.collect()))
}

/// Approvals that were pending side by side count once.
fn seconds_at_approvals(run: &Run, approvals: &[Run]) -> f64 {
    let is_in_run = |it: &&Run| {
        it.workflow().into_iter().chain(&it.summary_fields.ancestor_job).any(|it| it.id == run.id)
    };
    let span = |it: &Run| {
        Some((parse_time(it.created.as_deref()?)?, parse_time(it.finished.as_deref()?)?))
    };
    let (mut seconds, mut counted_until) = (0.0, None);
    for (from, until) in BTreeSet::from_iter(approvals.iter().filter(is_in_run).filter_map(span)) {
        seconds += (until - counted_until.unwrap_or(from).max(from)).as_seconds_f64().max(0.0);
        counted_until = counted_until.max(Some(until));
    }
    seconds
}

/// Whether the last good job of a template touched localhost, and no other host.
pub fn ran_only_on_localhost(cx: Context<'_>, template: u64) -> Result<bool, Error> {
    let last =
        cx.client.last_successes((TemplateKind::Job, template), None, None, 1).unless_refused()?;
    let recap = last
        .iter()
        .flatten()
        .next()
        .map(|job| cx.client.recap(job.reference()).unless_refused())
        .transpose()?;
    Ok(recap
        .flatten()
        .flatten()
        .is_some_and(|hosts| !hosts.is_empty() && hosts.keys().all(|it| is_localhost(it))))
}

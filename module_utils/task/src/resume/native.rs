//! Resuming on a controller that does it by itself, as Ascender does.
//!
//! It takes the nodes from the template as that is now, and carries over each whose identifier passed in the old
//! run. It keeps no link between the two runs.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Node, Run, RunKind, TemplateKind, TemplateNode};
use bide_controller::tree::{NodeRef, in_running_order};
use bide_controller::variables::is_secret;
use bide_protocol::{Message, message};

use super::graph::{self, Fate};
use super::history::{self, History};
use super::lock::Lock;
use super::plan::not_secrets;
use crate::findings::{Subject, handled_failures};
use crate::launch::MAX_NAMED;
use crate::launch::error::LaunchError;
use crate::launch::prepared::{Launched, PreparedLaunch};
use crate::launch::relaunch::Relaunch;
use crate::launch::resumes::{carries_over, has_passed};
use crate::result::RunView;
use crate::session::Context;
use crate::verdict::listed;

/// A controller without this field would ignore the request to resume, and run every node.
pub(super) fn is_supported(history: &History) -> bool {
    history.nodes_of(history.run.id).iter().any(|entry| entry.node.has_own_resume())
}

pub(super) struct Resume<'a> {
    history: &'a History,
    pub launch: PreparedLaunch,
    /// By path, for the outermost nodes.
    pub fates: BTreeMap<String, Fate>,
}

impl<'a> Resume<'a> {
    pub fn prepare(
        cx: Context<'_>,
        history: &'a History,
        request: &Relaunch,
    ) -> Result<Self, LaunchError> {
        let entries = history.nodes_of(history.run.id);
        let mut problems = Vec::from_iter(nothing_to_resume(history, &entries).map(Message::from));
        problems.extend(new_approvals(cx, &history.run, &entries)?.into_iter().map(Message::from));
        if !request.extra_vars.0.is_empty() {
            let nodes = cx.client.nodes(history.run.id)?;
            let all =
                nodes.iter().map(TemplateNode::variables).chain([history.run.launch.variables()]);
            let all: Vec<_> = all.flatten().collect();
            let is_hidden = |name: &String| all.iter().filter_map(|it| it.get(name)).any(is_secret);
            problems.extend(not_secrets(&request.extra_vars.0, is_hidden));
        }
        if !problems.is_empty() {
            return Err(history.refusal(problems));
        }
        refuse_carried_failures(cx, history, &entries)?;
        if !request.extra_vars.0.is_empty() {
            cx.warn(message!("This controller resumes with the old run's secrets, so those in <extra_vars> are not used."));
        }
        let mut launch = request.prepare(cx, &history.run)?;
        launch.body.only_failed_nodes();
        let resume = Self { history, launch, fates: fates(cx, &entries) };
        resume.check_not_resumed(cx)?;
        Ok(resume)
    }

    /// A resume of this run is a later relaunch with the same values, whose carried nodes took as long as ours did.
    fn check_not_resumed(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        let old = &self.history.run;
        let entries = self.history.nodes_of(old.id);
        for run in self.launch.search.alike_since(cx, old.id)? {
            let nodes: Vec<Node> = cx.client.nodes(run.id)?;
            let is_resume = carries_over(entries.iter().map(|entry| entry.node), &nodes);
            // One that was canceled between two jobs cannot be resumed itself.
            let is_dead_end = run.status.is_unsuccessful() && !nodes.iter().any(has_failed_job);
            if !run.status.is_final() || is_resume && !is_dead_end {
                let run = Box::new(RunView::new(&run, &cx.client.links()));
                return Err(LaunchError::AlreadyResumed { old: old.reference(), run });
            }
        }
        Ok(())
    }

    pub fn launch(self, cx: Context<'_>) -> Result<Launched, LaunchError> {
        let old = &self.history.run;
        let lock =
            Lock::for_template_of(cx, old, TemplateKind::Workflow, old.launch.workflow_template())?;
        let checked = self.check_not_resumed(cx);
        let launched = checked.and_then(|()| self.launch.launch_if(cx, || lock.renew(cx)));
        lock.release_after(cx, &launched);
        launched
    }
}

fn has_failed_job(node: &Node) -> bool {
    node.job().is_some_and(|job| job.status.is_unsuccessful())
}

fn nothing_to_resume(history: &History, entries: &[NodeRef<'_>]) -> Option<String> {
    if entries.iter().any(|entry| has_failed_job(entry.node)) {
        return None;
    }
    Some(match history.run.status.is_unsuccessful() || history.has_failure_inside(history.run.id) {
        true => "This controller resumes only a run in which the job of an outermost node failed or was canceled: \
                 use nodes: all"
            .to_owned(),
        false => history::NOTHING_FAILED.to_owned(),
    })
}

/// The controller would carry over an approval that has taken the identifier of a job that passed. It also goes on
/// from a carried node without looking at the approvals that were put before it since.
fn new_approvals(
    cx: Context<'_>,
    run: &Run,
    entries: &[NodeRef<'_>],
) -> Result<Vec<String>, LaunchError> {
    let Some(template) = run.launch.workflow_template() else { return Ok(Vec::new()) };
    let is_approval = |node: &Node| node.kind() == Some(RunKind::WorkflowApproval);
    let current = in_running_order(cx.client.template_nodes(template)?);
    let became_approval = |entry: &&NodeRef<'_>| {
        let mut approvals = current.iter().map(|it| &it.node).filter(|node| is_approval(node));
        has_passed(entry.node)
            && entry.node.kind().is_some_and(|kind| kind != RunKind::WorkflowApproval)
            && approvals.any(|node| node.identifier == entry.node.identifier)
    };
    let problem = |entry: &NodeRef<'_>| {
        format!(
            "The node {} has become an approval since, which this controller would skip",
            entry.path
        )
    };
    let mut problems: Vec<String> = entries.iter().filter(became_approval).map(problem).collect();

    let now: Vec<&Node> = current.iter().map(|it| &it.node).collect();
    let before: Vec<&Node> = entries.iter().map(|entry| entry.node).collect();
    let passed = before.iter().filter(|node| has_passed(node));
    let passed: BTreeSet<&str> = passed.map(|node| node.identifier.as_str()).collect();
    for gate in now.iter().filter(|node| is_approval(node) && !passed.contains(&*node.identifier)) {
        let gate = &gate.identifier;
        let added = &nodes_after(&now, gate) - &nodes_after(&before, gate);
        problems.extend(added.intersection(&passed).next().map(|carried| {
            format!(
                "The approval {gate} has been put before {carried} since, and this controller would not wait for it: \
                 use nodes: all"
            )
        }));
    }
    Ok(problems)
}

/// The identifiers of all that follows a node. `nodes` has each node after its parents.
fn nodes_after<'n>(nodes: &[&'n Node], identifier: &str) -> BTreeSet<&'n str> {
    let (mut reached, mut after) = (BTreeSet::new(), BTreeSet::new());
    for node in nodes {
        if reached.contains(&node.id) {
            after.insert(node.identifier.as_str());
        } else if node.identifier != identifier {
            continue;
        }
        reached.extend(node.followers());
    }
    after
}

/// A nested workflow that handled its own failure has passed, so the controller would carry the failure over.
fn refuse_carried_failures(
    cx: Context<'_>,
    history: &History,
    entries: &[NodeRef<'_>],
) -> Result<(), LaunchError> {
    let carried = entries.iter().filter(|entry| has_passed(entry.node));
    for inner in carried.filter_map(|entry| entry.node.inner_workflow()).map(Run::from) {
        let findings = handled_failures(&Subject::new(&inner, None, Some(&history.tree)));
        findings.into_iter().for_each(|finding| cx.raise(finding));
    }
    if cx.events.failing().is_empty() {
        return Ok(());
    }
    let why =
        message!("This controller would not run that nested workflow again: use `nodes: all`");
    Err(LaunchError::Findings(vec![why]))
}

/// Warns of the nodes that the controller carries over, although they follow a failure.
fn fates(cx: Context<'_>, entries: &[NodeRef<'_>]) -> BTreeMap<String, Fate> {
    let nodes: Vec<&Node> = entries.iter().map(|entry| entry.node).collect();
    let fates = graph::fates(&history::vertices(&nodes, has_passed));
    let (mut by_path, mut after_failure) = (BTreeMap::new(), Vec::new());
    for (NodeRef { node, path, .. }, fate) in entries.iter().zip(fates) {
        let is_carried = has_passed(node);
        if is_carried && fate == Fate::Remaining {
            after_failure.push(path);
        }
        by_path.insert(path.clone(), if is_carried { Fate::Carried } else { fate });
    }
    if !after_failure.is_empty() {
        cx.warn(format!(
            "This controller carries over every node that passed, so these do not run again although they follow a \
             failed one: {}.",
            listed(after_failure, MAX_NAMED)
        ));
    }
    by_path
}

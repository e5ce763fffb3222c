//! Waiting on the nodes of a workflow that a selector means.

use std::time::Duration;

use bide_polling::{Pace, Watch, wait};

use super::poller::RunPoller;
use super::select::{Match, NodeFinder, Selection, Selector};
use super::settle::settle_or_warn;
use super::{Options, into_result};
use crate::api::{NodeJob, Run, Status};
use crate::tree::Tree;
use crate::{Client, Error};

/// One branch's approval may spawn a moment before the other branch is ruled out.
const AMBIGUITY_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeGoal {
    /// At least one match ran and all that ran succeeded, or one failed.
    Finished,
    /// One approval is pending or over, and no other match can spawn.
    Decidable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeVerdict {
    /// The goal is met; the job in focus says how.
    Reached,
    /// Every match passed in the run that this one resumes, so there is no job.
    CarriedOver,
    /// A match is in a nested workflow that was carried over, so only the earlier run has it.
    InEarlierRun,
    /// No match can run any more.
    NotReached,
    /// The job of a match was deleted.
    Deleted,
    /// No node matches, or ever will.
    Unknown,
    /// Several approvals match.
    Ambiguous,
}

#[derive(Debug)]
pub struct NodeWatched {
    pub end: Result<NodeVerdict, Error>,
    pub workflow: Run,
    pub tree: Tree,
    /// The paths of all matches.
    pub matches: Vec<String>,
    /// The job that gave the verdict or that was being waited for, and its node's path.
    pub focus: Option<(String, Run)>,
}

type Focus<'s> = Option<(&'s str, &'s NodeJob)>;

fn judge(goal: NodeGoal, selection: &Selection) -> (Option<NodeVerdict>, Focus<'_>) {
    let live: Vec<&Match> = selection.matches.iter().filter(|found| !found.is_ruled_out).collect();
    let spawned =
        || live.iter().filter_map(|found| Some((found.path.as_str(), found.job.as_ref()?)));
    let failed = spawned().find(|(_, job)| job.status.is_final() && !job.outcome().is_success());
    if goal == NodeGoal::Finished && failed.is_some() {
        return (Some(NodeVerdict::Reached), failed);
    }
    if selection.has_deleted_job {
        return (Some(NodeVerdict::Deleted), None);
    }
    if selection.is_in_earlier_run {
        return (Some(NodeVerdict::InEarlierRun), None);
    }
    if live.is_empty() {
        let verdict = if selection.matches.is_empty() {
            NodeVerdict::Unknown
        } else {
            NodeVerdict::NotReached
        };
        let may_yet_match = selection.may_grow && verdict == NodeVerdict::Unknown;
        return ((!may_yet_match).then_some(verdict), None);
    }
    let carried_over = live.iter().filter(|found| found.is_carried_over).count();
    if carried_over == live.len() {
        return (Some(NodeVerdict::CarriedOver), None);
    }
    let reached_if = |is_reached: bool| is_reached.then_some(NodeVerdict::Reached);
    match goal {
        NodeGoal::Finished => {
            let succeeded = spawned().filter(|(_, job)| job.outcome().is_success()).count();
            if succeeded + carried_over == live.len() {
                return (Some(NodeVerdict::Reached), spawned().max_by_key(|(_, job)| job.id));
            }
            (None, spawned().find(|(_, job)| !job.status.is_final()))
        }
        NodeGoal::Decidable => match spawned().next() {
            None => (None, None),
            Some(_) if live.len() > 1 => (Some(NodeVerdict::Ambiguous), None),
            Some(only @ (_, job)) => {
                (reached_if(job.status == Status::Pending || job.status.is_final()), Some(only))
            }
        },
    }
}

struct NodeWatch<'c> {
    poller: RunPoller<'c>,
    goal: NodeGoal,
    finder: NodeFinder,
    selection: Selection,
    ambiguous_since: Option<Duration>,
}

impl Watch for NodeWatch<'_> {
    type Verdict = NodeVerdict;
    type Error = Error;

    fn look(&mut self) -> Result<Option<NodeVerdict>, Error> {
        self.poller.look()?;
        let client = self.poller.client;
        if let Some(tree) = &self.poller.tree {
            self.finder.prepare(client, tree)?;
            self.selection = self.finder.select(tree);
        }
        let (mut verdict, _) = judge(self.goal, &self.selection);
        // A cancel that races the launch leaves nodes that are neither run nor skipped.
        if verdict == Some(NodeVerdict::Deleted) && self.poller.run.status == Status::Canceled {
            verdict = Some(NodeVerdict::NotReached);
        }
        let spawned = self.selection.matches.iter().filter(|found| found.job.is_some()).count();
        if verdict == Some(NodeVerdict::Ambiguous) && spawned == 1 {
            let now = client.clock().now();
            let is_early = now < *self.ambiguous_since.get_or_insert(now) + AMBIGUITY_GRACE;
            if is_early && !client.deadline().has_passed(now) {
                self.poller.poll_for(AMBIGUITY_GRACE);
                verdict = None;
            }
        }
        if verdict.is_none() {
            self.poller.report_progress();
            self.poller.track_output(Some(&self.selection.paths()));
        }
        Ok(verdict)
    }

    fn pace(&self) -> Pace {
        self.poller.pace()
    }

    fn cued(&mut self) -> bool {
        self.poller.cued()
    }
}

/// Waits on nodes of `workflow`, which was just read, until the client's deadline.
pub fn watch_node(
    client: &Client<'_>,
    workflow: Run,
    selector: Selector,
    goal: NodeGoal,
    options: &Options,
) -> NodeWatched {
    let mut watch = NodeWatch {
        poller: RunPoller::new(client, workflow, true, options),
        goal,
        finder: NodeFinder::new(selector, goal == NodeGoal::Decidable),
        selection: Selection::default(),
        ambiguous_since: None,
    };
    let end = into_result(wait(&mut watch, client.clock(), client.deadline()));
    let NodeWatch { mut poller, selection, .. } = watch;
    let mut focus = judge(goal, &selection).1.map(|(path, job)| (path.to_owned(), Run::from(job)));
    if goal == NodeGoal::Finished && end.is_ok() {
        if let Some((_, run)) = &mut focus {
            settle_or_warn(client, run, options.settle);
        }
        poller.finish_output(Some(&selection.paths()), options.settle);
        poller.report_end();
    }
    // Only the workflow's own page tells a cancel from a branch not taken.
    if matches!(end, Ok(NodeVerdict::NotReached)) {
        poller.catch_up();
    }
    let tree = poller.tree.unwrap_or_else(|| Tree::new(poller.run.id));
    let matches = selection.paths();
    NodeWatched { end, workflow: poller.run, tree, matches, focus }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::NodeVerdict::{Ambiguous, CarriedOver, NotReached, Reached, Unknown};
    use super::*;

    /// Each state is an approval's status, `ahead`, `skipped` or `carried`. Gives the verdict and the position in focus.
    fn judged(goal: NodeGoal, states: &[&str]) -> (Option<NodeVerdict>, Option<u64>) {
        let found = |(id, state): (usize, &&str)| Match {
            path: id.to_string(),
            job: (!["ahead", "skipped", "carried"].contains(state)).then(|| {
                serde_json::from_value(
                    json!({"id": id, "type": "workflow_approval", "status": state}),
                )
                .unwrap()
            }),
            is_ruled_out: *state == "skipped",
            is_carried_over: *state == "carried",
        };
        let selection = Selection {
            matches: states.iter().enumerate().map(found).collect(),
            ..Selection::default()
        };
        let (verdict, focus) = judge(goal, &selection);
        (verdict, focus.map(|(_, job)| job.id))
    }

    #[test]
    fn a_wait_passes_only_when_every_match_that_can_run_has_succeeded() {
        let wait = |states| judged(NodeGoal::Finished, states);
        assert_eq!(wait(&["pending"]), (None, Some(0)));
        assert_eq!(wait(&["successful", "ahead"]), (None, None));
        assert_eq!(wait(&["successful", "paused"]), (None, Some(1)));
        assert_eq!(wait(&["successful", "skipped"]), (Some(Reached), Some(0)));
        assert_eq!(wait(&["successful", "successful"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&["pending", "failed", "ahead"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&["skipped", "skipped"]), (Some(NotReached), None));
        assert_eq!(wait(&["carried", "skipped"]), (Some(CarriedOver), None));
        assert_eq!(wait(&["carried", "pending"]), (None, Some(1)));
        assert_eq!(wait(&["carried", "successful"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&[]), (Some(Unknown), None));
    }

    #[test]
    fn a_decision_needs_exactly_one_approval() {
        let decide = |states| judged(NodeGoal::Decidable, states);
        assert_eq!(decide(&["ahead", "ahead"]), (None, None));
        assert_eq!(decide(&["new"]), (None, Some(0)));
        assert_eq!(decide(&["skipped", "pending"]), (Some(Reached), Some(1)));
        assert_eq!(decide(&["pending", "ahead"]), (Some(Ambiguous), None));
        assert_eq!(decide(&["successful", "pending"]), (Some(Ambiguous), None));
    }

    #[test]
    fn an_unknown_name_may_still_be_in_a_workflow_that_has_not_started() {
        let selection = Selection { may_grow: true, ..Selection::default() };
        assert_eq!(judge(NodeGoal::Finished, &selection).0, None);
    }
}

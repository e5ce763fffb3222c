//! Waiting on one run.

use bide_polling::{Pace, Watch, wait};

use super::poller::RunPoller;
use super::settle::settle_or_warn;
use super::{Goal, Options, into_result};
use crate::api::{Run, RunKind, Status};
use crate::tree::Tree;
use crate::{Client, Error, Outcome};

/// How a wait ended, with the last that was seen however it ended.
#[derive(Debug)]
pub struct Watched {
    pub end: Result<Outcome, Error>,
    pub run: Run,
    /// A workflow's nodes, as far as they were read.
    pub tree: Option<Tree>,
}

/// The outcome of a wait for `goal`, or None if it must go on.
fn judge(goal: Goal, run: &Run, holds_pending_approval: bool) -> Option<Outcome> {
    let outcome = run.outcome();
    match goal {
        Goal::Approval if outcome == Outcome::Successful => Some(Outcome::NotReached),
        _ if run.status.is_final() => Some(outcome),
        Goal::Started if run.status == Status::Running => Some(Outcome::Unfinished),
        Goal::Approval if holds_pending_approval || outcome == Outcome::AwaitingApproval => {
            Some(Outcome::AwaitingApproval)
        }
        Goal::Finished | Goal::Started | Goal::Approval => None,
    }
}

struct RunWatch<'c> {
    poller: RunPoller<'c>,
    goal: Goal,
}

impl Watch for RunWatch<'_> {
    type Verdict = Outcome;
    type Error = Error;

    fn look(&mut self) -> Result<Option<Outcome>, Error> {
        let polled = self.poller.look();
        let RunPoller { run, tree, .. } = &self.poller;
        // The run's own end stands even if its nodes could not be read afterwards.
        if !run.status.is_final() {
            polled?;
        }
        let mut places = tree.iter().flat_map(Tree::places);
        let verdict =
            judge(self.goal, run, places.any(|place| place.outcome() == Outcome::AwaitingApproval));
        if self.goal == Goal::Approval {
            for path in tree.iter().flat_map(Tree::hidden_paths) {
                self.poller.client.warn(format!(
                    "This user may not read the workflow nested at {path}, so an approval in it \
                     cannot end the wait. Give the read role on its template."
                ));
            }
        }
        if verdict.is_none() {
            self.poller.report_progress();
            self.poller.track_output(None);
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

/// Waits on `run`, which was just read, until the client's deadline.
pub fn watch_run(client: &Client<'_>, run: Run, goal: Goal, options: &Options) -> Watched {
    let needs_nodes = goal == Goal::Approval && run.kind == RunKind::WorkflowJob;
    let mut watch = RunWatch { poller: RunPoller::new(client, run, needs_nodes, options), goal };
    let end = into_result(wait(&mut watch, client.clock(), client.deadline()));
    let mut poller = watch.poller;
    if matches!(end, Ok(Outcome::AwaitingApproval)) {
        poller.catch_up();
    }
    if end.is_ok() {
        settle_or_warn(client, &mut poller.run, options.settle);
        poller.finish_output(None, options.settle);
        poller.report_end();
    }
    client.conclude();
    Watched { end, run: poller.run, tree: poller.tree }
}

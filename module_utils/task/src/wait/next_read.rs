//! What a poll reads next. No I/O.

use std::time::Duration;

use bide_controller::api::Status;

use super::schedule::Cue;

/// A workflow cannot end while one of its jobs goes on, so its detail is then read only this often.
const RECHECK_WHEN_POLLING: Duration = Duration::from_secs(60);
const RECHECK_WITH_SOCKET: Duration = Duration::from_secs(900);
/// A run can be deleted only once it is over, so one seldom goes missing between two polls.
const AUDIT_PERIOD: Duration = Duration::from_secs(30);
/// A poll that asks only for changes cannot see that a run was deleted, so all is read this often.
const FULL_READ_WHEN_POLLING: Duration = Duration::from_secs(30);
const FULL_READ_WITH_SOCKET: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    ReadRun,
    /// The result should show the run as it is now, but the nodes' verdict stands without it.
    TryToReadRun,
    ReadNodes,
    /// Leave the workflow unread, though none of its jobs goes on: it will announce its end or its next job.
    AwaitFrame,
}

/// What is known of a run between the steps of a poll.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    pub id: u64,
    pub status: &'a Status,
    /// The time since its detail was read. None in the first poll, which is given a fresh one.
    pub age: Option<Duration>,
    /// Whether the verdict depends on the nodes.
    pub needs_nodes: bool,
    /// Whether one of its jobs goes on.
    pub is_busy: bool,
    /// Whether this poll has brought the nodes up to date.
    pub has_fresh_nodes: bool,
    pub is_out_of_time: bool,
}

/// What follows the steps that a poll has `done`. None once the verdict has all that it needs.
pub fn next_step(cue: &Cue, run: Known<'_>, done: &[Step]) -> Option<Step> {
    use Step::{AwaitFrame, ReadNodes, ReadRun, TryToReadRun};
    let Some(age) = run.age else {
        return (done.is_empty() && run.needs_nodes).then_some(ReadNodes);
    };
    let recheck = if cue.trusts_socket { RECHECK_WITH_SOCKET } else { RECHECK_WHEN_POLLING };
    let is_node_frame = cue.trusts_socket && !cue.has_socket_changed && !cue.ids.is_empty();
    // A workflow cannot end while one of its jobs runs, so once it has left the queue its nodes are polled instead.
    let nodes_suffice = (run.is_busy || is_node_frame)
        && !run.status.is_queued()
        && !cue.ids.contains(&run.id)
        && age < recheck;
    match done {
        [] if nodes_suffice => Some(ReadNodes),
        [] => Some(ReadRun),
        [ReadNodes] if !run.has_fresh_nodes => Some(ReadRun),
        [ReadNodes] if run.is_busy => run.is_out_of_time.then_some(TryToReadRun),
        [ReadNodes] if is_node_frame && !run.is_out_of_time => Some(AwaitFrame),
        [ReadNodes] => Some(ReadRun),
        [ReadRun] => run.needs_nodes.then_some(ReadNodes),
        // Its last nodes may have changed between the two reads.
        [ReadNodes, ReadRun] => (run.needs_nodes && run.status.is_final()).then_some(ReadNodes),
        _ => None,
    }
}

/// A poll asks only for changes to what was read in full within this time.
pub fn max_age(cue: &Cue, is_out_of_time: bool) -> Duration {
    if !cue.ids.is_empty() || cue.expects_change || is_out_of_time {
        return Duration::ZERO;
    }
    if cue.trusts_socket { FULL_READ_WITH_SOCKET } else { FULL_READ_WHEN_POLLING }
}

/// Where [`Step::ReadRun`] looks. A list is cheaper than the detail, which is read if the list shows a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunRead {
    Detail,
    /// The run's row, which also shows whether the list holds it.
    Row,
    /// Its row only if the status has changed.
    ChangedRow,
}

/// `is_steady` if the next change can only be an end. `is_listed` is None until a list was asked.
pub fn run_read(
    age: Option<Duration>,
    max_age: Duration,
    is_steady: bool,
    is_listed: Option<bool>,
) -> RunRead {
    match is_listed {
        _ if !is_steady || age.is_none_or(|age| age >= max_age) => RunRead::Detail,
        Some(false) => RunRead::Detail,
        Some(true) => RunRead::ChangedRow,
        None => RunRead::Row,
    }
}

/// How [`Step::ReadNodes`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeRead {
    All,
    Changes,
    /// The same within a short time limit, and a failure is no error.
    ChangesForProgress,
    /// Nothing, and they are up to date: nothing spawns while a workflow is queued.
    Unchanged,
    /// Nothing, and they may be out of date.
    Skipped,
}

/// `wants_progress` if progress is shown, and no slow read has paused it.
pub fn node_read(
    status: &Status,
    needs_nodes: bool,
    is_read: bool,
    wants_progress: bool,
) -> NodeRead {
    match needs_nodes {
        true if status.is_final() => NodeRead::All,
        true if status.is_queued() && is_read => NodeRead::Unchanged,
        true => NodeRead::Changes,
        false if wants_progress && !status.is_queued() && !status.is_final() => {
            NodeRead::ChangesForProgress
        }
        false => NodeRead::Skipped,
    }
}

/// What a poll of many runs reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BatchStep {
    /// The runs whose change the socket announced.
    Announced,
    /// Whether any open run has ended.
    Sweep,
    /// That, and whether any has gone missing.
    Audit,
}

/// `audit_age` is the time since the last audit. A stream of hints does not delay the reads that guard against a lost one.
pub fn batch_step(
    cue: &Cue,
    is_sweep_due: bool,
    audit_age: Option<Duration>,
    is_out_of_time: bool,
) -> BatchStep {
    if is_out_of_time || audit_age.is_none_or(|age| age >= AUDIT_PERIOD) {
        BatchStep::Audit
    } else if is_sweep_due || cue.has_socket_changed || cue.ids.is_empty() {
        BatchStep::Sweep
    } else {
        BatchStep::Announced
    }
}

#[cfg(test)]
mod tests {

    use super::Step::*;
    use super::*;

    const fn aged(seconds: u64) -> Option<Duration> {
        Some(Duration::from_secs(seconds))
    }

    /// Workflow job 7, in which a job runs.
    const BUSY: Known<'static> = Known {
        id: 7,
        status: &Status::Running,
        age: aged(5),
        needs_nodes: true,
        is_busy: true,
        has_fresh_nodes: true,
        is_out_of_time: false,
    };
    const IDLE: Known<'static> = Known { is_busy: false, ..BUSY };

    fn frame(id: u64) -> Cue {
        Cue { ids: [id].into(), trusts_socket: true, ..Cue::default() }
    }

    #[test]
    fn a_batch_reads_only_what_was_announced_until_a_sweep_or_an_audit_is_due() {
        assert_eq!(batch_step(&frame(7), false, aged(29), false), BatchStep::Announced);
        assert_eq!(batch_step(&frame(7), true, aged(29), false), BatchStep::Sweep);
        assert_eq!(batch_step(&Cue::default(), false, aged(29), false), BatchStep::Sweep);
        for (audit_age, is_out_of_time) in [(None, false), (aged(30), false), (aged(1), true)] {
            assert_eq!(batch_step(&frame(7), false, audit_age, is_out_of_time), BatchStep::Audit);
        }
    }

    /// The steps of a poll that begins with `before`, and whose first read finds `after`.
    fn steps(cue: &Cue, before: Known<'_>, after: Known<'_>) -> Vec<Step> {
        let mut done = Vec::new();
        while let Some(step) = next_step(cue, if done.is_empty() { before } else { after }, &done) {
            done.push(step);
        }
        done
    }

    fn unchanged(cue: &Cue, run: Known<'_>) -> Vec<Step> {
        steps(cue, run, run)
    }

    #[test]
    fn the_first_poll_does_not_read_the_run_again() {
        let first = Known { age: None, ..IDLE };
        assert_eq!(unchanged(&Cue::default(), first), [ReadNodes]);
        assert_eq!(unchanged(&Cue::default(), Known { needs_nodes: false, ..first }), []);
    }

    #[test]
    fn while_a_job_runs_the_nodes_stand_for_the_workflow_until_it_is_due_again() {
        let (polling, socket) = (Cue::default(), Cue { trusts_socket: true, ..Cue::default() });
        let after = |cue, seconds| unchanged(cue, Known { age: aged(seconds), ..BUSY });
        assert_eq!(after(&polling, 59), [ReadNodes]);
        assert_eq!(after(&polling, 60), [ReadRun, ReadNodes]);
        assert_eq!(after(&socket, 899), [ReadNodes]);
        assert_eq!(after(&socket, 900), [ReadRun, ReadNodes]);
    }

    #[test]
    fn a_run_that_is_queued_idle_or_announced_is_read_first() {
        let queued = Known { status: &Status::Pending, ..BUSY };
        assert_eq!(unchanged(&frame(8), queued), [ReadRun, ReadNodes]);
        assert_eq!(unchanged(&frame(7), BUSY), [ReadRun, ReadNodes]);
        assert_eq!(unchanged(&Cue::default(), Known { needs_nodes: false, ..IDLE }), [ReadRun]);
    }

    #[test]
    fn after_its_last_job_a_workflow_is_read_unless_it_will_announce_itself() {
        assert_eq!(steps(&Cue::default(), BUSY, IDLE), [ReadNodes, ReadRun]);
        assert_eq!(steps(&frame(8), BUSY, IDLE), [ReadNodes, AwaitFrame]);
        assert_eq!(
            steps(&Cue { has_socket_changed: true, ..frame(8) }, BUSY, IDLE),
            [ReadNodes, ReadRun]
        );
    }

    #[test]
    fn nodes_that_were_read_before_the_end_are_read_again() {
        let ended = Known { status: &Status::Failed, ..IDLE };
        assert_eq!(steps(&Cue::default(), BUSY, ended), [ReadNodes, ReadRun, ReadNodes]);
    }

    #[test]
    fn nodes_that_could_not_be_read_do_not_stand_for_the_workflow() {
        let stale = Known { has_fresh_nodes: false, needs_nodes: false, ..BUSY };
        assert_eq!(unchanged(&frame(8), stale), [ReadNodes, ReadRun]);
    }

    #[test]
    fn the_last_poll_reads_the_run() {
        let last = |run| unchanged(&frame(8), Known { is_out_of_time: true, ..run });
        assert_eq!(last(BUSY), [ReadNodes, TryToReadRun]);
        assert_eq!(last(IDLE), [ReadNodes, ReadRun]);
    }

    #[test]
    fn a_list_is_asked_only_about_a_steady_run_that_was_read_lately() {
        let max_age = Duration::from_secs(30);
        for (age, is_steady, is_listed, expected) in [
            (aged(29), true, None, RunRead::Row),
            (aged(29), true, Some(true), RunRead::ChangedRow),
            (aged(29), true, Some(false), RunRead::Detail),
            (aged(29), false, Some(true), RunRead::Detail),
            (aged(30), true, Some(true), RunRead::Detail),
            (None, true, Some(true), RunRead::Detail),
        ] {
            assert_eq!(run_read(age, max_age, is_steady, is_listed), expected);
        }
    }

    #[test]
    fn nodes_are_read_for_the_verdict_always_and_for_progress_only_while_the_workflow_runs() {
        for (status, needs_nodes, is_read, wants_progress, expected) in [
            (Status::Failed, true, true, false, NodeRead::All),
            (Status::Running, true, true, false, NodeRead::Changes),
            (Status::Pending, true, false, false, NodeRead::Changes),
            (Status::Pending, true, true, true, NodeRead::Unchanged),
            (Status::Running, false, true, true, NodeRead::ChangesForProgress),
            (Status::Running, false, true, false, NodeRead::Skipped),
            (Status::Pending, false, false, true, NodeRead::Skipped),
            (Status::Failed, false, true, true, NodeRead::Skipped),
        ] {
            assert_eq!(node_read(&status, needs_nodes, is_read, wants_progress), expected);
        }
    }

    #[test]
    fn only_a_routine_poll_asks_for_changes_alone() {
        let expecting = Cue { expects_change: true, ..Cue::default() };
        assert_eq!(max_age(&Cue::default(), false), FULL_READ_WHEN_POLLING);
        for (cue, is_out_of_time) in [(Cue::default(), true), (frame(8), false), (expecting, false)]
        {
            assert_eq!(max_age(&cue, is_out_of_time), Duration::ZERO);
        }
    }
}

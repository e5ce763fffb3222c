//! The state and the words for each phase of a run.

use crate::plan;
use bide_controller::api::Status;
use bide_forge::State;
use bide_task::{ApprovalView, Failure, Headline, Outcome, Plan, Report, duration};

pub struct Phase {
    pub state: State,
    pub description: String,
    pub link: Option<String>,
}

impl Phase {
    fn new(state: State, description: impl Into<String>) -> Self {
        Self { state, description: description.into(), link: None }
    }

    pub fn at(self, link: Option<String>) -> Self {
        Self { link, ..self }
    }
}

pub fn in_progress(status: &Status) -> Phase {
    if status.is_queued() {
        Phase::new(State::Pending, "Queued")
    } else {
        Phase::new(State::Running, "Running")
    }
}

pub fn node_not_started() -> Phase {
    Phase::new(State::Pending, "Waiting for earlier nodes")
}

/// Running and not pending, since GitLab lets a pending status take new words only on its way forward.
pub fn awaiting_approval(approval: &str) -> Phase {
    Phase::new(State::Running, format!("Waiting for approval: {approval}"))
}

pub fn decided(approval: &ApprovalView, details: bool) -> Phase {
    let decided_by = approval.decided_by.clone().filter(|_| details);
    let mut description = ApprovalView { decided_by, ..approval.clone() }.summary();
    description.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    Phase::new(ended(approval.outcome, None, details).state, description)
}

pub fn succeeded(hosts: Option<&str>, elapsed: Option<f64>) -> Phase {
    let description = match (hosts, elapsed) {
        (Some(hosts), _) => hosts.to_owned(),
        (None, Some(seconds)) => format!("Succeeded in {}", duration(seconds)),
        (None, None) => "Succeeded".to_owned(),
    };
    Phase::new(State::Success, description)
}

pub fn plan(it: &Plan, report: &Report, details: bool) -> Phase {
    let finding = report.findings.iter().find(|it| it.fails && details).map(|it| it.message.text());
    match finding.or(report.headline.as_ref().map(|it| it.words.clone())) {
        _ if !report.failed => Phase::new(State::Success, plan::headline(it)),
        _ if report.outcome != Outcome::Refused => ended(report.outcome, None, details),
        Some(why) => Phase::new(State::Failure, format!("The launch would be refused: {why}")),
        None => Phase::new(State::Failure, "The launch would be refused"),
    }
}

pub fn carried_over() -> Phase {
    Phase::new(State::Success, "Carried over from the run that was resumed")
}

/// For a task that a finding or a failure branch has failed.
pub fn headline(outcome: Outcome, headline: &Headline, details: bool) -> Phase {
    let description = if details { headline.in_full() } else { headline.words.clone() };
    Phase::new(ended(outcome, None, details).state, description)
}

/// For a node that failed in a task that passed.
pub fn allowed(outcome: Outcome) -> Phase {
    Phase::new(State::Success, ended(outcome, None, false).description + ", which is allowed")
}

/// Without `details` it names the node of the cause, and no more.
pub fn ended(outcome: Outcome, cause: Option<&Failure>, details: bool) -> Phase {
    let (state, words) = match outcome {
        Outcome::Successful => (State::Success, "Succeeded"),
        Outcome::Approved => (State::Success, "Approved"),
        Outcome::AwaitingApproval | Outcome::Unfinished | Outcome::CheckMode => {
            (State::Running, "Running")
        }
        Outcome::Failed => (State::Failure, "Failed"),
        Outcome::Denied => (State::Failure, "Denied"),
        Outcome::Expired => (State::Failure, "Expired with no decision"),
        Outcome::Canceled => (State::Canceled, "Canceled"),
        Outcome::Error => (State::Error, "Ended in an error"),
        Outcome::NotReached => (State::Error, "Not reached"),
        Outcome::WaitTimeout => (State::Error, "The wait timed out; no longer watched"),
        Outcome::Interrupted => (State::Error, "The wait was interrupted; no longer watched"),
        Outcome::Unreachable => (State::Error, "The controller is unreachable; no longer watched"),
        Outcome::LaunchUnknown => (State::Error, "It is not known whether the run was launched"),
        Outcome::NotFound => (State::Error, "Not found on the controller"),
        Outcome::Refused => (State::Error, "Refused by the controller"),
        Outcome::Invalid => (State::Error, "The task's options are invalid"),
    };
    let cause = cause.filter(|_| matches!(outcome, Outcome::Failed | Outcome::Error));
    let description = match cause {
        Some(cause) if details => cause.brief(),
        Some(Failure { path: Some(path), .. }) => format!("{words} at {path}"),
        _ => words.to_owned(),
    };
    Phase::new(state, description)
}

/// For a node whose own end was never seen, in a task that ended with `outcome`.
pub fn unwatched(outcome: Outcome) -> Phase {
    match outcome {
        Outcome::WaitTimeout | Outcome::Interrupted | Outcome::Unreachable | Outcome::Canceled => {
            ended(outcome, None, false)
        }
        _ => Phase::new(State::Error, "Result unknown; no longer watched"),
    }
}

pub fn batch_in_progress(count: usize, has_started: bool) -> Phase {
    let mut phase = in_progress(if has_started { &Status::Running } else { &Status::Pending });
    phase.description += &format!(": {}", runs(count));
    phase
}

/// `first_failure` describes the run that gave the task its outcome.
pub fn batch_ended(count: usize, outcome: Outcome, first_failure: &str) -> String {
    let runs = runs(count);
    if outcome.is_success() {
        format!("{runs} succeeded")
    } else {
        format!("Not all of {runs} succeeded. {first_failure}")
    }
}

fn runs(count: usize) -> String {
    format!("{count} run{}", if count == 1 { "" } else { "s" })
}

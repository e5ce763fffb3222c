//! What makes a run differ from what was asked for, and the table of what each kind does by default.

use bide_protocol::{Message, choices};
use serde::Serialize;

choices! {
    pub enum FindingKind {
        HandledFailure = "handled_failure",
        NothingRan = "nothing_ran",
        EmptyLimit = "empty_limit",
        EmptyValue = "empty_value",
        UnseenRuns = "unseen_runs",
        OtherRevision = "other_revision",
        UnmatchedLimit = "unmatched_limit",
        IgnoredScope = "ignored_scope",
        CannotStart = "cannot_start",
        ChangedSince = "changed_since",
        IgnoredValue = "ignored_value",
        HostsLeftOut = "hosts_left_out",
        NoHosts = "no_hosts",
        Incomplete = "incomplete",
        Changed = "changed",
    }
}

/// What a finding does to its task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Silent,
    Warns,
    Fails,
}

/// When a kind can be found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    BeforeLaunch,
    AfterWait,
}

impl FindingKind {
    fn row(self) -> (Level, Stage) {
        match self {
            Self::HandledFailure => (Level::Fails, Stage::AfterWait),
            Self::NothingRan => (Level::Fails, Stage::AfterWait),
            Self::EmptyLimit => (Level::Fails, Stage::BeforeLaunch),
            Self::EmptyValue => (Level::Fails, Stage::BeforeLaunch),
            Self::UnseenRuns => (Level::Fails, Stage::AfterWait),
            Self::OtherRevision => (Level::Fails, Stage::AfterWait),
            Self::UnmatchedLimit => (Level::Fails, Stage::BeforeLaunch),
            Self::IgnoredScope => (Level::Fails, Stage::BeforeLaunch),
            Self::CannotStart => (Level::Fails, Stage::BeforeLaunch),
            Self::IgnoredValue => (Level::Warns, Stage::BeforeLaunch),
            Self::ChangedSince => (Level::Fails, Stage::BeforeLaunch),
            Self::HostsLeftOut => (Level::Fails, Stage::BeforeLaunch),
            Self::NoHosts => (Level::Warns, Stage::AfterWait),
            Self::Incomplete => (Level::Warns, Stage::AfterWait),
            Self::Changed => (Level::Silent, Stage::AfterWait),
        }
    }

    pub fn default_level(self) -> Level {
        self.row().0
    }

    pub fn needs_wait(self) -> bool {
        self.row().1 == Stage::AfterWait
    }
}

/// What happened, in a few words that a person would say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headline {
    /// It names nodes, but no host or user, and quotes no message. So a public commit can show it.
    pub words: String,
    /// The user who denied an approval.
    pub by: Option<String>,
}

impl Headline {
    pub fn new(words: impl Into<String>) -> Self {
        Self { words: words.into(), by: None }
    }

    /// As in "gate was denied by alice".
    pub fn in_full(&self) -> String {
        let by = self.by.as_ref().map(|user| format!(" by {user}"));
        format!("{}{}", self.words, by.unwrap_or_default())
    }
}

/// What a detector found. It knows nothing of the task's options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    /// The run whose outcome it bears on.
    pub job_id: Option<u64>,
    pub path: Option<String>,
    pub headline: Headline,
    pub text: Message,
    /// What it does unless `fail_on` or `allow` names its kind.
    pub level: Level,
    /// False if it could only not be ruled out.
    pub is_checked: bool,
}

impl Finding {
    pub fn new(kind: FindingKind, headline: Headline, text: impl Into<Message>) -> Self {
        let (text, level) = (text.into(), kind.default_level());
        Self { kind, job_id: None, path: None, headline, text, level, is_checked: true }
    }

    /// A kind that could not be checked. It does one step less than it would if it were found.
    pub fn unchecked(kind: FindingKind, text: impl Into<Message>) -> Self {
        let level = if kind.default_level() == Level::Fails { Level::Warns } else { Level::Silent };
        let headline = Headline::new(format!("{kind} could not be ruled out"));
        Self { level, is_checked: false, ..Self::new(kind, headline, text) }
    }

    #[must_use]
    pub fn of_run(self, job_id: u64) -> Self {
        Self { job_id: Some(job_id), ..self }
    }

    #[must_use]
    pub fn at(self, path: Option<&str>) -> Self {
        Self { path: path.map(str::to_owned), ..self }
    }

    /// For a case that may well be meant, or that another finding already tells.
    #[must_use]
    pub fn at_most(self, level: Level) -> Self {
        Self { level: self.level.min(level), ..self }
    }
}

/// An entry of a result's `findings`. These keys are public interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FindingView {
    pub kind: FindingKind,
    pub job_id: Option<u64>,
    pub path: Option<String>,
    pub message: Message,
    pub fails: bool,
}

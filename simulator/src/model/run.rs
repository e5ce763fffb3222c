//! A run of any kind: AWX's unified job.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::events::Output;
use crate::scenario::behavior::Behavior;
use crate::scenario::format::LaunchType;
use crate::scenario::survey::ENCRYPTED;
use crate::scenario::values::Values;
use crate::time::Time;
use crate::types::{Id, Kind, Vars};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    New,
    Pending,
    Waiting,
    Running,
    Successful,
    Failed,
    Error,
    Canceled,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Pending => "pending",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Successful => "successful",
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Canceled => "canceled",
        }
    }

    pub fn is_final(self) -> bool {
        self == Self::Successful || self.is_failure()
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Error | Self::Canceled)
    }
}

/// What a run is launched with. A relaunch starts from a copy.
#[derive(Clone, Debug)]
pub struct Launch {
    pub kind: Kind,
    pub template: Option<Id>,
    /// Set where no template gives the name.
    pub name: String,
    pub description: String,
    pub organization: Option<Id>,
    pub user: Id,
    pub launch_type: LaunchType,
    /// `launch_type` does not always tell: a relaunched ad hoc command is `manual`.
    pub is_relaunch: bool,
    /// The values that the template accepted.
    pub prompts: Values,
    /// The variables that read back as `$encrypted$`.
    pub secrets: Vec<String>,
    pub module_args: String,
    pub become_enabled: bool,
    /// The node that spawned the run.
    pub node: Option<Id>,
    /// The slice's number, from 1, and how many there are.
    pub slice: Option<(usize, usize)>,
    /// The member of a federated inventory that the job runs on.
    pub member: Option<Id>,
    /// Shown in place of the run's type.
    pub unknown_type: Option<String>,
    /// Replaces the template's.
    pub behavior: Option<Arc<Behavior>>,
    /// Added to the run's time, to spread the ends of runs that start together.
    pub extra_time: Time,
}

impl Launch {
    pub fn new(kind: Kind, template: Option<Id>, user: Id, prompts: Values) -> Self {
        Self {
            kind,
            template,
            name: String::new(),
            description: String::new(),
            organization: None,
            user,
            launch_type: LaunchType::Manual,
            is_relaunch: false,
            prompts,
            secrets: Vec::new(),
            module_args: String::new(),
            become_enabled: false,
            node: None,
            slice: None,
            member: None,
            unknown_type: None,
            behavior: None,
            extra_time: 0,
        }
    }

    /// Whether it is one of the jobs into which a launch was split.
    pub fn is_part(&self) -> bool {
        self.slice.is_some() || self.member.is_some()
    }
}

/// How a run's playbook goes, fixed when it begins.
#[derive(Clone, Debug)]
pub struct Play {
    pub begins: Time,
    /// How long it takes if nothing stops it.
    pub length: Time,
    pub hosts: Vec<String>,
    pub limit_matches_nothing: bool,
    /// The terms of the limit that Ansible warns of.
    pub unmatched: Vec<String>,
    pub ending: Status,
    pub times_out: bool,
}

#[derive(Debug)]
pub struct Run {
    pub id: Id,
    /// Differs from `launch.kind` when a sliced job became a workflow job.
    pub kind: Kind,
    pub launch: Launch,
    pub values: Values,
    pub behavior: Arc<Behavior>,
    pub status: Status,
    pub created: Time,
    pub started: Option<Time>,
    pub finished: Option<Time>,
    pub canceled_on: Option<Time>,
    pub explanation: String,
    pub traceback: String,
    pub deleted: bool,
    pub play: Option<Play>,
    /// Whether the playbook got to its end, so that it has statistics and artifacts.
    pub completed: bool,
    /// Made on first use: most runs' output is never read.
    pub output: OnceCell<Output>,
    pub streaming: bool,
    pub nodes: Range<Id>,
    pub project_update: Option<Id>,
    /// The job that waits for this project update.
    pub sync_of: Option<Id>,
    pub revision: Option<u64>,
    pub decided_by: Option<Id>,
    pub timed_out: bool,
}

impl Run {
    pub fn is_active(&self) -> bool {
        !self.status.is_final()
    }

    pub fn shown_type(&self) -> &str {
        self.launch.unknown_type.as_deref().unwrap_or(self.kind.names().run_type)
    }

    pub fn is_sliced(&self) -> bool {
        self.kind != self.launch.kind
    }

    pub fn elapsed(&self, now: Time) -> Time {
        self.started.map_or(0, |started| self.finished.unwrap_or(now) - started)
    }

    /// True for an approval at any time, even a pending one: it has no events to wait for.
    pub fn event_processing_finished(&self, now: Time) -> bool {
        let lag = if self.play.is_some() { self.behavior.event_delay.0 } else { 0 };
        let is_in = |counter| {
            self.event(counter).is_none_or(|it| self.is_cut_off(it) || self.is_saved(it, now))
        };
        let none_lost = self.behavior.lost_events.is_empty()
            && self.behavior.late_events.keys().copied().all(is_in);
        self.kind == Kind::Approval
            || self.finished.is_some_and(|end| end + lag <= now && none_lost)
    }

    pub fn shown_vars(&self) -> Vars {
        let mut vars = self.values.vars.clone();
        for name in &self.launch.secrets {
            if let Some(value) = vars.get_mut(name) {
                *value = ENCRYPTED.into();
            }
        }
        vars
    }
}

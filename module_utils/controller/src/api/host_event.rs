//! The events that say where a playbook is, and what it changed.

use serde::Deserialize;

use super::de::or_default;
use super::time::parse_time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Step {
    #[serde(rename = "playbook_on_play_start")]
    PlayStart,
    #[serde(rename = "playbook_on_task_start")]
    TaskStart,
    #[serde(rename = "runner_on_start")]
    HostStart,
    #[serde(
        rename = "runner_on_ok",
        alias = "runner_on_failed",
        alias = "runner_on_skipped",
        alias = "runner_on_unreachable"
    )]
    HostEnd,
    /// `any_errors_fatal` or `max_fail_percentage` has ended the playbook.
    #[serde(rename = "playbook_on_no_hosts_remaining")]
    Abort,
    #[serde(rename = "playbook_on_stats")]
    Recap,
}

impl Step {
    /// The names of its events.
    pub(crate) fn names(self) -> &'static str {
        match self {
            Self::PlayStart => "playbook_on_play_start",
            Self::TaskStart => "playbook_on_task_start",
            Self::HostStart => "runner_on_start",
            Self::HostEnd => {
                "runner_on_ok,runner_on_failed,runner_on_skipped,runner_on_unreachable"
            }
            Self::Abort => "playbook_on_no_hosts_remaining",
            Self::Recap => "playbook_on_stats",
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct StepEvent {
    pub counter: u64,
    #[serde(rename = "event")]
    pub step: Step,
    #[serde(rename = "event_data")]
    pub place: Place,
    created: Option<String>,
    modified: Option<String>,
}

/// Where in the playbook an event happened.
#[derive(Clone, Debug, Deserialize)]
pub struct Place {
    pub play: Option<String>,
    play_uuid: Option<String>,
    /// The play's `hosts`.
    pub play_pattern: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub task: String,
    /// It stays the same in each batch of a `serial` play.
    pub task_uuid: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub host: String,
}

impl Place {
    /// The same in each batch of a `serial` play, whose UUIDs end in `_2`, `_3` and so on.
    pub fn play_id(&self) -> Option<&str> {
        self.play_uuid.as_deref()?.split('_').next()
    }
}

impl StepEvent {
    /// The seconds from when it happened to `time`, which is one of the controller's.
    pub fn age_at(&self, time: &str) -> Option<f64> {
        seconds_between(self.created.as_deref()?, time)
    }

    /// The same from when it was saved.
    pub fn saved_for(&self, time: &str) -> Option<f64> {
        seconds_between(self.modified.as_deref()?, time)
    }
}

fn seconds_between(start: &str, end: &str) -> Option<f64> {
    Some((parse_time(end)? - parse_time(start)?).as_seconds_f64().max(0.0))
}

/// Some of a run's newest steps, the latest first.
#[derive(Debug)]
pub struct RecentSteps {
    pub events: Vec<StepEvent>,
    /// The controller's time when it answered.
    pub now: Option<String>,
}

/// A diff as Ansible printed it. The event also has both files whole, which are not kept.
#[derive(Debug, Deserialize)]
pub struct DiffEvent {
    #[serde(rename = "event_data")]
    pub place: Place,
    /// Empty under `no_log`, and where nothing differs.
    pub stdout: String,
}

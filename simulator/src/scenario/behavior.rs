//! What a run does once it is launched: the `run` key of a scenario.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::variables::Variables;
use super::yaml::Name;
use crate::time::{SECOND, Seconds, Time};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Behavior {
    pub queued: Seconds,
    pub waits_for_capacity: bool,
    pub duration: Seconds,
    pub duration_variable: Option<String>,
    pub status: Option<Ending>,
    /// The hosts of the play, in place of those of the inventory or the slice.
    pub hosts: Option<Vec<String>>,
    pub tasks: Vec<Task>,
    /// How many hosts go through the tasks at a time; all of them if 0.
    pub serial: usize,
    pub any_errors_fatal: bool,
    pub artifacts: Variables,
    /// For each artifact that echoes a variable, the variable's name.
    pub artifact_variables: BTreeMap<String, String>,
    pub slice_artifacts: Vec<Variables>,
    /// What the first, second and later slices do instead.
    pub slices: Vec<Behavior>,
    pub no_log_artifacts: bool,
    pub stdout: Option<String>,
    pub no_hosts_matched: bool,
    pub result_traceback: String,
    pub job_explanation: String,
    pub output_lines: u16,
    pub output_width: u16,
    pub event_delay: Seconds,
    pub late_events: BTreeMap<usize, Seconds>,
    pub lost_events: Vec<usize>,
    pub cancel_delay: Seconds,
    pub lose_cancels_for: Seconds,
    pub deleted_after: Option<Seconds>,
}

impl Behavior {
    pub fn batches<'h>(&self, hosts: &'h [String]) -> std::slice::Chunks<'h, String> {
        hosts.chunks(if self.serial == 0 { hosts.len().max(1) } else { self.serial })
    }

    /// Whether the play gets to a task that hangs. Ansible ends a playbook once a whole batch has failed.
    pub fn hangs(&self, hosts: &[String]) -> bool {
        for batch in self.batches(hosts).filter(|_| !self.no_hosts_matched) {
            let mut left = Vec::from_iter(batch);
            for task in &self.tasks {
                if left.iter().any(|host| task.result_on(host) == TaskResult::Hung) {
                    return true;
                }
                left.retain(|host| !task.result_on(host).stops_the_host());
                if left.is_empty() || self.any_errors_fatal && left.len() < batch.len() {
                    return false;
                }
            }
        }
        false
    }

    /// How long the event with this counter takes to be saved.
    pub fn delay_of(&self, counter: usize) -> Time {
        self.event_delay.0 + self.late_events.get(&counter).map_or(0, |late| late.0)
    }
}

impl Default for Behavior {
    fn default() -> Self {
        Self {
            queued: Seconds(0),
            waits_for_capacity: false,
            duration: Seconds(SECOND),
            duration_variable: None,
            status: None,
            hosts: None,
            tasks: Vec::new(),
            serial: 0,
            any_errors_fatal: false,
            artifacts: Variables::default(),
            artifact_variables: BTreeMap::new(),
            slice_artifacts: Vec::new(),
            slices: Vec::new(),
            no_log_artifacts: false,
            stdout: None,
            no_hosts_matched: false,
            result_traceback: String::new(),
            job_explanation: String::new(),
            output_lines: 0,
            output_width: 80,
            event_delay: Seconds(0),
            late_events: BTreeMap::new(),
            lost_events: Vec::new(),
            cancel_delay: Seconds(SECOND / 10),
            lose_cancels_for: Seconds(0),
            deleted_after: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Successful,
    Failed,
    Error,
    Canceled,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Task {
    pub name: String,
    pub result: TaskResult,
    /// The hosts that get `result`; all of them if empty.
    pub hosts: Vec<Name>,
    pub others: TaskResult,
    pub msg: Option<serde_json::Value>,
    pub rc: Option<i32>,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub items: Vec<String>,
    /// The items that fail where the task does; all of them if empty.
    pub failed_items: Vec<String>,
    pub no_log: bool,
    /// What it prints in diff mode where it changes a host.
    pub diff: Option<String>,
}

impl Task {
    pub fn applies_to(&self, host: &str) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|name| name.value == host)
    }

    pub fn result_on(&self, host: &str) -> TaskResult {
        if self.applies_to(host) { self.result } else { self.others }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum TaskResult {
    #[default]
    Ok,
    Changed,
    Skipped,
    Failed,
    Ignored,
    Rescued,
    Unreachable,
    /// The host starts the task, and never finishes it.
    Hung,
}

impl TaskResult {
    pub fn stops_the_host(self) -> bool {
        matches!(self, Self::Failed | Self::Unreachable)
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Failed | Self::Ignored | Self::Rescued)
    }
}

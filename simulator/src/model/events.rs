//! The events and host statistics of a run.

use crate::time::Time;
use crate::types::Vars;

#[derive(Debug, Default)]
pub struct Output {
    pub events: Vec<Event>,
    pub hosts: Vec<HostStats>,
    /// The `hosts` of the play.
    pub pattern: String,
}

#[derive(Debug, Default)]
pub struct Event {
    pub counter: usize,
    /// The counter of the task, play or playbook event above it; 0 for none.
    pub parent: usize,
    pub at: Time,
    pub name: &'static str,
    pub task: String,
    pub host: String,
    pub failed: bool,
    pub changed: bool,
    pub stdout: String,
    pub start_line: usize,
    pub end_line: usize,
    /// The keys of `event_data` that only this event has.
    pub data: Vars,
}

#[derive(Debug, Default)]
pub struct HostStats {
    pub name: String,
    pub ok: u64,
    pub changed: u64,
    pub dark: u64,
    pub failures: u64,
    pub skipped: u64,
    pub rescued: u64,
    pub ignored: u64,
}

impl HostStats {
    pub fn failed(&self) -> bool {
        self.dark + self.failures > 0
    }

    pub fn counts(&self) -> [(&'static str, u64); 8] {
        [
            ("changed", self.changed),
            ("dark", self.dark),
            ("failures", self.failures),
            ("ignored", self.ignored),
            ("ok", self.ok),
            ("processed", 1),
            ("rescued", self.rescued),
            ("skipped", self.skipped),
        ]
    }
}

impl Event {
    pub fn level(&self) -> u64 {
        match self.name {
            "playbook_on_start" | "verbose" => 0,
            "playbook_on_play_start" | "playbook_on_stats" => 1,
            "playbook_on_task_start"
            | "playbook_on_no_hosts_matched"
            | "playbook_on_no_hosts_remaining" => 2,
            _ => 3,
        }
    }

    pub fn play(&self) -> &'static str {
        if self.level() > 1 || self.name == "playbook_on_play_start" { "all" } else { "" }
    }

    pub fn display(&self) -> String {
        match self.name {
            "playbook_on_task_start" => return format!("Task Started ({})", self.task),
            "playbook_on_start" => "Playbook Started",
            "playbook_on_play_start" => "Play Started (all)",
            "playbook_on_no_hosts_matched" => "No Hosts Matched",
            "playbook_on_no_hosts_remaining" => "No Hosts Remaining",
            "playbook_on_stats" => "Playbook Complete",
            "runner_on_file_diff" => "File Difference",
            "runner_on_start" => "Host Started",
            "runner_on_ok" => "Host OK",
            "runner_on_failed" => "Host Failed",
            "runner_on_skipped" => "Host Skipped",
            "runner_on_unreachable" => "Host Unreachable",
            "runner_item_on_ok" => "Item OK",
            "runner_item_on_failed" => "Item Failed",
            _ => "Verbose",
        }
        .into()
    }
}

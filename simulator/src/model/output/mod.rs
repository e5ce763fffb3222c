//! How much of a run's output is saved by a given time.

mod script;

use serde_json::{Value, json};

use super::events::{Event, HostStats, Output};
use super::run::Run;
use crate::text::uuid;
use crate::time::Time;
use crate::types::{Id, Kind, Vars};

/// Ids of events and host summaries are their run's id times this, plus their own number.
pub const IDS_PER_RUN: Id = 10_000_000;

pub const PLAYBOOK: &str = "site.yml";

impl Run {
    fn whole_output(&self) -> Option<&Output> {
        let play = self.play.as_ref()?;
        Some(self.output.get_or_init(|| script::write(self, play)))
    }

    /// The event with this counter, whether it has happened or not.
    pub fn event(&self, counter: usize) -> Option<&Event> {
        self.whole_output()?.events.get(counter.checked_sub(1)?)
    }

    pub fn event_id(&self, event: &Event) -> Id {
        self.id * IDS_PER_RUN + event.counter as Id
    }

    /// Whether the run was stopped before it got to the event.
    pub fn is_cut_off(&self, event: &Event) -> bool {
        !self.completed && self.finished.is_some_and(|finished| event.at >= finished)
    }

    pub fn emitted_by(&self, time: Time) -> impl Iterator<Item = &Event> {
        let events = self.whole_output().into_iter().flat_map(|output| &output.events);
        events.take_while(move |event| event.at <= time && !self.is_cut_off(event))
    }

    pub fn is_saved(&self, event: &Event, now: Time) -> bool {
        event.at + self.behavior.delay_of(event.counter) <= now
            && !self.is_cut_off(event)
            && !self.behavior.lost_events.contains(&event.counter)
    }

    pub fn saved_events(&self, now: Time) -> impl Iterator<Item = &Event> {
        self.emitted_by(now).filter(move |event| self.is_saved(event, now))
    }

    /// The hosts' statistics, once the event that carries them is saved.
    pub fn host_stats(&self, now: Time) -> Option<&[HostStats]> {
        let output = self.completed.then(|| self.whole_output())??;
        let stats = output.events.last().filter(|event| event.name == "playbook_on_stats")?;
        self.is_saved(stats, now).then_some(&output.hosts)
    }

    /// The same as soon as the playbook has ended.
    pub fn final_host_stats(&self) -> Option<&[HostStats]> {
        let output = self.completed.then(|| self.whole_output())??;
        (output.events.last()?.name == "playbook_on_stats").then_some(&output.hosts)
    }

    /// An event's `failed` and `changed`. A task's start gets them from its hosts when the playbook ends.
    pub fn flags(&self, event: &Event, now: Time) -> (bool, bool) {
        let is_known = event.name != "playbook_on_task_start" || self.host_stats(now).is_some();
        (is_known && event.failed, is_known && event.changed)
    }

    /// The saved output, in colour. AWX exports it with PostgreSQL's `COPY`, and undoes none of
    /// that format's escapes but the one for CRLF.
    pub fn stdout(&self, now: Time) -> String {
        let printed = self.saved_events(now).filter(|event| !event.stdout.is_empty());
        let copied = |text: &str| {
            let escapes = [('\\', r"\\"), ('\t', r"\t"), ('\r', r"\r"), ('\n', r"\n")];
            escapes
                .iter()
                .fold(text.to_owned(), |text, (plain, escape)| text.replace(*plain, escape))
        };
        printed.map(|event| copied(&event.stdout).replace(r"\r\n", "\n") + "\n").collect()
    }

    pub fn parent_uuid(&self, event: &Event) -> String {
        if event.parent == 0 { String::new() } else { uuid(self.id, event.parent) }
    }

    pub fn event_data(&self, event: &Event) -> Value {
        if event.name == "verbose" {
            return json!({});
        }
        let playbook = if self.kind == Kind::AdHoc { "__adhoc_playbook__" } else { PLAYBOOK };
        let mut data = Vars::new();
        let mut add = |key: &str, value: &str| data.insert(key.into(), value.into());
        add("playbook", playbook);
        add("playbook_uuid", &uuid(self.id, 1));
        if !event.play().is_empty() {
            add("play", event.play());
            add("play_uuid", &uuid(self.id, 2));
            add("play_pattern", self.whole_output().map_or("", |output| &output.pattern));
        }
        if !event.task.is_empty() {
            let counter = if event.host.is_empty() { event.counter } else { event.parent };
            add("task", &event.task);
            add("task_uuid", &uuid(self.id, counter));
            add("task_action", "ansible.builtin.command");
            add("resolved_action", "ansible.builtin.command");
            add("task_args", "");
            add("task_path", &format!("/runner/project/{PLAYBOOK}:{counter}"));
        }
        if !event.host.is_empty() {
            add("host", &event.host);
        }
        add("uuid", &uuid(self.id, event.counter));
        data.extend(event.data.clone());
        data.into()
    }
}

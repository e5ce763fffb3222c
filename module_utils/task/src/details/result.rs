//! The details that a task asks for, and those that it gets.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::cause::{Failure, Failures};
use super::incomplete::Incomplete;
use super::recap::Hosts;
use crate::{ConcernKind, Detail, NodeView, Options};

const MAX_FAILURES: usize = 50;

#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub keys: &'a [Detail],
    pub max_failures: usize,
    /// The concerns that fail the task, which justify more requests to rule them out.
    pub fail_on: &'a [ConcernKind],
}

impl<'a> Wanted<'a> {
    pub fn by(options: &'a Options) -> Self {
        Self { keys: &options.include, max_failures: MAX_FAILURES, fail_on: &options.fail_on }
    }

    pub fn has(&self, key: Detail) -> bool {
        self.keys.contains(&key)
    }

    /// A run that failed gets its cause even where the list of failures is not wanted.
    pub fn room_for_failures(&self) -> usize {
        if self.has(Detail::Failures) { self.max_failures } else { 1 }
    }
}

/// A concern that was found, or that could not be ruled out.
#[derive(Clone, Debug)]
pub struct Concern {
    pub kind: ConcernKind,
    pub text: String,
}

/// A key is None if it was not wanted, or if nothing of it could be read.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub nodes: Option<Vec<NodeView>>,
    pub artifacts: Option<Arc<Map<String, Value>>>,
    pub failures: Option<Failures>,
    pub hosts: Option<Hosts>,
    pub stdout: Option<String>,
    pub incomplete: Vec<Incomplete>,
    pub concerns: Vec<Concern>,
    /// Why the run did not succeed: its first failure that nothing handled.
    pub cause: Option<Failure>,
    /// As in "3 hosts ok, 2 changed", where the run's detail was read and had the counts.
    pub host_summary: Option<String>,
}

impl Details {
    /// The same failures, as if no more than `wanted` had been asked for.
    #[must_use]
    pub fn failures_alone(&self, wanted: Wanted<'_>) -> Self {
        let mut failures = self.failures.clone();
        if let Some(Failures { listed, omitted }) = &mut failures {
            *omitted += listed.split_off(listed.len().min(wanted.max_failures)).len() as u64;
        }
        let incomplete =
            self.incomplete.iter().filter(|gap| gap.key == Detail::Failures).cloned().collect();
        Self { failures, incomplete, cause: self.cause.clone(), ..Self::default() }
    }

    /// The result keys, all but `nodes`.
    pub fn to_json(&self) -> Map<String, Value> {
        let lines = self.stdout.as_ref().map(|text| text.lines().collect::<Vec<_>>());
        let keys = [
            ("artifacts", self.artifacts.as_deref().cloned().into()),
            ("failures", json!(self.failures.as_ref().map(|failures| &failures.listed))),
            ("failures_omitted", json!(self.failures.as_ref().map(|failures| failures.omitted))),
            ("hosts", json!(self.hosts)),
            ("stdout", json!(self.stdout)),
            ("stdout_lines", json!(lines)),
            ("incomplete", json!(self.incomplete)),
        ];
        let present = keys.into_iter().filter(|(_, value)| !value.is_null());
        present.map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

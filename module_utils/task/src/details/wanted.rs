//! The details that a task asks for.

use crate::result::{Detail, Details, Failures};
use crate::session::Options;

const MAX_FAILURES: usize = 50;

#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub keys: &'a [Detail],
    pub max_failures: usize,
}

impl<'a> Wanted<'a> {
    pub fn by(options: &'a Options) -> Self {
        Self { keys: &options.include, max_failures: MAX_FAILURES }
    }

    pub fn has(&self, key: Detail) -> bool {
        self.keys.contains(&key)
    }

    /// Those of its keys that are among `keys`.
    pub fn among(&self, keys: &[Detail]) -> Vec<Detail> {
        keys.iter().copied().filter(|key| self.has(*key)).collect()
    }

    /// A run that failed gets its cause even where the list of failures is not wanted.
    pub fn room_for_failures(&self) -> usize {
        if self.has(Detail::Failures) { self.max_failures } else { 1 }
    }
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
}

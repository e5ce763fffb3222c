use std::time::Duration;

/// A moment on the task's clock. The earlier of two deadlines is their `min`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Duration);

impl Deadline {
    pub const NEVER: Self = Self(Duration::MAX);

    pub fn at(moment: Duration) -> Self {
        Self(moment)
    }

    #[must_use]
    pub fn plus(self, extra: Duration) -> Self {
        Self(self.0.saturating_add(extra))
    }

    pub fn has_passed(self, now: Duration) -> bool {
        now >= self.0
    }

    pub fn remaining(self, now: Duration) -> Duration {
        self.0.saturating_sub(now)
    }
}

use std::time::Duration;

use bide_polling::Deadline;

/// A read that starts at the deadline gets this long to finish.
pub const LAST_READ_TIME: Duration = Duration::from_secs(3);

/// How much time a request may take, retries included.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// No write starts after this.
    pub deadline: Deadline,
    /// Reads end here, even those in flight.
    pub cut_off: Deadline,
    pub retry_until: Deadline,
    /// Whether an interrupt ends the request.
    pub interruptible: bool,
    /// Whether the work cannot go on without the request. Then a write in flight is never cut short,
    /// an outage is bounded by `Settings::retry_timeout`, and a long `Retry-After` is waited out.
    pub is_essential: bool,
    /// Whether the deadline limits only retries. Then reads go on past it while the controller answers,
    /// and so do writes if there has been no fault.
    pub is_soft: bool,
}

impl Budget {
    pub fn until(deadline: Deadline) -> Self {
        let cut_off = deadline.plus(LAST_READ_TIME);
        Self {
            deadline,
            cut_off,
            retry_until: deadline,
            interruptible: true,
            is_essential: true,
            is_soft: false,
        }
    }

    /// The same budget, ending no later than `end`.
    #[must_use]
    pub fn capped_at(self, end: Deadline) -> Self {
        Self {
            deadline: self.deadline.min(end),
            cut_off: self.cut_off.min(end.plus(LAST_READ_TIME)),
            retry_until: self.retry_until.min(end),
            is_soft: false,
            ..self
        }
    }
}

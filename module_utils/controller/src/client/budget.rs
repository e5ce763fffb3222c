//! How much time requests may take, in each part of a task.

use std::time::Duration;

use bide_polling::Deadline;

use super::Client;

/// What read-back, cancel, details, commit statuses and logout share once the wait is over.
pub(super) const CLOSING_TIME: Duration = Duration::from_secs(60);
/// The end of the closing time is kept for logout and commit statuses, whatever came before.
const KEPT_FOR_LAST: Duration = Duration::from_secs(20);
const KEPT_FOR_STATUSES: Duration = Duration::from_secs(8);
const LOGOUT_TIME: Duration = Duration::from_secs(20);
const DETAILS_RETRY_TIME: Duration = Duration::from_secs(10);
const GLANCE_TIME: Duration = Duration::from_secs(2);
/// A glance is cut off this long before the deadline, so that a last look follows it.
const KEPT_FROM_GLANCES: Duration = Duration::from_millis(250);
/// The look that starts at a deadline gets this long to finish.
const LAST_LOOK_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// No write starts after this.
    pub deadline: Deadline,
    /// Reads end here, even those in flight.
    pub cut_off: Deadline,
    pub retry_until: Deadline,
    pub interruptible: bool,
    /// Whether this is the task's own time, under the user's `retry_timeout`.
    pub is_main: bool,
}

impl Budget {
    pub fn until(deadline: Deadline) -> Self {
        let cut_off = deadline.plus(LAST_LOOK_TIME);
        Self { deadline, cut_off, retry_until: deadline, interruptible: true, is_main: true }
    }

    fn shortened(self, to: Deadline) -> Self {
        Self {
            deadline: self.deadline.min(to),
            cut_off: self.cut_off.min(to.plus(LAST_LOOK_TIME)),
            retry_until: self.retry_until.min(to),
            ..self
        }
    }

    fn extra(deadline: Deadline) -> Self {
        Self { interruptible: false, is_main: false, ..Self::until(deadline) }
    }
}

impl Client<'_> {
    /// The deadline of whatever is being done now.
    pub fn deadline(&self) -> Deadline {
        self.budget.get().deadline
    }

    /// Whether that deadline has passed.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline().has_passed(self.clock.now())
    }

    /// Whether the user wants what is being done now to stop.
    pub fn should_stop(&self) -> bool {
        self.budget.get().interruptible && self.clock.interrupted()
    }

    /// Sleeps, but not past the deadline or an interrupt.
    pub fn pause(&self, duration: Duration) {
        bide_polling::pause(self.clock, self.after(duration).min(self.deadline()), || {
            self.should_stop()
        });
    }

    /// Marks the verdict: from here on, all that is left shares the closing time.
    pub fn conclude(&self) {
        self.closing.set(self.closing.get().min(self.after(CLOSING_TIME)));
    }

    /// Runs `work` under a deadline of at most `limit` from now, within the present one.
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> T {
        self.under(self.budget.get().shortened(self.after(limit)), work)
    }

    /// Runs `work` for up to `limit` even after the task's deadline or an interrupt: for finding out
    /// what became of a write, and for canceling.
    pub fn regardless<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> T {
        if self.clock.interrupted() {
            self.conclude();
        }
        self.under(Budget::extra(self.closing_within(limit, KEPT_FOR_LAST)), work)
    }

    /// Runs `work` that adds to a verdict which already stands, so it soon stops retrying.
    pub fn best_effort<T>(&self, work: impl FnOnce() -> T) -> T {
        self.conclude();
        let deadline = self.closing_within(CLOSING_TIME, KEPT_FOR_LAST);
        let retry_until =
            deadline.min(*self.details_retry_until.get_or_init(|| self.after(DETAILS_RETRY_TIME)));
        self.under(Budget { retry_until, interruptible: true, ..Budget::extra(deadline) }, work)
    }

    /// Runs `work` that only feeds progress: one short try, so that it cannot hold up a verdict
    /// or use up the time of the last look.
    pub fn glance<T>(&self, work: impl FnOnce() -> T) -> T {
        let spare = self.deadline().remaining(self.clock.now()).saturating_sub(KEPT_FROM_GLANCES);
        let short = self.budget.get().shortened(self.after(GLANCE_TIME));
        let (cut_off, retry_until) =
            (short.cut_off.min(self.after(spare)), Deadline::at(Duration::ZERO));
        self.under(Budget { cut_off, retry_until, is_main: false, ..short }, work)
    }

    /// A [`Self::glance`] between two looks. None when the deadline is too near for it.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        (self.deadline().remaining(self.clock.now()) >= LAST_LOOK_TIME).then(|| self.glance(work))
    }

    pub(super) fn at_last<T>(&self, work: impl FnOnce() -> T) -> T {
        self.conclude();
        self.under(Budget::extra(self.closing_within(LOGOUT_TIME, KEPT_FOR_STATUSES)), work)
    }

    /// A write in flight is never cut short, so the closing time starts no sooner than its end.
    pub(super) fn allow_for_late_write(&self) {
        if self.budget.get().is_main && self.deadline.has_passed(self.clock.now()) {
            self.closing.set(self.after(CLOSING_TIME));
        }
    }

    fn closing_within(&self, limit: Duration, kept: Duration) -> Deadline {
        self.after(limit.min(self.closing.get().remaining(self.clock.now()).saturating_sub(kept)))
    }

    fn after(&self, duration: Duration) -> Deadline {
        Deadline::at(self.clock.now()).plus(duration)
    }

    fn under<T>(&self, budget: Budget, work: impl FnOnce() -> T) -> T {
        let outer = self.budget.replace(budget);
        let result = work();
        self.budget.set(outer);
        result
    }
}

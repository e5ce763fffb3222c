//! What each step of a task works with: a client with a time budget, the clock, and the events.
//!
//! A task starts with the budget of its `timeout`, which limits waiting and retrying but not the task's own act. Once it has
//! its verdict, its context is closed into a [`Closing`], which has the budgets for what remains.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::api::RunRef;
use bide_controller::{Budget, Client, Error, Session};
use bide_polling::{Clock, Deadline, Ended, Pace, Watch};
use bide_protocol::{Message, Secrets};

use super::dispatcher::{Dispatcher, FLUSH_TIME};
use crate::result::Event;
use crate::verdict::Finding;

/// What read-back, cancel, details, logout and sinks share after the verdict.
const CLOSING_TIME: Duration = Duration::from_secs(60);
/// The end of the closing time is reserved for logout and sinks.
const RESERVED_FOR_LOGOUT: Duration = Duration::from_secs(20);
/// After the sinks, the command line's last lines get 2 s.
const RESERVED_FOR_SINKS: Duration = FLUSH_TIME.saturating_add(Duration::from_secs(2));
const LOGOUT_TIME: Duration = Duration::from_secs(20);
const DETAILS_RETRY_TIME: Duration = Duration::from_secs(10);
const MIN_SAVING_PERIOD: Duration = Duration::from_millis(100);
const MAX_SAVING_PERIOD: Duration = Duration::from_secs(2);
const SLOW_ANSWER: Duration = Duration::from_millis(500);
const MAX_PAUSE_WHEN_SLOW: Duration = Duration::from_secs(30);
pub(crate) const PROGRESS_TIME: Duration = Duration::from_secs(2);
/// A read for progress is cut off this long before the deadline, so that a last poll follows it.
const RESERVED_FOR_LAST_POLL: Duration = Duration::from_millis(250);

/// The deadlines that all of a task's contexts share.
pub struct Deadlines {
    timeout: Deadline,
    closing: OnceCell<Deadline>,
    details_retries: OnceCell<Deadline>,
    /// When each companion whose run the task waits on is next looked after. None once it needs no more of that.
    upkeep: RefCell<BTreeMap<u64, Option<Deadline>>>,
}

impl Deadlines {
    pub fn new(timeout: Deadline) -> Self {
        Self {
            timeout,
            closing: OnceCell::new(),
            details_retries: OnceCell::new(),
            upkeep: RefCell::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub client: Client<'a>,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) events: &'a Dispatcher<'a>,
    deadlines: &'a Deadlines,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        session: &'a Session<'a>,
        clock: &'a dyn Clock,
        events: &'a Dispatcher<'a>,
        deadlines: &'a Deadlines,
    ) -> Self {
        Self {
            client: Client {
                session,
                budget: Budget { is_soft: true, ..Budget::until(deadlines.timeout) },
            },
            clock,
            events,
            deadlines,
        }
    }

    pub(crate) fn now(self) -> Duration {
        self.clock.now()
    }

    pub(crate) fn deadline(self) -> Deadline {
        self.client.budget.deadline
    }

    pub(crate) fn is_out_of_time(self) -> bool {
        self.deadline().has_passed(self.now())
    }

    pub(crate) fn upkeep(self) -> &'a RefCell<BTreeMap<u64, Option<Deadline>>> {
        &self.deadlines.upkeep
    }

    pub(crate) fn emit(self, event: Event) {
        self.events.emit(event);
    }

    pub(crate) fn raise(self, finding: Finding) {
        self.events.raise(finding);
    }

    /// What is kept out of all output.
    pub fn secrets(self) -> &'a Secrets {
        self.events.secrets
    }

    pub fn warn(self, text: impl Into<Message>) {
        self.events.warn(text);
    }

    pub(crate) fn ui_url(self, run: RunRef) -> String {
        self.client.links().ui_url(run)
    }

    /// The same budget, for at most `limit` from now.
    pub(crate) fn within(self, limit: Duration) -> Self {
        self.with(self.client.budget.capped_at(self.after(limit)))
    }

    /// The same budget, in which nothing starts after the deadline.
    pub(crate) fn strict(self) -> Self {
        self.with(Budget { is_soft: false, ..self.client.budget })
    }

    /// For the cancel that is a task's own act. It lasts `limit`, or longer if requests may be slow.
    pub(crate) fn for_cancel(self, limit: Duration) -> Self {
        let limit = limit.max(self.client.session.request_timeout().saturating_mul(5) / 2);
        self.with(Budget { is_soft: true, ..self.within(limit).client.budget })
    }

    /// Whether the controller answers too slowly for [`Self::for_progress`].
    pub(crate) fn is_too_slow_for_progress(self) -> bool {
        self.client.session.answer_time() > PROGRESS_TIME
    }

    /// For reads that only feed progress: one short try, which cannot use up the time of the last poll.
    pub(crate) fn for_progress(self) -> Self {
        self.for_progress_within(PROGRESS_TIME)
    }

    pub(crate) fn for_progress_within(self, limit: Duration) -> Self {
        let spare = self.deadline().remaining(self.now()).saturating_sub(RESERVED_FOR_LAST_POLL);
        let short = self.within(limit).client.budget;
        let (cut_off, retry_until) =
            (short.cut_off.min(self.after(spare)), Deadline::at(Duration::ZERO));
        self.with(Budget { cut_off, retry_until, is_essential: false, ..short })
    }

    /// The same, and cut off at `limit` even while the controller is answering.
    pub(crate) fn for_one_short_try(self, limit: Duration) -> Self {
        let budget = self.for_progress_within(limit).client.budget;
        self.with(Budget { cut_off: budget.cut_off.min(self.after(limit)), ..budget })
    }

    /// For finding out what became of a write. It goes on past the task's deadline and an interrupt.
    pub(crate) fn for_read_back(self, limit: Duration) -> Self {
        let has_ended = self.clock.interrupted() || self.deadlines.timeout.has_passed(self.now());
        if has_ended { self.close().for_cleanup(limit) } else { self.uninterruptible(limit) }
    }

    /// Ends the task's waiting, and starts its closing time. If that has started, it goes on.
    pub(crate) fn close(self) -> Closing<'a> {
        let deadline = *self.deadlines.closing.get_or_init(|| {
            // The task's own act can end after the deadline.
            let latest = self.deadlines.timeout.max(Deadline::at(self.client.session.busy_until()));
            Deadline::at(self.now()).min(latest).plus(CLOSING_TIME)
        });
        Closing { cx: self, deadline }
    }

    fn uninterruptible(self, limit: Duration) -> Self {
        self.with(Budget {
            interruptible: false,
            is_essential: false,
            ..Budget::until(self.after(limit))
        })
    }

    fn with(self, budget: Budget) -> Self {
        Self { client: Client { budget, ..self.client }, ..self }
    }

    fn after(self, duration: Duration) -> Deadline {
        Deadline::at(self.now()).plus(duration)
    }

    /// Runs the wait loop until the watch has a verdict or this budget ends.
    pub(crate) fn wait<W: Watch<Error: From<Error>>>(
        self,
        watch: &mut W,
    ) -> Result<W::Verdict, W::Error> {
        let clock =
            BudgetClock { clock: self.clock, interruptible: self.client.budget.interruptible };
        match bide_polling::wait(
            &mut Paced { watch, cx: self, jitter: 0.0 },
            &clock,
            self.deadline(),
        ) {
            Ended::Reached(verdict) => Ok(verdict),
            Ended::TimedOut => Err(Error::OutOfTime.into()),
            Ended::Interrupted => Err(Error::Interrupted.into()),
            Ended::Failed(error) => Err(error),
        }
    }

    /// Waits for what the controller saves a moment after a run's end.
    pub(crate) fn poll_briefly(
        self,
        mut is_saved: impl FnMut() -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let pace = |waited: Duration| {
            Pace::Every((waited / 2).clamp(MIN_SAVING_PERIOD, MAX_SAVING_PERIOD))
        };
        self.poll(pace, || Ok(is_saved()?.then_some(())))
    }

    /// [`Self::wait`] for a closure. `pace` gets the time waited so far.
    pub(crate) fn poll<V, E: From<Error>>(
        self,
        pace: impl Fn(Duration) -> Pace,
        poll: impl FnMut() -> Result<Option<V>, E>,
    ) -> Result<V, E> {
        self.wait(&mut Polled {
            poll,
            pace,
            clock: self.clock,
            began: self.now(),
            waited: Duration::ZERO,
        })
    }
}

/// A task whose verdict stands. All that it still does shares one deadline.
#[derive(Clone, Copy)]
pub struct Closing<'a> {
    cx: Context<'a>,
    deadline: Deadline,
}

impl<'a> Closing<'a> {
    /// For canceling after a wait has ended early.
    pub(crate) fn for_cleanup(self, limit: Duration) -> Context<'a> {
        self.leaving(RESERVED_FOR_LOGOUT, limit)
    }

    /// For reads that add to the result. They soon stop retrying.
    pub(crate) fn for_details(self) -> Context<'a> {
        let retries = &self.cx.deadlines.details_retries;
        self.for_reads(*retries.get_or_init(|| self.cx.after(DETAILS_RETRY_TIME)))
    }

    /// For the last progress and output. They come after the details, so that they take no time from them.
    pub(crate) fn for_last_progress(self) -> Context<'a> {
        self.for_reads(self.cx.after(DETAILS_RETRY_TIME))
    }

    pub(crate) fn for_logout(self) -> Context<'a> {
        self.leaving(RESERVED_FOR_SINKS, LOGOUT_TIME)
    }

    fn for_reads(self, retry_until: Deadline) -> Context<'a> {
        let budget = self.for_cleanup(CLOSING_TIME).client.budget;
        self.cx.with(Budget {
            retry_until: budget.deadline.min(retry_until),
            interruptible: true,
            ..budget
        })
    }

    fn leaving(self, reserved: Duration, limit: Duration) -> Context<'a> {
        let left = self.deadline.remaining(self.cx.now()).saturating_sub(reserved);
        self.cx.uninterruptible(limit.min(left))
    }
}

/// Keeps a watch from polling a slow controller as often as a quick one.
struct Paced<'a, W> {
    watch: &'a mut W,
    cx: Context<'a>,
    jitter: f64,
}

impl<W: Watch> Watch for Paced<'_, W> {
    type Verdict = W::Verdict;
    type Error = W::Error;

    fn look(&mut self) -> Result<Option<W::Verdict>, W::Error> {
        self.jitter = self.cx.clock.jitter();
        self.watch.look()
    }

    fn pace(&self) -> Pace {
        let (pace, answer_time) = (self.watch.pace(), self.cx.client.session.answer_time());
        // From 2 to 6 answer times, so that a crowd spreads out.
        let least = answer_time.mul_f64(2.0 + 4.0 * self.jitter).min(MAX_PAUSE_WHEN_SLOW);
        let is_slow = answer_time > SLOW_ANSWER && self.cx.client.budget.is_essential;
        if is_slow && least > pace.delay(self.jitter) { Pace::Every(least) } else { pace }
    }

    fn cued(&mut self) -> bool {
        self.watch.cued()
    }
}

struct Polled<'a, F, P> {
    poll: F,
    pace: P,
    clock: &'a dyn Clock,
    began: Duration,
    waited: Duration,
}

impl<V, E, F: FnMut() -> Result<Option<V>, E>, P: Fn(Duration) -> Pace> Watch for Polled<'_, F, P> {
    type Verdict = V;
    type Error = E;

    fn look(&mut self) -> Result<Option<V>, E> {
        let verdict = (self.poll)();
        self.waited = self.clock.now().saturating_sub(self.began);
        verdict
    }

    fn pace(&self) -> Pace {
        (self.pace)(self.waited)
    }
}

/// Hides an interrupt from a wait that must go on after one.
struct BudgetClock<'a> {
    clock: &'a dyn Clock,
    interruptible: bool,
}

impl Clock for BudgetClock<'_> {
    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn sleep(&self, duration: Duration) {
        self.clock.sleep(duration);
    }

    fn interrupted(&self) -> bool {
        self.interruptible && self.clock.interrupted()
    }

    fn jitter(&self) -> f64 {
        self.clock.jitter()
    }
}

//! Time, as the rest of the code is allowed to see it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A monotonic clock that starts at zero with the task.
pub trait Clock: Send + Sync {
    fn now(&self) -> Duration;

    /// Sleeps for at most `duration`. It may return sooner, so callers loop.
    fn sleep(&self, duration: Duration);

    /// Whether the user has asked the task to stop.
    fn interrupted(&self) -> bool;

    /// A number in `0.0..1.0` that keeps many clients out of step.
    fn jitter(&self) -> f64;

    /// Runs `work` while the clock stands still, so that no deadline counts its time.
    fn stopped_during(&self, work: &mut dyn FnMut()) {
        work();
    }
}

/// The real clock. Other threads can end its sleep.
#[derive(Debug)]
pub struct SystemClock {
    /// What it showed when it last started or stopped, and when it started unless it stands still.
    hand: Mutex<(Duration, Option<Instant>)>,
    woken: Mutex<bool>,
    bell: Condvar,
    interrupted: AtomicBool,
}

impl SystemClock {
    pub fn start() -> Self {
        Self {
            hand: Mutex::new((Duration::ZERO, Some(Instant::now()))),
            woken: Mutex::new(false),
            bell: Condvar::new(),
            interrupted: AtomicBool::new(false),
        }
    }

    /// Ends the current sleep, or the next one if nobody is sleeping.
    pub fn wake(&self) {
        *lock(&self.woken) = true;
        self.bell.notify_all();
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        self.wake();
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        let (shown, since) = *lock(&self.hand);
        shown + since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn stopped_during(&self, work: &mut dyn FnMut()) {
        let shown = self.now();
        *lock(&self.hand) = (shown, None);
        work();
        *lock(&self.hand) = (shown, Some(Instant::now()));
    }

    fn sleep(&self, duration: Duration) {
        let waited = self.bell.wait_timeout_while(lock(&self.woken), duration, |woken| !*woken);
        let (mut woken, _) = waited.unwrap_or_else(PoisonError::into_inner);
        *woken = false;
    }

    fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }

    fn jitter(&self) -> f64 {
        fastrand::f64()
    }
}

/// A clock for tests: sleeping only moves its hand.
#[derive(Debug, Default)]
pub struct ManualClock {
    now: Mutex<Duration>,
    interrupt_at: Option<Duration>,
}

impl ManualClock {
    pub fn interrupted_at(moment: Duration) -> Self {
        Self { interrupt_at: Some(moment), ..Self::default() }
    }

    pub fn advance(&self, duration: Duration) {
        let mut now = lock(&self.now);
        *now = now.saturating_add(duration);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Duration {
        *lock(&self.now)
    }

    fn sleep(&self, duration: Duration) {
        let to_interrupt = self.interrupt_at.map(|moment| moment.saturating_sub(self.now()));
        self.advance(
            to_interrupt.filter(|left| !left.is_zero()).map_or(duration, |left| left.min(duration)),
        );
    }

    fn interrupted(&self) -> bool {
        self.interrupt_at.is_some_and(|moment| self.now() >= moment)
    }

    fn jitter(&self) -> f64 {
        0.5
    }
}

/// A flag or a time is whole even if its holder panicked.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stopped_clock_shows_one_time_and_then_goes_on() {
        let (clock, mut shown) = (SystemClock::start(), Vec::new());
        clock.stopped_during(&mut || shown.extend((0..1000).map(|_| clock.now())));
        shown.dedup();
        assert_eq!(shown.len(), 1);
        assert!((0..1_000_000).any(|_| Some(&clock.now()) > shown.first()));
    }
}

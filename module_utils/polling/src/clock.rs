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
}

/// The real clock. Other threads can end its sleep.
#[derive(Debug)]
pub struct SystemClock {
    start: Instant,
    woken: Mutex<bool>,
    bell: Condvar,
    interrupted: AtomicBool,
}

impl SystemClock {
    pub fn start() -> Self {
        Self {
            start: Instant::now(),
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
        self.start.elapsed()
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

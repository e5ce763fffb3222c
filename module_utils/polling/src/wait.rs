//! The one wait loop.
//!
//! ```text
//!        ┌──────────── due, cued, or at the deadline ───────────┐
//!        ▼                                                      │
//!      look ── nothing yet ──▶ deadline passed? ── no ──▶ sleep ┘
//!      │  └─ could not ask            │                     │
//!   Reached       Failed           TimedOut            Interrupted
//! ```

use std::time::Duration;

use crate::{Clock, Deadline, Pace};

/// A burst of hints costs one poll in each such gap.
const GAP_BETWEEN_CUED_LOOKS: Duration = Duration::from_millis(50);
/// Sleeps end this often, so that a watch can do its periodic work in [`Watch::cued`].
const MAX_SLEEP: Duration = Duration::from_secs(1);

/// Something that is waited for.
pub trait Watch {
    type Verdict;
    type Error;

    /// Reads the present state, and judges it.
    fn look(&mut self) -> Result<Option<Self::Verdict>, Self::Error>;

    /// The pace that holds now. It is asked again after each sleep.
    fn pace(&self) -> Pace;

    /// Called between sleeps: whether a hint calls for an early poll.
    fn cued(&mut self) -> bool {
        false
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ended<V, E> {
    Reached(V),
    TimedOut,
    Interrupted,
    Failed(E),
}

/// Polls until there is a verdict. The last sleep ends at the deadline, and a last poll follows.
pub fn wait<W: Watch>(
    watch: &mut W,
    clock: &dyn Clock,
    deadline: Deadline,
) -> Ended<W::Verdict, W::Error> {
    loop {
        match watch.look() {
            Ok(Some(verdict)) => return Ended::Reached(verdict),
            Ok(None) => {}
            Err(error) => return Ended::Failed(error),
        }
        let looked = Deadline::at(clock.now());
        if deadline.has_passed(clock.now()) {
            return Ended::TimedOut;
        }
        let jitter = clock.jitter();
        let mut cued = false;
        loop {
            if clock.interrupted() {
                return Ended::Interrupted;
            }
            cued |= watch.cued();
            let delay = if cued { GAP_BETWEEN_CUED_LOOKS } else { watch.pace().delay(jitter) };
            let left = looked.plus(delay).min(deadline).remaining(clock.now());
            if left.is_zero() {
                break;
            }
            clock.sleep(left.min(MAX_SLEEP));
        }
    }
}

/// Sleeps until `until`, or until `stop` says so.
pub fn pause(clock: &dyn Clock, until: Deadline, stop: impl Fn() -> bool) {
    while !until.has_passed(clock.now()) && !stop() {
        clock.sleep(until.remaining(clock.now()));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::ManualClock;

    struct Scripted<'a> {
        clock: &'a ManualClock,
        period: Duration,
        done_at: Duration,
        cue_at: Option<Duration>,
        looks: Vec<Duration>,
    }

    impl Watch for Scripted<'_> {
        type Verdict = ();
        type Error = ();

        fn look(&mut self) -> Result<Option<()>, ()> {
            self.looks.push(self.clock.now());
            Ok((self.clock.now() >= self.done_at).then_some(()))
        }

        fn pace(&self) -> Pace {
            Pace::Every(self.period)
        }

        fn cued(&mut self) -> bool {
            self.cue_at.take_if(|moment| self.clock.now() >= *moment).is_some()
        }
    }

    fn run(
        clock: &ManualClock,
        period: u64,
        done_at: u64,
        cue_at: Option<u64>,
        limit: u64,
    ) -> (Ended<(), ()>, Vec<u64>) {
        let seconds = Duration::from_secs;
        let mut watch = Scripted {
            clock,
            period: seconds(period),
            done_at: seconds(done_at),
            cue_at: cue_at.map(seconds),
            looks: Vec::new(),
        };
        let ended = wait(&mut watch, clock, Deadline::at(seconds(limit)));
        (ended, watch.looks.iter().map(Duration::as_secs).collect())
    }

    #[test]
    fn the_last_look_is_at_the_deadline() {
        assert_eq!(
            run(&ManualClock::default(), 4, 99, None, 10),
            (Ended::TimedOut, vec![0, 4, 8, 10])
        );
    }

    #[test]
    fn a_cue_brings_the_look_forward() {
        assert_eq!(
            run(&ManualClock::default(), 30, 3, Some(3), 99),
            (Ended::Reached(()), vec![0, 3])
        );
    }

    #[test]
    fn an_interrupt_ends_the_sleep() {
        let clock = ManualClock::interrupted_at(Duration::from_millis(2500));
        assert_eq!(run(&clock, 30, 99, None, 99), (Ended::Interrupted, vec![0]));
        assert_eq!(clock.now(), Duration::from_millis(2500));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn ends_by_the_deadline_and_misses_nothing_before_it(period in 0..40u64, done_at in 0..60u64, limit in 0..60u64) {
            let clock = ManualClock::default();
            let (ended, _) = run(&clock, period, done_at, None, limit);
            prop_assert!(clock.now() <= Duration::from_secs(limit));
            prop_assert_eq!(ended, if done_at <= limit { Ended::Reached(()) } else { Ended::TimedOut });
        }
    }
}

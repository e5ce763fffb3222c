//! How long to leave between two polls.

use std::time::Duration;

const MIN_POLL: Duration = Duration::from_millis(500);
const MAX_POLL: Duration = Duration::from_secs(5);
const MIN_SAFETY_READ: Duration = Duration::from_secs(2);
const MAX_SAFETY_READ: Duration = Duration::from_secs(60);
/// Keeps `interval: 0` from becoming a busy loop against the server.
const MIN_PERIOD: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The user's own period.
    Every(Duration),
    /// Quick after a change, slower the longer nothing happens.
    Adaptive { quiet_for: Duration },
    /// Changes are announced, so polls only guard against a lost announcement.
    Safety { waited: Duration },
}

impl Pace {
    pub fn delay(self, jitter: f64) -> Duration {
        match self {
            Self::Every(period) => period.max(MIN_PERIOD),
            Self::Adaptive { quiet_for } => {
                (quiet_for / 6).clamp(MIN_POLL, MAX_POLL).mul_f64(0.9 + jitter / 5.0)
            }
            // No jitter: a third of the time waited is a promise, and fewer reads are the point.
            Self::Safety { waited } => (waited / 3).clamp(MIN_SAFETY_READ, MAX_SAFETY_READ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(pace: Pace, jitter: f64) -> u128 {
        (pace.delay(jitter) + Duration::from_micros(500)).as_millis()
    }

    #[test]
    fn adaptive_polls_slow_down_while_nothing_happens() {
        let delays = [0, 3, 12, 30, 3600]
            .map(|s| millis(Pace::Adaptive { quiet_for: Duration::from_secs(s) }, 0.5));
        assert_eq!(delays, [500, 500, 2000, 5000, 5000]);
    }

    #[test]
    fn jitter_spreads_adaptive_polls_by_a_tenth_either_way() {
        let pace = Pace::Adaptive { quiet_for: Duration::from_secs(60) };
        assert_eq!([millis(pace, 0.0), millis(pace, 1.0)], [4500, 5500]);
    }

    #[test]
    fn safety_reads_come_after_a_third_of_the_time_waited() {
        let delays = [0, 6, 30, 90, 3600]
            .map(|s| millis(Pace::Safety { waited: Duration::from_secs(s) }, 0.9));
        assert_eq!(delays, [2000, 2000, 10_000, 30_000, 60_000]);
    }

    #[test]
    fn a_given_period_is_kept_but_is_never_zero() {
        assert_eq!(millis(Pace::Every(Duration::from_secs(7)), 0.9), 7000);
        assert_eq!(millis(Pace::Every(Duration::ZERO), 0.9), 50);
    }
}

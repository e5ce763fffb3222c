use std::time::Duration;

/// The growing pause between tries of something that failed for a transient reason.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub first: Duration,
    pub growth: f64,
    pub longest: Duration,
}

impl Backoff {
    /// The pause after `failures` failures in a row, shortened by up to a quarter by `jitter`.
    pub fn delay(self, failures: u32, jitter: f64) -> Duration {
        // `powf` would load libm, which adds 300 kB to every task's memory.
        let steps = i32::try_from(failures.saturating_sub(1)).unwrap_or(i32::MAX);
        let grown = self.first.as_secs_f64() * self.growth.max(1.0).powi(steps);
        Duration::try_from_secs_f64(grown)
            .unwrap_or(self.longest)
            .min(self.longest)
            .mul_f64(1.0 - jitter / 4.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BACKOFF: Backoff =
        Backoff { first: Duration::from_millis(500), growth: 2.0, longest: Duration::from_secs(5) };

    #[test]
    fn doubles_up_to_the_longest_pause() {
        let delays =
            [1, 2, 3, 4, 5, u32::MAX].map(|failures| BACKOFF.delay(failures, 0.0).as_millis());
        assert_eq!(delays, [500, 1000, 2000, 4000, 5000, 5000]);
    }

    #[test]
    fn jitter_only_shortens() {
        assert_eq!(BACKOFF.delay(9, 1.0), Duration::from_millis(3750));
    }
}

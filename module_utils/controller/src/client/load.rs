//! What the controller's answers show of its load. A slow controller gets more time and less work. No I/O.

use std::time::Duration;

use crate::api::Endpoint;

const FIRST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(45);
/// The first pause after a 429, and the longest. Each is spread from half to one and a half times itself.
const FIRST_THROTTLE_PAUSE: Duration = Duration::from_secs(8);
const MAX_THROTTLE_PAUSE: Duration = Duration::from_secs(24);
/// Each divides the one before it, so a list that is read by page number can go on where it was.
const PAGE_SIZES: [usize; 6] = [Endpoint::MAX_PAGE_SIZE, 100, 50, 25, 5, 1];
/// A page of this size that times out is not slow because of its rows.
const MIN_PAGE_AFTER_TIMEOUT: usize = 25;

#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    /// How long the last two answers took.
    answers: [Duration; 2],
    /// The last attempt's time limit, if it ran out and nothing has been answered since.
    timed_out_after: Duration,
    /// How many requests were answered with 429, less those that got through since.
    throttled: u32,
    pub max_page_size: usize,
}

impl Default for Load {
    fn default() -> Self {
        let (answers, timed_out_after, throttled) = Default::default();
        Self { answers, timed_out_after, throttled, max_page_size: Endpoint::MAX_PAGE_SIZE }
    }
}

impl Load {
    pub fn answered(self, took: Duration) -> Self {
        let (answers, throttled) = ([self.answers[1], took], self.throttled.saturating_sub(1));
        Self { answers, timed_out_after: Duration::ZERO, throttled, ..self }
    }

    pub fn timed_out(self, after: Duration) -> Self {
        Self { timed_out_after: after, ..self }
    }

    pub fn throttled(self) -> Self {
        Self { throttled: self.throttled.saturating_add(1), ..self }
    }

    pub fn has_timed_out(self) -> bool {
        !self.timed_out_after.is_zero()
    }

    /// How long the controller takes to answer. One slow answer does not count.
    pub fn answer_time(self) -> Duration {
        self.answers[0].min(self.answers[1])
    }

    /// The longest that the next answer should take.
    pub fn expected_time(self) -> Duration {
        self.answers[0].max(self.answers[1]) * 3
    }

    /// The server goes on with a request that the client has left, so leaving too soon only adds to its load.
    pub fn request_timeout(self) -> Duration {
        self.expected_time().max(self.timed_out_after * 3).clamp(FIRST_TIMEOUT, MAX_TIMEOUT)
    }

    /// The pause after a 429. It is spread widely, so that a crowd does not come back together.
    pub fn throttle_pause(self, jitter: f64) -> Duration {
        FIRST_THROTTLE_PAUSE
            .saturating_mul(self.throttled)
            .min(MAX_THROTTLE_PAUSE)
            .mul_f64(0.5 + jitter)
    }

    /// After a page of `size` rows was too large, or timed out. None if a smaller one cannot help.
    pub fn with_smaller_pages(self, size: usize, is_too_large: bool) -> Option<Self> {
        let least = if is_too_large { 1 } else { MIN_PAGE_AFTER_TIMEOUT };
        let smaller = PAGE_SIZES.into_iter().find(|smaller| *smaller <= (size / 4).max(least))?;
        (smaller < size).then_some(Self { max_page_size: smaller, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn the_timeout_grows_after_each_timeout_and_returns_with_quick_answers() {
        let mut load = Load::default();
        let limits = [(); 4].map(|()| {
            let limit = load.request_timeout();
            load = load.timed_out(limit);
            limit.as_secs()
        });
        assert_eq!(limits, [10, 30, 45, 45]);
        assert_eq!(load.answered(14 * SECOND).answered(SECOND).request_timeout(), 42 * SECOND);
        assert_eq!(
            load.answered(14 * SECOND).answered(SECOND).answered(SECOND).request_timeout(),
            10 * SECOND
        );
    }

    #[test]
    fn pages_shrink_to_one_row_only_if_they_are_too_large() {
        let sizes = |is_too_large| {
            let smaller = |size: &usize| {
                Some(Load::default().with_smaller_pages(*size, is_too_large)?.max_page_size)
            };
            std::iter::successors(Some(200), smaller).collect::<Vec<_>>()
        };
        assert_eq!(sizes(true), [200, 50, 5, 1]);
        assert_eq!(sizes(false), [200, 50, 25]);
    }
}

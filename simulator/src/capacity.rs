//! The controller's web workers: what each answer costs, and the queue in front of them.

use serde::Deserialize;

use crate::time::{SECOND, Seconds, Time};
use crate::wire::Response;

/// The default costs are those of an idle AWX 24.6.1: 48 ms for a list with no rows, and 75 to 112 ms with one.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capacity {
    workers: std::num::NonZeroU16,
    request_cost: Seconds,
    row_cost: Seconds,
    /// A proxy in front answers 429 to a request that comes sooner than this after the last one it let through.
    min_gap: Seconds,
}

impl Default for Capacity {
    fn default() -> Self {
        let (request_cost, row_cost) = (Seconds(SECOND * 48 / 1000), Seconds(SECOND * 40 / 1000));
        Self {
            workers: std::num::NonZeroU16::MIN.saturating_add(3),
            request_cost,
            row_cost,
            min_gap: Seconds(0),
        }
    }
}

#[derive(Default)]
pub struct Workers {
    free_at: Vec<Time>,
    admits_at: Time,
    /// The sum of all costs so far.
    pub busy: Time,
}

impl Workers {
    pub fn admits(&mut self, capacity: &Capacity, now: Time) -> bool {
        let is_admitted = now >= self.admits_at;
        if is_admitted {
            self.admits_at = now + capacity.min_gap.0;
        }
        is_admitted
    }

    /// Queues an answer, and says how long it takes from `now`. It costs the same if its client leaves.
    pub fn serve(&mut self, capacity: &Capacity, now: Time, rows: usize) -> Time {
        let cost = capacity
            .request_cost
            .0
            .saturating_add(capacity.row_cost.0.saturating_mul(rows as Time));
        self.busy = self.busy.saturating_add(cost);
        self.free_at.resize(capacity.workers.get().into(), 0);
        let Some(free_at) = self.free_at.iter_mut().min() else { return cost };
        *free_at = now.max(*free_at).saturating_add(cost);
        *free_at - now
    }
}

/// The rows of a list, or 1 for a detail.
pub fn objects_in(response: &Response) -> usize {
    response.rows.max(response.body.starts_with(b"{\"id\"").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_queue_for_the_workers_and_cost_more_with_rows() {
        let (capacity, mut workers) = (Capacity::default(), Workers::default());
        let millis = [0, 1, 1, 1, 0, 2].map(|rows| workers.serve(&capacity, 0, rows) / 1000);
        assert_eq!(millis, [48, 88, 88, 88, 96, 216]);
        assert_eq!(workers.busy / 1000, 488);
    }
}

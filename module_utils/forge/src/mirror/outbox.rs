//! What is still to be posted, and when. No clock, no socket.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use crate::client::BACKOFF;
use crate::{Effect, Error, ErrorKind, Status};

/// So that a large workflow gives a few warnings and not one for each node.
const MAX_WARNINGS: usize = 3;

/// Changes come in bursts, such as "running" and then "waiting for approval". Only the last is posted.
const GATHERING: Duration = Duration::from_millis(10);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step {
    Post(Status),
    /// Nothing is due for this long, unless something new is wanted.
    Sleep(Duration),
    Done,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// The least time between two posts, until closing.
    spacing: Duration,
    /// At most one status for each context: a newer one replaces an older one that has not left.
    queue: VecDeque<Status>,
    in_flight: Option<Status>,
    latest: HashMap<String, Status>,
    /// When our own spacing or backoff ends, and when the pause that the forge asked for does.
    rested_at: Duration,
    allowed_at: Duration,
    failures: u32,
    last_failure: Option<String>,
    full: BTreeSet<String>,
    given_up: bool,
    closes_at: Option<Duration>,
    warnings: Vec<String>,
}

impl Outbox {
    pub fn new(spacing: Duration) -> Self {
        Self { spacing, ..Self::default() }
    }

    pub fn want(&mut self, status: Status, now: Duration) {
        let is_repeat =
            self.latest.insert(status.context.clone(), status.clone()).as_ref() == Some(&status);
        if is_repeat || self.given_up || self.full.contains(&status.context) {
            return;
        }
        if self.queue.is_empty() {
            self.rested_at = self.rested_at.max(now + GATHERING);
        }
        match self.queue.iter_mut().find(|queued| queued.context == status.context) {
            Some(queued) => *queued = status,
            None => self.queue.push_back(status),
        }
    }

    /// From now on it pauses only for a rate limit, and `first` goes before the others.
    pub fn close(&mut self, at: Duration, first: &str) {
        self.queue.make_contiguous().sort_by_key(|status| status.context != first);
        (self.closes_at, self.rested_at, self.failures) = (Some(at), Duration::ZERO, 0);
    }

    pub fn next(&mut self, now: Duration) -> Step {
        let due = self.rested_at.max(self.allowed_at);
        match self.closes_at {
            Some(end) if self.queue.is_empty() || due.max(now) >= end => Step::Done,
            _ if due > now => Step::Sleep(due - now),
            _ => {
                self.in_flight = self.queue.pop_front();
                self.in_flight.clone().map_or(Step::Sleep(Duration::MAX), Step::Post)
            }
        }
    }

    /// Takes the result of the last [`Step::Post`].
    pub fn record(&mut self, result: Result<Effect, Error>, now: Duration, jitter: f64) {
        let Some(status) = self.in_flight.take() else { return };
        let error = match result {
            Ok(effect) => {
                (self.failures, self.last_failure) = (0, None);
                if effect == Effect::Changed && self.closes_at.is_none() {
                    self.rested_at = now + self.spacing;
                }
                return;
            }
            Err(error) => error,
        };
        let context = status.context.clone();
        match error.kind {
            ErrorKind::Transient { pause } => {
                self.failures += 1;
                self.allowed_at = now.saturating_add(pause);
                self.rested_at = now + BACKOFF.delay(self.failures, jitter);
                self.last_failure = Some(error.message);
                // To the back, so that one status that the forge chokes on does not hold up the rest.
                if self.queue.iter().all(|queued| queued.context != context) {
                    self.queue.push_back(status);
                }
            }
            ErrorKind::Rejected => {
                self.warn(format!("The commit status '{context}' was not posted. {error}"))
            }
            ErrorKind::Full => {
                self.warn(format!("The commit status '{context}' is no longer updated. {error}"));
                self.queue.retain(|queued| queued.context != context);
                self.full.insert(context);
            }
            ErrorKind::Unusable | ErrorKind::Forbidden | ErrorKind::NotFound => {
                self.warnings.push(format!("Commit statuses are not posted. {error}"));
                self.queue.clear();
                self.given_up = true;
            }
        }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Drops what was not posted, and gives the warnings. A failure that a retry fixed gets none.
    pub fn abandon(&mut self) -> Vec<String> {
        let unposted = self.in_flight.take().into_iter().chain(self.queue.drain(..));
        let unposted: BTreeSet<_> = unposted.map(|status| status.context).collect();
        let mut warnings = std::mem::take(&mut self.warnings);
        if let Some(first) = unposted.first() {
            let others = match unposted.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let cause = self.last_failure.as_deref().unwrap_or("The forge did not answer in time.");
            warnings
                .push(format!("The commit status '{first}'{others} may be out of date. {cause}"));
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::State::{Pending, Running, Success};
    use crate::testing::status;

    const POSTED: Result<Effect, Error> = Ok(Effect::Changed);

    /// Counted from the end of the first gathering.
    fn at(seconds: u64) -> Duration {
        Duration::from_secs(seconds) + GATHERING
    }

    fn failure(kind: ErrorKind) -> Result<Effect, Error> {
        Err(Error { kind, message: "Cause.".into() })
    }

    fn transient(pause: u64) -> Result<Effect, Error> {
        failure(ErrorKind::Transient { pause: Duration::from_secs(pause) })
    }

    fn want(outbox: &mut Outbox, context: &str, state: crate::State) {
        outbox.want(status(context, state), Duration::ZERO);
    }

    /// Takes the next status, which must be due, and gives it this result.
    fn post(outbox: &mut Outbox, now: u64, result: Result<Effect, Error>) -> Status {
        let Step::Post(status) = outbox.next(at(now)) else { panic!("nothing is due") };
        outbox.record(result, at(now), 0.0);
        status
    }

    fn holding(contexts: &[&str]) -> Outbox {
        let mut outbox = Outbox::new(Duration::from_secs(1));
        contexts.iter().for_each(|context| want(&mut outbox, context, Pending));
        outbox
    }

    #[test]
    fn of_a_burst_only_the_last_is_posted() {
        let mut outbox = holding(&["a"]);
        assert_eq!(outbox.next(Duration::ZERO), Step::Sleep(GATHERING));
        want(&mut outbox, "a", Running);
        assert_eq!(post(&mut outbox, 0, POSTED).state, Running);
    }

    #[test]
    fn posts_changes_only_and_spaces_them() {
        let mut outbox = holding(&["a"]);
        post(&mut outbox, 0, POSTED);
        want(&mut outbox, "a", Pending);
        assert_eq!(outbox.next(at(9)), Step::Sleep(Duration::MAX));
        want(&mut outbox, "a", Running);
        want(&mut outbox, "b", Running);
        post(&mut outbox, 9, POSTED);
        assert_eq!(outbox.next(at(9)), Step::Sleep(Duration::from_secs(1)));
    }

    #[test]
    fn a_failed_status_never_overwrites_a_newer_one() {
        let mut outbox = holding(&["a"]);
        outbox.next(at(0));
        want(&mut outbox, "a", Success);
        outbox.record(transient(0), at(0), 0.0);
        assert_eq!(post(&mut outbox, 1, POSTED).state, Success);
        assert_eq!(outbox.next(at(9)), Step::Sleep(Duration::MAX));
        assert!(outbox.abandon().is_empty());
    }

    #[test]
    fn closing_ends_our_own_rests_and_puts_the_verdict_first() {
        let mut outbox = holding(&["node", "other"]);
        (0..9).for_each(|round| drop(post(&mut outbox, round * 60, transient(0))));
        want(&mut outbox, "run", Success);
        outbox.close(at(485), "run");
        let order = [(); 3].map(|()| post(&mut outbox, 480, POSTED).context);
        assert_eq!(order, ["run", "other", "node"]);
        assert_eq!(outbox.next(at(480)), Step::Done);
    }

    #[test]
    fn closing_keeps_a_short_pause_and_does_not_begin_a_long_one() {
        for (pause, step) in [(2, Step::Sleep(Duration::from_secs(2))), (u64::MAX, Step::Done)] {
            let mut outbox = holding(&["a", "b"]);
            post(&mut outbox, 1, transient(pause));
            outbox.close(at(6), "a");
            assert_eq!(outbox.next(at(1)), step);
            assert_eq!(
                outbox.abandon(),
                ["The commit status 'a' and 1 more may be out of date. Cause."]
            );
        }
    }

    #[test]
    fn a_refusal_ends_a_status_a_context_or_everything() {
        for (kind, left) in
            [(ErrorKind::Rejected, 2), (ErrorKind::Full, 1), (ErrorKind::Forbidden, 0)]
        {
            let mut outbox = holding(&["a", "b"]);
            post(&mut outbox, 0, failure(kind));
            want(&mut outbox, "a", Success);
            (1..=left).for_each(|now| drop(post(&mut outbox, now, POSTED)));
            assert_eq!(outbox.next(at(9)), Step::Sleep(Duration::MAX));
            assert_eq!(outbox.abandon().len(), 1);
        }
    }
}

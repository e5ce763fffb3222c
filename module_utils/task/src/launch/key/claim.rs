//! Letting only one of several tasks with the same key launch.
//!
//! The task that makes the label `bide_claim.TEMPLATE.DIGEST.LAST_FAILED.TURN` may launch, and the others
//! wait for its run. A label cannot be deleted, so a claim expires instead, and then the tasks compete for the
//! next turn. A holder that is late competes for that same turn, so it cannot launch beside its successor.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Endpoint, Page, Run};
use bide_polling::{Deadline, Pace};
use chrono::DateTime;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::choice::others;
use super::labels::{Creation, LabelMaker};
use super::search::just_before;
use super::storage::IdempotencyKey;
use crate::Context;
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;

/// How long other tasks wait for the run of a claim.
const LIFETIME: Duration = Duration::from_secs(60);
/// The launch must be sent within this time of making the claim. The rest is for the request to take effect.
const SEND_WINDOW: Duration = Duration::from_secs(20);
/// How long a task waits in all, while one claim follows another.
const MAX_WAIT: Duration = Duration::from_secs(300);
const DUPLICATE_SEARCH_TIME: Duration = Duration::from_secs(10);
/// Ends the name of a label which says that the holder of a turn launched nothing.
const RELEASED: &str = ".released";
const NEWEST_LABELS: usize = 20;
const MAX_LABEL_BYTES: usize = 64 << 10;

/// One task's attempt to be the one that launches with a key.
pub struct Claim<'a> {
    key: &'a IdempotencyKey,
    expected: &'a Expected,
    maker: LabelMaker,
    /// A claim's name, up to its turn.
    prefix: String,
    /// The run of a competing task has an id above this.
    after: u64,
    /// The last turn that is known to be taken, or 0.
    turn: u64,
    /// When this task got that turn, if it did.
    held_since: Option<Duration>,
    /// Set when this task first has to wait.
    give_up: Option<Deadline>,
}

impl<'a> Claim<'a> {
    /// Also puts the key into `body`. `newest` is the id of the template's newest run before the search.
    pub fn prepare(
        cx: Context<'_>,
        key: &'a IdempotencyKey,
        expected: &'a Expected,
        last_failed: u64,
        newest: u64,
        body: &mut Map<String, Value>,
    ) -> Result<Self, LaunchError> {
        let mut maker = LabelMaker::new(key.organization);
        key.put_into(cx, &mut maker, body)?;
        Ok(Self {
            key,
            expected,
            maker,
            prefix: format!("bide_claim.{}.{}.{last_failed}.", key.template, key.digest),
            after: just_before(newest).max(last_failed),
            turn: 0,
            held_since: None,
            give_up: None,
        })
    }

    /// Returns the run of a competing task, or None once this task may launch. A user who may make no label
    /// may launch without a claim.
    pub fn acquire(&mut self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        if self.take_next_turn(cx)? {
            return Ok(None);
        }
        loop {
            if let Some(run) = self.wait_for_holder(cx)? {
                return Ok(Some(run));
            }
            if self.take_next_turn(cx)? {
                // The last holder's run may have appeared since the last search.
                return self.competing_run(cx);
            }
        }
    }

    /// Acquires the claim again if it is too old to send a launch under.
    pub fn renew(&mut self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        let age = self.held_since.map(|then| cx.now().saturating_sub(then));
        if age.is_some_and(|age| age > SEND_WINDOW) { self.acquire(cx) } else { Ok(None) }
    }

    /// The run that a competing task has launched, however it has ended since.
    pub fn competing_run(&self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        self.key.attach(cx, self.expected, &self.key.recent_runs(cx, self.after)?)
    }

    /// Spares others the wait, after a launch that certainly started nothing.
    pub fn release(&mut self, cx: Context<'_>) {
        if self.held_since.take().is_some() {
            let name = format!("{}{}{RELEASED}", self.prefix, self.turn);
            // If this fails, the claim expires.
            let _ = self.maker.make(cx.for_progress(), &name);
        }
    }

    /// Looks for runs that got the key at the same time as `own`, from tasks that made no claim or could not
    /// see this one.
    pub fn warn_of_duplicates(&self, cx: Context<'_>, own: &Run) {
        let is_held = self.held_since.is_some();
        let runs = self.key.recent_runs(
            if is_held { cx.for_progress() } else { cx.within(DUPLICATE_SEARCH_TIME) },
            self.after,
        );
        match runs.map(|runs| others(&runs, own)) {
            Ok(Some(duplicates)) => cx.warn(format!(
                "The idempotency key is also on {duplicates}, launched at the same time. This task follows its own \
                 {}. Tasks share one run only if all their users may make a label in the template's organization.",
                own.reference()
            )),
            Err(_) if !is_held => cx.warn(
                "This user may make no label to claim the idempotency key, and the runs could not be read after \
                 the launch. Another task may have launched with the same key at the same time.",
            ),
            Ok(None) | Err(_) => {}
        }
    }

    /// False if another task has it.
    fn take_next_turn(&mut self, cx: Context<'_>) -> Result<bool, Error> {
        self.turn = self.turn.saturating_add(1);
        let creation = self.maker.make(cx, &format!("{}{}", self.prefix, self.turn))?;
        self.held_since = matches!(creation, Creation::Made(_)).then(|| cx.now());
        Ok(!matches!(creation, Creation::Exists(_)))
    }

    /// None once the last turn has expired or is released.
    fn wait_for_holder(&mut self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        let began = cx.now();
        let give_up = *self.give_up.get_or_insert(Deadline::at(began).plus(MAX_WAIT));
        let mut expires = None;
        let pace = |quiet_for| Pace::Adaptive { quiet_for };
        let cause = match cx
            .within(give_up.remaining(began))
            .poll(pace, || self.poll_holder(cx, &mut expires))
        {
            Ok(run) if run.is_some() || !give_up.has_passed(began) => return Ok(run),
            Err(LaunchError::Controller(error))
                if !matches!(error, Error::OutOfTime) || cx.is_out_of_time() =>
            {
                error
            }
            Err(LaunchError::Controller(_)) | Ok(_) => {
                let reason = format!(
                    "Nothing was launched: other tasks have held the claim on the idempotency key for {} s, and \
                     no run has appeared. A rerun with the same idempotency_key attaches to it, once there is one.",
                    MAX_WAIT.as_secs()
                );
                let candidates = Vec::new();
                return Err(LaunchError::Unknown { reason, candidates, was_sent: false });
            }
            Err(error) => return Err(error),
        };
        Err(LaunchError::Claimed(cause))
    }

    /// Gives the holder's run, or None inside if the next turn may be taken. `expires` is that of the current turn.
    fn poll_holder(
        &mut self,
        cx: Context<'_>,
        expires: &mut Option<Deadline>,
    ) -> Result<Option<Option<Run>>, LaunchError> {
        if let Some(run) = self.competing_run(cx)? {
            return Ok(Some(Some(run)));
        }
        let list = Endpoint::new("labels").with("name__startswith", &self.prefix);
        let list = list.with("order_by", "-id").with("page_size", NEWEST_LABELS);
        let labels = cx.client.get::<Page<Label>>(&list)?.results;
        let last = last_turn(&labels, &self.prefix).filter(|(turn, ..)| *turn >= self.turn);
        if let Some((turn, is_released, _)) = last {
            if std::mem::replace(&mut self.turn, turn) != turn {
                *expires = None;
            }
            if is_released {
                return Ok(Some(None));
            }
        }
        let expires = expires.get_or_insert_with(|| expiry(cx, last.map(|(.., label)| label)));
        Ok(expires.has_passed(cx.now()).then_some(None))
    }
}

#[derive(Deserialize)]
struct Label {
    id: u64,
    name: String,
    created: Option<String>,
}

/// The highest turn among `labels`, whether it is released, and the label that says so.
fn last_turn<'a>(labels: &'a [Label], prefix: &str) -> Option<(u64, bool, &'a Label)> {
    let parse = |label: &'a Label| {
        let rest = label.name.strip_prefix(prefix)?;
        let released = rest.strip_suffix(RELEASED);
        Some((released.unwrap_or(rest).parse().ok()?, released.is_some(), label))
    };
    labels.iter().filter_map(parse).max_by_key(|(turn, is_released, _)| (*turn, *is_released))
}

/// The time from a label's `created` to an answer's `Date`. Both are the server's, so our clock plays no part.
fn age(created: &str, date: &str) -> Option<Duration> {
    let created = DateTime::parse_from_rfc3339(created).ok()?;
    (DateTime::parse_from_rfc2822(date).ok()? - created).to_std().ok()
}

/// If the label's age is unknown, the whole lifetime is still to come.
fn expiry(cx: Context<'_>, label: Option<&Label>) -> Deadline {
    let age = label.and_then(|Label { id, created, .. }| {
        let created = created.as_deref()?;
        let answer =
            cx.client.get_text(&Endpoint::new(format_args!("labels/{id}")), MAX_LABEL_BYTES);
        age(created, answer.ok()?.header("date")?)
    });
    Deadline::at(cx.now()).plus(LIFETIME.saturating_sub(age.unwrap_or_default()))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_last_turn_is_the_highest_and_only_its_own_release_counts() {
        for (names, last) in [
            (&["c.x", "other.3"][..], None),
            (&["c.9", "c.10"], Some((10, false))),
            (&["c.1.released", "c.2", "c.1"], Some((2, false))),
            (&["c.2.released", "c.2", "c.1"], Some((2, true))),
        ] {
            let label = |name: &&str| Label { id: 1, name: (*name).to_owned(), created: None };
            let labels: Vec<_> = names.iter().map(label).collect();
            let found = last_turn(&labels, "c.").map(|(turn, released, _)| (turn, released));
            assert_eq!(found, last, "{names:?}");
        }
    }

    #[test]
    fn an_age_needs_two_times_in_order() {
        let date = "Thu, 01 Jan 2026 10:01:00 GMT";
        assert_eq!(age("2026-01-01T10:00:29.500000Z", date), Some(Duration::from_millis(30_500)));
        assert_eq!(age("2026-01-01T10:02:00Z", date), None);
        assert_eq!(age("2026-01-01T10:00:00Z", "soon"), None);
    }
}

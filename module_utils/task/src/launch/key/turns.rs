//! Taking turns between tasks, with labels.
//!
//! The task that makes the label `PREFIX.TURN` has that turn. A label cannot be deleted, so a turn is released or
//! expires instead, and then the tasks compete for the next one. A holder that is late competes for that same
//! turn, so it cannot act beside its successor.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Endpoint, Page};
use bide_polling::Deadline;
use chrono::DateTime;
use serde::Deserialize;

use super::labels::{Creation, LabelMaker};
use crate::Context;

/// How long other tasks wait for the holder of a turn.
const LIFETIME: Duration = Duration::from_secs(60);
/// A write must be sent within this time of taking the turn. The rest is for the request to take effect.
const SEND_WINDOW: Duration = Duration::from_secs(20);
/// Ends the name of a label which says that the holder of a turn is done with it.
const RELEASED: &str = ".released";
const NEWEST_LABELS: usize = 20;
const MAX_LABEL_BYTES: usize = 64 << 10;

pub struct Turns {
    pub(super) maker: LabelMaker,
    /// A label's name, up to its turn.
    prefix: String,
    /// The last turn that is known to be taken, or 0.
    turn: u64,
    /// When this task got that turn, if it did.
    held_since: Option<Duration>,
    /// Whether the last try for a turn went to another task, or may have.
    has_lost: bool,
}

impl Turns {
    pub fn new(prefix: String, organization: Option<u64>) -> Self {
        Self {
            maker: LabelMaker::new(organization),
            prefix,
            turn: 0,
            held_since: None,
            has_lost: false,
        }
    }

    pub fn is_held(&self) -> bool {
        self.held_since.is_some()
    }

    pub fn has_lost(&self) -> bool {
        self.has_lost
    }

    /// Whether the turn is too old to send a write under.
    pub fn is_stale(&self, cx: Context<'_>) -> bool {
        self.held_since.is_some_and(|then| cx.now().saturating_sub(then) > SEND_WINDOW)
    }

    /// False if another task has it. A user who may make no label goes on without holding one.
    pub fn take_next(&mut self, cx: Context<'_>) -> Result<bool, Error> {
        self.turn = self.turn.saturating_add(1);
        (self.held_since, self.has_lost) = (None, true);
        let creation = self.maker.make(cx, &format!("{}{}", self.prefix, self.turn))?;
        self.held_since = matches!(creation, Creation::Made(_)).then(|| cx.now());
        self.has_lost = matches!(creation, Creation::Exists(_));
        Ok(!self.has_lost)
    }

    /// Spares others the wait.
    pub fn release(&mut self, cx: Context<'_>) {
        if self.held_since.take().is_some() {
            let name = format!("{}{}{RELEASED}", self.prefix, self.turn);
            // If this fails, the turn expires.
            let _ = self.maker.make(cx, &name);
        }
    }

    /// Whether the next turn may be taken. `expires` keeps the end of the current one between calls.
    pub fn is_free(
        &mut self,
        cx: Context<'_>,
        expires: &mut Option<Deadline>,
    ) -> Result<bool, Error> {
        let list = Endpoint::new("labels").with("name__startswith", &self.prefix);
        let list = list.with("order_by", "-id").with("page_size", NEWEST_LABELS);
        let labels = cx.client.get::<Page<Label>>(&list)?.results;
        let last = last_turn(&labels, &self.prefix).filter(|(turn, ..)| *turn >= self.turn);
        if let Some((turn, is_released, _)) = last {
            if std::mem::replace(&mut self.turn, turn) != turn {
                *expires = None;
            }
            if is_released {
                return Ok(true);
            }
        }
        let expires = expires.get_or_insert_with(|| expiry(cx, last.map(|(.., label)| label)));
        Ok(expires.has_passed(cx.now()))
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

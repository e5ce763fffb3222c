//! The bounded grace in which a finished run's events are saved. It never changes a verdict.

use std::time::Duration;

use bide_polling::{Ended, Pace, Watch, wait};

use crate::api::{Run, Status};
use crate::{Client, Error};

/// A run that ends in `error` may never have its events counted as saved.
const GRACE_AFTER_ERROR: Duration = Duration::from_secs(3);
const MIN_PERIOD: Duration = Duration::from_millis(100);
const MAX_PERIOD: Duration = Duration::from_secs(2);

struct Saving<'a> {
    client: &'a Client<'a>,
    run: &'a mut Run,
    began: Duration,
    waited: Duration,
    is_fresh: bool,
}

impl Watch for Saving<'_> {
    type Verdict = ();
    type Error = Error;

    fn look(&mut self) -> Result<Option<()>, Error> {
        if !std::mem::take(&mut self.is_fresh) {
            let again = self.client.run(self.run.reference())?;
            if again.status == self.run.status {
                *self.run = again;
            }
        }
        self.waited = self.client.clock().now().saturating_sub(self.began);
        Ok((!self.run.is_saving_events()).then_some(()))
    }

    fn pace(&self) -> Pace {
        Pace::Every((self.waited / 2).clamp(MIN_PERIOD, MAX_PERIOD))
    }
}

/// Waits until the events of `run` are saved, and says whether they are. A list row becomes the full page.
pub fn settle(client: &Client<'_>, run: &mut Run, grace: Duration) -> bool {
    if grace.is_zero() || !run.status.is_final() || run.kind.events().is_none() {
        return true;
    }
    let grace = if run.status == Status::Error { grace.min(GRACE_AFTER_ERROR) } else { grace };
    let is_fresh = run.event_processing_finished.is_some();
    let mut saving =
        Saving { client, run, began: client.clock().now(), waited: Duration::ZERO, is_fresh };
    match client.within(grace, || wait(&mut saving, client.clock(), client.deadline())) {
        Ended::Reached(()) => true,
        // Events that this user cannot read are not worth a warning.
        Ended::Failed(error) => error.is_missing_or_forbidden(),
        Ended::TimedOut | Ended::Interrupted => false,
    }
}

pub fn settle_or_warn(client: &Client<'_>, run: &mut Run, grace: Duration) {
    if !settle(client, run, grace) {
        let has = if run.is_saving_events() { "has not" } else { "may not have" };
        client.warn(format!(
            "The controller {has} saved all events of {}, so its output and details may be incomplete. \
             Its status, {}, is final.",
            run.reference(),
            run.status
        ));
    }
}

//! Letting only one of several tasks with the same key launch.
//!
//! The task that holds the lock `zzz_bide_key.KEY.DIGEST.TEMPLATE.LAST_FAILED` may launch, and the others wait for its
//! run. Where the template takes labels, the lock's label goes on that run, and is how the key is stored.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{LaunchBody, LaunchType, Run};
use bide_polling::{Deadline, Pace};
use bide_protocol::message;

use super::attempts::Attempt;
use super::choice::others;
use super::search::just_before;
use super::storage::IdempotencyKey;
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;
use crate::launch::labels::LabelLock;
use crate::session::Context;

const DUPLICATE_SEARCH_TIME: Duration = Duration::from_secs(10);

/// One task's attempt to be the one that launches with a key.
pub struct Claim<'a> {
    key: &'a IdempotencyKey,
    expected: &'a Expected,
    lock: LabelLock,
    /// The run of a competing task has an id above this.
    after: u64,
    /// Set when this task first has to wait.
    give_up: Option<Deadline>,
}

impl<'a> Claim<'a> {
    /// `newest` is the id of the template's newest run before the search.
    pub fn new(
        key: &'a IdempotencyKey,
        expected: &'a Expected,
        last_failed: u64,
        newest: u64,
    ) -> Self {
        let prefix = format!("{}{}.{last_failed}.", key.label_prefix, key.owner.template);
        let (lock, after) =
            (LabelLock::new(prefix, key.owner), just_before(newest).max(last_failed));
        Self { key, expected, lock, after, give_up: None }
    }

    /// Returns the run of a competing task, or None once this task may launch. A user who may make no label
    /// may launch without a claim.
    pub fn acquire(&mut self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        if !self.key.is_contested() {
            if self.key.takes_labels {
                self.lock.write(cx)?;
            }
            return Ok(None);
        }
        if !self.lock.try_take(cx)? {
            return self.wait_for_holder(cx);
        }
        if self.lock.has_met_others() { self.competing_run(cx) } else { Ok(None) }
    }

    /// Puts the key into a launch request, and says whether it has.
    pub fn store(&self, cx: Context<'_>, body: &mut LaunchBody) -> Result<bool, LaunchError> {
        self.key.put_into(cx, self.lock.label(), body)
    }

    /// Like [`Self::acquire`], for the moment before each attempt to send the launch.
    pub fn renew(
        &mut self,
        cx: Context<'_>,
        has_new_runs: bool,
    ) -> Result<Option<Run>, LaunchError> {
        if !self.key.is_contested() {
            return Ok(None);
        }
        if has_new_runs && let Some(run) = self.competing_run(cx)? {
            return Ok(Some(run));
        }
        while !self.lock.renew(cx)? {
            if let Some(run) = self.wait_for_holder(cx)? {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    /// The run that a competing task has launched, however it has ended since.
    fn competing_run(&self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        let attempts = Attempt::all(cx, self.key.recent_runs(cx, self.after)?, LaunchType::Manual)?;
        Ok(self.key.attach(cx, self.expected, &attempts)?.map(|attempt| attempt.run.clone()))
    }

    /// Spares others the wait, after a launch that certainly started nothing.
    pub fn release(&mut self, cx: Context<'_>) {
        let _ = self.lock.release(cx.for_progress());
    }

    /// Call it once this task has launched `own`.
    pub fn finish(&self, cx: Context<'_>, own: &Run) {
        if self.key.is_contested() {
            self.warn_of_duplicates(cx, own);
        }
        self.lock.sweep(cx);
    }

    /// Looks for runs that got the key at the same time as `own`, from tasks that made no claim or could not
    /// see this one.
    fn warn_of_duplicates(&self, cx: Context<'_>, own: &Run) {
        let is_held = self.lock.is_held();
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

    /// The holder's run, or None once this task has the claim.
    fn wait_for_holder(&mut self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        let began = cx.now();
        let give_up = *self.give_up.get_or_insert(Deadline::at(began).plus(LabelLock::MAX_WAIT));
        let pace = |quiet_for| Pace::Adaptive { quiet_for };
        let cause = match cx.within(give_up.remaining(began)).poll(pace, || self.poll_holder(cx)) {
            Ok(run) if run.is_some() || !give_up.has_passed(began) => return Ok(run),
            Err(LaunchError::Controller(error))
                if !matches!(error, Error::OutOfTime) || cx.is_out_of_time() =>
            {
                error
            }
            Err(LaunchError::Controller(_)) | Ok(_) => {
                let reason = message!(
                    "Nothing was launched: other tasks have held the claim on the idempotency key for {} s, and \
                     no run has appeared. A rerun with the same <idempotency_key> attaches to it, once there is one.",
                    LabelLock::MAX_WAIT.as_secs()
                );
                let candidates = Vec::new();
                return Err(LaunchError::Unknown { reason, candidates, was_sent: false });
            }
            Err(error) => return Err(error),
        };
        Err(LaunchError::Claimed(cause))
    }

    /// Gives the holder's run, or None inside once this task has the claim.
    fn poll_holder(&mut self, cx: Context<'_>) -> Result<Option<Option<Run>>, LaunchError> {
        // The lock comes first: a holder's run may appear at any time before its claim ends.
        let is_taken = self.lock.try_take(cx)?;
        let run = self.competing_run(cx)?;
        Ok((is_taken || run.is_some()).then_some(run))
    }
}

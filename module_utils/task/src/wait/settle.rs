//! Waiting for a finished run's events to be saved. It never changes a verdict.

use std::time::Duration;

use bide_controller::Visible;
use bide_controller::api::{Run, Status};

use crate::session::Context;

/// A run that ends in `error` may never have its events counted as saved.
const GRACE_AFTER_ERROR: Duration = Duration::from_secs(3);

/// Waits until the events of `run` are saved, and says whether they are. A list row becomes the run's detail.
pub fn settle(cx: Context<'_>, run: &mut Run, grace: Duration) -> bool {
    if grace.is_zero() || !run.status.is_final() || run.kind.events().is_none() {
        return true;
    }
    let cx =
        cx.within(if run.status == Status::Error { grace.min(GRACE_AFTER_ERROR) } else { grace });
    let mut is_fresh = run.event_processing_finished.is_some();
    let saved = cx.poll_briefly(|| {
        if !std::mem::take(&mut is_fresh) {
            let detail = cx.client.run(run.reference())?;
            if detail.status == run.status {
                *run = detail;
            }
        }
        Ok(!run.is_saving_events())
    });
    // Events that this user cannot read get no warning.
    saved.if_visible().is_ok()
}

pub fn settle_or_warn(cx: Context<'_>, run: &mut Run, grace: Duration) {
    if !settle(cx, run, grace) {
        let has = if run.is_saving_events() { "has not" } else { "may not have" };
        cx.warn(format!(
            "The controller {has} saved all events of {}, so its output and details may be incomplete. \
             Its status, {}, is final.",
            run.reference(),
            run.status
        ));
    }
}

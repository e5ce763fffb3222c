//! When a task clears the companions whose runs it waits on: at once, now and then, and at its end.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::Run;
use bide_polling::Deadline;
use bide_protocol::message;

use super::clear::{Left, Reach, clear};
use super::writer::Writer;
use crate::session::{Context, Options};
use crate::verdict::{explain_step, listed};

/// Also how long an approver who has lost the role on the original may keep it.
const PERIOD: Duration = Duration::from_secs(30);
pub(crate) const LAST_CLEARING_TIME: Duration = Duration::from_secs(15);

/// Notes a run that the task waits on. Only one that a resume started counts.
pub(crate) fn note(cx: Context<'_>, options: &Options, run: &Run) {
    let purpose = run.companion().filter(|_| !options.check_mode);
    if let Some(outermost) =
        purpose.and_then(|it| it.nested_in.or(it.resumes.and(run.unified_job_template)))
    {
        cx.upkeep().borrow_mut().entry(outermost).or_insert(Some(Deadline::at(cx.now())));
    }
}

/// For between two polls. What fails is left to the next time.
pub(crate) fn clear_due(cx: Context<'_>) {
    for outermost in due(cx, cx.now()) {
        let _ = look_after(cx.for_progress_within(PERIOD), outermost);
    }
}

pub(crate) fn look_after(cx: Context<'_>, outermost: u64) -> Result<Left, Error> {
    let left = clear(&Writer::new(cx, None), outermost, Reach::Launched);
    let is_done = left.as_ref().map_or_else(Error::is_final_answer, |left| !left.has_nodes);
    cx.upkeep()
        .borrow_mut()
        .insert(outermost, (!is_done).then(|| Deadline::at(cx.now()).plus(PERIOD)));
    left
}

pub(crate) fn finish(cx: Context<'_>) {
    let open = due(cx, Duration::MAX);
    if !open.is_empty() {
        let cx = cx.close().for_cleanup(LAST_CLEARING_TIME);
        open.into_iter().for_each(|outermost| warn_of_jobs(cx, look_after(cx, outermost)));
    }
}

fn due(cx: Context<'_>, by: Duration) -> Vec<u64> {
    let all = cx.upkeep().borrow();
    all.iter()
        .filter(|(_, next)| next.is_some_and(|it| it.has_passed(by)))
        .map(|(id, _)| *id)
        .collect()
}

pub(crate) fn warn_of_jobs(cx: Context<'_>, cleared: Result<Left, Error>) {
    match cleared {
        Ok(left) if left.launchable.is_empty() => {}
        Ok(left) => cx.warn(format!(
            "Nodes are left in {} until a later wait or resume, and whoever may launch that can run them. \
             The resumed run may still need them.",
            listed(left.launchable.iter().map(|name| format!("'{name}'")), usize::MAX)
        )),
        Err(error) => cx.warn(message!(
            "Nodes and approvers may be left in the companion until a later wait or resume. {}",
            explain_step(&error)
        )),
    }
}

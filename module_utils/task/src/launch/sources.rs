//! Syncing every source of an inventory.
//!
//! Each is launched by itself. The controller's `update_inventory_sources` does it in one request, but
//! after a lost answer nothing would tell which of its updates had started.

use bide_controller::Error;
use bide_controller::api::{Object, Run};
use bide_protocol::{Message, message};

use super::error::LaunchError;
use super::prepared::{Launched, Origin, ownership};
use super::start::{fail, for_launch, report_error};
use super::updates::{InventorySourceUpdate, prepare_source};
use crate::cancel::cancel_after_wait;
use crate::result::{Event, RunView, Target};
use crate::session::{Context, Goal, Task};
use crate::verdict::{Outcome, TaskError, Verdict, listed, sentences};
use crate::wait::wait_for_launched;

const MAX_SYNCS_NAMED: usize = 10;

/// Starts the syncs, lists them under `jobs`, and waits if the task says so.
pub fn sync_every_source(task: &mut Task<'_>, request: &InventorySourceUpdate) -> Verdict {
    if task.options.wait_for == Goal::Approval {
        return Err(TaskError::invalid(message!(
            "A sync has no approval, so `wait_for: approval` cannot be met."
        )));
    }
    let sources = sources(task.cx, request).map_err(|error| fail(task, error))?;
    task.cx.emit(Event::Target(Target::Batch(sources.len())));
    if task.options.check_mode {
        return dry_run(task, &sources);
    }
    let mut started = Vec::new();
    for source in &sources {
        match prepare_source(source).launch(for_launch(task)) {
            Ok(launched) => started.push(launched),
            Err(error) if started.is_empty() => return Err(fail(task, error)),
            Err(error) => return Err(stopped_at(task, source, error, started)),
        }
    }
    report(task, &started);
    if !task.options.waits() {
        return Ok(Outcome::Unfinished);
    }
    let ids: Vec<u64> = started.iter().map(|launched| launched.run.id).collect();
    wait_for_launched(task, &ids, ownership(&started))
}

fn sources(cx: Context<'_>, request: &InventorySourceUpdate) -> Result<Vec<Object>, LaunchError> {
    let inventory = request.inventory(cx)?;
    let mut sources = cx.client.sources_of(&[inventory.id])?;
    sources.retain(|source| !source.is_imported_source());
    if sources.is_empty() {
        return Err(LaunchError::NotFound(message!(
            "The inventory {} has no source to sync.",
            inventory.describe()
        )));
    }
    Ok(sources)
}

fn dry_run(task: &mut Task<'_>, sources: &[Object]) -> Verdict {
    for source in sources {
        prepare_source(source).dry_run(task.cx).map_err(|error| fail(task, error))?;
    }
    let names = listed(sources.iter().map(|source| format!("'{}'", source.name)), MAX_SYNCS_NAMED);
    task.report.changed = true;
    task.report.msg = Some(message!("Would sync {}.", names));
    task.report.jobs = Some(Vec::new());
    Ok(Outcome::CheckMode)
}

fn report(task: &mut Task<'_>, started: &[Launched]) {
    let links = task.cx.client.links();
    task.report.changed = true;
    task.report.launch.adopted = Some(started.iter().any(|it| it.origin != Origin::Started));
    task.report.jobs =
        Some(started.iter().map(|it| RunView::new(&it.run, &links).into()).collect());
}

/// Ends a task that has started some syncs, and could not start that of `source`.
fn stopped_at(
    task: &mut Task<'_>,
    source: &Object,
    error: LaunchError,
    mut started: Vec<Launched>,
) -> TaskError {
    let names = listed(started.iter().map(|launched| launched.run.reference()), MAX_SYNCS_NAMED);
    let (failure, fate) = match error {
        LaunchError::Controller(
            error @ (Error::OutOfTime | Error::Interrupted | Error::Unreachable(_)),
        ) => {
            let mut runs: Vec<Run> = started.iter().map(|launched| launched.run.clone()).collect();
            let fate = cancel_after_wait(task, &mut runs, &error, ownership(&started));
            started.iter_mut().zip(runs).for_each(|(launched, run)| launched.run = run);
            (error.into(), fate)
        }
        other => (report_error(task, other), Message::default()),
    };
    report(task, &started);
    let progress = format!("It stopped at the source '{}', after starting {names}.", source.name);
    TaskError::new(failure.outcome, sentences![failure.msg, progress, fate])
}

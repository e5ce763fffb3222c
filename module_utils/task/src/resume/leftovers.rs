//! Clearing what an earlier attempt left in a workflow's companions, whatever becomes of this one.

use std::collections::BTreeSet;
use std::time::Duration;

use bide_controller::api::{Companion, Run, TemplateKind};

use super::lock::Lock;
use crate::companions::clear::{self, Held, Reach};
use crate::companions::writer::Writer;
use crate::launch::error::LaunchError;
use crate::launch::labels::Owner;
use crate::result::Event;
use crate::session::Context;

/// Long enough for the lock of a task that was killed to expire.
const LOCK_TIME: Duration = Duration::from_secs(70);

pub(super) fn clear(cx: Context<'_>, old: &Run) -> Result<(), LaunchError> {
    let original = old.companion().map(|it| it.original).or(old.launch.workflow_template());
    let found = cx.client.companions(Companion::of(original, Some(old.id)))?;
    let own = found.iter().filter(|(it, _)| !it.is_edit_denied());
    for outermost in
        BTreeSet::from_iter(own.map(|(it, purpose)| purpose.nested_in.unwrap_or(it.id)))
    {
        if !clear::clear(&Writer::new(cx, None), outermost, Reach::Launched)?.has_newer_nodes {
            continue;
        }
        // No run was launched for them, so only the lock tells whether a task is still writing.
        cx.emit(Event::Preparing(
            "waiting for the lock of another resume, which may have been killed".to_owned(),
        ));
        let owner = |it: &Held| Owner {
            template: it.purpose.original,
            ..Owner::of(TemplateKind::Workflow, &it.template)
        };
        let lock = Lock::acquire(
            cx.within(LOCK_TIME),
            old.reference(),
            clear::family(cx, outermost)?.iter().map(owner),
        )?;
        let cleared = lock
            .is_held()
            .then(|| clear::clear(&Writer::new(cx, Some(&lock)), outermost, Reach::All));
        lock.release(cx);
        cleared.transpose()?;
    }
    Ok(())
}

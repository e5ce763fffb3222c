//! Letting one task at a time resume the runs of a template.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunRef, TemplateKind};
use bide_polling::Pace;

use crate::companions::writer::Permit;
use crate::launch::error::LaunchError;
use crate::launch::labels::{LabelLock, Owner, names};
use crate::session::Context;

const TAKEN: &str =
    "Another task may be resuming a run of the same template, so nothing was launched: try again";
const RELEASE_TIME: Duration = Duration::from_secs(5);

/// The lock `zzz_bide_resume.TEMPLATE` for each template.
pub(super) struct Lock {
    old: RunRef,
    locks: RefCell<Vec<LabelLock>>,
    is_lost: Cell<bool>,
}

impl Lock {
    /// Waits for other holders. Tasks take the templates in the same order, so that none waits for a task that
    /// waits for it.
    pub fn acquire(
        cx: Context<'_>,
        old: RunRef,
        templates: impl IntoIterator<Item = Owner>,
    ) -> Result<Self, LaunchError> {
        let all = Self { old, locks: RefCell::default(), is_lost: Cell::default() };
        let by_id: BTreeMap<_, _> = templates.into_iter().map(|it| (it.template, it)).collect();
        for (id, owner) in by_id {
            let mut lock = LabelLock::new(format!("{}{id}.", names::RESUME), owner);
            let taken = all.wait_for(cx, &mut lock);
            all.locks.borrow_mut().push(lock);
            taken.inspect_err(|_| all.release(cx))?;
        }
        Ok(all)
    }

    /// For a task that has read only the run.
    pub fn for_template_of(
        cx: Context<'_>,
        old: &Run,
        kind: TemplateKind,
        template: Option<u64>,
    ) -> Result<Self, LaunchError> {
        let organization = old.launch.organization;
        let owner = |template| Owner { kind, template, organization, may_edit: true };
        Self::acquire(cx, old.reference(), template.map(owner))
    }

    fn wait_for(&self, cx: Context<'_>, lock: &mut LabelLock) -> Result<(), LaunchError> {
        if lock.try_take(cx)? {
            return Ok(());
        }
        let take = || Ok(lock.try_take(cx)?.then_some(()));
        match cx.within(LabelLock::MAX_WAIT).poll(|quiet_for| Pace::Adaptive { quiet_for }, take) {
            Err(Error::OutOfTime) if !cx.is_out_of_time() => Err(self.taken()),
            taken => Ok(taken?),
        }
    }

    /// False if this user may make no label, and so keeps nobody out.
    pub fn is_held(&self) -> bool {
        self.locks.borrow().iter().all(LabelLock::is_held)
    }

    /// Call it before each write. An error means that another task may have taken over.
    pub fn renew(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        self.check(cx).map_err(|error| self.explain(error.into()))
    }

    /// A launch that may still arrive keeps other tasks waiting until the lock expires.
    pub fn release_after<T>(&self, cx: Context<'_>, launch: &Result<T, LaunchError>) {
        if !matches!(launch, Err(LaunchError::Unknown { .. })) {
            self.release(cx);
        }
        if let (Ok(_), Some(lock)) = (launch, self.locks.borrow().first()) {
            lock.sweep(cx);
        }
    }

    pub fn release(&self, cx: Context<'_>) {
        let cx = cx.for_read_back(RELEASE_TIME);
        for lock in self.locks.borrow_mut().iter_mut() {
            let _ = lock.release(cx);
        }
    }

    fn taken(&self) -> LaunchError {
        LaunchError::NotResumable { run: self.old, errors: vec![TAKEN.into()] }
    }

    /// What a write's error means for the task.
    pub fn explain(&self, error: LaunchError) -> LaunchError {
        if self.is_lost.get() { self.taken() } else { error }
    }
}

impl Permit for Lock {
    fn check(&self, cx: Context<'_>) -> Result<(), Error> {
        for lock in self.locks.borrow_mut().iter_mut() {
            if self.is_lost.get() || !lock.renew(cx)? {
                self.is_lost.set(true);
                return Err(Error::Unreachable(format!("{TAKEN}.")));
            }
        }
        Ok(())
    }
}

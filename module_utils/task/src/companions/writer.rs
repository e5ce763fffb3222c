//! Writes that can safely be sent again.

use std::cell::Cell;
use std::convert::Infallible;
use std::ops::ControlFlow::Continue;
use std::time::Duration;

use bide_controller::api::{Edit, Members};
use bide_controller::{Error, WriteResult};
use serde_json::Value;

use crate::result::Event;
use crate::session::Context;

const MAX_TRIES: usize = 4;
const MAX_SILENCE: Duration = Duration::from_secs(2);

/// What must be held to write.
pub(crate) trait Permit {
    /// Called before each write. An error means that another task may have taken over.
    fn check(&self, cx: Context<'_>) -> Result<(), Error>;
}

pub(crate) struct Writer<'a> {
    pub cx: Context<'a>,
    /// None for writes that cannot disturb another task.
    permit: Option<&'a dyn Permit>,
    has_written: Cell<bool>,
    told_at: Cell<Duration>,
}

impl<'a> Writer<'a> {
    pub fn new(cx: Context<'a>, permit: Option<&'a dyn Permit>) -> Self {
        Self { cx, permit, has_written: Cell::new(false), told_at: Cell::new(cx.now()) }
    }

    pub fn has_written(&self) -> bool {
        self.has_written.get()
    }

    /// Says how far a long series of writes has come, every few seconds.
    pub fn tell(&self, step: impl FnOnce() -> String) {
        if self.cx.now() >= self.told_at.get() + MAX_SILENCE {
            self.told_at.set(self.cx.now());
            self.cx.emit(Event::Preparing(step()));
        }
    }

    /// Sends `edit` until `read` finds its effect.
    pub fn until<T>(
        &self,
        edit: &Edit,
        read: impl Fn() -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        self.until_answered(edit, |_| None, read)
    }

    /// The same, but takes the effect from the answer where `shown` finds it there. The caller reads all such writes
    /// back together.
    pub fn until_answered<T>(
        &self,
        edit: &Edit,
        shown: impl Fn(&Value) -> Option<T>,
        read: impl Fn() -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        let mut cause = String::new();
        for attempt in 0..MAX_TRIES {
            match self.send(edit) {
                // An earlier attempt may have arrived late, and made this one a duplicate.
                Err(error @ Error::Refused(_)) if attempt > 0 => return read()?.ok_or(error),
                Err(error) => return Err(error),
                Ok(WriteResult::InDoubt(why)) => cause = format!(": {why}"),
                Ok(WriteResult::Done(answer)) => {
                    if let Some(effect) = shown(&answer) {
                        return Ok(effect);
                    }
                }
            }
            if let Some(effect) = read()? {
                return Ok(effect);
            }
        }
        let path = self.cx.client.locate(&edit.endpoint);
        Err(Error::Unreachable(format!(
            "A write to {path} had no effect in {MAX_TRIES} tries{cause}."
        )))
    }

    pub fn check_permit(&self) -> Result<(), Error> {
        self.permit.map_or(Ok(()), |permit| permit.check(self.cx))
    }

    pub fn send(&self, edit: &Edit) -> Result<WriteResult, Error> {
        match self
            .cx
            .client
            .edit_after(edit, || self.check_permit().map(Continue::<Infallible, ()>))
        {
            Err(Error::NotFound { .. }) if edit.is_deletion() => Ok(WriteResult::Done(Value::Null)),
            sent => {
                let Continue(written) = sent?;
                self.has_written.set(true);
                Ok(written)
            }
        }
    }

    /// Adds an object to a list of related ones, or takes it off.
    pub fn set_member(&self, list: &Members, id: u64, is_member: bool) -> Result<(), Error> {
        let read = || Ok((self.cx.client.members(list)?.contains(&id) == is_member).then_some(()));
        self.until(&Edit::set_member(list, id, is_member), read)
    }
}

//! Writes that can safely be sent again, each of which is read back.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use bide_controller::api::{Endpoint, Named};
use bide_controller::{Edit, Error, WriteResult};
use serde_json::json;

use super::lock::Lock;
use crate::Context;
use crate::launch::error::LaunchError;

const MAX_TRIES: usize = 4;
const MAX_LIST: usize = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub cx: Context<'a>,
    /// None for writes that cannot disturb another task.
    pub lock: Option<&'a Lock>,
    pub has_written: &'a Cell<bool>,
}

impl Writer<'_> {
    /// Sends `edit` until `read` finds its effect.
    pub fn until<T>(
        &self,
        endpoint: &Endpoint,
        edit: &Edit,
        read: impl Fn() -> Result<Option<T>, Error>,
    ) -> Result<T, LaunchError> {
        let mut cause = None;
        for attempt in 0..MAX_TRIES {
            match self.send(endpoint, edit) {
                // An earlier attempt may have arrived late, and made this one a duplicate.
                Err(error @ LaunchError::Controller(Error::Refused(_))) if attempt > 0 => {
                    return read()?.ok_or(error);
                }
                sent => cause = sent?,
            }
            if let Some(effect) = read()? {
                return Ok(effect);
            }
        }
        Err(self.without_effect(endpoint, cause))
    }

    pub fn renew(&self) -> Result<(), LaunchError> {
        self.lock.map_or(Ok(()), |lock| lock.renew(self.cx))
    }

    /// Gives the reason if the answer was lost.
    fn send(&self, endpoint: &Endpoint, edit: &Edit) -> Result<Option<String>, LaunchError> {
        let renew = || Ok(self.renew().map_or_else(Break, Continue));
        let written = match self.cx.client.edit_after(endpoint, edit, renew) {
            Ok(Break(error)) => return Err(error),
            Ok(Continue(written)) => written,
            Err(Error::NotFound { .. }) if matches!(edit, Edit::Delete) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        self.has_written.set(true);
        Ok(if let WriteResult::InDoubt(cause) = written { Some(cause) } else { None })
    }

    /// Adds an object to a list of related ones, or takes it off.
    pub fn set_member(&self, list: &Endpoint, id: u64, is_member: bool) -> Result<(), LaunchError> {
        let body =
            if is_member { json!({"id": id}) } else { json!({"id": id, "disassociate": true}) };
        let read = || Ok((members(self.cx, list)?.contains(&id) == is_member).then_some(()));
        self.until(list, &Edit::Post(body), read)
    }

    pub fn delete(&self, object: &Endpoint) -> Result<(), LaunchError> {
        self.until(object, &Edit::Delete, || match self.cx.client.get::<Named>(object) {
            Err(Error::NotFound { .. }) => Ok(Some(())),
            other => other.map(|_| None),
        })
    }

    fn without_effect(&self, endpoint: &Endpoint, cause: Option<String>) -> LaunchError {
        let (path, cause) = (self.cx.client.locate(endpoint), cause.map(|it| format!(": {it}")));
        let msg = format!(
            "A write to {path} had no effect in {MAX_TRIES} tries{}.",
            cause.unwrap_or_default()
        );
        Error::Unreachable(msg).into()
    }
}

/// The ids in a list, as far as this user may see them.
pub(super) fn members(cx: Context<'_>, list: &Endpoint) -> Result<Vec<u64>, Error> {
    let rows: Vec<Named> = cx.client.list(list.clone(), MAX_LIST)?;
    Ok(rows.iter().map(|row| row.id).collect())
}

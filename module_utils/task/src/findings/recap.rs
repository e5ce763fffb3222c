//! Reading a job's recap for a verdict, which waits until it is saved.

use bide_controller::api::{Hosts, Run, RunRef};
use bide_controller::{Error, Visible};

use super::hosts::Grace;
use crate::session::Context;

pub(super) enum Recap {
    Saved(Hosts),
    /// It may still come.
    Pending,
    /// Why there is none to read.
    Missing(&'static str),
}

impl Recap {
    pub(super) fn read(cx: Context<'_>, job: RunRef, grace: Grace) -> Result<Self, Error> {
        let mut recap = Self::read_once(cx, job)?;
        let (Self::Pending, Grace::Until(deadline)) = (&recap, grace) else { return Ok(recap) };
        let (within, mut is_fresh) = (cx.within(deadline.remaining(cx.now())), true);
        let saved = within.poll_briefly(|| {
            if !std::mem::take(&mut is_fresh) {
                recap = Self::read_once(within, job)?;
            }
            Ok(!matches!(recap, Self::Pending))
        });
        match saved {
            Err(Error::OutOfTime) if deadline.has_passed(cx.now()) => {
                Ok(Self::Missing("the controller has not saved its recap"))
            }
            Ok(()) | Err(Error::OutOfTime) => Ok(recap),
            Err(error) => Err(error),
        }
    }

    fn read_once(cx: Context<'_>, job: RunRef) -> Result<Self, Error> {
        let read = || {
            Ok::<_, Error>(match cx.client.recap(job).unless_refused()? {
                None => Some(Self::Missing("this user needs the Read role on its template")),
                Some(recap) => recap.map(Self::Saved),
            })
        };
        if let Some(recap) = read()? {
            return Ok(recap);
        }
        if cx.client.run(job).unless_refused()?.as_ref().is_some_and(Run::is_saving_events) {
            return Ok(Self::Pending);
        }
        // It may have been saved between those two reads.
        Ok(read()?.unwrap_or(Self::Missing("it ended before Ansible counted its hosts")))
    }
}

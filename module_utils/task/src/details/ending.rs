//! How a finished run ended, for a caller that has no verdict to protect: here an outage is an error.

use bide_controller::Error;
use bide_controller::api::{Hosts, Run};

use super::fetcher::DetailsFetcher;
use crate::result::{Cause, Detail};
use crate::session::Context;

const MAX_CAUSES: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// None if no playbook ran to its end.
    pub hosts: Option<Hosts>,
    pub causes: Vec<Cause>,
    /// Why either may be incomplete.
    pub gaps: Vec<String>,
}

impl Ending {
    /// `run` is its detail.
    pub fn read(cx: Context<'_>, run: &Run) -> Result<Self, Error> {
        let mut fetcher = DetailsFetcher::within(cx);
        fetcher.note_if_partial(Detail::Hosts, run);
        let recap = run.kind.runs_tasks().then(|| fetcher.recap(Detail::Hosts, run.reference()));
        let failures = fetcher.failures_of_run(run, None, MAX_CAUSES);
        if let Some(outage) = fetcher.last_outage() {
            return Err(outage.clone());
        } else if cx.clock.interrupted() {
            return Err(Error::Interrupted);
        }
        Ok(Self {
            hosts: recap.flatten().flatten(),
            causes: failures.listed.into_iter().map(|failure| failure.cause).collect(),
            gaps: fetcher.incomplete.0.into_iter().map(|gap| gap.reason).collect(),
        })
    }
}

//! Reading runs.

use super::Client;
use crate::Error;
use crate::api::{Endpoint, Page, Run, RunKind, RunRef};

impl Client<'_> {
    pub fn run(&self, run: RunRef) -> Result<Run, Error> {
        self.get(&run.endpoint())
    }

    /// The run of any kind that has this id. Trying the likely kind first saves two requests.
    pub fn find_run(&self, id: u64, likely: RunKind) -> Result<Run, Error> {
        let missing = match self.run(RunRef { kind: likely, id }) {
            Err(missing @ Error::NotFound { .. }) => missing,
            found => return found,
        };
        let listed: Page<Run> = self.get(&Endpoint::new("unified_jobs").with("id", id))?;
        if let Some(row) = listed.results.iter().find(|row| row.id == id) {
            return self.run(row.reference());
        }
        // That list never holds approvals, nor the bulk launches of anyone but a superuser.
        for kind in [RunKind::WorkflowApproval, RunKind::WorkflowJob]
            .into_iter()
            .filter(|kind| *kind != likely)
        {
            match self.run(RunRef { kind, id }) {
                Err(Error::NotFound { .. }) => {}
                found => return found,
            }
        }
        Err(missing)
    }
}

//! Reading runs.

use super::Client;
use crate::Error;
use crate::api::{Endpoint, Page, Run, RunKind, RunRef, Vote};

const MAX_VOTES: usize = 1000;

impl Client<'_> {
    pub fn run(&self, run: RunRef) -> Result<Run, Error> {
        if run.kind != RunKind::Unknown {
            return self.get(&run.endpoint());
        }
        let path = self.locate(&run.endpoint());
        self.unified_row(run.id)?.ok_or(Error::NotFound { path })
    }

    fn unified_row(&self, id: u64) -> Result<Option<Run>, Error> {
        let listed: Page<Run> = self.get(&Endpoint::new("unified_jobs").with("id", id))?;
        Ok(listed.results.into_iter().find(|row| row.id == id))
    }

    /// The list rows of these runs, as far as the user may see them. Jobs have their artifacts if
    /// the controller can put them in rows.
    pub fn rows(&self, kind: RunKind, ids: &[u64]) -> Result<Vec<Run>, Error> {
        let list = Endpoint::new(kind.collection());
        let with_artifacts = || self.list_by_id(&list.clone().with("include", "artifacts"), ids);
        if kind == RunKind::Job && self.takes_include.get() == Some(true) {
            return with_artifacts();
        }
        let rows: Vec<Run> = self.list_by_id(&list, ids)?;
        if self.takes_include.get().is_some() || !rows.iter().any(Run::lacks_artifacts) {
            return Ok(rows);
        }
        let fuller = with_artifacts();
        let is_unsupported = fuller.as_ref().is_err_and(|error| error.is_refused_with(400));
        let rows = if is_unsupported { rows } else { fuller? };
        self.takes_include.set(Some(!is_unsupported));
        Ok(rows)
    }

    /// The votes on an approval, oldest first. Only for one that [`Run::counts_votes`].
    pub fn votes(&self, approval: RunRef) -> Result<Vec<Vote>, Error> {
        self.list(approval.below("votes").with("order_by", "id"), MAX_VOTES)
    }

    /// The run of any kind that has this id. Trying the likely kind first saves two requests.
    pub fn find_run(&self, id: u64, likely: RunKind) -> Result<Run, Error> {
        let missing = match self.run(RunRef { kind: likely, id }) {
            Err(missing @ Error::NotFound { .. }) => missing,
            found => return found,
        };
        if let Some(row) = self.unified_row(id)? {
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

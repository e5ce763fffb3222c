//! Reading runs.

use serde::de::DeserializeOwned;

use super::session::Client;
use super::visible::Visible;
use crate::api::{Endpoint, Page, Run, RunKind, RunRef, Status, User};
use crate::error::Error;

pub const MAX_NODES: usize = 20_000;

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

    /// The status in the run's list row. None if the list has no row for it, or its status is `unless`.
    /// An answer with no rows costs the controller about half as much as a detail.
    pub fn listed_status(
        &self,
        run: RunRef,
        unless: Option<&Status>,
    ) -> Result<Option<Status>, Error> {
        let list = Endpoint::new(run.kind.collection()).with("id", run.id);
        let list = unless.into_iter().fold(list, |list, status| list.with("not__status", status));
        let listed: Page<Run> = self.get(&list)?;
        Ok(listed.results.into_iter().find(|row| row.id == run.id).map(|row| row.status))
    }

    /// The list rows of these runs, as far as the user may see them.
    pub fn plain_rows(&self, kind: RunKind, ids: &[u64]) -> Result<Vec<Run>, Error> {
        self.list_by_id(&Endpoint::new(kind.collection()), ids)
    }

    /// The same rows, in which jobs have their artifacts if the controller can put them there.
    pub fn rows(&self, kind: RunKind, ids: &[u64]) -> Result<Vec<Run>, Error> {
        let list = Endpoint::new(kind.collection());
        let with_artifacts = || self.list_by_id(&list.clone().with("include", "artifacts"), ids);
        if kind == RunKind::Job && self.session.takes_include.get() == Some(true) {
            return with_artifacts();
        }
        let rows: Vec<Run> = self.list_by_id(&list, ids)?;
        if self.session.takes_include.get().is_some() || !rows.iter().any(Run::lacks_artifacts) {
            return Ok(rows);
        }
        let fuller = with_artifacts();
        let is_unsupported = fuller.as_ref().is_err_and(|error| error.is_refused_with(400));
        let rows = if is_unsupported { rows } else { fuller? };
        self.session.takes_include.set(Some(!is_unsupported));
        Ok(rows)
    }

    /// The same rows, each with its variables if the controller shows them anywhere. A run that turns out
    /// to be deleted is left out.
    pub fn with_variables(&self, rows: Vec<Run>) -> Result<Vec<Run>, Error> {
        let is_whole = |run: &Run| run.launch.stored_variables.is_some();
        let lacking: Vec<u64> =
            rows.iter().filter(|row| !is_whole(row)).map(|row| row.id).collect();
        // Only this list takes `include` for every kind of run. A controller that lacks it answers 400.
        let list = Endpoint::new("unified_jobs").with("include", "extra_vars");
        let mut included: Vec<Run> = match self.list_by_id(&list, &lacking) {
            Err(error) if error.is_refused_with(400) => Vec::new(),
            rows => rows?,
        };
        let mut runs = Vec::with_capacity(rows.len());
        for row in rows {
            if is_whole(&row) {
                runs.push(row);
            } else if let Some(at) =
                included.iter().position(|run| run.id == row.id && is_whole(run))
            {
                runs.push(included.swap_remove(at));
            } else {
                match self.run(row.reference()) {
                    Err(Error::NotFound { .. }) => {}
                    detail => runs.push(detail.if_visible()?.unwrap_or(row)),
                }
            }
        }
        Ok(runs)
    }

    /// The nodes of a workflow job.
    pub fn nodes<T: DeserializeOwned>(&self, workflow: u64) -> Result<Vec<T>, Error> {
        self.list(RunRef::workflow(workflow).nodes().with("order_by", "id"), MAX_NODES)
    }

    /// The names of up to `most` hosts that failed in a job, or were unreachable. Each comes with whether it is in the
    /// inventory, since the controller relaunches only on those.
    pub fn failed_hosts(&self, job: RunRef, most: usize) -> Result<Vec<(String, bool)>, Error> {
        #[derive(serde::Deserialize)]
        struct HostSummary {
            host_name: String,
            /// An answer that lacks it does not say null.
            #[serde(default = "any_id")]
            host: Option<u64>,
        }
        fn any_id() -> Option<u64> {
            Some(0)
        }
        let list = job.below("job_host_summaries").with("failed", true);
        let rows = self.list_start::<HostSummary>(list, most)?.rows;
        Ok(rows.into_iter().map(|it| (it.host_name, it.host.is_some())).collect())
    }

    /// The user who is logged in.
    pub fn me(&self) -> Result<Option<User>, Error> {
        let me: Page<User> = self.get(&Endpoint::new("me"))?;
        Ok(me.results.into_iter().find(|user| user.id != 0))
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

//! The `commit_status` option: mirrors a task's run onto a commit.

#[cfg(test)]
mod tests;
mod tracker;
mod wording;

use std::cell::RefCell;
use std::time::Duration;

use bide_controller::Event;
use bide_controller::watch::Selector;
use bide_forge::{Forge, Mirror, Status};
use bide_protocol::{Params, Secrets};
use serde::Deserialize;

use self::tracker::{Nodes, Settings, StatusTracker, Target};
use crate::options::commit_status;
use crate::runtime::{Environment, Failure, Report, Sink};

/// The longest that a forge can hold up the task's exit.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Given {
    commit_status: Option<Keys>,
}

#[derive(Deserialize)]
struct Keys {
    #[serde(flatten)]
    commit: commit_status::Given,
    per_node: bool,
    details: bool,
}

/// The options by which a waiting module says what it waits for.
#[derive(Deserialize)]
struct Awaited {
    name: Option<String>,
    identifier: Option<String>,
    workflow_job_id: Option<u64>,
    job_ids: Option<Vec<u64>>,
}

impl Awaited {
    fn target(self) -> Target {
        let selector =
            self.identifier.map(Selector::Identifier).or(self.name.clone().map(Selector::Name));
        match (selector.filter(|_| self.workflow_job_id.is_some()), self.job_ids) {
            (Some(selector), _) => Target::Node(selector),
            (None, Some(ids)) => Target::Batch(ids.len()),
            (None, None) => Target::Run { template: self.name },
        }
    }
}

pub struct CommitStatusSink {
    tracker: RefCell<StatusTracker>,
    /// Gone once the task has finished.
    mirror: RefCell<Option<Mirror>>,
    secrets: Secrets,
}

impl CommitStatusSink {
    /// None if the task asks for no status, or is in check mode. Bad keys fail it before it launches.
    pub fn of(params: &Params, host: &Environment<'_>) -> Result<Option<Self>, Failure> {
        let Given { commit_status: Some(keys) } = params.get()? else { return Ok(None) };
        let invalid = |msg: &str| Failure::invalid(format!("commit_status: {msg}"));
        let (commit, texts, network) =
            keys.commit.resolve(host).map_err(|failure| invalid(&failure.msg))?;
        let target = params.get::<Awaited>()?.target();
        let nodes = match (&target, keys.per_node) {
            (Target::Batch(_), true) => {
                return Err(invalid("per_node takes one workflow, not job_ids."));
            }
            (_, true) => Nodes::All,
            // GitLab cannot reword a running status, so the run's own can never say that it is held.
            (Target::Run { .. }, false) if commit.forge == Forge::GitLab => Nodes::Approvals,
            (_, false) => Nodes::None,
        };
        if params.check_mode {
            return Ok(None);
        }
        let mirror =
            Mirror::start(network, commit).map_err(|error| invalid(&format!("{error}.")))?;
        // With `no_log` the task's messages are not for the log, let alone for a commit.
        let details = keys.details && !params.no_log;
        let tracker = StatusTracker::new(Settings { target, texts, nodes, details });
        Ok(Some(Self {
            tracker: tracker.into(),
            mirror: Some(mirror).into(),
            secrets: host.secrets.clone(),
        }))
    }

    fn post(&self, statuses: Vec<Status>) {
        let Some(mirror) = &*self.mirror.borrow() else { return };
        for status in statuses {
            mirror.want(Status { description: self.secrets.mask(&status.description), ..status });
        }
    }
}

impl Sink for CommitStatusSink {
    fn accept(&self, event: &Event) {
        self.post(self.tracker.borrow_mut().on_event(event));
    }

    fn wants_progress(&self) -> bool {
        true
    }

    fn finish(&self, report: &Report) -> Vec<String> {
        self.post(self.tracker.borrow_mut().close(report));
        let first = self.tracker.borrow().context();
        self.mirror.take().map(|mirror| mirror.finish(GRACE, &first)).unwrap_or_default()
    }
}

//! What a result lacks, and why.

use bide_controller::Error;
use bide_controller::api::{Artifacts, Run};

use crate::result::{Detail, Incomplete};
use crate::verdict::explain;

const MAX_REASONS: usize = 20;
const MAX_IDS: usize = 50;

pub const STILL_SAVING: &str = "The controller had not saved all of the run's events.";
pub const ENDED_EARLY: &str = "The wait ended early, and no more was read.";
pub const STILL_RUNNING: &str = "The run had not finished.";
pub const FORBIDDEN: &str = "This user may not read the run. A role on a workflow does not cover \
    its jobs, so give the Read role on their templates.";

pub const CARRIED_OVER: &str =
    "The artifacts of carried-over nodes are only on the run that was resumed.";
pub const EARLIER_RUN: &str = "The run that was resumed is deleted, or this user may not read it.";
pub const JOB_DELETED: &str = "A job of the nested workflow was deleted.";
pub const NO_EDGES: &str = "The controller did not list the edges between the nodes.";

/// Why a run's artifacts are not known, if they are not.
pub fn of_artifacts(run: &Run) -> Option<&'static str> {
    if run.artifacts == Artifacts::Hidden {
        return Some("The controller hides artifacts that are marked `no_log`.");
    }
    run.lacks_artifacts().then_some("The controller did not return the job's artifacts.")
}

#[derive(Debug, Default)]
pub struct IncompleteList(pub Vec<Incomplete>);

impl IncompleteList {
    pub fn note(&mut self, key: Detail, job_id: u64, reason: &str) {
        let has_room = self.0.iter().filter(|gap| gap.key == key).count() < MAX_REASONS;
        match self.0.iter_mut().find(|gap| gap.key == key && gap.reason == reason) {
            Some(gap) if gap.job_ids.len() >= MAX_IDS || gap.job_ids.contains(&job_id) => {}
            Some(gap) => gap.job_ids.push(job_id),
            None if has_room => {
                self.0.push(Incomplete { key, reason: reason.into(), job_ids: vec![job_id] })
            }
            None => {}
        }
    }
}

pub fn reason(error: &Error) -> String {
    match error {
        Error::NotFound { .. } => "The run has been deleted.".to_owned(),
        Error::OutOfTime => "The time allowed for reading details ran out.".to_owned(),
        _ if error.is_forbidden() => FORBIDDEN.to_owned(),
        _ => explain(error).text(),
    }
}

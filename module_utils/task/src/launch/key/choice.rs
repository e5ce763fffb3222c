//! What the runs that have a key mean for a launch: attach to one, or start another.

use bide_controller::api::Run;

use super::storage::{IdempotencyKey, OnFailedKey};
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;
use crate::{Context, RunView};

pub enum KeyDecision {
    Attach(Box<Run>),
    /// `last_failed` is the id of the newest run with the key, or 0.
    Launch {
        last_failed: u64,
    },
}

/// The oldest run that succeeded or still may, or else the last to be tried.
fn preferred(runs: &[Run]) -> Option<&Run> {
    let oldest = runs.iter().filter(|run| !run.status.is_unsuccessful()).min_by_key(|run| run.id);
    oldest.or_else(|| runs.iter().max_by_key(|run| run.id))
}

/// The runs other than `own`, as a list for a message. None if there are none.
pub(super) fn others<'a>(runs: impl IntoIterator<Item = &'a Run>, own: &Run) -> Option<String> {
    let mut others: Vec<_> = runs.into_iter().filter(|run| run.id != own.id).collect();
    others.sort_by_key(|run| run.id);
    let names: Vec<_> = others.iter().map(|run| run.reference().to_string()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

impl IdempotencyKey {
    pub fn decide(&self, cx: Context<'_>, expected: &Expected) -> Result<KeyDecision, LaunchError> {
        let runs = self.all_runs(cx)?;
        let may_repeat = self.on_failed == OnFailedKey::Launch
            && runs.iter().all(|run| run.status.is_unsuccessful());
        if !may_repeat && let Some(run) = self.attach(cx, expected, &runs)? {
            return Ok(KeyDecision::Attach(Box::new(run)));
        }
        if !self.takes_labels && !self.takes_variable {
            return Err(self.cannot_store("prompts for neither labels nor variables"));
        }
        Ok(KeyDecision::Launch { last_failed: runs.iter().map(|run| run.id).max().unwrap_or(0) })
    }

    /// The one of `runs` to attach to, unless it was launched with other values.
    pub(super) fn attach(
        &self,
        cx: Context<'_>,
        expected: &Expected,
        runs: &[Run],
    ) -> Result<Option<Run>, LaunchError> {
        let Some(row) = preferred(runs) else { return Ok(None) };
        let run = cx.client.with_variables(vec![row.clone()])?.pop();
        let run = run.unwrap_or_else(|| row.clone());
        let comparison = expected.compare(&run.raw, &self.key_names());
        if !comparison.different.is_empty() {
            let run = Box::new(RunView::new(&run, &cx.client.links()));
            return Err(LaunchError::KeyTaken { run, fields: comparison.different });
        }
        let chosen = run.reference();
        let is_unexpected =
            |run: &&Run| self.on_failed == OnFailedKey::Attach || !run.status.is_unsuccessful();
        if let Some(duplicates) = others(runs.iter().filter(is_unexpected), &run) {
            cx.warn(format!("The idempotency key is also on {duplicates}. Attached to {chosen}."));
        }
        if !comparison.unreadable.is_empty() {
            cx.warn(format!(
                "Attached to {chosen} by its idempotency key, without comparing what cannot be read back: {}.",
                comparison.unreadable.join(", ")
            ));
        }
        if !comparison.unlike_template.is_empty() {
            cx.warn(format!(
                "Attached to {chosen} by its idempotency key. It differs from the template's own variables in \
                 what this task leaves out: {}.",
                comparison.unlike_template.join(", ")
            ));
        }
        Ok(Some(run))
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    #[test]
    fn prefers_the_oldest_run_that_has_not_failed() {
        for (statuses, id) in [
            (&[][..], None),
            (&["running", "successful"], Some(1)),
            (&["failed", "pending", "successful"], Some(2)),
            (&["canceled", "paused"], Some(2)),
            (&["failed", "error", "canceled"], Some(3)),
        ] {
            let run = |(id, status)| json!({"id": id, "type": "job", "status": status});
            let runs: Vec<Run> =
                serde_json::from_value((1..).zip(statuses).map(run).collect()).unwrap();
            assert_eq!(preferred(&runs).map(|run| run.id), id, "{statuses:?}");
        }
    }
}

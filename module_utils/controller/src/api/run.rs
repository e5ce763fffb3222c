use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use super::{NodeJob, RunKind, RunRef, Status, or_default};
use crate::Outcome;

/// A run of any kind, from its own page or from a list. An answer without a status is not a run.
#[derive(Clone, Debug, Deserialize)]
#[serde(remote = "Self")]
pub struct Run {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: RunKind,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub elapsed: f64,
    pub started: Option<String>,
    pub finished: Option<String>,
    /// Set as soon as a cancel is accepted, while the run may still be running.
    pub canceled_on: Option<String>,
    /// Missing from list rows and from workflows, and always true on approvals. It never means "done".
    pub event_processing_finished: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    pub job_explanation: String,
    /// Missing from list rows.
    #[serde(default, deserialize_with = "or_default")]
    pub result_traceback: String,
    /// Empty when they are marked `no_log`: the controller then sends a notice in their place.
    #[serde(default, deserialize_with = "object_or_empty")]
    pub artifacts: Map<String, Value>,
    #[serde(default, deserialize_with = "or_default")]
    pub timed_out: bool,
    pub approval_expiration: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub summary_fields: RunSummaries,
    /// The object as it came, for awx.awx's `job_data` and for fields that only one kind has.
    #[serde(skip)]
    pub raw: Value,
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = Value::deserialize(from)?;
        let run = Self::deserialize(&raw).map_err(de::Error::custom)?;
        Ok(Self { raw, ..run })
    }
}

fn object_or_empty<'de, D: Deserializer<'de>>(from: D) -> Result<Map<String, Value>, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::Object(fields) => fields,
        _ => Map::new(),
    })
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct RunSummaries {
    pub approved_or_denied_by: Option<User>,
    pub created_by: Option<User>,
    /// The workflow that spawned this run.
    pub source_workflow_job: Option<Named>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct User {
    #[serde(default)]
    pub id: u64,
    #[serde(default)]
    pub username: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Named {
    #[serde(default)]
    pub id: u64,
    #[serde(default)]
    pub name: String,
}

impl Run {
    pub fn reference(&self) -> RunRef {
        RunRef { kind: self.kind, id: self.id }
    }

    pub fn outcome(&self) -> Outcome {
        self.status.outcome(self.kind, self.timed_out)
    }

    /// Whether the controller says that it is still saving this run's events.
    pub fn is_saving_events(&self) -> bool {
        self.event_processing_finished == Some(false)
    }

    /// The same run without its raw object, for keeping many.
    #[must_use]
    pub fn slim(self) -> Self {
        Self { raw: Value::Null, ..self }
    }
}

/// What a node tells of its job, which is all that a user with only the workflow's execute role gets.
impl From<&NodeJob> for Run {
    fn from(job: &NodeJob) -> Self {
        Self {
            id: job.id,
            kind: job.kind,
            status: job.status.clone(),
            name: job.name.clone(),
            elapsed: job.elapsed,
            started: None,
            finished: None,
            canceled_on: None,
            event_processing_finished: None,
            job_explanation: String::new(),
            result_traceback: String::new(),
            artifacts: Map::new(),
            timed_out: job.timed_out,
            approval_expiration: None,
            summary_fields: RunSummaries::default(),
            raw: serde_json::to_value(job).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(value: Value) -> Result<Run, serde_json::Error> {
        serde_json::from_value(value)
    }

    #[test]
    fn an_answer_without_a_status_is_no_run() {
        for status in [json!(null), json!(""), json!(3)] {
            assert!(parse(json!({"id": 1, "type": "job", "status": status})).is_err());
        }
        assert!(
            parse(json!({"id": 1, "type": "job", "finished": "2026-01-01T00:00:00Z"})).is_err()
        );
    }

    #[test]
    fn an_unknown_status_means_wait() {
        let run =
            parse(json!({"id": 1, "type": "job", "status": "paused", "failed": true})).unwrap();
        assert_eq!((run.status.is_final(), run.outcome()), (false, Outcome::Unfinished));
        assert_eq!(run.raw["failed"], true);
    }

    #[test]
    fn approvals_have_outcomes_of_their_own() {
        let outcome = |status, timed_out| {
            let fields = json!({"id": 1, "type": "workflow_approval", "status": status, "timed_out": timed_out,
                "event_processing_finished": true});
            parse(fields).unwrap().outcome().as_str()
        };
        let statuses = ["new", "pending", "successful", "failed", "canceled"];
        let expected = ["unfinished", "awaiting_approval", "approved", "denied", "canceled"];
        assert_eq!(statuses.map(|status| outcome(status, false)), expected);
        assert_eq!(outcome("failed", true), "expired");
    }
}

//! What only some runs say, or say in a form of their own.

use serde_json::Value;

use super::companion::Companion;
use super::job_settings::Slice;
use super::kind::{RunKind, RunRef};
use super::run::Run;

impl Run {
    /// `run` or `check`. A project update uses these words for something else, so it has none.
    pub fn job_type(&self) -> Option<&str> {
        self.settings.job_type.as_deref().filter(|_| self.kind.targets_hosts())
    }

    pub fn is_check(&self) -> bool {
        self.job_type() == Some("check")
    }

    pub fn slice(&self) -> Option<Slice> {
        let (number, count) = self.settings.job_slice_number.zip(self.job_slice_count)?;
        (number > 0 && count > 1).then_some(Slice { number, count })
    }

    /// Whether the controller stopped it at its time limit.
    pub fn has_timed_out(&self) -> bool {
        self.job_explanation.starts_with("Job terminated due to timeout")
    }

    /// A variable of a job's environment, from its detail.
    pub fn environment(&self, name: &str) -> Option<&str> {
        self.raw.get("job_env")?.get(name)?.as_str()
    }

    /// What its description says, if it is a companion's run.
    pub fn companion(&self) -> Option<Companion> {
        Companion::from_description(
            self.description.as_deref().filter(|_| self.kind == RunKind::WorkflowJob)?,
        )
    }

    /// The output in a system job's detail. None past the controller's limit.
    pub fn inline_output(&self) -> Option<&str> {
        let text = self.raw.get("result_stdout").and_then(Value::as_str).unwrap_or_default();
        (!text.starts_with("Standard Output too large to display")).then_some(text)
    }

    /// Whether it is a run of one of `templates`, or its row does not say.
    pub fn may_be_of(&self, templates: &[u64]) -> bool {
        let template = self.raw.get("unified_job_template");
        template.is_none_or(|id| templates.iter().any(|wanted| id == wanted))
    }

    /// The update whose failure kept this run from starting. The explanation looks like JSON, but the
    /// name in it is not escaped.
    pub fn failed_prerequisite(&self) -> Option<RunRef> {
        let (_, rest) =
            self.job_explanation.split_once(r#"Previous Task Failed: {"job_type": ""#)?;
        let (kind, rest) = rest.split_once('"')?;
        let (_, rest) = rest.rsplit_once(r#""job_id": ""#)?;
        let (id, _) = rest.split_once('"')?;
        Some(RunRef { kind: serde_json::from_value(kind.into()).ok()?, id: id.parse().ok()? })
    }
}

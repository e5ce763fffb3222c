//! A template as it is configured, as opposed to its runs.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::credential::Credential;
use super::endpoint::Endpoint;
use super::members::Members;
use super::object::Object;
use super::prompt::Prompt;
use super::stored_values::StoredValues;
use super::template_kind::TemplateKind;
use super::time::is_modified_since;

/// A job template, workflow, project, inventory source or system job template.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Object")]
pub struct Template {
    pub object: Object,
    pub stored: StoredValues,
}

impl TryFrom<Object> for Template {
    type Error = serde_json::Error;

    fn try_from(object: Object) -> Result<Self, Self::Error> {
        Ok(Self { stored: StoredValues::of(&object.raw)?, object })
    }
}

impl Template {
    /// None if it takes no values at launch.
    pub fn kind(&self) -> Option<TemplateKind> {
        TemplateKind::of(&self.object)
    }

    /// Whether it prompts for this. None if the row does not say.
    pub fn asks(&self, prompt: Prompt) -> Option<bool> {
        self.object.flag(prompt.flag)
    }

    /// Its own value. None if the row does not show it.
    pub fn value(&self, prompt: Prompt) -> Option<&Value> {
        prompt.value_in(&self.object.raw)
    }

    /// Its credentials, without their types and the passwords that they ask for. None if the row does not show them.
    pub fn credentials(&self) -> Option<Vec<Credential>> {
        Vec::deserialize(self.object.raw.get("summary_fields")?.get(Prompt::CREDENTIALS.field)?)
            .ok()
    }

    /// Whether someone changed its own fields after that time. Its runs do not count, nor do its nodes.
    pub fn is_changed_since(&self, time: Option<&str>) -> bool {
        is_modified_since(&self.object.raw, time)
    }

    pub fn is_survey_enabled(&self) -> Option<bool> {
        self.object.flag("survey_enabled")
    }

    pub fn allows_simultaneous(&self) -> Option<bool> {
        self.object.flag("allow_simultaneous")
    }

    pub fn can_pin_hosts(&self) -> bool {
        self.object.text("job_slice_pinned_hosts").is_some()
    }

    /// Whether some of its hosts are in every slice.
    pub fn pins_hosts(&self) -> bool {
        self.object.text("job_slice_pinned_hosts").is_some_and(|hosts| !hosts.is_empty())
    }

    /// Its credentials, labels or instance groups. None if its kind has no such list.
    pub fn members(&self, prompt: Prompt) -> Option<Members> {
        let kind = self.kind().filter(|it| *it == TemplateKind::Job || prompt == Prompt::LABELS)?;
        Some(Members(kind.below(self.object.id, prompt.field)))
    }

    /// None if it is known to have none.
    pub(crate) fn survey(&self) -> Option<Endpoint> {
        let kind = self.kind().filter(|_| self.is_survey_enabled() != Some(false))?;
        Some(kind.below(self.object.id, "survey_spec"))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ApprovalTemplate {
    name: Option<String>,
    description: Option<String>,
    /// In seconds; 0 means none.
    pub timeout: Option<u64>,
    /// These two are on controllers that count votes.
    pub required_approvals: Option<u64>,
    pub on_timeout: Option<String>,
    context_template: Option<String>,
}

impl ApprovalTemplate {
    /// The body that makes another like it. None if a field is unknown.
    pub fn fields(self) -> Option<Map<String, Value>> {
        let fields = [
            ("name", self.name?.into()),
            ("description", self.description?.into()),
            ("timeout", self.timeout?.into()),
        ];
        let beyond_defaults = [
            ("required_approvals", self.required_approvals.filter(|it| *it > 1).map(Value::from)),
            ("on_timeout", self.on_timeout.filter(|it| it != "deny").map(Value::from)),
            (
                "context_template",
                self.context_template.filter(|it| !it.is_empty()).map(Value::from),
            ),
        ];
        let more = beyond_defaults.into_iter().filter_map(|(name, value)| Some((name, value?)));
        Some(fields.into_iter().chain(more).map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

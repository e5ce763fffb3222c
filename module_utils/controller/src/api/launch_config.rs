//! What a template takes at launch, and what it has of its own.

use bide_json::{Dict, Json};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::credential::Credential;
use super::de::or_default;
use super::named::Named;
use super::object::Object;
use super::prompt::Prompt;
use super::survey::Question;
use crate::variables;

/// A template's launch form, with what takes further requests to know.
#[derive(Clone, Debug)]
pub struct LaunchConfig {
    pub form: LaunchForm,
    pub questions: Vec<Question>,
    /// The branch that an empty `scm_branch` stands for, if it matters and may be read.
    pub project_branch: Option<String>,
    /// The form never lists them.
    pub instance_groups: Vec<u64>,
}

/// The answer of a template's `launch` endpoint. Anyone who may run the template may read it, names of its objects included.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct LaunchForm {
    pub defaults: Defaults,
    /// None if that is unknown, or if the survey's questions are.
    pub(crate) survey_enabled: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    pub node_templates_missing: Vec<u64>,
    #[serde(flatten)]
    flags: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Defaults {
    #[serde(default, deserialize_with = "or_default")]
    pub inventory: ObjectRef,
    #[serde(default, deserialize_with = "or_default")]
    pub execution_environment: ObjectRef,
    /// The controller leaves this and `labels` out if there are none.
    #[serde(default, deserialize_with = "or_default")]
    pub credentials: Vec<Credential>,
    #[serde(default, deserialize_with = "or_default")]
    pub labels: Vec<Named>,
    #[serde(flatten)]
    plain: Map<String, Value>,
}

/// An object that a template may have.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ObjectRef {
    pub id: Option<u64>,
    pub name: Option<String>,
}

impl LaunchForm {
    /// Takes what the answer lacks from the template itself.
    pub(crate) fn fill_from(&mut self, template: &Object) {
        let copy = |into: &mut Map<String, Value>, name: &str| {
            if let Some(value) = template.raw.get(name) {
                into.entry(name).or_insert_with(|| value.clone());
            }
        };
        for prompt in Prompt::ALL.into_iter().chain([Prompt::VARIABLES]) {
            copy(&mut self.flags, prompt.flag);
            copy(&mut self.defaults.plain, prompt.field);
        }
        let Defaults { inventory, execution_environment, .. } = &mut self.defaults;
        for (slot, prompt) in
            [(inventory, Prompt::INVENTORY), (execution_environment, Prompt::ENVIRONMENT)]
        {
            slot.id = slot.id.or_else(|| template.id_of(prompt.field));
            slot.name = slot.name.take().or_else(|| Some(template.related(prompt.field)?.name));
        }
        self.survey_enabled = self.survey_enabled.or(template.flag("survey_enabled"));
    }
}

impl LaunchConfig {
    /// From a template's row alone, which has all but its credentials and labels.
    pub(crate) fn of_row(template: &Object, questions: Option<&[Question]>) -> Self {
        let mut form = LaunchForm::default();
        form.fill_from(template);
        form.survey_enabled.take_if(|_| questions.is_none());
        Self::new(form, questions.unwrap_or_default().to_vec())
    }

    pub fn new(form: LaunchForm, questions: Vec<Question>) -> Self {
        Self { form, questions, project_branch: None, instance_groups: Vec::new() }
    }

    /// The same variables, with each survey answer in its question's type where that loses nothing.
    pub fn convert(&self, variables: Dict) -> Dict {
        let convert = |(name, answer): (String, Json)| {
            let converted = self.question(&name).and_then(|it| it.convert(&answer.to_value()));
            (name, converted.map_or(answer, Json::from))
        };
        variables.into_iter().map(convert).collect()
    }

    /// Whether the controller says if the template prompts for this.
    pub fn shows_flag(&self, prompt: Prompt) -> bool {
        self.form.flags.contains_key(prompt.flag)
    }

    /// Whether it is known which questions there are, if any.
    pub fn shows_survey(&self) -> bool {
        self.form.survey_enabled.is_some()
    }

    pub fn asks(&self, prompt: Prompt) -> bool {
        self.form.flags.get(prompt.flag) == Some(&Value::Bool(true))
    }

    /// Not the opposite of [`Self::asks`], since the controller may say neither.
    pub fn ignores(&self, prompt: Prompt) -> bool {
        self.form.flags.get(prompt.flag) == Some(&Value::Bool(false))
    }

    /// Whether it is known which variables the template takes.
    pub fn shows_variable_prompts(&self) -> bool {
        self.shows_survey() && self.shows_flag(Prompt::VARIABLES)
    }

    pub fn question(&self, variable: &str) -> Option<&Question> {
        self.questions.iter().find(|question| question.variable == variable)
    }

    pub fn takes_variable(&self, name: &str) -> bool {
        self.asks(Prompt::VARIABLES) || self.question(name).is_some()
    }

    /// None if they cannot be read.
    pub fn own_variables(&self) -> Option<Dict> {
        variables::read(self.form.defaults.plain.get(Prompt::VARIABLES.field)?)
    }

    /// The variables of a run that is given none: the template's own, and over them the survey's valid defaults.
    pub fn default_variables(&self) -> Option<Dict> {
        Some(self.own_variables()?.into_iter().chain(self.survey_defaults()).collect())
    }

    pub fn survey_defaults(&self) -> Dict {
        let is_valid =
            |one: &&Question| !one.default.is_null() && one.fault(&one.default).is_none();
        self.questions
            .iter()
            .filter(is_valid)
            .map(|one| (one.variable.clone(), one.default.clone()))
            .collect()
    }

    /// Whether the template's own value is known.
    pub fn shows(&self, prompt: Prompt) -> bool {
        [Prompt::INVENTORY, Prompt::ENVIRONMENT, Prompt::CREDENTIALS, Prompt::LABELS]
            .contains(&prompt)
            || self.form.defaults.plain.contains_key(prompt.field)
    }

    /// The template's own value, in the form that a launch gives it.
    pub fn own(&self, prompt: Prompt) -> Value {
        let own = &self.form.defaults;
        match prompt {
            Prompt::INVENTORY => own.inventory.id.into(),
            Prompt::ENVIRONMENT => own.execution_environment.id.into(),
            Prompt::CREDENTIALS => own.credentials.iter().map(|credential| credential.id).collect(),
            Prompt::LABELS => own.labels.iter().map(|label| label.id).collect(),
            Prompt::INSTANCE_GROUPS => self.instance_groups.clone().into(),
            _ => own.plain.get(prompt.field).cloned().unwrap_or_default(),
        }
    }

    /// The same for a person, with objects by name. None if it is empty or not known.
    pub fn own_text(&self, prompt: Prompt) -> Option<String> {
        let own = &self.form.defaults;
        let text = match prompt {
            Prompt::INVENTORY => own.inventory.name.clone()?,
            Prompt::ENVIRONMENT => own.execution_environment.name.clone()?,
            Prompt::CREDENTIALS => {
                Vec::from_iter(own.credentials.iter().map(|it| &*it.name)).join(", ")
            }
            Prompt::LABELS => Vec::from_iter(own.labels.iter().map(|it| &*it.name)).join(", "),
            _ => match own.plain.get(prompt.field).filter(|value| !variables::is_blank(value))? {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            },
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// Whether giving `value` changes nothing.
    pub fn is_own(&self, prompt: Prompt, value: &Value) -> bool {
        let own = self.own(prompt);
        match (prompt, &own, value) {
            (Prompt::LABELS | Prompt::CREDENTIALS, Value::Array(own), Value::Array(given)) => {
                given.iter().all(|id| own.contains(id))
            }
            (Prompt::BRANCH, _, Value::String(branch)) if own == "" => {
                self.project_branch.as_ref() == Some(branch)
            }
            _ => own == *value,
        }
    }
}

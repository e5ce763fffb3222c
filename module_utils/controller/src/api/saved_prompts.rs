//! The values that a run's launch was given, as opposed to those of its template.

use bide_json::Dict;
use serde_json::Value;

use super::launch_config::LaunchConfig;
use super::launch_values::LaunchValues;
use super::prompt::Prompt;
use crate::variables::{self, is_blank, is_secret, same};

#[derive(Clone, Debug, Default)]
pub struct SavedPrompts {
    /// With objects as their ids. Only the first ten labels are shown.
    pub values: Vec<(Prompt, Value)>,
    /// Secrets are as the controller shows them.
    pub variables: Dict,
}

impl SavedPrompts {
    /// From the answer of a job's `create_schedule`. None if the controller does not know them.
    pub(crate) fn of_job(answer: &Value) -> Option<Self> {
        fn ids(value: &Value) -> Option<Value> {
            match value {
                Value::Object(fields) => ids(fields.get("id").or(fields.get("results"))?),
                Value::Array(items) => items.iter().map(ids).collect(),
                plain => Some(plain.clone()),
            }
        }
        let prompts =
            answer.get("prompts").filter(|it| it.is_object() && it.get("all").is_none())?;
        let given = Prompt::ALL.into_iter().filter_map(|it| Some((it, prompts.get(it.field)?)));
        Some(Self {
            values: given
                .map(|(prompt, value)| Some((prompt, ids(value)?)))
                .collect::<Option<_>>()?,
            variables: prompts
                .get(Prompt::VARIABLES.field)
                .map_or(Some(Dict::default()), variables::read)?,
        })
    }

    /// A workflow job does not say what it was given, so these are the values that its template would not give it
    /// now. None if the run does not show them all.
    pub fn of_workflow(run: &LaunchValues, config: &LaunchConfig) -> Option<Self> {
        let mut values = Vec::new();
        for prompt in LaunchValues::workflow_prompts() {
            let value = run.value(prompt)?;
            values.extend(
                (!is_blank(value) && !config.is_own(prompt, value))
                    .then(|| (prompt, value.clone())),
            );
        }
        let (mut variables, own) = (run.variables()?, config.default_variables()?);
        variables.retain(|name, value| {
            is_secret(value)
                || config.question(name).is_some_and(|it| it.required)
                || own.get(name).is_none_or(|own| !same(own, &*value))
        });
        Some(Self { values, variables })
    }

    pub fn value(&self, prompt: Prompt) -> Option<&Value> {
        self.values.iter().find(|(it, _)| *it == prompt).map(|(_, value)| value)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        self.variables.iter().filter(|(_, value)| is_secret(value)).map(|(name, _)| name)
    }
}

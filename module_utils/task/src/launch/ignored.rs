//! Values that a run would go without, and whether they stop its launch.

use bide_controller::api::{LaunchConfig, Prompt, Resource};
use bide_protocol::{Message, message};

use super::error::LaunchError;
use crate::plan::Draft;
use crate::session::{Context, OnIgnored};
use crate::verdict::{MAX_NAMED, listed};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Ignored {
    /// As the controller names them, with a variable as `extra_vars.NAME`.
    pub fields: Vec<String>,
    pub reason: Message,
}

impl Ignored {
    pub fn new(field: impl Into<String>, reason: impl Into<Message>) -> Self {
        Self { fields: vec![field.into()], reason: reason.into() }
    }
}

impl Ignored {
    /// What a workflow takes, and none of its nodes. A value that the workflow has anyway is left out.
    pub fn by_all_nodes(draft: &Draft, config: &LaunchConfig) -> Vec<Self> {
        let (prompts, variables) = draft.untaken(config);
        let of_prompt = |Prompt { field, .. }| {
            Self::new(
                field,
                message!(
                    "The field {} was specified but no node's template prompts for it",
                    Message::option(field, field)
                ),
            )
        };
        let of_variables = (!variables.is_empty()).then(|| Self {
            fields: variables
                .iter()
                .map(|name| format!("{}.{name}", Prompt::VARIABLES.field))
                .collect(),
            reason: message!(
                "The field <extra_vars> has {}, which no node's workflow takes",
                listed(&variables, MAX_NAMED)
            ),
        });
        prompts.into_iter().map(of_prompt).chain(of_variables).collect()
    }
}

impl OnIgnored {
    /// Returns the fields that the launch goes without. `faults` stop it in any case, and a refusal also
    /// lists `preflight_errors`.
    pub(super) fn apply(
        self,
        cx: Context<'_>,
        resource: Resource,
        ignored: Vec<Ignored>,
        faults: Vec<Message>,
        preflight_errors: &[Message],
    ) -> Result<Vec<String>, LaunchError> {
        let refused = ignored.iter().filter(|_| self == Self::Refuse);
        let mut errors: Vec<_> = refused.map(|one| one.reason.clone()).chain(faults).collect();
        if !errors.is_empty() {
            errors.extend_from_slice(preflight_errors);
            return Err(LaunchError::NotAccepted { resource, errors });
        }
        let mut all = Vec::new();
        for Ignored { fields, reason } in ignored {
            cx.warn(message!(
                "{}. The run ignores the given {}, and uses the template's own.",
                reason,
                fields.join(", ")
            ));
            all.extend(fields);
        }
        all.dedup();
        Ok(all)
    }
}

//! Running one module on an inventory's hosts.

use bide_controller::api::{
    CommandRequest, Credential, LaunchValues, Prompt, Resource, Role, Start, run_lists,
    without_blanks,
};
use bide_controller::lookup::Scope;
use bide_json::Dict;
use bide_protocol::{Message, message};
use serde::Deserialize;

use super::credentials::passwords_needed;
use super::error::LaunchError;
use super::expected::Expected;
use super::prepared::PreparedLaunch;
use super::recovery::RunSearch;
use super::requirements::Requirement;
use super::values::{JobType, Values};
use crate::find::look_up;
use crate::findings::raise_empty_values;
use crate::plan::Draft;
use crate::session::{Context, filled};

pub(super) fn requirements(inventory: Option<u64>, credential: Option<u64>) -> Vec<Requirement> {
    vec![
        Requirement::Role(Role::AdHoc, Resource::Inventory, Vec::from_iter(inventory)),
        Requirement::Role(Role::Use, Resource::Credential, Vec::from_iter(credential)),
    ]
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct AdHocCommand {
    pub inventory: String,
    pub credential: String,
    pub execution_environment: Option<String>,
    pub module_name: String,
    pub module_args: Option<String>,
    pub job_type: Option<JobType>,
    pub limit: Option<String>,
    pub forks: u64,
    pub verbosity: i64,
    pub become_enabled: bool,
    pub diff_mode: bool,
    pub extra_vars: Dict,
}

impl AdHocCommand {
    pub fn resolve(&self, cx: Context<'_>) -> Result<PreparedLaunch, LaunchError> {
        raise_empty_values(cx, "", &[("limit", &self.limit)]);
        let find = |resource, name| look_up(cx, resource, name, Scope::Within(None));
        let inventory = find(Resource::Inventory, &self.inventory)?;
        let credential = find(Resource::Credential, &self.credential)?;
        let environment = filled(&self.execution_environment)
            .map(|name| find(Resource::ExecutionEnvironment, name))
            .transpose()?;
        if self.module_name.trim().is_empty() {
            // The controller would run `command`.
            return Err(LaunchError::Invalid(message!("<module_name> is empty.")));
        }
        let request = CommandRequest {
            inventory: inventory.id,
            credential: credential.id,
            execution_environment: environment.as_ref().map(|found| found.id),
            module_name: &self.module_name,
            module_args: self.module_args.as_deref(),
            job_type: self.job_type.map(|it| it.to_string()),
            limit: self.limit.as_deref(),
            forks: self.forks,
            verbosity: self.verbosity,
            become_enabled: self.become_enabled,
            diff_mode: self.diff_mode,
        };
        let mut expected = Expected::like(&without_blanks(&request), &LaunchValues::OF_COMMAND)
            .with(Prompt::JOB_TYPE.field, self.job_type.unwrap_or_default().to_string().into())
            .with_variables(Prompt::VARIABLES.field, self.extra_vars.clone());
        if let Some(environment) = environment {
            expected = expected.with(Prompt::ENVIRONMENT.field, environment.id.into());
        }
        let values = Values {
            inventory: Some(inventory.id),
            limit: self.limit.clone(),
            job_type: Some(self.job_type.unwrap_or_default()),
            extra_vars: self.extra_vars.clone(),
            ..Values::default()
        };
        Ok(PreparedLaunch {
            subject: format!("module {} on inventory '{}'", self.module_name, inventory.name),
            action: "launch command",
            start: Start::Command,
            preflight_errors: self.preflight(&Credential::from(&credential)),
            requirements: requirements(Some(inventory.id), Some(credential.id)),
            ignored_fields: Vec::new(),
            body: request.body(&self.extra_vars),
            search: RunSearch::manual(run_lists::commands(Some(inventory.id)), expected),
            key: None,
            draft: Some(Draft::of_command(
                &self.module_name,
                values.given(),
                &inventory,
                (&credential).into(),
            )),
            refusal: None,
        })
    }

    fn preflight(&self, credential: &Credential) -> Vec<Message> {
        let mut faults = Vec::new();
        let module = self.module_name.as_str();
        if matches!(module, "command" | "shell")
            && self.module_args.as_deref().is_none_or(|it| it.trim().is_empty())
        {
            faults.push(message!("The {} module needs <module_args>", module));
        }
        if credential.kind.as_ref().is_some_and(|kind| kind != "ssh") {
            faults
                .push(message!("The credential '{}' is not a machine credential", credential.name));
        }
        let reserved = self.extra_vars.keys().filter(|name| name.starts_with("ansible_"));
        faults.extend(
            reserved.map(|name| message!("An ad hoc command may not set {} in <extra_vars>", name)),
        );
        let needed = passwords_needed(std::slice::from_ref(credential));
        if !needed.is_empty() {
            let (name, needed) = (&credential.name, needed.join(", "));
            faults.push(message!(
                "The credential '{}' asks for {}: use one that stores it",
                name,
                needed
            ));
        }
        faults
    }
}

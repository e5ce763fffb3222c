//! Running again what an earlier run of any kind ran.

use bide_controller::Error;
use bide_controller::api::{
    Endpoint, LaunchBody, LaunchType, LaunchValues, Prompt, Resource, Role, Run, RunKind, Start,
    TemplateKind, run_lists,
};
use bide_protocol::{Message, RunId, choices, message};
use serde::Deserialize;

use super::credentials::Passwords;
use super::error::LaunchError;
use super::expected::Expected;
use super::prepared::PreparedLaunch;
use super::recovery::RunSearch;
use super::relaunch_hosts::failed_hosts;
use super::requirements::Requirement;
use super::{ad_hoc, bulk, updates};
use crate::session::Context;

choices! {
    /// `failed` includes the hosts that were unreachable.
    pub enum RelaunchHosts { All = "all", Failed = "failed", Unfinished = "unfinished" }
}

choices! {
    pub enum RelaunchNodes { All = "all", Failed = "failed" }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Relaunch {
    pub job_id: RunId,
    pub hosts: RelaunchHosts,
    pub nodes: RelaunchNodes,
    pub from_node: Option<String>,
    /// The secret variables that a resume cannot read back.
    pub extra_vars: Passwords,
    pub credential_passwords: Passwords,
}

impl Relaunch {
    pub(crate) fn find(&self, cx: Context<'_>) -> Result<Run, LaunchError> {
        cx.client.find_run(self.job_id.0, RunKind::Job).map_err(|error| match error {
            Error::NotFound { .. } => LaunchError::NotFound(message!(
                "Unable to relaunch job {}; that ID does not exist.",
                self.job_id.0
            )),
            other => other.into(),
        })
    }

    /// The controller's own relaunch of the whole run.
    pub(crate) fn prepare(
        &self,
        cx: Context<'_>,
        run: &Run,
    ) -> Result<PreparedLaunch, LaunchError> {
        let original = run.reference();
        if self.hosts == RelaunchHosts::Failed && run.kind != RunKind::Job {
            return Err(LaunchError::Invalid(message!(
                "`hosts: failed` works on a single job or a sliced one, not on {}.",
                original
            )));
        }
        let mut resolved = match run.kind {
            RunKind::Job => self.of_job(cx, run)?,
            RunKind::WorkflowJob => of_workflow(cx, run)?,
            RunKind::AdHocCommand => of_command(run),
            RunKind::ProjectUpdate => updates::of_project(source(run, "project")?, &run.name),
            RunKind::InventoryUpdate => {
                updates::of_source(source(run, "inventory source")?, &run.name)
            }
            RunKind::SystemJob => of_system_job(run)?,
            RunKind::Unknown => {
                return Err(LaunchError::Invalid(message!(
                    "Cannot relaunch {}: bide.awx does not know its kind.",
                    original
                )));
            }
            RunKind::WorkflowApproval => {
                return Err(LaunchError::Invalid(message!(
                    "An approval cannot be relaunched: give the id of the workflow job that holds {}.",
                    original
                )));
            }
        };
        resolved.preflight_errors.extend(lacks_role(run));
        self.add_passwords(cx, run, &mut resolved)?;
        Ok(resolved)
    }

    fn add_passwords(
        &self,
        cx: Context<'_>,
        run: &Run,
        resolved: &mut PreparedLaunch,
    ) -> Result<(), Error> {
        let needed = match run.kind {
            RunKind::Job | RunKind::AdHocCommand => {
                let needed = cx.client.start_needs(resolved.start)?.passwords_needed_to_start;
                needed.unwrap_or_else(|| self.credential_passwords.0.keys().cloned().collect())
            }
            _ => Vec::new(),
        };
        resolved.preflight_errors.extend(self.credential_passwords.missing(&needed));
        if let Some(warning) = self.credential_passwords.unused(&needed) {
            cx.warn(warning);
        }
        let mut passwords = self.credential_passwords.0.clone();
        passwords.retain(|name, _| needed.contains(name));
        if passwords.is_empty() {
            return Ok(());
        }
        resolved.body.set_passwords(resolved.start, passwords);
        let expected = &mut resolved.search.expected;
        *expected = expected.clone().with_hidden("credential_passwords", true);
        Ok(())
    }

    fn of_job(&self, cx: Context<'_>, run: &Run) -> Result<PreparedLaunch, Error> {
        let mut expected = copy_of(run, &LaunchValues::OF_JOB);
        if let Some(all) = &run.launch.credentials {
            expected =
                expected.with(Prompt::CREDENTIALS.field, all.iter().map(|one| one.id).collect());
        }
        let deleted = run.launch.deleted().map(|object| message!("Its {} was deleted", object));
        let (mut body, mut preflight_errors) = (LaunchBody::default(), Vec::from_iter(deleted));
        if self.hosts == RelaunchHosts::Failed {
            body.only_failed_hosts();
            let failed = failed_hosts(cx, run)?.map_err(|why| preflight_errors.push(why));
            expected = expected.with(Prompt::LIMIT.field, failed.into_iter().flatten().collect());
        }
        let runs = run_lists::jobs(run.launch.source);
        Ok(PreparedLaunch { body, preflight_errors, ..again(run, relaunches(runs, expected)) })
    }
}

fn of_workflow(cx: Context<'_>, run: &Run) -> Result<PreparedLaunch, Error> {
    let expected = copy_of(run, &LaunchValues::OF_WORKFLOW);
    let mut requirements = Vec::new();
    let search = match (run.launch.workflow_template(), run.launch.job_template) {
        (Some(template), _) => {
            relaunches(run_lists::of_template(TemplateKind::Workflow, template), expected)
        }
        (None, Some(sliced)) => {
            requirements.push(Requirement::Role(
                Role::Execute,
                Resource::JobTemplate,
                vec![sliced],
            ));
            // The values of the slices stay hidden, so two sliced jobs can look alike and differ.
            let expected = expected.with_hidden("the values of the slices", true);
            relaunches(run_lists::sliced_jobs(sliced), expected)
        }
        (None, None) => {
            requirements.push(Requirement::Superuser);
            let nodes: Vec<LaunchValues> = cx.client.nodes(run.id)?;
            let nodes = nodes.iter().map(bulk::expected_node);
            RunSearch { nodes: nodes.collect(), ..relaunches(run_lists::bulk_launches(), expected) }
        }
    };
    Ok(PreparedLaunch { requirements, ..again(run, search) })
}

/// The controller says on each run whether this user may start it again. It is wrong about a sliced job and
/// a system job, and has no role to name for an ad hoc command or a bulk launch: these have requirements instead.
fn lacks_role(run: &Run) -> Option<Message> {
    let role = match run.kind {
        RunKind::Job => "Execute role on its job template",
        RunKind::WorkflowJob if run.launch.workflow_template().is_some() => {
            "Execute role on its workflow job template"
        }
        RunKind::ProjectUpdate => "Update role on its project",
        RunKind::InventoryUpdate => "Update role on its inventory",
        _ => return None,
    };
    run.launch
        .is_start_denied
        .then(|| message!("This user needs the {}, and a token that may write", role))
}

/// The controller records the copy of a command as a manual launch.
fn of_command(run: &Run) -> PreparedLaunch {
    let LaunchValues { inventory, credential, .. } = *run.launch;
    let expected = copy_of(run, &LaunchValues::OF_COMMAND);
    PreparedLaunch {
        requirements: ad_hoc::requirements(inventory, credential),
        ..again(run, RunSearch::manual(run_lists::commands(inventory), expected))
    }
}

fn of_system_job(run: &Run) -> Result<PreparedLaunch, LaunchError> {
    let template = source(run, "system job template")?;
    let runs = run_lists::system_jobs(template);
    // They say what a cleanup keeps, so a launch without them could delete more.
    let variables = run.launch.variables().ok_or_else(|| {
        let run = run.reference();
        LaunchError::NotFound(message!("Unable to relaunch {}; its variables cannot be read.", run))
    })?;
    let mut body = LaunchBody::default();
    body.set(Prompt::VARIABLES, variables);
    Ok(PreparedLaunch {
        requirements: vec![Requirement::Superuser],
        start: Start::SystemJob(template),
        body,
        ..again(run, RunSearch::manual(runs, copy_of(run, &[])))
    })
}

fn again(run: &Run, search: RunSearch) -> PreparedLaunch {
    let subject = format!("{} ('{}') again", run.reference(), run.name);
    PreparedLaunch::new(subject, "relaunch job", Start::Again(run.reference()), search)
}

fn relaunches(runs: Endpoint, expected: Expected) -> RunSearch {
    RunSearch { launch_type: LaunchType::Relaunch, ..RunSearch::manual(runs, expected) }
}

/// What the original does not show cannot be compared.
fn copy_of(run: &Run, fields: &[&'static str]) -> Expected {
    let original = &run.launch.fields;
    let (shown, hidden): (Vec<_>, Vec<_>) =
        fields.iter().partition(|field| original.contains_key(**field));
    let expected = Expected::like(original, &shown);
    let expected = hidden.into_iter().fold(expected, |all, field| all.with_hidden(field, true));
    match run.launch.variables() {
        Some(variables) => expected.with_variables(Prompt::VARIABLES.field, variables),
        None => expected.with_hidden(Prompt::VARIABLES.field, true),
    }
}

/// What a run without a relaunch of its own was started from.
fn source(run: &Run, noun: &str) -> Result<u64, LaunchError> {
    run.launch.source.ok_or_else(|| {
        let reason = if run.launch.lacks_source { "was deleted" } else { "is not shown" };
        LaunchError::NotFound(message!(
            "Unable to relaunch {}; its {} {}.",
            run.reference(),
            noun,
            reason
        ))
    })
}

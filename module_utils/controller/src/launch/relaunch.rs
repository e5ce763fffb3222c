//! Running again what an earlier run of any kind ran.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::recovery::read_nodes;
use super::{
    Expected, LaunchError, Passwords, Resolved, TemplateKind, Trace, ad_hoc, bulk, updates,
    variables,
};
use crate::api::{Endpoint, Named, Run, RunKind, or_default};
use crate::{Client, Error};

const MOST_FAILED_HOSTS: usize = 1000;
const JOB_FIELDS: [&str; 12] = [
    "playbook",
    "job_type",
    "inventory",
    "limit",
    "scm_branch",
    "job_tags",
    "skip_tags",
    "verbosity",
    "diff_mode",
    "forks",
    "timeout",
    "job_slice_number",
];

#[derive(Clone)]
pub struct Relaunch {
    pub id: u64,
    /// Only on the hosts that failed or were unreachable.
    pub only_failed: bool,
    pub passwords: Passwords,
}

/// The `relaunch` page of a job or an ad hoc command.
#[derive(Deserialize)]
struct Needs {
    #[serde(default, deserialize_with = "or_default")]
    passwords_needed_to_start: Vec<String>,
}

#[derive(Deserialize)]
struct HostSummary {
    host_name: String,
}

impl Relaunch {
    pub fn resolve(&self, client: &Client) -> Result<Resolved, LaunchError> {
        self.passwords.conceal(client.observer());
        let run = client.find_run(self.id, RunKind::Job).map_err(|error| match error {
            Error::NotFound { .. } => LaunchError::NotFound(format!(
                "Unable to relaunch job {}; that ID does not exist.",
                self.id
            )),
            other => other.into(),
        })?;
        let original = run.reference();
        if self.only_failed && run.kind != RunKind::Job {
            return Err(LaunchError::Invalid(format!(
                "hosts: failed works on a single job, not on {original}."
            )));
        }
        let mut resolved = match run.kind {
            RunKind::Job => self.of_job(client, &run)?,
            RunKind::WorkflowJob => of_workflow(client, &run)?,
            RunKind::AdHocCommand => of_command(&run),
            RunKind::ProjectUpdate => updates::of_project(source(&run, "project")?, &run.name),
            RunKind::InventoryUpdate => {
                updates::of_source(source(&run, "inventory_source")?, &run.name)
            }
            RunKind::SystemJob => of_system_job(&run)?,
            RunKind::WorkflowApproval => {
                return Err(LaunchError::Invalid(format!(
                    "An approval cannot be relaunched: give the id of the workflow job that holds {original}."
                )));
            }
        };
        self.add_passwords(client, &run, &mut resolved)?;
        Ok(resolved)
    }

    fn add_passwords(
        &self,
        client: &Client,
        run: &Run,
        resolved: &mut Resolved,
    ) -> Result<(), Error> {
        let needed = match run.kind {
            RunKind::Job | RunKind::AdHocCommand => {
                client.get::<Needs>(&resolved.endpoint)?.passwords_needed_to_start
            }
            _ => Vec::new(),
        };
        resolved.foreseen.extend(self.passwords.missing(&needed));
        if let Some(warning) = self.passwords.unused(&needed) {
            client.warn(warning);
        }
        let mut passwords = self.passwords.0.clone();
        passwords.retain(|name, _| needed.contains(name));
        if passwords.is_empty() {
            return Ok(());
        }
        match run.kind {
            RunKind::Job => {
                resolved.body.extend([("credential_passwords".into(), passwords.into())])
            }
            _ => resolved.body.extend(passwords),
        }
        let expected = &mut resolved.trace.expected;
        *expected = expected.clone().with_hidden("credential_passwords", true);
        Ok(())
    }

    fn of_job(&self, client: &Client, run: &Run) -> Result<Resolved, Error> {
        let mut expected = copy_of(run, &JOB_FIELDS);
        if let Some(shown) = run.raw.pointer("/summary_fields/credentials") {
            let all = Vec::<Named>::deserialize(shown).unwrap_or_default();
            expected = expected.with("credentials", all.iter().map(|one| one.id).collect());
        }
        let (mut body, mut foreseen) = (Map::new(), Vec::new());
        if self.only_failed {
            body.insert("hosts".to_owned(), "failed".into());
            let list = run.reference().below("job_host_summaries").with("failed", true);
            let failed = client.list_start::<HostSummary>(list, MOST_FAILED_HOSTS)?;
            if !run.status.is_final() {
                foreseen.push("The job has not finished, so its failed hosts are not known".into());
            } else if failed.rows.is_empty() {
                foreseen.push("No host failed in that job: use hosts: all".to_owned());
            }
            let hosts = failed.rows.into_iter().map(|host| host.host_name);
            expected = expected.with("limit", hosts.collect());
        }
        let runs = match id_in(run, "job_template") {
            Some(template) => Endpoint::new("jobs").with("job_template", template),
            None => Endpoint::new("jobs").with("job_template__isnull", true),
        };
        Ok(Resolved { body, foreseen, ..again(run, relaunches(runs, expected)) })
    }
}

fn of_workflow(client: &Client, run: &Run) -> Result<Resolved, Error> {
    let expected = copy_of(run, &bulk::SHARED_FIELDS);
    let trace = match (id_in(run, "workflow_job_template"), id_in(run, "job_template")) {
        (Some(template), _) => relaunches(TemplateKind::Workflow.runs(template), expected),
        (None, Some(sliced)) => {
            // The values of the slices stay hidden, so two sliced jobs can look alike and differ.
            let expected = expected.with_hidden("the values of the slices", true);
            relaunches(Endpoint::new("workflow_jobs").with("job_template", sliced), expected)
        }
        (None, None) => {
            let nodes = read_nodes(client, run.id)?;
            let nodes = nodes.iter().filter_map(Value::as_object).map(bulk::expected_node);
            Trace { nodes: nodes.collect(), ..relaunches(bulk::runs(), expected) }
        }
    };
    Ok(again(run, trace))
}

/// The controller records the copy of a command as a manual launch.
fn of_command(run: &Run) -> Resolved {
    let runs = Endpoint::new("ad_hoc_commands");
    let runs =
        id_in(run, "inventory").into_iter().fold(runs, |runs, id| runs.with("inventory", id));
    again(run, Trace::manual(runs, copy_of(run, &ad_hoc::FIELDS)))
}

fn of_system_job(run: &Run) -> Result<Resolved, LaunchError> {
    let template = source(run, "system_job_template")?;
    let runs = Endpoint::new("system_jobs").with("system_job_template", template);
    Ok(Resolved {
        endpoint: Endpoint::new(format_args!("system_job_templates/{template}/launch")),
        body: Map::from_iter([("extra_vars".to_owned(), variables_of(run).into())]),
        ..again(run, Trace::manual(runs, copy_of(run, &[])))
    })
}

fn again(run: &Run, trace: Trace) -> Resolved {
    Resolved {
        subject: format!("{} ('{}') again", run.reference(), run.name),
        action: "relaunch job",
        endpoint: run.reference().below("relaunch"),
        body: Map::new(),
        foreseen: Vec::new(),
        trace,
        key: None,
    }
}

fn relaunches(runs: Endpoint, expected: Expected) -> Trace {
    Trace { launch_type: "relaunch", ..Trace::manual(runs, expected) }
}

fn copy_of(run: &Run, fields: &[&'static str]) -> Expected {
    let original = run.raw.as_object().cloned().unwrap_or_default();
    Expected::like(&original, fields).with_variables("extra_vars", variables_of(run))
}

fn variables_of(run: &Run) -> Map<String, Value> {
    run.raw.get("extra_vars").and_then(variables::parse).unwrap_or_default()
}

fn id_in(run: &Run, field: &str) -> Option<u64> {
    run.raw.get(field)?.as_u64()
}

/// What a run without a relaunch of its own was started from.
fn source(run: &Run, field: &str) -> Result<u64, LaunchError> {
    id_in(run, field).ok_or_else(|| {
        let (run, source) = (run.reference(), field.replace('_', " "));
        LaunchError::NotFound(format!("Unable to relaunch {run}; its {source} was deleted."))
    })
}

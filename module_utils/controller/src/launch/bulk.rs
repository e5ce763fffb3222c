//! Launching many templates as one workflow job. The controller checks none of their prompts, and
//! answers 500 to a template that does not exist.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::check::check;
use super::form::Form;
use super::template::given;
use super::values::{Prompt, Values, without_blanks};
use super::{Expected, LaunchError, Resolved, TemplateKind, Trace};
use crate::api::{Endpoint, or_default};
use crate::lookup::{Object, Resource, Scope};
use crate::{Client, Error};

const DEFAULT_NAME: &str = "Bulk Job Launch";
/// What the launch gives all of its jobs, as the workflow job shows it.
pub(super) const SHARED_FIELDS: [&str; 5] =
    ["inventory", "limit", "scm_branch", "job_tags", "skip_tags"];

#[derive(Clone, Debug, Deserialize)]
pub struct BulkLaunch {
    pub jobs: Vec<BulkJob>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub organization: Option<String>,
    pub inventory: Option<String>,
    pub limit: Option<String>,
    pub scm_branch: Option<String>,
    pub job_tags: Option<String>,
    pub skip_tags: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub extra_vars: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct BulkJob {
    pub unified_job_template: u64,
    pub identifier: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub extra_data: Map<String, Value>,
    #[serde(flatten)]
    pub values: Values,
}

struct Template {
    name: String,
    /// None for a project or an inventory source, which takes no values.
    form: Option<(TemplateKind, Form)>,
}

impl BulkLaunch {
    pub fn resolve(&self, client: &Client) -> Result<Resolved, LaunchError> {
        if self.jobs.is_empty() {
            return Err(LaunchError::Invalid("jobs is empty: there is nothing to launch.".into()));
        }
        let templates = self.read_templates(client)?;
        let organization = given(&self.organization);
        let find = |resource, name: Option<&str>| {
            let found =
                name.map(|name| client.look_up(resource, name, Scope::Preferring(organization)));
            found.transpose().map(|found| found.map(|object| object.id))
        };
        let owner = find(Resource::Organization, organization)?;
        let shared = Values {
            inventory: find(Resource::Inventory, given(&self.inventory))?,
            limit: self.limit.clone(),
            scm_branch: self.scm_branch.clone(),
            job_tags: self.job_tags.clone(),
            skip_tags: self.skip_tags.clone(),
            ..Values::default()
        };
        let (errors, warnings) = self.judge(&templates, &shared);
        if !errors.is_empty() {
            return Err(LaunchError::NotAccepted { resource: Resource::JobTemplate, errors });
        }
        warnings.into_iter().for_each(|warning| client.warn(warning));

        let jobs: Vec<_> = self.jobs.iter().map(BulkJob::body).collect();
        let nodes = jobs.iter().map(expected_node).collect();
        let mut body = without_blanks(&json!({
            "jobs": jobs,
            "name": self.name,
            "description": self.description,
            "organization": owner,
            "extra_vars": self.extra_vars,
        }));
        body.extend(without_blanks(&shared));
        let expected = Expected::like(&body, &SHARED_FIELDS)
            .with("name", body.get("name").cloned().unwrap_or(DEFAULT_NAME.into()))
            .with("description", body.get("description").cloned().unwrap_or_default())
            .with_variables("extra_vars", self.extra_vars.clone());
        Ok(Resolved {
            subject: format!("a bulk job of {}", self.jobs.len()),
            action: "launch bulk jobs",
            endpoint: Endpoint::new("bulk/job_launch"),
            body,
            foreseen: Vec::new(),
            trace: Trace { nodes, ..Trace::manual(runs(), expected) },
            key: None,
        })
    }

    fn read_templates(&self, client: &Client) -> Result<BTreeMap<u64, Template>, LaunchError> {
        let mut ids: BTreeSet<u64> = self.jobs.iter().map(|job| job.unified_job_template).collect();
        let list = Endpoint::new("unified_job_templates");
        let rows: Vec<Object> = client.list_by_id(&list, &Vec::from_iter(ids.clone()))?;
        let mut templates = BTreeMap::new();
        for row in rows {
            ids.remove(&row.id);
            let form = TemplateKind::of(&row).map(|kind| self.read_form(client, kind, &row));
            templates.insert(row.id, Template { form: form.transpose()?, name: row.name });
        }
        if ids.is_empty() {
            return Ok(templates);
        }
        let ids = ids.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        Err(LaunchError::NotFound(format!(
            "No template that this user may see has the id {ids}, given as unified_job_template."
        )))
    }

    fn read_form(
        &self,
        client: &Client,
        kind: TemplateKind,
        template: &Object,
    ) -> Result<(TemplateKind, Form), Error> {
        let mut form = Form::read(client, kind, template.id)?;
        let jobs = || self.jobs.iter().filter(|job| job.unified_job_template == template.id);
        form.conceal(client, &self.extra_vars);
        jobs().for_each(|job| form.conceal(client, &job.extra_data));
        if kind == TemplateKind::Job {
            let branches = jobs().map(|job| &job.values.scm_branch).chain([&self.scm_branch]);
            let any = Values {
                scm_branch: branches.filter_map(given).next().map(str::to_owned),
                instance_groups: jobs()
                    .flat_map(|job| job.values.instance_groups.clone())
                    .collect(),
                ..Values::default()
            };
            form.complete(client, template, &any)?;
        }
        Ok((kind, form))
    }

    /// The errors and the warnings. A shared value that misses only some jobs is a warning, as on a workflow.
    fn judge(
        &self,
        templates: &BTreeMap<u64, Template>,
        shared: &Values,
    ) -> (Vec<String>, Vec<String>) {
        let jobs = self.jobs.iter().enumerate().filter_map(|(at, job)| {
            let template = templates.get(&job.unified_job_template)?;
            Some((format!("jobs[{at}] ('{}')", template.name), job, template))
        });
        let jobs: Vec<_> = jobs.collect();
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for (label, job, template) in &jobs {
            let faults = job.faults(template, shared, &self.extra_vars);
            errors.extend(faults.into_iter().map(|fault| format!("{label}: {fault}")));
        }
        for (prompt, value) in shared.given() {
            let forms =
                jobs.iter().filter_map(|(label, _, one)| Some((label, &one.form.as_ref()?.1)));
            let (reached, missed): (Vec<_>, Vec<_>) =
                forms.partition(|(_, form)| form.asks(prompt) || form.is_own(prompt, &value));
            let (field, missed) = (prompt.field, missed.iter().map(|(label, _)| label.as_str()));
            match missed.collect::<Vec<_>>().join(", ") {
                _ if reached.is_empty() => errors.push(format!(
                    "The field {field} was specified but no job's template allows for it to be overridden"
                )),
                missed if missed.is_empty() => {}
                missed => warnings.push(format!(
                    "The {field} does not reach {missed}: the template does not prompt for it."
                )),
            }
        }
        (errors, warnings)
    }
}

impl BulkJob {
    fn body(&self) -> Map<String, Value> {
        let mut body = without_blanks(&json!({
            "unified_job_template": self.unified_job_template,
            "identifier": self.identifier,
            "extra_data": self.extra_data,
        }));
        body.extend(without_blanks(&self.values));
        body
    }

    /// The values that this job would run without. A wrong survey answer is dropped too, not refused.
    fn faults(
        &self,
        template: &Template,
        shared: &Values,
        shared_variables: &Map<String, Value>,
    ) -> Vec<String> {
        let given = self.values.given();
        let Some((kind, form)) = &template.form else {
            let fields = given.iter().map(|(prompt, _)| prompt.field);
            let fields = fields.chain((!self.extra_data.is_empty()).then_some("extra_data"));
            return fields.map(|field| format!("An update takes no {field}")).collect();
        };
        let values = Values { extra_vars: self.extra_data.clone(), ..self.values.clone() };
        let checked = check(form, *kind, &values, |field| match field {
            "extra_vars" => "extra_data",
            other => other,
        });
        let shared = shared.given();
        let fields = given.iter().filter(|(prompt, value)| {
            shared.iter().any(|(other, winner)| other == prompt && winner != value)
        });
        let variables = self.extra_data.iter().filter(|(name, value)| {
            shared_variables.get(*name).is_some_and(|winner| winner != *value)
        });
        let overruled = fields
            .map(|(prompt, _)| prompt.field)
            .chain(variables.map(|(name, _)| name.as_str()))
            .map(|name| format!("Its {name} would be replaced by the one given for all jobs"));
        checked.dropped.into_iter().chain(checked.wrong).chain(overruled).collect()
    }
}

/// The workflow jobs that have no template.
pub(super) fn runs() -> Endpoint {
    Endpoint::new("workflow_jobs").with("unified_job_template__isnull", true)
}

/// What the node looks like that was made from `job`, an entry of the request or an earlier node.
pub(super) fn expected_node(job: &Map<String, Value>) -> Expected {
    let lists = [Prompt::CREDENTIALS, Prompt::LABELS, Prompt::INSTANCE_GROUPS];
    let shown = Prompt::ALL.into_iter().filter(|prompt| !lists.contains(prompt));
    let shown = shown.map(|prompt| prompt.field).chain(["unified_job_template"]);
    let chosen = job.contains_key("identifier").then_some("identifier");
    let variables = job.get("extra_data").and_then(Value::as_object).cloned().unwrap_or_default();
    let expected = Expected::like(job, &shown.chain(chosen).collect::<Vec<_>>())
        .with_variables("extra_data", variables);
    lists
        .iter()
        .fold(expected, |all, list| all.with_hidden(list.field, job.contains_key(list.field)))
}

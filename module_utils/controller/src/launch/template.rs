//! Launching a job template or a workflow.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::check::{Checked, check, effective, unanswered};
use super::credentials::{self, Credential, Passwords};
use super::form::{Form, Slot};
use super::ignored::{Ignored, OnIgnored};
use super::key::{self, Key, OnFailedKey};
use super::requirements::{Requirement, Role};
use super::values::{Prompt, Values};
use super::{Expected, LaunchError, Resolved, Trace, reach};
use crate::Client;
use crate::api::Endpoint;
use crate::lookup::{LookupError, Object, Resource, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateKind {
    Job,
    Workflow,
}

impl TemplateKind {
    /// The kind of a row of `unified_job_templates`. None for projects and inventory sources.
    pub(super) fn of(template: &Object) -> Option<Self> {
        match template.text("type")? {
            "job_template" => Some(Self::Job),
            "workflow_job_template" => Some(Self::Workflow),
            _ => None,
        }
    }

    pub(super) fn resource(self) -> Resource {
        match self {
            Self::Job => Resource::JobTemplate,
            Self::Workflow => Resource::WorkflowTemplate,
        }
    }

    pub(super) fn below(self, id: u64, page: impl fmt::Display) -> Endpoint {
        Endpoint::new(format_args!("{}/{id}/{page}", self.resource().collection()))
    }

    /// A template's runs in one list. A sliced job template's are workflow jobs.
    pub(super) fn runs(self, id: u64) -> Endpoint {
        match self {
            Self::Job => Endpoint::new("unified_jobs").with("unified_job_template", id),
            Self::Workflow => Endpoint::new("workflow_jobs").with("workflow_job_template", id),
        }
    }

    /// The same runs in one list per kind, whose rows cost the controller a quarter as much.
    pub(super) fn runs_by_kind(self, id: u64) -> Vec<Endpoint> {
        let list = |name| Endpoint::new(name).with("job_template", id);
        match self {
            Self::Job => vec![list("jobs"), list("workflow_jobs")],
            Self::Workflow => vec![self.runs(id)],
        }
    }

    /// The modules' name for a field of the API.
    fn option(self, field: &'static str) -> &'static str {
        match (self, field) {
            (Self::Job, "job_tags") => "tags",
            (_, "timeout") => "job_timeout",
            _ => field,
        }
    }
}

#[derive(Clone)]
pub struct TemplateLaunch {
    pub kind: TemplateKind,
    pub name: String,
    pub organization: Option<String>,
    pub values: Values,
    pub names: Names,
    pub passwords: Passwords,
    pub idempotency_key: Option<String>,
    pub on_failed_key: OnFailedKey,
    pub on_ignored: OnIgnored,
}

/// The launch values that are objects, each by its name or id.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Names {
    pub inventory: Option<String>,
    pub execution_environment: Option<String>,
    /// In place of the template's own.
    pub credentials: Vec<String>,
    /// Beside the template's own.
    pub add_credentials: Vec<String>,
    pub labels: Vec<String>,
    pub instance_groups: Vec<String>,
}

impl TemplateLaunch {
    pub fn resolve(&self, client: &Client) -> Result<Resolved, LaunchError> {
        let Self { kind, passwords, .. } = self;
        passwords.conceal(client.observer());
        if let Some(key) = &self.idempotency_key {
            Key::validate(key, &self.values.extra_vars)?;
        }
        let template = self.find_template(client)?;
        let mut form = Form::read(client, *kind, &template)?;
        form.conceal(client, &self.values.extra_vars);
        let organization = given(&self.organization);
        let finder = Finder { client, form: &form, scope: Scope::Preferring(organization) };
        let (mut values, mut credentials) = finder.fill_in(&self.values, &self.names)?;
        values.extra_vars = form.convert(&values.extra_vars);
        form.complete(client, &template, &values)?;
        form.warn_of_unknown_prompts(client, *kind, &values, self.idempotency_key.is_some());

        let Checked { mut body, ignored, wrong, faults } = self.check(&form, &values, &credentials);
        let values = effective(&values, &ignored);
        if !form.asks(Prompt::CREDENTIALS) {
            credentials.clone_from(&form.defaults.credentials);
        }
        let mut foreseen = self.foresee(&template, &form, &values, &credentials);
        foreseen.extend(wrong.into_iter().map(|answer| answer.reason));
        let ignored_fields =
            self.on_ignored.apply(client, kind.resource(), ignored, faults, &foreseen)?;

        let mut warnings = Vec::new();
        if *kind == TemplateKind::Workflow {
            warnings = reach::warnings(client, template.id, &form, &values)?;
        }
        let has_passwords = !passwords.0.is_empty();
        if has_passwords {
            body.insert("credential_passwords".to_owned(), passwords.0.clone().into());
            warnings.extend(passwords.unused(&credentials::passwords_needed(&credentials)));
        }
        warnings.into_iter().for_each(|warning| client.warn(warning));
        let expected = Expected::of_template(&form, &values)
            .with_hidden("credential_passwords", has_passwords);
        let key = self.idempotency_key.as_ref();
        let key = key.map(|key| Key::new(key, self.on_failed_key, *kind, &template, &form));
        let mut requirements = requirements(*kind, &template, &form, &values);
        requirements.extend(
            key.iter().filter(|key| key.needs_label()).map(|_| Requirement::AnyOrganization),
        );
        Ok(Resolved {
            subject: format!("{} '{}'", kind.resource(), template.name),
            action: match kind {
                TemplateKind::Job => "launch job",
                TemplateKind::Workflow => "launch workflow",
            },
            endpoint: kind.below(template.id, "launch"),
            body,
            foreseen,
            requirements,
            ignored_fields,
            trace: Trace::manual(kind.runs(template.id), expected),
            key,
        })
    }

    fn check(&self, form: &Form, values: &Values, credentials: &[Credential]) -> Checked {
        let mut checked = check(form, self.kind, values, |field| match field {
            "credentials" if self.names.credentials.is_empty() => "add_credentials",
            _ => self.kind.option(field),
        });
        if form.asks(Prompt::CREDENTIALS) {
            checked.faults.extend(credentials::clashes(credentials));
        } else {
            // They stay out of the request, so the controller cannot object.
            let left_out = credentials::left_out(&form.defaults.credentials, credentials);
            let ignored = |reason| Ignored::new(Prompt::CREDENTIALS.field, reason);
            checked.ignored.extend(left_out.into_iter().map(ignored));
        }
        checked
    }

    fn find_template(&self, client: &Client) -> Result<Object, LaunchError> {
        let opening = match self.kind {
            TemplateKind::Job => format!("Unable to find job template by name {}", self.name),
            TemplateKind::Workflow => "Unable to find workflow job template".to_owned(),
        };
        client
            .look_up(self.kind.resource(), &self.name, Scope::Within(given(&self.organization)))
            .map_err(LaunchError::missing(opening))
    }

    /// What the launch lacks.
    fn foresee(
        &self,
        template: &Object,
        form: &Form,
        values: &Values,
        credentials: &[Credential],
    ) -> Vec<String> {
        let mut faults = unanswered(form, |variable| {
            values.extra_vars.contains_key(variable)
                || variable == key::VARIABLE && self.idempotency_key.is_some()
        });
        faults.extend(self.passwords.missing(&credentials::passwords_needed(credentials)));
        faults.extend(credentials::left_out(&form.defaults.credentials, credentials));
        faults.extend(credentials::unfit(credentials));
        let lacks = |field| self.kind == TemplateKind::Job && template.lacks(field);
        if lacks("inventory") && values.inventory.is_none() {
            faults.push("The job template has no inventory of its own: give inventory".to_owned());
        }
        if lacks("project") {
            faults.push("The job template has no project".to_owned());
        }
        let is_fixed = template.summary("project", "allow_override") == Some(&Value::Bool(false));
        let branch = values.given().into_iter().find(|(prompt, _)| *prompt == Prompt::BRANCH);
        let is_other = branch.is_some_and(|(prompt, branch)| !form.is_own(prompt, &branch));
        if is_fixed && is_other && form.project_branch.is_some() {
            faults.push("Its project does not allow another scm_branch".to_owned());
        }
        if template.is_barred() && !template.is_unstartable() {
            faults.push(needs_role("Execute"));
        }
        faults
    }
}

/// For an object that the controller does not let this user start, which it also says of any to a read token.
pub(super) fn needs_role(role: &str) -> String {
    format!("This user needs the {role} role on it, and a token that may write")
}

/// The template's own objects need no role.
fn requirements(
    kind: TemplateKind,
    template: &Object,
    form: &Form,
    values: &Values,
) -> Vec<Requirement> {
    let uses = |resource, prompt, given: &[u64]| {
        let own = form.own(prompt);
        let is_own =
            |id: &u64| own == *id || own.as_array().is_some_and(|all| all.contains(&(*id).into()));
        Requirement::Role(
            Role::Use,
            resource,
            given.iter().copied().filter(|id| !is_own(id)).collect(),
        )
    };
    let mut all = vec![
        uses(Resource::Inventory, Prompt::INVENTORY, values.inventory.as_slice()),
        uses(Resource::Credential, Prompt::CREDENTIALS, &values.credentials),
        uses(Resource::InstanceGroup, Prompt::INSTANCE_GROUPS, &values.instance_groups),
    ];
    let is_sliced =
        values.job_slice_count.is_some_and(|count| count > 1 && form.own(Prompt::SLICES) != count);
    let inventory = values.inventory.or(form.defaults.inventory.id);
    all.extend(inventory.map(|id| Requirement::Inventory { id, is_sliced }));
    if let Some(project) = template.id_of("project").filter(|_| kind == TemplateKind::Job) {
        let status =
            template.summary("project", "status").and_then(Value::as_str).map(str::to_owned);
        all.push(Requirement::Revision { template: template.id, project, status });
    }
    all
}

/// An option that names an object. Empty means none, as in awx.awx.
pub(super) fn given(name: &Option<String>) -> Option<&str> {
    name.as_deref().filter(|name| !name.is_empty())
}

/// Turns the names of launch values into ids.
struct Finder<'a> {
    client: &'a Client<'a>,
    form: &'a Form,
    scope: Scope<'a>,
}

impl Finder<'_> {
    /// Also returns all the credentials that the job will have.
    fn fill_in(
        &self,
        values: &Values,
        names: &Names,
    ) -> Result<(Values, Vec<Credential>), LookupError> {
        let own = &self.form.defaults;
        let (chosen, added) =
            (self.credentials(&names.credentials)?, self.credentials(&names.add_credentials)?);
        let all = credentials::combine(&own.credentials, &chosen, &added);
        let is_given = !chosen.is_empty() || !added.is_empty();
        let values = Values {
            inventory: self.slot(Resource::Inventory, &names.inventory, &own.inventory)?,
            execution_environment: self.slot(
                Resource::ExecutionEnvironment,
                &names.execution_environment,
                &own.execution_environment,
            )?,
            credentials: all.iter().filter(|_| is_given).map(|one| one.id).collect(),
            labels: self.ids(Resource::Label, &names.labels)?,
            instance_groups: self.ids(Resource::InstanceGroup, &names.instance_groups)?,
            ..values.clone()
        };
        Ok((values, all))
    }

    fn ids(&self, resource: Resource, names: &[String]) -> Result<Vec<u64>, LookupError> {
        names.iter().map(|name| Ok(self.client.look_up(resource, name, self.scope)?.id)).collect()
    }

    fn slot(
        &self,
        resource: Resource,
        name: &Option<String>,
        own: &Slot,
    ) -> Result<Option<u64>, LookupError> {
        let Some(name) = given(name) else { return Ok(None) };
        let own = own.id.filter(|id| is_meant(name, *id, own.name.as_deref().unwrap_or_default()));
        self.or_own(resource, name, own, |found| found.id).map(Some)
    }

    fn credentials(&self, names: &[String]) -> Result<Vec<Credential>, LookupError> {
        let all = &self.form.defaults.credentials;
        let find = |name: &String| {
            let own = all.iter().find(|own| is_meant(name, own.id, &own.name)).cloned();
            self.or_own(Resource::Credential, name, own, |found| {
                let own = all.iter().find(|own| own.id == found.id);
                own.cloned().unwrap_or_else(|| Credential::from(found))
            })
        };
        names.iter().map(find).collect()
    }

    /// A user who may only run the template cannot list its objects, but may still name them.
    fn or_own<T>(
        &self,
        resource: Resource,
        name: &str,
        own: Option<T>,
        convert: impl FnOnce(&Object) -> T,
    ) -> Result<T, LookupError> {
        match (self.client.look_up(resource, name, self.scope), own) {
            (Err(LookupError::Miss(miss)), Some(own)) if !miss.is_ambiguous() => Ok(own),
            (found, _) => found.map(|found| convert(&found)),
        }
    }
}

fn is_meant(text: &str, id: u64, name: &str) -> bool {
    text == name || text == id.to_string()
}

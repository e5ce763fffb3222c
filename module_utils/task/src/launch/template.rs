//! Launching a job template or a workflow.

use bide_controller::api::{
    Credential, LaunchConfig, Object, ObjectRef, Prompt, Resource, Role, Start, TemplateKind,
    run_lists,
};
use bide_controller::graph::TemplateGraph;
use bide_controller::lookup::{LookupError, Scope};
use bide_json::Dict;
use bide_protocol::{Message, message};
use serde::Deserialize;

use super::check::{Checked, check, effective, unanswered};
use super::config::{complete, register_secrets, warn_of_unknown_prompts};
use super::credentials;
use super::credentials::Passwords;
use super::error::LaunchError;
use super::expected::Expected;
use super::ignored::Ignored;
use super::key::{IdempotencyKey, KeyOrigin, OnFailedKey, VARIABLE};
use super::prepared::PreparedLaunch;
use super::recovery::RunSearch;
use super::requirements::{Requirement, needs_role};
use super::resumes::refuse_companion;
use super::values::{JobType, Values};
use crate::find::{look_up, look_up_quietly};
use crate::findings::raise_empty_values;
use crate::plan::Draft;
use crate::result::{Event, Target};
use crate::secrets::register_node_passwords;
use crate::session::{Context, OnIgnored, filled};

/// The options of `job_launch` and `workflow_launch`. Objects are given by name or id.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct TemplateLaunch {
    pub name: String,
    pub organization: Option<String>,
    pub inventory: Option<String>,
    pub execution_environment: Option<String>,
    /// In place of the template's own.
    pub credentials: Vec<String>,
    /// Beside the template's own.
    pub add_credentials: Vec<String>,
    pub credential_passwords: Passwords,
    pub labels: Vec<String>,
    pub instance_groups: Vec<String>,
    pub extra_vars: Dict,
    pub job_type: Option<JobType>,
    pub limit: Option<String>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub scm_branch: Option<String>,
    pub verbosity: Option<i64>,
    pub diff_mode: Option<bool>,
    pub forks: Option<u64>,
    pub job_slice_count: Option<u64>,
    pub job_timeout: Option<i64>,
    pub idempotency_key: Option<String>,
    pub on_failed_key: OnFailedKey,
    #[serde(rename = "_bide_key_origin")]
    pub key_origin: KeyOrigin,
    pub on_ignored: OnIgnored,
    /// The template, where it is not to be looked up by `name`.
    #[serde(skip)]
    pub(crate) template: Option<Object>,
}

impl TemplateLaunch {
    pub fn resolve(
        mut self,
        cx: Context<'_>,
        kind: TemplateKind,
    ) -> Result<PreparedLaunch, LaunchError> {
        cx.emit(Event::Target(Target::Run { template: Some(self.name.clone()) }));
        self.check_options(cx)?;
        let template = self.template.take().map_or_else(|| self.find_template(cx, kind), Ok)?;
        self.prepare(cx, kind, &template)
    }

    pub(super) fn check_options(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        let joined = |tags: &[String]| (!tags.is_empty()).then(|| tags.join(","));
        raise_empty_values(
            cx,
            "",
            &[
                ("inventory", &self.inventory),
                ("limit", &self.limit),
                ("scm_branch", &self.scm_branch),
                ("tags", &joined(&self.tags)),
                ("skip_tags", &joined(&self.skip_tags)),
            ],
        );
        self.idempotency_key
            .iter()
            .try_for_each(|key| IdempotencyKey::validate(key, &self.extra_vars))
    }

    pub(super) fn prepare(
        mut self,
        cx: Context<'_>,
        kind: TemplateKind,
        template: &Object,
    ) -> Result<PreparedLaunch, LaunchError> {
        let passwords = &self.credential_passwords;
        refuse_companion(template)?;
        let mut config = cx.client.launch_config(kind, template)?;
        register_secrets(cx, &config, &self.extra_vars);
        let mut graph = TemplateGraph::default();
        if kind == TemplateKind::Workflow {
            register_node_passwords(cx, &mut graph, template.id, &config, &self.extra_vars)?;
        }
        let organization = filled(&self.organization);
        let resolver = NameResolver { cx, config: &config, scope: Scope::Preferring(organization) };
        let (mut values, mut credentials) = resolver.values(&self)?;
        values.extra_vars = config.convert(std::mem::take(&mut self.extra_vars));
        complete(cx, &mut config, template, &values)?;
        warn_of_unknown_prompts(cx, &config, kind, &values, self.idempotency_key.is_some());

        let Checked { mut body, mut ignored, wrong, faults } =
            self.check(kind, &config, &values, &credentials);
        let values = effective(values, &ignored);
        if !config.asks(Prompt::CREDENTIALS) {
            credentials.clone_from(&config.form.defaults.credentials);
        }
        let mut preflight_errors = self.preflight(kind, template, &config, &values, &credentials);
        preflight_errors.extend(wrong.into_iter().map(|answer| answer.reason));
        let draft = Draft::of_template(
            cx.client,
            graph,
            (kind, template),
            &config,
            values.given(),
            credentials.clone(),
        )?;
        ignored.extend(Ignored::by_all_nodes(&draft, &config));
        let applied =
            self.on_ignored.apply(cx, kind.resource(), ignored, faults, &preflight_errors);
        let (ignored_fields, refusal) =
            applied.map_or_else(|refusal| (Vec::new(), Some(refusal)), |fields| (fields, None));
        let (start, has_passwords) = (Start::Template(kind, template.id), !passwords.0.is_empty());
        if has_passwords {
            body.set_passwords(start, passwords.0.clone());
            passwords
                .unused(&credentials::passwords_needed(&credentials))
                .into_iter()
                .for_each(|text| cx.warn(text));
        }
        let key = self.idempotency_key.as_ref().map(|key| {
            IdempotencyKey::new(key, self.on_failed_key, self.key_origin, kind, template, &config)
        });
        let mut requirements = requirements(kind, template, &config, &values);
        requirements.extend(
            key.iter().filter(|key| key.needs_label()).map(|_| Requirement::AnyOrganization),
        );
        let expected = Expected::of_template(&config, values)
            .with_hidden("credential_passwords", has_passwords);
        Ok(PreparedLaunch {
            subject: format!("{} '{}'", kind.resource(), template.name),
            action: match kind {
                TemplateKind::Job => "launch job",
                TemplateKind::Workflow => "launch workflow",
            },
            start,
            body,
            preflight_errors,
            requirements,
            ignored_fields,
            search: RunSearch::manual(run_lists::of_template(kind, template.id), expected),
            key,
            draft: Some(draft),
            refusal,
        })
    }

    fn check(
        &self,
        kind: TemplateKind,
        config: &LaunchConfig,
        values: &Values,
        credentials: &[Credential],
    ) -> Checked {
        let mut checked = check(config, kind, values, |field| match field {
            "credentials" if self.credentials.is_empty() => "add_credentials",
            "job_tags" if kind == TemplateKind::Job => "tags",
            "timeout" => "job_timeout",
            _ => field,
        });
        if config.asks(Prompt::CREDENTIALS) {
            checked.faults.extend(credentials::clashes(credentials));
        } else {
            // They stay out of the request, so the controller cannot object.
            let left_out = credentials::left_out(&config.form.defaults.credentials, credentials);
            let ignored = |reason| Ignored::new(Prompt::CREDENTIALS.field, reason);
            checked.ignored.extend(left_out.into_iter().map(ignored));
        }
        checked
    }

    /// The passwords that the job's credentials ask for.
    pub(super) fn passwords_needed(
        &self,
        cx: Context<'_>,
        config: &LaunchConfig,
    ) -> Result<Vec<String>, LaunchError> {
        let resolver =
            NameResolver { cx, config, scope: Scope::Preferring(filled(&self.organization)) };
        let (_, given) = resolver.values(self)?;
        let asks = config.asks(Prompt::CREDENTIALS);
        Ok(credentials::passwords_needed(if asks {
            &given
        } else {
            &config.form.defaults.credentials
        }))
    }

    pub(crate) fn find_template(
        &self,
        cx: Context<'_>,
        kind: TemplateKind,
    ) -> Result<Object, LaunchError> {
        let opening = match kind {
            TemplateKind::Job => format!("Unable to find job template by name {}", self.name),
            TemplateKind::Workflow => "Unable to find workflow job template".to_owned(),
        };
        look_up(cx, kind.resource(), &self.name, Scope::Within(filled(&self.organization)))
            .map_err(LaunchError::missing(opening))
    }

    /// What the launch lacks.
    fn preflight(
        &self,
        kind: TemplateKind,
        template: &Object,
        config: &LaunchConfig,
        values: &Values,
        credentials: &[Credential],
    ) -> Vec<Message> {
        let mut faults = unanswered(config, |variable| {
            values.extra_vars.contains_key(variable)
                || variable == VARIABLE && self.idempotency_key.is_some()
        });
        faults
            .extend(self.credential_passwords.missing(&credentials::passwords_needed(credentials)));
        faults.extend(credentials::left_out(&config.form.defaults.credentials, credentials));
        faults.extend(credentials::unfit(credentials));
        let is_job = kind == TemplateKind::Job;
        if is_job && template.lacks_inventory() && values.inventory.is_none() {
            faults.push(message!("The job template has no inventory of its own: give <inventory>"));
        }
        if is_job && template.lacks_project() {
            faults.push(message!("The job template has no project"));
        }
        let branch = values.filled().into_iter().find(|(prompt, _)| *prompt == Prompt::BRANCH);
        let is_other = branch.is_some_and(|(prompt, branch)| !config.is_own(prompt, &branch));
        if template.is_branch_fixed() && is_other && config.project_branch.is_some() {
            faults.push(message!("Its project does not allow another <scm_branch>"));
        }
        if template.is_start_denied() && !template.is_unstartable() {
            faults.push(needs_role("Execute"));
        }
        faults
    }
}

/// The template's own objects need no role.
fn requirements(
    kind: TemplateKind,
    template: &Object,
    config: &LaunchConfig,
    values: &Values,
) -> Vec<Requirement> {
    let uses = |resource, prompt, given: &[u64]| {
        let own = config.own(prompt);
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
    let is_sliced = values
        .job_slice_count
        .is_some_and(|count| count > 1 && config.own(Prompt::SLICES) != count);
    let inventory = values.inventory.or(config.form.defaults.inventory.id);
    all.extend(inventory.map(|id| Requirement::Inventory { id, is_sliced }));
    if let Some(project) = template.project_id().filter(|_| kind == TemplateKind::Job) {
        let status = template.project_status().map(str::to_owned);
        all.push(Requirement::Revision { template: template.id, project, status });
    }
    all
}

/// Turns the names of launch values into ids.
struct NameResolver<'a> {
    cx: Context<'a>,
    config: &'a LaunchConfig,
    scope: Scope<'a>,
}

impl NameResolver<'_> {
    /// All but the variables. Also returns all the credentials that the job will have.
    fn values(&self, launch: &TemplateLaunch) -> Result<(Values, Vec<Credential>), LookupError> {
        let own = &self.config.form.defaults;
        let (chosen, added) =
            (self.credentials(&launch.credentials)?, self.credentials(&launch.add_credentials)?);
        let all = credentials::combine(&own.credentials, &chosen, &added);
        let is_given = !chosen.is_empty() || !added.is_empty();
        let values = Values {
            inventory: self.slot(Resource::Inventory, &launch.inventory, &own.inventory)?,
            execution_environment: self.slot(
                Resource::ExecutionEnvironment,
                &launch.execution_environment,
                &own.execution_environment,
            )?,
            credentials: all.iter().filter(|_| is_given).map(|one| one.id).collect(),
            labels: self.ids(Resource::Label, &launch.labels)?,
            instance_groups: self.ids(Resource::InstanceGroup, &launch.instance_groups)?,
            extra_vars: Dict::default(),
            job_type: launch.job_type,
            limit: launch.limit.clone(),
            job_tags: join_tags(&launch.tags),
            skip_tags: join_tags(&launch.skip_tags),
            scm_branch: launch.scm_branch.clone(),
            verbosity: launch.verbosity,
            diff_mode: launch.diff_mode,
            forks: launch.forks,
            job_slice_count: launch.job_slice_count,
            timeout: launch.job_timeout,
        };
        Ok((values, all))
    }

    fn ids(&self, resource: Resource, names: &[String]) -> Result<Vec<u64>, LookupError> {
        names.iter().map(|name| Ok(look_up(self.cx, resource, name, self.scope)?.id)).collect()
    }

    fn slot(
        &self,
        resource: Resource,
        name: &Option<String>,
        own: &ObjectRef,
    ) -> Result<Option<u64>, LookupError> {
        let Some(name) = filled(name) else { return Ok(None) };
        let own = own.id.filter(|id| is_meant(name, *id, own.name.as_deref().unwrap_or_default()));
        self.or_own(resource, name, own, |found| found.id).map(Some)
    }

    fn credentials(&self, names: &[String]) -> Result<Vec<Credential>, LookupError> {
        let all = &self.config.form.defaults.credentials;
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
        let find = if own.is_some() { look_up_quietly } else { look_up };
        match (find(self.cx, resource, name, self.scope), own) {
            (Err(LookupError::NoUniqueMatch(no_match)), Some(own)) if !no_match.is_ambiguous() => {
                Ok(own)
            }
            (found, _) => found.map(|found| convert(&found)),
        }
    }
}

fn is_meant(text: &str, id: u64, name: &str) -> bool {
    text == name || text == id.to_string()
}

/// A list of tags as the API takes it.
fn join_tags(tags: &[String]) -> Option<String> {
    let tags: Vec<_> =
        tags.iter().map(String::as_str).filter(|tag| !tag.trim().is_empty()).collect();
    (!tags.is_empty()).then(|| tags.join(","))
}

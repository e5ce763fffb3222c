//! Launching many templates as one workflow job. The controller checks none of their prompts, and
//! answers 500 to a template that does not exist.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::Error;
use bide_controller::api::{
    BulkRequest, BulkRequestJob, LaunchBody, LaunchConfig, LaunchValues, Object, Prompt, Resource,
    Role, Start, TemplateKind, TemplateNode, run_lists, without_blanks,
};
use bide_controller::graph::TemplateGraph;
use bide_controller::lookup::Scope;
use bide_controller::variables::same;
use bide_json::{Dict, Json};
use bide_protocol::{Message, message};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::check::{Checked, check};
use super::config::{complete, register_secrets};
use super::error::LaunchError;
use super::expected::Expected;
use super::ignored::Ignored;
use super::prepared::PreparedLaunch;
use super::recovery::RunSearch;
use super::requirements::{Requirement, needs_role};
use super::resumes::refuse_companion;
use super::values::Values;
use crate::find::look_up;
use crate::findings::raise_empty_values;
use crate::plan::Draft;
use crate::result::{Event, Target};
use crate::session::{Context, OnIgnored, filled};

const DEFAULT_NAME: &str = "Bulk Job Launch";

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
    #[serde(default)]
    pub extra_vars: Dict,
    #[serde(default)]
    pub on_ignored: OnIgnored,
}

#[derive(Clone, Debug, Deserialize)]
pub struct BulkJob {
    pub unified_job_template: u64,
    pub identifier: Option<String>,
    #[serde(default)]
    pub extra_data: Dict,
    #[serde(flatten)]
    pub values: Values,
}

struct Template {
    row: Object,
    /// None for a project or an inventory source, which takes no values.
    config: Option<(TemplateKind, LaunchConfig)>,
}

/// A job with its template, and with its survey answers converted.
struct Entry<'a> {
    /// As in `jobs[0]`.
    entry: String,
    job: BulkJob,
    template: &'a Template,
}

impl BulkLaunch {
    pub fn resolve(&self, cx: Context<'_>) -> Result<PreparedLaunch, LaunchError> {
        cx.emit(Event::Target(Target::Run { template: self.name.clone() }));
        if self.jobs.is_empty() {
            return Err(LaunchError::Invalid(message!(
                "<jobs> is empty: there is nothing to launch."
            )));
        }
        self.raise_empty_values(cx);
        let templates = self.read_templates(cx)?;
        let organization = filled(&self.organization);
        let find = |resource, name: Option<&str>| {
            let found =
                name.map(|name| look_up(cx, resource, name, Scope::Preferring(organization)));
            found.transpose().map(|found| found.map(|object| object.id))
        };
        let owner = find(Resource::Organization, organization)?;
        let shared = Values {
            inventory: find(Resource::Inventory, filled(&self.inventory))?,
            limit: self.limit.clone(),
            scm_branch: self.scm_branch.clone(),
            job_tags: self.job_tags.clone(),
            skip_tags: self.skip_tags.clone(),
            ..Values::default()
        };
        let entries = self.entries(&templates);
        let (ignored_fields, refusal) = self
            .judge(cx, &entries, &shared)
            .map_or_else(|refusal| (Vec::new(), Some(refusal)), |fields| (fields, None));

        let jobs = Vec::from_iter(entries.iter().map(|entry| entry.job.body()));
        let nodes =
            jobs.iter().map(|job| expected_node(&Value::from(job.clone()).into())).collect();
        let (name, description) = (self.name.as_deref(), self.description.as_deref());
        let fields = without_blanks(&BulkRequest {
            jobs,
            name,
            description,
            organization: owner,
            values: &shared,
        });
        let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_NAME);
        let expected = Expected::like(&fields, &LaunchValues::OF_BULK)
            .with(LaunchValues::NAME, name.into())
            .with_variables(Prompt::VARIABLES.field, self.extra_vars.clone());
        let mut body = LaunchBody::from(fields);
        body.add_variables(self.extra_vars.clone());
        Ok(PreparedLaunch {
            subject: format!("a bulk job of {}", self.jobs.len()),
            action: "launch bulk jobs",
            start: Start::Bulk,
            body,
            preflight_errors: preflight(&entries),
            requirements: self.requirements(owner, &shared),
            ignored_fields,
            search: RunSearch { nodes, ..RunSearch::manual(run_lists::bulk_launches(), expected) },
            key: None,
            draft: Some(self.draft(cx, name, &entries, &shared)?),
            refusal,
        })
    }

    fn draft(
        &self,
        cx: Context<'_>,
        name: &str,
        entries: &[Entry],
        shared: &Values,
    ) -> Result<Draft, Error> {
        let (mut graph, mut nodes) = (TemplateGraph::default(), Vec::new());
        for (at, Entry { job, template: Template { row, config }, .. }) in
            entries.iter().enumerate()
        {
            let config = config.as_ref().map(|(_, config)| config).filter(|it| it.shows_survey());
            graph.insert(row, config.map(|it| it.questions.as_slice()));
            nodes.extend(TemplateNode::of_bulk(at, row, job.body()));
        }
        Draft::of_bulk(
            cx.client,
            graph,
            name,
            &nodes,
            Values { extra_vars: self.extra_vars.clone(), ..shared.clone() }.given(),
        )
    }

    fn raise_empty_values(&self, cx: Context<'_>) {
        let Self { inventory, limit, scm_branch, job_tags, skip_tags, .. } = self;
        let shared = [inventory, limit, scm_branch, job_tags, skip_tags];
        raise_empty_values(
            cx,
            "",
            &Vec::from_iter(LaunchValues::OF_WORKFLOW.into_iter().zip(shared)),
        );
        for (at, job) in self.jobs.iter().enumerate() {
            let Values { limit, scm_branch, job_tags, skip_tags, .. } = &job.values;
            let own = [&None, limit, scm_branch, job_tags, skip_tags];
            raise_empty_values(
                cx,
                &format!("jobs[{at}]: "),
                &Vec::from_iter(LaunchValues::OF_WORKFLOW.into_iter().zip(own)),
            );
        }
    }

    fn read_templates(&self, cx: Context<'_>) -> Result<BTreeMap<u64, Template>, LaunchError> {
        let mut ids: BTreeSet<u64> = self.jobs.iter().map(|job| job.unified_job_template).collect();
        let rows = cx.client.objects(Resource::AnyTemplate, &Vec::from_iter(ids.clone()))?;
        let mut templates = BTreeMap::new();
        for row in rows {
            ids.remove(&row.id);
            refuse_companion(&row)?;
            let config = TemplateKind::of(&row).map(|kind| self.read_config(cx, kind, &row));
            templates.insert(row.id, Template { config: config.transpose()?, row });
        }
        if ids.is_empty() {
            return Ok(templates);
        }
        let ids = ids.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        Err(LaunchError::NotFound(message!(
            "No template that this user may see has the id {}, given as unified_job_template.",
            ids
        )))
    }

    fn read_config(
        &self,
        cx: Context<'_>,
        kind: TemplateKind,
        template: &Object,
    ) -> Result<(TemplateKind, LaunchConfig), Error> {
        let mut config = cx.client.launch_config(kind, template)?;
        let jobs = || self.jobs.iter().filter(|job| job.unified_job_template == template.id);
        register_secrets(cx, &config, &self.extra_vars);
        jobs().for_each(|job| register_secrets(cx, &config, &job.extra_data));
        if kind == TemplateKind::Job {
            let branches = jobs().map(|job| &job.values.scm_branch).chain([&self.scm_branch]);
            let any = Values {
                scm_branch: branches.filter_map(filled).next().map(str::to_owned),
                instance_groups: jobs()
                    .flat_map(|job| job.values.instance_groups.clone())
                    .collect(),
                ..Values::default()
            };
            complete(cx, &mut config, template, &any)?;
        }
        Ok((kind, config))
    }

    fn entries<'a>(&self, templates: &'a BTreeMap<u64, Template>) -> Vec<Entry<'a>> {
        let entry = |(at, job): (usize, &BulkJob)| {
            let (mut job, template) = (job.clone(), templates.get(&job.unified_job_template)?);
            if let Some((_, config)) = &template.config {
                job.extra_data = config.convert(std::mem::take(&mut job.extra_data));
            }
            Some(Entry { entry: format!("jobs[{at}]"), job, template })
        };
        self.jobs.iter().enumerate().filter_map(entry).collect()
    }

    /// Returns the fields that the launch goes without.
    fn judge(
        &self,
        cx: Context<'_>,
        entries: &[Entry],
        shared: &Values,
    ) -> Result<Vec<String>, LaunchError> {
        let (mut ignored, mut faults) = (Vec::new(), Vec::new());
        for entry in entries {
            let (label, checked) = (entry.label(), entry.check(shared));
            // A wrong survey answer is dropped here, not refused.
            ignored
                .extend(checked.ignored.into_iter().chain(checked.wrong).map(|one| entry.own(one)));
            faults.extend(checked.faults.iter().map(|fault| message!("{}: {}", label, fault)));
            ignored.extend(entry.overridden_variables(&self.extra_vars).map(|one| entry.own(one)));
        }
        // A shared value that misses only some jobs is a finding, as on a workflow.
        for (prompt, value) in shared.filled() {
            let mut configs =
                entries.iter().filter_map(|one| Some(&one.template.config.as_ref()?.1));
            if !configs.any(|config| config.asks(prompt) || config.is_own(prompt, &value)) {
                let field = prompt.field;
                ignored.push(Ignored::new(field, format!("The field {field} was specified but no job's template allows for it to be overridden")));
            }
        }
        self.on_ignored.apply(cx, Resource::JobTemplate, ignored, faults, &[])
    }

    /// Here the template's own objects need a role too.
    fn requirements(&self, organization: Option<u64>, shared: &Values) -> Vec<Requirement> {
        let on = |role, resource, ids: fn(&Values) -> &[u64]| {
            let all = self.jobs.iter().map(|job| &job.values).chain([shared]).flat_map(ids);
            Requirement::Role(role, resource, Vec::from_iter(all.copied().collect::<BTreeSet<_>>()))
        };
        vec![
            organization.map_or(Requirement::OneOrganization, |id| {
                Requirement::Role(Role::Member, Resource::Organization, vec![id])
            }),
            on(Role::Use, Resource::Inventory, |values| values.inventory.as_slice()),
            on(Role::Use, Resource::Credential, |values| &values.credentials),
            on(Role::Read, Resource::Label, |values| &values.labels),
            on(Role::Read, Resource::InstanceGroup, |values| &values.instance_groups),
            on(Role::Read, Resource::ExecutionEnvironment, |values| {
                values.execution_environment.as_slice()
            }),
        ]
    }
}

fn preflight(entries: &[Entry]) -> Vec<Message> {
    let (mut faults, mut identifiers) = (Vec::new(), BTreeSet::new());
    for entry in entries {
        let (label, Template { row, config }) = (entry.label(), entry.template);
        if row.is_management_job() {
            faults.push(message!("{}: A bulk launch takes no management job", label));
        } else if row.is_start_denied() && !row.is_unstartable() {
            faults.push(message!(
                "{}: {}",
                label,
                needs_role(if config.is_some() { "Execute" } else { "Update" })
            ));
        }
        if filled(&entry.job.identifier).is_some_and(|name| !identifiers.insert(name.trim())) {
            faults.push(message!("{}: An earlier job has the same identifier", label));
        }
    }
    faults
}

impl BulkJob {
    fn body(&self) -> Map<String, Value> {
        without_blanks(&BulkRequestJob {
            unified_job_template: self.unified_job_template,
            identifier: self.identifier.as_deref(),
            extra_data: &self.extra_data,
            values: &self.values,
        })
    }
}

impl Entry<'_> {
    fn label(&self) -> String {
        format!("{} ('{}')", self.entry, self.template.row.name)
    }

    /// Says whose value it is.
    fn own(&self, Ignored { fields, reason }: Ignored) -> Ignored {
        let entry = |field: &String| {
            format!("{}.{}", self.entry, field.replacen("extra_vars.", "extra_data.", 1))
        };
        Ignored {
            fields: fields.iter().map(entry).collect(),
            reason: message!("{}: {}", self.label(), reason),
        }
    }

    fn check(&self, shared: &Values) -> Checked {
        let BulkJob { extra_data, values, .. } = &self.job;
        let given = values.filled();
        let Some((kind, config)) = &self.template.config else {
            let fields = given.iter().map(|(prompt, _)| prompt.field);
            let fields = fields.chain((!extra_data.is_empty()).then_some("extra_data"));
            let ignored =
                fields.map(|field| Ignored::new(field, format!("An update takes no {field}")));
            return Checked { ignored: ignored.collect(), ..Checked::default() };
        };
        let values = Values { extra_vars: extra_data.clone(), ..values.clone() };
        let mut checked = check(config, *kind, &values, |field| match field {
            "extra_vars" => "extra_data",
            other => other,
        });
        let shared = shared.filled();
        let replaced = given.iter().filter(|(prompt, value)| {
            shared.iter().any(|(other, winner)| other == prompt && winner != value)
        });
        checked.ignored.extend(replaced.map(|(Prompt { field, .. }, _)| {
            Ignored::new(
                *field,
                format!("Its {field} would be replaced by the one given for all jobs"),
            )
        }));
        checked
    }

    /// The variables for all jobs outrank a job's own, as awx.awx documents.
    fn overridden_variables(&self, shared: &Dict) -> Option<Ignored> {
        let is_overridden = |(name, value): &(&String, &Json)| {
            shared.get(*name).is_some_and(|winner| !same(winner, *value))
        };
        let names = self.job.extra_data.iter().filter(is_overridden).map(|(name, _)| name.as_str());
        let names: Vec<&str> = names.collect();
        (!names.is_empty()).then(|| Ignored {
            fields: names.iter().map(|name| format!("extra_data.{name}")).collect(),
            reason: message!("The <extra_vars> for all jobs override its own {}", names.join(", ")),
        })
    }
}

/// The node that is expected for `job`, an entry of the request or an earlier node.
pub(super) fn expected_node(node: &LaunchValues) -> Expected {
    let (job, variables) = (&node.fields, node.variables().unwrap_or_default());
    let lists = [Prompt::CREDENTIALS, Prompt::LABELS, Prompt::INSTANCE_GROUPS];
    let shown = Prompt::ALL.into_iter().filter(|prompt| !lists.contains(prompt));
    let shown = shown.map(|prompt| prompt.field).chain([LaunchValues::TEMPLATE]);
    let chosen = Some(LaunchValues::IDENTIFIER).filter(|it| job.contains_key(*it));
    let expected = Expected::like(job, &shown.chain(chosen).collect::<Vec<_>>())
        .with_variables(LaunchValues::NODE_VARIABLES, variables);
    lists
        .iter()
        .fold(expected, |all, list| all.with_hidden(list.field, job.contains_key(list.field)))
}

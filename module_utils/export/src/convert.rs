//! Turning a snapshot into a scenario. Objects are sorted by name, so that a diff shows only drift.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use bide_controller::api::{PlainValues, Question, RunKind};
use bide_controller::variables::ENCRYPTED;
use serde_json::Value;

use crate::format::{self, Scenario};
use crate::names::{Family, Names};
use crate::redact::Redactor;
use crate::replay::{NodeReplay, Replay, replay};
use crate::snapshot::{Content, Hosts, Inventory, Node, Notes, Snapshot, Target, Template, Values};

const VERSION: u32 = 1;
const MAX_STAND_IN_HOSTS: usize = 100;

struct Converter<'a> {
    snapshot: &'a Snapshot,
    names: Names<'a>,
    redactor: &'a Redactor<'a>,
    replay: Replay,
    speed: NonZeroU32,
    notes: Notes,
}

/// The scenario, and notes on all that it lacks.
pub fn convert(
    snapshot: &Snapshot,
    redactor: &Redactor<'_>,
    speed: NonZeroU32,
) -> (Scenario, Notes) {
    let replay = replay(snapshot, redactor, speed);
    let notes = snapshot.notes.union(&replay.notes).cloned().collect();
    let names = Names::new(snapshot);
    let mut converter = Converter { snapshot, names, redactor, replay, speed, notes };
    let scenario = converter.scenario();
    converter.notes.extend(redactor.notes());
    (scenario, converter.notes)
}

impl Converter<'_> {
    fn scenario(&mut self) -> Scenario {
        let (snapshot, names) = (self.snapshot, &self.names);
        let mode = snapshot.is_ascender.then_some("ascender");
        let users = self.replay.deciders.iter().map(|(name, workflows)| {
            let family = Family::Template(RunKind::WorkflowJob);
            let approve = workflows.iter().filter_map(|id| names.of(family, *id)).collect();
            format::User { name: name.clone(), approve }
        });
        let labels =
            names.sorted(&snapshot.labels, |_| Family::Label).into_iter().map(|(id, it)| {
                let organization = names.organization(Family::Label, id);
                format::Label { name: it.name.clone(), organization }
            });
        let credentials = names.sorted(&snapshot.credentials, |_| Family::Credential);
        let credentials = credentials.into_iter().map(|(id, it)| format::Credential {
            name: it.identity.name.clone(),
            organization: names.organization(Family::Credential, id),
            type_name: it.type_name.clone(),
            vault_id: it.vault_id.clone(),
            passwords_needed: it.passwords_needed.clone(),
        });
        let inventories = names.sorted(&snapshot.inventories, |_| Family::Inventory);
        Scenario {
            version: VERSION,
            controller: format::Controller {
                mode: mode.or(snapshot.is_gateway.then_some("gateway")),
            },
            organizations: names.organizations.iter().cloned().collect(),
            users: users.collect(),
            instance_groups: snapshot.instance_groups.clone(),
            execution_environments: snapshot.execution_environments.clone(),
            labels: labels.collect(),
            credentials: credentials.collect(),
            inventories: inventories.into_iter().map(|(id, it)| self.inventory(id, it)).collect(),
            projects: self.templates(|it| it.kind == RunKind::ProjectUpdate),
            system_jobs: self.templates(|it| it.kind == RunKind::SystemJob),
            job_templates: self.templates(|it| it.kind == RunKind::Job),
            workflows: self.templates(|it| it.kind == RunKind::WorkflowJob),
        }
    }

    fn inventory(&mut self, id: u64, it: &Inventory) -> format::Inventory {
        let is_source = |template: &Template| {
            template.kind == RunKind::InventoryUpdate && template.values.inventory == Some(id)
        };
        let mut inventory = format::Inventory {
            name: it.identity.name.clone(),
            organization: self.names.organization(Family::Inventory, id),
            sources: self.templates(is_source),
            ..format::Inventory::default()
        };
        match &it.content {
            Content::Hosts(Hosts { hosts, groups, children, disabled }) => {
                (inventory.children, inventory.disabled) = (children.clone(), disabled.clone());
                (inventory.hosts, inventory.groups) = (Some(hosts.clone()), groups.clone());
            }
            Content::Members(members) => {
                let names = members.iter().filter_map(|id| self.names.of(Family::Inventory, *id));
                inventory.federated = Some(names.collect());
            }
            Content::Hidden(count) => {
                let count = usize::try_from(*count).unwrap_or(usize::MAX).min(MAX_STAND_IN_HOSTS);
                let mut hosts = self.replay.hosts.get(&id).cloned().unwrap_or_default();
                let missing = count.saturating_sub(hosts.len());
                hosts.extend((1..=missing).map(|number| format!("host{number}")));
                // A limit that matched nothing would fail every job.
                let groups = self.names_in_limits().filter(|name| !hosts.contains(*name));
                inventory.groups = groups.map(|name| (name.to_owned(), hosts.clone())).collect();
                inventory.hosts = Some(hosts);
            }
        }
        inventory
    }

    /// The hosts and groups that the limits of templates and nodes select by their plain names.
    fn names_in_limits(&self) -> impl Iterator<Item = &str> {
        let templates = self.snapshot.templates.values();
        let nodes = templates.clone().flat_map(|it| &it.nodes).map(|node| &node.values);
        let values = templates.map(|it| &it.values).chain(nodes);
        let patterns = values.filter_map(|it| it.plain.limit.as_deref());
        let names = patterns.flat_map(|limit| limit.split([',', ':']));
        names.map(|name| name.trim().trim_start_matches('&')).filter(|name| {
            name.starts_with(char::is_alphanumeric) && !name.contains(['*', '[']) && *name != "all"
        })
    }

    fn templates(&mut self, is_wanted: impl Fn(&Template) -> bool) -> Vec<format::Template> {
        let all = self.names.sorted(&self.snapshot.templates, |it| Family::Template(it.kind));
        all.into_iter()
            .filter(|(_, it)| is_wanted(it))
            .map(|(id, it)| self.template(id, it))
            .collect()
    }

    fn template(&mut self, id: u64, it: &Template) -> format::Template {
        let place = format!("the {}", it.reference(id));
        let project = Family::Template(RunKind::ProjectUpdate);
        let mut template = format::Template {
            name: it.identity.name.clone(),
            id,
            organization: self.names.organization(Family::Template(it.kind), id),
            manual: it.is_manual,
            update_on_launch: it.updates_on_launch,
            project: it.project.and_then(|id| self.names.of(project, id)),
            values: self.values(&it.values, &place),
            ask: it.asks.clone(),
            survey: it.survey.iter().map(|question| self.question(question, &place)).collect(),
            allow_simultaneous: (!it.allow_simultaneous).then_some(false),
            run: self.replay.templates.remove(&id).unwrap_or_default(),
            nodes: it.nodes.iter().map(|node| self.node(node, it, &place)).collect(),
        };
        match it.kind {
            RunKind::Job => {
                template.values.inventory.get_or_insert(None);
                drop_job_defaults(&mut template.values.plain);
            }
            RunKind::InventoryUpdate => {
                (template.organization, template.values.inventory) = (None, None);
            }
            RunKind::SystemJob => template.organization = None,
            _ => {}
        }
        template
    }

    fn values(&mut self, it: &Values, place: &str) -> format::Values {
        if let Some(limit) = it.plain.limit.as_ref().filter(|it| it.contains(['~', '[', '@'])) {
            self.notes.insert(format!(
                "In {place}, the limit '{limit}' is of a form that the simulator does not match."
            ));
        }
        let names = &self.names;
        let all = |family, ids: &[u64]| -> BTreeSet<String> {
            ids.iter().filter_map(|id| names.of(family, *id)).collect()
        };
        let place = format!("the variables of {place}");
        format::Values {
            inventory: it.inventory.map(|id| names.of(Family::Inventory, id)),
            plain: PlainValues {
                timeout: it.plain.timeout.map(|it| it.max(0)),
                ..it.plain.clone()
            },
            execution_environment: it.execution_environment.clone(),
            credentials: all(Family::Credential, &it.credentials),
            labels: all(Family::Label, &it.labels),
            instance_groups: it.instance_groups.clone(),
            extra_vars: self.redactor.variables(&it.variables, &place, &mut self.notes),
        }
    }

    fn question(&mut self, it: &Question, place: &str) -> format::Question {
        let variable = it.variable.clone();
        let kind = it.type_name().unwrap_or_else(|| {
            self.notes.insert(format!(
                "In the survey of {place}, '{variable}' is of a type that the simulator lacks. It takes text."
            ));
            "text"
        });
        let place = format!("the survey of {place}");
        let mut shown =
            |value: &Value| self.redactor.variable(&variable, value, &place, &mut self.notes);
        let default = match &it.default {
            none if none.is_null() || none == "" => None,
            _ if it.is_secret() => Some(ENCRYPTED.into()),
            default => Some(shown(default)),
        };
        let choices = it.choices().into_iter().map(|choice| as_text(&shown(&choice)));
        let [min, max] = it.bounds();
        format::Question {
            choices: choices.collect(),
            variable: it.variable.clone(),
            kind,
            required: it.required,
            default: default.unwrap_or_default(),
            min,
            max,
        }
    }

    fn node(&mut self, it: &Node, workflow: &Template, place: &str) -> format::Node {
        let row = &it.row;
        let edges = |ids: &[u64]| -> Vec<String> {
            let children = workflow.nodes.iter().filter(|child| ids.contains(&child.row.id));
            children.map(|child| child.row.identifier.clone()).collect()
        };
        let mut conditions: Vec<_> = it.conditions.iter().collect();
        conditions.sort_by_key(|edge| edge.id);
        let node_place = format!("the node '{}' of {place}", row.identifier);
        let conditions = conditions.into_iter().filter_map(|edge| {
            let (key, value) = (&edge.artifact_key, edge.expected_value.as_str().into());
            let expected = self.redactor.variable(key, &value, &node_place, &mut self.notes);
            Some(format::Condition {
                node: edges(&[edge.id]).pop()?,
                trigger: edge.trigger.clone(),
                artifact_key: Some(edge.artifact_key.clone()),
                operator: edge.operator.clone(),
                expected_value: Some(as_text(&expected)),
            })
        });
        let conditions = conditions.collect();
        let NodeReplay { attempts, decisions } =
            self.replay.nodes.remove(&row.id).unwrap_or_default();
        let max_retries = it.max_retries;
        // The node may allow fewer retries now than in the run.
        let mut attempts = attempts.into_iter().zip(0..=max_retries).map(|(run, _)| run);
        let mut node = format::Node {
            identifier: row.identifier.clone(),
            values: self.values(&it.values, &node_place),
            max_retries,
            all_parents_must_converge: row.all_parents_must_converge == Some(true),
            success: edges(row.success_nodes()),
            failure: edges(row.failure_nodes()),
            always: edges(row.always_nodes()),
            conditions,
            decide: decisions,
            run: attempts.next(),
            reruns: attempts.collect(),
            ..format::Node::default()
        };
        self.set_target(&mut node, &it.target);
        node
    }

    fn set_target(&self, node: &mut format::Node, target: &Target) {
        match target {
            Target::Deleted => node.deleted_template = true,
            Target::Approval { name, settings } => {
                let timeout =
                    settings.timeout.unwrap_or_default().div_ceil(self.speed.get().into());
                node.approval = Some(name.clone());
                node.values.plain.timeout = timeout.try_into().ok().filter(|seconds| *seconds > 0);
                node.required_approvals = settings.required_approvals.filter(|count| *count > 1);
                node.on_timeout = settings.on_timeout.clone().filter(|action| action == "approve");
            }
            Target::Template(id) => {
                let Some(Template { kind, .. }) = self.snapshot.templates.get(id) else { return };
                let key = match kind {
                    RunKind::WorkflowJob => &mut node.workflow,
                    RunKind::ProjectUpdate => &mut node.project,
                    RunKind::InventoryUpdate => &mut node.inventory_source,
                    RunKind::SystemJob => &mut node.system_job,
                    _ => &mut node.job_template,
                };
                *key = self.names.of(Family::Template(*kind), *id);
            }
        }
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// On a workflow or a node these values mean something, since they override a job template's.
fn drop_job_defaults(values: &mut PlainValues) {
    for text in
        [&mut values.limit, &mut values.scm_branch, &mut values.job_tags, &mut values.skip_tags]
    {
        text.take_if(|text| text.is_empty());
    }
    values.job_type.take_if(|job_type| job_type == "run");
    values.verbosity.take_if(|level| *level == 0);
    values.diff_mode.take_if(|is_on| !*is_on);
    values.forks.take_if(|forks| *forks == 0);
    values.job_slice_count.take_if(|count| *count <= 1);
    values.timeout.take_if(|seconds| *seconds == 0);
}

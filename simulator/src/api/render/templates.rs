//! Templates of every kind, their launch forms and their surveys.

use serde_json::{Value, json};

use super::roles::object_roles;
use super::votes::voting_rules;
use super::{LONG_AGO, revision};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::model::output::PLAYBOOK;
use crate::model::run::Status;
use crate::scenario::catalog::{Family, Node, Role, Template, by_id};
use crate::scenario::format::LaunchType;
use crate::scenario::survey::ENCRYPTED;
use crate::scenario::values::Prompt::{self, *};
use crate::text::python_json;
use crate::types::Kind;

const JOB_VALUES: [Prompt; 10] =
    [JobType, ScmBranch, Forks, Limit, Verbosity, Tags, SkipTags, Timeout, DiffMode, SliceCount];
const WORKFLOW_VALUES: [Prompt; 4] = [Limit, ScmBranch, Tags, SkipTags];

pub fn scm_options(json: &mut Json, manual: bool, branch: &str) {
    json.put("scm_branch", branch);
    json.put("scm_type", if manual { "" } else { "git" });
    json.put("scm_url", if manual { "" } else { "https://git.example.com/playbooks.git" });
    json.fixed(r#""local_path":"playbooks","scm_refspec":"","scm_clean":false"#);
    json.fixed(r#""scm_track_submodules":false,"scm_delete_on_update":false,"credential":null,"timeout":0"#);
}

impl View<'_> {
    pub(super) fn template(&self, json: &mut Json, it: &Template) {
        let (world, id) = (self.world, it.object.id);
        let times = [LONG_AGO, it.modified.unwrap_or(LONG_AGO)];
        let url = self.dated_head(
            json,
            Model::Template(Some(it.kind)),
            id,
            it.kind.names().template_type,
            times,
        );
        json.nested("related", |json| self.template_links(json, it, &url));
        json.nested("summary_fields", |json| self.template_summaries(json, it));
        let history = world.history.get(&id);
        let last = history.and_then(|it| world.runs.get(&it.last_finished?));
        let update = world.last_update(it).filter(|_| it.kind == Kind::ProjectUpdate);
        let last_end = last.and_then(|run| run.finished).or(update.map(|_| LONG_AGO));
        let last_end = last_end.map(|time| world.stamp(time));
        let last_status = last.map(|run| run.status).or(update);
        let last_failed = last_status.is_some_and(Status::is_failure);
        let idle = match it.kind {
            Kind::ProjectUpdate | Kind::SystemJob => "ok",
            _ => "never updated",
        };
        json.put("name", &it.object.name);
        // A project shows the update that is under way, unless that is a job's own.
        let updates = (it.kind == Kind::ProjectUpdate).then(|| world.runs.values());
        let current = updates.into_iter().flatten().find(|run| {
            run.launch.template == Some(id)
                && run.is_active()
                && run.launch.launch_type != LaunchType::Sync
        });
        json.put(
            "status",
            current.map(|run| run.status).or(last_status).map_or(idle, Status::name),
        );
        json.put("last_job_run", &last_end);
        json.put("last_job_failed", last_failed);
        json.put("description", &it.description);
        json.fixed(r#""next_job_run":null"#);
        if matches!(it.kind, Kind::Job | Kind::Workflow | Kind::ProjectUpdate) {
            json.put("organization", it.object.organization);
        }
        if matches!(it.kind, Kind::Job | Kind::Workflow) {
            asks(json, it);
            json.put("inventory", it.values.id(Inventory));
            json.put("extra_vars", vars_as_yaml(it));
            json.put("allow_simultaneous", it.allow_simultaneous);
            json.fixed(r#""webhook_service":"","webhook_credential":null"#);
        }
        if matches!(it.kind, Kind::ProjectUpdate | Kind::InventoryUpdate) {
            json.put("last_updated", &last_end);
            json.put("last_update_failed", last_failed);
        }
        if !matches!(it.kind, Kind::Workflow | Kind::ProjectUpdate) {
            json.put("execution_environment", it.values.id(ExecutionEnvironment));
        }
        match it.kind {
            Kind::Job => {
                self.launch_values(json, it.kind, &it.values, &JOB_VALUES);
                json.put("project", it.project);
                json.put("playbook", PLAYBOOK);
                if world.is_ascender() {
                    json.put("job_slice_pinned_hosts", "");
                }
                json.fixed(r#""force_handlers":false,"start_at_task":"","use_fact_cache":false,"host_config_key":"""#);
                json.fixed(r#""become_enabled":false,"custom_virtualenv":null,"prevent_instance_group_fallback":false"#);
            }
            Kind::Workflow => self.launch_values(json, it.kind, &it.values, &WORKFLOW_VALUES),
            Kind::ProjectUpdate => {
                scm_options(json, it.scm.manual, &it.scm.branch);
                json.put("scm_update_on_launch", it.scm.update_on_launch);
                let current = world.revision(it).map(|number| revision(id, number));
                json.put("scm_revision", current.unwrap_or_default());
                json.put("allow_override", !it.scm.manual);
                json.fixed(r#""scm_update_cache_timeout":0,"custom_virtualenv":null"#);
                json.fixed(r#""default_environment":null,"signature_validation_credential":null"#);
            }
            Kind::InventoryUpdate => {
                json.put("inventory", it.values.id(Inventory));
                json.put("source_project", it.project);
                let is_constructed = self.source_options(json, it.values.id(Inventory));
                json.put("update_on_launch", is_constructed || it.scm.update_on_launch);
                json.put("update_cache_timeout", 0_u64);
            }
            Kind::SystemJob => json.put("job_type", it.values.text(JobType)),
            Kind::Approval | Kind::AdHoc => json.put("timeout", it.gate.timeout),
        }
        if it.kind == Kind::Approval && world.is_ascender() {
            json.put("context_template", &it.gate.context_template);
            voting_rules(json, &it.gate);
        }
    }

    fn template_links(&self, json: &mut Json, it: &Template, url: &str) {
        self.link(json, "inventory", Model::Named(Family::Inventory), it.values.id(Inventory));
        let below: &[&str] = match it.kind {
            Kind::Job => &[
                "labels",
                "credentials",
                "instance_groups",
                "jobs",
                "slice_workflow_jobs",
                "launch",
                "survey_spec",
            ],
            Kind::Workflow => {
                &["labels", "workflow_jobs", "workflow_nodes", "launch", "survey_spec"]
            }
            Kind::ProjectUpdate => &["update", "project_updates"],
            Kind::InventoryUpdate => &["update", "inventory_updates"],
            Kind::SystemJob => &["launch", "jobs"],
            Kind::Approval | Kind::AdHoc => &[],
        };
        json.links(url, below);
    }

    fn template_summaries(&self, json: &mut Json, it: &Template) {
        self.summary(json, "organization", Family::Organization, it.object.organization);
        self.summary(json, "inventory", Family::Inventory, it.values.id(Inventory));
        let history = self.world.history.get(&it.object.id);
        if let Some(run) = history.and_then(|it| self.world.runs.get(&it.last_finished?)) {
            json.nested("last_job", |json| {
                json.put("id", run.id);
                json.put("status", run.status.name());
                json.put("failed", run.status.is_failure());
            });
        }
        let environment = it.values.id(ExecutionEnvironment);
        self.summary(json, "execution_environment", Family::ExecutionEnvironment, environment);
        if it.kind != Kind::SystemJob {
            let lacks_inventory = it.kind == Kind::Job
                && it.values.id(Inventory).is_none()
                && !it.asks.contains(&Inventory);
            let is_usable = self.can_write && !lacks_inventory && !it.scm.manual;
            json.nested("user_capabilities", |json| {
                let is_admin = self.world.has_role(self.user, Role::Admin, Some(it.object.id));
                json.put("edit", self.can_write && is_admin);
                if it.kind == Kind::Workflow {
                    let organization = it.object.organization;
                    let may_make =
                        self.user.has(Role::WorkflowAdmin, Family::Organization, organization);
                    json.put("copy", self.can_write && may_make);
                }
                json.put("start", is_usable && self.world.may_start(self.user, it))
            });
        }
        if matches!(it.kind, Kind::Job | Kind::Workflow) {
            self.label_summary(json, &it.values);
        }
        if it.kind == Kind::Workflow {
            object_roles(json, it.object.id);
        }
        if it.kind == Kind::Job {
            self.project_summary(json, it.project);
            self.credential_summary(json, &it.values);
        }
    }

    /// What `GET launch/` says that a launch needs and may change.
    pub fn launch_form(&self, it: &Template) -> String {
        Json::object(|json| {
            if it.kind == Kind::SystemJob {
                return;
            }
            let required = it.survey.iter().filter(|question| question.required);
            let required: Vec<_> = required.map(|question| &question.variable).collect();
            let passwords = self.world.catalog.passwords_needed(&it.values);
            let never_asks = it.kind == Kind::Workflow || it.asks.is_empty();
            json.put(
                "can_start_without_user_input",
                never_asks && required.is_empty() && passwords.is_empty(),
            );
            asks(json, it);
            json.put("variables_needed_to_start", required);
            let data = format!("{}_data", it.kind.names().template_type);
            self.summary(json, &data, Family::Template, Some(it.object.id));
            json.nested("defaults", |json| self.launch_defaults(json, it));
            if it.kind == Kind::Job {
                json.put("passwords_needed_to_start", passwords);
                json.put("credential_needed_to_start", false);
                json.put("inventory_needed_to_start", it.values.id(Inventory).is_none());
                return;
            }
            let nodes = |keep: &dyn Fn(&Node) -> bool| -> Vec<_> {
                it.nodes.iter().filter(|node| keep(node)).map(|node| node.id).collect()
            };
            let is_rejected = |node: &Node| {
                let sorted = self.world.template(node.template).map(|it| it.sort(&node.values));
                sorted.is_some_and(|it| !it.unprompted.to_json().is_empty())
            };
            json.put("node_templates_missing", nodes(&|node| node.template.is_none()));
            json.put("node_prompts_rejected", nodes(&is_rejected));
        })
    }

    fn launch_defaults(&self, json: &mut Json, it: &Template) {
        let named = |json: &mut Json, family, id: Option<u64>| {
            json.put("id", id);
            json.put("name", id.and_then(|id| self.object(family, id)).map(|it| &it.name));
        };
        json.nested("inventory", |json| named(json, Family::Inventory, it.values.id(Inventory)));
        json.put("extra_vars", vars_as_yaml(it));
        // AWX leaves out labels and credentials where there are none.
        let (labels, credentials) = (it.values.ids(Labels), it.values.ids(Credentials));
        if !labels.is_empty() {
            json.objects("labels", labels, |json, id| named(json, Family::Label, Some(id)));
        }
        if it.kind == Kind::Workflow {
            return self.launch_values(json, it.kind, &it.values, &WORKFLOW_VALUES);
        }
        self.launch_values(json, it.kind, &it.values, &JOB_VALUES);
        if !credentials.is_empty() {
            let credentials =
                credentials.into_iter().filter_map(|id| by_id(&self.world.catalog.credentials, id));
            json.objects("credentials", credentials, |json, it| {
                named(json, Family::Credential, Some(it.object.id));
                json.put("credential_type", it.type_id);
                json.put("passwords_needed", &it.passwords_needed);
                if it.kind == "vault" {
                    json.put("vault_id", &it.vault_id);
                }
            });
        }
        json.nested("execution_environment", |json| {
            if let Some(id) = it.values.id(ExecutionEnvironment) {
                named(json, Family::ExecutionEnvironment, Some(id));
            }
        });
        json.fixed(r#""instance_groups":[]"#);
    }

    pub fn survey_spec(&self, it: &Template) -> Value {
        let questions = it.disabled_survey.as_ref().unwrap_or(&it.survey);
        let spec = questions.iter().map(|question| {
            let hidden = question.is_secret() && question.default.is_some();
            let mut entry = json!({
                "variable": question.variable,
                "question_name": question.variable,
                "question_description": "",
                "type": question.kind,
                "required": question.required,
                "default": if hidden { ENCRYPTED.into() } else { question.default_answer() },
                "min": question.min,
                "max": question.max,
                "choices": Some(&question.choices).filter(|choices| !choices.is_empty()),
            });
            if let Value::Object(fields) = &mut entry {
                fields.retain(|_, value| !value.is_null());
            }
            entry
        });
        match questions.is_empty() {
            true => json!({}),
            false => json!({"name": "", "description": "", "spec": spec.collect::<Value>()}),
        }
    }
}

fn asks(json: &mut Json, it: &Template) {
    for prompt in Prompt::of(it.kind) {
        json.put(&format!("ask_{}_on_launch", prompt.ask_name()), it.asks.contains(prompt));
    }
    json.put("survey_enabled", it.is_survey_enabled());
}

/// A template keeps its variables as its author typed them, which is mostly YAML.
fn vars_as_yaml(it: &Template) -> String {
    if let Some(text) = &it.vars_text {
        return text.clone();
    }
    let lines = it
        .values
        .vars
        .iter()
        .map(|(name, value)| format!("{}: {value}", python_json(&name.as_str().into())));
    lines.collect::<Vec<_>>().join("\n")
}

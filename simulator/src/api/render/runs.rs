//! Runs of every kind.

use serde_json::{Value, json};

use super::templates::scm_options;
use super::{Form, NODE, brief, revision};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::api::stdout::size_notice;
use crate::model::events::HostStats;
use crate::model::output::PLAYBOOK;
use crate::model::run::Run;
use crate::scenario::catalog::{Family, Template};
use crate::scenario::format::LaunchType;
use crate::scenario::values::Prompt::{self, *};
use crate::text::python_json;
use crate::time::{SECOND, to_seconds};
use crate::types::{Kind, Vars};

const WEBHOOK: &str = r#""webhook_service":"","webhook_credential":null,"webhook_guid":"""#;

impl View<'_> {
    pub(super) fn run(&self, json: &mut Json, run: &Run, form: Form) {
        let (world, kind) = (self.world, run.kind);
        let template = world.template(run.launch.template);
        let url = self.head(json, Model::Run(Some(kind)), run.id, run.shown_type(), run.created);
        json.nested("related", |json| self.run_links(json, run, template, &url));
        json.nested("summary_fields", |json| self.run_summaries(json, run, template));
        json.put("name", &run.launch.name);
        if kind != Kind::AdHoc {
            json.put("description", &run.launch.description);
            json.put("unified_job_template", run.launch.template);
        }
        json.put("launch_type", run.launch.launch_type.name());
        json.put("status", run.status.name());
        json.put("failed", run.status.is_failure());
        for (key, time) in
            [("started", run.started), ("finished", run.finished), ("canceled_on", run.canceled_on)]
        {
            json.put(key, time.map(|time| world.stamp(time)));
        }
        json.put("elapsed", to_seconds(run.elapsed(world.now)));
        json.put("job_explanation", &run.explanation);
        json.nested("launched_by", |json| self.launched_by(json, run));
        json.fixed(r#""work_unit_id":null"#);
        let is_placed = run.started.is_some() && kind.executes();
        if kind != Kind::Workflow {
            json.put(
                "execution_environment",
                run.values.id(ExecutionEnvironment).or(is_placed.then_some(1)),
            );
        }
        if kind.executes() {
            json.put("execution_node", if is_placed { NODE } else { "" });
        }
        if matches!(kind, Kind::Job | Kind::InventoryUpdate | Kind::AdHoc) {
            json.put("controller_node", if is_placed { NODE } else { "" });
        }
        if matches!(kind, Kind::Job | Kind::InventoryUpdate) {
            let chosen = run.values.ids(InstanceGroups).first().copied();
            json.put("instance_group", is_placed.then(|| chosen.unwrap_or(1)));
        }
        self.own_fields(json, run, template, form);
        let is_new_command = kind == Kind::AdHoc && !run.launch.is_relaunch;
        if form == Form::Detail || (form == Form::Created && !is_new_command) {
            json.fixed(r#""job_args":"","job_cwd":"","job_env":{}"#);
            json.put("result_traceback", &run.traceback);
            if kind != Kind::Workflow {
                json.put("event_processing_finished", run.event_processing_finished(world.now));
            }
        }
        if form == Form::Detail {
            self.counts(json, run);
        }
    }

    fn own_fields(&self, json: &mut Json, run: &Run, template: Option<&Template>, form: Form) {
        let (world, id) = (self.world, run.launch.template);
        let values = |json: &mut Json, prompts: &[Prompt]| {
            self.launch_values(json, run.launch.kind, &run.values, prompts)
        };
        let simultaneous = run.launch.is_part() || template.is_none_or(|it| it.allow_simultaneous);
        match run.kind {
            Kind::Job => {
                values(
                    json,
                    &[
                        JobType, Inventory, ScmBranch, Forks, Limit, Verbosity, Tags, SkipTags,
                        Timeout, DiffMode,
                    ],
                );
                self.variables(json, run);
                json.put("project", template.and_then(|it| it.project));
                json.put("playbook", PLAYBOOK);
                json.put("organization", run.launch.organization);
                json.put("job_template", id);
                json.put("passwords_needed_to_start", world.catalog.passwords_needed(&run.values));
                json.put("allow_simultaneous", simultaneous);
                self.artifacts(json, run);
                if world.is_ascender() {
                    json.put("job_slice_pinned_hosts", "");
                }
                let (number, count) = run.launch.slice.unwrap_or((0, 1));
                json.put("job_slice_number", number);
                json.put("job_slice_count", count);
                json.fixed(r#""force_handlers":false,"start_at_task":"","use_fact_cache":false"#);
                let fetched = template.and_then(|it| it.project).zip(run.revision);
                json.put(
                    "scm_revision",
                    fetched.map(|(id, it)| revision(id, it)).unwrap_or_default(),
                );
                json.fixed(WEBHOOK);
            }
            Kind::Workflow => {
                values(json, &[Inventory, Limit, ScmBranch, Tags, SkipTags]);
                self.variables(json, run);
                json.put("workflow_job_template", id.filter(|_| !run.is_sliced()));
                json.put("job_template", id.filter(|_| run.is_sliced()));
                json.put("is_sliced_job", run.is_sliced());
                json.put("allow_simultaneous", simultaneous);
                json.fixed(WEBHOOK);
            }
            Kind::Approval => {
                let timeout = template
                    .map(|it| it.gate.timeout as i64)
                    .filter(|it| *it > 0 && run.is_active());
                json.put(
                    "can_approve_or_deny",
                    run.is_active() && world.may_decide(self.user, run),
                );
                json.put(
                    "approval_expiration",
                    timeout.map(|it| world.stamp(run.created + it * SECOND)),
                );
                json.put("timed_out", run.timed_out);
                if let Some(template) = template.filter(|_| world.is_ascender()) {
                    self.vote_counts(json, run, &template.gate, form);
                }
            }
            Kind::ProjectUpdate => {
                scm_options(json, false, template.map_or("", |it| &it.scm.branch));
                json.put(
                    "scm_revision",
                    id.zip(run.revision).map(|(id, it)| revision(id, it)).unwrap_or_default(),
                );
                json.put("project", id);
                json.fixed(r#""job_type":"check","job_tags":"update_git""#);
            }
            Kind::InventoryUpdate => {
                values(json, &[Inventory]);
                json.put("inventory_source", id);
                self.source_options(json, run.values.id(Inventory));
                json.fixed(r#""license_error":false,"org_host_limit_error":false,"source_project_update":null,"scm_revision":"""#);
                if form != Form::Row {
                    json.put(
                        "source_project",
                        template.and_then(|it| it.project).filter(|_| run.started.is_some()),
                    );
                }
            }
            Kind::AdHoc => {
                values(json, &[JobType, Inventory, Limit, Forks, Verbosity, DiffMode]);
                self.variables(json, run);
                json.put("credential", run.values.ids(Credentials).first());
                json.put("module_name", &run.launch.name);
                json.put("module_args", &run.launch.module_args);
                json.put("become_enabled", run.launch.become_enabled);
            }
            Kind::SystemJob => {
                values(json, &[JobType]);
                self.variables(json, run);
                json.put("system_job_template", id);
                let notice = size_notice(run, world.now);
                json.put("result_stdout", notice.unwrap_or_else(|| run.stdout(world.now)));
            }
        }
    }

    fn variables(&self, json: &mut Json, run: &Run) {
        match run.values.vars.is_empty() && run.launch.template.is_none() {
            _ if self.left_out.variables => {}
            true => json.put("extra_vars", ""),
            false => json.put("extra_vars", python_json(&run.shown_vars().into())),
        }
    }

    fn artifacts(&self, json: &mut Json, job: &Run) {
        match job.completed && job.behavior.no_log_artifacts {
            _ if self.left_out.artifacts => {}
            true => json.put("artifacts", "$hidden due to Ansible no_log flag$"),
            false => json.put("artifacts", Value::from(self.world.artifacts(job))),
        }
    }

    fn counts(&self, json: &mut Json, run: &Run) {
        let now = self.world.now;
        if matches!(run.kind, Kind::Job | Kind::ProjectUpdate | Kind::AdHoc) {
            json.put("host_status_counts", run.host_stats(now).map(host_status_counts));
        }
        if matches!(run.kind, Kind::Job | Kind::ProjectUpdate) {
            let count = |name| run.saved_events(now).filter(|event| event.name == name).count();
            json.nested("playbook_counts", |json| {
                json.put("play_count", count("playbook_on_play_start"));
                json.put("task_count", count("playbook_on_task_start"));
            });
        }
        if run.kind == Kind::Job && !self.world.is_ascender() {
            json.fixed(r#""custom_virtualenv":null"#);
        }
    }

    fn launched_by(&self, json: &mut Json, run: &Run) {
        let first = &self.world.ancestors(run).last().unwrap_or(run).launch;
        let is_personal = matches!(first.launch_type, LaunchType::Manual | LaunchType::Relaunch);
        if let Some(user) = self.world.user(first.user).filter(|_| is_personal) {
            json.put("id", user.id);
            json.put("name", &user.name);
            json.put("type", "user");
            json.put("url", self.url(Model::User, user.id));
        }
    }

    fn run_links(&self, json: &mut Json, run: &Run, template: Option<&Template>, url: &str) {
        self.link(json, "created_by", Model::User, Some(run.launch.user));
        self.link(json, "approved_or_denied_by", Model::User, run.decided_by);
        self.link(json, "inventory", Model::Named(Family::Inventory), run.values.id(Inventory));
        self.link(
            json,
            "project_update",
            Model::Run(Some(Kind::ProjectUpdate)),
            run.project_update,
        );
        let workflow = self.world.node_of(run).map(|node| node.workflow);
        self.link(json, "source_workflow_job", Model::Run(Some(Kind::Workflow)), workflow);
        if let Some(template) = template {
            let url = self.template_url(template);
            json.put("unified_job_template", &url);
            json.put(template.kind.names().template_type, &url);
        }
        let below: &[&str] = match run.kind {
            Kind::Job => &[
                "labels",
                "credentials",
                "stdout",
                "job_events",
                "job_host_summaries",
                "cancel",
                "relaunch",
            ],
            Kind::Workflow => &["labels", "workflow_nodes", "cancel", "relaunch"],
            Kind::Approval if self.world.is_ascender() => &["approve", "deny", "votes"],
            Kind::Approval => &["approve", "deny"],
            Kind::ProjectUpdate => &["stdout", "events", "cancel"],
            Kind::InventoryUpdate => &["credentials", "stdout", "events", "cancel"],
            Kind::AdHoc => &["stdout", "events", "cancel", "relaunch"],
            Kind::SystemJob => &["events", "cancel"],
        };
        json.links(url, below);
    }

    fn run_summaries(&self, json: &mut Json, run: &Run, template: Option<&Template>) {
        let world = self.world;
        if run.kind != Kind::AdHoc {
            self.summary(json, "organization", Family::Organization, run.launch.organization);
        }
        self.summary(json, "inventory", Family::Inventory, run.values.id(Inventory));
        self.template_summary(json, template, run.launch.unknown_type.as_deref(), false);
        if let Some(template) = template {
            json.nested(template.kind.names().template_type, |json| {
                brief(json, template.object.id, &template.object.name);
                if run.kind == Kind::Approval {
                    json.put("timeout", template.gate.timeout);
                }
            });
        }
        self.user_summary(json, "created_by", Some(run.launch.user));
        self.user_summary(json, "approved_or_denied_by", run.decided_by);
        json.nested("user_capabilities", |json| {
            json.put("delete", self.can_write && world.may_administer(self.user, run));
            json.put("start", self.can_write && world.shows_start(self.user, run));
        });
        if matches!(run.kind, Kind::Job | Kind::Workflow) {
            self.label_summary(json, &run.values);
        }
        if run.kind == Kind::Job {
            self.project_summary(json, template.and_then(|it| it.project));
            self.credential_summary(json, &run.values);
        }
        if let Some(update) = run.project_update.and_then(|id| world.run(id)) {
            json.nested("project_update", |json| self.run_summary(json, update));
        }
        let Some(workflow) = world.ancestors(run).next() else { return };
        if world.is_replaced(run) {
            json.fixed(r#""source_workflow_job":{}"#);
        } else {
            json.nested("source_workflow_job", |json| self.run_summary(json, workflow));
        }
        if run.kind == Kind::Approval {
            json.nested("workflow_job", |json| brief(json, workflow.id, &workflow.launch.name));
            self.summary(json, "workflow_job_template", Family::Template, workflow.launch.template);
        }
        let outermost = world.ancestors(run).last().unwrap_or(workflow);
        json.nested("ancestor_job", |json| {
            json.put("id", outermost.id);
            json.put("name", &outermost.launch.name);
            json.put("type", "workflow_job");
            json.put("url", self.run_url(outermost));
        });
    }
}

/// Each host counts once, under the worst thing that happened to it.
fn host_status_counts(hosts: &[HostStats]) -> Value {
    let mut counts = Vars::new();
    for it in hosts {
        let ranked =
            [("dark", it.dark), ("failures", it.failures), ("changed", it.changed), ("ok", it.ok)];
        let status =
            ranked.into_iter().find(|(_, count)| *count > 0).map_or("skipped", |(key, _)| key);
        let count = counts.entry(status).or_insert(json!(0));
        *count = json!(count.as_u64().unwrap_or(0) + 1);
    }
    counts.into()
}

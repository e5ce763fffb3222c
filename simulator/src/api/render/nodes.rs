//! The nodes of workflow templates and workflow jobs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{LONG_AGO, described};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::model::records::JobNode;
use crate::scenario::catalog::{Edge, Family, Node};
use crate::scenario::format::Trigger;
use crate::scenario::survey::ENCRYPTED;
use crate::scenario::values::Prompt::*;
use crate::time::to_seconds;
use crate::types::{Id, Kind};

impl View<'_> {
    pub(super) fn job_node(&self, json: &mut Json, node: &JobNode) {
        let Some(workflow) = self.world.run(node.workflow) else { return };
        let job = node.job.and_then(|id| self.world.run(id));
        let url = self.head(json, Model::JobNode, node.id, "workflow_job_node", workflow.created);
        json.nested("related", |json| {
            self.node_links(json, &node.spec, &url);
            json.put("workflow_job", self.run_url(workflow));
            if let Some(job) = job {
                json.put("job", self.run_url(job));
            }
        });
        json.nested("summary_fields", |json| {
            json.nested("workflow_job", |json| {
                described(json, workflow.id, &workflow.launch.name, &workflow.launch.description)
            });
            self.template_summary(
                json,
                self.world.template(node.spec.template),
                node.spec.unknown_type.as_deref(),
                false,
            );
            let Some(job) = job else { return };
            json.nested("job", |json| {
                self.run_summary(json, job);
                json.put("type", job.shown_type());
                if job.kind == Kind::Approval {
                    json.put("timed_out", job.timed_out);
                }
            });
        });
        json.put("job", job.map(|job| job.id));
        json.put("workflow_job", workflow.id);
        json.put("do_not_run", node.do_not_run);
        if self.world.is_ascender() {
            let retried = node.retried_jobs.iter().filter(|id| self.world.run(**id).is_some());
            json.put("prior_run_succeeded", node.prior_elapsed.is_some());
            json.put("prior_run_elapsed", node.prior_elapsed.map(to_seconds));
            json.put("retry_attempts", node.retry_attempts);
            json.put("retried_jobs", retried.collect::<Vec<_>>());
        }
        self.node_fields(json, &node.spec, &|position| node.first + position as Id);
    }

    pub(super) fn template_node(&self, json: &mut Json, node: &Node) {
        let url = self.head(
            json,
            Model::TemplateNode,
            node.id,
            "workflow_job_template_node",
            node.made.unwrap_or(LONG_AGO),
        );
        let workflow = self.world.template(Some(node.workflow));
        json.nested("related", |json| {
            self.node_links(json, node, &url);
            json.put("workflow_job_template", workflow.map(|it| self.template_url(it)));
        });
        json.nested("summary_fields", |json| {
            self.summary(json, "workflow_job_template", Family::Template, Some(node.workflow));
            self.summary(json, "inventory", Family::Inventory, node.values.id(Inventory));
            let environment = node.values.id(ExecutionEnvironment);
            self.summary(json, "execution_environment", Family::ExecutionEnvironment, environment);
            self.template_summary(
                json,
                self.world.template(node.template),
                node.unknown_type.as_deref(),
                true,
            );
        });
        json.put("workflow_job_template", node.workflow);
        let sibling = |position| workflow.and_then(|it| it.nodes.get(position));
        self.node_fields(json, node, &|position: usize| {
            sibling(position).map_or(0, |it: &Arc<Node>| it.id)
        });
    }

    fn node_links(&self, json: &mut Json, node: &Node, url: &str) {
        json.links(
            url,
            &[
                "labels",
                "credentials",
                "instance_groups",
                "success_nodes",
                "failure_nodes",
                "always_nodes",
            ],
        );
        if self.world.is_ascender() {
            json.links(url, &["condition_nodes"]);
        }
        if let Some(template) = self.world.template(node.template) {
            json.put("unified_job_template", self.template_url(template));
        }
    }

    /// `id_at` gives the id of the node at a position in the workflow.
    fn node_fields(&self, json: &mut Json, node: &Node, id_at: &dyn Fn(usize) -> Id) {
        let mut vars = node.values.vars.clone();
        let questions = self.world.template(node.template).into_iter().flat_map(|it| &it.survey);
        for question in questions.filter(|question| question.is_secret()) {
            vars.entry(&question.variable).and_modify(|answer| *answer = ENCRYPTED.into());
        }
        json.put("extra_data", Value::from(vars));
        for prompt in [
            Inventory,
            ScmBranch,
            JobType,
            Tags,
            SkipTags,
            Limit,
            DiffMode,
            Verbosity,
            ExecutionEnvironment,
            Forks,
            SliceCount,
            Timeout,
        ] {
            json.put(prompt.field(), node.values.fields.get(&prompt));
        }
        json.put("unified_job_template", node.template);
        for (key, trigger) in [
            ("success_nodes", Trigger::Success),
            ("failure_nodes", Trigger::Failure),
            ("always_nodes", Trigger::Always),
        ] {
            let along = node.children.iter().filter(|(kind, _)| *kind == Edge::Plain(trigger));
            json.put(key, along.map(|(_, position)| id_at(*position)).collect::<Vec<_>>());
        }
        if self.world.is_ascender() {
            conditions(json, node, id_at);
            json.put("max_retries", node.max_retries);
        }
        json.put("all_parents_must_converge", node.all_parents_must_converge);
        json.put("identifier", &node.identifier);
    }
}

fn conditions(json: &mut Json, node: &Node, id_at: &dyn Fn(usize) -> Id) {
    let edges = node.children.iter().filter_map(|(edge, position)| match edge {
        Edge::Condition(at) => Some((id_at(*position), node.conditions.get(*at)?)),
        Edge::Plain(_) => None,
    });
    json.put("condition_nodes", edges.clone().map(|(child, _)| child).collect::<Vec<_>>());
    json.objects("condition_edges", edges, |json, (child, condition)| {
        json.put("id", child);
        json.put("trigger", json!(condition.trigger));
        json.put("artifact_key", &condition.artifact_key);
        json.put("operator", json!(condition.operator));
        json.put("expected_value", &condition.expected_value);
    });
}

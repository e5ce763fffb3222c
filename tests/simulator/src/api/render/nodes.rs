//! The nodes of workflow templates and workflow jobs.

use serde_json::Value;

use super::{LONG_AGO, brief};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::model::run::Kind;
use crate::model::values::Prompt::*;
use crate::model::workflow::JobNode;
use crate::scenario::catalog::{Edge, Family, Id, Node};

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
            json.nested("workflow_job", |json| brief(json, workflow.id, &workflow.launch.name));
            self.template_summary(json, self.world.template(node.spec.template), false);
            let Some(job) = job else { return };
            json.nested("job", |json| {
                self.run_summary(json, job);
                json.put("type", job.kind.names().run_type);
                if job.kind == Kind::Approval {
                    json.put("timed_out", job.timed_out);
                }
            });
        });
        json.put("job", job.map(|job| job.id));
        json.put("workflow_job", workflow.id);
        json.put("do_not_run", node.do_not_run);
        self.node_fields(json, &node.spec, node.first);
    }

    pub(super) fn template_node(&self, json: &mut Json, node: &Node) {
        let url =
            self.head(json, Model::TemplateNode, node.id, "workflow_job_template_node", LONG_AGO);
        let workflow = self.world.template(Some(node.workflow));
        json.nested("related", |json| {
            self.node_links(json, node, &url);
            json.put("workflow_job_template", workflow.map(|it| self.template_url(it)));
        });
        json.nested("summary_fields", |json| {
            self.summary(json, "workflow_job_template", Family::Template, Some(node.workflow));
            self.template_summary(json, self.world.template(node.template), true);
        });
        json.put("workflow_job_template", node.workflow);
        self.node_fields(
            json,
            node,
            workflow.and_then(|it| it.nodes.first()).map_or(0, |it| it.id),
        );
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
        if let Some(template) = self.world.template(node.template) {
            json.put("unified_job_template", self.template_url(template));
        }
    }

    /// `first` is the id of the workflow's first node.
    fn node_fields(&self, json: &mut Json, node: &Node, first: Id) {
        json.put("extra_data", Value::from(node.values.vars.clone()));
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
        for (key, edge) in [
            ("success_nodes", Edge::Success),
            ("failure_nodes", Edge::Failure),
            ("always_nodes", Edge::Always),
        ] {
            let along = node.children.iter().filter(|(kind, _)| *kind == edge);
            json.put(key, along.map(|(_, position)| first + *position as Id).collect::<Vec<_>>());
        }
        json.put("all_parents_must_converge", node.all_parents_must_converge);
        json.put("identifier", &node.identifier);
    }
}

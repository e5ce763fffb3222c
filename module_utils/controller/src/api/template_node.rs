//! A workflow's node as it is configured: what it starts, and with which values.

use std::borrow::Borrow;

use bide_json::Dict;
use serde::{Deserialize, de};
use serde_json::{Map, Value, json};

use super::edge::Edge;
use super::endpoint::Endpoint;
use super::kind::RunKind;
use super::members::Members;
use super::node::Node;
use super::node_urls::NODES;
use super::object::Object;
use super::prompt::Prompt;
use super::stored_values::StoredValues;
use super::template_kind::TemplateKind;
use super::time::is_modified_since;
use crate::variables;

/// A node of a workflow template, or a workflow job's copy of one.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct TemplateNode {
    pub node: Node,
    /// The workflow template that has it.
    pub workflow: Option<u64>,
    pub stored: StoredValues,
    /// The row, without its links and summaries.
    pub raw: Value,
}

/// Ascender's edge that is followed only if an artifact passes a test.
#[derive(Clone, Debug, Deserialize)]
pub struct Condition {
    /// The child node.
    pub id: u64,
    pub trigger: String,
    pub artifact_key: String,
    pub operator: String,
    pub expected_value: String,
}

impl TryFrom<Value> for TemplateNode {
    type Error = serde_json::Error;

    fn try_from(mut raw: Value) -> Result<Self, Self::Error> {
        let node = <Node as Deserialize>::deserialize(&raw)?;
        // Without both, it would pass for a node whose template was deleted.
        if node.template().is_none() && raw.get("unified_job_template").is_none() {
            return Err(de::Error::missing_field("unified_job_template"));
        }
        let stored = StoredValues::of(&raw)?;
        let workflow = raw.get("workflow_job_template").and_then(Value::as_u64);
        if let Some(fields) = raw.as_object_mut() {
            fields.retain(|name, _| name != "related" && name != "summary_fields");
            if let Some(inventory) = &stored.related.inventory {
                fields.entry(Prompt::INVENTORY.field).or_insert(inventory.id.into());
            }
        }
        Ok(Self { node, workflow, stored, raw })
    }
}

impl Borrow<Node> for TemplateNode {
    fn borrow(&self) -> &Node {
        &self.node
    }
}

impl TemplateNode {
    /// The workflow template that it starts, if it starts one.
    pub fn nested_workflow(&self) -> Option<u64> {
        self.node.template().filter(|it| it.kind == RunKind::WorkflowJob).map(|it| it.id)
    }

    /// Its own value, which is null unless it is set. None if the row does not show it.
    pub fn value(&self, prompt: Prompt) -> Option<&Value> {
        prompt.value_in(&self.raw)
    }

    /// None if they cannot be read.
    pub fn variables(&self) -> Option<Dict> {
        variables::read(self.raw.get("extra_data")?)
    }

    /// The node that a bulk launch makes of one of its `jobs`.
    pub fn of_bulk(position: usize, template: &Object, job: Map<String, Value>) -> Option<Self> {
        let kind = template.kinds_of_run().first()?;
        let mut row =
            Map::from_iter(Prompt::ALL.map(|prompt| (prompt.field.to_owned(), Value::Null)));
        let summary = json!({"id": template.id, "name": template.name, "unified_job_type": kind});
        row.extend(Edge::ALL.map(|edge| (edge.list().to_owned(), json!([]))));
        row.insert("id".to_owned(), position.into());
        row.insert("extra_data".to_owned(), json!({}));
        row.insert("summary_fields".to_owned(), json!({"unified_job_template": summary}));
        row.extend(job);
        Self::try_from(Value::from(row)).ok()
    }

    /// Those of a node that is made from a bulk launch's request. A stored node has a list of its own.
    pub fn given_credentials(&self) -> Option<Vec<u64>> {
        Some(Vec::deserialize(self.raw.get(Prompt::CREDENTIALS.field)?).unwrap_or_default())
    }

    /// The fields that are set, and of which bide.awx does not know what they do.
    pub fn unknown_fields(&self) -> Vec<&str> {
        const KNOWN: &str = "id type url created modified identifier extra_data job workflow_job workflow_job_template \
        unified_job_template success_nodes failure_nodes always_nodes condition_nodes condition_edges \
        all_parents_must_converge do_not_run prior_run_succeeded prior_run_elapsed max_retries retry_attempts retried_jobs";
        let is_known = |name: &str| {
            KNOWN.split(' ').chain(Prompt::ALL.map(|it| it.field)).any(|it| it == name)
        };
        let fields = self.raw.as_object().into_iter().flatten();
        let set = fields
            .filter(|(_, value)| !variables::is_blank(value) && **value != false && **value != 0);
        set.map(|(name, _)| name.as_str()).filter(|name| !is_known(name)).collect()
    }

    /// Its prompts and its retries, as far as they are set. None if the row does not show a prompt.
    pub fn settings(&self) -> Option<Map<String, Value>> {
        let prompts = Prompt::ALL.into_iter().filter(|it| !Prompt::LISTS.contains(it));
        let prompts = prompts.map(|it| Some((it.field.to_owned(), self.value(it)?.clone())));
        let mut settings: Map<_, _> = prompts.collect::<Option<_>>()?;
        settings.retain(|_, value| !value.is_null());
        settings.extend(
            self.max_retries().filter(|it| *it > 0).map(|it| ("max_retries".to_owned(), it.into())),
        );
        Some(settings)
    }

    /// Whether it was made or changed after that time. A change of its edges does not count.
    pub fn is_changed_since(&self, time: Option<&str>) -> bool {
        is_modified_since(&self.raw, time)
    }

    /// Whether the row has all that places the node in its graph.
    pub fn shows_place(&self) -> bool {
        let node = &self.node;
        node.has_edge_lists()
            && node.all_parents_must_converge.is_some()
            && !node.identifier.is_empty()
    }

    /// None on a controller that retries no node.
    pub fn max_retries(&self) -> Option<u64> {
        self.raw.get("max_retries")?.as_u64()
    }

    /// None on a controller that has no such edges, or does not show their tests.
    pub fn conditions(&self) -> Option<Vec<Condition>> {
        Vec::deserialize(self.raw.get("condition_edges")?).ok()
    }

    /// Its credentials, labels or instance groups.
    pub fn members(&self, prompt: Prompt) -> Members {
        let (collection, id) = (self.collection(), self.node.id);
        Members(Endpoint::new(format_args!("{collection}/{id}/{}", prompt.field)))
    }

    /// Nodes of templates and nodes of runs count their ids apart.
    pub fn key(&self) -> (&'static str, u64) {
        (self.collection(), self.node.id)
    }

    pub(crate) fn collection(&self) -> &'static str {
        if self.raw.get("type").is_some_and(|it| it == "workflow_job_node") {
            "workflow_job_nodes"
        } else {
            NODES
        }
    }
}

pub(crate) fn nodes_of(workflow: u64) -> Endpoint {
    TemplateKind::Workflow.below(workflow, "workflow_nodes")
}

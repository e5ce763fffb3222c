//! Templates and their nodes as they are configured, as opposed to their runs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::de::or_default;
use super::node::NodeTemplate;
use super::run::Named;

/// A job template, workflow, project, inventory source or system job template.
#[derive(Clone, Debug, Deserialize)]
pub struct TemplateDetail {
    pub name: String,
    /// JSON or YAML in a string.
    pub extra_vars: Option<Value>,
    pub survey_enabled: Option<bool>,
    pub allow_simultaneous: Option<bool>,
    /// On a project. Empty if it is a manual one.
    pub scm_type: Option<String>,
    /// On Ascender's job templates.
    pub job_slice_pinned_hosts: Option<String>,
    pub summary_fields: Related,
    #[serde(flatten)]
    pub ids: RelatedIds,
    #[serde(flatten)]
    pub values: PlainValues,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl TemplateDetail {
    /// A switch such as `ask_limit_on_launch`. None if the template has no such field.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.rest.get(name)?.as_bool()
    }
}

/// The launch values that name no other object, variables aside.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct PlainValues {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scm_branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_tags: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_tags: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verbosity: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_mode: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forks: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_slice_count: Option<u32>,
    /// Negative turns off the controller's own limit too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<i64>,
}

/// The summaries of related objects. They show even to a user who may not read those objects.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Related {
    pub organization: Option<Named>,
    pub inventory: Option<InventorySummary>,
    pub project: Option<ProjectSummary>,
    pub execution_environment: Option<Named>,
    pub unified_job_template: Option<NodeTemplate>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RelatedIds {
    inventory: Option<u64>,
    project: Option<u64>,
    execution_environment: Option<u64>,
    unified_job_template: Option<u64>,
}

impl Related {
    /// The related objects that have an id but no summary, and so must not pass for absent.
    pub fn lacking(&self, ids: &RelatedIds) -> impl Iterator<Item = &'static str> + use<> {
        [
            ("inventory", ids.inventory, self.inventory.is_none()),
            ("project", ids.project, self.project.is_none()),
            (
                "execution environment",
                ids.execution_environment,
                self.execution_environment.is_none(),
            ),
            ("template", ids.unified_job_template, self.unified_job_template.is_none()),
        ]
        .into_iter()
        .filter_map(|(name, id, is_lacking)| (id.is_some() && is_lacking).then_some(name))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct InventorySummary {
    pub id: u64,
    pub name: String,
    pub organization_id: Option<u64>,
    pub total_hosts: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ProjectSummary {
    pub id: u64,
    pub name: String,
    pub scm_type: Option<String>,
}

/// A node of a workflow template, with its prompts.
#[derive(Clone, Debug, Deserialize)]
pub struct TemplateNode {
    pub id: u64,
    pub identifier: String,
    pub success_nodes: Vec<u64>,
    pub failure_nodes: Vec<u64>,
    pub always_nodes: Vec<u64>,
    pub all_parents_must_converge: bool,
    /// These two are Ascender's.
    pub condition_edges: Option<Vec<Condition>>,
    pub max_retries: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    pub extra_data: Map<String, Value>,
    pub summary_fields: Related,
    #[serde(flatten)]
    pub ids: RelatedIds,
    #[serde(flatten)]
    pub values: PlainValues,
}

/// An edge that is followed only if an artifact passes a test.
#[derive(Clone, Debug, Deserialize)]
pub struct Condition {
    /// The child node.
    pub id: u64,
    pub trigger: String,
    pub artifact_key: String,
    pub operator: String,
    pub expected_value: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ApprovalTemplate {
    /// In seconds; 0 means none.
    pub timeout: u64,
    /// These two are on controllers that count votes.
    pub required_approvals: Option<u64>,
    pub on_timeout: Option<String>,
}

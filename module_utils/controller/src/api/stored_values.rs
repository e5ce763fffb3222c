//! The launch values that a template, a node or a run has.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::named::Named;
use super::node::NodeTemplate;
use super::object::Object;
use super::run::Run;

/// Variables aside.
#[derive(Clone, Debug, Default)]
pub struct StoredValues {
    pub plain: PlainValues,
    pub related: Related,
    /// The related objects that have an id but no summary, and so must not pass for absent.
    pub lacking: Vec<&'static str>,
}

impl StoredValues {
    pub(crate) fn of(row: &Value) -> Result<Self, serde_json::Error> {
        let related = row.get("summary_fields").map(Option::<Related>::deserialize).transpose()?;
        let related = related.flatten().unwrap_or_default();
        let lacking = [
            ("inventory", "inventory", related.inventory.is_none()),
            ("project", "project", related.project.is_none()),
            (
                "execution environment",
                "execution_environment",
                related.execution_environment.is_none(),
            ),
        ];
        let lacking = lacking.into_iter().filter_map(|(name, field, is_lacking)| {
            (is_lacking && row.get(field).is_some_and(Value::is_u64)).then_some(name)
        });
        Ok(Self { plain: PlainValues::deserialize(row)?, related, lacking: lacking.collect() })
    }
}

impl Run {
    /// Empty if they cannot be read.
    pub fn stored_values(&self) -> StoredValues {
        StoredValues::of(&self.raw).unwrap_or_default()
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
pub struct InventorySummary {
    pub id: u64,
    pub name: String,
    pub organization_id: Option<u64>,
    pub total_hosts: Option<u64>,
    has_inventory_sources: Option<bool>,
    kind: Option<String>,
}

impl Object {
    /// The row of an inventory, as its summary.
    pub fn as_inventory(&self) -> Option<InventorySummary> {
        InventorySummary::deserialize(&self.raw).ok()
    }
}

impl InventorySummary {
    /// A constructed inventory has one, which the controller does not count.
    pub fn may_have_sources(&self) -> bool {
        self.has_inventory_sources != Some(false) || self.kind.as_deref() == Some("constructed")
    }

    /// Whether its hosts are those of other inventories that pass a filter.
    pub fn is_smart(&self) -> bool {
        self.kind.as_deref() == Some("smart")
    }

    /// Whether a job on it becomes one job on each of its members.
    pub fn is_federated(&self) -> bool {
        self.kind.as_deref() == Some("federated")
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct ProjectSummary {
    pub id: u64,
    pub name: String,
    pub scm_type: Option<String>,
}

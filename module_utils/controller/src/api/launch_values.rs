//! What a run was launched with, or what a node will launch its job with.

use bide_json::Dict;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::named::Named;
use super::prompt::Prompt;
use crate::variables;

/// The values and related objects that a row shows.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Value")]
pub struct LaunchValues {
    /// The plain values, under their names in a launch request. Launches are compared by these.
    pub fields: Map<String, Value>,
    /// JSON or YAML in a string, or on a node an object.
    pub stored_variables: Option<Value>,
    pub credentials: Option<Vec<Named>>,
    pub labels: Option<FirstLabels>,
    /// The template, project or inventory source that it was started from.
    pub source: Option<u64>,
    /// Whether the row says that this was deleted, or that there never was one.
    pub lacks_source: bool,
    /// On a job, and on the workflow job of a sliced one.
    pub job_template: Option<u64>,
    pub organization: Option<u64>,
    pub inventory: Option<u64>,
    /// On an ad hoc command.
    pub credential: Option<u64>,
    /// Whether the controller says that this user may not start it again.
    pub is_start_denied: bool,
}

/// A run lists its first ten labels.
#[derive(Clone, Debug, Deserialize)]
pub struct FirstLabels {
    pub count: Option<usize>,
    pub results: Vec<Named>,
}

impl LaunchValues {
    /// What makes one job the same as another, variables and credentials aside.
    pub const OF_JOB: [&str; 12] = [
        "playbook",
        "job_type",
        "inventory",
        "limit",
        "scm_branch",
        "job_tags",
        "skip_tags",
        "verbosity",
        "diff_mode",
        "forks",
        "timeout",
        "job_slice_number",
    ];
    pub const OF_COMMAND: [&str; 10] = [
        "inventory",
        "credential",
        "module_name",
        "module_args",
        "job_type",
        "limit",
        "forks",
        "verbosity",
        "become_enabled",
        "diff_mode",
    ];
    /// What a workflow job hands to its nodes, where it wins over the nodes' own.
    pub const OF_WORKFLOW: [&str; 5] =
        ["inventory", "limit", "scm_branch", "job_tags", "skip_tags"];
    pub const OF_BULK: [&str; 6] =
        ["inventory", "limit", "scm_branch", "job_tags", "skip_tags", Self::DESCRIPTION];
    pub const NAME: &str = "name";
    pub const DESCRIPTION: &str = "description";
    pub const IDENTIFIER: &str = "identifier";
    pub const TEMPLATE: &str = "unified_job_template";
    /// What a node calls its variables.
    pub const NODE_VARIABLES: &str = "extra_data";
    const OTHERS: [&str; 5] =
        [Self::NAME, Self::DESCRIPTION, Self::IDENTIFIER, "project", Self::TEMPLATE];

    /// Those of [`Self::OF_WORKFLOW`].
    pub fn workflow_prompts() -> impl Iterator<Item = Prompt> {
        Prompt::ALL.into_iter().filter(|it| Self::OF_WORKFLOW.contains(&it.field))
    }

    pub fn of(row: &Value) -> Self {
        let summary = |name: &str| row.get("summary_fields")?.get(name);
        let id = |name: &str| row.get(name).or_else(|| summary(name)?.get("id"))?.as_u64();
        let source = match row.get("type").and_then(Value::as_str) {
            Some("job") => "job_template",
            Some("workflow_job") => "workflow_job_template",
            Some("project_update") => "project",
            Some("inventory_update") => "inventory_source",
            Some("system_job") => "system_job_template",
            _ => "unified_job_template",
        };
        let prompts = Prompt::ALL.map(|prompt| (prompt.field, prompt.value_in(row)));
        let others = Self::OF_JOB.iter().chain(&Self::OF_COMMAND).chain(&Self::OTHERS);
        let fields = prompts.into_iter().chain(others.map(|&name| (name, row.get(name))));
        let may_start = summary("user_capabilities").and_then(|may| may.get("start")?.as_bool());
        Self {
            fields: fields
                .filter_map(|(name, value)| Some((name.to_owned(), value?.clone())))
                .collect(),
            stored_variables: row.get("extra_vars").or(row.get("extra_data")).cloned(),
            credentials: summary("credentials").and_then(|it| Vec::deserialize(it).ok()),
            labels: summary("labels").and_then(|it| FirstLabels::deserialize(it).ok()),
            source: id(source).or_else(|| id("unified_job_template")),
            lacks_source: row.get(source).is_some_and(Value::is_null),
            job_template: id("job_template"),
            organization: id("organization"),
            inventory: id("inventory"),
            credential: id("credential"),
            is_start_denied: may_start == Some(false),
        }
    }

    /// None if they are not shown, or cannot be read.
    pub fn variables(&self) -> Option<Dict> {
        variables::read(self.stored_variables.as_ref()?)
    }

    pub fn value(&self, prompt: Prompt) -> Option<&Value> {
        self.fields.get(prompt.field)
    }

    /// A workflow job's template. None for a sliced job and a bulk launch, and once it is deleted.
    pub fn workflow_template(&self) -> Option<u64> {
        self.source.filter(|_| self.job_template.is_none())
    }

    /// Which of a job's project and inventory were deleted.
    pub fn deleted(&self) -> impl Iterator<Item = &'static str> {
        ["project", "inventory"]
            .into_iter()
            .filter(|name| self.fields.get(*name).is_some_and(Value::is_null))
    }
}

impl From<Value> for LaunchValues {
    fn from(row: Value) -> Self {
        Self::of(&row)
    }
}

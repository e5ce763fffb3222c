//! What a template can prompt for at launch.

use super::object::Object;
use serde_json::Value;

/// One thing that a template can prompt for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// Its name in a launch request, and on the run.
    pub field: &'static str,
    /// The template's switch for it.
    pub flag: &'static str,
}

impl Prompt {
    pub const INVENTORY: Self = Self::new("inventory", "ask_inventory_on_launch");
    pub const LIMIT: Self = Self::new("limit", "ask_limit_on_launch");
    pub const BRANCH: Self = Self::new("scm_branch", "ask_scm_branch_on_launch");
    pub const JOB_TYPE: Self = Self::new("job_type", "ask_job_type_on_launch");
    pub const TAGS: Self = Self::new("job_tags", "ask_tags_on_launch");
    pub const SKIP_TAGS: Self = Self::new("skip_tags", "ask_skip_tags_on_launch");
    pub const SLICES: Self = Self::new("job_slice_count", "ask_job_slice_count_on_launch");
    pub const ENVIRONMENT: Self =
        Self::new("execution_environment", "ask_execution_environment_on_launch");
    pub const CREDENTIALS: Self = Self::new("credentials", "ask_credential_on_launch");
    pub const LABELS: Self = Self::new("labels", "ask_labels_on_launch");
    pub const INSTANCE_GROUPS: Self = Self::new("instance_groups", "ask_instance_groups_on_launch");
    /// Not in [`Self::ALL`]: variables are judged one by one.
    pub const VARIABLES: Self = Self::new("extra_vars", "ask_variables_on_launch");

    pub const ALL: [Self; 15] = [
        Self::JOB_TYPE,
        Self::INVENTORY,
        Self::LIMIT,
        Self::BRANCH,
        Self::TAGS,
        Self::SKIP_TAGS,
        Self::new("verbosity", "ask_verbosity_on_launch"),
        Self::new("diff_mode", "ask_diff_mode_on_launch"),
        Self::new("forks", "ask_forks_on_launch"),
        Self::SLICES,
        Self::new("timeout", "ask_timeout_on_launch"),
        Self::ENVIRONMENT,
        Self::CREDENTIALS,
        Self::LABELS,
        Self::INSTANCE_GROUPS,
    ];

    /// Those that are lists below a node, and not its fields.
    pub const LISTS: [Self; 3] = [Self::CREDENTIALS, Self::LABELS, Self::INSTANCE_GROUPS];

    /// The NAME in `ask_NAME_on_launch`.
    pub fn ask_name(self) -> &'static str {
        self.flag.trim_start_matches("ask_").trim_end_matches("_on_launch")
    }

    /// Its value in the row of a template, a node or a run. None if the row does not show it.
    pub(crate) fn value_in(self, row: &Value) -> Option<&Value> {
        row.get(self.field).or_else(|| row.get("summary_fields")?.get(self.field)?.get("id"))
    }

    /// A template's own value.
    pub fn value_of(self, template: &Object) -> Option<&Value> {
        self.value_in(&template.raw)
    }

    const fn new(field: &'static str, flag: &'static str) -> Self {
        Self { field, flag }
    }
}

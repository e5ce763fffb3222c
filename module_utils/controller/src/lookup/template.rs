//! What the row of a template says. To the API, projects and inventory sources are templates too.

use serde_json::Value;

use crate::api::{Companion, Object};

impl Object {
    /// Whether the controller says that this user may not start it.
    pub fn is_start_denied(&self) -> bool {
        self.denies("start")
    }

    /// None if the controller does not say.
    pub fn may_start(&self) -> Option<bool> {
        self.summary("user_capabilities", "start")?.as_bool()
    }

    pub fn description(&self) -> Option<&str> {
        self.text("description")
    }

    /// The id of the last run that has ended.
    pub fn last_run(&self) -> Option<u64> {
        self.summary("last_job", "id")?.as_u64()
    }

    pub fn is_edit_denied(&self) -> bool {
        self.denies("edit")
    }

    /// Whether the controller says that this user may not make another like it.
    pub fn is_copy_denied(&self) -> bool {
        self.denies("copy")
    }

    fn denies(&self, action: &str) -> bool {
        self.summary("user_capabilities", action) == Some(&Value::Bool(false))
    }

    /// Whether it is barred for everyone, as a manual project or an incomplete job template is.
    pub fn is_unstartable(&self) -> bool {
        let asks_inventory = self.flag("ask_inventory_on_launch") == Some(true);
        match self.text("type") {
            Some("job_template") => {
                self.lacks_project() || self.lacks_inventory() && !asks_inventory
            }
            _ => self.is_manual_project(),
        }
    }

    pub fn lacks_inventory(&self) -> bool {
        self.lacks("inventory")
    }

    pub fn lacks_project(&self) -> bool {
        self.lacks("project")
    }

    pub fn project_id(&self) -> Option<u64> {
        self.id_of("project")
    }

    pub fn project_status(&self) -> Option<&str> {
        self.summary("project", "status")?.as_str()
    }

    /// Whether its project is known to allow no other branch than its own.
    pub fn is_branch_fixed(&self) -> bool {
        self.summary("project", "allow_override") == Some(&Value::Bool(false))
    }

    /// Whether a job with this time limit has it from the template, and not from its launch.
    pub fn gives_timeout(&self, seconds: i64) -> Option<bool> {
        let is_own = self.raw.get("timeout")?.as_i64()? == seconds;
        Some(is_own || !self.flag("ask_timeout_on_launch")?)
    }

    pub fn allows_one_run_at_a_time(&self) -> bool {
        self.flag("allow_simultaneous") == Some(false)
    }

    /// What a workflow is for, if its description makes it a companion.
    pub fn companion(&self) -> Option<Companion> {
        Companion::from_description(self.text("description")?)
    }

    pub fn pins_no_hosts(&self) -> bool {
        self.text("job_slice_pinned_hosts").is_none_or(str::is_empty)
    }

    pub fn is_management_job(&self) -> bool {
        self.text("type") == Some("system_job_template")
    }

    pub fn is_manual_project(&self) -> bool {
        self.text("scm_type") == Some("")
    }

    pub fn scm_revision(&self) -> Option<&str> {
        self.text("scm_revision")
    }

    pub fn inventory_id(&self) -> Option<u64> {
        self.id_of("inventory")
    }

    /// Whether an inventory source is synced before each job. None if the row does not say.
    pub fn updates_on_launch(&self) -> Option<bool> {
        self.flag("update_on_launch")
    }

    pub fn is_updating(&self) -> bool {
        matches!(self.text("status"), Some("pending" | "waiting" | "running" | "updating"))
    }

    /// Whether `awx-manage inventory_import` left this source, which can never be synced.
    pub fn is_imported_source(&self) -> bool {
        matches!(self.text("source"), Some("" | "file"))
    }
}

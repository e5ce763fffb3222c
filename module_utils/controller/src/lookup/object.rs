use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::api::Named;

/// The kinds of object that options name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    JobTemplate,
    WorkflowTemplate,
    Project,
    Inventory,
    InventorySource,
    Credential,
    Label,
    InstanceGroup,
    ExecutionEnvironment,
    Organization,
}

impl Resource {
    pub fn collection(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::JobTemplate => ("job_templates", "job template"),
            Self::WorkflowTemplate => ("workflow_job_templates", "workflow job template"),
            Self::Project => ("projects", "project"),
            Self::Inventory => ("inventories", "inventory"),
            Self::InventorySource => ("inventory_sources", "inventory source"),
            Self::Credential => ("credentials", "credential"),
            Self::Label => ("labels", "label"),
            Self::InstanceGroup => ("instance_groups", "instance group"),
            Self::ExecutionEnvironment => ("execution_environments", "execution environment"),
            Self::Organization => ("organizations", "organization"),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

/// A row of any list of named objects.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Object {
    pub id: u64,
    pub name: String,
    /// The row as it came, for the fields that only one kind has.
    pub raw: Value,
}

impl TryFrom<Value> for Object {
    type Error = &'static str;

    fn try_from(raw: Value) -> Result<Self, &'static str> {
        let id = raw.get("id").and_then(Value::as_u64).ok_or("no id")?;
        let name = raw.get("name").and_then(Value::as_str).ok_or("no name")?.to_owned();
        Ok(Self { id, name, raw })
    }
}

impl Object {
    /// A text field, or "" if it has none.
    pub fn text(&self, field: &str) -> &str {
        self.raw.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    /// A related object. Its summary shows even to a user who may not read the object itself.
    pub fn related(&self, name: &str) -> Option<Named> {
        Named::deserialize(self.raw.get("summary_fields")?.get(name)?).ok()
    }

    pub fn organization(&self) -> Option<Named> {
        self.related("organization")
    }

    /// Whether the controller says that this user may not start it.
    pub fn is_barred(&self) -> bool {
        self.raw.pointer("/summary_fields/user_capabilities/start") == Some(&Value::Bool(false))
    }

    /// Enough to tell it from its namesakes.
    pub fn describe(&self) -> String {
        let Self { id, name, .. } = self;
        let kind = self.related("credential_type").map(|kind| format!(", {}", kind.name));
        let owner = self.organization().map(|owner| format!(", organization {}", owner.name));
        format!("'{name}' (id {id}{}{})", kind.unwrap_or_default(), owner.unwrap_or_default())
    }
}

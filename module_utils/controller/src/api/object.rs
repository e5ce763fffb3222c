use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::kind::RunKind;
use super::named::Named;

/// The kinds of object that options name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    JobTemplate,
    WorkflowTemplate,
    /// Whatever starts runs: also a project, an inventory source or a management job.
    AnyTemplate,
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

    pub(crate) fn at(self, id: u64) -> Endpoint {
        Endpoint::new(format_args!("{}/{id}", self.collection()))
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::JobTemplate => ("job_templates", "job template"),
            Self::WorkflowTemplate => ("workflow_job_templates", "workflow job template"),
            Self::AnyTemplate => ("unified_job_templates", "template"),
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
    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.raw.get(field)?.as_str()
    }

    pub(crate) fn flag(&self, field: &str) -> Option<bool> {
        self.raw.get(field)?.as_bool()
    }

    /// The id of a related object, from its field or else from its summary.
    pub(crate) fn id_of(&self, name: &str) -> Option<u64> {
        self.raw.get(name).or_else(|| self.summary(name, "id"))?.as_u64()
    }

    /// Whether the row says that there is no such related object. A missing field does not say so.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        self.raw.get(name).is_some_and(Value::is_null)
    }

    /// One field of a related object's summary.
    pub(crate) fn summary(&self, name: &str, field: &str) -> Option<&Value> {
        self.raw.get("summary_fields")?.get(name)?.get(field)
    }

    /// A related object. Its summary shows even to a user who may not read the object itself.
    pub(crate) fn related(&self, name: &str) -> Option<Named> {
        Named::deserialize(self.raw.get("summary_fields")?.get(name)?).ok()
    }

    pub fn inventory(&self) -> Option<Named> {
        self.related("inventory")
    }

    /// What the row says that it is, if that is a template or an inventory.
    pub fn resource(&self) -> Option<Resource> {
        Some(match self.text("type")? {
            "job_template" => Resource::JobTemplate,
            "workflow_job_template" => Resource::WorkflowTemplate,
            "project" => Resource::Project,
            "inventory_source" => Resource::InventorySource,
            "inventory" => Resource::Inventory,
            _ => return None,
        })
    }

    /// The kinds of run that this template selects, its own first.
    pub fn kinds_of_run(&self) -> &'static [RunKind] {
        match self.text("type") {
            // A sliced job is a workflow job.
            Some("job_template") => &[RunKind::Job, RunKind::WorkflowJob],
            Some("workflow_job_template") => &[RunKind::WorkflowJob, RunKind::WorkflowApproval],
            Some("project") => &[RunKind::ProjectUpdate],
            Some("inventory_source") => &[RunKind::InventoryUpdate],
            Some("system_job_template") => &[RunKind::SystemJob],
            _ => &[],
        }
    }

    pub fn organization_id(&self) -> Option<u64> {
        self.id_of("organization")
    }

    /// Its name is empty if the row does not show it.
    pub fn organization(&self) -> Option<Named> {
        let id = self.organization_id()?;
        Some(Named {
            id,
            name: self.related("organization").map(|owner| owner.name).unwrap_or_default(),
        })
    }

    pub fn credential_type_name(&self) -> Option<String> {
        Some(self.related("credential_type")?.name)
    }

    /// Enough to distinguish it from others with its name.
    pub fn describe(&self) -> String {
        let Self { id, name, .. } = self;
        let kind = self.credential_type_name().map(|kind| format!(", {kind}"));
        let owner = self.organization().map(|owner| match owner.name.as_str() {
            "" => format!(", organization id {}, whose name is not shown", owner.id),
            name => format!(", organization {name}"),
        });
        format!("'{name}' (id {id}{}{})", kind.unwrap_or_default(), owner.unwrap_or_default())
    }
}

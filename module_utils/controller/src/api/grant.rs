//! The roles that users and teams were given on workflows.
//!
//! Newer controllers keep them as assignments of role definitions, and the older lists under `roles/` may fail there.

use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::Edit;
use super::endpoint::Endpoint;
use super::members::{Holders, Members};
use super::object::Object;
use super::role::Role;

#[derive(Clone, Debug)]
pub struct Grant {
    pub workflow: u64,
    /// A custom role is `Admin` if it approves and does more, and `Execute` if it does more than read.
    pub role: Role,
    pub holders: Holders,
    pub holder: u64,
    pub name: String,
    pub(crate) assignment: Option<u64>,
}

impl Grant {
    /// Whether only a user who may see its holder can take it away.
    pub fn needs_visible_holder(&self) -> bool {
        self.assignment.is_none()
    }

    /// The write that takes it away. None if the workflow's row does not show its role.
    pub fn revoke(&self, workflow: &Object) -> Option<Edit> {
        Some(match self.assignment {
            Some(id) => {
                Edit::delete(Endpoint::new(format_args!("{}/{id}", self.holders.assignments())))
            }
            None => Edit::set_member(
                &Members::of_role(workflow, self.role, self.holders)?,
                self.holder,
                false,
            ),
        })
    }
}

#[derive(Debug, Default)]
pub struct Grants {
    pub all: Vec<Grant>,
    /// Empty on a controller that has none.
    pub(crate) definitions: Vec<RoleDefinition>,
}

impl Grants {
    /// The write that gives a role to the holder of another. No definition for reading exists until that role has
    /// been given the older way.
    pub fn give(&self, workflow: &Object, role: Role, to: &Grant) -> Option<Edit> {
        let Some(definition) = self.definitions.iter().find(|it| it.role() == role) else {
            return Some(Edit::set_member(
                &Members::of_role(workflow, role, to.holders)?,
                to.holder,
                true,
            ));
        };
        let body = json!({"role_definition": definition.id, "object_id": workflow.id, to.holders.field(): to.holder});
        Some(Edit::post(Endpoint::new(to.holders.assignments()), body))
    }
}

impl Holders {
    pub(crate) const ALL: [Self; 2] = [Self::Users, Self::Teams];

    fn field(self) -> &'static str {
        if self == Self::Users { "user" } else { "team" }
    }

    pub(crate) fn assignments(self) -> String {
        format!("role_{}_assignments", self.field())
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct RoleDefinition {
    pub id: u64,
    permissions: Vec<String>,
}

impl RoleDefinition {
    fn role(&self) -> Role {
        let count = |action: &str| self.permissions.iter().filter(|it| it.contains(action)).count();
        let approves = count(".approve_");
        match (approves > 0, self.permissions.len() > approves + count(".view_")) {
            (true, true) => Role::Admin,
            (true, false) => Role::Approve,
            (false, true) => Role::Execute,
            (false, false) => Role::Read,
        }
    }
}

/// A user or a team.
#[derive(Deserialize)]
pub(crate) struct Holder {
    pub id: u64,
    #[serde(alias = "username", default)]
    pub name: String,
}

#[derive(Deserialize)]
pub(crate) struct Assignment {
    id: u64,
    pub role_definition: u64,
    object_id: String,
    #[serde(alias = "team")]
    user: u64,
    #[serde(default)]
    summary_fields: Value,
}

impl Assignment {
    /// None if it is a role on another kind of object.
    pub fn grant(self, holders: Holders, definitions: &[RoleDefinition]) -> Option<Grant> {
        let holder =
            self.summary_fields.get(holders.field()).and_then(|it| Holder::deserialize(it).ok());
        Some(Grant {
            workflow: self.object_id.parse().ok()?,
            role: definitions.iter().find(|it| it.id == self.role_definition)?.role(),
            holders,
            holder: self.user,
            name: holder.map_or_else(|| format!("id {}", self.user), |it| it.name),
            assignment: Some(self.id),
        })
    }
}

//! Who may see and do what.

use std::sync::Arc;

use super::World;
use super::run::Run;
use crate::scenario::catalog::{Family, Role, Template, User, by_id_mut};
use crate::scenario::values::{Prompt, Values};
use crate::types::{Id, Kind};

impl User {
    /// A user sees superusers, and the members of each organization that they may read.
    pub fn may_see(&self, other: &Self) -> bool {
        let is_colleague = |&(role, family, id): &(Role, Family, Id)| {
            role == Role::Member && self.has(Role::Read, family, Some(id))
        };
        self.superuser
            || self.auditor
            || other.superuser
            || self.id == other.id
            || other.grants.iter().any(is_colleague)
    }
    /// Any role on an object includes reading it, and `admin` includes every role.
    pub fn has(&self, role: Role, family: Family, id: Option<Id>) -> bool {
        let reads = role == Role::Read;
        self.superuser
            || (reads && self.auditor)
            || self.grants.iter().any(|&(held, of, on)| {
                of == family && Some(on) == id && (reads || held == role || held == Role::Admin)
            })
    }
}

impl World {
    /// Whether the user has a role on a template, or is workflow admin of its organization.
    pub fn has_role(&self, user: &User, role: Role, template: Option<Id>) -> bool {
        let workflow = self.template(template).filter(|it| it.kind == Kind::Workflow);
        let organization = workflow.and_then(|it| it.object.organization);
        user.has(role, Family::Template, template)
            || user.has(Role::WorkflowAdmin, Family::Organization, organization)
    }

    pub fn may_read(&self, user: &User, family: Family, id: Id) -> bool {
        match family {
            _ if user.has(Role::Read, family, Some(id)) => true,
            Family::ExecutionEnvironment => true,
            Family::Label => {
                let organization = self.label(id).and_then(|label| label.object.organization);
                user.has(Role::Read, Family::Organization, organization)
                    || self.catalog.templates.values().any(|template| {
                        template.values.ids(Prompt::Labels).contains(&id)
                            && user.has(Role::Read, Family::Template, Some(template.object.id))
                    })
            }
            Family::Template => {
                self.template(Some(id)).is_some_and(|template| match template.kind {
                    Kind::InventoryUpdate => user.has(
                        Role::Read,
                        Family::Inventory,
                        template.values.id(Prompt::Inventory),
                    ),
                    Kind::Approval => self.catalog.nodes.iter().any(|node| {
                        node.template == Some(id) && self.may_read(user, family, node.workflow)
                    }),
                    _ => self.has_role(user, Role::Read, Some(id)),
                })
            }
            _ => false,
        }
    }

    /// Returns whether the user had a role on any of the objects.
    pub fn remove_roles(&mut self, user: Id, objects: &[(Family, Id)]) -> bool {
        let users: &mut Vec<_> = Arc::make_mut(&mut self.users);
        let Some(user) = by_id_mut(users, user) else { return false };
        let before = user.grants.len();
        user.grants.retain(|&(_, family, id)| !objects.contains(&(family, id)));
        user.grants.len() < before
    }

    /// A run's `user_capabilities.start`, which is coarser than the check on a relaunch. For a
    /// sliced job's workflow it is false for all but superusers, though others may relaunch it.
    pub fn shows_start(&self, user: &User, run: &Run) -> bool {
        match (run.kind, self.template(run.launch.template)) {
            (Kind::Approval, _) => true,
            (Kind::AdHoc, _) => self.may_use(user, &run.values),
            (_, Some(template)) if !run.is_sliced() => self.may_start(user, template),
            _ => user.superuser,
        }
    }

    pub fn may_start(&self, user: &User, template: &Template) -> bool {
        self.has_role(user, Role::Execute, Some(template.object.id))
            || user.has(Role::Update, Family::Template, Some(template.object.id))
            || (template.kind == Kind::InventoryUpdate
                && user.has(Role::Update, Family::Inventory, template.values.id(Prompt::Inventory)))
    }

    /// Whether the user may use the objects that launch values name.
    pub fn may_use(&self, user: &User, values: &Values) -> bool {
        let uses = |family, id| user.has(Role::Use, family, Some(id));
        values.id(Prompt::Inventory).is_none_or(|id| uses(Family::Inventory, id))
            && values.ids(Prompt::Credentials).into_iter().all(|id| uses(Family::Credential, id))
            && values
                .ids(Prompt::InstanceGroups)
                .into_iter()
                .all(|id| uses(Family::InstanceGroup, id))
            && values
                .ids(Prompt::Labels)
                .into_iter()
                .all(|id| self.may_read(user, Family::Label, id))
    }

    /// A role on a workflow shows its approvals, but not its jobs.
    pub fn may_read_run(&self, user: &User, run: &Run) -> bool {
        match (run.kind, run.launch.template) {
            _ if user.superuser || user.auditor => true,
            (Kind::Approval, _) => {
                self.ancestors(run).next().is_some_and(|workflow| self.may_read_run(user, workflow))
            }
            (Kind::AdHoc, _) => {
                user.has(Role::Read, Family::Inventory, run.values.id(Prompt::Inventory))
            }
            (_, Some(template)) => self.may_read(user, Family::Template, template),
            (_, None) => run.launch.user == user.id,
        }
    }

    pub fn may_administer(&self, user: &User, run: &Run) -> bool {
        self.has_role(user, Role::Admin, run.launch.template)
    }

    /// Cancelling a finished run is forbidden to all but superusers, who get as far as a 405.
    pub fn may_cancel(&self, user: &User, run: &Run) -> bool {
        let is_theirs = run.launch.user == user.id || self.may_administer(user, run);
        user.superuser || (is_theirs && (run.is_active() || run.kind == Kind::ProjectUpdate))
    }

    pub fn may_decide(&self, user: &User, approval: &Run) -> bool {
        let template = self.ancestors(approval).next().and_then(|it| it.launch.template);
        self.has_role(user, Role::Approve, template)
    }
}

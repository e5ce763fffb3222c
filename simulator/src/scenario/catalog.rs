//! A scenario with every name resolved: its objects, of which only templates and roles can be changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::behavior::Behavior;
use super::faults::{Fault, SocketFaults};
use super::format::{Action, Condition, Controller, LaunchType, Trigger};
use super::survey::Question;
use super::values::{Prompt, Values};
use crate::time::Time;
use crate::types::{Id, Kind};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub controller: Controller,
    pub users: Vec<User>,
    pub organizations: Vec<Object>,
    pub inventories: Vec<Inventory>,
    pub credentials: Vec<Credential>,
    pub labels: Vec<Object>,
    pub instance_groups: Vec<Object>,
    pub execution_environments: Vec<Object>,
    pub notification_templates: Vec<Object>,
    pub templates: BTreeMap<Id, Template>,
    /// A deleted one is left blank.
    pub nodes: Vec<Arc<Node>>,
    pub ad_hoc: Vec<AdHocRule>,
    pub seeds: Vec<Seed>,
    pub role_losses: Vec<RoleLoss>,
    pub faults: Vec<Fault>,
    pub websocket: SocketFaults,
    /// For runs that the scenario says nothing about.
    pub default_behavior: Arc<Behavior>,
}

/// Finds an object in a list whose ids count from 1.
pub fn by_id<T>(list: &[T], id: Id) -> Option<&T> {
    list.get(usize::try_from(id).ok()?.checked_sub(1)?)
}

pub fn by_id_mut<T>(list: &mut [T], id: Id) -> Option<&mut T> {
    list.get_mut(usize::try_from(id).ok()?.checked_sub(1)?)
}

/// The kinds of thing that have a name and can be referred to by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Organization,
    Inventory,
    Credential,
    Label,
    InstanceGroup,
    ExecutionEnvironment,
    NotificationTemplate,
    Template,
}

impl Catalog {
    pub fn object(&self, family: Family, id: Id) -> Option<&Object> {
        match family {
            Family::Organization => by_id(&self.organizations, id),
            Family::Inventory => by_id(&self.inventories, id).map(|it| &it.object),
            Family::Credential => by_id(&self.credentials, id).map(|it| &it.object),
            Family::Label => by_id(&self.labels, id),
            Family::InstanceGroup => by_id(&self.instance_groups, id),
            Family::ExecutionEnvironment => by_id(&self.execution_environments, id),
            Family::NotificationTemplate => by_id(&self.notification_templates, id),
            Family::Template => self.templates.get(&id).map(|it| &it.object),
        }
    }

    pub fn objects(&self, family: Family) -> Vec<&Object> {
        match family {
            Family::Template => self.templates.values().map(|it| &it.object).collect(),
            _ => (1..).map_while(|id| self.object(family, id)).collect(),
        }
    }

    pub fn members(&self, inventory: Option<Id>) -> Option<&[Id]> {
        by_id(&self.inventories, inventory?)?.members.as_deref()
    }

    pub fn hosts(&self, inventory: Option<Id>) -> &[String] {
        inventory.and_then(|id| by_id(&self.inventories, id)).map_or(&[], |it| &it.hosts)
    }

    pub fn inventory(&self, id: Option<Id>) -> Option<&Inventory> {
        by_id(&self.inventories, id?)
    }

    /// The groups that have the host, and those that they are nested in.
    pub fn groups_of(&self, inventory: Option<Id>, host: &str) -> impl Iterator<Item = &str> {
        let inventory = self.inventory(inventory);
        let own = inventory
            .into_iter()
            .flat_map(|it| &it.groups)
            .filter(|(_, hosts)| hosts.contains(host));
        let (mut ahead, mut found) =
            (Vec::from_iter(own.map(|(name, _)| &**name)), BTreeSet::new());
        while let Some(group) = ahead.pop() {
            if found.insert(group) {
                let parents = inventory.into_iter().flat_map(|it| &it.children);
                ahead.extend(parents.filter(|(_, it)| it.contains(group)).map(|(name, _)| &**name));
            }
        }
        found.into_iter()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub id: Id,
    pub name: String,
    pub organization: Option<Id>,
}

#[derive(Clone, Debug, Default)]
pub struct User {
    pub id: Id,
    pub name: String,
    pub password: String,
    pub token: Option<String>,
    pub read_token: Option<String>,
    pub superuser: bool,
    pub auditor: bool,
    pub external: bool,
    pub grants: Vec<(Role, Family, Id)>,
}

/// A user loses every role on some objects.
#[derive(Clone, Debug)]
pub struct RoleLoss {
    pub at: Time,
    pub user: Id,
    pub objects: Vec<(Family, Id)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Read,
    Execute,
    Approve,
    Update,
    Use,
    Member,
    /// On an organization: makes workflows there, and is admin of them all.
    WorkflowAdmin,
    Admin,
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub object: Object,
    /// Those that are enabled.
    pub hosts: Vec<String>,
    pub disabled: Vec<String>,
    /// Each with its own hosts.
    pub groups: BTreeMap<String, BTreeSet<String>>,
    pub children: BTreeMap<String, BTreeSet<String>>,
    /// The inventories that a federated one stands for.
    pub members: Option<Vec<Id>>,
    pub is_constructed: bool,
    pub is_smart: bool,
}

impl Inventory {
    pub fn total_hosts(&self) -> usize {
        self.hosts.len() + self.disabled.len()
    }
}

#[derive(Clone, Debug)]
pub struct Credential {
    pub object: Object,
    pub type_id: Id,
    pub type_name: String,
    pub kind: &'static str,
    pub vault_id: Option<String>,
    pub passwords_needed: Vec<String>,
}

impl Credential {
    /// A job takes one credential for each slot.
    pub fn slot(&self) -> String {
        match &self.vault_id {
            Some(id) => format!("{} (id={id})", self.type_name),
            None => self.type_name.clone(),
        }
    }
}

/// Anything that runs are made from. `kind` is the kind of those runs.
#[derive(Clone, Debug)]
pub struct Template {
    pub object: Object,
    pub kind: Kind,
    pub description: String,
    pub values: Values,
    /// Its variables as their author typed them, if the scenario gives that.
    pub vars_text: Option<String>,
    pub asks: Vec<Prompt>,
    /// The questions that are asked.
    pub survey: Vec<Question>,
    pub disabled_survey: Option<Vec<Question>>,
    /// Whether the survey counts as enabled even without questions.
    pub has_empty_survey: bool,
    /// Notification templates, each with the name of the list that it is in.
    pub notifications: Vec<(String, Id)>,
    pub allow_simultaneous: bool,
    /// What the first, second and later runs do. The last entry repeats.
    pub behaviors: Vec<Arc<Behavior>>,
    pub project: Option<Id>,
    pub nodes: Vec<Arc<Node>>,
    pub scm: Scm,
    pub gate: Gate,
    /// When it was last changed through the API.
    pub modified: Option<Time>,
}

impl Template {
    pub fn is_survey_enabled(&self) -> bool {
        self.has_empty_survey || !self.survey.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scm {
    pub manual: bool,
    pub first_update_failed: bool,
    pub new_revisions: bool,
    pub sync_before_jobs: bool,
    /// Of a project or an inventory source. It is only shown.
    pub update_on_launch: bool,
    pub branch: String,
}

#[derive(Clone, Debug, Default)]
pub struct Gate {
    /// In seconds; 0 means none.
    pub timeout: u64,
    pub expiry_delay: Time,
    pub required_votes: usize,
    pub on_timeout: Option<Action>,
    pub context_message: String,
    pub decisions: Vec<Decision>,
    pub context_template: String,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub after: Time,
    pub action: Action,
    pub by: Id,
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Plain(Trigger),
    /// A position in the parent's `conditions`.
    Condition(usize),
}

/// A node of a workflow template, or of a sliced or bulk job.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Its own id and its workflow template's; 0 in sliced and bulk jobs.
    pub id: Id,
    pub workflow: Id,
    pub identifier: String,
    pub template: Option<Id>,
    pub values: Values,
    /// Edges, to and from positions in the workflow's list of nodes.
    pub children: Vec<(Edge, usize)>,
    pub parents: Vec<(Edge, usize)>,
    pub conditions: Vec<Condition>,
    pub all_parents_must_converge: bool,
    pub max_retries: usize,
    pub retry_delay: Time,
    /// Shown in place of the type of its job.
    pub unknown_type: Option<String>,
    /// The member of a federated inventory that its job runs on.
    pub member: Option<Id>,
    pub behavior: Option<Arc<Behavior>>,
    /// What the second and later attempts do. The last entry repeats.
    pub reruns: Vec<Arc<Behavior>>,
    /// When it was made, unless the scenario declares it.
    pub made: Option<Time>,
}

impl Node {
    /// What replaces the template's behavior in an attempt, counted from 0.
    pub fn behavior_in(&self, attempt: usize) -> Option<Arc<Behavior>> {
        self.reruns.iter().take(attempt).next_back().or(self.behavior.as_ref()).cloned()
    }
}

#[derive(Clone, Debug)]
pub struct AdHocRule {
    pub module_name: Option<String>,
    pub module_args: Option<String>,
    pub behavior: Arc<Behavior>,
}

/// Runs that somebody else launches.
#[derive(Clone, Debug)]
pub struct Seed {
    pub source: SeedSource,
    /// Reserved for runs that exist from the start.
    pub first_id: Option<Id>,
    pub count: usize,
    pub user: Id,
    pub launch_type: LaunchType,
    pub at: Time,
    pub spread: Time,
    pub values: Values,
    pub behavior: Option<Arc<Behavior>>,
}

#[derive(Clone, Debug)]
pub enum SeedSource {
    Template(Id),
    AdHoc(String),
}

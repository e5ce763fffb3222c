//! What was read from the controller. Nothing here is masked yet.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bide_controller::api::{
    self, ApprovalTemplate, Artifacts, Condition, InventoryScript, Named, NodeTemplate,
    PlainValues, Question, RunKind, RunRef, ScriptGroup, Status,
};
use bide_task::Ending;
use serde_json::{Map, Value};

pub type Variables = Map<String, Value>;
/// Sentences on what a scenario lacks. They are sorted, so that their order never differs.
pub type Notes = BTreeSet<String>;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub is_gateway: bool,
    /// Whether an object had a field that only Ascender has.
    pub is_ascender: bool,
    pub templates: BTreeMap<u64, Template>,
    pub inventories: BTreeMap<u64, Inventory>,
    pub credentials: BTreeMap<u64, Credential>,
    pub labels: BTreeMap<u64, Identity>,
    pub instance_groups: BTreeSet<String>,
    pub execution_environments: BTreeSet<String>,
    /// The variables of all password questions.
    pub passwords: BTreeSet<String>,
    /// With the id of its template.
    pub run: Option<(u64, Record)>,
    pub notes: Notes,
}

/// A template, by the kind of its runs.
#[derive(Clone, Debug)]
pub struct TemplateRef {
    pub kind: RunKind,
    pub id: u64,
    pub name: String,
}

impl From<&NodeTemplate> for TemplateRef {
    fn from(template: &NodeTemplate) -> Self {
        Self { kind: template.kind, id: template.id, name: template.name.clone() }
    }
}

impl fmt::Display for TemplateRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            RunKind::Job => "job template",
            RunKind::WorkflowJob => "workflow",
            RunKind::ProjectUpdate => "project",
            RunKind::InventoryUpdate => "inventory source",
            RunKind::SystemJob => "system job",
            RunKind::WorkflowApproval => "approval",
            RunKind::AdHocCommand | RunKind::Unknown => "template",
        };
        write!(f, "{kind} '{}'", self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
    pub owner: Owner,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Nobody,
    Unknown,
    /// Its name is empty where only the id was shown.
    Organization(Named),
}

impl From<Option<Named>> for Owner {
    fn from(organization: Option<Named>) -> Self {
        organization.map_or(Self::Nobody, Self::Organization)
    }
}

/// Anything that runs are made from, approvals aside. A kind leaves empty what it does not have.
#[derive(Debug)]
pub struct Template {
    pub kind: RunKind,
    pub identity: Identity,
    pub values: Values,
    /// As in `limit` for `ask_limit_on_launch`.
    pub asks: Vec<&'static str>,
    pub survey: Vec<Question>,
    pub allow_simultaneous: bool,
    pub project: Option<u64>,
    pub is_manual: bool,
    pub updates_on_launch: bool,
    pub nodes: Vec<Node>,
}

impl Template {
    pub fn new(kind: RunKind, name: String, owner: Owner) -> Self {
        Self {
            kind,
            identity: Identity { name, owner },
            values: Values::default(),
            asks: Vec::new(),
            survey: Vec::new(),
            allow_simultaneous: true,
            project: None,
            is_manual: false,
            updates_on_launch: false,
            nodes: Vec::new(),
        }
    }

    pub fn reference(&self, id: u64) -> TemplateRef {
        TemplateRef { kind: self.kind, id, name: self.identity.name.clone() }
    }
}

/// The launch values of a template or a node.
#[derive(Debug, Default)]
pub struct Values {
    pub plain: PlainValues,
    pub inventory: Option<u64>,
    pub execution_environment: Option<String>,
    pub credentials: Vec<u64>,
    pub labels: Vec<u64>,
    pub instance_groups: Vec<String>,
    pub variables: Variables,
}

#[derive(Debug)]
pub struct Node {
    pub row: api::Node,
    pub conditions: Vec<Condition>,
    pub max_retries: u64,
    pub target: Target,
    pub values: Values,
}

#[derive(Debug)]
pub enum Target {
    Template(u64),
    Approval { name: String, settings: ApprovalTemplate },
    Deleted,
}

#[derive(Debug)]
pub struct Inventory {
    pub identity: Identity,
    pub content: Content,
}

/// A group has its own enabled hosts, and the names of its children.
#[derive(Debug, Default)]
pub struct Hosts {
    pub hosts: BTreeSet<String>,
    pub groups: BTreeMap<String, BTreeSet<String>>,
    pub children: BTreeMap<String, BTreeSet<String>>,
    pub disabled: BTreeSet<String>,
}

impl Hosts {
    pub fn new(script: InventoryScript) -> Self {
        let mut it = Self::default();
        for (name, ScriptGroup { hosts, children }) in script.0 {
            it.hosts.extend(hosts.iter().cloned());
            // An empty group is only named as a child.
            children.iter().for_each(|child| _ = it.groups.entry(child.clone()).or_default());
            if name != "all" {
                it.groups.entry(name.clone()).or_default().extend(hosts);
                it.children
                    .extend((!children.is_empty()).then(|| (name, BTreeSet::from_iter(children))));
            }
        }
        it
    }
}

#[derive(Debug)]
pub enum Content {
    Hosts(Hosts),
    /// The inventories that a federated one stands for.
    Members(Vec<u64>),
    /// Only the number of its hosts could be read.
    Hidden(u64),
}

#[derive(Debug)]
pub struct Credential {
    pub identity: Identity,
    pub type_name: String,
    pub vault_id: String,
    pub passwords_needed: Vec<String>,
}

/// How a run went.
#[derive(Debug)]
pub struct Record {
    pub run: RunRef,
    pub status: Status,
    /// In seconds, as is `elapsed`.
    pub queued: f64,
    pub elapsed: f64,
    pub course: Course,
}

#[derive(Debug)]
pub enum Course {
    Job(Box<Job>),
    /// The slices of a job, or its runs on the members of a federated inventory.
    Slices(Vec<Record>),
    Workflow(Vec<NodeRecord>),
    Approval(Vec<Decision>),
    /// Only its node's summary could be read.
    Hidden,
}

#[derive(Debug)]
pub struct Job {
    pub inventory: Option<u64>,
    pub timeout: Option<f64>,
    pub artifacts: Artifacts,
    pub explanation: String,
    pub has_traceback: bool,
    pub ending: Ending,
}

#[derive(Debug)]
pub struct NodeRecord {
    pub identifier: String,
    pub template: TemplateRef,
    /// Oldest first.
    pub attempts: Vec<Record>,
}

#[derive(Debug)]
pub struct Decision {
    /// In seconds from the request.
    pub after: f64,
    pub is_approval: bool,
    pub by: Option<String>,
    pub comment: String,
}

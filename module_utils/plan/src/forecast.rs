//! The hosts, commit and credentials of each job: what takes more than templates to know.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bide_controller::api::{Credential, InventorySummary, Project, Prompt, RunKind, Status};
use bide_controller::graph::TemplateGraph;

use crate::hosts::{Inventory, Pattern};
use crate::known::{Known, Unknown};
use crate::nodes::{Nodes, PlannedNode};

/// With more syncs than this, each is taken to come before every job.
const MAX_ORDERED_SYNCS: usize = 200;

/// What was read of the controller. What is not here is unknown.
#[derive(Debug, Default)]
pub struct Facts {
    pub graph: TemplateGraph,
    pub inventories: BTreeMap<u64, InventoryFacts>,
    pub projects: BTreeMap<u64, Project>,
    /// By the path of the node.
    pub credentials: BTreeMap<String, Known<Vec<Credential>>>,
}

#[derive(Debug)]
pub struct InventoryFacts {
    pub summary: InventorySummary,
    /// None until it is read. It is unknown if a job may get other hosts than it has now.
    pub content: Option<Known<Inventory>>,
}

impl Facts {
    pub fn inventory_name(&self, id: u64) -> String {
        self.inventories
            .get(&id)
            .map_or_else(|| format!("with the id {id}"), |it| it.summary.name.clone())
    }
}

/// A node that may change an inventory or a project.
struct Sync<'a> {
    node: &'a PlannedNode,
    /// For each node, whether it has ended by then.
    before: Vec<bool>,
}

type Hosts<'a> = Known<Rc<[&'a str]>>;

pub struct Forecast<'a> {
    pub nodes: &'a Nodes,
    pub facts: &'a Facts,
    syncs: Vec<Sync<'a>>,
    /// By inventory and limit.
    selected: RefCell<BTreeMap<(u64, String), Hosts<'a>>>,
}

impl<'a> Forecast<'a> {
    pub fn new(nodes: &'a Nodes, facts: &'a Facts) -> Self {
        let may_sync = |node: &PlannedNode| {
            matches!(node.kind, Some(RunKind::InventoryUpdate | RunKind::ProjectUpdate))
                || node.unknown_nodes.is_some()
        };
        let syncs =
            nodes.all.iter().enumerate().filter(|(_, node)| node.is_open() && may_sync(node));
        let sync = |(count, (at, node))| Sync {
            node,
            before: if count < MAX_ORDERED_SYNCS { nodes.before(at) } else { Vec::new() },
        };
        Self {
            nodes,
            facts,
            syncs: syncs.enumerate().map(sync).collect(),
            selected: RefCell::default(),
        }
    }

    /// Fails if a sync that `matters` can run before the job at `at`, or beside it.
    fn no_sync(&self, at: usize, matters: impl Fn(&PlannedNode) -> bool) -> Known<()> {
        let mut syncs = self.syncs.iter().filter(|sync| sync.before.get(at) != Some(&true));
        let first = syncs.find(|sync| sync.node.unknown_nodes.is_some() || matters(sync.node));
        first.map_or(Ok(()), |Sync { node, .. }| {
            Err(node.unknown_nodes.clone().unwrap_or_else(|| Unknown::After(node.path.clone())))
        })
    }

    /// The inventory with this id, as the job at `at` will find it.
    pub fn inventory(&self, at: usize, id: u64) -> Known<&'a Inventory> {
        let unreadable =
            || Unknown::NeedsRead(format!("the inventory {}", self.facts.inventory_name(id)));
        let facts = self.facts.inventories.get(&id).ok_or_else(unreadable)?;
        let is_changed_by = |sync: &PlannedNode| {
            sync.kind == Some(RunKind::InventoryUpdate)
                && (sync.inventory() == Ok(Some(id)) || facts.summary.is_smart())
        };
        self.no_sync(at, is_changed_by)?;
        facts.content.as_ref().ok_or_else(Unknown::not_shown)?.as_ref().map_err(Unknown::clone)
    }

    /// The enabled hosts that the job's limit selects, sorted.
    pub fn hosts(&self, at: usize, job: &PlannedNode) -> Hosts<'a> {
        let (id, limit) = (job.inventory()?, job.text(Prompt::LIMIT)?);
        let Some(id) = id else { return Ok(Rc::default()) };
        // Otherwise the slices together have what one job would.
        if Pattern::parse(limit).has_subscript() && job.slices.clone()? > 1 {
            return Err(Unknown::because("each slice applies the subscript to its own hosts"));
        }
        self.select(at, id, limit)
    }

    pub(crate) fn select(&self, at: usize, id: u64, limit: &str) -> Hosts<'a> {
        let inventory = self.inventory(at, id)?;
        let select =
            || inventory.select(&Pattern::parse(limit)).map(Rc::from).map_err(Unknown::because);
        self.selected.borrow_mut().entry((id, limit.to_owned())).or_insert_with(select).clone()
    }

    /// None if the job's template has no project.
    fn project(&self, job: &PlannedNode) -> Known<Option<&'a Project>> {
        job.value(Prompt::BRANCH)?;
        let template = job.template.and_then(|id| self.facts.graph.template(id).known());
        let template = template.ok_or_else(Unknown::not_shown)?;
        if template.object.lacks_project() {
            return Ok(None);
        }
        let id = template.object.project_id().ok_or_else(Unknown::not_shown)?;
        let name = template
            .stored
            .related
            .project
            .as_ref()
            .map_or_else(|| id.to_string(), |it| it.name.clone());
        self.facts
            .projects
            .get(&id)
            .map(Some)
            .ok_or(Unknown::NeedsRead(format!("the project {name}")))
    }

    /// Its own branch, or else its project's. It is empty for the repository's default one.
    pub fn branch(&self, job: &PlannedNode) -> Known<String> {
        match job.text(Prompt::BRANCH)? {
            "" => self.project(job)?.map_or(Ok(String::new()), |it| {
                it.scm_branch.clone().ok_or_else(Unknown::not_shown)
            }),
            own => Ok(own.to_owned()),
        }
    }

    /// None for a manual project.
    pub fn revision(&self, at: usize, job: &PlannedNode) -> Known<Option<String>> {
        let branch = job.text(Prompt::BRANCH)?;
        if branch.len() == 40 && branch.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(Some(branch.to_ascii_lowercase()));
        }
        let Some(project) = self.project(job)?.filter(|it| it.scm_type.as_deref() != Some(""))
        else {
            return Ok(None);
        };
        if !branch.is_empty() && project.scm_branch.as_deref() != Some(branch) {
            return Err(Unknown::because("the job fetches its branch as it starts"));
        }
        if project.scm_update_on_launch.ok_or_else(Unknown::not_shown)? {
            return Err(Unknown::because("the project updates on launch"));
        }
        self.no_sync(at, |sync| sync.template == Some(project.id))?;
        let status = project.status.as_deref().and_then(|it| it.parse::<Status>().ok());
        match (status, project.scm_revision.clone()) {
            (Some(Status::Successful), Some(revision)) if !revision.is_empty() => {
                Ok(Some(revision))
            }
            (Some(status), _) if status.is_queued() || status == Status::Running => {
                Err(Unknown::because("the project is being synced"))
            }
            _ => Err(Unknown::because("the project's last update has not succeeded")),
        }
    }

    pub fn credentials(&self, job: &PlannedNode) -> Known<&'a [Credential]> {
        job.inventory()?;
        self.facts
            .credentials
            .get(&job.path)
            .ok_or_else(Unknown::not_shown)?
            .as_deref()
            .map_err(Unknown::clone)
    }
}

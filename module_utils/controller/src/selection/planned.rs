//! Whether a workflow's node will use an inventory, by the templates as they are now.
//!
//! A template that prompts for an inventory gets the workflow's, or else the node's. Any other keeps its own.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::api::{Endpoint, Node, RunKind};
use crate::client::{Client, MAX_NODES};
use crate::error::Error;
use crate::lookup::Object;
use crate::tree::MAX_DEPTH;

/// Ordered so that the greatest of several nodes' is their workflow's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    #[default]
    No,
    Unknown,
    Yes,
}

/// The `inventory` field of a workflow job, a node or a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Inventory {
    Id(u64),
    Unset,
    Unknown,
}

impl Inventory {
    pub fn of(row: &Value) -> Self {
        match row.get("inventory").or_else(|| row.pointer("/summary_fields/inventory/id")) {
            Some(Value::Null) => Self::Unset,
            field => field.and_then(Value::as_u64).map_or(Self::Unknown, Self::Id),
        }
    }

    fn or(self, other: Self) -> Self {
        if self == Self::Unset { other } else { self }
    }

    pub fn is(self, wanted: u64) -> Use {
        match self {
            Self::Id(id) if id == wanted => Use::Yes,
            Self::Id(_) | Self::Unset => Use::No,
            Self::Unknown => Use::Unknown,
        }
    }
}

/// A node of a workflow job or of a workflow template.
#[derive(Clone, Debug)]
pub(super) struct OwnedNode {
    pub node: Node,
    /// The id of that job or template.
    pub owner: u64,
    inventory: Inventory,
}

impl<'de> Deserialize<'de> for OwnedNode {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = Value::deserialize(from)?;
        let node = <Node as Deserialize>::deserialize(&raw).map_err(de::Error::custom)?;
        let owner = node.workflow_job.or_else(|| raw.get("workflow_job_template")?.as_u64());
        let owner = owner.ok_or_else(|| de::Error::missing_field("workflow_job"))?;
        // Without both, it would pass for a node whose template was deleted.
        if node.template().is_none() && raw.get("unified_job_template").is_none() {
            return Err(de::Error::missing_field("unified_job_template"));
        }
        Ok(Self { node, owner, inventory: Inventory::of(&raw) })
    }
}

impl OwnedNode {
    /// Its template, unless that is deleted or of a kind that has no inventory.
    fn template(&self) -> Option<(u64, RunKind)> {
        use RunKind::{ProjectUpdate, SystemJob, WorkflowApproval};
        let template = self.node.template()?;
        let has_none = matches!(template.kind, ProjectUpdate | SystemJob | WorkflowApproval);
        (!has_none).then_some((template.id, template.kind))
    }
}

struct Template {
    inventory: Inventory,
    prompts: Option<bool>,
    nodes: Vec<OwnedNode>,
}

pub(super) struct Plans {
    wanted: u64,
    /// None for a template that this user may not read.
    templates: BTreeMap<u64, Option<Template>>,
}

impl Plans {
    pub fn new(wanted: u64) -> Self {
        Self { wanted, templates: BTreeMap::new() }
    }

    /// Reads the templates of these nodes, and those nested in them. Each level takes two lists.
    pub fn read(&mut self, client: &Client<'_>, nodes: &[OwnedNode]) -> Result<(), Error> {
        let mut wanted: BTreeMap<u64, RunKind> =
            nodes.iter().filter_map(OwnedNode::template).collect();
        for _ in 0..=MAX_DEPTH {
            wanted.retain(|id, _| !self.templates.contains_key(id));
            let ids = Vec::from_iter(wanted.keys().copied());
            let rows: Vec<Object> =
                client.list_by_id(&Endpoint::new("unified_job_templates"), &ids)?;
            let is_workflow = |id: &u64| wanted.get(id) == Some(&RunKind::WorkflowJob);
            let workflows: Vec<u64> = rows.iter().map(|row| row.id).filter(is_workflow).collect();
            let inner: Vec<OwnedNode> = client.list_by_field(
                &Endpoint::new("workflow_job_template_nodes"),
                "workflow_job_template",
                &workflows,
                MAX_NODES,
            )?;
            self.templates.extend(ids.into_iter().map(|id| (id, None)));
            for Object { id, raw, .. } in rows {
                let prompts = match wanted.get(&id) {
                    Some(RunKind::InventoryUpdate) => Some(false),
                    _ => raw.get("ask_inventory_on_launch").and_then(Value::as_bool),
                };
                let nodes = inner.iter().filter(|node| node.owner == id).cloned().collect();
                let inventory = Inventory::of(&raw);
                self.templates.insert(id, Some(Template { inventory, prompts, nodes }));
            }
            wanted = inner.iter().filter_map(OwnedNode::template).collect();
        }
        Ok(())
    }

    /// `outer` is the inventory of the node's workflow job.
    pub fn use_by(&self, node: &OwnedNode, outer: Inventory) -> Use {
        let (mut level, mut seen, mut found) = (vec![(node, outer)], BTreeSet::new(), Use::No);
        while let Some((node, outer)) = level.pop() {
            let Some((id, kind)) = node.template() else { continue };
            let template = self.templates.get(&id).and_then(Option::as_ref);
            let inventory = effective(outer, node.inventory, template);
            found = found.max(inventory.is(self.wanted));
            match template {
                None if kind == RunKind::WorkflowJob => found = found.max(Use::Unknown),
                Some(template) if seen.insert((id, inventory)) => {
                    level.extend(template.nodes.iter().map(|node| (node, inventory)));
                }
                _ => {}
            }
        }
        found
    }
}

/// The inventory that a node's run gets.
fn effective(outer: Inventory, node: Inventory, template: Option<&Template>) -> Inventory {
    let own = template.map_or(Inventory::Unknown, |template| template.inventory);
    // A node can be given an inventory only if its template prompts for one.
    let prompts = template.and_then(|template| template.prompts);
    match (prompts.or(matches!(node, Inventory::Id(_)).then_some(true)), outer.or(node)) {
        (Some(true), given) => given.or(own),
        (Some(false), _) | (None, Inventory::Unset) => own,
        (None, _) => Inventory::Unknown,
    }
}

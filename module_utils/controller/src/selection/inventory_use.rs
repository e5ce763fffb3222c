//! Which active workflow jobs have a node that can still use an inventory. No list has a filter for that.
//!
//! Each workflow's nodes are read once. After that, only those that use the inventory and can still run are.

use std::collections::BTreeMap;

use super::planned::{Inventory, OwnedNode, Plans, Use};
use crate::api::{Endpoint, Node, Run, RunKind};
use crate::client::{Client, MAX_NODES};
use crate::error::Error;

const MAX_ACTIVE: usize = 10_000;
/// Their ids go into one URL.
const MAX_MATCHES: usize = 500;

struct Workflow {
    has_inventory: bool,
    /// The nodes that may matter and can still run, each with what its template says.
    nodes: Vec<(Node, Use)>,
}

pub struct InventoryUse {
    inventory: u64,
    workflows: BTreeMap<u64, Workflow>,
    plans: Plans,
}

impl InventoryUse {
    pub fn new(inventory: u64) -> Self {
        Self { inventory, workflows: BTreeMap::new(), plans: Plans::new(inventory) }
    }

    /// Reads what became of the nodes that matter, and the workflow jobs that are new. It does not
    /// notice a template that was edited since it was read.
    pub fn refresh(&mut self, client: &Client<'_>) -> Result<(), Error> {
        self.refresh_nodes(client)?;
        self.read_new(client)?;
        if self.through_nodes().len() > MAX_MATCHES {
            return Err(Error::TooLarge(format!(
                "More than {MAX_MATCHES} active workflow jobs use that inventory, which is the limit."
            )));
        }
        Ok(())
    }

    /// The workflow jobs that use the inventory without having it as their own.
    pub fn through_nodes(&self) -> Vec<u64> {
        self.with_use(Use::Yes)
    }

    /// Those of which it cannot be told, mostly because this user may not read a node's template.
    pub fn unknown(&self) -> Vec<u64> {
        self.with_use(Use::Unknown)
    }

    fn with_use(&self, wanted: Use) -> Vec<u64> {
        let mut uses: BTreeMap<u64, Use> = BTreeMap::new();
        // A nested workflow has a higher id than the one that spawned it.
        for (&id, workflow) in self.workflows.iter().rev() {
            let of_node = |(node, planned): &(Node, Use)| {
                let inner = node.inner_workflow().and_then(|inner| uses.get(&inner.id));
                *inner.filter(|_| !node.has_retries_left()).unwrap_or(planned)
            };
            let of_nodes = workflow.nodes.iter().map(of_node).max().unwrap_or_default();
            uses.insert(id, if workflow.has_inventory { Use::Yes } else { of_nodes });
        }
        let others = self.workflows.iter().filter(|(_, workflow)| !workflow.has_inventory);
        others.map(|(id, _)| *id).filter(|id| uses.get(id) == Some(&wanted)).collect()
    }

    fn refresh_nodes(&mut self, client: &Client<'_>) -> Result<(), Error> {
        let nodes = self.workflows.values().flat_map(|workflow| &workflow.nodes);
        let ids: Vec<u64> = nodes.map(|(node, _)| node.id).collect();
        let rows: Vec<Node> = client.list_by_id(&nodes_list(), &ids)?;
        let mut fresh: BTreeMap<u64, Node> = rows.into_iter().map(|node| (node.id, node)).collect();
        for workflow in self.workflows.values_mut() {
            let nodes = std::mem::take(&mut workflow.nodes).into_iter();
            let nodes = nodes.filter_map(|(old, planned)| Some((fresh.remove(&old.id)?, planned)));
            workflow.nodes = nodes.filter(|(node, _)| !node.is_settled()).collect();
        }
        Ok(())
    }

    fn read_new(&mut self, client: &Client<'_>) -> Result<(), Error> {
        let newest = self.workflows.keys().next_back().copied().unwrap_or_default();
        let active = Endpoint::new(RunKind::WorkflowJob.collection()).only_active();
        let runs: Vec<Run> = client.runs_after(&active, newest, MAX_ACTIVE)?;
        let own: BTreeMap<u64, Inventory> =
            runs.iter().map(|run| (run.id, Inventory::of(&run.raw))).collect();
        let has_inventory = |own: &Inventory| own.is(self.inventory) == Use::Yes;
        let others: Vec<u64> =
            own.iter().filter(|(_, own)| !has_inventory(own)).map(|(id, _)| *id).collect();
        let mut nodes: Vec<OwnedNode> =
            client.list_by_field(&nodes_list(), "workflow_job", &others, MAX_NODES)?;
        nodes.retain(|row| !row.node.is_settled());
        self.plans.read(client, &nodes)?;
        for (&id, own) in &own {
            let workflow = Workflow { has_inventory: has_inventory(own), nodes: Vec::new() };
            self.workflows.insert(id, workflow);
        }
        for row in nodes {
            let outer = own.get(&row.owner).copied().unwrap_or(Inventory::Unknown);
            let planned = self.plans.use_by(&row, outer);
            // A nested workflow has its own copy of the nodes, whatever its template says by now.
            let may_matter = planned != Use::No || row.node.inner_workflow().is_some();
            if let Some(workflow) = self.workflows.get_mut(&row.owner).filter(|_| may_matter) {
                workflow.nodes.push((row.node, planned));
            }
        }
        Ok(())
    }
}

fn nodes_list() -> Endpoint {
    Endpoint::new("workflow_job_nodes")
}

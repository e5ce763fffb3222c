//! Which nodes a name or an identifier means.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::api::{Endpoint, Node, NodeJob, RunKind};
use crate::tree::{DEEPEST_NESTING, MOST_NODES, State, Tree, labels};
use crate::{Client, Error};

const MOST_PLANS: usize = 200;

#[derive(Clone, Debug)]
pub enum Selector {
    /// The job's or the template's.
    Name(String),
    /// A node's own, or its path.
    Identifier(String),
}

impl Selector {
    fn matches(&self, node: &Node, path: &str) -> bool {
        match self {
            Self::Identifier(wanted) => node.identifier == *wanted || path == wanted,
            Self::Name(wanted) => {
                let will_have_name = node.template().is_some_and(|template| {
                    // An inventory update is named `<inventory> - <source>`, and the node names only the source.
                    let is_its_update = template.kind == RunKind::InventoryUpdate
                        && node.job().is_none()
                        && wanted.ends_with(&format!(" - {}", template.name));
                    template.name == *wanted || is_its_update
                });
                will_have_name || node.job().is_some_and(|job| job.name == *wanted)
            }
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Name(text) | Self::Identifier(text)) = self;
        f.write_str(text)
    }
}

#[derive(Clone, Debug)]
pub struct Match {
    pub path: String,
    pub job: Option<NodeJob>,
    pub is_ruled_out: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub matches: Vec<Match>,
    /// A nested workflow has yet to start, and its template may be edited until it does.
    pub may_grow: bool,
    /// A match ran, and how it ended can no longer be read.
    pub has_deleted_job: bool,
}

impl Selection {
    pub fn paths(&self) -> Vec<String> {
        self.matches.iter().map(|found| found.path.clone()).collect()
    }
}

/// Finds nodes, in the nested workflows that have not spawned too.
#[derive(Debug)]
pub struct Finder {
    selector: Selector,
    approvals_only: bool,
    /// The nodes of workflow templates, by template; empty where the user may not read them.
    plans: BTreeMap<u64, Vec<Node>>,
}

impl Finder {
    pub fn new(selector: Selector, approvals_only: bool) -> Self {
        Self { selector, approvals_only, plans: BTreeMap::new() }
    }

    fn accepts(&self, node: &Node, path: &str) -> bool {
        (!self.approvals_only || node.kind() == Some(RunKind::WorkflowApproval))
            && self.selector.matches(node, path)
    }

    fn has_outer_match(&self, tree: &Tree) -> bool {
        tree.places()
            .iter()
            .any(|place| place.parent.is_none() && self.accepts(place.node, &place.path))
    }

    /// Reads the templates of the nested workflows that have not spawned, if the search goes that far.
    pub fn read_plans(&mut self, client: &Client<'_>, tree: &Tree) -> Result<(), Error> {
        if self.has_outer_match(tree) {
            return Ok(());
        }
        let mut wanted: Vec<u64> =
            tree.places().iter().filter_map(|place| unspawned_workflow(place.node)).collect();
        wanted.extend(self.plans.values().flatten().filter_map(unspawned_workflow));
        while let Some(template) = wanted.pop() {
            if self.plans.contains_key(&template) || self.plans.len() >= MOST_PLANS {
                continue;
            }
            let list =
                Endpoint::new(format_args!("workflow_job_templates/{template}/workflow_nodes"));
            let nodes: Vec<Node> = match client.list(list.with("order_by", "id"), MOST_NODES) {
                Err(error) if error.is_out_of_sight() => Vec::new(),
                nodes => nodes?,
            };
            wanted.extend(nodes.iter().filter_map(unspawned_workflow));
            self.plans.insert(template, nodes);
        }
        Ok(())
    }

    pub fn select(&self, tree: &Tree) -> Selection {
        let outer_only = self.has_outer_match(tree);
        let mut selection = Selection::default();
        // The slices of a matched job carry its name, and are not further matches.
        let mut covered = BTreeSet::new();
        for place in tree.places() {
            if place.parent.as_ref().is_some_and(|parent| outer_only || covered.contains(parent)) {
                covered.insert(place.path);
                continue;
            }
            let is_ruled_out = matches!(place.state, State::RuledOut);
            let matched_before = selection.matches.len();
            if self.accepts(place.node, &place.path) {
                covered.insert(place.path.clone());
                selection.matches.push(Match {
                    path: place.path,
                    job: place.node.job().cloned(),
                    is_ruled_out,
                });
            } else if let Some(template) = unspawned_workflow(place.node).filter(|_| !outer_only) {
                selection.may_grow |= !is_ruled_out;
                let mut search = PlanSearch {
                    finder: self,
                    within: Vec::new(),
                    steps_left: MOST_NODES,
                    found: Vec::new(),
                };
                search.enter(template, &place.path);
                selection.matches.extend(search.found.into_iter().map(|path| Match {
                    path,
                    job: None,
                    is_ruled_out,
                }));
            }
            selection.has_deleted_job |=
                place.is_job_deleted && selection.matches.len() > matched_before;
        }
        selection
    }
}

struct PlanSearch<'f> {
    finder: &'f Finder,
    /// The templates being searched, outermost first. The controller fails a workflow nested in itself.
    within: Vec<u64>,
    steps_left: usize,
    found: Vec<String>,
}

impl PlanSearch<'_> {
    fn enter(&mut self, template: u64, parent: &str) {
        let Some(nodes) = self.finder.plans.get(&template) else { return };
        if self.within.contains(&template)
            || self.within.len() >= DEEPEST_NESTING
            || self.steps_left < nodes.len()
        {
            return;
        }
        self.steps_left -= nodes.len();
        self.within.push(template);
        for (node, label) in nodes.iter().zip(labels(nodes)) {
            let path = format!("{parent}/{label}");
            if self.finder.accepts(node, &path) {
                self.found.push(path);
            } else if let Some(inner) = unspawned_workflow(node) {
                self.enter(inner, &path);
            }
        }
        self.within.pop();
    }
}

/// The template of the workflow that this node stands for, while it has no job.
fn unspawned_workflow(node: &Node) -> Option<u64> {
    let template = node
        .template()
        .filter(|template| template.kind == RunKind::WorkflowJob && node.job().is_none())?;
    Some(template.id)
}

//! Making, changing and deleting workflow templates and their nodes. A workflow job keeps its own copy of the nodes.

use std::sync::Arc;

use super::World;
use super::run::Status;
use crate::scenario::catalog::{
    Catalog, Edge, Family, Node, Role, Template, User, by_id, by_id_mut,
};
use crate::scenario::format::Trigger;
use crate::scenario::values::{Prompt, Values};
use crate::scenario::{blank, reaches};
use crate::types::{Id, Kind};

pub enum EdgeError {
    Cycle,
    /// The two nodes are joined by another kind of edge.
    OtherEdge,
}

impl World {
    pub fn catalog_mut(&mut self) -> &mut Catalog {
        Arc::make_mut(&mut self.catalog)
    }

    pub fn template_mut(&mut self, id: Id) -> Option<&mut Template> {
        self.catalog_mut().templates.get_mut(&id)
    }

    fn add_template(&mut self, kind: Kind, name: &str, organization: Option<Id>) -> Id {
        self.last_template_id += 1;
        let id = self.last_template_id;
        self.catalog_mut().templates.insert(id, blank(kind, id, name, organization));
        id
    }

    /// Whoever makes a workflow becomes its admin, unless they are a superuser.
    pub fn add_workflow(&mut self, name: &str, organization: Option<Id>, creator: &User) -> Id {
        let id = self.add_template(Kind::Workflow, name, organization);
        self.template_mut(id).into_iter().for_each(|it| it.allow_simultaneous = false);
        if !creator.superuser {
            self.set_role(creator.id, Role::Admin, id, true);
        }
        id
    }

    pub fn set_role(&mut self, user: Id, role: Role, template: Id, is_held: bool) {
        let users: &mut Vec<_> = Arc::make_mut(&mut self.users);
        if let Some(user) = by_id_mut(users, user) {
            let grant = (role, Family::Template, template);
            user.grants.retain(|held| *held != grant);
            user.grants.extend(is_held.then_some(grant));
        }
    }

    /// Its runs and the nodes that start it stay, without a template.
    pub fn delete_template(&mut self, id: Id) -> Option<()> {
        for node in self.template(Some(id))?.nodes.clone() {
            self.delete_node(node.id);
        }
        let runs = self.runs.values().filter(|run| run.launch.template == Some(id));
        for (run, kind) in runs.map(|run| (run.id, run.kind)).collect::<Vec<_>>() {
            if kind == Kind::Approval {
                self.finish(run, Status::Failed);
            }
            self.runs.get_mut(&run)?.launch.template = None;
        }
        for node in self.nodes.iter_mut().filter(|node| node.spec.template == Some(id)) {
            Arc::make_mut(&mut node.spec).template = None;
        }
        let starting = self.catalog.nodes.iter().filter(|node| node.template == Some(id));
        for node in starting.map(|node| node.id).collect::<Vec<_>>() {
            self.edit_node(node, |node| node.template = None);
        }
        self.catalog_mut().templates.remove(&id).map(drop)
    }

    /// Whatever had it is left with none: runs, their saved prompts, templates and nodes.
    pub fn delete_inventory(&mut self, id: Id) {
        let has_it = |values: &Values| values.id(Prompt::Inventory) == Some(id);
        let forget = |values: &mut Values| {
            if has_it(values) {
                values.fields.remove(&Prompt::Inventory);
            }
        };
        self.deleted_inventories.insert(id);
        for run in self.runs.values_mut() {
            forget(&mut run.values);
            forget(&mut run.launch.prompts);
        }
        for node in self.nodes.iter_mut().filter(|it| has_it(&it.spec.values)) {
            forget(&mut Arc::make_mut(&mut node.spec).values);
        }
        self.catalog_mut().templates.values_mut().for_each(|it| forget(&mut it.values));
        let nodes = self.catalog.nodes.iter().filter(|it| has_it(&it.values));
        for node in Vec::from_iter(nodes.map(|it| it.id)) {
            self.edit_node(node, |it| forget(&mut it.values));
        }
    }

    /// A node that stands where one of the scenario's does runs as that one would.
    pub fn add_node(&mut self, workflow: Id, mut node: Node) -> Option<Id> {
        let twin = self.twins(&node.identifier).find(|twin| twin.template == node.template);
        node.behavior = twin.and_then(|twin| twin.behavior.clone());
        let (id, made) = (self.catalog.nodes.len() as Id + 1, Some(self.now));
        self.catalog_mut().nodes.push(Arc::default());
        self.edit_nodes(workflow, |nodes| nodes.push(Node { id, workflow, made, ..node }))?;
        Some(id)
    }

    /// The nodes of any workflow that have this identifier.
    fn twins<'a>(&'a self, identifier: &'a str) -> impl Iterator<Item = &'a Arc<Node>> {
        self.catalog.nodes.iter().filter(move |node| node.identifier == identifier)
    }

    /// The template of an approval goes with its node.
    pub fn delete_node(&mut self, id: Id) -> Option<()> {
        let node = Arc::clone(by_id(&self.catalog.nodes, id)?);
        self.edit_nodes(node.workflow, |nodes| {
            let gone = nodes.iter().position(|node| node.id == id)?;
            nodes.remove(gone);
            for edges in nodes.iter_mut().flat_map(|it| [&mut it.children, &mut it.parents]) {
                edges.retain(|(_, at)| *at != gone);
                edges.iter_mut().filter(|(_, at)| *at > gone).for_each(|(_, at)| *at -= 1);
            }
            Some(())
        })??;
        *by_id_mut(&mut self.catalog_mut().nodes, id)? = Arc::default();
        self.delete_approval_template(node.template);
        Some(())
    }

    fn delete_approval_template(&mut self, id: Option<Id>) -> Option<()> {
        let template = self.template(id).filter(|it| it.kind == Kind::Approval)?;
        self.delete_template(template.object.id)
    }

    /// It replaces the node's template. The scenario's people decide it as they do the approval whose name and
    /// identifier it has.
    pub fn add_approval(
        &mut self,
        node: Id,
        name: &str,
        description: &str,
        timeout: u64,
    ) -> Option<Id> {
        let old = Arc::clone(by_id(&self.catalog.nodes, node)?);
        let mut twins = self.twins(&old.identifier).filter_map(|twin| self.template(twin.template));
        let twin = twins.find(|it| it.kind == Kind::Approval && it.object.name == name);
        let mut gate = twin.map(|twin| twin.gate.clone()).unwrap_or_default();
        drop(twins);
        (gate.timeout, gate.required_votes, gate.on_timeout) = (timeout, 1, None);
        let id = self.add_template(Kind::Approval, name, None);
        let template = self.template_mut(id)?;
        (template.gate, template.description) = (gate, description.into());
        self.edit_node(node, |node| node.template = Some(id));
        self.delete_approval_template(old.template);
        Some(id)
    }

    /// None unless both are nodes of one workflow.
    pub fn set_edge(
        &mut self,
        parent: Id,
        trigger: Trigger,
        child: Id,
        is_joined: bool,
    ) -> Option<Result<(), EdgeError>> {
        let edge = Edge::Plain(trigger);
        self.edit_nodes(by_id(&self.catalog.nodes, parent)?.workflow, |nodes| {
            let position = |id| nodes.iter().position(|node| node.id == id);
            let (parent, child) = (position(parent)?, position(child)?);
            if is_joined && reaches(nodes, child, parent) {
                return Some(Err(EdgeError::Cycle));
            }
            let [from, to] = nodes.get_disjoint_mut([parent, child]).ok()?;
            if is_joined && from.children.iter().any(|it| it.1 == child && it.0 != edge) {
                return Some(Err(EdgeError::OtherEdge));
            }
            for (edges, other) in [(&mut from.children, child), (&mut to.parents, parent)] {
                edges.retain(|it| *it != (edge, other));
                edges.extend(is_joined.then_some((edge, other)));
                edges.sort_by_key(|(_, at)| *at);
            }
            Some(Ok(()))
        })?
    }

    pub fn edit_node(&mut self, id: Id, edit: impl FnOnce(&mut Node)) -> Option<()> {
        let workflow = by_id(&self.catalog.nodes, id)?.workflow;
        self.edit_nodes(workflow, |nodes| nodes.iter_mut().find(|it| it.id == id).map(edit))?
    }

    fn edit_nodes<T>(&mut self, workflow: Id, edit: impl FnOnce(&mut Vec<Node>) -> T) -> Option<T> {
        let catalog = self.catalog_mut();
        let template = catalog.templates.get_mut(&workflow)?;
        let mut nodes = template.nodes.iter().map(|node| Node::clone(node)).collect();
        let result = edit(&mut nodes);
        template.nodes = nodes.into_iter().map(Arc::new).collect();
        for node in &template.nodes {
            *by_id_mut(&mut catalog.nodes, node.id)? = Arc::clone(node);
        }
        Some(result)
    }
}

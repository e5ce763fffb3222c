//! Reading what a remaining node starts, and with which prompts.

use bide_controller::api::{
    LaunchConfig, LaunchValues, NodeTemplate, Object, Prompt, Resource, RunKind, TemplateNode,
};
use bide_controller::graph::TemplateGraph;
use bide_controller::{Error, MAX_NODES, Visible};
use serde_json::Value;

use super::workflow::{Fields, Launch, Target};
use crate::session::Context;

/// Why something was not read.
pub(super) enum Problem {
    Controller(Error),
    /// A resume without it would not do what the old run would have done.
    Unfaithful(String),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Controller(error)
    }
}

impl From<String> for Problem {
    fn from(why: String) -> Self {
        Self::Unfaithful(why)
    }
}

/// Why no companion can have this node in its graph.
pub(super) fn graph_problems(node: &TemplateNode, path: &str) -> impl Iterator<Item = String> {
    let lacks_place = (!node.shows_place())
        .then(|| format!("The controller does not show the identifier and edges of {path}"));
    let has_extensions = !node.node.condition_nodes().is_empty();
    lacks_place.into_iter().chain(
        has_extensions.then(|| format!("A companion cannot have the conditional edges of {path}")),
    )
}

/// The values that a workflow hands to its nodes. None if one is unknown.
pub(super) fn inherited<'v>(value: impl Fn(Prompt) -> Option<&'v Value>) -> Option<Fields> {
    let field = |prompt: Prompt| Some((prompt.field.to_owned(), value(prompt)?.clone()));
    let mut fields: Fields = LaunchValues::workflow_prompts().map(field).collect::<Option<_>>()?;
    fields.retain(|_, value| !value.is_null());
    Some(fields)
}

pub(super) struct Templates<'a> {
    cx: Context<'a>,
    is_superuser: bool,
    pub graph: TemplateGraph,
    /// The lists that have members, each with the key of its node.
    lists: Vec<((&'static str, u64), Prompt)>,
}

impl<'a> Templates<'a> {
    pub fn new(cx: Context<'a>) -> Result<Self, Error> {
        let is_superuser = cx.client.me()?.is_some_and(|user| user.is_superuser == Some(true));
        Ok(Self { cx, is_superuser, graph: TemplateGraph::default(), lists: Vec::new() })
    }

    /// Its detail, which says more of this user's roles than a row. None if it is gone, or may not be read.
    pub fn workflow(&self, id: u64) -> Result<Option<Object>, Error> {
        self.cx.client.object(Resource::WorkflowTemplate, id).if_visible()
    }

    /// A companion's approval templates are deleted with its nodes, so those of the original take their place.
    pub fn restore_approvals(
        &mut self,
        nodes: &mut [TemplateNode],
        original: u64,
    ) -> Result<(), Error> {
        self.graph.read_nodes(self.cx.client, &[original])?;
        let originals = self.graph.nodes(original).known().unwrap_or_default();
        let is_approval = |it: &&TemplateNode| it.node.kind() == Some(RunKind::WorkflowApproval);
        for approval in originals.iter().filter(is_approval) {
            let mut all = nodes.iter_mut().map(|it| &mut it.node);
            let same = all.find(|node| node.identifier == approval.node.identifier);
            if let Some(node) = same.filter(|node| node.template().is_none()) {
                node.take_template_of(&approval.node);
            }
        }
        Ok(())
    }

    /// Reads what [`Self::target`] needs for these nodes, which are those of one workflow.
    pub fn read<'n>(&mut self, nodes: impl Iterator<Item = &'n TemplateNode>) -> Result<(), Error> {
        let nodes = Vec::from_iter(nodes);
        let templates = nodes.iter().filter_map(|it| it.node.template());
        let (ids, kinds): (Vec<u64>, Vec<RunKind>) = templates.map(|it| (it.id, it.kind)).unzip();
        self.graph.read(self.cx.client, ids.iter().copied().zip(kinds))?;
        self.graph.read_surveys(self.cx.client, &ids, MAX_NODES)?;
        self.lists.retain(|(key, _)| nodes.iter().all(|it| it.key() != *key));
        for prompt in Prompt::LISTS {
            let takes_it = |node: &&TemplateNode| {
                let asks = self.graph.template_of(node).known().and_then(|it| it.asks(prompt));
                // Not the kind of its job, which for a sliced one is a workflow job.
                let kind = node.node.template().map(|it| it.kind);
                asks != Some(false)
                    && (kind == Some(RunKind::Job)
                        || kind == Some(RunKind::WorkflowJob) && prompt == Prompt::LABELS)
            };
            let asked = Vec::from_iter(nodes.iter().copied().filter(takes_it));
            let having = asked
                .iter()
                .zip(self.cx.client.nodes_with(&asked, prompt)?)
                .filter(|(_, has)| *has);
            self.lists.extend(having.map(|(it, _)| (it.key(), prompt)));
        }
        Ok(())
    }

    /// The roles that this user needs to make a node like this one, but for those on the objects that they can see.
    pub fn lacks_role(&self, node: &TemplateNode, path: &str) -> Result<Vec<String>, Error> {
        let template = node.node.template().filter(|it| it.kind != RunKind::WorkflowApproval);
        let Some(NodeTemplate { id, name, kind, .. }) = template else { return Ok(Vec::new()) };
        let role = match kind {
            RunKind::ProjectUpdate => "Update role on",
            RunKind::InventoryUpdate => "Update role on the inventory of",
            _ => "Execute role on",
        };
        let mut lacking =
            Vec::from_iter(match self.graph.template(*id).known().map(|it| &it.object) {
                Some(it) if it.is_unstartable() => {
                    Some(format!("The template '{name}' of {path} lacks a project or an inventory"))
                }
                Some(it) if !it.is_start_denied() => None,
                _ => Some(format!("This user needs the {role} '{name}'")),
            });
        for prompt in self.lists_of(node).filter(|it| *it != Prompt::LABELS && !self.is_superuser) {
            let client = self.cx.client;
            if client.has_other_members(node, prompt, &client.members(&node.members(prompt))?)? {
                lacking.push(format!(
                    "This user needs the Use role on all {} of {path}",
                    prompt.field.replace('_', " ")
                ));
            }
        }
        Ok(lacking)
    }

    fn lists_of(&self, node: &TemplateNode) -> impl Iterator<Item = Prompt> {
        self.lists.iter().filter(|(key, _)| *key == node.key()).map(|(_, prompt)| *prompt)
    }

    pub fn target(&self, node: &TemplateNode, path: &str) -> Result<Target, Problem> {
        let template = node.node.template();
        let &NodeTemplate { id, kind, .. } =
            template.ok_or_else(|| format!("The template of {path} was deleted"))?;
        if kind == RunKind::WorkflowApproval {
            let approval = self.cx.client.approval_template(id).if_visible()?.unwrap_or_default();
            let unread = || format!("The approval template of {path} cannot be read");
            return Ok(Target::Approval(approval.fields().ok_or_else(unread)?));
        }
        let config = self.graph.launch_config(id);
        let is_whole = node.variables().is_some()
            && config.as_ref().is_none_or(LaunchConfig::shows_variable_prompts);
        let values = (node.settings().filter(|_| is_whole))
            .ok_or_else(|| format!("The controller does not show all prompts of {path}"))?;
        let read = |prompt| Ok((prompt, self.cx.client.members(&node.members(prompt))?));
        let lists = self.lists_of(node).map(read).collect::<Result<_, Error>>()?;
        Ok(Target::Template(Box::new(Launch {
            template: id,
            kind,
            config,
            values,
            lists,
            nested: None,
        })))
    }
}

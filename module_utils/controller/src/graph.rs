//! Workflow templates with their nodes, and the templates that those start, at any depth.
//!
//! Nodes take one list for each level of nesting, and all templates one more. Only surveys take a request each.
//! Nothing is read twice, so a graph does not notice an edit.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{
    Endpoint, LaunchConfig, NodeTemplate, Object, Question, Resource, RunKind, Survey, Template,
    TemplateNode,
};
use crate::client::{Client, MAX_NODES, Visible};
use crate::error::Error;
use crate::tree::MAX_DEPTH;

/// A part of the graph, or why it is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<T> {
    Known(T),
    /// The controller does not show it to this user.
    Forbidden,
    Deleted,
    /// It lies past a limit, and was not read.
    TooMany,
}

impl<T> Part<T> {
    pub fn known(self) -> Option<T> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    fn of(answer: Result<T, Error>) -> Result<Self, Error> {
        match answer.if_visible() {
            Err(Error::TooLarge(_)) => Ok(Self::TooMany),
            answer => Ok(answer?.map_or(Self::Forbidden, Self::Known)),
        }
    }

    fn and_then<'a, U>(&'a self, next: impl FnOnce(&'a T) -> Part<U>) -> Part<U> {
        match self {
            Self::Known(value) => next(value),
            Self::Forbidden => Part::Forbidden,
            Self::Deleted => Part::Deleted,
            Self::TooMany => Part::TooMany,
        }
    }
}

/// Templates of all kinds share one sequence of ids, which are the keys here.
#[derive(Debug, Default)]
pub struct TemplateGraph {
    templates: BTreeMap<u64, Part<Template>>,
    nodes: BTreeMap<u64, Part<Vec<TemplateNode>>>,
    surveys: BTreeMap<u64, Part<Vec<Question>>>,
}

impl TemplateGraph {
    /// Reads these templates, each given by its id and the kind of its runs, and all that is in them.
    pub fn read(
        &mut self,
        client: Client<'_>,
        roots: impl IntoIterator<Item = (u64, RunKind)>,
    ) -> Result<(), Error> {
        let mut wanted = BTreeMap::from_iter(roots);
        let workflows = wanted.iter().filter(|(_, kind)| **kind == RunKind::WorkflowJob);
        let workflows: Vec<u64> = workflows.map(|(id, _)| *id).collect();
        self.read_nodes(client, &workflows)?;
        wanted.extend(self.templates_in(&workflows).map(|it| (it.id, it.kind)));
        // No list has the templates of approvals.
        wanted.retain(|id, kind| {
            *kind != RunKind::WorkflowApproval && !self.templates.contains_key(id)
        });
        let list = Endpoint::new(Resource::AnyTemplate.collection());
        let rows: Vec<Template> =
            client.list_by_id(&list, &Vec::from_iter(wanted.keys().copied()))?;
        self.templates.extend(wanted.into_keys().map(|id| (id, Part::Forbidden)));
        self.templates.extend(rows.into_iter().map(|it| (it.object.id, Part::Known(it))));
        Ok(())
    }

    /// Takes in a template that was read in another way, with its survey if that is known.
    pub fn insert(&mut self, template: &Object, questions: Option<&[Question]>) {
        if let Ok(known) = Template::try_from(template.clone()) {
            self.templates.insert(template.id, Part::Known(known));
            self.surveys.extend(questions.map(|it| (template.id, Part::Known(it.to_vec()))));
        }
    }

    pub fn all_templates(&self) -> impl Iterator<Item = &Template> {
        self.templates.values().filter_map(|it| it.and_then(Part::Known).known())
    }

    /// Reads only the nodes of these workflows, and of those nested in them.
    pub fn read_nodes(&mut self, client: Client<'_>, workflows: &[u64]) -> Result<(), Error> {
        let (mut level, mut seen) = (workflows.to_vec(), BTreeSet::new());
        for _ in 0..=MAX_DEPTH {
            level.retain(|id| seen.insert(*id));
            let mut unread = level.clone();
            unread.retain(|id| !self.nodes.contains_key(id));
            for workflows in unread.chunks(Endpoint::MAX_PAGE_SIZE) {
                self.read_level(client, workflows)?;
            }
            let nodes = level.iter().filter_map(|id| self.nodes(*id).known()).flatten();
            level = nodes.filter_map(TemplateNode::nested_workflow).collect();
        }
        Ok(())
    }

    fn read_level(&mut self, client: Client<'_>, workflows: &[u64]) -> Result<(), Error> {
        let room = MAX_NODES.saturating_sub(self.all_nodes().count());
        let mut answer = Part::of(client.nodes_of_templates(workflows, room))?;
        for &id in workflows {
            let nodes = match &mut answer {
                Part::Known(all) => Part::Known(all.remove(&id).unwrap_or_default()),
                Part::TooMany => Part::TooMany,
                Part::Forbidden | Part::Deleted => Part::Forbidden,
            };
            self.nodes.insert(id, nodes);
        }
        Ok(())
    }

    /// Reads the surveys of these templates, until the graph holds `most`.
    pub fn read_surveys(
        &mut self,
        client: Client<'_>,
        ids: &[u64],
        most: usize,
    ) -> Result<(), Error> {
        for &id in ids {
            let endpoint = self.template(id).known().and_then(Template::survey);
            let is_due = self.surveys.len() < most && !self.surveys.contains_key(&id);
            if let Some(endpoint) = endpoint.filter(|_| is_due) {
                let survey = Part::of(client.get::<Survey>(&endpoint))?;
                let questions =
                    |it: &Survey| it.clone().questions().map_or(Part::Forbidden, Part::Known);
                self.surveys.insert(id, survey.and_then(questions));
            }
        }
        Ok(())
    }

    pub fn template(&self, id: u64) -> Part<&Template> {
        self.templates.get(&id).map_or(Part::TooMany, |part| part.and_then(Part::Known))
    }

    /// What a node starts.
    pub fn template_of(&self, node: &TemplateNode) -> Part<&Template> {
        node.node.template().map_or(Part::Deleted, |template| self.template(template.id))
    }

    /// A workflow's own nodes, by id.
    pub fn nodes(&self, workflow: u64) -> Part<&[TemplateNode]> {
        let Some(nodes) = self.nodes.get(&workflow) else { return Part::TooMany };
        nodes.and_then(|nodes| {
            // The list leaves out in silence what this user may not read.
            let is_proven = !nodes.is_empty() || self.template(workflow).known().is_some();
            if is_proven { Part::Known(nodes.as_slice()) } else { Part::Forbidden }
        })
    }

    pub fn all_nodes(&self) -> impl Iterator<Item = &TemplateNode> {
        self.nodes.values().filter_map(|nodes| nodes.and_then(Part::Known).known()).flatten()
    }

    /// These workflows and those nested in them, each once, level by level.
    pub fn workflows_in(&self, workflows: &[u64]) -> Vec<u64> {
        let (mut found, mut level, mut seen) = (Vec::new(), workflows.to_vec(), BTreeSet::new());
        while !level.is_empty() {
            level.retain(|id| seen.insert(*id));
            found.extend(&level);
            let nodes = level.iter().filter_map(|id| self.nodes(*id).known()).flatten();
            level = nodes.filter_map(TemplateNode::nested_workflow).collect();
        }
        found
    }

    /// What the nodes of these workflows start, at any depth, outer nodes first.
    pub fn templates_in(&self, workflows: &[u64]) -> impl Iterator<Item = &NodeTemplate> + use<'_> {
        let workflows = self.workflows_in(workflows).into_iter();
        let nodes = workflows.filter_map(|id| self.nodes(id).known()).flatten();
        nodes.filter_map(|it| it.node.template())
    }

    /// The questions of a template's survey. It has none if the survey is off.
    pub fn questions(&self, id: u64) -> Part<&[Question]> {
        let Some(template) = self.templates.get(&id) else { return Part::TooMany };
        template.and_then(|template| match self.surveys.get(&id) {
            Some(survey) => survey.and_then(|questions| Part::Known(questions.as_slice())),
            None if template.survey().is_none() => Part::Known(&[]),
            None => Part::TooMany,
        })
    }

    /// What a job template or a workflow takes at launch, as far as its row and its survey say.
    pub fn launch_config(&self, id: u64) -> Option<LaunchConfig> {
        let template = self.template(id).known().filter(|it| it.kind().is_some())?;
        Some(LaunchConfig::of_row(&template.object, self.questions(id).known()))
    }
}

//! The nodes of a launch, with what has been read of the controller so far.

use std::collections::BTreeSet;

use bide_controller::api::{
    Credential, InventorySummary, LaunchConfig, Object, Prompt, RunKind, TemplateKind, TemplateNode,
};
use bide_controller::graph::TemplateGraph;
use bide_controller::{Client, Error, Visible};
use bide_json::Json;
use bide_plan::{Facts, Forecast, Given, InventoryFacts, Nodes, Plan, Planner};

use super::credentials::read_credentials;
use super::history::History;
use super::inventories::read_inventories;
use crate::secrets::{hide_in_value, is_secret_name};
use crate::session::Context;

/// Each takes a request. Further surveys count as unknown.
const MAX_SURVEYS: usize = 500;

#[derive(Default)]
pub struct Draft {
    pub(super) name: String,
    /// What is launched, if it has earlier runs to compare with.
    pub(super) template: Option<(TemplateKind, u64)>,
    pub(super) given: Given,
    pub(super) nodes: Nodes,
    /// The same nodes as they would be without the launch's inventory, if it has one.
    pub(super) usual: Nodes,
    /// The limits that the task gives, as opposed to those that templates have.
    pub(super) limits: BTreeSet<String>,
    pub(super) facts: Facts,
}

impl Draft {
    /// `graph` may hold parts already. `credentials` are all that a job template's job will have.
    pub fn of_template(
        client: Client<'_>,
        mut graph: TemplateGraph,
        (kind, template): (TemplateKind, &Object),
        config: &LaunchConfig,
        given: Given,
        credentials: Vec<Credential>,
    ) -> Result<Self, Error> {
        let (id, name) = (template.id, &template.name);
        let run = if kind == TemplateKind::Job { RunKind::Job } else { RunKind::WorkflowJob };
        graph.insert(template, config.shows_survey().then_some(&config.questions));
        read_templates(client, &mut graph, &[(id, run)])?;
        let mut draft = Self::new(name, graph, given, |graph, given| {
            Planner::new(graph).launch(id, name, run, given)
        });
        draft.template = Some((kind, id));
        draft
            .facts
            .credentials
            .extend((kind == TemplateKind::Job).then(|| (name.clone(), Ok(credentials))));
        Ok(draft)
    }

    pub fn of_bulk(
        client: Client<'_>,
        mut graph: TemplateGraph,
        name: &str,
        nodes: &[TemplateNode],
        given: Given,
    ) -> Result<Self, Error> {
        let templates = nodes.iter().filter_map(|it| it.node.template()).map(|it| (it.id, it.kind));
        read_templates(client, &mut graph, &Vec::from_iter(templates))?;
        let mut draft = Self::new(name, graph, given, |graph, given| {
            Planner::new(graph).workflow(nodes, given)
        });
        let limits = nodes.iter().filter_map(|it| it.value(Prompt::LIMIT)?.as_str());
        draft.limits.extend(limits.map(str::to_owned));
        Ok(draft)
    }

    pub fn of_command(
        module: &str,
        given: Given,
        inventory: &Object,
        credential: Credential,
    ) -> Self {
        let mut draft = Self::new(module, TemplateGraph::default(), given, |_, given| {
            Planner::command(module, given)
        });
        draft.facts.credentials.insert(module.to_owned(), Ok(vec![credential]));
        draft.add_inventories(inventory.as_inventory());
        draft
    }

    fn new(
        name: &str,
        graph: TemplateGraph,
        given: Given,
        plan: impl Fn(&TemplateGraph, &Given) -> Nodes,
    ) -> Self {
        let nodes = plan(&graph, &given);
        let mut without = given.clone();
        without.values.retain(|(prompt, _)| *prompt != Prompt::INVENTORY);
        let usual =
            given.value(Prompt::INVENTORY).map(|_| plan(&graph, &without)).unwrap_or_default();
        let limits = given
            .value(Prompt::LIMIT)
            .and_then(|it| it.as_str())
            .map(str::to_owned)
            .into_iter()
            .collect();
        let facts = Facts { graph, ..Facts::default() };
        let mut draft =
            Self { name: name.to_owned(), template: None, given, nodes, usual, limits, facts };
        draft.add_inventories(None);
        draft
    }

    /// Notes the inventories that templates and nodes name, and `more`.
    pub(super) fn add_inventories(&mut self, more: impl IntoIterator<Item = InventorySummary>) {
        let rows = self.nodes.all.iter().flat_map(|node| &node.row).map(|row| &row.stored);
        let stored = self.facts.graph.all_templates().map(|it| &it.stored).chain(rows);
        for summary in stored.filter_map(|it| it.related.inventory.clone()).chain(more) {
            self.facts
                .inventories
                .entry(summary.id)
                .or_insert(InventoryFacts { summary, content: None });
        }
    }

    pub(super) fn forecast(&self) -> Forecast<'_> {
        Forecast::new(&self.nodes, &self.facts)
    }

    /// Reads all that the plan shows.
    pub fn plan(&mut self, cx: Context<'_>) -> Result<Plan, Error> {
        self.plan_part(cx, None, |_| true)
    }

    /// The same for the nodes at some positions. `run` is the id of the run that has them, once there is one.
    pub(super) fn plan_part(
        &mut self,
        cx: Context<'_>,
        run: Option<u64>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Plan, Error> {
        let Self { nodes, facts, .. } = self;
        let jobs =
            Vec::from_iter(nodes.jobs().filter(|(at, _)| is_wanted(*at)).map(|(_, job)| job));
        read_inventories(cx.client, facts, &jobs)?;
        read_credentials(cx.client, facts, &jobs, true)?;
        let templates = jobs.iter().filter_map(|job| facts.graph.template(job.template?).known());
        let mut projects = BTreeSet::from_iter(templates.filter_map(|it| it.object.project_id()));
        projects.retain(|id| !facts.projects.contains_key(id));
        let projects = cx.client.projects(&Vec::from_iter(projects)).unless_refused()?;
        facts.projects.extend(projects.into_iter().flatten().map(|it| (it.id, it)));

        let (forecast, hide) = (self.forecast(), self.hider());
        let mut plan = Plan::new(self.name.clone(), &forecast, &is_wanted, &hide);
        if let Some(history) =
            self.template.map(|it| History::read(cx, it, &self.nodes, run)).transpose()?.flatten()
        {
            plan.since = Some(history.since(&forecast, is_wanted, hide));
            // What remains of a run takes less than a whole one.
            plan.usual_seconds =
                if run.is_none() { history.usual_seconds(cx, &self.nodes)? } else { None };
        }
        Ok(plan)
    }

    /// Hides the answer to any template's password question, and what seems to be a secret: a plan is made to be passed around.
    pub(super) fn hider(&self) -> impl Fn(&str, &Json) -> Json {
        let graph = &self.facts.graph;
        let questions =
            graph.all_templates().filter_map(|it| graph.questions(it.object.id).known()).flatten();
        let passwords = BTreeSet::from_iter(
            questions.filter(|it| it.is_secret()).map(|it| it.variable.as_str()),
        );
        move |name, value| hide_in_value(value, passwords.contains(name) || is_secret_name(name))
    }
}

/// Reads these templates with all that is in them, and their surveys.
pub(super) fn read_templates(
    client: Client<'_>,
    graph: &mut TemplateGraph,
    roots: &[(u64, RunKind)],
) -> Result<(), Error> {
    graph.read(client, roots.iter().copied())?;
    let ids = Vec::from_iter(graph.all_templates().map(|it| it.object.id));
    graph.read_surveys(client, &ids, MAX_SURVEYS)
}

//! Resolves job templates, workflows, projects, inventory sources and system jobs.

use std::collections::BTreeSet;

use serde_saphyr::Spanned;

use super::behavior::Behavior;
use super::catalog::{Catalog, Gate, Object, Scm, Template};
use super::format::{self, File};
use super::names::{Result, declared_twice, unknown};
use super::values::{Prompt, Values};
use super::yaml::{Name, ScenarioError};
use crate::types::{Id, Kind};

/// Hands out the ids that all kinds of template share, around those that the file fixes.
struct Ids {
    fixed: BTreeSet<Id>,
    last: Id,
}

impl Ids {
    fn new(file: &File) -> Result<Self> {
        let given = (file.job_templates.iter().map(|it| &it.id))
            .chain(file.workflows.iter().map(|it| &it.id))
            .chain(file.projects.iter().map(|it| &it.id))
            .chain(file.inventories.iter().flat_map(|it| &it.sources).map(|it| &it.id))
            .chain(file.system_jobs.iter().map(|it| &it.id));
        let mut fixed = BTreeSet::new();
        for id in given.flatten() {
            if !(1..=i32::MAX as Id).contains(&id.value) || !fixed.insert(id.value) {
                let problem = "ids are from 1 to 2147483647, and no two templates may share one";
                return Err(ScenarioError::at(id, problem));
            }
        }
        Ok(Self { fixed, last: 0 })
    }

    fn take(&mut self, given: &Option<Spanned<Id>>) -> Id {
        if let Some(id) = given {
            return id.value;
        }
        self.last += 1;
        while self.fixed.contains(&self.last) {
            self.last += 1;
        }
        self.last
    }
}

pub fn blank(kind: Kind, id: Id, name: &str, organization: Option<Id>) -> Template {
    Template {
        object: Object { id, name: name.into(), organization },
        kind,
        description: String::new(),
        values: Values::default(),
        vars_text: None,
        asks: Vec::new(),
        survey: Vec::new(),
        disabled_survey: None,
        has_empty_survey: false,
        notifications: Vec::new(),
        allow_simultaneous: true,
        behaviors: Vec::new(),
        project: None,
        nodes: Vec::new(),
        scm: Scm::default(),
        gate: Gate::default(),
        modified: None,
    }
}

/// Adds every template but approvals, and returns the workflows' ids in the file's order.
pub fn add_all(catalog: &mut Catalog, file: &File) -> Result<Vec<Id>> {
    let mut ids = Ids::new(file)?;
    let job_ids: Vec<_> = file.job_templates.iter().map(|it| ids.take(&it.id)).collect();
    let workflow_ids: Vec<_> = file.workflows.iter().map(|it| ids.take(&it.id)).collect();

    let mut first_project = None;
    for it in &file.projects {
        let organization = catalog.find_organization(&it.organization)?;
        let mut project =
            blank(Kind::ProjectUpdate, ids.take(&it.id), &it.name.value, organization);
        if let Some(revision) =
            it.revision.as_ref().filter(|text| !text.value.is_empty() || it.manual)
        {
            let problem = "`revision` can only be \"\", and not on a manual project";
            return Err(ScenarioError::at(revision, problem));
        }
        project.scm = Scm {
            first_update_failed: it.revision.is_some(),
            manual: it.manual,
            new_revisions: it.new_revisions,
            sync_before_jobs: it.sync_before_jobs && !it.manual,
            update_on_launch: it.update_on_launch,
            branch: it.scm_branch.clone(),
        };
        first_project.get_or_insert(project.object.id);
        insert(catalog, &it.name, project, &it.run, &it.reruns)?;
    }
    let first_project = first_project.unwrap_or_else(|| {
        let id = ids.take(&None);
        catalog.templates.insert(id, blank(Kind::ProjectUpdate, id, "Demo Project", Some(1)));
        id
    });
    for (inventory, inventory_id) in file.inventories.iter().zip(1..) {
        let organization = catalog.find_organization(&inventory.organization)?;
        if inventory.constructed.is_some() {
            let name = format!("Auto-created source for: {}", inventory.name.value);
            let mut source = blank(Kind::InventoryUpdate, ids.take(&None), &name, organization);
            source.values.set::<Id>(Prompt::Inventory, inventory_id);
            catalog.templates.insert(source.object.id, source);
        }
        for it in &inventory.sources {
            let id = ids.take(&it.id);
            let mut source = blank(Kind::InventoryUpdate, id, &it.name.value, organization);
            source.values.set::<Id>(Prompt::Inventory, inventory_id);
            source.project = Some(first_project);
            source.scm.update_on_launch = it.update_on_launch;
            insert(catalog, &it.name, source, &it.run, &it.reruns)?;
        }
    }
    for it in &file.system_jobs {
        let mut template = blank(Kind::SystemJob, ids.take(&it.id), &it.name.value, None);
        template.values.set(Prompt::JobType, it.job_type.as_deref().unwrap_or("cleanup_sessions"));
        template.asks.push(Prompt::Variables);
        insert(catalog, &it.name, template, &it.run, &[])?;
    }
    for (it, id) in file.job_templates.iter().zip(job_ids) {
        add_job_template(catalog, it, id, first_project)?;
    }
    for (it, id) in file.workflows.iter().zip(&workflow_ids) {
        add_workflow(catalog, it, *id)?;
    }
    Ok(workflow_ids)
}

fn add_job_template(
    catalog: &mut Catalog,
    it: &format::JobTemplate,
    id: Id,
    first_project: Id,
) -> Result<()> {
    let organization = catalog.find_organization(&it.organization)?;
    let mut template = blank(Kind::Job, id, &it.name.value, organization);
    template.values = catalog.resolve_values(&it.values(), organization)?;
    template.vars_text.clone_from(&it.values().extra_vars.text);
    if it.values().inventory.is_none() {
        template.values.set(Prompt::Inventory, 1);
    }
    template.project = Some(match &it.project {
        Some(name) => catalog.find_template(Kind::ProjectUpdate, name, organization)?,
        None => first_project,
    });
    template.asks = prompts(&it.ask, Prompt::of(Kind::Job))?;
    template.survey = it.survey.clone();
    template.allow_simultaneous = it.allow_simultaneous.unwrap_or(true);
    insert(catalog, &it.name, template, &it.run, &it.reruns)
}

fn add_workflow(catalog: &mut Catalog, it: &format::Workflow, id: Id) -> Result<()> {
    let organization = catalog.find_nullable_organization(&it.organization)?;
    let mut template = blank(Kind::Workflow, id, &it.name.value, organization);
    template.values = catalog.resolve_values(&it.values(), organization)?;
    template.vars_text.clone_from(&it.values().extra_vars.text);
    let possible = Prompt::of(Kind::Workflow);
    if let Some(prompt) = template.values.fields.keys().find(|it| !possible.contains(it)) {
        let problem = format!("a workflow has no `{}`; set it on a node", prompt.field());
        return Err(ScenarioError::at(&it.name, problem));
    }
    let has_artifacts =
        !it.run.artifacts.values.is_empty() || !it.run.artifact_variables.is_empty();
    if it.run.status.is_some() || !it.run.tasks.is_empty() || has_artifacts {
        let problem = "a workflow's `status`, `tasks` and `artifacts` come from its nodes";
        return Err(ScenarioError::at(&it.name, problem));
    }
    template.asks = prompts(&it.ask, possible)?;
    template.survey = it.survey.clone();
    template.allow_simultaneous = it.allow_simultaneous.unwrap_or(true);
    insert(catalog, &it.name, template, &it.run, &[])
}

fn prompts(names: &[Name], possible: &[Prompt]) -> Result<Vec<Prompt>> {
    let mut prompts = Vec::new();
    for name in names {
        let is_meant = |it: &&Prompt| ["all", it.field(), it.ask_name()].contains(&&*name.value);
        let before = prompts.len();
        prompts.extend(possible.iter().filter(is_meant));
        if prompts.len() == before {
            return Err(unknown(name, "prompt", possible.iter().map(|it| it.ask_name())));
        }
    }
    Ok(prompts)
}

fn insert(
    catalog: &mut Catalog,
    name: &Name,
    mut template: Template,
    run: &Behavior,
    reruns: &[Behavior],
) -> Result<()> {
    // A source's name is unique in its inventory; any other template's in its organization.
    let scope = |it: &Template| match it.kind {
        Kind::InventoryUpdate => it.values.id(Prompt::Inventory),
        _ => it.object.organization,
    };
    let clashes = |other: &Template| {
        other.kind == template.kind
            && other.object.name == name.value
            && scope(other) == scope(&template)
    };
    if catalog.templates.values().any(clashes) {
        return Err(declared_twice(name));
    }
    for behavior in std::iter::once(run).chain(reruns) {
        template.behaviors.push(catalog.resolve_behavior(behavior)?);
    }
    catalog.templates.insert(template.object.id, template);
    Ok(())
}

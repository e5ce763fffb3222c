//! The steps of an export.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use bide_controller::api::{Companion, Resource, Run, RunKind};
use bide_controller::graph::TemplateGraph;
use bide_controller::lookup::{LookupError, Scope};
use bide_task::{
    Context, LaunchError, Outcome, TaskError, filled, look_up, look_up_quietly, suggestion,
};
use serde::Deserialize;

use crate::convert::convert;
use crate::read_run::{read_run, template_of};
use crate::read_templates::{MAX_TEMPLATES, Reader};
use crate::redact::{Kept, Redactor, register_template_secrets};
use crate::snapshot::TemplateRef;
use crate::text::write;

#[derive(Debug, Deserialize)]
pub struct ScenarioExport {
    #[serde(default)]
    pub names: Vec<String>,
    pub organization: Option<String>,
    pub from_run: Option<u64>,
    pub speed: u32,
}

impl ScenarioExport {
    /// The scenario's text, with its secrets hidden. What it lacks is in its header, and in warnings.
    pub fn run(&self, cx: Context<'_>, kept: &Kept) -> Result<String, TaskError> {
        let speed = NonZeroU32::new(self.speed)
            .ok_or_else(|| TaskError::invalid("speed must be 1 or more."))?;
        if self.names.is_empty() && self.from_run.is_none() {
            return Err(TaskError::invalid(
                "Give the names of job templates or workflows, or from_run with a run's id.",
            ));
        }
        let run = self.from_run.map(|id| find_finished_run(cx, id)).transpose()?;
        // By id, so that the order of the names does not change the text.
        let mut roots = BTreeMap::new();
        for name in &self.names {
            roots.extend(self.find(cx, name)?.into_iter().map(|root| (root.id, root)));
        }
        roots.extend(run.iter().map(|(_, template)| (template.id, template.clone())));

        let mut graph = TemplateGraph::default();
        graph.read(cx.client, roots.values().map(|root| (root.id, root.kind)))?;
        let mut ids = Vec::from_iter(roots.keys().copied());
        ids.extend(graph.templates_in(&ids).map(|it| it.id));
        graph.read_surveys(cx.client, &ids, MAX_TEMPLATES)?;
        let mut reader = Reader::new(cx, &graph);
        reader.snapshot.is_gateway = cx.client.is_behind_gateway();
        for root in roots.values() {
            reader.read_template(root)?;
        }
        register_template_secrets(&reader.snapshot, cx.secrets());
        if let Some((run, template)) = &run {
            read_run(&mut reader, run, template)?;
        }
        reader.read_projects()?;
        let redactor = Redactor::new(&reader.snapshot, cx.secrets(), kept);
        let (scenario, notes) = convert(&reader.snapshot, &redactor, speed);
        notes.iter().for_each(|note| cx.warn(note));
        write(&scenario, &notes).map_err(|error| TaskError::new(Outcome::Error, error.to_string()))
    }

    /// A job template and a workflow may share a name, and then both are meant.
    fn find(&self, cx: Context<'_>, name: &str) -> Result<Vec<TemplateRef>, TaskError> {
        let scope = Scope::Within(filled(&self.organization));
        let mut found = Vec::new();
        for (resource, kind) in [
            (Resource::JobTemplate, RunKind::Job),
            (Resource::WorkflowTemplate, RunKind::WorkflowJob),
        ] {
            match look_up_quietly(cx, resource, name, scope) {
                Ok(object) => found.push(TemplateRef { kind, id: object.id, name: object.name }),
                Err(LookupError::NoUniqueMatch(miss)) if !miss.is_ambiguous() => {}
                Err(error) => {
                    let error = LaunchError::from(error);
                    return Err(TaskError::new(error.outcome(), error.message()));
                }
            }
        }
        if found.is_empty() {
            let place = filled(&self.organization).map(|name| format!(" in '{name}'"));
            let hint = match look_up(cx, Resource::AnyTemplate, name, scope) {
                Err(LookupError::NoUniqueMatch(miss)) => suggestion(&miss).for_command(|_| None),
                _ => String::new(),
            };
            return Err(TaskError::new(
                Outcome::NotFound,
                format!(
                    "No job template or workflow{} that this user may see has the name or id '{name}'. {hint}",
                    place.unwrap_or_default()
                ),
            ));
        }
        Ok(found)
    }
}

fn find_finished_run(cx: Context<'_>, id: u64) -> Result<(Run, TemplateRef), TaskError> {
    let run = cx.client.find_run(id, RunKind::WorkflowJob).map_err(|error| match error {
        bide_controller::Error::NotFound { .. } => {
            TaskError::new(Outcome::NotFound, format!("There is no run with the id {id}."))
        }
        other => other.into(),
    })?;
    let refuse =
        |why: &str| TaskError::new(Outcome::Refused, format!("The {} {why}", run.reference()));
    if run.kind == RunKind::WorkflowApproval {
        return Err(refuse("is part of a workflow. Give the id of its workflow job."));
    }
    if !run.status.is_final() {
        return Err(refuse(&format!("has not ended. Wait for it with 'bide watch {id}'.")));
    }
    let companion = run.description.as_deref().and_then(Companion::from_description);
    if let Some(resumed) = companion.and_then(|companion| companion.resumes) {
        return Err(refuse(&format!(
            "resumes workflow job {resumed} through a companion workflow, whose nodes are not kept. \
             Give the id of a run of the workflow itself."
        )));
    }
    let template = template_of(&run).ok_or_else(|| {
        refuse(
            "has no template: that was deleted, or the run is an ad hoc command or a bulk launch.",
        )
    })?;
    Ok((run, template))
}

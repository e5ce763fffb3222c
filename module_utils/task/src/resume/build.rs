//! Writing a blueprint into its companion.
//!
//! Every node is made below the [guard](Companion::GUARD), so a launch runs nothing until one last write removes that.

use std::collections::BTreeSet;

use bide_controller::api::{
    ApprovalTemplate, Companion, Edge, Edit, LaunchValues, Members, Named, Object, Prompt,
    Resource, RunKind, TemplateKind, Written,
};
use bide_controller::{Error, Visible};
use bide_json::Dict;
use serde::Deserialize;
use serde_json::Value;

use super::plan::{Blueprint, PlannedNode, Starts};
use super::workflow::Fields;
use crate::companions::writer::Writer;
use crate::companions::{access, clear};
use crate::session::Context;

/// A companion that this task writes into.
pub(super) struct Built {
    pub template: Object,
    original: u64,
    guard: Option<u64>,
    /// The ids of the blueprint's nodes.
    nodes: Vec<u64>,
}

/// Only a workflow of the original's organization counts, since anyone can write a description.
pub(super) fn find(cx: Context<'_>, blueprint: &Blueprint) -> Result<Option<Object>, Error> {
    let original = &blueprint.original;
    let all = cx.client.companions(Companion::of(Some(original.id), None))?.into_iter();
    let mut own = all.filter(|(it, purpose)| {
        purpose.original == original.id && it.organization_id() == original.organization_id()
    });
    Ok(own.nth(blueprint.number - 1).map(|(template, _)| template))
}

impl Built {
    /// Makes the companion, unless it `exists`. Then it follows a new name of the original.
    pub fn open(
        writer: &Writer<'_>,
        blueprint: &Blueprint,
        exists: Option<Object>,
    ) -> Result<Self, Error> {
        let (original, names) = (&blueprint.original, blueprint.names());
        let write = |name: &String| match &exists {
            Some(it) if names.contains(&it.name) => Ok(it.clone()),
            Some(it) => writer.until(&Edit::change_workflow(it.id, &Written::name(name)), || {
                Ok(Some(writer.cx.client.object(Resource::WorkflowTemplate, it.id)?)
                    .filter(|it| it.name == *name))
            }),
            None => {
                let create = Edit::create_workflow(
                    name,
                    original.organization_id(),
                    Companion::idle(original.id),
                );
                writer.until(&create, || find(writer.cx, blueprint))
            }
        };
        let mut written = Err(Error::Misconfigured("A companion has no name.".to_owned()));
        for name in &names {
            written = write(name);
            if !written.as_ref().is_err_and(|error| error.is_refused_with(400)) {
                break;
            }
        }
        let template = match (written, exists) {
            (Err(Error::Refused(_)), Some(under_old_name)) => under_old_name,
            (written, _) => written?,
        };
        Ok(Self { template, original: original.id, guard: None, nodes: Vec::new() })
    }

    pub fn last_node(&self) -> Option<u64> {
        self.nodes.last().copied().or(self.guard)
    }

    /// Replaces whatever it holds. `nested` has the ids of the plan's nested companions.
    pub fn fill(
        &mut self,
        writer: &Writer<'_>,
        blueprint: &Blueprint,
        nested: &[u64],
        nested_in: Option<u64>,
    ) -> Result<(), Error> {
        let (original, name) = (&blueprint.original, self.template.name.clone());
        let shown =
            |it: &Prompt| LaunchValues::OF_WORKFLOW.contains(&it.field) || *it == Prompt::LABELS;
        let asks = Prompt::ALL.into_iter().filter(shown).map(|it| (it, nested_in.is_none()));
        let (has_survey, asks) =
            (!blueprint.secrets.is_empty(), asks.chain([(Prompt::VARIABLES, false)]));
        clear::empty(writer, &self.template)?;
        let settings = Written::purpose(Companion { nested_in, ..Companion::idle(self.original) });
        self.set(
            writer,
            settings.with_variables(&blueprint.variables).with_prompts(has_survey, asks),
        )?;
        self.set_survey(writer, &blueprint.secrets)?;
        access::copy_notifications(writer, original, &self.template)?;
        let guard = Written::node(Companion::GUARD, false, &Fields::new());
        self.guard = Some(self.create(writer, Companion::GUARD, None, &guard)?);
        for (done, node) in blueprint.nodes.iter().enumerate() {
            writer.tell(|| format!("writing '{name}': {done} of {} nodes", blueprint.nodes.len()));
            self.add_node(writer, node, &fields_of(node, nested))?;
        }
        writer.check_permit()?;
        self.verify(writer, blueprint, nested)
    }

    /// Lets it run. The purpose comes first, so that any run which starts a job counts as the resume.
    pub fn unguard(&self, writer: &Writer<'_>, purpose: Companion) -> Result<(), Error> {
        self.set(writer, Written::purpose(purpose))?;
        let is_deleted = |id| Ok(writer.cx.client.is_node_deleted(id)?.then_some(()));
        self.guard
            .into_iter()
            .try_for_each(|id| writer.until(&Edit::delete_node(id), || is_deleted(id)))
    }

    /// Takes away its variables, and what makes its runs count as resumes.
    pub fn set_idle(&self, writer: &Writer<'_>) -> Result<(), Error> {
        self.set(
            writer,
            Written::purpose(Companion::idle(self.original)).with_variables(&Dict::default()),
        )
    }

    fn set(&self, writer: &Writer<'_>, settings: Written) -> Result<(), Error> {
        writer.until(&Edit::change_workflow(self.template.id, &settings), || {
            let shown = writer.cx.client.object(Resource::WorkflowTemplate, self.template.id)?;
            Ok(settings.are_shown_in(&shown.raw).then_some(()))
        })
    }

    fn set_survey(&self, writer: &Writer<'_>, secrets: &Dict) -> Result<(), Error> {
        if secrets.is_empty() {
            return Ok(());
        }
        writer.until(&Edit::ask_for_passwords(self.template.id, secrets.keys()), || {
            let survey = writer.cx.client.survey(TemplateKind::Workflow, self.template.id)?;
            let asked = survey.questions().unwrap_or_default();
            Ok(asked.iter().map(|it| &it.variable).eq(secrets.keys()).then_some(()))
        })
    }

    fn create(
        &self,
        writer: &Writer<'_>,
        identifier: &str,
        parent: Option<(u64, Edge)>,
        fields: &Written,
    ) -> Result<u64, Error> {
        let read =
            || Ok(writer.cx.client.node_named(self.template.id, identifier)?.map(|node| node.id));
        let id = writer.until_answered(
            &Edit::create_node(self.template.id, parent, fields),
            id_in,
            read,
        )?;
        // If the lock was lost meanwhile, that may be the node of another task.
        writer.check_permit().map(|()| id)
    }

    fn add_node(
        &mut self,
        writer: &Writer<'_>,
        node: &PlannedNode,
        fields: &Written,
    ) -> Result<(), Error> {
        let client = writer.cx.client;
        let parents = self.parents_of(node);
        let id = self.create(writer, &node.identifier, parents.first().copied(), fields)?;
        self.nodes.push(id);
        if let Starts::Approval(approval) = &node.starts {
            let read = || {
                Ok(client
                    .node_named(self.template.id, &node.identifier)?
                    .and_then(|it| Some(it.template()?.id)))
            };
            let made = writer.until_answered(&Edit::create_approval(id, approval), id_in, read)?;
            // The node's row does not show how many votes it takes.
            let shown =
                client.approval_template(made).if_visible()?.and_then(ApprovalTemplate::fields);
            if shown.as_ref() != Some(approval) {
                return Err(self.misread(writer));
            }
        }
        for &(parent, edge) in parents.iter().skip(1) {
            let children = Members::children(parent, edge);
            let read = || Ok(client.members(&children)?.contains(&id).then_some(()));
            writer.until_answered(&Edit::set_member(&children, id, true), |_| Some(()), read)?;
        }
        for (prompt, members) in &node.lists {
            let list = Members::of_node(id, *prompt);
            members.iter().try_for_each(|member| writer.set_member(&list, *member, true))?;
        }
        Ok(())
    }

    fn parents_of(&self, node: &PlannedNode) -> Vec<(u64, Edge)> {
        let parents =
            node.parents.iter().filter_map(|&(edge, at)| Some((*self.nodes.get(at)?, edge)));
        let guard = self.guard.filter(|_| node.parents.is_empty());
        parents.chain(guard.map(|id| (id, Edge::Success))).collect()
    }

    /// A missing edge or a stray node could let a job pass a gate, so the whole graph is read back.
    fn verify(
        &self,
        writer: &Writer<'_>,
        blueprint: &Blueprint,
        nested: &[u64],
    ) -> Result<(), Error> {
        let shown = writer.cx.client.template_nodes(self.template.id)?;
        let (mut edges, mut wanted) = (BTreeSet::new(), BTreeSet::new());
        for row in shown.iter().map(|it| &it.node) {
            let lists = Edge::ALL.into_iter().zip([
                row.success_nodes(),
                row.failure_nodes(),
                row.always_nodes(),
            ]);
            edges.extend(lists.flat_map(|(edge, children)| {
                children.iter().map(move |child| (row.id, edge as u8, *child))
            }));
        }
        let mut is_right = shown.len() == blueprint.nodes.len() + 1;
        for (node, &id) in blueprint.nodes.iter().zip(&self.nodes) {
            wanted.extend(
                self.parents_of(node).into_iter().map(|(parent, edge)| (parent, edge as u8, id)),
            );
            is_right &= shown.iter().find(|row| row.node.id == id).is_some_and(|row| {
                let is_approval = row.node.kind() == Some(RunKind::WorkflowApproval);
                fields_of(node, nested).are_shown_in(&row.raw)
                    && is_approval == matches!(node.starts, Starts::Approval(_))
            });
        }
        if is_right && edges == wanted { Ok(()) } else { Err(self.misread(writer)) }
    }

    /// A lost lock explains it better, since another task may have written since.
    fn misread(&self, writer: &Writer<'_>) -> Error {
        writer.check_permit().err().unwrap_or_else(|| {
            Error::Unreachable(format!(
                "The nodes of '{}' do not read back as they were written.",
                self.template.name
            ))
        })
    }
}

fn id_in(answer: &Value) -> Option<u64> {
    Named::deserialize(answer).ok().map(|it| it.id).filter(|id| *id != 0)
}

/// The body that makes the node.
fn fields_of(node: &PlannedNode, nested: &[u64]) -> Written {
    let template = match node.starts {
        Starts::Template(id) => Some(id),
        Starts::Companion(at) => nested.get(at).copied(),
        Starts::Nothing | Starts::Approval(_) => None,
    };
    // Below the guard, a node that needs all its parents would be neither run nor skipped.
    let fields = Written::node(
        &node.identifier,
        node.needs_all_parents && !node.parents.is_empty(),
        &node.values,
    );
    template.into_iter().fold(fields, |fields, id| fields.with_template(id, &node.variables))
}

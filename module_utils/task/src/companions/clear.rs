//! Removing the nodes and the approvers that no run of a companion needs any more.
//!
//! A run has its own copy of the nodes. But deleting an approval's node denies that approval, and a nested workflow
//! is copied only when it starts.

use bide_controller::api::{
    Companion, Edit, Node, Object, Resource, Run, RunKind, TemplateKind, run_lists,
};
use bide_controller::tree::in_running_order;
use bide_controller::{Error, Visible};

use super::access::{self, Rule};
use super::writer::Writer;
use crate::session::Context;

/// More than one, since a run may end between the filter and its row, or be one that no resume launched.
const RUNS_READ: usize = 25;
const MAX_ROUNDS: usize = 3;

/// Which nodes are known not to be part of a resume that is being written.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// Those that were made for a run which has been launched.
    Launched,
    UpTo(u64),
    /// It needs the lock.
    All,
}

/// What clearing has left.
#[derive(Default)]
pub(crate) struct Left {
    pub has_nodes: bool,
    /// The names of the companions that still have jobs.
    pub launchable: Vec<String>,
    /// Whether there are nodes out of reach.
    pub has_newer_nodes: bool,
}

/// A companion that this user may change.
pub(crate) struct Held {
    pub template: Object,
    pub purpose: Companion,
    /// Each after its parents.
    nodes: Vec<Node>,
}

/// The companion `outermost`, and then those nested in it. Empty unless this user may change it.
pub(crate) fn family(cx: Context<'_>, outermost: u64) -> Result<Vec<Held>, Error> {
    let mut rows = cx.client.companions(Companion::with_nested(outermost))?;
    rows.retain(|(it, purpose)| {
        !it.is_edit_denied() && purpose.nested_in.unwrap_or(it.id) == outermost
    });
    rows.sort_by_key(|(it, _)| it.id != outermost);
    if rows.first().is_none_or(|(it, _)| it.id != outermost) {
        return Ok(Vec::new());
    }
    let read = |(template, purpose): (Object, _)| {
        Ok(Held { nodes: nodes_of(cx, template.id)?, template, purpose })
    };
    rows.into_iter().map(read).collect()
}

pub(crate) fn clear(writer: &Writer<'_>, outermost: u64, reach: Reach) -> Result<Left, Error> {
    let (cx, mut left) = (writer.cx, Left::default());
    let mut family = family(cx, outermost)?;
    let runs = |template| run_lists::of_template(TemplateKind::Workflow, template);
    let last = match reach {
        _ if family.iter().all(|it| it.nodes.is_empty()) => 0,
        Reach::UpTo(id) => id,
        Reach::All => u64::MAX,
        Reach::Launched => {
            let newest =
                cx.client.first_page::<Run>(&runs(outermost).newest_first(), RUNS_READ)?.results;
            newest.iter().filter_map(|run| run.companion()?.last_node).max().unwrap_or_default()
        }
    };
    let is_newer = |held: &Held| held.nodes.iter().any(|node| node.id > last);
    left.has_newer_nodes = family.iter().any(is_newer);
    family.retain(|held| !is_newer(held));
    let remove = |held: &mut Held, approvals_too: bool| {
        let is_unneeded = |node: &Node| node.id <= last && (approvals_too || !is_approval(node));
        remove_nodes(writer, &held.template, &mut held.nodes, is_unneeded)
    };
    // The outermost loses its jobs first, so that a launch which arrives late starts no nested companion.
    family
        .iter_mut()
        .filter(|it| it.template.id == outermost)
        .try_for_each(|it| remove(it, false))?;
    let has_nodes = family.iter().any(|it| !it.nodes.is_empty());
    let active = if has_nodes { active_run(cx, outermost)? } else { None };
    for held in &mut family {
        match &active {
            None => remove(held, true)?,
            Some(_) if held.template.id == outermost || held.nodes.is_empty() => {}
            Some(run) => {
                let (later, _) = cx.client.next_runs(&runs(held.template.id), run.id)?;
                if let Some(inner) = later.iter().find(|it| it.workflow().is_some()) {
                    remove(held, inner.status.is_final())?;
                }
            }
        }
        follow_approvers(writer, held)?;
        left.has_nodes |= !held.nodes.is_empty();
        left.launchable.extend(
            held.nodes.iter().any(|it| !is_approval(it)).then(|| held.template.name.clone()),
        );
    }
    Ok(left)
}

fn follow_approvers(writer: &Writer<'_>, held: &Held) -> Result<(), Error> {
    let has_approvals = held.nodes.iter().any(is_approval);
    let read = || writer.cx.client.object(Resource::WorkflowTemplate, held.purpose.original);
    let original = match has_approvals.then(read).transpose() {
        Err(Error::NotFound { .. }) => None,
        read => match read.if_visible()? {
            Some(original) => original,
            None => return Ok(()),
        },
    };
    let problem = access::follow(
        writer,
        original.as_ref(),
        &held.template,
        &[Rule::approvers(has_approvals)],
    )?;
    problem.into_iter().for_each(|problem| writer.cx.warn(problem));
    Ok(())
}

/// Removes every node, whoever made it. It needs the lock.
pub(crate) fn empty(writer: &Writer<'_>, companion: &Object) -> Result<(), Error> {
    remove_nodes(writer, companion, &mut nodes_of(writer.cx, companion.id)?, |_| true)
}

/// Children go first, since a node without parents would start at once. Leaves `nodes` as they were read back.
fn remove_nodes(
    writer: &Writer<'_>,
    companion: &Object,
    nodes: &mut Vec<Node>,
    is_unneeded: impl Fn(&Node) -> bool,
) -> Result<(), Error> {
    let (client, name) = (writer.cx.client, &companion.name);
    for round in 0.. {
        let ids = Vec::from_iter(nodes.iter().rev().filter(|it| is_unneeded(it)).map(|it| it.id));
        if ids.is_empty() {
            break;
        } else if round == MAX_ROUNDS {
            return Err(Error::Unreachable(format!(
                "The nodes of '{name}' are still there after they were deleted."
            )));
        }
        for (done, &id) in ids.iter().enumerate() {
            writer.tell(|| format!("clearing '{name}': {done} of {} nodes", ids.len()));
            let is_deleted = || Ok(client.is_node_deleted(id)?.then_some(()));
            writer.until_answered(&Edit::delete_node(id), |_| Some(()), is_deleted)?;
        }
        *nodes = nodes_of(writer.cx, companion.id)?;
    }
    Ok(())
}

fn nodes_of(cx: Context<'_>, companion: u64) -> Result<Vec<Node>, Error> {
    Ok(in_running_order(
        cx.client.template_nodes(companion)?.into_iter().map(|it| it.node).collect(),
    ))
}

fn is_approval(node: &Node) -> bool {
    node.kind() == Some(RunKind::WorkflowApproval)
}

pub(crate) fn active_run(cx: Context<'_>, template: u64) -> Result<Option<Run>, Error> {
    let active = run_lists::of_template(TemplateKind::Workflow, template).only_active();
    let rows = cx.client.first_page::<Run>(&active.newest_first(), RUNS_READ)?.results;
    Ok(rows.into_iter().find(|run| !run.status.is_final()))
}

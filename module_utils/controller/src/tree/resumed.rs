//! Adding what earlier runs did to the nodes of a run that resumes them.

use std::collections::BTreeMap;

use crate::api::{Companion, Endpoint, Node, Page};
use crate::client::{Client, Visible};
use crate::error::Error;

/// How many resumes in a row are followed back.
pub const MAX_RESUMES: usize = 50;

/// A workflow job's nodes, with those that it carried over.
pub(super) struct Whole {
    pub nodes: Vec<Node>,
    pub resumed_from: Option<u64>,
    /// False if an earlier run is gone, or hidden from this user.
    pub is_complete: bool,
}

/// `resumed_from` is for a controller that resumes by itself, since it keeps no link to the old run.
pub(super) fn complete(
    client: &Client<'_>,
    mut nodes: Vec<Node>,
    resumed_from: Option<u64>,
) -> Result<Whole, Error> {
    if let Some(old) = nodes.iter().find_map(Node::resumes) {
        let is_complete = add_absent_nodes(client, &mut nodes, old)?;
        return Ok(Whole { nodes, resumed_from: Some(old), is_complete });
    }
    if let Some(old) = resumed_from.filter(|_| nodes.iter().any(|node| node.is_carried_over)) {
        let earlier = client.nodes::<Node>(old).if_visible()?.unwrap_or_default();
        for node in nodes.iter_mut().filter(|node| node.is_carried_over) {
            let Some(same) = earlier.iter().find(|it| it.identifier == node.identifier) else {
                continue;
            };
            node.earlier_job = match same.is_carried_over {
                true => find_origin(client, same, old)?.and_then(|origin| origin.job().cloned()),
                false => same.job().cloned(),
            };
        }
    }
    Ok(Whole { nodes, resumed_from, is_complete: true })
}

/// A companion's run has only the nodes that remained. Each other node is as in the last run that had it.
fn add_absent_nodes(client: &Client<'_>, nodes: &mut Vec<Node>, old: u64) -> Result<bool, Error> {
    nodes.retain(|node| !node.identifier.starts_with(Companion::PLACEHOLDER));
    let mut ids: BTreeMap<String, u64> =
        nodes.iter().map(|node| (node.identifier.clone(), node.id)).collect();
    let mut next = Some(old);
    for _ in 0..MAX_RESUMES {
        let Some(id) = next else { break };
        let Some(mut earlier) = client.nodes::<Node>(id).if_visible()? else { return Ok(false) };
        next = earlier.iter().find_map(Node::resumes);
        earlier.retain(|node| !node.identifier.starts_with(Companion::PLACEHOLDER));
        let current_id =
            |node: &Node| (node.id, *ids.entry(node.identifier.clone()).or_insert(node.id));
        let current_ids: BTreeMap<u64, u64> = earlier.iter().map(current_id).collect();
        earlier.retain(|node| current_ids.get(&node.id) == Some(&node.id));
        for mut node in earlier {
            if node.is_carried_over {
                node.earlier_job =
                    find_origin(client, &node, id)?.and_then(|origin| origin.job().cloned());
            }
            node.redirect_edges(&current_ids);
            nodes.push(node.into_earlier());
        }
    }
    Ok(next.is_none())
}

/// The node whose job a node of run `before` was carried over from, if only one fits. Ascender keeps
/// nothing of that job but its duration.
fn find_origin(client: &Client<'_>, carried: &Node, before: u64) -> Result<Option<Node>, Error> {
    let (Some(elapsed), Some(template)) = (carried.prior_run_elapsed, carried.template()) else {
        return Ok(None);
    };
    let list = Endpoint::new("workflow_job_nodes")
        .with("identifier", &carried.identifier)
        .with("unified_job_template", template.id)
        .with("workflow_job__id__lt", before)
        .with("job__status", "successful")
        .with("job__elapsed__gt", format_args!("{:.4}", elapsed - 0.0006))
        .with("job__elapsed__lt", format_args!("{:.4}", elapsed + 0.0006));
    match client.get::<Page<Node>>(&list.with("page_size", 2)) {
        Ok(Page { mut results, .. }) => Ok(results.pop().filter(|_| results.is_empty())),
        Err(Error::Refused(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

//! When a node runs, in words.

use bide_controller::api::{Edge, RunKind, TemplateNode};

/// An edge that leads to a node.
pub(crate) struct Parent {
    /// Its position among the nodes of its workflow.
    pub at: usize,
    /// None for an edge that tests an artifact.
    pub edge: Option<Edge>,
}

/// For each of a workflow's nodes, which come after their parents.
pub(crate) fn parents(nodes: &[&TemplateNode]) -> Vec<Vec<Parent>> {
    let positions =
        std::collections::BTreeMap::from_iter(nodes.iter().map(|it| it.node.id).zip(0_usize..));
    let mut parents = Vec::from_iter(nodes.iter().map(|_| Vec::new()));
    for (at, TemplateNode { node, .. }) in nodes.iter().enumerate() {
        let lists = [
            (Some(Edge::Success), node.success_nodes()),
            (Some(Edge::Failure), node.failure_nodes()),
            (Some(Edge::Always), node.always_nodes()),
            (None, &node.condition_nodes()),
        ];
        for (edge, children) in lists {
            for child in children.iter().filter_map(|id| positions.get(id)) {
                parents.get_mut(*child).into_iter().for_each(|list| list.push(Parent { at, edge }));
            }
        }
    }
    parents
}

pub(crate) fn words(edge: Option<Edge>, parent: &str, kind: Option<RunKind>) -> String {
    match (edge, kind == Some(RunKind::WorkflowApproval)) {
        (Some(Edge::Success), false) => format!("after {parent} succeeds"),
        (Some(Edge::Success), true) => format!("after {parent} is approved"),
        (Some(Edge::Failure), false) => format!("if {parent} fails"),
        (Some(Edge::Failure), true) => format!("if {parent} is denied or expires"),
        (Some(Edge::Always), _) => format!("after {parent} ends"),
        (None, _) => format!("if an artifact passes its test after {parent}"),
    }
}

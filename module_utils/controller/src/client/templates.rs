//! Reading templates and their nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde::de;

use super::runs::MAX_NODES;
use super::session::Client;
use crate::api::{
    ApprovalTemplate, Endpoint, NODES, Named, Object, Prompt, Resource, TemplateNode, nodes_of,
};
use crate::error::Error;

const MAX_TEMPLATES: usize = 10_000;

impl Client<'_> {
    /// All that this user may see of one kind, by name.
    pub fn all_templates(&self, resource: Resource) -> Result<Vec<Object>, Error> {
        self.list(Endpoint::new(resource.collection()).with("order_by", "name,id"), MAX_TEMPLATES)
    }

    pub fn approval_template(&self, id: u64) -> Result<ApprovalTemplate, Error> {
        self.get(&Endpoint::new(format_args!("workflow_approval_templates/{id}")))
    }

    /// The nodes that one workflow template has now, by id. It is an error if this user may not read them.
    pub fn template_nodes(&self, workflow: u64) -> Result<Vec<TemplateNode>, Error> {
        self.list(nodes_of(workflow).with("order_by", "id"), MAX_NODES)
    }

    /// By workflow. One that this user may not read has none.
    pub(crate) fn nodes_of_templates(
        &self,
        workflows: &[u64],
        most: usize,
    ) -> Result<BTreeMap<u64, Vec<TemplateNode>>, Error> {
        let rows: Vec<TemplateNode> =
            self.list_by_field(&Endpoint::new(NODES), "workflow_job_template", workflows, most)?;
        let mut nodes: BTreeMap<u64, Vec<TemplateNode>> = BTreeMap::new();
        for row in rows {
            let Some(workflow) = row.workflow else {
                return workflows.iter().map(|&id| Ok((id, self.template_nodes(id)?))).collect();
            };
            nodes.entry(workflow).or_default().push(row);
        }
        Ok(nodes)
    }

    /// For each of `nodes`, whether it has credentials, labels or instance groups of its own, readable or not.
    pub fn nodes_with(&self, nodes: &[&TemplateNode], prompt: Prompt) -> Result<Vec<bool>, Error> {
        let mut found = BTreeSet::new();
        for collection in BTreeSet::from_iter(nodes.iter().map(|it| it.collection())) {
            let ids = BTreeSet::from_iter(
                nodes.iter().filter(|it| it.collection() == collection).map(|it| it.node.id),
            );
            let list = Endpoint::new(collection).with(&format!("{}__isnull", prompt.field), false);
            let rows: Vec<Named> = self.list_by_id(&list, &Vec::from_iter(ids))?;
            found.extend(rows.iter().map(|row| (collection, row.id)));
        }
        Ok(nodes.iter().map(|it| found.contains(&it.key())).collect())
    }

    /// Whether a node's list has more than `ids`. The list leaves out what the user may not read, but a filter sees it.
    pub fn has_other_members(
        &self,
        node: &TemplateNode,
        prompt: Prompt,
        ids: &[u64],
    ) -> Result<bool, Error> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        let (above, below) =
            (format!("{}__id__gt", prompt.field), format!("{}__id__lt", prompt.field));
        let ends = ids.iter().copied().map(Some).chain([None]);
        for (start, end) in [0].into_iter().chain(ids.iter().copied()).zip(ends) {
            if end == Some(start.saturating_add(1)) {
                continue;
            }
            let list =
                Endpoint::new(node.collection()).with("id", node.node.id).with(&above, start);
            let list = end.into_iter().fold(list, |list, end| list.with(&below, end));
            if self.first_row::<de::IgnoredAny>(&list)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

//! Reading and writing the workflow templates that a task makes.

use super::session::Client;
use crate::api::{
    Companion, Endpoint, Named, Node, Object, Survey, TemplateKind, node_at, nodes_of,
};
use crate::error::Error;

const MAX_COMPANIONS: usize = 10_000;

/// The reads that show whether an edit had its effect.
impl Client<'_> {
    /// The workflows of one of [`Companion`]'s lists whose name and description both say that they are companions.
    pub fn companions(&self, list: Endpoint) -> Result<Vec<(Object, Companion)>, Error> {
        let mut all = self.described_companions(list)?;
        all.retain(|(row, _)| Companion::original_name(&row.name).is_some());
        Ok(all)
    }

    /// Those whose description says so. That is enough to wait for their runs, but not to write to them.
    pub(crate) fn described_companions(
        &self,
        list: Endpoint,
    ) -> Result<Vec<(Object, Companion)>, Error> {
        let rows: Vec<Object> = self.list(list, MAX_COMPANIONS)?;
        Ok(rows
            .into_iter()
            .filter_map(|row| row.companion().map(|purpose| (row, purpose)))
            .collect())
    }

    pub fn node_named(&self, workflow: u64, identifier: &str) -> Result<Option<Node>, Error> {
        let node: Option<Node> =
            self.first_row(&nodes_of(workflow).with("identifier", identifier))?;
        Ok(node.filter(|node| node.identifier == identifier))
    }

    pub fn is_node_deleted(&self, id: u64) -> Result<bool, Error> {
        match self.get::<Named>(&node_at(id)) {
            Err(Error::NotFound { .. }) => Ok(true),
            other => other.map(|_| false),
        }
    }

    pub fn survey(&self, kind: TemplateKind, id: u64) -> Result<Survey, Error> {
        self.get(&kind.below(id, "survey_spec"))
    }
}

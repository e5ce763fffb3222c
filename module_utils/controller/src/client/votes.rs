//! Reading the votes on approvals, where the controller counts them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::session::Client;
use crate::api::{Endpoint, RunKind, RunRef, Vote};
use crate::error::Error;

const MAX_VOTES: usize = 20_000;

#[derive(Deserialize)]
struct VoteRow {
    workflow_approval: Option<u64>,
    #[serde(flatten)]
    vote: Vote,
}

impl Client<'_> {
    /// The votes on each of these approvals, oldest first.
    pub fn votes(&self, approvals: &[u64]) -> Result<BTreeMap<u64, Vec<Vote>>, Error> {
        let mut votes = BTreeMap::new();
        for ids in approvals.chunks(Endpoint::MAX_PAGE_SIZE) {
            let list =
                Endpoint::new("workflow_approval_votes").with_any("workflow_approval__in", ids);
            let rows: Vec<VoteRow> = self.list(list.with("order_by", "id"), MAX_VOTES)?;
            let are_attributed = rows.iter().all(|row| row.workflow_approval.is_some());
            for &id in ids {
                let own = if are_attributed {
                    let own = rows.iter().filter(|row| row.workflow_approval == Some(id));
                    own.map(|row| row.vote.clone()).collect()
                } else {
                    let list = RunRef { kind: RunKind::WorkflowApproval, id }.below("votes");
                    self.list(list.with("order_by", "id"), MAX_VOTES)?
                };
                votes.insert(id, own);
            }
        }
        Ok(votes)
    }
}

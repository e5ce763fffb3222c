//! Finding the companions of workflows, whose runs count as runs of the originals.

use crate::api::{Companion, Object};
use crate::client::Client;
use crate::error::Error;

/// Ids of other kinds of template may be among `originals`. A companion that was renamed still counts.
pub fn companions(client: &Client<'_>, originals: &[u64]) -> Result<Vec<Object>, Error> {
    if originals.is_empty() {
        return Ok(Vec::new());
    }
    let all = client.described_companions(Companion::list())?.into_iter();
    Ok(all.filter(|(_, it)| originals.contains(&it.original)).map(|(row, _)| row).collect())
}

//! Reading lists that change meanwhile, and the rows that belong to many objects.

use serde::de::DeserializeOwned;

use super::session::Client;
use crate::api::{Endpoint, Page, Run};
use crate::error::Error;

/// A full page of runs takes a busy controller about as long as a request may.
const RUNS_PER_PAGE: usize = 100;

impl Client<'_> {
    /// The next runs of `list` after the id `last`, oldest first, and whether more may follow.
    pub fn next_runs(&self, list: &Endpoint, last: u64) -> Result<(Vec<Run>, bool), Error> {
        let list = list.clone().with("id__gt", last).with("order_by", "id");
        let Page { mut results, next, .. } = self.first_page::<Run>(&list, RUNS_PER_PAGE)?;
        results.retain(|run| run.id > last);
        let has_more = next.is_some() && !results.is_empty();
        Ok((results, has_more))
    }

    /// All runs of `list` after the id `last`. Paged by id: a run that leaves the list meanwhile would
    /// shift numbered pages, and hide another. More than `most` is an error.
    pub fn runs_after(&self, list: &Endpoint, last: u64, most: usize) -> Result<Vec<Run>, Error> {
        let mut runs: Vec<Run> = Vec::new();
        loop {
            let (page, has_more) = self.next_runs(list, runs.last().map_or(last, |run| run.id))?;
            runs.extend(page);
            if runs.len() > most {
                return Err(Error::TooLarge(format!(
                    "The list at {} has more than {most} rows, which is the limit.",
                    self.locate(list)
                )));
            }
            if !has_more {
                return Ok(runs);
            }
        }
    }

    /// The rows of `list` whose `field` holds one of these ids. `most` is the limit for each 200 ids.
    pub fn list_by_field<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        field: &str,
        ids: &[u64],
        most: usize,
    ) -> Result<Vec<T>, Error> {
        let mut rows = Vec::new();
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            let list = list.clone().with_any(&format!("{field}__in"), ids).with("order_by", "id");
            rows.extend(self.list::<T>(list, most)?);
        }
        Ok(rows)
    }
}

//! Reading lists to their end, within limits.

use std::ops::ControlFlow;

use serde::de::DeserializeOwned;

use super::session::Client;
use crate::api::{Endpoint, Page};
use crate::error::Error;

const MAX_PAGES: usize = 500;

/// The start of a list.
#[derive(Clone, Debug)]
pub struct Listing<T> {
    pub rows: Vec<T>,
    pub is_complete: bool,
}

impl Client<'_> {
    /// Hands each page to `visit`, from the one at `first` on, until the list ends or `visit` breaks.
    pub fn pages<T: DeserializeOwned>(
        &self,
        first: &Endpoint,
        mut visit: impl FnMut(Page<T>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut endpoint = first.clone();
        for _ in 0..MAX_PAGES {
            let mut page: Page<T> = self.get(&endpoint)?;
            // A controller that counts without the filters offers pages past the last row.
            page.next.take_if(|_| page.results.is_empty());
            let next = page.next.as_deref().map(|link| first.following(link));
            match (visit(page), next) {
                (ControlFlow::Break(()), _) | (_, None) => return Ok(()),
                (_, Some(Some(next))) if next != endpoint => endpoint = next,
                _ => break,
            }
        }
        Err(Error::TooLarge(format!(
            "The list at {} does not end: its pages repeat, or there are over {MAX_PAGES}. Check any proxy in between.",
            self.locate(first)
        )))
    }

    /// Up to `most` rows.
    pub fn list_start<T: DeserializeOwned>(
        &self,
        list: Endpoint,
        most: usize,
    ) -> Result<Listing<T>, Error> {
        let mut listing = Listing { rows: Vec::new(), is_complete: true };
        self.pages(
            &list.with("page_size", most.clamp(1, Endpoint::MAX_PAGE_SIZE)),
            |page: Page<T>| {
                listing.rows.extend(page.results);
                listing.is_complete = page.next.is_none() && listing.rows.len() <= most;
                if listing.rows.len() >= most {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        )?;
        listing.rows.truncate(most);
        Ok(listing)
    }

    /// Every row. More than `most` is an error.
    pub fn list<T: DeserializeOwned>(&self, list: Endpoint, most: usize) -> Result<Vec<T>, Error> {
        let path = self.locate(&list);
        // Only one more row proves that there are more: `next` may lead to an empty page.
        let rows = self.list_start(list, most + 1)?.rows;
        if rows.len() <= most {
            return Ok(rows);
        }
        Err(Error::TooLarge(format!(
            "The list at {path} has more than {most} rows, which is the limit."
        )))
    }

    /// The rows of `list` that have these ids, as far as they exist and the user may see them.
    pub fn list_by_id<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        ids: &[u64],
    ) -> Result<Vec<T>, Error> {
        let mut rows = Vec::new();
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            let list = list.clone().with_any("id__in", ids).with("order_by", "id");
            rows.extend(self.list_start::<T>(list, ids.len())?.rows);
        }
        Ok(rows)
    }
}

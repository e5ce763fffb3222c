//! Reading lists: a row, a page, or to their end within limits.

use std::ops::ControlFlow;
use std::time::Duration;

use bide_transport::Method;
use serde::de::DeserializeOwned;

use super::retry::{Access, AttemptError, parse_json};
use super::session::Client;
use crate::api::{Endpoint, Page, Run};
use crate::error::Error;

const MAX_PAGES: usize = 500;
/// A full page of runs takes a busy controller about as long as a request may.
const RUNS_PER_PAGE: usize = 100;
/// A page that fails after this long, by our timeout or by a proxy's, is read again in smaller pages.
const SLOW_PAGE: Duration = Duration::from_secs(10);

/// The start of a list.
#[derive(Clone, Debug)]
pub struct Listing<T> {
    pub rows: Vec<T>,
    pub is_complete: bool,
}

impl Client<'_> {
    /// The first page of a list, with up to `size` rows. It has fewer if the controller is slow or the rows are large.
    pub fn first_page<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        size: usize,
    ) -> Result<Page<T>, Error> {
        Ok(self.page(list, size, 0)?.0)
    }

    /// The first row of a list.
    pub fn first_row<T: DeserializeOwned>(&self, list: &Endpoint) -> Result<Option<T>, Error> {
        Ok(self.first_page(list, 1)?.results.into_iter().next())
    }

    /// The page that follows `offset` rows, and the size that it was read with.
    fn page<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        size: usize,
        offset: usize,
    ) -> Result<(Page<T>, usize), Error> {
        let load = &self.session.load;
        let path = self.path_of(&self.request(Method::Get, list)?);
        self.retry(&path, Access::LoggedIn, || {
            loop {
                let sizes = (1..=size.min(load.get().max_page_size)).rev();
                let size = sizes.into_iter().find(|size| offset.is_multiple_of(*size)).unwrap_or(1);
                let page = list.clone().with("page_size", size);
                let page = if offset == 0 { page } else { page.with("page", offset / size + 1) };
                let request = self.request(Method::Get, &page).map_err(AttemptError::Final)?;
                let sent = self.session.clock.now();
                let error = match self.read_once(&request, |response| parse_json(&response.body)) {
                    Ok(page) => return Ok((page, size)),
                    Err(error) => error,
                };
                let is_too_large = matches!(error, AttemptError::Final(Error::TooLarge(_)));
                let is_too_slow =
                    self.session.clock.now().saturating_sub(sent) >= request.timeout.min(SLOW_PAGE);
                match load
                    .get()
                    .with_smaller_pages(size, is_too_large)
                    .filter(|_| is_too_large || is_too_slow)
                {
                    Some(smaller) => load.set(smaller),
                    None => return Err(error),
                }
                if !is_too_large {
                    return Err(error);
                }
            }
        })
    }

    /// Hands each page of up to `size` rows to `visit`, until the list ends or `visit` breaks.
    pub fn pages<T: DeserializeOwned>(
        &self,
        first: &Endpoint,
        size: usize,
        mut visit: impl FnMut(Page<T>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (mut size, mut offset, mut last_link) =
            (size.clamp(1, Endpoint::MAX_PAGE_SIZE), 0, None);
        // Smaller pages count for less against the limit.
        let (full_size, mut asked_for) = (size, 0);
        while asked_for < MAX_PAGES * full_size {
            let (mut page, used): (Page<T>, _) = self.page(first, size, offset)?;
            asked_for += full_size.min(self.session.load.get().max_page_size);
            // A controller that counts without the filters offers pages past the last row.
            page.next.take_if(|_| page.results.is_empty());
            // The controller may cap pages lower than it was asked to.
            size = page.results.len().clamp(1, used);
            offset += size;
            let link = page.next.clone();
            if visit(page).is_break() || link.is_none() {
                return Ok(());
            }
            if std::mem::replace(&mut last_link, link) == last_link {
                break;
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
        self.pages(&list, most, |page: Page<T>| {
            listing.rows.extend(page.results);
            listing.is_complete = page.next.is_none() && listing.rows.len() <= most;
            if listing.rows.len() >= most {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        listing.rows.truncate(most);
        Ok(listing)
    }

    /// Every row. More than `most` is an error.
    pub fn list<T: DeserializeOwned>(&self, list: Endpoint, most: usize) -> Result<Vec<T>, Error> {
        // Only one more row proves that there are more: `next` may lead to an empty page.
        let rows = self.list_start(list.clone(), most + 1)?.rows;
        if rows.len() > most { Err(self.too_many(&list, most)) } else { Ok(rows) }
    }

    /// The rows of `list` that have these ids, as far as they exist and the user may see them.
    pub fn list_by_id<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        ids: &[u64],
    ) -> Result<Vec<T>, Error> {
        in_chunks(list, "id", ids, |list, count| Ok(self.list_start(list, count)?.rows))
    }

    /// The rows of `list` whose `field` holds one of these ids. `most` is the limit for each 200 ids.
    pub fn list_by_field<T: DeserializeOwned>(
        &self,
        list: &Endpoint,
        field: &str,
        ids: &[u64],
        most: usize,
    ) -> Result<Vec<T>, Error> {
        in_chunks(list, field, ids, |list, _| self.list(list, most))
    }

    /// The next runs of `list` after the id `last`, oldest first, and whether more may follow.
    pub fn next_runs(&self, list: &Endpoint, last: u64) -> Result<(Vec<Run>, bool), Error> {
        let list = list.clone().with("id__gt", last).with("order_by", "id");
        let Page { mut results, next, .. } = self.first_page::<Run>(&list, RUNS_PER_PAGE)?;
        results.retain(|run| run.id > last);
        let has_more = next.is_some() && !results.is_empty();
        Ok((results, has_more))
    }

    /// In a list that has the newest first: the next runs before the id `last`, and whether more may follow.
    pub fn previous_runs(
        &self,
        list: &Endpoint,
        last: Option<u64>,
    ) -> Result<(Vec<Run>, bool), Error> {
        let list = last.into_iter().fold(list.clone(), Endpoint::before);
        let Page { results, next, .. } = self.first_page::<Run>(&list, RUNS_PER_PAGE)?;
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
                return Err(self.too_many(list, most));
            }
            if !has_more {
                return Ok(runs);
            }
        }
    }

    fn too_many(&self, list: &Endpoint, most: usize) -> Error {
        let path = self.locate(list);
        Error::TooLarge(format!(
            "The list at {path} has more than {most} rows, which is the limit."
        ))
    }
}

/// Filters by a page's worth of ids at a time, so that no URL grows too long. `read` is told how many.
fn in_chunks<T>(
    list: &Endpoint,
    field: &str,
    ids: &[u64],
    read: impl Fn(Endpoint, usize) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    let mut rows = Vec::new();
    for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
        let list = list.clone().with_any(&format!("{field}__in"), ids).with("order_by", "id");
        rows.extend(read(list, ids.len())?);
    }
    Ok(rows)
}

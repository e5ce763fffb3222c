//! Reading the variables that some controllers leave out of their lists of runs.

use super::values::Prompt;
use crate::api::{Endpoint, Page, Run};
use crate::{Client, Error};

const FIELD: &str = Prompt::VARIABLES.field;

/// The same runs, each with its variables if the controller shows them anywhere. A run that turns out to
/// be deleted is left out.
pub(super) fn with_variables(client: &Client, rows: Vec<Run>) -> Result<Vec<Run>, Error> {
    let lacking: Vec<u64> = rows.iter().filter(|row| !is_whole(row)).map(|row| row.id).collect();
    let mut included = Vec::new();
    for ids in lacking.chunks(Endpoint::MAX_PAGE_SIZE) {
        included.extend(read_included(client, ids)?);
    }
    let mut runs = Vec::with_capacity(rows.len());
    for row in rows {
        if is_whole(&row) {
            runs.push(row);
        } else if let Some(at) = included.iter().position(|run| run.id == row.id && is_whole(run)) {
            runs.push(included.swap_remove(at));
        } else {
            match client.run(row.reference()) {
                Ok(run) => runs.push(run),
                Err(Error::NotFound { .. }) => {}
                Err(error) if error.is_missing_or_forbidden() => runs.push(row),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(runs)
}

fn is_whole(run: &Run) -> bool {
    run.raw.get(FIELD).is_some()
}

/// Only this list takes `include` for every kind of run. A controller that lacks `include` answers 400.
fn read_included(client: &Client, ids: &[u64]) -> Result<Vec<Run>, Error> {
    let list = Endpoint::new("unified_jobs").with_any("id__in", ids).with("include", FIELD);
    match client.get::<Page<Run>>(&list.with("page_size", ids.len())) {
        Ok(page) => Ok(page.results),
        Err(error) if error.is_refused_with(400) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

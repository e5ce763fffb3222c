//! Finding the runs that have a key. The controller filters on labels, but not on variables.

use bide_controller::Error;
use bide_controller::api::{Endpoint, LaunchType, Run, run_lists};
use bide_controller::variables;
use bide_protocol::message;
use serde_json::Value;

use super::storage::{IdempotencyKey, VARIABLE};
use crate::launch::error::LaunchError;
use crate::launch::labels::names;
use crate::session::Context;

/// A key in a variable is remembered for this many runs.
const MAX_SEARCHED: usize = 2000;
/// Runs are slow to list, and a page has to arrive within one request's time.
const PAGE_SIZE: usize = 100;
/// A run gets its id before it is listed, so it can appear after one with a higher id.
const ID_OVERLAP: u64 = 20;

/// The id above which runs are listed that appear after the one with the id `seen`.
pub(super) fn just_before(seen: u64) -> u64 {
    seen.saturating_sub(ID_OVERLAP)
}

/// Nodes and slices inherit the key too, and have other launch types.
fn launches(list: Endpoint, how: LaunchType, after: u64) -> Endpoint {
    list.launched_as(how).after(after).newest_first()
}

/// What a search for the variable found, and why it may have missed a run.
#[derive(Default)]
struct VariableSearch {
    runs: Vec<Run>,
    gap: Option<String>,
}

impl IdempotencyKey {
    /// The launches with an id above `after` that have the key in a place where it can be put now.
    pub(super) fn recent_runs(&self, cx: Context<'_>, after: u64) -> Result<Vec<Run>, LaunchError> {
        let mut runs = Vec::new();
        if self.takes_labels {
            runs = self.labelled(cx, LaunchType::Manual, after)?;
        }
        if self.takes_variable {
            runs.extend(self.holding_variable(cx, LaunchType::Manual, after)?);
        }
        Ok(runs)
    }

    /// Those of `runs`, the rows of `list`, that have the key.
    pub fn filter_runs(
        &self,
        cx: Context<'_>,
        list: Endpoint,
        mut runs: Vec<Run>,
    ) -> Result<Vec<Run>, Error> {
        // A run shows only its first labels, so the controller is asked.
        let labelled = match self.takes_labels && !runs.is_empty() {
            true => self.with_label(cx, list)?,
            false => Vec::new(),
        };
        let is_labelled = |run: &Run| labelled.iter().any(|other| other.id == run.id);
        runs.retain(|run| is_labelled(run) || holds(run, &self.text) == Some(true));
        Ok(runs)
    }

    pub(super) fn labelled(
        &self,
        cx: Context<'_>,
        how: LaunchType,
        after: u64,
    ) -> Result<Vec<Run>, Error> {
        let list = run_lists::of_template(self.owner.kind, self.owner.template);
        self.with_label(cx, launches(list, how, after))
    }

    fn with_label(&self, cx: Context<'_>, list: Endpoint) -> Result<Vec<Run>, Error> {
        let list = list.labelled(&self.label_prefix, &self.old_labels);
        Ok(cx.client.list_start(list, PAGE_SIZE)?.rows)
    }

    pub(super) fn holding_variable(
        &self,
        cx: Context<'_>,
        how: LaunchType,
        after: u64,
    ) -> Result<Vec<Run>, LaunchError> {
        let mut search = VariableSearch::default();
        for list in run_lists::of_template_by_kind(self.owner.kind, self.owner.template) {
            self.search_list(cx, launches(list, how, after), &mut search)?;
        }
        // A template that takes no such variable has it only on runs from before its prompts changed.
        match search.gap.filter(|_| search.runs.is_empty() && self.takes_variable) {
            None => Ok(search.runs),
            Some(gap) => Err(LaunchError::Unknown {
                reason: message!("Nothing was launched: {}", gap),
                candidates: Vec::new(),
                was_sent: false,
            }),
        }
    }

    /// Reads from the newest run back, to the first page that has the key.
    fn search_list(
        &self,
        cx: Context<'_>,
        list: Endpoint,
        search: &mut VariableSearch,
    ) -> Result<(), Error> {
        let list = list.not_labelled(&names::KEYS);
        let (mut oldest, mut searched) = (None, 0);
        while searched < MAX_SEARCHED {
            let (runs, has_more) = cx.client.previous_runs(&list, oldest)?;
            searched += runs.len();
            oldest = runs.iter().map(|run| run.id).min();
            for run in cx.client.with_variables(runs)? {
                match holds(&run, &self.text) {
                    Some(true) => search.runs.push(run),
                    Some(false) => {}
                    None => search.gap = Some(unreadable(&run)),
                }
            }
            if !has_more || !search.runs.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

/// Whether the run's variable holds `key`. None if its variables cannot be read.
fn holds(run: &Run, key: &str) -> Option<bool> {
    // JSON writes such a key as it is, so a text without it need not be readable.
    let is_plain = key.chars().all(|c| c.is_ascii() && c != '"' && c != '\\');
    match run.launch.stored_variables.as_ref()? {
        Value::String(text) if !text.contains(VARIABLE) || is_plain && !text.contains(key) => {
            Some(false)
        }
        stored => Some(variables::read(stored)?.get(VARIABLE).is_some_and(|held| held == key)),
    }
}

fn unreadable(run: &Run) -> String {
    format!(
        "the variables of {} cannot be read, so it may have the idempotency key.",
        run.reference()
    )
}

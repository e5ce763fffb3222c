//! The work of `job_list`. Rows are returned as the API gave them, but for passwords.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::Error;
use bide_controller::api::{Object, Page, RunKind};
use bide_controller::selection::{Extent, MAX_ROWS, RowQuery, Selection};
use bide_protocol::message;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::selectors::Selectors;
use crate::find::InventoryUse;
use crate::findings::unknown_workflows;
use crate::result::Answer;
use crate::secrets::hide_passwords;
use crate::session::{Context, Task};
use crate::verdict::{Outcome, TaskError, Verdict};

#[derive(Debug, Deserialize)]
pub struct RunQuery {
    /// `all` reads as [`RunKind::Unknown`].
    pub kinds: Vec<RunKind>,
    pub status: Option<String>,
    pub active: bool,
    pub newest: Option<u64>,
    pub page: Option<u64>,
    pub all_pages: bool,
    #[serde(default)]
    pub query: Map<String, Value>,
    /// The task does not set `kinds`, so each template that it names brings its own.
    #[serde(skip)]
    pub has_default_kinds: bool,
}

impl RunQuery {
    fn check(&self, selectors: &Selectors) -> Result<(), TaskError> {
        let rows = self.rows();
        let problem = if self.kinds.is_empty() {
            "kinds is empty. Give the kinds of run to list, or all."
        } else if self.newest.is_some_and(|count| !(1..=MAX_ROWS as u64).contains(&count)) {
            "newest must be from 1 to 10,000."
        } else if self.newest.is_some() && self.all_pages {
            "parameters are mutually exclusive: all_pages|newest"
        } else if self.newest.is_some() && rows.has_order() {
            "newest sets the order, so query cannot have order_by too."
        } else if rows.has_alternatives() && self.lists_workflows() && selectors.inventory.is_some()
        {
            "The API takes one group of or__ filters, and inventory needs it for workflows. Leave them out of query."
        } else {
            return Ok(());
        };
        Err(TaskError::invalid(problem))
    }

    fn has_all_kinds(&self) -> bool {
        self.kinds.contains(&RunKind::Unknown)
    }

    fn lists_workflows(&self) -> bool {
        use RunKind::{AdHocCommand, InventoryUpdate, Job, ProjectUpdate, SystemJob};
        // Several kinds share the list of all runs, which selects as that of workflows does.
        !matches!(
            self.kinds.as_slice(),
            [Job | InventoryUpdate | AdHocCommand | ProjectUpdate | SystemJob]
        )
    }

    fn rows(&self) -> RowQuery<'_> {
        let extent = match self.newest {
            Some(count) => Extent::Newest(count as usize),
            None if self.all_pages => Extent::EveryPage,
            None => Extent::Page(self.page.filter(|&page| page > 0)),
        };
        let status = self.status.as_deref();
        RowQuery { status, only_active: self.active, filters: &self.query, extent }
    }
}

pub fn list_runs(task: &mut Task<'_>, mut query: RunQuery, selectors: &Selectors) -> Verdict {
    query.check(selectors)?;
    let (cx, client) = (task.cx, task.cx.client);
    let (selection, templates) = selectors.resolve_with_templates(cx)?;
    if query.has_default_kinds && !templates.is_empty() {
        let own =
            |template: &Object| template.kinds_of_run().first().copied().unwrap_or(RunKind::Job);
        let is_wanted = |kind: &RunKind| templates.iter().any(|template| own(template) == *kind);
        query.kinds = RunKind::ALL.into_iter().filter(is_wanted).collect();
        query.check(selectors)?;
    }
    let query = &query;
    warn_of_other_kinds(cx, query, &templates);
    let workflows = workflows_on_inventory(cx, query, &selection)?;
    let approvals = query.has_all_kinds().then_some(RunKind::WorkflowApproval);
    let kinds: Vec<RunKind> = query.kinds.iter().copied().chain(approvals).collect();
    let mut found = query.rows().read(client, &selection, &kinds, &workflows)?;
    hide_passwords(client, &mut found.results, BTreeMap::new())?;
    let Page { count, next, previous, results } = found;
    task.report.answer = Some(Answer::Runs { count, next, previous, results });
    Ok(Outcome::Successful)
}

/// The workflow jobs that use the selected inventory through their nodes.
fn workflows_on_inventory(
    cx: Context<'_>,
    query: &RunQuery,
    selection: &Selection,
) -> Result<Vec<u64>, Error> {
    let Some(inventory) = selection.inventory.filter(|_| query.lists_workflows()) else {
        return Ok(Vec::new());
    };
    let mut in_use = InventoryUse::new(inventory);
    in_use.refresh(&cx.client)?;
    if let Some(finding) =
        unknown_workflows(&selection.active_workflows(&cx.client, &in_use.unknown())?)
    {
        cx.warn(message!("{} They are left out.", finding.text));
    }
    Ok(in_use.through_nodes())
}

/// Among jobs, a workflow would seem never to have run.
fn warn_of_other_kinds(cx: Context<'_>, query: &RunQuery, templates: &[Object]) {
    let is_listed = |template: &Object| {
        let kinds = template.kinds_of_run();
        kinds.is_empty() || kinds.iter().any(|kind| query.kinds.contains(kind))
    };
    let listed: BTreeSet<&str> =
        templates.iter().filter(|it| is_listed(it)).map(|it| it.name.as_str()).collect();
    for template in templates.iter().filter(|it| !listed.contains(it.name.as_str())) {
        if let Some(kind) = template.kinds_of_run().first().filter(|_| !query.has_all_kinds()) {
            let (name, kind) = (&template.name, kind.type_name());
            cx.warn(message!("The runs of '{}' are not listed. Add {} to `kinds`.", name, kind));
        }
    }
}

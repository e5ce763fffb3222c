use bide_controller::api::{Endpoint, Page};
use bide_controller::{Client, Error};
use bide_protocol::{Kind, Literal, Params, Returned, Rule, Spec, opt};
use bide_task::{Outcome, Task, TaskError, Verdict};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, returns};

const MAX_JOBS: usize = 10_000;

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_list",
    summary: "List jobs",
    description: &[
        "Lists playbook jobs. A filter that the controller does not know fails the task.",
    ],
    options: &[
        opt!(Args.status: Kind::Str, "Only jobs with this status.").choices(&[
            Literal::Str("pending"),
            Literal::Str("waiting"),
            Literal::Str("running"),
            Literal::Str("error"),
            Literal::Str("failed"),
            Literal::Str("canceled"),
            Literal::Str("successful"),
        ]),
        opt!(Args.page, "The page to return, counted from 1."),
        opt!(Args.all_pages, "Return every page. More than 10,000 jobs are refused.")
            .default(Literal::Bool(false)),
        opt!(
            Args.query,
            "Further filters of the API. A list is sent with commas, as C(id__in) takes it."
        ),
    ],
    groups: &[&CONNECTION],
    rules: &[Rule::AtMostOne(&["page", "all_pages"])],
    check_mode: "Lists as usual.",
    examples: r#"
- name: Find the deployments that are running
  bide.awx.job_list:
    status: running
    query:
      name: Deploy
    all_pages: true
  register: running
"#,
    returns: &[
        returns::OUTCOME,
        &[
            Returned::new("count", Kind::Int, "success", "How many jobs match, on all pages."),
            Returned::new(
                "next",
                Kind::Str,
                "success",
                "The API's link to the next page, or null.",
            ),
            Returned::new(
                "previous",
                Kind::Str,
                "success",
                "Its link to the page before, or null.",
            ),
            Returned::new(
                "results",
                Kind::List(&Kind::Dict),
                "success",
                "The jobs, as the API gave them.",
            ),
        ],
    ],
    positional: &[],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Args {
    status: Option<String>,
    page: Option<u64>,
    all_pages: bool,
    #[serde(default)]
    query: Map<String, Value>,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let client = task.cx.client;
    let Args { status, page, all_pages, query } = params.get()?;
    let mut filters = Map::new();
    filters.extend(page.filter(|&page| page > 0).map(|page| ("page".to_owned(), page.into())));
    filters.extend(status.map(|status| ("status".to_owned(), status.into())));
    filters.extend(query);
    if all_pages {
        filters.retain(|key, _| key != "page" && key != "page_size");
    }
    let jobs = filters
        .iter()
        .fold(Endpoint::new("jobs"), |list, (key, value)| list.with(key, filter_text(value)));

    let page = if all_pages {
        every_page(client, &jobs)
    } else {
        client.get(&jobs).map_err(TaskError::from)
    }?;
    task.report.set("count", page.count);
    task.report.set("next", page.next);
    task.report.set("previous", page.previous);
    task.report.set("results", page.results);
    Ok(Outcome::Successful)
}

fn every_page(client: Client<'_>, jobs: &Endpoint) -> Result<Page<Value>, TaskError> {
    let mut all = Page { count: None, next: None, previous: None, results: Vec::new() };
    let is_too_long =
        |all: &Page<Value>| all.results.len() > MAX_JOBS || all.count > Some(MAX_JOBS as u64);
    client.pages(jobs, Endpoint::MAX_PAGE_SIZE, |page: Page<Value>| {
        all.count = all.count.or(page.count);
        all.results.extend(page.results);
        if is_too_long(&all) {
            std::ops::ControlFlow::Break(())
        } else {
            std::ops::ControlFlow::Continue(())
        }
    })?;
    if is_too_long(&all) {
        let msg = "The number of items being queried for is higher than 10,000. Narrow the list with status or query.";
        return Err(Error::TooLarge(msg.to_owned()).into());
    }
    Ok(all)
}

/// A value in the form that the API's filters take.
fn filter_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "None".to_owned(),
        Value::Array(items) => items.iter().map(filter_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

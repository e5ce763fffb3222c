use bide_protocol::{Kind, Literal, Params, Returned, Rule, Spec, opt};
use bide_task::{RunQuery, Task, Verdict, list_runs};

use crate::module::{Module, Work};
use crate::options::selectors::SELECTORS;
use crate::options::{CONNECTION, returns};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_list",
    summary: "List jobs, or runs of any kind",
    description: &[
        "Lists playbook jobs, or the runs of O(kinds). A run must match every filter and selector. A filter that the \
         controller does not know fails the task, and so does a selector that names nothing.",
        "An approval matches the selectors if its workflow job does. Approvals are paged apart from other runs, and so are \
         ad hoc commands with O(organization). A page then holds that page of each list.",
    ],
    options: &[
        opt!(RunQuery.kinds: Kind::List(&Kind::Str), "The kinds of run to list. With O(templates), the default is the kinds that those start.")
            .choices(&[
                Literal::Str("job"),
                Literal::Str("workflow_job"),
                Literal::Str("workflow_approval"),
                Literal::Str("project_update"),
                Literal::Str("inventory_update"),
                Literal::Str("ad_hoc_command"),
                Literal::Str("system_job"),
                Literal::Str("all"),
            ])
            .default(Literal::List(&["job"])),
        opt!(RunQuery.active, "Only runs that have not ended.").default(Literal::Bool(false)),
        opt!(RunQuery.newest, "Return this many of the latest runs, newest first. Up to 10,000."),
        opt!(RunQuery.status: Kind::Str, "Only runs with this status.").choices(&[
            Literal::Str("pending"),
            Literal::Str("waiting"),
            Literal::Str("running"),
            Literal::Str("error"),
            Literal::Str("failed"),
            Literal::Str("canceled"),
            Literal::Str("successful"),
        ]),
        opt!(RunQuery.page, "The page to return, counted from 1."),
        opt!(RunQuery.all_pages, "Return every page. More than 10,000 runs are refused.")
            .default(Literal::Bool(false)),
        opt!(
            RunQuery.query,
            "Further filters of the API. A list is sent with commas, as C(id__in) takes it."
        ),
    ],
    groups: &[&SELECTORS, &CONNECTION],
    rules: &[Rule::AtMostOne(&["page", "all_pages"]), Rule::AtMostOne(&["page", "newest"])],
    check_mode: "Lists as usual.",
    examples: r#"
- name: Find the deployments that are running
  bide.awx.job_list:
    status: running
    query:
      name: Deploy
    all_pages: true
  register: running

- name: Find everything that runs on prod, or is on its way there
  bide.awx.job_list:
    kinds: all
    inventory: prod
    active: true

- name: Read the last release
  bide.awx.job_list:
    kinds: workflow_job
    templates: Release
    newest: 1
"#,
    returns: &[
        returns::OUTCOME,
        &[
            Returned::new(
                "count",
                Kind::Int,
                "success",
                "How many runs match, on all pages. Null if the controller cannot count them.",
            ),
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
                "The runs, as the API gave them.",
            ),
        ],
    ],
    positional: &[&["templates"]],
    drawing: &[],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let query = RunQuery { has_default_kinds: !params.given("kinds"), ..params.get()? };
    list_runs(task, query, &params.get()?)
}

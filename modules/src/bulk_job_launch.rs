use bide_controller::Client;
use bide_controller::launch::BulkLaunch;
use bide_protocol::{Kind, Opt, Returned, Spec};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

const IDS: Kind = Kind::List(&Kind::Int);
const JOB_TAGS: Opt =
    Opt::new("job_tags", Kind::Str, "Run only the tasks with these tags, separated by commas.");
const SKIP_TAGS: Opt =
    Opt::new("skip_tags", Kind::Str, "Skip the tasks with these tags, separated by commas.");

const JOB: &[Opt] = &[
    Opt::new(
        "unified_job_template",
        Kind::Int,
        "The job template, workflow, project or inventory source.",
    )
    .required()
    .not_negative(),
    Opt::new("identifier", Kind::Str, "A name for the job's node, unique among O(jobs)."),
    Opt::new("extra_data", Kind::Dict, "Variables and survey answers."),
    Opt::new("inventory", Kind::Int, "The inventory to run on.").not_negative(),
    Opt::new("credentials", IDS, "Credentials, each in place of the template's own of its type.")
        .not_negative(),
    Opt::new("labels", IDS, "Labels to put on the job.").not_negative(),
    Opt::new("instance_groups", IDS, "Where the job may run.").not_negative(),
    Opt::new("execution_environment", Kind::Int, "The execution environment to run in.")
        .not_negative(),
    Opt::new("timeout", Kind::Int, "Seconds after which the controller stops the job."),
    launch::JOB_TYPE,
    launch::LIMIT,
    launch::SCM_BRANCH,
    launch::VERBOSITY,
    launch::DIFF_MODE,
    launch::FORKS,
    launch::JOB_SLICE_COUNT,
    JOB_TAGS,
    SKIP_TAGS,
];

static SPEC: Spec = Spec {
    name: "bulk_job_launch",
    summary: "Launch many templates as one workflow job",
    description: &[
        "Launches job templates, workflows, project updates and inventory syncs side by side, and passes only if all \
         succeed, unless O(wait) is off. The controller takes 100 at most, by default.",
        "A job's value that its template would ignore fails the task before the launch. So does a value for all jobs \
         that no template takes; if only some do, a warning names the others. O(on_ignored) turns both failures into \
         warnings.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        Opt::new(
            "jobs",
            Kind::List(&Kind::Options(JOB)),
            "What to launch. Objects are given by id here.",
        )
        .required(),
        Opt::new("name", Kind::Str, "The name of the workflow job."),
        Opt::new("description", Kind::Str, "Its description."),
        Opt::new(
            "organization",
            Kind::Str,
            "Its organization, which a user who belongs to several must give. It also breaks ties between inventories.",
        ),
        Opt::new("inventory", Kind::Str, "The inventory for all jobs, by name or id."),
        Opt::new(
            "extra_vars",
            Kind::Dict,
            "Variables for all jobs, whether or not they prompt for any. They override a job's own, with a warning.",
        ),
        launch::LIMIT,
        launch::SCM_BRANCH,
        JOB_TAGS,
        SKIP_TAGS,
        launch::ON_IGNORED,
        wait::wait(true),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Patch two regions side by side
  bide.awx.bulk_job_launch:
    name: Patch day
    jobs:
      - unified_job_template: 7
        identifier: europe
        limit: eu
      - unified_job_template: 7
        identifier: america
        limit: us
    timeout: 3600
"#,
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::APPROVAL,
        returns::DETAILS,
        returns::JOB_DATA,
        &[Returned::new(
            "job_info",
            Kind::Dict,
            "once the run is known",
            "The workflow job as it was at launch.",
        )],
    ],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let request: BulkLaunch = task.params.get()?;
    let mut launched = launching::launch(task, client, request.resolve(client))?;
    if let Some(launched) = &launched {
        task.report.set("job_info", &launched.run.raw);
    }
    launching::follow(task, client, launched.as_mut(), |run| {
        Openings::new("Bulk Job Launch", &run.name)
    })
}

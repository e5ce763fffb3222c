use bide_protocol::{Drawing, Kind, Opt, Params, Returned, Spec, opt};
use bide_task::{BulkJob, BulkLaunch, Openings, Task, Values, Verdict, follow_launch, launch};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, VERDICT, launch, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

const JOB_TAGS: &str = "Run only the Ansible tasks with these tags, separated by commas.";
const SKIP_TAGS: &str = "Skip the Ansible tasks with these tags, separated by commas.";

const JOB: &[Opt] = &[
    opt!(BulkJob.unified_job_template, "The job template, workflow, project or inventory source.")
        .required(),
    opt!(BulkJob.identifier, "A name for the job's node, unique among O(jobs)."),
    opt!(BulkJob.extra_data, "Variables and survey answers."),
    opt!(Values.inventory, "The inventory to run on."),
    opt!(Values.credentials, "Credentials, each in place of the template's own of its type."),
    opt!(Values.labels, "Labels to put on the job."),
    opt!(Values.instance_groups, "Where the job may run."),
    opt!(Values.execution_environment, "The execution environment to run in."),
    opt!(Values.timeout, "Seconds after which the controller stops the job."),
    opt!(Values.job_type, launch::JOB_TYPE),
    opt!(Values.limit, launch::LIMIT).limit(),
    opt!(Values.scm_branch, launch::SCM_BRANCH),
    opt!(Values.verbosity, launch::VERBOSITY).choices(launch::VERBOSITIES),
    opt!(Values.diff_mode, launch::DIFF_MODE),
    opt!(Values.forks, launch::FORKS),
    opt!(Values.job_slice_count, launch::JOB_SLICE_COUNT),
    opt!(Values.job_tags, JOB_TAGS),
    opt!(Values.skip_tags, SKIP_TAGS),
];

static SPEC: Spec = Spec {
    name: "bulk_job_launch",
    summary: "Launch many templates as one workflow job",
    description: &[
        "Launches job templates, workflows, project updates and inventory syncs side by side, and passes only if all \
         succeed, unless O(wait) is off. The controller takes 100 at most, by default.",
        "A job's value that its template would ignore fails the task before the launch. So does a value for all jobs \
         that no template takes; one that only some take is a finding, as on a workflow. O(on_ignored) turns both failures into \
         warnings.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        opt!(BulkLaunch.jobs: Kind::List(&Kind::Options(JOB)), "What to launch. Objects are given by id here.")
        .required(),
        opt!(BulkLaunch.name, "The name of the workflow job."),
        opt!(BulkLaunch.description, "Its description."),
        opt!(BulkLaunch.organization, "Its organization, which a user who belongs to several must give. It also breaks ties between inventories."),
        opt!(BulkLaunch.inventory, "The inventory for all jobs, by name or id.").links(&["inventories"]),
        opt!(BulkLaunch.extra_vars, "Variables for all jobs, whether or not they prompt for any. One that would override a job's own falls under O(on_ignored)."),
        opt!(BulkLaunch.limit, launch::LIMIT).limit(),
        opt!(BulkLaunch.scm_branch, launch::SCM_BRANCH),
        opt!(BulkLaunch.job_tags, JOB_TAGS),
        opt!(BulkLaunch.skip_tags, SKIP_TAGS),
        opt!(BulkLaunch.on_ignored, launch::ON_IGNORED),
        wait::wait(true),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &VERDICT, &REPORT, &CONNECTION],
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
    positional: &[],
    drawing: &[Drawing::NoResumeHint],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let mut launched = launch(task, params.get::<BulkLaunch>()?.resolve(task.cx))?;
    if let Some(launched) = &launched {
        task.report.launch.job_info = Some(launched.run.raw.clone());
    }
    follow_launch(task, launched.as_mut(), |run| Openings::new("Bulk Job Launch", &run.name))
}

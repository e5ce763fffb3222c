//! The options and result keys of a launch.

use bide_protocol::{Group, Kind, Literal, Returned, opt};
use bide_task::TemplateLaunch;

use super::returns::{DETAILS, JOB_DATA, OUTCOME, RUN};

pub const NOT_IDEMPOTENT: &str = "Each use starts a new run, and so does each of Ansible's C(retries). Within one use \
    the launch is never repeated: if its answer is lost, the task looks for the run, and fails as V(launch_unknown) \
    unless exactly one fits.";
pub const ONCE_PER_KEY: &str = "Without O(idempotency_key) each use starts a new run, and so does each of Ansible's \
    C(retries). Within one use the launch is never repeated: if its answer is lost, the task looks for the run, and \
    fails as V(launch_unknown) unless exactly one fits.";
pub const PROMPTS: &str = "A value that the template does not prompt for fails the task before the launch, unless it \
    equals the template's own or O(on_ignored) is V(warn). Objects are given by name, by id or as C(NAME++ORGANIZATION).";
pub const CHECK_MODE: &str = "Resolves names, checks values and roles, launches nothing, and returns a null id. For a job, a workflow or a command, RV(plan) says what would run.";

// The docs of options that several modules have.
pub const JOB_TYPE: &str = "V(check) makes it a dry run on the controller.";
pub const LIKE: &str = "An earlier run, whose template is launched anew with the values that the run was given. Those of the \
     task win, variable by variable. Secrets must be given again, and an idempotency key is never copied.";
pub const LIMIT: &str = "A host pattern to confine the run to, or a list of them. An empty or null one is refused, and V(all) means every host.";
pub const SCM_BRANCH: &str = "The branch, tag or commit to run from.";
pub const TAGS: &str = "Run only the Ansible tasks with these tags.";
pub const SKIP_TAGS: &str = "Skip the Ansible tasks with these tags.";
pub const LABELS: &str = "Existing labels to put on the run, beside the template's own.";
pub const FORKS: &str = "How many hosts are worked on at once.";
pub const DIFF_MODE: &str = "Whether the run shows what it changes.";
pub const JOB_SLICE_COUNT: &str =
    "How many jobs share the inventory. With more than one, the run is a workflow job.";
pub const VERBOSITY: &str = "The run's verbosity.";
pub const VERBOSITIES: &[Literal] = &[
    Literal::Int(0),
    Literal::Int(1),
    Literal::Int(2),
    Literal::Int(3),
    Literal::Int(4),
    Literal::Int(5),
];
pub const EXTRA_VARS: &str = "Variables and survey answers. Answers to password questions are masked once the survey has been read.";
pub const EXECUTION_ENVIRONMENT: &str = "The execution environment to run in.";
pub const CREDENTIAL_PASSWORDS: &str = "The passwords that credentials ask for at launch, under names such as V(ssh_password), V(become_password) and \
     V(vault_password.ID).";

pub const ON_IGNORED: &str = "What to do about a value that the template would ignore. V(warn) launches without it, as awx.awx does. Mind \
     that a run without its O(limit) targets every host.";

pub static LAUNCH: Group = Group {
    name: "launch",
    options: &[
        opt!(
            TemplateLaunch.idempotency_key,
            "A text that names this launch, such as a pipeline's id. If the template already has a run with this key, \
             finished or not, the task attaches to it and is unchanged; if that run has other values, the task fails. \
             The template must prompt for labels or for variables. Tasks that start at the same moment share one run \
             if their users belong to the template's organization."
        ),
        opt!(
            TemplateLaunch.on_failed_key,
            "V(launch) starts a new run if every run with the O(idempotency_key) has failed, and so has every resume \
             or relaunch of one. A run counts as failed by its status, V(handled_failure) or V(nothing_ran). Without \
             a key it has no effect."
        ),
    ],
};

/// The result of a module that launches a job, an update or a command.
pub const RETURNS: &[&[Returned]] = &[OUTCOME, RUN, LAUNCHED, DETAILS, JOB_DATA];

pub const LAUNCHED: &[Returned] = &[
    Returned::new(
        "adopted",
        Kind::Bool,
        "once the run is known",
        "Whether the answer to the launch was lost, and the run was found by a search.",
    ),
    Returned::new(
        "attached",
        Kind::Bool,
        "once the run is known",
        "Whether the task found its run by the idempotency key, and launched nothing.",
    ),
    Returned::new(
        "limit",
        Kind::Str,
        "once the run is known",
        "The run's limit. Empty or null for none.",
    ),
    Returned::new(
        "candidates",
        Kind::List(&Kind::Dict),
        "with V(launch_unknown), or when an idempotency key is taken",
        "The runs that may be this launch's, each with the keys of a run.",
    ),
    Returned::new(
        "errors",
        Kind::List(&Kind::Str),
        "when the values were refused before launching",
        "One sentence for each fault.",
    ),
    Returned::new(
        "ignored_fields",
        Kind::List(&Kind::Str),
        "if the launch went ahead without a value",
        "The values that the template ignores.",
    ),
    Returned::new(
        "response",
        Kind::Dict,
        "when the controller refused the launch, or a name was not resolved",
        "The controller's answer, as C(status_code) and C(json).",
    ),
    Returned::new(
        "query",
        Kind::Dict,
        "when a name was not resolved",
        "The filters of the look-up.",
    ),
    Returned::new(
        "total_results",
        Kind::Int,
        "when a name was not resolved",
        "How many objects it could mean.",
    ),
];

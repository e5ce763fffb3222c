//! The options and result keys of a launch.

use bide_protocol::{Group, Kind, Literal, Opt, Returned};

pub const NAMES: Kind = Kind::List(&Kind::Str);

pub const NOT_IDEMPOTENT: &str = "Each use starts a new run, and so does each of Ansible's C(retries). Within one use \
    the launch is never repeated: if its answer is lost, the task looks for the run, and fails as V(launch_unknown) \
    unless exactly one fits.";
pub const ONCE_PER_KEY: &str = "Without O(idempotency_key) each use starts a new run, and so does each of Ansible's \
    C(retries). Within one use the launch is never repeated: if its answer is lost, the task looks for the run, and \
    fails as V(launch_unknown) unless exactly one fits.";
pub const PROMPTS: &str = "A value that the template does not prompt for fails the task before the launch, unless it \
    equals the template's own or O(on_ignored) is V(warn). Objects are given by name, by id or as C(NAME++ORGANIZATION).";
pub const CHECK_MODE: &str =
    "Resolves names, checks values and roles, launches nothing, and returns a null id.";

pub const JOB_TYPE: Opt =
    Opt::new("job_type", Kind::Str, "V(check) makes it a dry run on the controller.")
        .choices(&[Literal::Str("run"), Literal::Str("check")]);
pub const LIMIT: Opt = Opt::new(
    "limit",
    Kind::Str,
    "A host pattern to confine the run to. Empty means none is given.",
);
pub const SCM_BRANCH: Opt =
    Opt::new("scm_branch", Kind::Str, "The branch, tag or commit to run from.");
pub const TAGS: Opt = Opt::new("tags", NAMES, "Run only the tasks with these tags.");
pub const SKIP_TAGS: Opt = Opt::new("skip_tags", NAMES, "Skip the tasks with these tags.");
pub const LABELS: Opt =
    Opt::new("labels", NAMES, "Existing labels to put on the run, beside the template's own.");
pub const FORKS: Opt =
    Opt::new("forks", Kind::Int, "How many hosts are worked on at once.").not_negative();
pub const DIFF_MODE: Opt =
    Opt::new("diff_mode", Kind::Bool, "Whether the run shows what it changes.");
pub const JOB_SLICE_COUNT: Opt = Opt::new(
    "job_slice_count",
    Kind::Int,
    "How many jobs share the inventory. With more than one, the run is a workflow job.",
)
.not_negative();
pub const VERBOSITY: Opt = Opt::new("verbosity", Kind::Int, "The run's verbosity.").choices(&[
    Literal::Int(0),
    Literal::Int(1),
    Literal::Int(2),
    Literal::Int(3),
    Literal::Int(4),
    Literal::Int(5),
]);
pub const EXTRA_VARS: Opt = Opt::new(
    "extra_vars",
    Kind::Dict,
    "Variables and survey answers. Answers to password questions are masked once the survey has been read.",
);
pub const EXECUTION_ENVIRONMENT: Opt =
    Opt::new("execution_environment", Kind::Str, "The execution environment to run in.");
pub const CREDENTIAL_PASSWORDS: Opt = Opt::new(
    "credential_passwords",
    Kind::Dict,
    "The passwords that credentials ask for at launch, under names such as V(ssh_password), V(become_password) and \
     V(vault_password.ID).",
)
.secret();

pub const ON_IGNORED: Opt = Opt::new(
    "on_ignored",
    Kind::Str,
    "What to do about a value that the template would ignore. V(warn) launches without it, as awx.awx does. Mind \
     that a run without its O(limit) targets every host.",
)
.choices(&[Literal::Str("refuse"), Literal::Str("warn")])
.default(Literal::Str("refuse"));

pub static LAUNCH: Group = Group {
    name: "launch",
    options: &[
        Opt::new(
            "idempotency_key",
            Kind::Str,
            "A text that names this launch, such as a pipeline's id. If the template already has a run with this key, \
             finished or not, the task attaches to it and is unchanged; if that run has other values, the task fails. \
             The template must prompt for labels or for variables. Tasks that start at the same moment share one run \
             if their users belong to the template's organization.",
        ),
        Opt::new(
            "on_failed_key",
            Kind::Str,
            "V(launch) starts a new run if every run with the O(idempotency_key) has ended without success.",
        )
        .choices(&[Literal::Str("attach"), Literal::Str("launch")])
        .default(Literal::Str("attach")),
    ],
};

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

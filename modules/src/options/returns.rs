//! The result keys that modules share.

use bide_protocol::{Kind, Returned};

const KNOWN: &str = "once the run is known";
const NAMES: Kind = Kind::List(&Kind::Str);
const INCLUDED: &str = "when included";
const LAUNCHED_BY: &str = "The name of the user or the schedule that started the run or its outermost workflow. Null if unknown.";

pub const OUTCOME: &[Returned] = &[
    Returned::new(
        "outcome",
        Kind::Str,
        "always",
        "How the task ended. It passes with V(successful), V(approved), V(awaiting_approval), V(unfinished) or \
     V(check_mode). It fails with V(failed), V(error), V(canceled), V(denied), V(expired), V(not_reached), \
     V(wait_timeout), V(interrupted), V(unreachable), V(launch_unknown), V(not_found), V(refused) or V(invalid), \
     unless the module's description says otherwise.",
    ),
    Returned::new("findings", Kind::List(&Kind::Dict), "always", "What makes the run differ from what was asked for, at most 1,000 entries, those that fail first.").contains(&[
        Returned::new("kind", Kind::Str, "always", "Such as V(handled_failure) or V(nothing_ran)."),
        Returned::new("job_id", Kind::Int, "always", "The run that it is about, or null."),
        Returned::new("path", Kind::Str, "always", "The node, or null."),
        Returned::new("message", Kind::Str, "always", "What was found. For one that fails, also the option that allows it."),
        Returned::new("fails", Kind::Bool, "always", "Whether it fails the task."),
    ]),
    Returned::new(
        "request_log",
        Kind::List(&Kind::Str),
        "at C(-vvv), where progress lines cannot be shown",
        "The first and last 100 requests, each with its answer and its time.",
    ),
];

pub const RUN: &[Returned] = &[
    Returned::new("id", Kind::Int, KNOWN, "The run's id."),
    Returned::new(
        "type",
        Kind::Str,
        KNOWN,
        "The kind of run, such as V(job), V(workflow_job) or V(workflow_approval).",
    ),
    Returned::new("name", Kind::Str, KNOWN, "The run's name."),
    Returned::new("status", Kind::Str, KNOWN, "The run's status on the controller, as last seen."),
    Returned::new("elapsed", Kind::Float, KNOWN, "The seconds that it has run."),
    Returned::new("started_at", Kind::Str, KNOWN, "When it started, or null."),
    Returned::new("finished_at", Kind::Str, KNOWN, "When it finished, or null."),
    Returned::new(
        "queued_reason",
        Kind::Str,
        KNOWN,
        "Why it is still pending, or null. The controller says so after about 30 seconds.",
    ),
    Returned::new("launched_by", Kind::Str, KNOWN, LAUNCHED_BY),
    Returned::new(
        "scm_revision",
        Kind::Str,
        KNOWN,
        "The commit that a job ran, or that a project update fetched. Null until then, and for a manual project.",
    ),
    Returned::new(
        "job_type",
        Kind::Str,
        KNOWN,
        "V(run) or V(check) for a job or an ad hoc command, and otherwise null.",
    ),
    Returned::new("ui_url", Kind::Str, KNOWN, "Its page in the web interface."),
];

pub const JOB_DATA: &[Returned] = &[Returned::new(
    "job_data",
    Kind::Dict,
    "when the run did not succeed",
    "The run as the API gave it, without the survey passwords of its workflow's nodes.",
)];

pub const APPROVAL: &[Returned] = &[Returned::new(
    "approval",
    Kind::Dict,
    "when there is one",
    "The approval that was waited on or decided, or that the run is held at or was stopped by.",
)
.contains(APPROVAL_KEYS)];

pub const APPROVAL_KEYS: &[Returned] = &[
    Returned::new("id", Kind::Int, "always", "The approval's id."),
    Returned::new("name", Kind::Str, "always", "Its name."),
    Returned::new(
        "path",
        Kind::Str,
        "always",
        "Its node's path; null unless the approval was reached through its workflow.",
    ),
    Returned::new("description", Kind::Str, "always", "The text that its node has for approvers."),
    Returned::new(
        "workflow_job_id",
        Kind::Int,
        "always",
        "The workflow job that holds its node. That is the nested one, if it is in one.",
    ),
    Returned::new(
        "context_message",
        Kind::Str,
        "always",
        "On Ascender, the text that its node renders from earlier artifacts, while it is pending. Otherwise null.",
    ),
    Returned::new("workflow_name", Kind::Str, "always", "That workflow's name."),
    Returned::new("launched_by", Kind::Str, "always", LAUNCHED_BY),
    Returned::new("requested_at", Kind::Str, "always", "When the workflow got to it."),
    Returned::new(
        "outcome",
        Kind::Str,
        "always",
        "V(awaiting_approval), V(approved), V(denied), V(expired) or V(canceled).",
    ),
    Returned::new(
        "decided_by",
        Kind::Str,
        "always",
        "The user who approved or denied it, or null.",
    ),
    Returned::new("expires_at", Kind::Str, "always", "When it expires, or null."),
    Returned::new(
        "timed_out",
        Kind::Bool,
        "always",
        "Whether its timeout ended it. On Ascender a timeout can approve. Null if unknown.",
    ),
    Returned::new(
        "required_votes",
        Kind::Int,
        "always",
        "How many users must approve. It is 1 except on Ascender, and null if unknown.",
    ),
    Returned::new(
        "votes",
        Kind::List(&Kind::Dict),
        "always",
        "The votes so far, oldest first. Null if they could not be read.",
    )
    .contains(&[
        Returned::new("user", Kind::Str, "always", "Who voted."),
        Returned::new("vote", Kind::Str, "always", "V(approve) or V(deny)."),
        Returned::new(
            "comment",
            Kind::Str,
            "always",
            "The voter's comment. Only Ascender keeps one.",
        ),
    ]),
    Returned::new("ui_url", Kind::Str, "always", "Its page in the web interface."),
];

pub const WORKFLOW_JOB_ID: &[Returned] = &[Returned::new(
    "workflow_job_id",
    Kind::Int,
    "always",
    "The workflow job. RV(id) and the other keys of the run are those of the node's job, and null until it spawns.",
)];

pub const DETAILS: &[Returned] = &[Returned::new(
    "nodes",
    Kind::List(&Kind::Dict),
    "for a workflow, when included",
    "Every node, each followed by those of its nested workflow.",
)
.contains(&[
    Returned::new(
        "path",
        Kind::Str,
        "always",
        "Where it is, as in V(inner/gate). A name stands in for a generated identifier.",
    ),
    Returned::new(
        "parent",
        Kind::Str,
        "always",
        "The path of the node whose workflow holds it, or null.",
    ),
    Returned::new("identifier", Kind::Str, "always", "Its identifier."),
    Returned::new("name", Kind::Str, "always", "The name of its job or its template."),
    Returned::new("type", Kind::Str, "always", "The kind of run."),
    Returned::new("job_id", Kind::Int, "always", "Its job, or null."),
    Returned::new("status", Kind::Str, "always", "Its job's status, or null."),
    Returned::new(
        "outcome",
        Kind::Str,
        "always",
        "As a task's; V(not_reached) if it will never run.",
    ),
    Returned::new(
        "elapsed",
        Kind::Float,
        "always",
        "The seconds that its job took, or null until it ends.",
    ),
    Returned::new("ui_url", Kind::Str, "always", "Its job's page, or null."),
    Returned::new("artifacts", Kind::Dict, "always", "What its job gave to C(set_stats), or all that its nested workflow did."),
    Returned::new(
        "success_nodes",
        Kind::List(&Kind::Str),
        "always",
        "The paths of the nodes that follow its success.",
    ),
    Returned::new(
        "failure_nodes",
        Kind::List(&Kind::Str),
        "always",
        "Those that follow its failure.",
    ),
    Returned::new("always_nodes", Kind::List(&Kind::Str), "always", "Those that follow either."),
    Returned::new("condition_nodes", Kind::List(&Kind::Str), "always", "On Ascender, those that follow if a test of an artifact passes."),
    Returned::new("attempts", Kind::Int, "always", "How many jobs it has started. Ascender can retry a node."),
    Returned::new("carried_over", Kind::Bool, "always", "Whether it passed in the run that was resumed, and so has no job in this one. Its C(elapsed), C(ui_url) and C(artifacts) are those of the earlier job."),
]),
Returned::new("approvals", Kind::List(&Kind::Dict), "for a workflow, once its nodes are read", "Every approval that it has reached, nested ones too, in the order of RV(nodes). Each has the keys of C(approval)."),
super::plan::SAME_PLAN,
    Returned::new("resumed_from", Kind::Int, "for a run that is known to resume another", "The id of the run that was resumed."),
Returned::new("artifacts", Kind::Dict, INCLUDED, "What the run gave to C(set_stats). For a workflow, that of all its jobs, nested ones too; the job that \
     finished last wins a key. Artifacts marked C(no_log) are left out."),
Returned::new("failures", Kind::List(&Kind::Dict), INCLUDED, "What went wrong, at most 50 entries, unhandled ones first. Ignored and rescued errors are not failures.").contains(&[
    Returned::new("path", Kind::Str, "always", "The node, or null for the run itself."),
    Returned::new("job_id", Kind::Int, "always", "The run that failed, or null if the node never got one."),
    Returned::new("host", Kind::Str, "always", "The host, or null if no host is to blame."),
    Returned::new("task", Kind::Str, "always", "The task's name, or null."),
    Returned::new("msg", Kind::Str, "always", "The task's message, or else what the controller or the output says."),
    Returned::new("rc", Kind::Int, "always", "The task's return code, or null."),
    Returned::new("stderr", Kind::Str, "always", "The end of the task's error output or of a traceback, or null."),
    Returned::new("handled", Kind::Bool, "always", "Whether a failure, always or conditional branch of a workflow took it up."),
    Returned::new("recovered", Kind::Bool, "always", "Whether a failure branch took it up, and every job on that branch succeeded."),
    Returned::new("ui_url", Kind::Str, "always", "The page that shows it."),
]),
Returned::new("failures_omitted", Kind::Int, "with RV(failures)", "How many more there are. A job that was not looked into counts as one."),
Returned::new("hosts", Kind::Dict, INCLUDED, "Each host's line of the play recap, by name, with the keys C(ok), C(changed), C(unreachable), C(failed), \
     C(skipped), C(rescued) and C(ignored). For a workflow, the sums over at most 50 of its jobs."),
    Returned::new("host_lists", Kind::Dict, INCLUDED, "The hosts by what became of them, each a sorted list that C(limit) takes.").contains(&[
        Returned::new("passed", NAMES, "always", "Those that no job failed on or left out. Null if a job that did not succeed has no recap."),
        Returned::new("changed", NAMES, "always", "Those that changed, or would have in a check. They are in another list too."),
        Returned::new("failed", NAMES, "always", "Those on which a task failed."),
        Returned::new("unreachable", NAMES, "always", "Those that were unreachable."),
        Returned::new("not_reached", NAMES, "always", "Those that match the limit and a play that started, and had no part in it. Null without the Read role on the inventory."),
    ]),
    Returned::new("diffs", Kind::List(&Kind::Dict), INCLUDED, "What jobs in diff mode changed, or would have. Hosts with the same diff share an entry.").contains(&[
        Returned::new("path", Kind::Str, "always", "The node, or null for the run itself."),
        Returned::new("task", Kind::Str, "always", "The task's name."),
        Returned::new("hosts", NAMES, "always", "The hosts, sorted."),
        Returned::new("diff", Kind::Str, "always", "A unified diff, with known secrets masked."),
    ]),
    Returned::new("running", Kind::List(&Kind::Dict), "for a run that has not ended, timed out or was canceled", "The tasks that were under way, in at most 20 jobs.").contains(&[
        Returned::new("path", Kind::Str, "always", "The node, or null for the run itself."),
        Returned::new("job_id", Kind::Int, "always", "The job."),
        Returned::new("play", Kind::Str, "always", "The play's name, or null."),
        Returned::new("task", Kind::Str, "always", "The task's name."),
        Returned::new("hosts", NAMES, "always", "The hosts that have started it and not finished it."),
        Returned::new("seconds", Kind::Int, "always", "For how long the first of them has been in it, or null."),
    ]),
Returned::new("stdout", Kind::Str, INCLUDED, "The last 2 MiB of the output, without colours. For a workflow, that of at most 50 of its jobs, each under \
     a heading."),
Returned::new("stdout_lines", Kind::List(&Kind::Str), "with RV(stdout)", "The same, as lines."),
Returned::new("incomplete", Kind::List(&Kind::Dict), "whenever details were looked for", "What is missing from the details. It is empty if they are whole.").contains(&[
    Returned::new("key", Kind::Str, "always", "The result key that is absent or partial."),
    Returned::new("reason", Kind::Str, "always", "Why."),
    Returned::new("job_ids", Kind::List(&Kind::Int), "always", "The first 50 runs that it concerns."),
]),
];

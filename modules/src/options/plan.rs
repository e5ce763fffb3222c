//! The options and result keys of a plan.

use bide_protocol::{Kind, Opt, Returned, opt};
use bide_sinks::SinkOptions;

use super::commit_status;

pub const COMMIT_STATUS: Opt = opt!(SinkOptions.commit_status: Kind::Options(commit_status::KEYS),
    "Post the plan's headline on a commit, under the context of the run with C(/plan) added. This is best effort.");

const fn key(name: &'static str, kind: Kind, doc: &'static str) -> Returned {
    Returned::new(name, kind, "always", doc)
}

const TEXTS: Kind = Kind::List(&Kind::Str);

/// For the other modules that return one.
pub const SAME_PLAN: Returned = Returned::new(
    "plan",
    Kind::Dict,
    "in check mode, or when included and the run goes on",
    "What would be started, as M(bide.awx.plan) returns it.",
);

pub const PLAN: &[Returned] = &[Returned::new("plan", Kind::Dict, "once the template or the run is known", "What would be started.")
    .contains(&[
        key("name", Kind::Str, "The name of the template or the run."),
        key("nodes", Kind::List(&Kind::Dict), "Each node that has yet to start, followed by those of its nested workflow. A job \
            template is one node. A key is null if it is in C(unknown), or if this kind of node has no such thing.")
        .contains(&[
            key("path", Kind::Str, "Where it is, as in the results of its run."),
            key("parent", Kind::Str, "The path of the node whose workflow holds it, or null."),
            key("type", Kind::Str, "The kind of run, or null if its template was deleted."),
            key("template", Kind::Str, "The name of its template."),
            key("when", Kind::Str, "Its condition, in words."),
            key("inventory", Kind::Str, "The name of its inventory."),
            key("limit", Kind::Str, "Its limit, which is empty for every host."),
            key("scm_branch", Kind::Str, "Its branch, or else its project's. It is empty for the repository's default."),
            key("scm_revision", Kind::Str, "The commit that it runs."),
            key("job_type", Kind::Str, "V(run) or V(check)."),
            key("tags", TEXTS, "The tags that it runs."),
            key("skip_tags", TEXTS, "The tags that it skips."),
            key("credentials", TEXTS, "The names of its credentials."),
            key("hosts", TEXTS, "The first 1,000 of the enabled hosts that the limit selects now. A play can only narrow them."),
            key("host_count", Kind::Int, "How many those are in all."),
            key("variables", Kind::Dict, "For each name its C(value) and its C(source), which is V(launch), V(workflow), V(node), \
                V(survey), V(template) or V(artifact). C(replaces) has the same two for a value that it wins over. If an \
                artifact may still replace it, both are null, and are under C(fallback). Secrets are hidden."),
            key("unknown", Kind::List(&Kind::Dict), "Each with C(key) and C(reason). The key of a variable is C(variables.NAME), \
                and C(variables.*) says that there may be others."),
        ]),
        key("host_count", Kind::Int, "The distinct hosts of all nodes, or null if any are unknown."),
        key("usual_seconds", Kind::Int, "The median of up to five recent runs that passed, without their time at approvals. \
            Null if there is none, and for what remains of a run."),
        key("since", Kind::Dict, "The last run that passed, or null. It has C(job_id), and C(changes), each with C(path), \
            C(key), C(before) and C(after). What is unknown or secret is not compared."),
        key("unknown", Kind::List(&Kind::Dict), "Why there may be other nodes, as C(key) and C(reason)."),
    ])];

//! The options that say which findings fail a task.

use bide_protocol::{Group, Literal, opt};
use bide_task::{ToleranceOptions, VerdictOptions};

pub static VERDICT: Group = Group {
    name: "verdict",
    options: &[
        opt!(VerdictOptions.fail_on, "The kinds of finding that fail the task, besides those that do by default. Only \
            V(changed), a host that changed or would have, \
            V(no_hosts), a job that touched no host, V(ignored_value), a value that misses a node, and V(incomplete), \
            a detail that could not all be read, do not. \
            The task also fails if it cannot check a kind that is named here.")
        .default(Literal::List(&[])),
        opt!(VerdictOptions.allow, "The kinds of finding that only warn, such as V(handled_failure) for a release that was \
            rolled back. The kinds are those of O(fail_on). C(KIND:PATH) says that it is expected at that node, where it \
            then gives no finding.")
        .default(Literal::List(&[])),
    ],
};

pub static TOLERANCE: Group = Group {
    name: "tolerance",
    options: &[
        opt!(
            ToleranceOptions.max_unreachable,
            "How many of a job's hosts may be unreachable, as in V(2) or V(10%). A job that \
              failed only through so many passes, with a warning. This never covers a workflow, an error, a cancel, a timeout, \
              or a job that left hosts out."
        ),
        opt!(ToleranceOptions.max_failed, "The same for hosts that failed."),
    ],
};

//! What a task reports about its run, and where.

use bide_protocol::{Group, Kind, Literal, Opt, opt};
use bide_sinks::SinkOptions;
use bide_task::Options;

use super::commit_status;

pub const INCLUDE: Opt =
    opt!(Options.include, "The details to read and return. V(running) is read in any case.")
        .default(Literal::List(&["nodes", "artifacts", "failures"]));

pub const EVENTS_FILE: Opt =
    opt!(SinkOptions.events_file, "A file to append the task's events to, as JSON Lines.");

pub const SUMMARY_FILE: Opt = opt!(
    SinkOptions.summary_file,
    "A file to append a Markdown summary to when the task ends, such as the one in E(GITHUB_STEP_SUMMARY)."
);

pub const JUNIT_FILE: Opt = opt!(
    SinkOptions.junit_file,
    "A file to replace with a JUnit report when the task ends, with a test case for each node, run and failed host."
);

pub const OUTPUTS_FILE: Opt = opt!(
    SinkOptions.outputs_file,
    "A file to append C(id), C(outcome), C(status), C(ui_url), C(artifacts) and the host lists to when the task ends, as C(key=value) \
     lines for E(GITHUB_OUTPUT) or GitLab's dotenv report."
);

pub static REPORT: Group = Group {
    name: "report",
    options: &[
        INCLUDE,
        opt!(SinkOptions.progress, "What to print while waiting. V(status) gives a line for each change, and V(output) adds the jobs' own output.")
        .default(Literal::Str("status")),
        EVENTS_FILE,
        SUMMARY_FILE,
        JUNIT_FILE,
        OUTPUTS_FILE,
        opt!(SinkOptions.commit_status: Kind::Options(commit_status::KEYS), "Mirror the run onto a commit. This is best effort: a forge that fails gives a warning."),
    ],
};

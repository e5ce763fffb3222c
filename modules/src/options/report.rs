//! What a task reports about its run, and where.

use bide_protocol::{Group, Kind, Literal, Opt, opt};
use bide_sinks::SinkOptions;
use bide_task::Options;

use super::commit_status;

pub const INCLUDE: Opt = opt!(Options.include, "The details to read and return.")
    .default(Literal::List(&["nodes", "artifacts", "failures"]));

pub const EVENTS_FILE: Opt =
    opt!(SinkOptions.events_file, "A file to append the task's events to, as JSON Lines.");

pub static REPORT: Group = Group {
    name: "report",
    options: &[
        INCLUDE,
        opt!(SinkOptions.progress, "What to print while waiting. V(status) gives a line for each change, and V(output) adds the jobs' own output.")
        .default(Literal::Str("status")),
        EVENTS_FILE,
        opt!(SinkOptions.commit_status: Kind::Options(commit_status::KEYS), "Mirror the run onto a commit. This is best effort: a forge that fails gives a warning."),
    ],
};

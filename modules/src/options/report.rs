//! What a task tells about its run, and where.

use bide_protocol::{Group, Kind, Literal, Opt};

use super::commit_status;

pub const INCLUDE: Opt =
    Opt::new("include", Kind::List(&Kind::Str), "The details to read and return.")
        .choices(&[
            Literal::Str("nodes"),
            Literal::Str("artifacts"),
            Literal::Str("failures"),
            Literal::Str("hosts"),
            Literal::Str("stdout"),
        ])
        .default(Literal::List(&["nodes", "artifacts", "failures"]));

pub const EVENTS_FILE: Opt =
    Opt::new("events_file", Kind::Path, "A file to append the task's events to, as JSON Lines.");

pub static REPORT: Group = Group {
    name: "report",
    options: &[
        INCLUDE,
        Opt::new(
            "progress",
            Kind::Str,
            "What to print while waiting. V(status) gives a line for each change, and V(output) adds the jobs' own output.",
        )
        .choices(&[Literal::Str("status"), Literal::Str("output"), Literal::Str("none")])
        .default(Literal::Str("status")),
        EVENTS_FILE,
        Opt::new(
            "commit_status",
            Kind::Options(commit_status::KEYS),
            "Mirror the run onto a commit. This is best effort: a forge that fails gives a warning.",
        ),
    ],
};

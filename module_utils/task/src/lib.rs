//! What a task does: launch, wait, approve, cancel and read details.

mod approve;
mod cancel;
mod companions;
mod connection;
mod details;
mod execute;
mod find;
mod findings;
mod hosts;
mod launch;
mod list;
mod plan;
mod result;
mod resume;
mod secrets;
mod session;
mod verdict;
mod wait;

pub use approve::{Decision, Reply, approve, approve_by_id};
pub use bide_plan::{Change, Plan, PlanNode, PlanValue, PlanVariable, UnknownKey};
pub use cancel::Ownership;
pub use connection::{ConnectionOptions, ConnectionSources, HOST_VARIABLES};
pub use details::{Ending, Masked};
pub use execute::{execute, on_controller};
pub use find::{
    LaunchableName, check_links, find_run, look_up, look_up_quietly, newest_run, read_path,
    read_rest, suggestion,
};
pub use launch::{
    AdHocCommand, BulkJob, BulkLaunch, InventorySourceUpdate, LaunchError, ProjectUpdate, Relaunch,
    TemplateLaunch, Values, ask_for_missing, confirm, digest_of, follow_launch, is_key_label,
    launch, launch_and_follow, sync_every_source,
};
pub use launch::{PlanRequest, plan};
pub use list::{
    ApprovalQuery, RunQuery, Selectors, describe_template, list_approvals, list_runs,
    list_templates,
};
pub use result::{
    Answer, ApprovalView, Cause, Details, Diff, Event, Failure, HostLists, JobEntry, Launch,
    Launchable, Names, NodeTask, NodeView, PendingApproval, PromptView, QuestionView, Redact,
    Report, RunView, Running, Tally, Target, TemplateForm, TemplateView, UsualTimes, check_mark,
    count_hosts,
};
pub use resume::{Like, relaunch};
pub use secrets::{hide_in_text, is_secret_entry, is_secret_name, is_secret_text, url_passwords};
pub use session::{
    Commit, Context, Dispatcher, Environment, Options, Sink, Task, Terminal, filled, filled_path,
    finish_sinks,
};
pub use verdict::{
    FindingKind, FindingView, HasOutcome, Headline, MAX_NAMED_HOSTS, Openings, Outcome, Policy,
    TaskError, ToleranceOptions, Verdict, VerdictOptions, and_more, duration, is_within, listed,
};
pub use wait::{
    NodeOptions, cancel_and_wait, look_at_run, settle, wait_for_all, wait_for_node, wait_for_run,
    wait_until_idle,
};

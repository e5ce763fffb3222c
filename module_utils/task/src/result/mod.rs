//! What a task gives back: its result, and its events on the way. No I/O.

mod details;
mod event;
mod failure;
mod hosts;
mod redact;
mod report;
mod template;
mod view;

pub use details::{Detail, Details, Incomplete, Stdout};
pub use event::{Event, Tally, Target, UsualTimes};
pub use failure::{Cause, Failure, Failures};
pub use hosts::{Diff, HostLists, Names, Running, count_hosts};
pub use redact::Redact;
pub use report::{Answer, JobEntry, Launch, NodeTask, Report};
pub use template::{Launchable, PromptView, QuestionView, TemplateForm, TemplateView};
pub use view::{
    ApprovalView, NextNode, NodeView, PendingApproval, RunView, check_mark, decision_summary,
};

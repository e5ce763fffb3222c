//! Listing runs, templates, and the approvals that are pending.

mod approvals;
mod next_nodes;
mod runs;
mod selectors;
mod templates;

pub use approvals::{ApprovalQuery, list_approvals};
pub use runs::{RunQuery, list_runs};
pub use selectors::Selectors;
pub use templates::{describe_template, list_templates};

//! The options that name a node of a workflow.

use bide_protocol::{Opt, Rule, opt};
use bide_task::NodeOptions;

pub const WORKFLOW_JOB_ID: Opt =
    opt!(NodeOptions.workflow_job_id, "The workflow job that holds the node.")
        .links(&["workflow_jobs"])
        .required();
pub const NAME: Opt =
    opt!(NodeOptions.name, "The name of the node's job or template. Give this or O(identifier).");
pub const IDENTIFIER: Opt = opt!(
    NodeOptions.identifier,
    "The node's identifier, or its path through nested workflows, as in V(inner/gate)."
);
pub const RULES: &[Rule] = &[Rule::ExactlyOne(&[NAME.name, IDENTIFIER.name])];

//! The options that select runs.

use bide_protocol::{Group, opt};
use bide_task::Selectors;

pub const TEMPLATE_LINKS: &[&str] =
    &["job_templates", "workflow_job_templates", "projects", "inventory_sources"];

pub static SELECTORS: Group = Group {
    name: "selectors",
    options: &[
        opt!(
            Selectors.templates,
            "Only the runs of these templates, by name or id. Each may be a job template, a workflow, a project, an \
             inventory source or a management job. A name that several of them have means all of those."
        ).links(TEMPLATE_LINKS),
        opt!(
            Selectors.inventory,
            "Only the runs that use this inventory, by name or id. A workflow job matches if it, or a node of it \
             that can still run, uses the inventory."
        ).links(&["inventories"]),
        opt!(Selectors.labels, "Only the runs that have one of these labels, by name or id."),
        opt!(Selectors.organization, "Only the runs of this organization, by name or id."),
    ],
};

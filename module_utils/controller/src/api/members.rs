//! Lists of related objects, which are changed one member at a time.

use super::edge::Edge;
use super::endpoint::Endpoint;
use super::kind::RunRef;
use super::node_urls::below_node;
use super::object::Object;
use super::prompt::Prompt;
use super::role::Role;
use super::template_kind::TemplateKind;

pub struct Members(pub(crate) Endpoint);

/// Who can have a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Holders {
    Users,
    Teams,
}

impl Members {
    /// None if the row does not show that role.
    pub(crate) fn of_role(object: &Object, role: Role, holders: Holders) -> Option<Self> {
        let id = object.summary("object_roles", role.field())?.get("id")?.as_u64()?;
        Some(Self(Endpoint::new(format_args!("roles/{id}/{holders}"))))
    }

    /// A workflow's notification templates, in one list for each occasion.
    pub fn notifications(workflow: u64) -> [Self; 4] {
        ["started", "success", "error", "approvals"].map(|occasion| {
            Self(
                TemplateKind::Workflow
                    .below(workflow, format_args!("notification_templates_{occasion}")),
            )
        })
    }

    pub fn children(node: u64, edge: Edge) -> Self {
        Self(below_node(node, edge.list()))
    }

    /// The credentials, labels or instance groups of a workflow template's node.
    pub fn of_node(node: u64, prompt: Prompt) -> Self {
        Self(below_node(node, prompt.field))
    }

    /// The credentials or labels that a run was launched with.
    pub fn of_run(run: RunRef, prompt: Prompt) -> Self {
        Self(run.below(prompt.field))
    }

    pub fn instance_groups(job_template: u64) -> Self {
        Self(TemplateKind::Job.below(job_template, "instance_groups"))
    }
}

use std::fmt;

use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::status::Status;

/// The kinds of run. They share one sequence of ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    Job,
    WorkflowJob,
    ProjectUpdate,
    InventoryUpdate,
    AdHocCommand,
    SystemJob,
    WorkflowApproval,
    /// A kind that a later controller may add. Only the list of all runs can show one.
    #[serde(other)]
    Unknown,
}

impl RunKind {
    /// The status that a run of this kind keeps until it ends.
    pub fn last_active_status(self) -> Status {
        if self == Self::WorkflowApproval { Status::Pending } else { Status::Running }
    }

    pub const ALL: [Self; 7] = [
        Self::Job,
        Self::WorkflowJob,
        Self::WorkflowApproval,
        Self::ProjectUpdate,
        Self::InventoryUpdate,
        Self::AdHocCommand,
        Self::SystemJob,
    ];

    /// Whether runs of this kind are playbooks, with task events and a recap.
    pub fn runs_tasks(self) -> bool {
        self.targets_hosts() || self == Self::ProjectUpdate
    }

    pub fn targets_hosts(self) -> bool {
        matches!(self, Self::Job | Self::AdHocCommand)
    }

    /// The name of the API's list of such runs.
    pub fn collection(self) -> &'static str {
        match self {
            Self::Job => "jobs",
            Self::WorkflowJob => "workflow_jobs",
            Self::ProjectUpdate => "project_updates",
            Self::InventoryUpdate => "inventory_updates",
            Self::AdHocCommand => "ad_hoc_commands",
            Self::SystemJob => "system_jobs",
            Self::WorkflowApproval => "workflow_approvals",
            Self::Unknown => "unified_jobs",
        }
    }

    /// The `type` of such a run in the API.
    pub fn type_name(self) -> &'static str {
        self.collection().trim_end_matches('s')
    }

    /// The name of such a run's list of events, if it has any.
    pub fn events(self) -> Option<&'static str> {
        match self {
            Self::Job => Some("job_events"),
            Self::ProjectUpdate | Self::InventoryUpdate | Self::AdHocCommand | Self::SystemJob => {
                Some("events")
            }
            Self::WorkflowJob | Self::WorkflowApproval | Self::Unknown => None,
        }
    }
}

impl fmt::Display for RunKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Job => "job",
            Self::WorkflowJob => "workflow job",
            Self::ProjectUpdate => "project update",
            Self::InventoryUpdate => "inventory update",
            Self::AdHocCommand => "ad hoc command",
            Self::SystemJob => "system job",
            Self::WorkflowApproval => "approval",
            Self::Unknown => "run",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunRef {
    pub kind: RunKind,
    pub id: u64,
}

impl RunRef {
    pub fn workflow(id: u64) -> Self {
        Self { kind: RunKind::WorkflowJob, id }
    }

    pub fn endpoint(self) -> Endpoint {
        Endpoint::new(format_args!("{}/{}", self.kind.collection(), self.id))
    }

    /// The run's list of events, if it has any.
    pub fn events(self) -> Option<Endpoint> {
        Some(self.below(self.kind.events()?))
    }

    /// A workflow job's list of nodes.
    pub fn nodes(self) -> Endpoint {
        self.below("workflow_nodes")
    }

    /// An address under the run's own, such as `cancel`.
    pub fn below(self, name: &str) -> Endpoint {
        Endpoint::new(format_args!("{}/{}/{name}", self.kind.collection(), self.id))
    }
}

impl fmt::Display for RunRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

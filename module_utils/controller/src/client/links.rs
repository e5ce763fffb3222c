use bide_transport::BaseUrl;

use crate::api::{RunKind, RunRef};

/// Where a person sees a run in the web interface.
#[derive(Clone, Debug)]
pub struct Links {
    site: String,
    is_gateway: bool,
}

impl Links {
    pub fn new(site: &BaseUrl, is_gateway: bool) -> Self {
        Self { site: site.to_string(), is_gateway }
    }

    pub fn page(&self, RunRef { kind, id }: RunRef) -> String {
        let site = &self.site;
        let section = match kind {
            RunKind::WorkflowApproval if self.is_gateway => {
                return format!("{site}/execution/administration/workflow-approvals/{id}/details");
            }
            RunKind::WorkflowApproval => {
                return format!("{site}/#/workflow_approvals/{id}/details");
            }
            RunKind::Job => "playbook",
            RunKind::WorkflowJob => "workflow",
            RunKind::ProjectUpdate => "project",
            RunKind::InventoryUpdate => "inventory",
            RunKind::AdHocCommand => "command",
            RunKind::SystemJob => "management",
        };
        let root = if self.is_gateway { "execution" } else { "#" };
        format!("{site}/{root}/jobs/{section}/{id}/output")
    }
}

use bide_transport::BaseUrl;

use crate::api::{RunKind, RunRef};

/// The web interfaces, which have different paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ui {
    /// AWX up to 24.6.1, Ascender and AAP 2.4.
    #[default]
    Classic,
    /// AWX after 24.6.1.
    New,
    Gateway,
}

/// Where a person sees a run in the web interface.
#[derive(Clone, Debug)]
pub struct Links {
    root: String,
    ui: Ui,
}

impl Links {
    pub fn new(site: &BaseUrl, ui: Ui) -> Self {
        let prefix = match ui {
            Ui::Classic => "/#",
            Ui::New => "",
            Ui::Gateway => "/execution",
        };
        Self { root: format!("{site}{prefix}"), ui }
    }

    pub fn ui_url(&self, RunRef { kind, id }: RunRef) -> String {
        let root = &self.root;
        let section = match kind {
            RunKind::WorkflowApproval if self.ui == Ui::Classic => {
                return format!("{root}/workflow_approvals/{id}/details");
            }
            RunKind::WorkflowApproval => {
                return format!("{root}/administration/workflow-approvals/{id}/details");
            }
            RunKind::Unknown => return format!("{root}/jobs"),
            RunKind::Job => "playbook",
            RunKind::WorkflowJob => "workflow",
            RunKind::ProjectUpdate => "project",
            RunKind::InventoryUpdate => "inventory",
            RunKind::AdHocCommand => "command",
            RunKind::SystemJob => "management",
        };
        format!("{root}/jobs/{section}/{id}/output")
    }
}

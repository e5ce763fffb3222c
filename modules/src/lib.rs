//! The modules of the bide.awx collection: one file each, with its options, its result and what it does.
//!
//! `options` holds the tables that modules share, and `runtime` the steps that they share.

pub mod ad_hoc_command;
pub mod ad_hoc_command_cancel;
pub mod ad_hoc_command_wait;
pub mod bulk_job_launch;
pub mod commit_status;
pub mod inventory_source_update;
pub mod job_cancel;
pub mod job_launch;
pub mod job_list;
pub mod job_relaunch;
pub mod job_status;
pub mod job_wait;
pub mod project_update;
pub mod workflow_approval;
pub mod workflow_launch;
pub mod workflow_node_wait;

pub mod options;
pub mod process;
mod runtime;
pub mod sinks;

pub use runtime::{Environment, Module, Report, Sink, execute};

pub static ALL: &[&Module] = &[
    &ad_hoc_command::MODULE,
    &ad_hoc_command_cancel::MODULE,
    &ad_hoc_command_wait::MODULE,
    &bulk_job_launch::MODULE,
    &commit_status::MODULE,
    &inventory_source_update::MODULE,
    &job_cancel::MODULE,
    &job_launch::MODULE,
    &job_list::MODULE,
    &job_relaunch::MODULE,
    &job_status::MODULE,
    &job_wait::MODULE,
    &project_update::MODULE,
    &workflow_approval::MODULE,
    &workflow_launch::MODULE,
    &workflow_node_wait::MODULE,
];

pub fn find(name: &str) -> Option<&'static Module> {
    ALL.iter().copied().find(|module| module.spec.name == name)
}

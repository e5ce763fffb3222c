//! The modules of the bide.awx collection: one file each, with its options, its result and what it does.

pub mod commands;
pub mod lookups;
mod module;
pub mod options;
pub mod process;

pub use module::{Invocation, LINKS_KEY, Module};

macro_rules! modules {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        pub static ALL: &[&Module] = &[$(&$name::MODULE),*];
    };
}

// The one list of modules. `make generate` derives the binaries, stubs and docs from it.
modules! {
    ad_hoc_command,
    ad_hoc_command_cancel,
    ad_hoc_command_wait,
    approval_list,
    bulk_job_launch,
    commit_status,
    idle_wait,
    inventory_source_update,
    job_cancel,
    job_launch,
    job_list,
    job_relaunch,
    job_status,
    job_wait,
    plan,
    project_update,
    workflow_approval,
    workflow_launch,
    workflow_node_wait,
}

/// A module, or anything else that runs as one.
pub fn find(name: &str) -> Option<&'static Module> {
    let mut modules = ALL.iter().chain(lookups::ALL).copied();
    modules.find(|module| module.spec.name == name).or_else(|| Some(&commands::find(name)?.module))
}

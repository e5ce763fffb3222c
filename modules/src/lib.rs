//! The modules of the bide.awx collection: one file each, with its options, its result and what it does.

mod module;
pub mod options;
pub mod process;

pub use module::{Invocation, Module};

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
    bulk_job_launch,
    commit_status,
    inventory_source_update,
    job_cancel,
    job_launch,
    job_list,
    job_relaunch,
    job_status,
    job_wait,
    project_update,
    workflow_approval,
    workflow_launch,
    workflow_node_wait,
}

pub fn find(name: &str) -> Option<&'static Module> {
    ALL.iter().copied().find(|module| module.spec.name == name)
}

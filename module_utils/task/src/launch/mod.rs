//! Starting a run of any kind.
//!
//! ```text
//! request ── resolve ──> PreparedLaunch ── dry_run ──> the earlier run with its key, if any
//!                           │
//!                         launch ─┬─ an earlier run has the key ──────────> Launched (attached)
//!                                 ├─ another task holds the key's claim ──> Launched (attached), to its run
//!                                 ├─ the controller answers ──────────────> Launched (started)
//!                                 └─ the answer is lost ─┬─ one run fits ─> Launched (adopted)
//!                                                        └─ otherwise ────> LaunchError::Unknown
//! ```
//!
//! `resolve` and `dry_run` only read. `launch` takes `self`, so it cannot be called twice.

mod ad_hoc;
mod ask;
mod bulk;
mod check;
mod config;
mod credentials;
pub(crate) mod error;
pub(crate) mod expected;
mod ignored;
mod key;
pub(crate) mod labels;
mod limit;
mod plan;
pub(crate) mod prepared;
pub(crate) mod recovery;
pub(crate) mod relaunch;
pub(crate) mod relaunch_hosts;
pub(crate) mod requirements;
pub(crate) mod resumes;
mod sources;
pub(crate) mod start;
mod template;
mod updates;
mod values;

pub use ad_hoc::AdHocCommand;
pub use ask::{ask_for_missing, confirm};
pub use bulk::{BulkJob, BulkLaunch};
pub use error::LaunchError;
pub(crate) use key::VARIABLE as KEY_VARIABLE;
pub use key::digest_of;
pub use labels::names::is_key_label;
pub use plan::{PlanRequest, plan};
pub use relaunch::Relaunch;
pub use sources::sync_every_source;
pub use start::{follow_launch, launch, launch_and_follow};
pub use template::TemplateLaunch;
pub use updates::{InventorySourceUpdate, ProjectUpdate};
pub use values::Values;

pub(crate) use error::advice as no_match_advice;

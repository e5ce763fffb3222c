//! Running again what an earlier run ran: whole, from where it stopped, or as a new launch with its values.
//!
//! ```text
//! a sliced job ──────────────────────────────────> slices: relaunch each that failed
//! a workflow ─┬─ the controller can do it right ─> native: its own relaunch
//!             └─ otherwise ──> source ──> plan ──> companion: build, launch
//! ```
//!
//! Each way is compared with the old run: `record` reads, and `changes` judges. `graph`, `plan` and `changes` are pure.

mod build;
mod changes;
mod companion;
mod graph;
mod history;
mod leftovers;
mod like;
mod lock;
mod native;
mod plan;
mod preview;
mod record;
mod run;
mod slices;
mod source;
mod templates;
mod unfinished;
mod whole;
mod workflow;

pub use like::Like;
pub use run::relaunch;

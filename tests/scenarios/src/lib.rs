//! Runs the real modules against the simulator with no socket and no sleep, so an hour's wait takes
//! milliseconds and every run is the same.
//!
//! ```
//! use bide_scenarios::World;
//! use serde_json::json;
//!
//! let world = World::new("job_templates: [{name: Deploy, run: {duration: 3600}}]\nruns: [{job_template: Deploy, id: 7}]");
//! let ran = world.task("job_wait", json!({"job_id": 7}));
//! assert_eq!(ran.outcome(), "successful");
//! ```

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    reason = "test support: a bad scenario should panic"
)]

pub mod campaign;
mod clock;
pub mod crowd;
pub mod fuzz;
mod network;
pub mod quiet;
mod rewrite;
mod task;
mod turns;
mod world;

pub use rewrite::{intercepting, killed_at_write, rewriting};
pub use task::{Ran, TaskPlan};
pub use world::World;

/// What read-back, cancel, details and logout share.
const CLOSING_TIME: f64 = 60.0;

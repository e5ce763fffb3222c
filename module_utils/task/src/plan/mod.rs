//! What a launch would do, and what remains of a run: reading what a plan needs, and checking a launch by it.
//!
//! `limits`, `scope` and `start` are pure functions from a forecast to findings.

mod check;
mod credentials;
mod draft;
mod history;
mod inventories;
mod limits;
mod remaining;
mod scope;
mod start;

pub(crate) use draft::Draft;
pub(crate) use remaining::{Remaining, add_remaining_plan, plan_from};

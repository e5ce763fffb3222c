//! Approving and denying.

mod decide;
mod find;

pub use decide::{Answer, Decision};
pub use find::{approve, approve_by_id};

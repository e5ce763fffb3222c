//! What a job's events and its inventory say about its hosts. Details, findings, waits and relaunches share it.

mod activity;
mod inventories;
mod reach;

pub use activity::Activity;
pub use inventories::Inventories;
pub use reach::{Reach, Stop};

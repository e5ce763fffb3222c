//! Host patterns as Ansible reads them.

mod address;
mod inventory;
mod matcher;
mod pattern;
mod select;

pub use inventory::{Inventory, is_localhost};
pub use pattern::{Operator, Pattern, Term};
pub use select::Inexact;

//! What a workflow's nodes would run with, worked out from its templates without I/O.

mod hosts;
mod step;
mod variables;
mod walk;

pub use hosts::{Inexact, Inventory, Operator, Pattern, Term, is_localhost};
pub use step::Step;
pub use variables::{VariableSources, takes_variable};
pub use walk::{Reached, follow};

//! A workflow's nodes, with those of its nested workflows.

mod layout;
mod nodes;
mod read;

pub use layout::labels;
pub use nodes::{MAX_DEPTH, NodeRef, NodeState, Tree};

//! Listing the runs of some templates, labels, organization or inventory.

mod companions;
mod filters;
mod inventory_use;
mod planned;

pub use companions::companions;
pub use filters::Selection;
pub use inventory_use::InventoryUse;

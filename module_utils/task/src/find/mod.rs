//! Finding what a task was pointed at: an object, a run, a link, or a path of the API.

mod any_path;
mod inventory_use;
mod launchable;
mod links;
mod look_up;
mod newest;
mod run;

pub use any_path::{read_path, read_rest};
pub use inventory_use::InventoryUse;
pub use launchable::LaunchableName;
pub use links::check_links;
pub use look_up::{look_up, look_up_quietly, suggestion};
pub use newest::newest_run;
pub use run::{find_run, first_read};

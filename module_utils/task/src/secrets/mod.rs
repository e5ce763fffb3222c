//! Secrets in variables that the controller shows in clear.

mod forms;
mod names;
mod questions;
mod runs;

pub(crate) use forms::hide_in_value;
pub use forms::{hide_in_text, is_secret_entry, is_secret_text, url_passwords};
pub use names::is_secret_name;
pub(crate) use questions::register_node_passwords;
pub(crate) use runs::{hide_passwords, job_data};

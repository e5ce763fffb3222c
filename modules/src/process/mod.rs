//! A module as a real process.

mod ansible;
mod interrupts;
mod system;

pub use ansible::{bare, named_in_args};
pub use interrupts::Caller;
pub use system::{env, exit_code, refuse, run};

//! The commands of `bide` that are not modules. Each is declared and run as one, so it has the same
//! flags, connection, masking and exit codes.

mod api;
mod command;
mod launch;
mod scenario;
mod templates;
pub mod watch;

pub use command::Command;

pub static ALL: &[&Command] =
    &[&launch::COMMAND, &templates::COMMAND, &watch::COMMAND, &api::COMMAND, &scenario::COMMAND];

pub fn find(name: &str) -> Option<&'static Command> {
    ALL.iter().copied().find(|command| command.name == name)
}

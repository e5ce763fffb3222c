//! `tower_cli.cfg`.

mod file;
mod problem;
mod syntax;
#[cfg(test)]
mod tests;

pub use file::{Config, ConfigError, Login, Search, parse, read, search};

//! The real `bide` binary, against the simulator on a loopback socket.

#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod action;
mod ci_commands;
mod commands;
mod harness;
mod interrupts;
mod launch;
mod links;
mod module;
mod plan;
mod reports;
mod resuming;
mod scenario;
mod secrets;
mod sinks;
mod verdict;

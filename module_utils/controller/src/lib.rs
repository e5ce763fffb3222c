//! AWX and AAP: discovery, login, look-ups, launches, typed runs, workflow trees and wake-ups.

pub mod api;
pub mod cancel;
mod client;
pub mod config_file;
pub mod decide;
pub mod details;
mod error;
mod event;
pub mod launch;
pub mod lookup;
mod outcome;
pub mod tree;
mod view;
pub mod watch;

pub use client::{Client, Credentials, Links, Listing, Settings, WriteResult};
pub use error::{Error, Refusal};
pub use event::{Event, Observer};
pub use outcome::Outcome;
pub use view::{ApprovalView, NodeView, RunView};

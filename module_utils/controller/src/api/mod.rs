//! The controller's objects, typed, and their endpoints.

mod de;
mod endpoint;
mod kind;
mod link;
mod node;
mod run;
mod status;

pub use de::or_default;
pub use endpoint::{Endpoint, Page};
pub use kind::{RunKind, RunRef};
pub(crate) use link::split_url;
pub use node::{Node, NodeJob};
pub use run::{Artifacts, Named, Run, User, Vote};
pub use status::Status;

//! The controller's objects, typed, and the addresses they live at.

mod endpoint;
mod kind;
mod node;
mod run;
mod status;

pub use endpoint::{Endpoint, Page};
pub use kind::{RunKind, RunRef};
pub use node::{Node, NodeJob, NodeTemplate};
pub use run::{Artifacts, Named, Run, RunSummaries, User, Vote};
pub use status::Status;

use serde::{Deserialize, Deserializer};

/// Reads null as the type's default: the API is loose about which of the two it sends.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

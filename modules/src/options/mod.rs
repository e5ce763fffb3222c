//! The options and result keys that modules share.

pub mod commit_status;
pub mod connection;
pub mod launch;
pub mod node;
pub mod plan;
pub mod report;
pub mod returns;
pub mod selectors;
pub mod verdict;
pub mod wait;

pub use commit_status::COMMIT;
pub use connection::CONNECTION;
pub use report::REPORT;
pub use verdict::{TOLERANCE, VERDICT};

//! Idempotency keys: where one is stored, and how tasks that share one agree on a run.

mod choice;
mod claim;
mod labels;
mod search;
mod storage;
mod turns;

pub use choice::KeyDecision;
pub use claim::Claim;
pub use storage::{IdempotencyKey, KeyOrigin, OnFailedKey, VARIABLE, digest_of, is_key_label};
pub use turns::Turns;

//! How a job or an ad hoc command ran. A run keeps these when it drops its other launch values.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct JobSettings {
    pub(super) job_type: Option<String>,
    /// None if it was deleted.
    pub inventory: Option<u64>,
    pub diff_mode: Option<bool>,
    /// In seconds. With 0 the controller's own limit applies, if it has one.
    pub timeout: Option<i64>,
    pub(super) job_slice_number: Option<u64>,
}

/// One part of an inventory, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    pub number: u64,
    pub count: u64,
}

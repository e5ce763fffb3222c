//! The keys of the `commit_status` option.

use bide_protocol::Opt;

pub const KEYS: &[Opt] = &[];

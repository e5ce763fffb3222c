//! The readers of a task's events.

use std::sync::Arc;

use bide_polling::SystemClock;
use bide_protocol::{Params, Secrets};

use crate::{Module, Sink};

/// What a sink may be built from.
pub struct Context<'a> {
    pub module: &'a Module,
    pub params: &'a Params,
    pub clock: &'a Arc<SystemClock>,
    pub secrets: &'a Secrets,
}

/// The sinks that a task's options ask for.
pub fn asked_for(_context: &Context<'_>) -> Vec<Box<dyn Sink>> {
    Vec::new()
}

//! Telling that one run resumes another.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{Companion, Node, Object, Run, Status};
use bide_protocol::message;

use super::error::LaunchError;
use crate::session::Context;

const MAX_ATTEMPTS: usize = 200;

/// The first run of a companion of the workflow `original` that resumes `old`. One that ended without starting a
/// job does not count, nor does one that has none to start. Any later one was launched past bide.awx.
pub(crate) fn companion_run(
    cx: Context<'_>,
    original: u64,
    old: u64,
) -> Result<Option<Run>, Error> {
    let runs = cx.client.list_start::<Run>(Companion::runs(original, old), MAX_ATTEMPTS)?.rows;
    for run in runs.into_iter().rev() {
        let nodes = cx.client.nodes::<Node>(run.id)?;
        if nodes.iter().any(|node| node.job().is_some() || !run.status.is_final()) {
            return Ok(Some(run));
        }
    }
    Ok(None)
}

/// Whether the controller made `new` by resuming `old`. It keeps no link, but each carried node shows how long its
/// job took. With nothing carried, a resume cannot be told from a whole relaunch.
pub(crate) fn carries_over<'a>(old: impl IntoIterator<Item = &'a Node>, new: &[Node]) -> bool {
    fn durations<'n>(nodes: impl Iterator<Item = &'n Node>) -> BTreeMap<&'n str, Option<f64>> {
        let elapsed = |node: &Node| node.job().map(|job| job.elapsed).or(node.prior_run_elapsed);
        nodes.map(|node| (node.identifier.as_str(), elapsed(node))).collect()
    }
    let passed = durations(old.into_iter().filter(|node| has_passed(node)));
    !passed.is_empty() && passed == durations(new.iter().filter(|node| node.is_carried_over))
}

pub(crate) fn has_passed(node: &Node) -> bool {
    node.is_carried_over || node.job().is_some_and(|job| job.status == Status::Successful)
}

/// A companion holds what remained of one run, with that run's values, or else nothing.
pub(super) fn refuse_companion(template: &Object) -> Result<(), LaunchError> {
    let Some(companion) = template.companion() else { return Ok(()) };
    Err(LaunchError::Findings(vec![message!(
        "'{}' is a companion, which only a resume may launch. Launch its original, the workflow with the id {}, or resume \
         a run with `nodes: failed`",
        template.name,
        companion.original
    )]))
}

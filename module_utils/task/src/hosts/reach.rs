//! The hosts that a job never got to. The recap leaves them out, so only the inventory can tell.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use bide_controller::Error;
use bide_controller::api::{Hosts, Run, RunKind, Step, StepEvent};

use super::inventories::{Inventories, Targets};
use crate::result::Names;
use crate::session::Context;

/// A batch in which so many starts were all those of failed hosts is taken to have failed.
const MAX_STARTS: usize = 500;

/// Whether Ansible ended the playbook before its last task. A play that never started leaves no trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    None,
    /// A whole batch failed, which ends the playbook. It may have been the last.
    BatchFailed,
    /// The same while the limit has hosts that were in no play so far, or the playbook was aborted.
    Early,
}

pub struct Reach {
    /// The hosts that match the limit and a play that started, and are not in the recap. Or why that is not known.
    pub not_reached: Result<Names, String>,
    pub stop: Stop,
}

impl Reach {
    pub fn read(
        cx: Context<'_>,
        inventories: &mut Inventories,
        job: &Run,
        recap: &Hosts,
    ) -> Result<Self, Error> {
        let (mut patterns, mut stop) = (Some(BTreeSet::from(["all"])), Stop::None);
        let plays =
            (job.kind == RunKind::Job).then(|| cx.client.plays(job.reference())).transpose()?;
        if let Some(plays) = &plays {
            let starts = || plays.rows.iter().filter(|event| event.step == Step::PlayStart);
            let is_whole = plays.is_complete && (recap.is_empty() || starts().next().is_some());
            patterns = starts().map(|it| it.place.play_pattern.as_deref()).collect();
            patterns.take_if(|_| !is_whole);
            if plays.rows.iter().any(|event| event.step == Step::Abort) {
                stop = Stop::Early;
            } else if let Some(last) = starts().next_back().filter(|_| is_whole)
                && has_batch_failed(cx, job, last, recap)?
            {
                stop = Stop::BatchFailed;
            }
        }
        let targets = match &patterns {
            Some(patterns) => inventories.targets(cx, job, patterns)?,
            None => Err("not all of its plays could be read".into()),
        };
        Ok(Self::of(targets, recap, stop))
    }

    fn of(targets: Result<Targets<'_>, String>, recap: &Hosts, stop: Stop) -> Self {
        let is_absent = |host: &&str| !recap.contains_key(*host);
        let has_others = |it: &Targets<'_>| it.in_limit.difference(&it.in_plays).any(is_absent);
        let is_early = stop == Stop::BatchFailed && targets.as_ref().is_ok_and(has_others);
        Self {
            not_reached: targets
                .map(|it| it.in_plays.into_iter().filter(is_absent).map(str::to_owned).collect()),
            stop: if is_early { Stop::Early } else { stop },
        }
    }
}

/// Whether every host that started a task after `play` has failed.
fn has_batch_failed(
    cx: Context<'_>,
    job: &Run,
    play: &StepEvent,
    recap: &Hosts,
) -> Result<bool, Error> {
    if recap.values().all(|counts| counts.failures() == 0) {
        return Ok(false);
    }
    let has_failed =
        |start: &StepEvent| recap.get(&start.place.host).is_some_and(|it| it.failures() > 0);
    let (mut starts, mut have_all_failed) = (0, true);
    cx.client.host_starts(job.reference(), play.counter, |page| {
        starts += page.len();
        have_all_failed = page.iter().all(has_failed);
        if have_all_failed && starts < MAX_STARTS {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    Ok(have_all_failed && starts > 0)
}

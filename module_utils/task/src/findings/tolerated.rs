//! Whether `max_unreachable` and `max_failed` let a job pass that the controller calls failed.

use bide_controller::api::{Hosts, Run, RunKind, Status};
use bide_controller::tree::Tree;
use bide_controller::{Error, Visible};
use bide_protocol::{Message, message};

use super::hosts::Grace;
use super::recap::Recap;
use crate::hosts::{Inventories, Reach, Stop};
use crate::result::count_hosts;
use crate::session::Context;
use crate::verdict::{MAX_NAMED_HOSTS, listed};

pub enum Tolerated {
    Yes,
    /// Why not, as sentences.
    No(Message),
    /// A recap is still to come.
    Pending,
}

/// Whether the verdict on `run` is for [`tolerate`] to give.
pub fn may_be_tolerated(cx: Context<'_>, run: &Run) -> bool {
    run.status == Status::Failed
        && (run.kind.targets_hosts() || run.kind == RunKind::WorkflowJob)
        && cx.events.policy.tolerance.options().next().is_some()
}

/// Warns of what it tolerates. The slices of a job count as one.
pub fn tolerate(cx: Context<'_>, run: &Run, grace: Grace) -> Result<Tolerated, Error> {
    let (tolerance, reference) = (cx.events.policy.tolerance, run.reference());
    let no = |why: String| {
        let options = Message::join(tolerance.options().map(|it| Message::option(it, it)), " and ");
        Ok(Tolerated::No(message!("{} cannot cover {}.", options, why)))
    };
    let jobs = match run.kind {
        RunKind::WorkflowJob if run.is_sliced_job != Some(true) => {
            return no("a workflow, whose branches the controller has already taken".into());
        }
        RunKind::WorkflowJob => slices(cx, run)?,
        _ => Some(vec![run.clone()]),
    };
    let Some(jobs) = jobs else {
        return no(format!("{reference}: not all of its slices ran, or can be read"));
    };
    let (mut all, mut failed) = (Hosts::new(), Vec::new());
    for job in &jobs {
        let named = job.reference();
        if !matches!(job.status, Status::Successful | Status::Failed) {
            return no(format!("{named}: it ended as {}", job.status));
        }
        let recap = match Recap::read(cx, named, grace)? {
            Recap::Saved(recap) => recap,
            Recap::Pending => return Ok(Tolerated::Pending),
            Recap::Missing(why) => return no(format!("{named}: {why}")),
        };
        recap.iter().for_each(|(host, counts)| all.entry(host.clone()).or_default().add(counts));
        if job.status == Status::Failed {
            if job.has_timed_out() || recap.values().all(|counts| counts.failures() == 0) {
                return no(format!("{named}: it did not fail through its hosts"));
            }
            failed.push((job, recap));
        }
    }
    if failed.is_empty() {
        return no(format!("{reference}: it did not fail through its hosts"));
    }
    let tolerated = match tolerance.judge(&all) {
        Ok(tolerated) => tolerated,
        Err(excess) => return Ok(Tolerated::No(excess)),
    };
    let (mut inventories, mut doubts) = (Inventories::default(), Vec::new());
    for (job, recap) in failed {
        let (named, Reach { not_reached, stop }) =
            (job.reference(), Reach::read(cx, &mut inventories, job, &recap)?);
        match not_reached {
            Ok(hosts) if hosts.is_empty() => {}
            Ok(hosts) => {
                let (count, names) = (count_hosts(hosts.len()), listed(&hosts, MAX_NAMED_HOSTS));
                return no(format!("{named}: it never reached {count} ({names})"));
            }
            Err(why) => doubts
                .push(format!("Cannot tell whether {reference} reached all of its hosts: {why}.")),
        }
        match stop {
            Stop::None => {}
            Stop::AtFailure => doubts.push(format!(
                "No task started after the last failure in {named}. If its playbook sets any_errors_fatal, the other hosts are unfinished."
            )),
            Stop::BatchFailed | Stop::Early => {
                return no(format!(
                    "{named}: Ansible ended its playbook early, so other hosts may be unfinished"
                ));
            }
        }
    }
    cx.warn(message!("The {} failed, and counts as passed: {}", reference, tolerated));
    doubts.into_iter().for_each(|doubt| cx.warn(doubt));
    Ok(Tolerated::Yes)
}

/// None unless each has a job that this user may read.
fn slices(cx: Context<'_>, sliced: &Run) -> Result<Option<Vec<Run>>, Error> {
    let mut tree = Tree::new(sliced.id);
    if tree.refresh(&cx.client, cx.now(), true).unless_refused()?.is_none() {
        return Ok(None);
    }
    let entries = tree.entries();
    let ids = Vec::from_iter(entries.iter().filter_map(|entry| Some(entry.node.job()?.id)));
    let rows = cx.client.plain_rows(RunKind::Job, &ids).unless_refused()?;
    Ok(rows.filter(|rows| rows.len() == entries.len()))
}

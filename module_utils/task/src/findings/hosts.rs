//! `nothing_ran` and `no_hosts`: a job whose plays match no host is successful.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{RunKind, RunRef, Status};
use bide_controller::tree::NodeRef;
use bide_polling::Deadline;

use super::host_counts::{HostCounts, Hosts, read_again, read_lists};
use super::subject::{MAX_UNCHECKED_NAMED, Subject, named};
use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Headline, Level, Policy, listed};

const ADVICE: &str = "Check the inventory, the limit and the hosts of the playbook.";
/// Counts come within this time of a job's end, unless the controller is behind.
const COUNT_TIME: Duration = Duration::from_secs(10);

/// How long the hosts of a job that has just ended are waited for.
#[derive(Clone, Copy)]
pub enum Grace {
    /// After it, the finding is that they could not be checked.
    Until(Deadline),
    /// The caller will ask again.
    Postponed,
}

/// The findings, and the runs whose verdict depends on counts that are still to come.
pub fn idle_jobs(
    cx: Context<'_>,
    subjects: &[Subject<'_>],
    grace: Grace,
) -> Result<(Vec<Finding>, Vec<u64>), Error> {
    let subjects = || subjects.iter().filter(|subject| subject.run.status == Status::Successful);
    let details = subjects().map(|it| it.run).filter(|it| it.event_processing_finished.is_some());
    let mut counts: HostCounts =
        details.map(|run| (run.reference(), Hosts::of_detail(run))).collect();
    // A batch keeps only a part of each detail, so one that does not tell is read again.
    counts.retain(|_, hosts| *hosts != Hosts::Untold);
    let jobs = subjects().flat_map(Subject::jobs).map(|(_, job)| job.reference());
    let unread: Vec<RunRef> = jobs.filter(|job| !counts.contains_key(job)).collect();
    counts.extend(read_lists(cx, &unread)?);

    let awaited_in =
        |subject: &Subject<'_>, counts: &HostCounts| awaited(subject, counts, cx.events.policy);
    let awaited = |counts: &HostCounts| -> Vec<RunRef> {
        subjects().flat_map(|subject| awaited_in(subject, counts)).collect()
    };
    // A detail that the wait has just read is not read again without a pause.
    let first = Vec::from_iter(awaited(&counts).into_iter().filter(|job| unread.contains(job)));
    counts.extend(read_again(cx, &first, false)?);
    let deadline = if let Grace::Until(deadline) = grace { Some(deadline) } else { None };
    if let Some(grace) =
        deadline.filter(|it| !it.has_passed(cx.now()) && !awaited(&counts).is_empty())
    {
        let (cx, mut is_fresh) = (cx.within(grace.remaining(cx.now())), true);
        let overdue = Deadline::at(cx.now()).plus(COUNT_TIME);
        let counted = cx.poll_briefly(|| {
            if !std::mem::take(&mut is_fresh) {
                counts.extend(read_again(cx, &awaited(&counts), overdue.has_passed(cx.now()))?);
            }
            Ok(awaited(&counts).is_empty())
        });
        counted
            .or_else(|error| if matches!(error, Error::OutOfTime) { Ok(()) } else { Err(error) })?;
    }
    let has_given_up = deadline.is_some_and(|it| it.has_passed(cx.now()));
    let (known, open): (Vec<_>, Vec<_>) =
        subjects().partition(|it| has_given_up || awaited_in(it, &counts).is_empty());
    let findings = known.into_iter().flat_map(|subject| judge(subject, &counts));
    Ok((findings.collect(), open.into_iter().map(|subject| subject.run.id).collect()))
}

/// The jobs whose counts are still to come, and matter.
fn awaited(subject: &Subject<'_>, counts: &HostCounts, policy: &Policy) -> Vec<RunRef> {
    let jobs = subject.jobs();
    let with = |hosts| {
        let jobs = jobs.iter().map(|(_, job)| job);
        jobs.filter(move |job| counts.get(&job.reference()) == Some(&hosts))
    };
    let nothing_ran =
        Finding::new(FindingKind::NothingRan, Headline::default(), "").at(subject.path);
    let matters = policy.fail_on().contains(&FindingKind::NoHosts)
        || policy.fails(&nothing_ran) && with(Hosts::Some).next().is_none();
    let passed = with(Hosts::Uncounted).filter(|job| matters && job.status == Status::Successful);
    passed.map(|job| job.reference()).collect()
}

fn judge(subject: &Subject<'_>, counts: &HostCounts) -> Vec<Finding> {
    let (run, mut idle, mut has_run) = (subject.run.reference(), empty_workflows(subject), false);
    let (mut hidden, mut uncounted) = (subject.hidden_workflows(), Vec::new());
    for (path, job) in subject.jobs() {
        match counts.get(&job.reference()).unwrap_or(&Hosts::Uncounted) {
            Hosts::Some => has_run = true,
            Hosts::Hidden => hidden.push(format!("'{}'", job.name)),
            // A job that failed has a finding of its own.
            _ if job.status != Status::Successful => has_run = true,
            Hosts::None => idle.push((path, job.reference())),
            Hosts::Uncounted | Hosts::Untold => uncounted.push(named(path, job.reference())),
        }
    }
    // A resume may have carried jobs over that cannot be read any more.
    let is_carried = |it: &NodeRef<'_>| it.node.is_carried_over && it.node.earlier_job.is_none();
    has_run |= subject.subtree.iter().flat_map(|it| &it.entries).any(is_carried);
    hidden.sort();
    hidden.dedup();
    let doubt = match (hidden.is_empty(), uncounted.is_empty()) {
        (true, true) => None,
        (false, _) => Some(format!(
            "this user needs the Read role on {}",
            listed(hidden, MAX_UNCHECKED_NAMED)
        )),
        (true, false) => Some(format!(
            "the controller has not counted the hosts of {}",
            listed(uncounted, MAX_UNCHECKED_NAMED)
        )),
    };

    let mut findings = Vec::new();
    let has_nothing_run = !has_run && doubt.is_none() && !idle.is_empty();
    if has_nothing_run {
        let text = format!("The {run} succeeded without touching any host. {ADVICE}");
        let headline = Headline::new("nothing ran on any host");
        findings.push(Finding::new(FindingKind::NothingRan, headline, text).at(subject.path));
    }
    findings.extend(idle.into_iter().map(|(path, job)| {
        let headline = Headline::new(format!("{} touched no host", path.unwrap_or("the job")));
        let text = format!("{} succeeded without touching any host. {ADVICE}", named(path, job));
        let level = if has_nothing_run { Level::Silent } else { Level::Fails };
        Finding::new(FindingKind::NoHosts, headline, text).at(path).at_most(level)
    }));
    if let Some(doubt) = doubt {
        let (kind, what) = match has_run {
            true => (FindingKind::NoHosts, "each job"),
            false => (FindingKind::NothingRan, "any job"),
        };
        let text = format!("Cannot tell whether {what} touched a host: {doubt}.");
        findings.extend((!has_run).then(|| Finding::unchecked(FindingKind::NoHosts, &text)));
        findings.push(Finding::unchecked(kind, text));
    }
    findings.into_iter().map(|finding| finding.of_run(run.id)).collect()
}

/// A job template with a federated inventory runs as a workflow, which has no nodes if the limit leaves no hosts.
fn empty_workflows<'s>(subject: &'s Subject<'_>) -> Vec<(Option<&'s str>, RunRef)> {
    let Some(subtree) = &subject.subtree else { return Vec::new() };
    let is_of_job_template =
        |it: &&NodeRef<'_>| it.node.template().is_some_and(|it| it.kind == RunKind::Job);
    let inner = subtree.entries.iter().filter(is_of_job_template);
    let inner = inner.filter_map(|it| Some((Some(it.path.as_str()), it.node.job()?.reference())));
    let own =
        (subject.run.is_sliced_job != Some(false)).then(|| (subject.path, subject.run.reference()));
    let all = own.into_iter().chain(inner);
    all.filter(|(_, run)| subtree.tree.is_empty(run.id)).collect()
}

//! Reading how a finished run went, through its nested workflows, slices and attempts.

use std::collections::BTreeSet;
use std::time::Duration;

use bide_controller::api::{Members, Node, NodeJob, Prompt, Run, RunKind, Status};
use bide_controller::tree::MAX_DEPTH;
use bide_controller::{Error, TimedVote, Visible};
use bide_task::{Ending, settle};
use chrono::{DateTime, Utc};

use crate::read_templates::Reader;
use crate::redact::register_secrets;
use crate::snapshot::{Course, Decision, Job, NodeRecord, Record, TemplateRef};

/// How long a job that has just ended gets for its events to be saved.
const SETTLE_TIME: Duration = Duration::from_secs(30);

pub fn template_of(run: &Run) -> Option<TemplateRef> {
    run.stored_values().related.unified_job_template.as_ref().map(TemplateRef::from)
}

/// Adds the run, and the objects that it was launched with, so that the same launch works on the simulator.
pub fn read_run(reader: &mut Reader<'_>, run: &Run, template: &TemplateRef) -> Result<(), Error> {
    if matches!(template.kind, RunKind::Job | RunKind::WorkflowJob) {
        let members = |prompt| {
            let has_list = prompt == Prompt::LABELS
                || prompt == Prompt::CREDENTIALS && run.kind == RunKind::Job;
            has_list.then(|| Members::of_run(run.reference(), prompt))
        };
        reader.read_values(&run.stored_values(), members)?;
    }
    let record = record(reader, run.clone(), template, 0)?;
    reader.snapshot.run = Some((template.id, record));
    Ok(())
}

fn record(
    reader: &mut Reader<'_>,
    run: Run,
    template: &TemplateRef,
    depth: usize,
) -> Result<Record, Error> {
    let reference = run.reference();
    if depth > MAX_DEPTH {
        return Err(Error::TooLarge(format!(
            "The run nests workflows more than {MAX_DEPTH} deep, which is the limit."
        )));
    }
    // Its jobs may repeat these secrets in their errors.
    let variables = run.launch.variables().map(|it| it.to_map());
    register_secrets(&variables.unwrap_or_default(), &reader.snapshot, reader.cx.secrets());
    let (status, elapsed) = (run.status.clone(), run.elapsed);
    let queued = seconds_until(&run, run.started.as_deref());
    let course = match run.kind {
        _ if run.is_summary() => {
            reader.note(format!(
                "This user may not read {reference} of the {template}. Only its status and its duration are known."
            ));
            Course::Hidden
        }
        RunKind::WorkflowApproval => Course::Approval(decisions(reader, &run)?),
        RunKind::WorkflowJob if template.kind == RunKind::Job => {
            let slices = nodes(reader, &run, depth)?.into_iter();
            Course::Slices(slices.filter_map(|mut slice| slice.attempts.pop()).collect())
        }
        RunKind::WorkflowJob => Course::Workflow(nodes(reader, &run, depth)?),
        _ => Course::Job(Box::new(job(reader, run)?)),
    };
    Ok(Record { run: reference, status, queued, elapsed, course })
}

/// The nodes that ran.
fn nodes(reader: &mut Reader<'_>, workflow: &Run, depth: usize) -> Result<Vec<NodeRecord>, Error> {
    let client = reader.cx.client;
    let mut records = Vec::new();
    for node in client.nodes::<Node>(workflow.id)? {
        let Some(template) = node.template().map(TemplateRef::from) else { continue };
        let Some(job) = node.job() else {
            if !node.is_skipped() && workflow.status != Status::Canceled {
                let why =
                    if node.is_carried_over { "was carried over" } else { "has been deleted" };
                let workflow = workflow.reference();
                reader.note(format!(
                    "In {workflow}, the run of the {template} {why}. It succeeds in the scenario."
                ));
            }
            continue;
        };
        let mut runs = Vec::new();
        for &id in node.retried_jobs.iter().collect::<BTreeSet<_>>() {
            // An attempt that was followed by another has failed.
            let summary = || Run::from(&NodeJob { id, status: Status::Failed, ..job.clone() });
            runs.push(client.find_run(id, job.kind).if_visible()?.unwrap_or_else(summary));
        }
        runs.push(client.run(job.reference()).if_visible()?.unwrap_or_else(|| job.into()));
        let attempts = runs.into_iter().map(|run| record(reader, run, &template, depth + 1));
        let attempts = attempts.collect::<Result<_, _>>()?;
        records.push(NodeRecord { identifier: node.identifier.clone(), template, attempts });
    }
    Ok(records)
}

fn job(reader: &mut Reader<'_>, mut run: Run) -> Result<Job, Error> {
    settle(reader.cx, &mut run, SETTLE_TIME);
    if let Some(artifacts) = run.artifacts.known() {
        register_secrets(&artifacts.to_map(), &reader.snapshot, reader.cx.secrets());
    }
    Ok(Job {
        ending: Ending::read(reader.cx, &run)?,
        inventory: run.stored_values().related.inventory.map(|inventory| inventory.id),
        timeout: run.stored_values().plain.timeout.map(|it| it as f64).filter(|it| *it > 0.0),
        has_traceback: !run.result_traceback.trim().is_empty(),
        explanation: run.job_explanation,
        artifacts: run.artifacts,
    })
}

fn decisions(reader: &mut Reader<'_>, approval: &Run) -> Result<Vec<Decision>, Error> {
    if approval.counts_votes() {
        let votes = reader.cx.client.timed_votes(approval.id)?;
        let decision = |TimedVote { created, vote }| Decision {
            after: seconds_until(approval, Some(&created)),
            is_approval: vote.vote.as_deref() == Some("approve"),
            by: vote.user,
            comment: vote.comment.unwrap_or_default(),
        };
        if !votes.is_empty() {
            return Ok(votes.into_iter().map(decision).collect());
        }
    }
    if approval.timed_out == Some(true) || approval.status == Status::Canceled {
        return Ok(Vec::new());
    }
    let decider = approval.summary_fields.approved_or_denied_by.as_ref();
    Ok(vec![Decision {
        after: approval.elapsed,
        is_approval: approval.status == Status::Successful,
        by: decider.map(|user| user.username.clone()),
        comment: String::new(),
    }])
}

/// From the run's creation, or 0 if a time is not known.
fn seconds_until(run: &Run, time: Option<&str>) -> f64 {
    let [created, time] =
        [run.created.as_deref(), time].map(|time| time?.parse::<DateTime<Utc>>().ok());
    created.zip(time).map_or(0.0, |(from, to)| (to - from).as_seconds_f64().max(0.0))
}

//! Turning the record of a run into the `run` and `decide` keys that make the simulator repeat it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use bide_controller::api::{Artifacts, RunKind, Status};
use bide_protocol::MASK;
use bide_task::Cause;

use crate::format::{self, Run, Task};
use crate::redact::Redactor;
use crate::snapshot::{
    Content, Course, Decision, Hosts, Job, NodeRecord, Notes, Record, Snapshot, Target, Template,
};

const UNREACHABLE: &str = "unreachable";

#[derive(Default)]
pub struct Replay {
    /// By the template's id.
    pub templates: BTreeMap<u64, Run>,
    /// By the id of the template's node.
    pub nodes: BTreeMap<u64, NodeReplay>,
    /// The workflows in which each user decided.
    pub deciders: BTreeMap<String, BTreeSet<u64>>,
    /// The hosts that ran from each inventory.
    pub hosts: BTreeMap<u64, BTreeSet<String>>,
    pub notes: Notes,
}

#[derive(Default)]
pub struct NodeReplay {
    pub attempts: Vec<Run>,
    pub decisions: Vec<format::Decision>,
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    redactor: &'a Redactor<'a>,
    speed: NonZeroU32,
    replay: Replay,
    /// The workflows whose nodes already have a run.
    workflows: BTreeSet<u64>,
}

pub fn replay(snapshot: &Snapshot, redactor: &Redactor<'_>, speed: NonZeroU32) -> Replay {
    let (replay, workflows) = (Replay::default(), BTreeSet::new());
    let mut builder = Builder { snapshot, redactor, speed, replay, workflows };
    if let Some((template, record)) = &snapshot.run {
        let run = builder.run(record, *template, false);
        builder.replay.templates.insert(*template, run);
    }
    builder.replay
}

impl Builder<'_> {
    fn note(&mut self, text: String) {
        self.replay.notes.insert(text);
    }

    /// At the scenario's speed, to the millisecond.
    fn time(&self, seconds: f64) -> f64 {
        (seconds.max(0.0) * 1000.0 / f64::from(self.speed.get())).round() / 1000.0
    }

    fn run(&mut self, record: &Record, template: u64, is_slice: bool) -> Run {
        let mut run = Run { queued: self.time(record.queued), ..Run::default() };
        let workflow = self.snapshot.templates.get(&template);
        let workflow = workflow.filter(|it| it.kind == RunKind::WorkflowJob);
        match (&record.course, workflow) {
            (Course::Workflow(nodes), Some(workflow)) => {
                self.workflow(record, nodes, template, workflow);
            }
            (_, Some(workflow)) if record.status != Status::Successful => self.note(format!(
                "The {} did not succeed, but its stand-in does.",
                workflow.reference(template)
            )),
            (_, Some(_)) => {}
            (Course::Slices(slices), _) => {
                run.slices = slices.iter().map(|slice| self.run(slice, template, true)).collect();
            }
            (Course::Job(job), _) => self.job(record, job, is_slice, &mut run),
            _ => {
                run.duration = Some(self.time(record.elapsed));
                run.status = ending(record);
            }
        }
        run
    }

    fn workflow(&mut self, record: &Record, ran: &[NodeRecord], id: u64, workflow: &Template) {
        let (run, name) = (record.run, workflow.reference(id));
        if !self.workflows.insert(id) {
            return self.note(format!(
                "The {name} ran more than once, and the scenario repeats its first run. It leaves out {run}."
            ));
        }
        if record.status == Status::Canceled {
            self.note(format!(
                "Someone canceled {run}. In the scenario, the {name} goes on until it is canceled or has ended."
            ));
        }
        for NodeRecord { identifier, template, attempts } in ran {
            let node = workflow.nodes.iter().find(|node| {
                let is_same = match &node.target {
                    Target::Template(id) => *id == template.id,
                    Target::Approval { .. } => template.kind == RunKind::WorkflowApproval,
                    Target::Deleted => false,
                };
                is_same && node.row.identifier == *identifier
            });
            let Some(node) = node else {
                self.note(format!(
                    "The {name} has changed since {run}: it no longer has the node '{identifier}' for the {template}."
                ));
                continue;
            };
            let mut replay = NodeReplay::default();
            for attempt in attempts {
                match &attempt.course {
                    Course::Approval(decisions) => {
                        let decide = |decision| self.decision(decision, attempt, id);
                        replay.decisions = decisions.iter().map(decide).collect();
                    }
                    _ if template.kind == RunKind::WorkflowApproval => {}
                    _ => replay.attempts.push(self.run(attempt, template.id, false)),
                }
            }
            self.replay.nodes.insert(node.row.id, replay);
        }
    }

    fn decision(
        &mut self,
        decision: &Decision,
        record: &Record,
        workflow: u64,
    ) -> format::Decision {
        match &decision.by {
            Some(user) => {
                _ = self.replay.deciders.entry(user.clone()).or_default().insert(workflow)
            }
            None => self.note(format!(
                "The controller does not say who decided {}. In the scenario, admin does.",
                record.run
            )),
        }
        format::Decision {
            after: Some(self.time(decision.after)),
            action: if decision.is_approval { "approve" } else { "deny" },
            by: decision.by.clone(),
            comment: self.redactor.message(&decision.comment),
        }
    }

    fn job(&mut self, record: &Record, job: &Job, is_slice: bool, run: &mut Run) {
        let reference = record.run;
        // The controller's `elapsed` includes set-up, which does not count against the timeout.
        run.duration = Some(self.time(record.elapsed.min(job.timeout.unwrap_or(f64::MAX))));
        for gap in &job.ending.gaps {
            self.note(format!("The hosts and failures of {reference} may be incomplete. {gap}"));
        }
        match &job.artifacts {
            Artifacts::Known(artifacts) => {
                let place = format!("the artifacts of {reference}");
                run.artifacts =
                    self.redactor.variables(&artifacts.to_map(), &place, &mut self.replay.notes);
            }
            Artifacts::Hidden => {
                run.no_log_artifacts = true;
                self.note(format!("The artifacts of {reference} are hidden by no_log."));
            }
            Artifacts::Unknown if reference.kind == RunKind::Job => {
                self.note(format!("The controller did not return the artifacts of {reference}."));
            }
            Artifacts::Unknown => {}
        }

        let failures = self.failed_tasks(record, job);
        // Without a status, the run passes if a limit leaves out the hosts that failed.
        run.status = ending(record).filter(|it| *it != Status::Failed || failures.is_empty());
        if let Some(cause) = job.ending.causes.first().filter(|_| failures.is_empty()) {
            let is_own = job.has_traceback || record.status == Status::Canceled;
            run.job_explanation = match is_own || cause.msg == job.explanation {
                true => self.redactor.text(&job.explanation),
                false => self.redactor.message(&cause.msg),
            };
            let traceback = cause.stderr.as_deref().filter(|_| job.has_traceback);
            run.result_traceback = self.redactor.message(traceback.unwrap_or_default());
        }
        let is_masked = |text: &String| self.redactor.text(text).contains(MASK);
        let mut texts = job.ending.causes.iter().flat_map(|it| it.stderr.iter().chain([&it.msg]));
        if texts.any(is_masked) {
            self.note(format!("In the failures of {reference}, a secret is hidden."));
        }
        let recap = job.ending.hosts.iter().flatten();
        let changed = recap.clone().filter(|(_, counts)| counts.changed > 0);
        let changed: Vec<_> = changed.map(|(host, _)| host.clone()).collect();
        if !changed.is_empty() {
            let (name, result) = ("Run".to_owned(), "changed");
            run.tasks.push(Task { name, result, hosts: changed, ..Task::default() });
        }
        run.tasks.extend(failures);
        run.no_hosts_matched = job.ending.hosts.as_ref().is_some_and(BTreeMap::is_empty);

        let named = run.tasks.iter().flat_map(|task| &task.hosts);
        let hosts: BTreeSet<String> = recap.map(|(host, _)| host).chain(named).cloned().collect();
        let inventory = job.inventory.and_then(|id| self.snapshot.inventories.get(&id));
        let is_whole = inventory.is_some_and(
            |it| matches!(&it.content, Content::Hosts(Hosts { hosts: all, .. }) if *all == hosts),
        );
        if let Some(id) = job.inventory {
            self.replay.hosts.entry(id).or_default().extend(hosts.clone());
        }
        if is_slice || !is_whole {
            run.hosts = hosts;
        }
    }

    /// A task for each cause, in their order. Hosts that failed alike, one after the other, share one.
    fn failed_tasks(&mut self, record: &Record, job: &Job) -> Vec<Task> {
        let recap = job.ending.hosts.clone().unwrap_or_default();
        let mut causes = Vec::new();
        for cause in &job.ending.causes {
            let Some(shown) = &cause.host else { continue };
            // A cause has its host's name masked.
            let is_meant = |host: &&String| self.redactor.secrets.mask(host) == *shown;
            let host = recap.get_key_value(shown).map(|(host, _)| host);
            causes.push((host.or_else(|| recap.keys().find(is_meant)).unwrap_or(shown), cause));
        }
        // Causes are read for only so many hosts.
        let (failed, unexplained) = (record.status == Status::Failed, Cause::plain("failed"));
        let rest = recap.iter().filter(|(host, counts)| {
            failed
                && (counts.failed > 0 || counts.unreachable > 0)
                && causes.iter().all(|(explained, _)| explained != host)
        });
        let rest: Vec<_> = rest.map(|(host, _)| (host, &unexplained)).collect();
        if !rest.is_empty() {
            let (count, run) = (rest.len(), record.run);
            self.note(format!("Why {count} of the hosts of {run} failed was not read."));
        }

        let (mut tasks, mut seen) = (Vec::<Task>::new(), BTreeSet::new());
        for (host, cause) in causes.into_iter().chain(rest) {
            if !seen.insert(host) {
                self.note(format!(
                    "The host '{host}' failed more than once in {}. The scenario has its first failure.",
                    record.run
                ));
                continue;
            }
            let is_dark = recap.get(host).is_some_and(|counts| counts.unreachable > 0);
            let reason = cause.msg.strip_prefix(UNREACHABLE).filter(|_| is_dark);
            let msg = reason.map_or(&*cause.msg, |rest| rest.trim_start_matches(": "));
            let task = Task {
                name: self.redactor.text(cause.task.as_deref().unwrap_or_default()),
                result: if reason.is_some() { UNREACHABLE } else { "failed" },
                hosts: vec![host.clone()],
                msg: Some(self.redactor.message(msg)),
                rc: cause.rc.and_then(|rc| rc.try_into().ok()),
                stderr: cause.stderr.as_deref().map(|text| self.redactor.message(text)),
            };
            match tasks.last_mut() {
                Some(last) if (Task { hosts: task.hosts.clone(), ..last.clone() }) == task => {
                    last.hosts.push(host.clone());
                }
                _ => tasks.push(task),
            }
        }
        tasks
    }
}

/// The `status` key of a run that did not succeed.
fn ending(record: &Record) -> Option<Status> {
    record.status.is_unsuccessful().then(|| record.status.clone())
}

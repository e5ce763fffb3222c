//! What the commit should show, as a pure function of the task's events and its report.

use std::collections::BTreeMap;

use bide_controller::api::{Companion, RunKind};
use bide_forge::Status;
use bide_task::{ApprovalView, Event, Failure, NodeView, Outcome, Report, RunView, Target};

use super::wording;
use super::wording::Phase;
use crate::commit_options::{DEFAULT_CONTEXT, Texts};

/// The nodes that get a status of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nodes {
    None,
    Approvals,
    All,
}

pub struct Settings {
    pub texts: Texts,
    pub nodes: Nodes,
    pub details: bool,
}

pub struct StatusTracker {
    settings: Settings,
    target: Target,
    /// The paths of the nodes that a node wait matches.
    matches: Vec<String>,
    /// In a node wait, the workflow. In a batch, the first run that was seen.
    run: Option<RunView>,
    has_started: bool,
    nodes: Vec<NodeView>,
    approvals: BTreeMap<u64, ApprovalView>,
    shown: BTreeMap<String, Status>,
}

impl StatusTracker {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            target: Target::Run { template: None },
            matches: Vec::new(),
            run: None,
            has_started: false,
            nodes: Vec::new(),
            approvals: BTreeMap::new(),
            shown: BTreeMap::new(),
        }
    }

    pub fn context(&self) -> String {
        let name = match &self.target {
            Target::Run { template } => {
                // A resume takes over the statuses of the run that failed.
                let name = |run: &RunView| {
                    Companion::original_name(&run.name).unwrap_or(&run.name).to_owned()
                };
                self.run.as_ref().map(name).or(template.clone())
            }
            Target::Node(name) => Some(name.clone()),
            Target::Batch(_) => None,
            Target::Plan(name) => name.clone(),
        };
        let made_up =
            name.map_or(DEFAULT_CONTEXT.to_owned(), |name| format!("{DEFAULT_CONTEXT}/{name}"));
        let suffix = if matches!(self.target, Target::Plan(_)) { "/plan" } else { "" };
        self.settings.texts.context.clone().unwrap_or(made_up) + suffix
    }

    /// The statuses that this event changes. The task's own never ends here: only the report has the verdict.
    pub fn on_event(&mut self, event: &Event) -> Vec<Status> {
        match event {
            Event::Launched(run) | Event::Attached(run) | Event::Status(run) => {
                self.has_started |= !run.status.is_queued();
                if self.run.as_ref().is_none_or(|known| known.id == run.id) {
                    self.run = Some(run.clone());
                }
            }
            Event::Graph(nodes) => self.nodes.clone_from(nodes),
            Event::Target(target) => {
                self.target = target.clone();
                return Vec::new();
            }
            // The graph follows these two, and shows them.
            Event::Matches(paths) => {
                self.matches.clone_from(paths);
                return Vec::new();
            }
            Event::Approval(approval) => {
                self.approvals.insert(approval.id, approval.clone());
                return Vec::new();
            }
            _ => return Vec::new(),
        }
        let nodes = self.node_phases(None);
        self.show(self.phase_so_far(), nodes)
    }

    /// The statuses that the task's end changes.
    pub fn close(&mut self, report: &Report) -> Vec<Status> {
        if report.outcome == Outcome::Invalid && self.run.is_none() && report.run.is_none() {
            return Vec::new();
        }
        if matches!(self.target, Target::Run { .. }) && report.run.is_some() {
            self.run.clone_from(&report.run);
        }
        if let Target::Plan(name) = &mut self.target {
            // As the run's own status will have it, even if the task gave an id.
            *name = report.plan.as_ref().map(|plan| plan.name.clone()).or(name.take());
        }
        if !report.graph.is_empty() {
            self.nodes.clone_from(&report.graph);
        }
        let approvals = report.approvals.iter().flatten().chain(&report.approval);
        self.approvals.extend(approvals.map(|approval| (approval.id, approval.clone())));
        let nodes = self.node_phases(Some(report));
        self.show(self.last_phase(report), nodes)
    }

    fn phase_so_far(&self) -> Option<Phase> {
        let run = self.run.as_ref()?;
        let link = Some(run.ui_url.clone());
        match &self.target {
            Target::Batch(count) => {
                Some(wording::batch_in_progress(*count, self.has_started).at(link))
            }
            Target::Plan(_) => None,
            _ if run.status.is_final() => None,
            Target::Run { .. } => {
                Some(match self.nodes.iter().find(|node| is_awaiting_approval(node)) {
                    Some(node) => {
                        wording::awaiting_approval(node.name.as_deref().unwrap_or(&node.path))
                            .at(node.ui_url.clone())
                    }
                    None if run.outcome == Outcome::AwaitingApproval => {
                        wording::awaiting_approval(&run.name).at(link)
                    }
                    None => wording::in_progress(&run.status).at(link),
                })
            }
            Target::Node(_) => {
                let matches = self.nodes.iter().filter(|node| self.matches.contains(&node.path));
                let mut spawned = matches.filter(|node| node.status.is_some()).peekable();
                if spawned.peek().is_none() {
                    return Some(wording::node_not_started().at(link));
                }
                spawned.find(|node| is_open(node)).and_then(|node| self.phase_of(node, None))
            }
        }
    }

    fn last_phase(&self, report: &Report) -> Option<Phase> {
        let outcome = report.outcome;
        if outcome.passes() && !outcome.is_success() {
            return self.phase_so_far().or_else(|| match self.target {
                Target::Batch(count) => Some(wording::batch_in_progress(count, true)),
                _ => None,
            });
        }
        if let (Target::Plan(_), Some(plan)) = (&self.target, &report.plan) {
            return Some(wording::plan(plan, report, self.settings.details));
        }
        let run = report.run.as_ref();
        let link = run.or(self.run.as_ref()).map(|run| run.ui_url.clone());
        let is_ours = |approval: &&ApprovalView| run.is_some_and(|run| run.id == approval.id);
        let cause = report.details.as_ref().and_then(|details| details.cause.as_ref());
        let approval = report.approval.as_ref();
        let hosts = report.details.as_ref().and_then(|details| details.host_summary.as_deref());
        let details = self.settings.details;
        let mut phase = match (approval.filter(is_ours), &report.headline) {
            (_, Some(headline)) => wording::headline(outcome, headline, details).at(link),
            (Some(approval), _) if approval.outcome == outcome => {
                wording::decided(approval, details).at(Some(approval.ui_url.clone()))
            }
            _ if outcome == Outcome::Successful => {
                wording::succeeded(hosts, run.map(|run| run.elapsed)).at(link)
            }
            _ => wording::ended(outcome, cause, details).at(link),
        };
        if let Target::Batch(count) = self.target {
            phase.description = wording::batch_ended(count, outcome, &phase.description);
        }
        Some(phase)
    }

    /// A wait on one node gives no verdict on the others.
    fn has_passed(&self, report: &Report) -> bool {
        self.is_about_one_run() && report.outcome.is_success()
    }

    fn is_about_one_run(&self) -> bool {
        matches!(self.target, Target::Run { .. })
    }

    fn node_phases(&self, report: Option<&Report>) -> Vec<(String, Phase)> {
        let is_wanted = |node: &&NodeView| match self.settings.nodes {
            Nodes::None => false,
            Nodes::Approvals => {
                self.is_about_one_run() && node.kind == Some(RunKind::WorkflowApproval)
            }
            Nodes::All => true,
        };

        // The one node that a task waits for has the task's own status.
        let is_own = |node: &NodeView| matches!(&self.matches[..], [only] if *only == node.path);
        let context = self.context();
        let mut spellings: BTreeMap<String, usize> = BTreeMap::new();
        let mut phases = Vec::new();
        for node in self.nodes.iter().filter(is_wanted).filter(|node| !is_own(node)) {
            // GitHub ignores letter case, and would show two such nodes as one.
            let count = spellings.entry(node.path.to_lowercase()).or_default();
            *count += 1;
            let suffix = if *count > 1 { format!(" ({count})") } else { String::new() };
            let context = format!("{context}/{}{suffix}", node.path);
            phases.extend(self.phase_of(node, report).map(|phase| (context, phase)));
        }
        phases
    }

    /// None for a node that has no job, and was not carried over.
    fn phase_of(&self, node: &NodeView, report: Option<&Report>) -> Option<Phase> {
        if node.carried_over {
            return Some(wording::carried_over().at(node.ui_url.clone()));
        }
        let status = node.status.as_ref()?;
        let details = self.settings.details;
        let approval = node.job_id.and_then(|id| self.approvals.get(&id));
        let phase = match (report.and_then(|report| self.why_unwatched(report)), approval) {
            (Some(outcome), _) if is_open(node) => wording::unwatched(outcome),
            _ if is_awaiting_approval(node) => {
                wording::awaiting_approval(node.name.as_deref().unwrap_or(&node.path))
            }
            _ if is_open(node) => wording::in_progress(status),
            _ if !node.outcome.passes() && report.is_some_and(|report| self.has_passed(report)) => {
                wording::allowed(node.outcome)
            }
            (_, Some(approval)) if approval.outcome == node.outcome => {
                wording::decided(approval, details)
            }
            _ if node.outcome == Outcome::Successful => wording::succeeded(None, node.elapsed),
            _ => {
                let cause =
                    report.filter(|_| details).and_then(|report| cause_at(report, &node.path));
                wording::ended(node.outcome, cause, details)
            }
        };
        Some(phase.at(node.ui_url.clone()))
    }

    /// The task's outcome, if it leaves unfinished nodes with nobody to report their end.
    fn why_unwatched(&self, report: &Report) -> Option<Outcome> {
        use Outcome::{Interrupted, NotFound, Unreachable, WaitTimeout};
        let is_over = self.run.as_ref().is_some_and(|run| run.status.is_final());
        let is_cut_short =
            matches!(report.outcome, WaitTimeout | Interrupted | Unreachable | NotFound);
        (is_over || is_cut_short || (report.failed && self.is_about_one_run()))
            .then_some(report.outcome)
    }

    fn show(&mut self, own: Option<Phase>, nodes: Vec<(String, Phase)>) -> Vec<Status> {
        let Texts { description, target_url, .. } = self.settings.texts.clone();
        let own = own.map(|phase| Phase {
            description: description.unwrap_or(phase.description),
            link: target_url.or(phase.link),
            state: phase.state,
        });
        let all = own.map(|phase| (self.context(), phase)).into_iter().chain(nodes);
        let statuses = all.map(|(context, Phase { state, description, link })| Status {
            context,
            state,
            description,
            target_url: link,
        });
        statuses.filter(|status| self.note(status)).collect()
    }

    /// Whether the status has changed. What has ended is never reopened by a stale view.
    fn note(&mut self, status: &Status) -> bool {
        let before = self.shown.get(&status.context);
        let reopens =
            before.is_some_and(|before| before.state.is_final() && !status.state.is_final());
        let is_new = !reopens && before != Some(status);
        if is_new {
            self.shown.insert(status.context.clone(), status.clone());
        }
        is_new
    }
}

fn cause_at<'r>(report: &'r Report, path: &str) -> Option<&'r Failure> {
    let details = report.details.as_ref()?;
    let listed = details.failures.iter().flat_map(|failures| &failures.listed);
    details.cause.iter().chain(listed).find(|failure| failure.path.as_deref() == Some(path))
}

fn is_awaiting_approval(node: &NodeView) -> bool {
    node.outcome == Outcome::AwaitingApproval
}

fn is_open(node: &NodeView) -> bool {
    node.is_retrying() || node.status.as_ref().is_some_and(|status| !status.is_final())
}

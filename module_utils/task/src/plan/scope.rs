//! Which nodes a launch's values miss. The controller hands a value only to those whose own template prompts for it,
//! and says nothing about the rest.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{LaunchValues, Prompt, RunKind};
use bide_controller::variables::is_secret;
use bide_plan::{Forecast, Given, Nodes, PlannedNode, Source, is_localhost};
use serde_json::Value;

use crate::verdict::{Finding, FindingKind, Headline, Level, MAX_NAMED, Policy, listed};

fn handed_down(given: &Given) -> impl Iterator<Item = (Prompt, &Value)> {
    LaunchValues::workflow_prompts().filter_map(|prompt| Some((prompt, given.value(prompt)?)))
}

fn misses(job: &PlannedNode, prompt: Prompt, value: &Value) -> bool {
    job.value(prompt).is_ok_and(|own| own != value)
}

fn misses_variable(job: &PlannedNode, name: &str) -> bool {
    job.variables
        .get(name)
        .is_none_or(|it| it.source != Source::Launch && it.source != Source::Artifact)
}

/// The values and the variables that no job gets, though the workflow has jobs.
pub fn untaken<'g>(nodes: &Nodes, given: &'g Given) -> (Vec<Prompt>, Vec<&'g str>) {
    let jobs = || nodes.jobs().map(|(_, job)| job);
    if nodes.gaps().next().is_some()
        || jobs().next().is_none()
        || jobs().any(|job| job.row.is_none())
    {
        return Default::default();
    }
    let values =
        handed_down(given).filter(|(prompt, value)| jobs().all(|job| misses(job, *prompt, value)));
    // A node of the outermost workflow gets them all, and an approver may be shown them.
    let is_untaken = |name: &&str| {
        nodes.ahead().all(|(_, it)| match it.kind {
            Some(RunKind::WorkflowJob) => it.inventory().is_ok() && misses_variable(it, name),
            _ => it.parent.is_some(),
        })
    };
    let variables = given.variables.iter().filter(|(_, value)| !is_secret(value));
    (
        values.map(|(prompt, _)| prompt).collect(),
        variables.map(|(name, _)| name.as_str()).filter(is_untaken).collect(),
    )
}

/// A job that would run on hosts which the launch ruled out.
pub struct OutOfScope<'a> {
    pub job: &'a PlannedNode,
    at: usize,
    prompt: Prompt,
    inventory: u64,
}

/// `usual` has the same nodes without the launch's inventory.
pub fn out_of_scope<'a>(nodes: &'a Nodes, usual: &Nodes, given: &Given) -> Vec<OutOfScope<'a>> {
    let inventory = |job: &PlannedNode| job.inventory().ok().flatten();
    let mut found = Vec::new();
    for (prompt, value) in handed_down(given) {
        let reached = nodes.jobs().filter(|(_, job)| job.value(prompt) == Ok(value));
        let narrowed: BTreeSet<u64> = match prompt {
            Prompt::LIMIT if value != "all" => {
                reached.filter_map(|(_, job)| inventory(job)).collect()
            }
            Prompt::INVENTORY => {
                reached.filter_map(|(at, _)| inventory(usual.all.get(at)?)).collect()
            }
            _ => continue,
        };
        for (at, job) in nodes.jobs().filter(|(_, job)| misses(job, prompt, value)) {
            let is_unlimited = prompt != Prompt::LIMIT || job.text(prompt) == Ok("");
            let inventory = inventory(job).filter(|id| is_unlimited && narrowed.contains(id));
            found.extend(inventory.map(|inventory| OutOfScope { job, at, prompt, inventory }));
        }
    }
    found
}

impl OutOfScope<'_> {
    pub fn finding(&self, forecast: &Forecast<'_>) -> Finding {
        let Self { job, prompt, inventory, .. } = *self;
        let (path, field, inventory) =
            (&job.path, prompt.field, forecast.facts.inventory_name(inventory));
        let hosts =
            if prompt == Prompt::LIMIT { format!("all hosts of {inventory}") } else { inventory };
        let template = refuser(forecast.nodes, job, prompt).name.as_deref().unwrap_or_default();
        let text = format!(
            "The {field} does not reach {path}, which would run on {hosts}. Let '{template}' prompt for it. \
             If its playbook uses only localhost, allow this instead: after one run, that is known."
        );
        Finding::new(
            FindingKind::IgnoredScope,
            Headline::new(format!("{path} would ignore the {field}")),
            text,
        )
        .at(Some(path))
    }

    /// Whether its inventory will have no host but localhost, as before a first provisioning.
    pub fn is_harmless(&self, forecast: &Forecast<'_>) -> bool {
        forecast.inventory(self.at, self.inventory).is_ok_and(|it| it.hosts().all(is_localhost))
    }

    pub fn is_about(&self, job: &PlannedNode, prompt: Prompt) -> bool {
        self.prompt == prompt && self.job.path == job.path
    }
}

/// The outermost node around `job` that does not take the launch's value, or else the job.
fn refuser<'a>(nodes: &'a Nodes, job: &'a PlannedNode, prompt: Prompt) -> &'a PlannedNode {
    let around = std::iter::successors(Some(job), |it| nodes.all.get(it.parent?));
    around.filter(|it| it.source(prompt) != Some(Source::Launch)).last().unwrap_or(job)
}

/// One finding for all of `paths` where `finding` is not expected. It has a path if only one is left.
pub fn at_nodes(
    policy: &Policy,
    paths: &[&str],
    finding: impl Fn(String) -> Finding,
) -> Option<Finding> {
    let sample = finding(String::new());
    let is_told = |path: &&str| policy.level(&sample.clone().at(Some(path))) != Level::Silent;
    let paths = Vec::from_iter(paths.iter().copied().filter(is_told));
    let first = paths.first()?;
    Some(finding(listed(&paths, MAX_NAMED)).at(Some(*first).filter(|_| paths.len() == 1)))
}

/// `ignored_value`. `is_told` says that another finding has a job's missing value.
pub fn ignored_values(
    forecast: &Forecast<'_>,
    given: &Given,
    policy: &Policy,
    is_told: impl Fn(&PlannedNode, Prompt) -> bool,
) -> Vec<Finding> {
    let (nodes, mut findings) = (forecast.nodes, Vec::new());
    let (untaken_values, untaken_variables) = untaken(nodes, given);
    let ignored = |text: String| {
        Finding::new(FindingKind::IgnoredValue, Headline::new("a value would be ignored"), text)
    };
    for (prompt, value) in handed_down(given).filter(|(prompt, _)| !untaken_values.contains(prompt))
    {
        let jobs = nodes.jobs().filter(|(_, job)| {
            job.row.is_some() && misses(job, prompt, value) && !is_told(job, prompt)
        });
        let paths = Vec::from_iter(jobs.map(|(_, job)| job.path.as_str()));
        findings.extend(at_nodes(policy, &paths, |paths| {
            ignored(format!("The {} does not reach {paths}: the template there, or a workflow around it, does not prompt for it.", prompt.field))
        }));
    }
    let untaken_variables = BTreeSet::from_iter(untaken_variables);
    for (_, node) in nodes.ahead().filter(|(_, it)| it.row.is_some()) {
        let (path, outer) = (&node.path, node.parent.and_then(|at| nodes.all.get(at)));
        let reaches = |name: &&String| {
            !untaken_variables.contains(name.as_str())
                && outer.is_none_or(|it| !misses_variable(it, name))
        };
        if node.kind == Some(RunKind::WorkflowJob) && node.inventory().is_ok() {
            let missed = Vec::from_iter(
                given.variables.keys().filter(reaches).filter(|name| misses_variable(node, name)),
            );
            findings.extend((!missed.is_empty()).then(|| {
                let text = format!("The workflow at {path} does not take {}, so its jobs get their own values or none.", listed(missed, MAX_NAMED));
                ignored(text).at(Some(path))
            }));
        }
    }
    let mut faults: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (_, job) in nodes.jobs().filter(|(_, job)| job.row.is_some()) {
        for question in job
            .template
            .and_then(|id| forecast.facts.graph.questions(id).known())
            .unwrap_or_default()
        {
            let answer =
                job.variables.get(&question.variable).filter(|it| it.source == Source::Launch);
            let fault = answer.and_then(|it| question.fault(&it.value.to_value()));
            fault.into_iter().for_each(|fault| faults.entry(fault).or_default().push(&job.path));
        }
    }
    findings.extend(faults.iter().filter_map(|(fault, paths)| {
        at_nodes(policy, paths, |paths| {
            ignored(format!("{fault}, but {paths} would get the launch's value all the same."))
        })
    }));
    findings
}

/// `empty_limit` and `empty_value`. A workflow's own value is null until it is set. Once cleared it is an empty text,
/// and that is handed down.
pub fn wiped_values(nodes: &Nodes, policy: &Policy) -> Vec<Finding> {
    let finding = |prompt: Prompt| {
        let paths = Vec::from_iter(
            nodes
                .ahead()
                .filter(|(_, it)| it.wiped.contains(&prompt))
                .map(|(_, it)| it.path.as_str()),
        );
        let (kind, effect) = match prompt {
            Prompt::LIMIT => (FindingKind::EmptyLimit, ", so every host is a target"),
            _ => (FindingKind::EmptyValue, ""),
        };
        let field = prompt.field;
        at_nodes(policy, &paths, |paths| {
            let text = format!(
                "The workflow's own {field} is an empty text, which replaces the {field} of {paths}{effect}. \
                 Set it to null on the workflow job template."
            );
            Finding::new(kind, Headline::new(format!("the workflow's {field} is empty")), text)
        })
    };
    LaunchValues::workflow_prompts().filter_map(finding).collect()
}

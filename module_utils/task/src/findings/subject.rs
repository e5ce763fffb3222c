//! A run as the detectors see it.

use bide_controller::api::{NodeJob, Run, RunKind, RunRef};
use bide_controller::tree::Tree;

use crate::details::Subtree;

/// How many jobs or workflows a finding names as not checked.
pub const MAX_UNCHECKED_NAMED: usize = 3;

pub struct Subject<'a> {
    pub run: &'a Run,
    /// Its node, if the task waits on that.
    pub path: Option<&'a str>,
    /// The nodes of a workflow.
    pub subtree: Option<Subtree<'a>>,
}

impl<'a> Subject<'a> {
    /// `tree` holds the run's nodes, if it is a workflow.
    pub fn new(run: &'a Run, path: Option<&'a str>, tree: Option<&'a Tree>) -> Self {
        let tree = tree.filter(|_| run.kind == RunKind::WorkflowJob);
        Self { run, path, subtree: tree.map(|tree| Subtree::new(tree, run.id)) }
    }

    /// Its playbook jobs and commands, carried ones too, each with its path.
    pub(super) fn jobs(&self) -> Vec<(Option<&str>, NodeJob)> {
        let mut jobs: Vec<_> = match &self.subtree {
            None => vec![(self.path, NodeJob::from(self.run))],
            Some(subtree) => (subtree.entries.iter())
                .filter_map(|it| Some((Some(it.path.as_str()), it.node.latest_job()?.clone())))
                .collect(),
        };
        jobs.retain(|(_, job)| job.kind.targets_hosts());
        jobs
    }

    /// The workflows in it whose nodes are not known, each as a message names it.
    pub(super) fn hidden_workflows(&self) -> Vec<String> {
        let Some(Subtree { tree, entries, .. }) = &self.subtree else { return Vec::new() };
        if !tree.is_read() || tree.is_hidden(self.run.id) {
            return vec![format!("'{}'", self.run.name)];
        }
        let inner = entries.iter().filter_map(|entry| entry.node.inner_workflow());
        inner.filter(|job| tree.is_hidden(job.id)).map(|job| format!("'{}'", job.name)).collect()
    }
}

/// As in "deploy (job 7)".
pub(super) fn named(path: Option<&str>, run: RunRef) -> String {
    path.map_or_else(|| run.to_string(), |path| format!("{path} ({run})"))
}

//! Running again only the slices of a sliced job that failed. Each becomes a job of its own.

use std::collections::BTreeMap;

use bide_controller::api::{Node, NodeJob, Run, TemplateKind};
use bide_controller::tree::Tree;
use bide_protocol::message;

use super::graph::Fate;
use super::history::History;
use super::lock::Lock;
use super::whole;
use crate::launch::error::LaunchError;
use crate::launch::prepared::{Launched, PreparedLaunch};
use crate::launch::relaunch::Relaunch;
use crate::launch::resumes::has_passed;
use crate::result::RunView;
use crate::session::Context;

pub(super) struct Slices<'a> {
    history: &'a History,
    /// One for each failed slice, with the id of its node.
    launches: Vec<(u64, PreparedLaunch)>,
}

impl<'a> Slices<'a> {
    pub fn prepare(
        cx: Context<'_>,
        history: &'a History,
        request: &Relaunch,
    ) -> Result<Self, LaunchError> {
        let (mut launches, mut problems) = (Vec::new(), Vec::new());
        for entry in history.nodes_of(history.run.id) {
            let path = &entry.path;
            match entry.node.job() {
                _ if has_passed(entry.node) => {}
                Some(job) => {
                    let job = cx.client.run(job.reference())?;
let mut launch = request.prepare(cx, &job)?; let mut errors = std::mem::take(&mut launch.preflight_errors);
// All slices were given the same values.
if launches.is_empty() { errors.extend(whole::check_job(cx, request, &job)?); }
                    problems.extend(errors.iter().map(|error| message!("{}: {}", path, error)));
                    launches.push((entry.node.id, launch));
                }
                None => problems.push(message!("The slice {} never started, or its job was deleted, so only all slices can be run again", path)),
            }
        }
        if launches.is_empty() && problems.is_empty() {
            problems.push(message!("No slice failed"));
        }
        if !problems.is_empty() || !cx.events.failing().is_empty() {
            return Err(history.refusal(problems));
        }

        let slices = Self { history, launches };
        slices.check_not_running(cx)?;
        Ok(slices)
    }

    pub fn fates(&self) -> BTreeMap<String, Fate> {
        let fate = |node: &Node| if has_passed(node) { Fate::Carried } else { Fate::Remaining };
        let entries = self.history.nodes_of(self.history.run.id);
        entries.into_iter().map(|entry| (entry.path, fate(entry.node))).collect()
    }

    fn check_not_running(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        let old = self.history.run.reference();
        for (_, launch) in &self.launches {
            let alike = launch.search.alike_since(cx, old.id)?;
            if let Some(run) = alike.iter().find(|run| !run.status.is_final()) {
                let run = Box::new(RunView::new(run, &cx.client.links()));
                return Err(LaunchError::AlreadyResumed { old, run });
            }
            // It may be the rerun of a later sliced job's slice, so it is no reason to refuse.
            if let Some(run) = alike.iter().find(|run| !run.status.is_unsuccessful()) {
                cx.warn(format!(
                    "A failed slice of {old} seems to have passed already, as {}, and runs once more.",
                    run.reference()
                ));
            }
        }
        Ok(())
    }

    /// Adds each job to `launched` under its node, so that it is known even if a later launch fails.
    pub fn launch(
        self,
        cx: Context<'_>,
        launched: &mut Vec<(u64, Launched)>,
    ) -> Result<(), LaunchError> {
        let old = &self.history.run;
        let template = old.launch.job_template;
        let lock = Lock::for_template_of(cx, old, TemplateKind::Job, template)?;
        let result = self.check_not_running(cx).and_then(|()| {
            self.launches.into_iter().try_for_each(|(node, launch)| {
                launched.push((node, launch.launch_if(cx, || lock.renew(cx))?));
                Ok(())
            })
        });
        lock.release_after(cx, &result);
        result
    }
}

/// The sliced job as a whole: the slices that passed are carried over, and the others have their new `jobs`.
pub(super) fn whole_tree(history: &History, jobs: &BTreeMap<u64, Run>) -> Tree {
    let current = |node: &Node| match jobs.get(&node.id) {
        Some(job) => node.clone().with_job(NodeJob::from(job)),
        None => node.clone().into_earlier(),
    };
    let nodes = history.nodes_of(history.run.id).into_iter().map(|entry| current(entry.node));
    let mut tree = history.tree.clone();
    tree.set_nodes(history.run.id, 0, nodes.collect(), true);
    tree.set_runs(jobs.values().cloned());
    tree
}

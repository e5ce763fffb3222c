//! What a carried approval does not cover: an approval that was added, and another commit.

use std::collections::BTreeSet;

use bide_controller::api::{Node, Prompt, Run, Template, TemplateNode, parse_time};
use bide_controller::tree::labels;
use bide_protocol::message;
use serde_json::Value;

use super::{Comparison, Pair, Side, changed, fate_of, in_order, is_approval};
use crate::resume::graph::Fate;
use crate::verdict::{self, MAX_NAMED, listed};

impl<'a> Comparison<'a> {
    pub(super) fn carried_gate_inside(&self, path: &str) -> Option<String> {
        let inside =
            self.entries.iter().filter(|it| it.path != path && verdict::is_within(&it.path, path));
        let mut given = inside
            .filter(|it| is_approval(it.node) && fate_of(self.fates, &it.path) == Fate::Carried);
        given.find(|it| it.node.latest_job().is_some()).map(|it| it.path.clone())
    }

    /// An approval that the template has today, and that the old run did not have before a node which is to run.
    pub(super) fn find_new_gates(
        &mut self,
        old: &Side<'a>,
        current: &[TemplateNode],
        prefix: &str,
    ) {
        let now = Vec::from_iter(in_order(current).into_iter().map(|it| &it.node));
        let before = Vec::from_iter(old.nodes.iter().map(|it| &it.node));
        for (gate, label) in now.iter().zip(labels(&now)).filter(|(node, _)| is_approval(node)) {
            let is_job = |it: &&Node| {
                it.identifier == gate.identifier && it.kind().is_some() && !is_approval(it)
            };
            let guarded = if before.iter().any(is_job) {
                BTreeSet::new()
            } else {
                nodes_after(&before, &gate.identifier)
            };
            let added = &nodes_after(&now, &gate.identifier) - &guarded;
            let behind = before
                .iter()
                .filter(|it| added.contains(it.identifier.as_str()))
                .filter_map(|it| self.entry(old, it));
            let behind = Vec::from_iter(
                behind
                    .map(|it| &it.path)
                    .filter(|path| self.fates.get(*path) == Some(&Fate::Remaining)),
            );
            if !behind.is_empty() {
                let (path, behind) = (format!("{prefix}{label}"), listed(behind, MAX_NAMED));
                let text = message!(
                    "The approval {} has been put before {} since. To have it asked, use `nodes: all`.",
                    path,
                    behind
                );
                self.findings.push(changed(Some(&path), "an approval", text));
            }
        }
    }

    /// The approval `gate` was given for the commit that the old run had.
    pub(super) fn compare_commit(&mut self, pair: &Pair<'a, '_>, template: &Template, gate: &str) {
        const WHAT: &str = "the commit that was approved";
        let (path, id) = (pair.path, template.object.project_id());
        let Some(project) = id.and_then(|id| self.record.projects.get(&id)) else {
            let name = template.stored.related.project.as_ref().map_or("", |it| &it.name);
            return self.doubt(
                path,
                WHAT,
                format!("this user needs the Read role on the project '{name}'"),
            );
        };
        let name = &project.name;
        let other = |branch: Option<&'a str>| {
            branch.filter(|it| !it.is_empty() && Some(*it) != project.scm_branch.as_deref())
        };
        let branch = other(pair.now(Prompt::BRANCH).and_then(Value::as_str));
        let ran = |job: &&'a Run| job.scm_revision.as_ref().is_some_and(|it| !it.is_empty());
        let mut jobs = self.record.jobs.values().rev().filter(ran);
        let own = pair
            .job
            .filter(ran)
            .filter(|job| job.project != id || other(job.scm_branch.as_deref()) != branch);
        let last = own.or_else(|| {
            jobs.find(|job| job.project == id && other(job.scm_branch.as_deref()) == branch)
        });
        let time = |text: Option<&str>| parse_time(text?);
        let is_synced_since = time(project.last_job_run.as_deref())
            .zip(time(self.since))
            .is_none_or(|(synced, since)| synced > since);
        match (last.and_then(|job| job.scm_revision.as_deref()), project.scm_revision.as_deref()) {
            _ if template
                .stored
                .related
                .project
                .as_ref()
                .is_some_and(|it| it.scm_type.as_deref() == Some("")) => {}
            (Some(before), _)
                if branch.is_some_and(|it| it.len() >= 7 && before.starts_with(it)) => {}
            _ if branch.is_some() => {
                self.doubt(path, WHAT, "a job with a branch of its own fetches that as it starts")
            }
            _ if project.scm_update_on_launch != Some(false) => {
                self.doubt(path, WHAT, format!("the project '{name}' updates on launch"))
            }
            (before, now)
                if self.syncs.contains(&project.id) && before.is_none_or(|it| Some(it) == now) =>
            {
                self.doubt(path, WHAT, format!("an earlier node syncs the project '{name}' again"))
            }
            (Some(before), Some(now)) if before == now => {}
            (Some(before), Some(now)) => {
                let text = message!(
                    "{} would run commit {} of '{}', and {} was approved for {}. To have it asked again, set <from_node> to {}.",
                    path,
                    format!("{now:.7}"),
                    name,
                    gate,
                    format!("{before:.7}"),
                    gate
                );
                self.findings.push(changed(Some(path), &format!("the commit of {path}"), text));
            }
            (None, Some(_)) if !is_synced_since => {}
            (None, Some(_)) => self.doubt(
                path,
                WHAT,
                format!("no job of the old run shows a commit of '{name}', which was synced since"),
            ),
            (_, None) => self.doubt(
                path,
                WHAT,
                format!("the controller does not show the commit of '{name}'"),
            ),
        }
    }
}

/// The identifiers of all that follows a node. `nodes` has each node after its parents.
fn nodes_after<'n>(nodes: &[&'n Node], identifier: &str) -> BTreeSet<&'n str> {
    let (mut reached, mut after) = (BTreeSet::new(), BTreeSet::new());
    for node in nodes {
        if reached.contains(&node.id) {
            after.insert(node.identifier.as_str());
        } else if node.identifier != identifier {
            continue;
        }
        reached.extend(node.followers());
    }
    after
}

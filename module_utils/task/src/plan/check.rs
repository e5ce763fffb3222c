//! Checking a launch by its plan. It reads only what a finding can depend on.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{LaunchConfig, Prompt};
use bide_controller::{Error, Visible};
use bide_plan::{Pattern, PlannedNode, Unknown};

use super::credentials::read_credentials;
use super::draft::Draft;
use super::history::ran_only_on_localhost;
use super::inventories::{has_all_names, read_inventories};
use super::limits::Targets;
use super::{scope, start};
use crate::findings::MAX_UNCHECKED_NAMED;
use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Level, listed};

impl Draft {
    /// The values, and the names of the variables, that a workflow takes and none of its jobs gets.
    pub fn untaken(&self, config: &LaunchConfig) -> (Vec<Prompt>, Vec<&str>) {
        let (mut prompts, mut variables) = scope::untaken(&self.nodes, &self.given);
        prompts.retain(|prompt| {
            self.given.value(*prompt).is_some_and(|value| !config.is_own(*prompt, value))
        });
        // The launch cannot go without these.
        variables.retain(|name| !config.question(name).is_some_and(|it| it.required));
        (prompts, variables)
    }

    /// `waits` says that the task will check a job's limit once the job has run.
    pub fn check(&mut self, cx: Context<'_>, waits: bool) -> Result<Vec<Finding>, Error> {
        let is_alone = self.nodes.all.iter().any(|node| node.row.is_none());
        if is_alone && self.needs_no_more(cx)? {
            return Ok(Vec::new());
        }
        let jobs = Vec::from_iter(self.nodes.jobs().map(|(_, job)| job));
        let has_limit = |job: &&PlannedNode| job.text(Prompt::LIMIT).is_ok_and(|it| !it.is_empty());
        read_inventories(
            cx.client,
            &mut self.facts,
            &Vec::from_iter(jobs.iter().copied().filter(has_limit)),
        )?;
        read_credentials(cx.client, &mut self.facts, &jobs, false)?;

        let (forecast, policy) = (self.forecast(), cx.events.policy);
        let (mut findings, mut refused_limits) = (Vec::new(), BTreeSet::new());
        for limit in &self.limits {
            let Ok(targets) = Targets::of(&forecast, limit) else { continue };
            let (unmatched, mut named) = (targets.unmatched(&Pattern::parse(limit)), Vec::new());
            let names =
                Vec::from_iter(unmatched.iter().filter(|it| it.is_plain()).map(|it| it.expression));
            for (id, _) in &targets.inventories {
                let hosts = cx.client.hosts_named(*id, &names).unless_refused()?;
                named.extend(hosts.into_iter().flatten());
            }
            if named.iter().any(|host| host.enabled != Some(false)) {
                let text = "Cannot check the limit before the launch: two reads of its inventory disagree.";
                findings.push(Finding::unchecked(FindingKind::UnmatchedLimit, text));
                continue;
            }
            let disabled = named.into_iter().map(|host| host.name).collect();
            let found = targets.findings(&forecast, &unmatched, &disabled);
            refused_limits
                .extend(found.iter().any(|it| policy.fails(it)).then_some(limit.as_str()));
            findings.extend(found);
        }

        let (out_of_scope, mut is_local) =
            (scope::out_of_scope(&self.nodes, &self.usual, &self.given), BTreeMap::new());
        for (finding, template) in out_of_scope
            .iter()
            .filter(|it| !it.is_harmless(&forecast))
            .map(|it| (it.finding(&forecast), it.job.template))
        {
            let Some(id) = template.filter(|_| policy.level(&finding) != Level::Silent) else {
                continue;
            };
            if let Entry::Vacant(unread) = is_local.entry(id) {
                unread.insert(ran_only_on_localhost(cx, id)?);
            }
            findings.extend((is_local.get(&id) == Some(&false)).then_some(finding));
        }
        findings.extend(scope::wiped_values(&self.nodes, policy));
        findings
            .extend(start::cannot_start(&forecast, policy, |limit| refused_limits.contains(limit)));
        let is_told =
            |job: &PlannedNode, prompt| out_of_scope.iter().any(|it| it.is_about(job, prompt));
        findings.extend(scope::ignored_values(&forecast, &self.given, policy, is_told));
        findings.extend(self.unchecked(is_alone).into_iter().filter(|_| !(is_alone && waits)));
        Ok(findings)
    }

    /// Whether a job that is launched alone has no limit from the task, or one whose names all exist.
    fn needs_no_more(&self, cx: Context<'_>) -> Result<bool, Error> {
        let inventory = self.nodes.jobs().find_map(|(_, job)| job.inventory().ok()?);
        let is_read = inventory
            .and_then(|id| self.facts.inventories.get(&id))
            .is_some_and(|it| it.content.is_some());
        match inventory.zip(self.limits.first()) {
            Some(_) if is_read => Ok(false),
            Some((id, limit)) => has_all_names(cx.client, id, &Pattern::parse(limit)),
            None => Ok(true),
        }
    }

    /// One finding for each kind that a missing role hides. They share their text, and so give one warning.
    fn unchecked(&self, is_alone: bool) -> Vec<Finding> {
        let forecast = self.forecast();
        let of_job = |(at, job): (usize, &PlannedNode)| match job.text(Prompt::LIMIT) {
            Ok("") => None,
            Ok(_) => forecast.hosts(at, job).err(),
            Err(why) => Some(why),
        };
        let doubts = self.nodes.gaps().cloned().chain(self.nodes.jobs().filter_map(of_job));
        let hidden = doubts.filter_map(|why| {
            if let Unknown::NeedsRead(object) = why { Some(object) } else { None }
        });
        let hidden = BTreeSet::from_iter(hidden);
        let what = if is_alone { "the limit" } else { "the workflow's nodes" };
        let text = format!(
            "Cannot check {what} before the launch: this user needs the Read role on {}.",
            listed(&hidden, MAX_UNCHECKED_NAMED)
        );
        let has_scope = !self.limits.is_empty() || self.given.value(Prompt::INVENTORY).is_some();
        let kinds = [
            (
                FindingKind::UnmatchedLimit,
                self.limits.iter().any(|it| Pattern::parse(it).fallible_terms().next().is_some()),
            ),
            (FindingKind::IgnoredScope, !is_alone && has_scope),
            (FindingKind::CannotStart, !is_alone),
        ];
        let kinds = kinds.into_iter().filter(|(_, applies)| *applies && !hidden.is_empty());
        kinds.map(|(kind, _)| Finding::unchecked(kind, &text)).collect()
    }
}

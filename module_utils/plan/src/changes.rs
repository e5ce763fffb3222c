//! How a plan differs from an earlier run.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Prompt, Run, RunKind};
use bide_controller::variables::{self, same};
use bide_json::Json;
use serde::Serialize;

use crate::forecast::Forecast;
use crate::nodes::PlannedNode;

const MAX_CHANGES: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct Since {
    pub job_id: u64,
    pub changes: Vec<Change>,
}

/// What one side lacks is null there.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub path: String,
    pub key: String,
    pub before: Option<Json>,
    pub after: Option<Json>,
}

/// A node of the earlier run.
pub struct OldNode {
    pub template: Option<String>,
    /// Its job, with its variables, if it had one that may be read.
    pub job: Option<Run>,
    /// Whether the nodes of its nested workflow are known.
    pub has_nodes: bool,
}

impl Since {
    /// Compares the nodes ahead for whose position `is_wanted` holds. What is unknown on either side is no change.
    /// `hide` gives None for a variable that must not be compared.
    pub fn new(
        job_id: u64,
        old: &BTreeMap<String, OldNode>,
        forecast: &Forecast<'_>,
        is_wanted: impl Fn(usize) -> bool,
        hide: impl Fn(&str, &Json) -> Option<Json>,
    ) -> Self {
        let all = &forecast.nodes.all;
        let name = |name: &Option<String>| name.as_deref().map(Json::from);
        let mut changes = Vec::new();
        for (at, node) in forecast.nodes.ahead().filter(|(at, _)| is_wanted(*at)) {
            let outer = node.parent.and_then(|at| all.get(at));
            let earlier = old.get(&node.path);
            if changes.len() >= MAX_CHANGES
                || outer.is_some_and(|it| !old.get(&it.path).is_some_and(|it| it.has_nodes))
            {
                continue;
            }
            let mut pairs = vec![(
                "template".to_owned(),
                earlier.and_then(|it| name(&it.template)),
                name(&node.name),
            )];
            if let Some(job) =
                earlier.and_then(|it| it.job.as_ref()).filter(|it| it.kind == RunKind::Job)
            {
                pairs.extend(values(job, forecast, at, node));
                pairs.extend(variables_of(job, node, &hide));
            }
            let differs = |before: &Option<Json>, after: &Option<Json>| match (before, after) {
                (Some(before), Some(after)) => !same(before, after),
                _ => before.is_some() != after.is_some(),
            };
            let pairs = pairs.into_iter().filter(|(_, before, after)| differs(before, after));
            changes.extend(pairs.map(|(key, before, after)| Change {
                path: node.path.clone(),
                key,
                before,
                after,
            }));
        }
        let paths = BTreeSet::from_iter(all.iter().map(|node| node.path.as_str()));
        let holders = BTreeSet::from_iter(
            all.iter().filter_map(|node| Some(all.get(node.parent?)?.path.as_str())),
        );
        let is_gone = |path: &str| {
            let is_listed = path
                .rsplit_once('/')
                .map_or(forecast.nodes.unknown.is_none(), |(outer, _)| holders.contains(outer));
            is_listed && !paths.contains(path) && all.iter().all(PlannedNode::is_ahead)
        };
        for (path, node) in old.iter().filter(|(path, _)| is_gone(path)) {
            changes.push(Change {
                path: path.clone(),
                key: "template".to_owned(),
                before: name(&node.template),
                after: None,
            });
        }
        changes.truncate(MAX_CHANGES);
        Self { job_id, changes }
    }
}

type Pair = (String, Option<Json>, Option<Json>);

fn values(job: &Run, forecast: &Forecast<'_>, at: usize, node: &PlannedNode) -> Vec<Pair> {
    fn pair(
        key: &str,
        before: Option<impl Serialize>,
        after: Option<impl Serialize>,
    ) -> Option<Pair> {
        Some((key.to_owned(), Some(Json::of(&before?)), Some(Json::of(&after?))))
    }
    let text = |prompt| job.launch.value(prompt).and_then(|it| it.as_str());
    let texts = [
        ("limit", Prompt::LIMIT),
        ("scm_branch", Prompt::BRANCH),
        ("job_type", Prompt::JOB_TYPE),
        ("tags", Prompt::TAGS),
        ("skip_tags", Prompt::SKIP_TAGS),
    ];
    let inventory = node.inventory().ok().flatten().filter(|id| job.launch.inventory != Some(*id));
    let old_inventory = job.stored_values().related.inventory.map(|it| it.name);
    let revision = job.scm_revision.as_deref().filter(|it| !it.is_empty());
    // A run keeps no list of the hosts that its limit selected, so the old limit is applied to today's hosts.
    let old_hosts = job
        .launch
        .inventory
        .zip(text(Prompt::LIMIT))
        .and_then(|(id, limit)| forecast.select(at, id, limit).ok());
    let others = [
        pair("inventory", old_inventory, inventory.map(|id| forecast.facts.inventory_name(id))),
        pair("scm_revision", revision, forecast.revision(at, node).ok().flatten()),
        pair(
            "host_count",
            old_hosts.map(|it| it.len()),
            forecast.hosts(at, node).ok().map(|it| it.len()),
        ),
    ];
    let texts = texts.map(|(key, prompt)| pair(key, text(prompt), node.text(prompt).ok()));
    texts.into_iter().chain(others).flatten().collect()
}

fn variables_of(
    job: &Run,
    node: &PlannedNode,
    hide: impl Fn(&str, &Json) -> Option<Json>,
) -> Vec<Pair> {
    let Some(old) = job.launch.stored_variables.as_ref().and_then(variables::read) else {
        return Vec::new();
    };
    let certain = node
        .variables
        .iter()
        .filter(|(_, it)| it.doubt.is_none())
        .map(|(name, it)| (name, Some(it.value)));
    let gone = old
        .keys()
        .filter(|name| node.variables.more.is_none() && node.variables.get(name).is_none());
    let pair = |(name, after): (&String, Option<Json>)| {
        let shown = |value: Option<&Json>| value.map_or(Some(None), |it| hide(name, it).map(Some));
        Some((format!("variables.{name}"), shown(old.get(name))?, shown(after.as_ref())?))
    };
    certain.chain(gone.map(|name| (name, None))).filter_map(pair).collect()
}

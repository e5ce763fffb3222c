//! A plan as results show it. These keys are public interface.

use std::collections::{BTreeMap, HashSet};

use bide_controller::api::{Prompt, RunKind};
use bide_json::Json;
use serde::{Serialize, Serializer};

use crate::changes::Since;
use crate::forecast::Forecast;
use crate::known::{Known, Source, Unknown};
use crate::nodes::PlannedNode;
use crate::variables::Variable;

const MAX_HOSTS: usize = 1000;
/// Each node repeats its hosts and variables, so all nodes together get this many bytes for each of the two.
const MAX_REPEATED_BYTES: usize = 4 << 20;

/// Gives a variable's value as it may be shown.
pub type Hide<'a> = &'a dyn Fn(&str, &Json) -> Json;

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub name: String,
    pub nodes: Vec<PlanNode>,
    pub host_count: Option<usize>,
    pub usual_seconds: Option<u64>,
    pub since: Option<Since>,
    pub unknown: Vec<UnknownKey>,
}

/// A key is null if it is in `unknown`, or if this kind of node has no such thing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PlanNode {
    pub path: String,
    pub parent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<RunKind>,
    pub template: Option<String>,
    pub when: String,
    pub inventory: Option<String>,
    pub limit: Option<String>,
    pub scm_branch: Option<String>,
    pub scm_revision: Option<String>,
    pub job_type: Option<String>,
    pub tags: Option<Vec<String>>,
    pub skip_tags: Option<Vec<String>>,
    pub credentials: Option<Vec<String>>,
    pub hosts: Option<Vec<String>>,
    pub host_count: Option<usize>,
    /// How many enabled hosts its inventory has.
    #[serde(skip)]
    pub inventory_size: Option<usize>,
    #[serde(serialize_with = "by_name")]
    pub variables: Option<Vec<PlanVariable>>,
    pub unknown: Vec<UnknownKey>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlanVariable {
    #[serde(skip)]
    pub name: String,
    pub value: Option<Json>,
    pub source: Option<Source>,
    /// The value that it wins over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<PlanValue>,
    /// For one that is unknown, what it is unless something replaces it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<PlanValue>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlanValue {
    pub value: Json,
    pub source: Source,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnknownKey {
    pub key: String,
    pub reason: String,
    #[serde(skip)]
    pub needs_role: bool,
}

impl UnknownKey {
    /// The key that stands for variables which the plan does not name.
    pub const MORE_VARIABLES: &str = "variables.*";

    /// As in "the inventory Prod", if a role on that is all that is missing.
    pub fn object_to_read(&self) -> Option<&str> {
        self.reason.strip_prefix(Unknown::NEEDS_READ).filter(|_| self.needs_role)
    }

    fn new(key: impl Into<String>, why: &Unknown) -> Self {
        Self {
            key: key.into(),
            reason: why.to_string(),
            needs_role: matches!(why, Unknown::NeedsRead(_)),
        }
    }
}

fn by_name<S: Serializer>(variables: &Option<Vec<PlanVariable>>, to: S) -> Result<S::Ok, S::Error> {
    variables
        .as_ref()
        .map(|all| BTreeMap::from_iter(all.iter().map(|it| (&it.name, it))))
        .serialize(to)
}

impl Plan {
    /// The plan of the nodes ahead for whose position `is_wanted` holds.
    pub fn new(
        name: String,
        forecast: &Forecast<'_>,
        is_wanted: impl Fn(usize) -> bool,
        hide: Hide<'_>,
    ) -> Self {
        let (host_room, variable_room) = (MAX_REPEATED_BYTES, MAX_REPEATED_BYTES);
        let mut writer = Writer {
            forecast,
            hide,
            host_room,
            variable_room,
            hosts: Vec::new(),
            counted: HashSet::new(),
        };
        let wanted = forecast.nodes.ahead().filter(|(at, _)| is_wanted(*at));
        let nodes = Vec::from_iter(wanted.map(|(at, node)| writer.node(at, node)));
        let has_gap = |node: &PlanNode| {
            node.unknown.iter().any(|it| it.key == "host_count" || it.key == "nodes")
        };
        let is_active_gap =
            forecast.nodes.all.iter().filter(|it| !it.is_ahead()).flat_map(|it| &it.unknown_nodes);
        let gaps = forecast.nodes.unknown.iter().chain(is_active_gap);
        let unknown = Vec::from_iter(gaps.map(|why| UnknownKey::new("nodes", why)));
        let host_count =
            (unknown.is_empty() && !nodes.iter().any(has_gap)).then_some(writer.hosts.len());
        Self { name, nodes, host_count, usual_seconds: None, since: None, unknown }
    }
}

struct Writer<'a, 'f> {
    forecast: &'f Forecast<'a>,
    hide: Hide<'f>,
    host_room: usize,
    variable_room: usize,
    /// Sorted.
    hosts: Vec<&'a str>,
    /// The inventories and limits whose hosts are in `hosts`.
    counted: HashSet<(Option<u64>, &'a str)>,
}

impl<'a> Writer<'a, '_> {
    fn node(&mut self, at: usize, node: &'a PlannedNode) -> PlanNode {
        let forecast = self.forecast;
        let mut view = PlanNode {
            path: node.path.clone(),
            parent: node.parent.and_then(|at| forecast.nodes.all.get(at)).map(|it| it.path.clone()),
            kind: node.kind,
            template: node.name.clone(),
            when: node.when.clone(),
            unknown: node.unknown_nodes.iter().map(|why| UnknownKey::new("nodes", why)).collect(),
            ..PlanNode::default()
        };
        if node.runs_on_hosts() || node.kind == Some(RunKind::InventoryUpdate) {
            let inventory = node.inventory().map(|id| Some(forecast.facts.inventory_name(id?)));
            view.inventory = view.or_unknown("inventory", inventory).flatten();
        }
        if !node.runs_on_hosts() {
            return view;
        }
        let text = |prompt| node.text(prompt).map(str::to_owned);
        view.limit = view.or_unknown("limit", text(Prompt::LIMIT));
        view.job_type = view.or_unknown("job_type", text(Prompt::JOB_TYPE));
        if node.kind == Some(RunKind::Job) {
            view.scm_branch = view.or_unknown("scm_branch", forecast.branch(node));
            view.scm_revision =
                view.or_unknown("scm_revision", forecast.revision(at, node)).flatten();
            view.tags = view.or_unknown("tags", node.text(Prompt::TAGS).map(tags));
            view.skip_tags = view.or_unknown("skip_tags", node.text(Prompt::SKIP_TAGS).map(tags));
        }
        let names =
            forecast.credentials(node).map(|all| all.iter().map(|it| it.name.clone()).collect());
        view.credentials = view.or_unknown("credentials", names);
        self.add_hosts(&mut view, at, node);
        self.add_variables(&mut view, node);
        view
    }

    fn add_hosts(&mut self, view: &mut PlanNode, at: usize, node: &'a PlannedNode) {
        let (hosts, inventory) = (self.forecast.hosts(at, node), node.inventory().ok().flatten());
        if let Ok(hosts) = &hosts
            && self.counted.insert((inventory, node.text(Prompt::LIMIT).unwrap_or_default()))
        {
            // Both are sorted, so this is one merge.
            self.hosts.extend(hosts.iter());
            self.hosts.sort();
            self.hosts.dedup();
        }
        let content = inventory.and_then(|id| self.forecast.inventory(at, id).ok());
        view.inventory_size = content.map(|it| it.hosts().len());
        let names = hosts.clone().and_then(|all| {
            let first = || all.iter().take(MAX_HOSTS);
            spend(&mut self.host_room, first().map(|name| name.len() + 16).sum())?;
            Ok(first().map(|name| (*name).to_owned()).collect())
        });
        view.hosts = view.or_unknown("hosts", names);
        view.host_count = view.or_unknown("host_count", hosts.map(|all| all.len()));
    }

    fn add_variables(&mut self, view: &mut PlanNode, node: &PlannedNode) {
        let (mut all, mut unknown) = (Vec::new(), Vec::new());
        for (name, Variable { value, source, replaces, doubt }) in node.variables.iter() {
            let size =
                name.len() + value.size() + replaces.as_ref().map_or(0, |it| it.0.size()) + 64;
            if let Err(why) = spend(&mut self.variable_room, size) {
                return view.unknown.push(UnknownKey::new("variables", &why));
            }
            let shown = |(value, source)| PlanValue { value: (self.hide)(name, &value), source };
            let (name, own) = (name.clone(), shown((value, source)));
            unknown
                .extend(doubt.iter().map(|why| UnknownKey::new(format!("variables.{name}"), why)));
            all.push(match doubt {
                None => PlanVariable {
                    name,
                    value: Some(own.value),
                    source: Some(source),
                    replaces: replaces.map(shown),
                    fallback: None,
                },
                Some(_) => PlanVariable {
                    name,
                    value: None,
                    source: None,
                    replaces: None,
                    fallback: Some(own),
                },
            });
        }
        unknown.extend(
            node.variables.more.iter().map(|why| UnknownKey::new(UnknownKey::MORE_VARIABLES, why)),
        );
        view.unknown.extend(unknown);
        view.variables = Some(all);
    }
}

impl PlanNode {
    fn or_unknown<T>(&mut self, key: &str, value: Known<T>) -> Option<T> {
        value.map_err(|why| self.unknown.push(UnknownKey::new(key, &why))).ok()
    }

    /// The last part of its path.
    pub fn label(&self) -> &str {
        let inside = |parent: &String| self.path.strip_prefix(parent)?.strip_prefix('/');
        self.parent.as_ref().and_then(inside).unwrap_or(&self.path)
    }
}

fn spend(room: &mut usize, size: usize) -> Known<()> {
    let left = room.checked_sub(size);
    *room = left.unwrap_or_default();
    left.map(drop).ok_or_else(|| Unknown::because("too large to repeat for every node"))
}

fn tags(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
}

//! Launch values, and which of them a template accepts.

use std::collections::BTreeMap;

use serde_json::Value;

use super::run::{Kind, Launch};
use crate::scenario::catalog::{Catalog, Id, Node, Template, Vars, by_id};
use crate::text::fits;

/// A value that a template can ask for at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prompt {
    Inventory,
    Limit,
    ScmBranch,
    Labels,
    Tags,
    SkipTags,
    Variables,
    DiffMode,
    JobType,
    Verbosity,
    Credentials,
    ExecutionEnvironment,
    Forks,
    SliceCount,
    Timeout,
    InstanceGroups,
}

impl Prompt {
    /// The prompts that templates of a kind can have.
    pub fn of(kind: Kind) -> &'static [Self] {
        use Prompt::*;
        match kind {
            Kind::Job => &[
                Inventory,
                Limit,
                ScmBranch,
                Labels,
                Tags,
                SkipTags,
                Variables,
                DiffMode,
                JobType,
                Verbosity,
                Credentials,
                ExecutionEnvironment,
                Forks,
                SliceCount,
                Timeout,
                InstanceGroups,
            ],
            Kind::Workflow => &[Inventory, Limit, ScmBranch, Labels, Tags, SkipTags, Variables],
            _ => &[],
        }
    }

    pub fn from_field(field: &str) -> Option<Self> {
        Self::of(Kind::Job).iter().copied().find(|prompt| prompt.field() == field)
    }

    /// Its key in a launch request.
    pub fn field(self) -> &'static str {
        match self {
            Self::Inventory => "inventory",
            Self::Limit => "limit",
            Self::ScmBranch => "scm_branch",
            Self::Labels => "labels",
            Self::Tags => "job_tags",
            Self::SkipTags => "skip_tags",
            Self::Variables => "extra_vars",
            Self::DiffMode => "diff_mode",
            Self::JobType => "job_type",
            Self::Verbosity => "verbosity",
            Self::Credentials => "credentials",
            Self::ExecutionEnvironment => "execution_environment",
            Self::Forks => "forks",
            Self::SliceCount => "job_slice_count",
            Self::Timeout => "timeout",
            Self::InstanceGroups => "instance_groups",
        }
    }

    /// The NAME in `ask_NAME_on_launch`.
    pub fn ask_name(self) -> &'static str {
        match self {
            Self::Tags => "tags",
            Self::Variables => "variables",
            Self::Credentials => "credential",
            _ => self.field(),
        }
    }

    /// What a job has when nobody set the value.
    fn job_default(self) -> Value {
        match self {
            Self::Limit | Self::ScmBranch | Self::Tags | Self::SkipTags => "".into(),
            Self::Verbosity | Self::Forks | Self::Timeout => 0.into(),
            Self::SliceCount => 1.into(),
            Self::DiffMode => false.into(),
            Self::JobType => "run".into(),
            _ => Value::Null,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Values {
    /// Everything but the variables, as the API spells it.
    pub fields: BTreeMap<Prompt, Value>,
    pub vars: Vars,
}

impl Values {
    pub fn set<V: Into<Value>>(&mut self, prompt: Prompt, value: V) {
        self.fields.insert(prompt, value.into());
    }

    /// The value that a template or run of this kind shows.
    pub fn shown(&self, kind: Kind, prompt: Prompt) -> Value {
        match self.fields.get(&prompt) {
            Some(value) => value.clone(),
            None if kind == Kind::Workflow => Value::Null,
            None => prompt.job_default(),
        }
    }

    pub fn id(&self, prompt: Prompt) -> Option<Id> {
        self.fields.get(&prompt)?.as_u64()
    }

    pub fn ids(&self, prompt: Prompt) -> Vec<Id> {
        let list = self.fields.get(&prompt).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(Value::as_u64).collect()
    }

    pub fn text(&self, prompt: Prompt) -> &str {
        self.fields.get(&prompt).and_then(Value::as_str).unwrap_or_default()
    }

    /// The values by their keys in a launch request.
    pub fn to_json(&self) -> Vars {
        let fields =
            self.fields.iter().map(|(prompt, value)| (prompt.field().into(), value.clone()));
        let mut json: Vars = fields.collect();
        if !self.vars.is_empty() {
            json.insert("extra_vars".into(), self.vars.clone().into());
        }
        json
    }
}

/// Launch values, sorted by what a template makes of them.
#[derive(Default)]
pub struct Sorted {
    pub accepted: Values,
    pub unprompted: Values,
    pub survey_errors: Vec<String>,
}

impl Template {
    pub fn sort(&self, given: &Values) -> Sorted {
        let mut sorted = Sorted::default();
        for question in &self.survey {
            sorted.survey_errors.extend(question.problems(given.vars.get(&question.variable)));
        }
        for (name, value) in &given.vars {
            let side = match self.survey.iter().find(|question| question.variable == *name) {
                Some(question) if question.problems(Some(value)).is_empty() => &mut sorted.accepted,
                None if self.asks.contains(&Prompt::Variables) => &mut sorted.accepted,
                None if self.values.vars.get(name) != Some(value) => &mut sorted.unprompted,
                _ => continue,
            };
            side.vars.insert(name.clone(), value.clone());
        }
        for (&prompt, value) in &given.fields {
            let mut value = value.clone();
            if prompt == Prompt::Credentials {
                let own = self.values.ids(prompt);
                let added: Vec<_> =
                    given.ids(prompt).into_iter().filter(|id| !own.contains(id)).collect();
                value = if added.is_empty() { continue } else { added.into() };
            } else if !value.is_array() && value == self.values.shown(self.kind, prompt) {
                continue;
            }
            let is_asked = self.asks.contains(&prompt);
            let side = if is_asked { &mut sorted.accepted } else { &mut sorted.unprompted };
            side.fields.insert(prompt, value);
        }
        sorted
    }

    /// The values of a run: the template's own, then the survey's defaults, then the prompts.
    pub fn merged(&self, prompts: &Values, catalog: &Catalog) -> Values {
        let mut values = self.values.clone();
        for question in &self.survey {
            let default = question.default_answer();
            if question.problems(Some(&default)).is_empty() {
                values.vars.insert(question.variable.clone(), default);
            }
        }
        for (name, value) in &prompts.vars {
            if !self.survey.iter().any(|it| it.variable == *name && it.keeps_default(value)) {
                values.vars.insert(name.clone(), value.clone());
            }
        }
        let slot = |id: &Id| by_id(&catalog.credentials, *id).map(|it| it.slot());
        for (&prompt, value) in &prompts.fields {
            let (mut own, given) = (values.ids(prompt), prompts.ids(prompt));
            match prompt {
                Prompt::Labels => own.retain(|id| !given.contains(id)),
                Prompt::Credentials => {
                    own.retain(|id| !given.iter().any(|new| slot(new) == slot(id)))
                }
                _ => {
                    values.set(prompt, value.clone());
                    continue;
                }
            }
            values.set(prompt, [own, given].concat());
        }
        values
    }
}

impl Catalog {
    pub fn passwords_needed(&self, values: &Values) -> Vec<&str> {
        let ids = values.ids(Prompt::Credentials).into_iter();
        let credentials = ids.filter_map(|id| by_id(&self.credentials, id));
        credentials.flat_map(|it| &it.passwords_needed).map(String::as_str).collect()
    }

    /// The nodes of the workflow job that a job becomes, if it has slices or a federated inventory.
    pub fn split(&self, launch: &Launch, values: &Values) -> Option<Vec<Node>> {
        if launch.kind != Kind::Job || launch.is_part() {
            return None;
        }
        let behavior = launch.behavior.clone();
        let node = Node { template: launch.template, behavior, ..Node::default() };
        let Some(members) = self.members(values.id(Prompt::Inventory)) else {
            let slices = self.slices(values);
            return (slices > 1).then(|| vec![node; slices]);
        };
        // Ascender takes a limit without operators for one pattern, even if it has commas.
        let limit = values.text(Prompt::Limit).trim();
        let takes_all =
            matches!(limit, "" | "all" | "ungrouped") || limit.contains([':', '&', '!']);
        let has_match = |id: &&Id| {
            self.hosts(Some(**id)).iter().any(|host| {
                takes_all
                    || fits(limit, host)
                    || self.groups_of(Some(**id), host).any(|group| fits(limit, group))
            })
        };
        let chosen = members.iter().filter(has_match);
        Some(chosen.map(|id| Node { member: Some(*id), ..node.clone() }).collect())
    }

    /// A job is cut into no more slices than it has hosts.
    pub fn slices(&self, values: &Values) -> usize {
        let asked = values.id(Prompt::SliceCount).unwrap_or(1) as usize;
        asked.min(self.hosts(values.id(Prompt::Inventory)).len())
    }
}

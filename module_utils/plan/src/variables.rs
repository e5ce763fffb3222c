//! The variables of a node's run.

use std::collections::HashSet;
use std::hash::RandomState;
use std::rc::Rc;

use bide_controller::api::{LaunchConfig, Prompt, RunKind};
use bide_controller::variables::{is_secret, same};
use bide_json::{Dict, Json};
use indexmap::IndexMap;

use crate::known::{Source, Unknown};

#[derive(Clone, Debug)]
pub struct Variable {
    pub value: Json,
    pub source: Source,
    /// The other value that it wins over.
    pub replaces: Option<(Json, Source)>,
    /// Why the job may get another value.
    pub doubt: Option<Unknown>,
}

type Entries = IndexMap<String, Variable, RandomState>;

/// The variables of a run, or the artifacts that reach a node.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    own: Rc<Entries>,
    /// Those of a job's workflow, which win. All its jobs share them.
    outer: Rc<Entries>,
    /// Why there may be others.
    pub more: Option<Unknown>,
}

impl Variables {
    pub(crate) fn of(values: Dict, source: Source) -> Self {
        Self::with_sources(values, |_, _| source)
    }

    pub(crate) fn with_sources(values: Dict, source: impl Fn(&str, &Json) -> Source) -> Self {
        let entry = |(name, value): (String, Json)| {
            let source = source(&name, &value);
            (name, Variable { value, source, replaces: None, doubt: None })
        };
        Self { own: Rc::new(values.into_iter().map(entry).collect()), ..Self::default() }
    }

    pub(crate) fn unknown(why: Unknown) -> Self {
        Self { more: Some(why), ..Self::default() }
    }

    /// A template's own, and over them its survey's defaults.
    pub(crate) fn of_template(config: &LaunchConfig, source: Source) -> Self {
        let Some(own) = config.own_variables() else { return Self::unknown(Unknown::not_shown()) };
        let defaults = Self::of(config.survey_defaults(), Source::Survey);
        let all = Self::of(own, source).under(&defaults);
        if config.shows_variable_prompts() {
            all
        } else {
            all.under(&Self::unknown(Unknown::not_shown()))
        }
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.outer.get(name).or(self.own.get(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, Variable)> {
        let outer = self.outer.iter().map(|(name, it)| (name, it.over(self.own.get(name))));
        let own = self.own.iter().filter(|(name, _)| !self.outer.contains_key(*name));
        outer.chain(own.map(|(name, it)| (name, it.clone())))
    }

    /// With `higher` on top. What that may still gain can replace any of these.
    #[must_use]
    pub(crate) fn under(mut self, higher: &Self) -> Self {
        self = self.doubted(higher.more.as_ref());
        for (name, variable) in higher.own.iter() {
            let variable = variable.over(self.own.get(name));
            Rc::make_mut(&mut self.own).insert(name.clone(), variable);
        }
        self
    }

    fn doubted(mut self, why: Option<&Unknown>) -> Self {
        if let Some(why) = why {
            Rc::make_mut(&mut self.own).values_mut().for_each(|it| it.doubt = Some(why.clone()));
            self.more = Some(why.clone());
        }
        self
    }

    /// What a node's run gets, if these are its template's. `config` is None if that cannot be read.
    pub(crate) fn for_node(
        &self,
        kind: RunKind,
        config: Option<&LaunchConfig>,
        [node, artifacts, workflow]: [&Self; 3],
    ) -> Self {
        let takes = |name: &str, it: &Variable| {
            config.is_some_and(|config| takes_stored_variable(config, name, &it.value))
        };
        let is_job = kind != RunKind::WorkflowJob;
        let takes_any =
            config.is_none_or(|it| it.asks(Prompt::VARIABLES) || !it.questions.is_empty());
        let handed_down = Vec::from_iter(workflow.own.iter().filter(|_| !is_job));
        let [template, own, carried] =
            [self, node, artifacts].map(|it| Vec::from_iter(it.own.iter()));
        let mut entries = Entries::default();
        for (name, variable) in ranked(kind, [template, own, carried, handed_down], takes) {
            entries.insert(name.clone(), variable.over(entries.get(name)));
        }
        let all = Self { own: Rc::new(entries), outer: Rc::default(), more: self.more.clone() };
        let unknown_outer = workflow.more.as_ref().filter(|_| is_job || takes_any);
        let mut all =
            all.doubted(node.more.as_ref()).doubted(unknown_outer).doubted(artifacts.more.as_ref());
        if is_job {
            all.outer = workflow.own.clone();
        }
        // Newer controllers rank an outer artifact below all that a nested workflow has or makes.
        let by_version = Unknown::because("controllers differ on whether an outer artifact wins");
        let is_outer_artifact = |it: &Variable| it.source == Source::Artifact && it.doubt.is_none();
        if !is_job {
            let contested = Rc::make_mut(&mut all.own).values_mut();
            contested
                .filter(|it| is_outer_artifact(it) && it.replaces.is_some())
                .for_each(|it| it.doubt = Some(by_version.clone()));
        } else if (artifacts.more.is_some() || !artifacts.own.is_empty())
            && all.outer.values().any(is_outer_artifact)
        {
            for (name, it) in
                Rc::make_mut(&mut all.outer).iter_mut().filter(|(_, it)| is_outer_artifact(it))
            {
                let differs =
                    |inner: &&Variable| inner.doubt.is_some() || !same(&inner.value, &it.value);
                let inner = artifacts.own.get(name).filter(differs).map(|_| &by_version);
                it.doubt = artifacts.more.as_ref().or(inner).cloned();
            }
        }
        all
    }

    /// The artifacts that reach a node from its parents. Each comes with whether that parent is sure to run.
    pub(crate) fn merged<'a>(parents: impl Iterator<Item = (&'a Self, bool)> + Clone) -> Self {
        let mut entries = Entries::default();
        for (name, variable) in parents.clone().flat_map(|(it, _)| it.own.iter()) {
            let given =
                parents.clone().filter_map(|(it, is_sure)| Some((it.own.get(name)?, is_sure)));
            let agree =
                given.clone().all(|(it, _)| it.doubt.is_none() && same(&it.value, &variable.value));
            let is_certain = agree && given.clone().any(|(_, is_sure)| is_sure);
            let doubt =
                (!is_certain).then(|| Unknown::because("it depends on the branches before it"));
            entries.insert(name.clone(), Variable { doubt, replaces: None, ..variable.clone() });
        }
        let more = parents.filter_map(|(it, _)| it.more.as_ref()).last();
        Self { own: Rc::new(entries), ..Self::default() }.doubted(more)
    }
}

impl Variable {
    fn over(&self, lower: Option<&Self>) -> Self {
        let lower = lower.filter(|it| !same(&it.value, &self.value));
        let replaces = lower.map(|it| (it.value.clone(), it.source)).or(self.replaces.clone());
        Self { replaces, ..self.clone() }
    }
}

pub struct VariableSources<'a> {
    /// The template's own, with its survey's defaults.
    pub template: &'a Dict,
    pub node: &'a Dict,
    /// Those of the nodes before it.
    pub artifacts: &'a Dict,
    pub workflow: &'a Dict,
}

impl<'a> VariableSources<'a> {
    /// What a run of this kind gets. Of two with one name, the later wins.
    pub fn ranked(&self, kind: RunKind, config: &LaunchConfig) -> Vec<(&'a String, &'a Json)> {
        let sources = [self.template, self.node, self.artifacts, self.workflow]
            .map(|it| Vec::from_iter(it.iter()));
        ranked(kind, sources, |name, value| takes_variable(config, name, value))
    }
}

/// A job gets its workflow's variables whether it prompts or not, and above artifacts. A nested workflow
/// gets them only if it prompts for them, and below artifacts.
fn ranked<'a, V>(
    kind: RunKind,
    [mut all, mut node, artifacts, workflow]: [Vec<(&'a String, &'a V)>; 4],
    takes: impl Fn(&str, &V) -> bool,
) -> Vec<(&'a String, &'a V)> {
    let is_taken = |(name, value): &(&String, &V)| takes(name, value);
    if kind == RunKind::WorkflowJob {
        let outer = HashSet::<_>::from_iter(workflow.iter().map(|(name, _)| *name));
        node.retain(|(name, _)| !outer.contains(name));
        all.extend(node.into_iter().chain(workflow).filter(is_taken).chain(artifacts));
    } else {
        all.extend(node.into_iter().filter(is_taken).chain(artifacts).chain(workflow));
    }
    all
}

/// Whether a node can give this variable to its template.
pub fn takes_variable(config: &LaunchConfig, name: &str, value: &Json) -> bool {
    match config.question(name) {
        Some(question) => question.fault(&value.to_value()).is_none(),
        None => config.asks(Prompt::VARIABLES),
    }
}

/// The same for a value that the controller has stored, and may hide.
pub fn takes_stored_variable(config: &LaunchConfig, name: &str, value: &Json) -> bool {
    if is_secret(value) { config.takes_variable(name) } else { takes_variable(config, name, value) }
}

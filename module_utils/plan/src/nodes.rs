//! What each node of a launch would start, and with which values.

use bide_controller::api::{Prompt, RunKind, TemplateNode};
use serde_json::Value;

use crate::known::{Known, Setting, Source, Unknown};
use crate::variables::Variables;

/// The prompts that a plan shows.
pub(crate) const PROMPTS: [Prompt; 6] = [
    Prompt::INVENTORY,
    Prompt::LIMIT,
    Prompt::BRANCH,
    Prompt::JOB_TYPE,
    Prompt::TAGS,
    Prompt::SKIP_TAGS,
];

/// One for each of [`PROMPTS`].
pub(crate) type Settings = [Known<Setting>; 6];

pub(crate) fn setting_in(settings: &Settings, prompt: Prompt) -> Known<&Setting> {
    let found = PROMPTS.iter().zip(settings).find(|(it, _)| **it == prompt);
    found.map_or(Err(Unknown::not_shown()), |(_, setting)| setting.as_ref().map_err(Unknown::clone))
}

#[derive(Clone, Debug)]
pub struct PlannedNode {
    pub path: String,
    /// The position of the node whose nested workflow holds it.
    pub parent: Option<usize>,
    /// The positions of the nodes with an edge to it.
    pub(crate) follows: Vec<usize>,
    /// None for a job or a command that is launched by itself.
    pub row: Option<TemplateNode>,
    /// These three are None if its template was deleted. A command has no template.
    pub kind: Option<RunKind>,
    pub template: Option<u64>,
    pub name: Option<String>,
    pub when: String,
    /// Whether it runs if all before it succeed.
    pub is_on_success_path: bool,
    pub(crate) state: State,
    pub(crate) settings: Settings,
    /// The prompts for which its workflow hands down an empty text, in place of a value of its own.
    pub wiped: Vec<Prompt>,
    pub variables: Variables,
    /// How many slices its job asks for.
    pub slices: Known<u64>,
    /// Why the nodes of its nested workflow are not listed.
    pub unknown_nodes: Option<Unknown>,
    /// It starts a workflow that it is itself part of, which the controller refuses.
    pub is_recursive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Ahead,
    Active,
    Ended,
    Skipped,
}

impl PlannedNode {
    pub(crate) fn new(path: String, kind: Option<RunKind>, settings: Settings) -> Self {
        Self {
            name: Some(path.clone()),
            path,
            parent: None,
            follows: Vec::new(),
            row: None,
            kind,
            template: None,
            when: "at once".to_owned(),
            is_on_success_path: true,
            state: State::Ahead,
            settings,
            wiped: Vec::new(),
            variables: Variables::default(),
            slices: Ok(1),
            unknown_nodes: None,
            is_recursive: false,
        }
    }

    /// Whether it has not started, and still may.
    pub fn is_ahead(&self) -> bool {
        self.state == State::Ahead
    }

    pub fn runs_on_hosts(&self) -> bool {
        matches!(self.kind, Some(RunKind::Job | RunKind::AdHocCommand))
    }

    pub fn value(&self, prompt: Prompt) -> Known<&Value> {
        setting_in(&self.settings, prompt).map(|setting| &setting.value)
    }

    pub fn source(&self, prompt: Prompt) -> Option<Source> {
        setting_in(&self.settings, prompt).ok().map(|setting| setting.source)
    }

    /// Empty if nothing sets it.
    pub fn text(&self, prompt: Prompt) -> Known<&str> {
        self.value(prompt).map(|value| value.as_str().unwrap_or_default())
    }

    pub fn inventory(&self) -> Known<Option<u64>> {
        self.value(Prompt::INVENTORY).map(Value::as_u64)
    }
}

/// Each comes after those that lead to it, and is followed by those of its nested workflow.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    pub all: Vec<PlannedNode>,
    /// Why the outermost workflow's nodes are not all listed.
    pub unknown: Option<Unknown>,
}

impl Nodes {
    /// Those that have not started and still may, with their positions.
    pub fn ahead(&self) -> impl Iterator<Item = (usize, &PlannedNode)> + Clone {
        self.all.iter().enumerate().filter(|(_, node)| node.is_ahead())
    }

    /// The same, for playbook jobs and commands.
    pub fn jobs(&self) -> impl Iterator<Item = (usize, &PlannedNode)> + Clone {
        self.ahead().filter(|(_, node)| node.runs_on_hosts())
    }

    /// Why there may be more nodes than these.
    pub fn gaps(&self) -> impl Iterator<Item = &Unknown> {
        self.unknown
            .iter()
            .chain(self.all.iter().filter(|it| it.is_open()).flat_map(|it| &it.unknown_nodes))
    }

    /// For each node, whether it cannot start before the one at `at` has ended.
    pub fn after(&self, at: usize) -> Vec<bool> {
        let (around, mut marks) = (self.around(at), Vec::new());
        for node in &self.all {
            let is_after = |other: &usize| marks.get(*other) == Some(&true);
            let follows = node.follows.iter().any(|it| is_after(it) || around.contains(it));
            marks.push(follows || node.parent.as_ref().is_some_and(is_after));
        }
        marks
    }

    /// For each node, whether it has ended by the time that the one at `at` starts.
    pub(crate) fn before(&self, at: usize) -> Vec<bool> {
        let follows =
            |at: usize| self.all.get(at).into_iter().flat_map(|it| it.follows.iter().copied());
        let mut ahead = Vec::from_iter(self.around(at).into_iter().flat_map(follows));
        let mut marks = vec![false; self.all.len()];
        while let Some(at) = ahead.pop() {
            if marks.get_mut(at).is_some_and(|mark| !std::mem::replace(mark, true)) {
                ahead.extend(follows(at));
            }
        }
        for (at, node) in self.all.iter().enumerate() {
            let is_inside = node.parent.is_some_and(|parent| marks.get(parent) == Some(&true));
            marks.get_mut(at).into_iter().for_each(|mark| *mark |= is_inside);
        }
        marks
    }

    /// A node, and those whose workflows hold it.
    fn around(&self, at: usize) -> Vec<usize> {
        std::iter::successors(Some(at), |at| self.all.get(*at)?.parent).collect()
    }
}

impl PlannedNode {
    /// Whether it may still do something.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, State::Ahead | State::Active)
    }
}

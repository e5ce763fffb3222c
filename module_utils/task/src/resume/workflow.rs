//! All that a plan needs to know of a workflow.

use bide_controller::api::{LaunchConfig, Object, Prompt, RunKind};
use bide_json::Dict;
use serde_json::{Map, Value};

use super::graph::{Fate, Vertex};

pub(super) type Fields = Map<String, Value>;

/// What carried nodes gave to `set_stats`, or why that is not known.
pub(super) type Artifacts = Result<Dict, String>;

/// A workflow job, or the template of a nested workflow that starts from its beginning.
pub(super) struct Workflow {
    pub template: Object,
    /// The workflow job.
    pub run: Option<u64>,
    /// Those of [`OF_WORKFLOW`](bide_controller::api::LaunchValues::OF_WORKFLOW) that are set.
    pub values: Fields,
    /// Secrets are as the controller shows them.
    pub variables: Dict,
    /// Each after its parents.
    pub steps: Vec<Step>,
    /// Why it cannot have a companion.
    pub problems: Vec<String>,
}

pub(super) struct Step {
    pub identifier: String,
    pub path: String,
    pub vertex: Vertex,
    pub fate: Fate,
    /// Its job's, if it is carried over.
    pub artifacts: Artifacts,
    /// The node's own variables.
    pub variables: Dict,
    /// None unless the node remains, and its template could be read.
    pub target: Option<Target>,
}

/// What a remaining node starts.
pub(super) enum Target {
    /// With the fields of its template.
    Approval(Fields),
    Template(Box<Launch>),
}

pub(super) struct Launch {
    pub template: u64,
    pub kind: RunKind,
    /// None for a project, an inventory source or a system job, and for a template that this user may not read.
    pub config: Option<LaunchConfig>,
    /// The node's prompts and retries, as far as they are set.
    pub values: Fields,
    pub lists: Vec<(Prompt, Vec<u64>)>,
    /// A nested workflow's run if it is resumed. Otherwise its template, if it may need a companion.
    pub nested: Option<Workflow>,
}

impl Workflow {
    /// The nested workflows that are resumed, and so do not start from their beginning.
    pub fn resumed_inside(&self) -> impl Iterator<Item = &Self> {
        self.steps.iter().filter_map(Step::resumed_inside)
    }

    /// This workflow, and each nested one that may need a companion.
    pub fn with_nested(&self) -> Vec<&Self> {
        let nested = self.steps.iter().filter_map(|step| step.launch()?.nested.as_ref());
        [self].into_iter().chain(nested.flat_map(Self::with_nested)).collect()
    }

    pub fn carries_anything(&self) -> bool {
        self.steps.iter().any(|step| step.fate == Fate::Carried)
            || self.resumed_inside().next().is_some()
    }

    pub fn has_remaining_nodes(&self) -> bool {
        self.steps.iter().any(|step| step.fate == Fate::Remaining)
    }
}

impl Step {
    pub fn launch(&self) -> Option<&Launch> {
        if let Some(Target::Template(launch)) = &self.target { Some(launch) } else { None }
    }

    pub fn resumed_inside(&self) -> Option<&Workflow> {
        self.launch()?.nested.as_ref().filter(|nested| nested.run.is_some())
    }
}

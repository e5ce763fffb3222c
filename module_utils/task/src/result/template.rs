//! What `bide templates` says of the things that can be launched.

use bide_controller::api::Resource;
use bide_protocol::choices;
use serde::Serialize;
use serde_json::{Number, Value};

use super::view::RunView;

choices! {
    pub enum Launchable { JobTemplate = "job_template", Workflow = "workflow", Project = "project", Inventory = "inventory" }
}

impl Launchable {
    pub const ALL: [Self; 4] = [Self::JobTemplate, Self::Workflow, Self::Project, Self::Inventory];

    pub fn resource(self) -> Resource {
        match self {
            Self::JobTemplate => Resource::JobTemplate,
            Self::Workflow => Resource::WorkflowTemplate,
            Self::Project => Resource::Project,
            Self::Inventory => Resource::Inventory,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TemplateView {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: Launchable,
    pub name: String,
    pub organization: Option<String>,
    pub description: Option<String>,
    /// None if the controller does not say.
    pub can_launch: Option<bool>,
    /// The last run that has ended, if one is known.
    pub last_run: Option<RunView>,
}

/// What one template takes at launch.
#[derive(Clone, Debug, Serialize)]
pub struct TemplateForm {
    #[serde(flatten)]
    pub template: TemplateView,
    pub prompts: Vec<PromptView>,
    /// None if it is not known whether there is one.
    pub survey: Option<Vec<QuestionView>>,
    /// The passwords that its credentials ask for.
    pub passwords: Vec<String>,
    /// A line for a shell that launches it.
    pub command: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PromptView {
    pub option: &'static str,
    pub required: bool,
    /// The template's own value. Variables are left out, since they may be secret.
    pub default: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct QuestionView {
    pub variable: String,
    pub question: String,
    #[serde(rename = "type")]
    pub kind: Option<&'static str>,
    pub required: bool,
    pub default: Value,
    pub choices: Vec<Value>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    #[serde(skip)]
    pub is_secret: bool,
}

//! The writes that build a workflow template, and take it apart.

use bide_json::{Dict, Json};
use bide_transport::Method;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::companion::Companion;
use super::edge::Edge;
use super::endpoint::Endpoint;
use super::members::Members;
use super::node_urls::{NODES, below_node};
use super::object::Resource;
use super::prompt::Prompt;
use super::template_kind::TemplateKind;
use super::template_node::nodes_of;
use crate::variables::{self, is_secret, same};

pub struct Edit {
    pub(crate) method: Method,
    pub endpoint: Endpoint,
    pub(crate) body: Option<Json>,
}

impl Edit {
    pub(super) fn delete(endpoint: Endpoint) -> Self {
        Self { method: Method::Delete, endpoint, body: None }
    }

    pub(super) fn post(endpoint: Endpoint, body: impl Into<Json>) -> Self {
        Self { method: Method::Post, endpoint, body: Some(body.into()) }
    }

    pub fn create_workflow(name: &str, organization: Option<u64>, purpose: Companion) -> Self {
        let body =
            json!({"name": name, "organization": organization, "description": purpose.to_string()});
        Self::post(Endpoint::new(Resource::WorkflowTemplate.collection()), body)
    }

    pub fn change_workflow(id: u64, settings: &Written) -> Self {
        let endpoint = Resource::WorkflowTemplate.at(id);
        Self { method: Method::Patch, endpoint, body: Some(settings.0.clone().into()) }
    }

    /// Replaces a workflow's survey by one that asks for these passwords.
    pub fn ask_for_passwords<'a>(workflow: u64, names: impl Iterator<Item = &'a String>) -> Self {
        let question = |name| json!({"variable": name, "question_name": name, "type": "password", "required": false});
        let body =
            json!({"name": "", "description": "", "spec": Value::from_iter(names.map(question))});
        Self::post(TemplateKind::Workflow.below(workflow, "survey_spec"), body)
    }

    pub fn create_node(workflow: u64, parent: Option<(u64, Edge)>, node: &Written) -> Self {
        let list =
            parent.map_or_else(|| nodes_of(workflow), |(id, edge)| below_node(id, edge.list()));
        Self::post(list, node.0.clone())
    }

    pub fn create_approval(node: u64, template: &Map<String, Value>) -> Self {
        Self::post(below_node(node, "create_approval_template"), template.clone())
    }

    pub fn delete_node(id: u64) -> Self {
        Self::delete(node_at(id))
    }

    /// Adds an object to a list of related ones, or takes it off.
    pub fn set_member(list: &Members, id: u64, is_member: bool) -> Self {
        let body =
            if is_member { json!({"id": id}) } else { json!({"id": id, "disassociate": true}) };
        Self::post(list.0.clone(), body)
    }

    pub fn is_deletion(&self) -> bool {
        self.method == Method::Delete
    }
}

/// Fields to write to a workflow template or to a node.
#[derive(Default)]
pub struct Written(Dict);

impl Written {
    fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.insert(name.to_owned(), Json::of(&value));
        self
    }

    pub fn name(name: &str) -> Self {
        Self::default().with("name", name)
    }

    pub fn purpose(purpose: Companion) -> Self {
        Self::default().with("description", purpose.to_string())
    }

    #[must_use]
    pub fn with_variables(self, variables: &Dict) -> Self {
        self.with("extra_vars", variables.to_string())
    }

    /// Says what a launch may give, and lets any number of runs be active.
    #[must_use]
    pub fn with_prompts(
        self,
        has_survey: bool,
        asks: impl Iterator<Item = (Prompt, bool)>,
    ) -> Self {
        let settings = self.with("survey_enabled", has_survey).with("allow_simultaneous", true);
        asks.fold(settings, |settings, (prompt, asks)| settings.with(prompt.flag, asks))
    }

    pub fn node(identifier: &str, needs_all_parents: bool, values: &Map<String, Value>) -> Self {
        Self(values.clone().into())
            .with("identifier", identifier)
            .with("all_parents_must_converge", needs_all_parents)
    }

    /// Says what a node starts.
    #[must_use]
    pub fn with_template(self, id: u64, variables: &Dict) -> Self {
        self.with("unified_job_template", id).with("extra_data", variables)
    }

    /// Whether an object has them all. A secret that the controller hides counts as the one that was sent.
    pub fn are_shown_in(&self, shown: &Value) -> bool {
        let has_variables = |shown: &Value, wanted: &Json| {
            let wanted = wanted.dict().or_else(|| variables::read(&wanted.scalar()?));
            variables::read(shown).zip(wanted).is_some_and(|(shown, wanted)| {
                let has = |(name, value)| {
                    shown.get(name).is_some_and(|it| is_secret(it) || same(it, value))
                };
                shown.len() == wanted.len() && wanted.iter().all(|pair: (&String, _)| has(pair))
            })
        };
        self.0.iter().all(|(name, value)| {
            shown.get(name).is_some_and(|shown| match name.as_str() {
                "extra_vars" | "extra_data" => {
                    Json::from(shown) == *value || has_variables(shown, value)
                }
                _ => same(shown, value),
            })
        })
    }
}

pub(crate) fn node_at(id: u64) -> Endpoint {
    Endpoint::new(format_args!("{NODES}/{id}"))
}

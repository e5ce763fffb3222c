//! What a launch request holds.

use bide_json::{Dict, Json, Level};
use serde::Serialize;
use serde_json::{Map, Value};

use super::kind::RunKind;
use super::launch::Start;
use super::prompt::Prompt;
use crate::variables::is_blank;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LaunchBody(Dict);

impl LaunchBody {
    pub fn set(&mut self, prompt: Prompt, value: impl Into<Json>) {
        self.insert(prompt.field, value);
    }

    pub fn add_label(&mut self, id: u64) {
        let others = self.0.get(Prompt::LABELS.field).map(Json::to_value).unwrap_or_default();
        let others = others.as_array().into_iter().flatten().map(Json::from);
        self.set(Prompt::LABELS, Json::from_iter(others.chain([Json::of(&id)])));
    }

    pub fn add_variables(&mut self, more: Dict) {
        let own = self.0.get(Prompt::VARIABLES.field).and_then(Json::dict);
        let all = Dict::from_iter(own.into_iter().flatten().chain(more));
        if !all.is_empty() {
            self.set(Prompt::VARIABLES, all);
        }
    }

    /// Answers the credentials that ask for a password.
    pub fn set_passwords(&mut self, start: Start, passwords: Map<String, Value>) {
        match start {
            Start::Again(run) if run.kind == RunKind::AdHocCommand => {
                self.0.extend(Dict::from(passwords));
            }
            _ => self.insert("credential_passwords", passwords),
        }
    }

    /// Its limit, and those of the jobs of a bulk launch.
    pub fn limits(&self) -> Vec<String> {
        let limit = |values: &Dict| values.get(Prompt::LIMIT.field)?.text();
        let jobs = self.0.get("jobs").map(Json::open);
        let jobs = if let Some(Level::List(jobs)) = jobs { jobs } else { Vec::new() };
        jobs.iter().filter_map(|job| limit(&job.dict()?)).chain(limit(&self.0)).collect()
    }

    /// For the relaunch of a job.
    pub fn only_failed_hosts(&mut self) {
        self.insert("hosts", "failed");
    }

    /// For the relaunch of a workflow, on a controller that resumes by itself.
    pub fn only_failed_nodes(&mut self) {
        self.insert("nodes", "failed");
    }

    fn insert(&mut self, name: &str, value: impl Into<Json>) {
        self.0.insert(name.to_owned(), value.into());
    }
}

/// From values under the names of their prompts.
impl From<Map<String, Value>> for LaunchBody {
    fn from(values: Map<String, Value>) -> Self {
        Self(values.into())
    }
}

impl From<LaunchBody> for Json {
    fn from(body: LaunchBody) -> Self {
        body.0.into()
    }
}

#[derive(Serialize)]
pub struct CommandRequest<'a> {
    pub inventory: u64,
    pub credential: u64,
    pub execution_environment: Option<u64>,
    pub module_name: &'a str,
    pub module_args: Option<&'a str>,
    pub job_type: Option<String>,
    pub limit: Option<&'a str>,
    pub forks: u64,
    pub verbosity: i64,
    pub become_enabled: bool,
    pub diff_mode: bool,
}

impl CommandRequest<'_> {
    pub fn body(&self, variables: &Dict) -> LaunchBody {
        let mut fields = without_blanks(self);
        // These are the controller's defaults.
        fields.retain(|_, value| *value != 0 && *value != false);
        let mut body = LaunchBody::from(fields);
        if !variables.is_empty() {
            // This endpoint takes them only as text.
            body.set(Prompt::VARIABLES, variables.to_string());
        }
        body
    }
}

/// `V` holds launch values under the names of their prompts.
#[derive(Serialize)]
pub struct BulkRequest<'a, V> {
    pub jobs: Vec<Map<String, Value>>,
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    pub organization: Option<u64>,
    #[serde(flatten)]
    pub values: &'a V,
}

#[derive(Serialize)]
pub struct BulkRequestJob<'a, V> {
    pub unified_job_template: u64,
    pub identifier: Option<&'a str>,
    pub extra_data: &'a Dict,
    #[serde(flatten)]
    pub values: &'a V,
}

/// Ansible takes a limit that has only separators for no limit at all.
pub fn is_empty_limit(limit: &str) -> bool {
    limit.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ':'))
}

/// The fields of `values` that say something. The controller trims text, and an empty limit, branch or
/// tag list would not mean "none given" to it: it would wipe those of the template and of every node.
pub fn without_blanks(values: &impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(fields)) = serde_json::to_value(values) else { return Map::new() };
    let trim = |(name, value)| match value {
        Value::String(text) => (name, Value::from(text.trim())),
        other => (name, other),
    };
    let is_no_limit = |name: &str, value: &Value| {
        name == Prompt::LIMIT.field && value.as_str().is_some_and(is_empty_limit)
    };
    fields
        .into_iter()
        .map(trim)
        .filter(|(name, value)| !is_blank(value) && !is_no_limit(name, value))
        .collect()
}

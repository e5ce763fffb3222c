//! The keys of a scenario that an export writes. A key that has the simulator's default is left out.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{PlainValues, Status};
use serde::Serialize;
use serde_json::{Number, Value};

use crate::snapshot::Variables;

/// A reference that is left out to get the default, and null to have none.
pub type Nullable = Option<Option<String>>;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares structs whose fields are written only if they say something.
macro_rules! sparse {
    ($(pub struct $name:ident { $($(#[$more:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize)]
        pub struct $name {
            $(#[serde(skip_serializing_if = "is_default")] $(#[$more])* pub $field: $type,)*
        }
    )*};
}

sparse! {
    pub struct Scenario {
        pub version: u32,
        pub controller: Controller,
        pub organizations: Vec<String>,
        pub users: Vec<User>,
        pub instance_groups: BTreeSet<String>,
        pub execution_environments: BTreeSet<String>,
        pub labels: Vec<Label>,
        pub credentials: Vec<Credential>,
        pub inventories: Vec<Inventory>,
        pub projects: Vec<Template>,
        pub system_jobs: Vec<Template>,
        pub job_templates: Vec<Template>,
        pub workflows: Vec<Template>,
    }

    pub struct Controller {
        pub mode: Option<&'static str>,
    }

    pub struct User {
        pub name: String,
        pub approve: BTreeSet<String>,
    }

    pub struct Label {
        pub name: String,
        pub organization: Nullable,
    }

    pub struct Credential {
        pub name: String,
        pub organization: Nullable,
        #[serde(rename = "type")]
        pub type_name: String,
        pub vault_id: String,
        pub passwords_needed: Vec<String>,
    }

    pub struct Inventory {
        pub name: String,
        pub organization: Nullable,
        pub hosts: Option<BTreeSet<String>>,
        pub groups: BTreeMap<String, BTreeSet<String>>,
        pub children: BTreeMap<String, BTreeSet<String>>,
 pub disabled: BTreeSet<String>,
        pub federated: Option<Vec<String>>,
        pub sources: Vec<Template>,
    }

    pub struct Template {
        pub name: String,
        pub id: u64,
        pub organization: Nullable,
        pub manual: bool,
 pub update_on_launch: bool,
        pub project: Option<String>,
        #[serde(flatten)]
        pub values: Values,
        pub ask: Vec<&'static str>,
        pub survey: Vec<Question>,
        pub allow_simultaneous: Option<bool>,
        pub run: Run,
        pub nodes: Vec<Node>,
    }

    pub struct Values {
        pub inventory: Nullable,
        #[serde(flatten)]
        pub plain: PlainValues,
        pub execution_environment: Option<String>,
        pub credentials: BTreeSet<String>,
        pub labels: BTreeSet<String>,
        pub instance_groups: Vec<String>,
        pub extra_vars: Variables,
    }

    pub struct Question {
        pub variable: String,
        #[serde(rename = "type")]
        pub kind: &'static str,
        pub required: bool,
        pub default: Value,
        pub min: Option<Number>,
        pub max: Option<Number>,
        pub choices: Vec<String>,
    }

    pub struct Node {
        pub identifier: String,
        pub job_template: Option<String>,
        pub workflow: Option<String>,
        pub project: Option<String>,
        pub inventory_source: Option<String>,
        pub system_job: Option<String>,
        pub approval: Option<String>,
        pub deleted_template: bool,
        #[serde(flatten)]
        pub values: Values,
        pub required_approvals: Option<u64>,
        pub on_timeout: Option<String>,
        pub max_retries: u64,
        pub all_parents_must_converge: bool,
        pub success: Vec<String>,
        pub failure: Vec<String>,
        pub always: Vec<String>,
        pub conditions: Vec<Condition>,
        pub decide: Vec<Decision>,
        pub run: Option<Run>,
        pub reruns: Vec<Run>,
    }

    pub struct Condition {
        pub node: String,
        pub trigger: String,
        pub artifact_key: Option<String>,
        pub operator: String,
        pub expected_value: Option<String>,
    }

    pub struct Decision {
        pub after: Option<f64>,
        pub action: &'static str,
        pub by: Option<String>,
        pub comment: String,
    }

    pub struct Run {
        pub queued: f64,
        pub duration: Option<f64>,
        pub status: Option<Status>,
        pub job_explanation: String,
        pub result_traceback: String,
        pub no_hosts_matched: bool,
        pub hosts: BTreeSet<String>,
        pub tasks: Vec<Task>,
        pub artifacts: Variables,
        pub no_log_artifacts: bool,
        pub slices: Vec<Run>,
    }

    pub struct Task {
        pub name: String,
        pub result: &'static str,
        pub hosts: Vec<String>,
        pub msg: Option<String>,
        pub rc: Option<i32>,
        pub stderr: Option<String>,
    }
}

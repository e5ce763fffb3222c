//! The scenario file as users write it. `docs/scenario.yml` describes every key.

use std::collections::BTreeMap;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::Spanned;

use super::behavior::Behavior;
use super::faults::{Fault, SocketFaults};
use super::survey::Question;
use super::variables::Variables;
use super::yaml::Name;
use crate::capacity::Capacity;
use crate::time::{SECOND, Seconds};
use crate::types::Id;

/// A reference that has a default when it is left out, and points nowhere when it is null.
pub type Nullable = Option<Option<Name>>;

fn nullable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Nullable, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub version: Option<Spanned<u32>>,
    pub seed: u64,
    pub controller: Controller,
    pub users: Vec<User>,
    pub organizations: Vec<Name>,
    pub inventories: Vec<Inventory>,
    pub projects: Vec<Project>,
    pub credentials: Vec<Credential>,
    pub labels: Vec<Label>,
    pub instance_groups: Vec<Name>,
    pub execution_environments: Vec<Name>,
    pub job_templates: Vec<JobTemplate>,
    pub workflows: Vec<Workflow>,
    pub system_jobs: Vec<SystemJob>,
    pub ad_hoc_commands: Vec<AdHoc>,
    pub runs: Vec<Spanned<Runs>>,
    pub faults: Vec<Spanned<Fault>>,
    pub websocket: SocketFaults,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Controller {
    pub mode: Mode,
    pub prefix: String,
    pub wrong_links: bool,
    pub token_endpoint: bool,
    pub scheduler_delay: Seconds,
    pub clock_offset: i32,
    pub label_validation: bool,
    pub unfiltered_counts: bool,
    pub rows_without_artifacts: bool,
    pub nested_root_artifacts: bool,
    pub cache: Seconds,
    pub capacity: Option<Capacity>,
}

impl Default for Controller {
    fn default() -> Self {
        Self {
            mode: Mode::Awx,
            prefix: String::new(),
            wrong_links: false,
            token_endpoint: true,
            scheduler_delay: Seconds(SECOND / 20),
            clock_offset: 0,
            label_validation: false,
            unfiltered_counts: false,
            rows_without_artifacts: false,
            nested_root_artifacts: false,
            cache: Seconds(0),
            capacity: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Awx,
    Aap24,
    Gateway,
    Ascender,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct User {
    pub name: Name,
    pub password: Option<String>,
    pub token: Option<String>,
    pub read_token: Option<String>,
    pub superuser: Option<bool>,
    #[serde(default)]
    pub auditor: bool,
    #[serde(default)]
    pub external: bool,
    #[serde(default)]
    pub member_of: Vec<Name>,
    #[serde(default)]
    pub workflow_admin_of: Vec<Name>,
    #[serde(default)]
    pub read: Vec<Name>,
    #[serde(default)]
    pub execute: Vec<Name>,
    #[serde(default)]
    pub approve: Vec<Name>,
    #[serde(default)]
    pub update: Vec<Name>,
    #[serde(default, rename = "use")]
    pub uses: Vec<Name>,
    #[serde(default)]
    pub admin: Vec<Name>,
    pub loses_roles: Option<RoleLoss>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoleLoss {
    pub at: Seconds,
    pub on: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inventory {
    pub name: Name,
    pub organization: Option<Name>,
    pub hosts: Option<Vec<String>>,
    #[serde(default)]
    pub host_count: u16,
    #[serde(default)]
    pub groups: BTreeMap<String, Vec<Name>>,
    #[serde(default)]
    pub children: BTreeMap<String, Vec<Name>>,
    #[serde(default)]
    pub disabled: Vec<Name>,
    #[serde(default)]
    pub smart: bool,
    #[serde(default)]
    pub sources: Vec<Source>,
    pub federated: Option<Vec<Name>>,
    pub constructed: Option<Vec<Name>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub name: Name,
    #[serde(default)]
    pub update_on_launch: bool,
    pub id: Option<Spanned<Id>>,
    #[serde(default)]
    pub run: Behavior,
    #[serde(default)]
    pub reruns: Vec<Behavior>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub name: Name,
    pub id: Option<Spanned<Id>>,
    pub organization: Option<Name>,
    #[serde(default)]
    pub manual: bool,
    pub revision: Option<Name>,
    #[serde(default)]
    pub new_revisions: bool,
    #[serde(default)]
    pub sync_before_jobs: bool,
    #[serde(default)]
    pub update_on_launch: bool,
    #[serde(default)]
    pub scm_branch: String,
    #[serde(default)]
    pub run: Behavior,
    #[serde(default)]
    pub reruns: Vec<Behavior>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    pub name: Name,
    #[serde(default, deserialize_with = "nullable")]
    pub organization: Nullable,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub vault_id: Option<String>,
    #[serde(default)]
    pub passwords_needed: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub name: Name,
    pub organization: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SystemJob {
    pub name: Name,
    pub id: Option<Spanned<Id>>,
    pub job_type: Option<String>,
    #[serde(default)]
    pub run: Behavior,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdHoc {
    pub module_name: Option<String>,
    pub module_args: Option<String>,
    pub run: Behavior,
}

/// The launch values of a template, a node or a run.
pub struct LaunchValues<'a> {
    pub inventory: &'a Nullable,
    pub execution_environment: &'a Option<Name>,
    pub credentials: &'a [Name],
    pub labels: &'a [Name],
    pub instance_groups: &'a [Name],
    pub extra_vars: &'a Variables,
    /// The values that name no other object, by their API field.
    pub plain: [(&'static str, serde_json::Value); 10],
}

/// Declares a struct that also takes the launch values as keys of its own. Serde's `flatten` would
/// lose both the line numbers and the check for unknown keys.
macro_rules! with_launch_values {
    (pub struct $name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            #[serde(default, deserialize_with = "nullable")]
            inventory: Nullable,
            execution_environment: Option<Name>,
            #[serde(default)]
            credentials: Vec<Name>,
            #[serde(default)]
            labels: Vec<Name>,
            #[serde(default)]
            instance_groups: Vec<Name>,
            #[serde(default)]
            extra_vars: Variables,
            limit: Option<String>,
            scm_branch: Option<String>,
            job_tags: Option<String>,
            skip_tags: Option<String>,
            job_type: Option<String>,
            diff_mode: Option<bool>,
            verbosity: Option<u8>,
            forks: Option<u32>,
            timeout: Option<u32>,
            job_slice_count: Option<u16>,
        }

        impl $name {
            pub fn values(&self) -> LaunchValues<'_> {
                LaunchValues {
                    inventory: &self.inventory,
                    execution_environment: &self.execution_environment,
                    credentials: &self.credentials,
                    labels: &self.labels,
                    instance_groups: &self.instance_groups,
                    extra_vars: &self.extra_vars,
                    plain: [
                        ("limit", self.limit.clone().into()),
                        ("scm_branch", self.scm_branch.clone().into()),
                        ("job_tags", self.job_tags.clone().into()),
                        ("skip_tags", self.skip_tags.clone().into()),
                        ("job_type", self.job_type.clone().into()),
                        ("diff_mode", self.diff_mode.into()),
                        ("verbosity", self.verbosity.into()),
                        ("forks", self.forks.into()),
                        ("timeout", self.timeout.into()),
                        ("job_slice_count", self.job_slice_count.into()),
                    ],
                }
            }
        }
    };
}

with_launch_values! {
    pub struct JobTemplate {
        pub name: Name,
        pub id: Option<Spanned<Id>>,
        pub organization: Option<Name>,
        pub project: Option<Name>,
        #[serde(default)]
        pub ask: Vec<Name>,
        #[serde(default)]
        pub survey: Vec<Question>,
        pub allow_simultaneous: Option<bool>,
        #[serde(default)]
        pub run: Behavior,
        #[serde(default)]
        pub reruns: Vec<Behavior>,
    }
}

with_launch_values! {
    pub struct Workflow {
        pub name: Name,
        pub id: Option<Spanned<Id>>,
        #[serde(default, deserialize_with = "nullable")]
        pub organization: Nullable,
        #[serde(default)]
        pub ask: Vec<Name>,
        #[serde(default)]
        pub survey: Vec<Question>,
        pub allow_simultaneous: Option<bool>,
        #[serde(default)]
        pub run: Behavior,
        #[serde(default)]
        pub nodes: Vec<Spanned<Node>>,
    }
}

with_launch_values! {
    pub struct Node {
        pub identifier: Option<Name>,
        pub job_template: Option<Name>,
        pub workflow: Option<Name>,
        pub project: Option<Name>,
        pub inventory_source: Option<Name>,
        pub system_job: Option<Name>,
        pub approval: Option<Name>,
        #[serde(default)]
        pub deleted_template: bool,
        #[serde(default)]
        pub decide: Decisions,
        pub required_approvals: Option<std::num::NonZeroU16>,
        pub on_timeout: Option<Action>,
        pub context_message: Option<String>,
        pub max_retries: Option<u8>,
        pub retry_delay: Option<Seconds>,
        #[serde(default)]
        pub conditions: Vec<Condition>,
        pub unknown_type: Option<String>,
        pub expiry_delay: Option<Seconds>,
        #[serde(default)]
        pub success: Vec<Name>,
        #[serde(default)]
        pub failure: Vec<Name>,
        #[serde(default)]
        pub always: Vec<Name>,
        #[serde(default)]
        pub all_parents_must_converge: bool,
        pub count: Option<u16>,
        pub run: Option<Behavior>,
        #[serde(default)]
        pub reruns: Vec<Behavior>,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    pub after: Seconds,
    #[serde(default)]
    pub action: Action,
    pub by: Option<Name>,
    #[serde(default)]
    pub comment: String,
}

/// One decision, or a list of votes. An untagged enum would lose the line numbers.
#[derive(Default)]
pub struct Decisions(pub Vec<Decide>);

impl<'de> Deserialize<'de> for Decisions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Decisions {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a decision or a list of votes")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Ok(Self(vec![Decide::deserialize(MapAccessDeserializer::new(map))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Self)
    }
}

/// An edge that is followed only if an artifact passes a test.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub node: Name,
    #[serde(default)]
    pub trigger: Trigger,
    pub artifact_key: String,
    #[serde(default)]
    pub operator: Operator,
    pub expected_value: String,
}

/// The endings of a node after which an edge is followed.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    #[default]
    Success,
    Failure,
    Always,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    #[default]
    Eq,
    Ne,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Approve,
    Deny,
}

with_launch_values! {
    pub struct Runs {
        pub job_template: Option<Name>,
        pub workflow: Option<Name>,
        pub project: Option<Name>,
        pub inventory_source: Option<Name>,
        pub system_job: Option<Name>,
        pub ad_hoc_command: Option<String>,
        pub id: Option<Id>,
        pub count: Option<u32>,
        pub by: Option<Name>,
        pub launch_type: Option<LaunchType>,
        pub age: Option<Seconds>,
        pub at: Option<Seconds>,
        #[serde(default)]
        pub spread: Seconds,
        pub run: Option<Behavior>,
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum LaunchType {
    Manual,
    Relaunch,
    Scheduled,
    Webhook,
    Workflow,
    Sync,
}

impl LaunchType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Relaunch => "relaunch",
            Self::Scheduled => "scheduled",
            Self::Webhook => "webhook",
            Self::Workflow => "workflow",
            Self::Sync => "sync",
        }
    }
}

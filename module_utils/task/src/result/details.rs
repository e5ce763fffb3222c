//! What a result says about a run, beyond its verdict.

use bide_controller::api::Hosts;
use bide_json::Dict;
use bide_protocol::choices;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::failure::{Failure, Failures};
use super::hosts::{Diff, HostLists, Running};
use super::view::NodeView;
use crate::verdict::Headline;

choices! {
    /// The keys of a result that take further requests.
    pub enum Detail { Nodes = "nodes", Artifacts = "artifacts", Failures = "failures", Hosts = "hosts", Stdout = "stdout", Plan = "plan", HostLists = "host_lists", Diffs = "diffs", Running = "running" }
}

/// An entry of a result's `incomplete`. These keys are public interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Incomplete {
    pub key: Detail,
    pub reason: String,
    /// The first of the runs that it concerns.
    pub job_ids: Vec<u64>,
}

/// A run's output. A result has it whole, and as lines.
#[derive(Clone, Debug)]
pub struct Stdout(pub String);

impl Serialize for Stdout {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut keys = to.serialize_map(Some(2))?;
        keys.serialize_entry("stdout", &self.0)?;
        keys.serialize_entry("stdout_lines", &Vec::from_iter(self.0.lines()))?;
        keys.end()
    }
}

/// A key is None if it was not wanted, or if nothing of it could be read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Details {
    #[serde(skip)]
    pub nodes: Option<Vec<NodeView>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<Dict>,
    #[serde(flatten)]
    pub failures: Option<Failures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosts: Option<Hosts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_lists: Option<HostLists>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diffs: Option<Vec<Diff>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Vec<Running>>,
    #[serde(flatten)]
    pub stdout: Option<Stdout>,
    pub incomplete: Vec<Incomplete>,
    /// Why the run did not succeed: its first failure that nothing handled.
    #[serde(skip)]
    pub cause: Option<Failure>,
    /// For a workflow that failed at an approval, or on a failure branch.
    #[serde(skip)]
    pub headline: Option<Headline>,
    /// As in "3 hosts ok, 2 changed", where the run's detail was read and had the counts.
    #[serde(skip)]
    pub host_summary: Option<String>,
}

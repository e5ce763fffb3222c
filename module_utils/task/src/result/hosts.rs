//! What became of a run's hosts, and where they are. These keys are public interface.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::verdict::{MAX_NAMED_HOSTS, duration, listed};

const MAX_TASKS_TOLD: usize = 3;

pub type Names = BTreeSet<String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HostLists {
    /// None if a job in which any of them may have failed has no recap.
    pub passed: Option<Names>,
    pub changed: Names,
    pub failed: Names,
    pub unreachable: Names,
    pub not_reached: Option<Names>,
}

impl HostLists {
    /// Each list under its key. One that is not known is None.
    pub fn by_key(&self) -> [(&'static str, Option<&Names>); 5] {
        let Self { passed, changed, failed, unreachable, not_reached } = self;
        [
            ("passed", passed.as_ref()),
            ("changed", Some(changed)),
            ("failed", Some(failed)),
            ("unreachable", Some(unreachable)),
            ("not_reached", not_reached.as_ref()),
        ]
    }
}

/// Those of no job.
impl Default for HostLists {
    fn default() -> Self {
        let (changed, failed, unreachable) = Default::default();
        Self {
            passed: Some(Names::new()),
            changed,
            failed,
            unreachable,
            not_reached: Some(Names::new()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diff {
    pub path: Option<String>,
    pub task: String,
    pub hosts: Names,
    pub diff: String,
}

/// A task that hosts have started and not finished.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Running {
    pub path: Option<String>,
    pub job_id: u64,
    pub play: Option<String>,
    pub task: String,
    pub hosts: Names,
    /// Since the first of them started it.
    pub seconds: Option<u64>,
}

impl Running {
    /// As in "deploy in 'Migrate' on web3 for 4m00s".
    pub fn phrase(&self) -> String {
        let hosts = (!self.hosts.is_empty())
            .then(|| format!("on {}", listed(&self.hosts, MAX_NAMED_HOSTS)));
        let time = self.seconds.map(|seconds| format!("for {}", duration(seconds as f64)));
        let parts = [self.path.clone(), Some(format!("in '{}'", self.task)), hosts, time];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }

    /// The phrases of the first few. None if there are none.
    pub(crate) fn phrases(all: &[Self]) -> Option<String> {
        let told = Vec::from_iter(all.iter().take(MAX_TASKS_TOLD).map(Self::phrase)).join("; ");
        match all.len() {
            0 => None,
            count if count > MAX_TASKS_TOLD => {
                Some(format!("{told}; and in {} more", count - MAX_TASKS_TOLD))
            }
            _ => Some(told),
        }
    }
}

/// As in "1 host" and "2 hosts".
pub fn count_hosts(count: usize) -> String {
    format!("{count} host{}", if count == 1 { "" } else { "s" })
}

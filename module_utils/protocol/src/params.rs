//! A task's checked options, and what Ansible says about the task.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Task,
    Environment,
    Default,
}

#[derive(Clone)]
pub struct Params {
    pub check_mode: bool,
    pub no_log: bool,
    pub verbosity: u8,
    pub warnings: Vec<String>,
    pub(crate) values: Value,
    pub(crate) sources: BTreeMap<String, Source>,
    pub(crate) private: Map<String, Value>,
}

impl Params {
    /// Deserializes the converted values under their canonical names. Defaults are applied, unset
    /// options are absent, and `T` may pick any subset.
    pub fn get<T: DeserializeOwned>(&self) -> Result<T, Invalid> {
        T::deserialize(&self.values)
            .map_err(|error| Invalid(format!("The options cannot be used: {error}")))
    }

    /// Whether the task itself set the option. A sub-option is named `outer.inner`.
    pub fn given(&self, name: &str) -> bool {
        self.sources.get(name) == Some(&Source::Task)
    }

    pub fn from_environment(&self, name: &str) -> bool {
        self.sources.get(name) == Some(&Source::Environment)
    }

    /// A value from our action plugin, such as `_bide_relay`. The prefix may be left out.
    pub fn private(&self, key: &str) -> Option<&Value> {
        self.private.get(key).or_else(|| self.private.get(&format!("_bide_{key}")))
    }
}

/// Leaves the values out, since some are secret.
impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Params").field("sources", &self.sources).finish_non_exhaustive()
    }
}

//! A task's checked options, and what Ansible says about the task.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use crate::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Task,
    Environment,
    Default,
}

#[derive(Clone)]
pub struct Params {
    pub check_mode: bool,
    pub no_log: bool,
    pub verbosity: u8,
    pub warnings: Vec<Message>,
    pub(crate) values: Value,
    pub(crate) sources: BTreeMap<String, Source>,
}

impl Params {
    /// Deserializes the converted values under their canonical names. Defaults are applied, unset
    /// options are absent, and `T` may pick any subset. Our own `_bide_` keys are there as they were given.
    pub fn get<T: DeserializeOwned>(&self) -> Result<T, Invalid> {
        T::deserialize(&self.values).map_err(unusable)
    }

    /// Gives an option the value that it would have after conversion, as if the task had.
    pub fn set(&mut self, name: &str, value: Value) {
        if let Value::Object(values) = &mut self.values {
            values.insert(name.to_owned(), value);
            self.sources.insert(name.to_owned(), Source::Task);
        }
    }

    /// Whether the task itself set the option. A sub-option is named `outer.inner`.
    pub fn given(&self, name: &str) -> bool {
        self.sources.get(name) == Some(&Source::Task)
    }

    /// Like [`Self::get`], without the options that have another source.
    pub fn get_from<T: DeserializeOwned>(&self, source: Source) -> Result<T, Invalid> {
        let values = self.values.as_object().into_iter().flatten();
        let values = values.filter(|(name, _)| self.sources.get(*name) == Some(&source));
        let values = values.map(|(name, value)| (name.as_str(), value));
        T::deserialize(MapDeserializer::new(values)).map_err(unusable)
    }
}

fn unusable(error: serde_json::Error) -> Invalid {
    Invalid::new(format!("The options cannot be used: {error}"))
}

/// Leaves the values out, since some are secret.
impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Params").field("sources", &self.sources).finish_non_exhaustive()
    }
}

/// Arguments that a module cannot work with. The text names the cause and quotes no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(pub Message);

impl Invalid {
    pub fn new(message: impl Into<Message>) -> Self {
        Self(message.into())
    }
}

//! Scenario files: reading, checking and resolving them.

pub mod behavior;
pub mod catalog;
pub mod faults;
pub mod format;
mod names;
mod resolve;
mod templates;
pub mod variables;
mod workflows;

use std::str::FromStr;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

use catalog::Catalog;
pub(crate) use templates::blank;
pub(crate) use workflows::reaches;

/// A checked scenario. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) seed: u64,
}

impl Scenario {
    /// The same scenario with other random faults.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl FromStr for Scenario {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let file: format::File = from_yaml(text)?;
        match &file.version {
            Some(version) if version.value == 1 => {}
            Some(version) => {
                let problem = format!("this bide-sim reads version 1, not {}", version.value);
                return Err(ScenarioError::at(version, problem));
            }
            None => {
                let message = "a scenario starts with `version: 1`".into();
                return Err(ScenarioError { line: 1, message });
            }
        }
        Ok(Self { seed: file.seed, catalog: Arc::new(resolve::resolve(&file)?) })
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ScenarioError {
    pub line: u64,
    pub message: String,
}

impl ScenarioError {
    fn at<T>(place: &Spanned<T>, message: impl Into<String>) -> Self {
        Self { line: place.referenced.line(), message: message.into() }
    }
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, ScenarioError> {
    // Snippets would quote the lines around an error, passwords included.
    let options = serde_saphyr::options! { with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(text, _)| text).into();
        ScenarioError { line: error.location().map_or(1, |place| place.line()), message }
    })
}

//! Reads YAML so that every error has its line.

use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

/// A name, with the line it stands on.
pub type Name = Spanned<String>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ScenarioError {
    pub line: u64,
    pub message: String,
}

impl ScenarioError {
    pub(super) fn at<T>(place: &Spanned<T>, message: impl Into<String>) -> Self {
        Self { line: place.referenced.line(), message: message.into() }
    }
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, ScenarioError> {
    // Snippets would quote the lines around an error, passwords included.
    let options = serde_saphyr::options! { with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(text, _)| text);
        let line = error.location().map_or(1, |place| place.line());
        ScenarioError { line, message: in_plain_words(message) }
    })
}

/// The reader names Rust's types.
fn in_plain_words(message: &str) -> String {
    let wanted = match message.rsplit_once("invalid ").map(|(_, name)| name) {
        Some("u8" | "u16" | "u32" | "u64" | "usize") => "a whole number that is not negative",
        Some("i32" | "i64") => "a whole number",
        _ => return message.to_owned(),
    };
    format!("this takes {wanted}, without quotes")
}

//! YAML 1.1 as Ansible and AWX read it, which is PyYAML's way.
//!
//! [`load`] gives the data of a document, and [`text_entries`] a flat mapping as it is written.

mod data;
mod error;
mod node;
mod number;
mod scalar;
mod size;
mod slips;
mod timestamp;

use std::str::FromStr;

use serde_json::Value;

pub use error::{Error, Problem};
use node::{Content, Node};
pub use scalar::Written;
pub use size::{MAX_VALUES, has_too_many_values};

/// Reads JSON or else YAML, in that order as Ansible and AWX do: `1e3` is a number only in JSON.
///
/// What JSON lacks becomes what a playbook's task sends: keys, dates and infinities become text.
pub fn load(text: &str) -> Result<Value, Error> {
    load_as(text)
}

/// The same into a type that parses JSON itself, and so needs no tree for it.
pub fn load_as<T: FromStr + From<Value>>(text: &str) -> Result<T, Error> {
    // The YAML reader has the same limit, and knows what is a comment or plain text.
    let json = (!has_too_many_values(text.as_bytes())).then(|| text.parse().ok());
    match json.flatten() {
        Some(value) => Ok(value),
        None => node::parse(text)?.map_or(Ok(Value::Null), |root| data::value(&root)).map(T::from),
    }
}

/// An entry of the top-level mapping.
pub struct TextEntry {
    pub key: String,
    pub value: Written,
    pub line: usize,
}

/// Reads a mapping of settings or passwords, where `007` and `no` stay the text that they are.
/// Of two entries with one key, the later counts.
pub fn text_entries(text: &str) -> Result<Vec<TextEntry>, Error> {
    let Some(root) = node::parse(text)? else { return Ok(Vec::new()) };
    let entry = |(key, value): (&Node, &Node)| {
        let Content::Scalar(name) = &key.content else {
            return Err(key.error(Problem::ComplexKey));
        };
        let written = match &value.content {
            Content::Scalar(scalar) => scalar.written(),
            Content::List(_) | Content::Mapping(_) => Written::ListOrMapping,
        };
        Ok(TextEntry { key: name.text.clone(), value: written, line: key.line })
    };
    data::entries(&root)?.into_iter().map(entry).collect()
}

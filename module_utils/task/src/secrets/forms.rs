//! Secrets that show by their form, or by a name inside a value.

use bide_controller::variables::ENCRYPTED;
use bide_json::{Dict, Json, Level};
use bide_protocol::MASK;
use serde_json::{Map, Value};

use super::names::is_secret_name;

const SECRET_TEXTS: [&str; 2] = ["$ANSIBLE_VAULT;", "PRIVATE KEY-----"];

/// Whether the entry `name` of `map` is a secret, as is `value` in `{name: DB_PASSWORD, value: ...}`.
pub fn is_secret_entry(map: &Map<String, Value>, name: &str) -> bool {
    let label = map.get("name").and_then(Value::as_str).filter(|_| name == "value");
    is_secret_name(name) || label.is_some_and(is_secret_name)
}

pub fn is_secret_text(text: &str) -> bool {
    SECRET_TEXTS.iter().any(|mark| text.contains(mark))
}

/// The passwords in addresses such as `https://user:password@host/`.
pub fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        Some(authority.rsplit_once('@')?.0.split_once(':')?.1).filter(|it| !it.is_empty())
    })
}

/// The text without a key, a vault or the password of an address.
pub fn hide_in_text(text: &str) -> String {
    if is_secret_text(text) {
        return MASK.to_owned();
    }
    let hide =
        |text: String, password| text.replace(&format!(":{password}@"), &format!(":{MASK}@"));
    url_passwords(text).fold(text.to_owned(), hide)
}

/// A variable's value without what seems to be a secret, at any depth.
pub fn hide_in_value(value: &Json, is_secret: bool) -> Json {
    match value.open() {
        Level::Scalar(Value::Null | Value::Bool(_)) => value.clone(),
        Level::Scalar(Value::String(text)) if text.starts_with(ENCRYPTED) => ENCRYPTED.into(),
        _ if is_secret => ENCRYPTED.into(),
        Level::Scalar(Value::String(text)) => hide_in_text(&text).into(),
        Level::Scalar(_) => value.clone(),
        Level::List(items) => items.iter().map(|item| hide_in_value(item, false)).collect(),
        Level::Dict(entries) => {
            let label =
                entries.get("name").and_then(Json::text).map(|it| ("name".to_owned(), it.into()));
            let label = Map::from_iter(label);
            let hide = |(name, item): (&String, &Json)| {
                (name.clone(), hide_in_value(item, is_secret_entry(&label, name)))
            };
            Dict::from_iter(entries.iter().map(hide)).into()
        }
    }
}

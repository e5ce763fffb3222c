//! Finding the secrets that the controller does not mark: those in plain variables and artifacts.

use bide_protocol::{MASK, Secrets};
use serde_json::Value;

use super::snapshot::{Notes, Variables};
use crate::details::Masked;
use crate::launch::ENCRYPTED;

/// A name that holds one of these, apart from case and separators, holds a secret.
const SECRET_PARTS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "authorization",
    "apikey",
    "accesskey",
    "privatekey",
    "sshkey",
    "signingkey",
    "encryptionkey",
    "licensekey",
];
/// These count only as whole words, unlike in `bypass` or `mapping`.
const SECRET_WORDS: [&str; 4] = ["pass", "pwd", "pw", "pin"];
const SECRET_TEXTS: [&str; 2] = ["$ANSIBLE_VAULT;", "PRIVATE KEY-----"];
/// A shorter secret is hidden only where it is set: elsewhere it would match by chance.
const MIN_SEARCHED: usize = 6;

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphabetic()).collect();
    let joined = words.concat();
    SECRET_PARTS.iter().any(|part| joined.contains(part))
        || words.iter().any(|word| SECRET_WORDS.contains(word))
}

/// Whether the entry `name` of `map` is a secret, as is `value` in `{name: DB_PASSWORD, value: ...}`.
fn is_secret_entry(map: &Variables, name: &str) -> bool {
    let label = map.get("name").and_then(Value::as_str).filter(|_| name == "value");
    is_secret_name(name) || label.is_some_and(is_secret_name)
}

fn is_secret_text(text: &str) -> bool {
    SECRET_TEXTS.iter().any(|mark| text.contains(mark))
}

/// The passwords in addresses such as `https://user:password@host/`.
fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        Some(authority.rsplit_once('@')?.0.split_once(':')?.1).filter(|it| !it.is_empty())
    })
}

/// Registers the secrets among `variables`, so that they are masked wherever else they turn up.
pub fn register_secrets(variables: &Variables, secrets: &Secrets) {
    for (name, value) in variables {
        register(value, is_secret_entry(variables, name), secrets);
    }
}

fn register(value: &Value, is_secret: bool, secrets: &Secrets) {
    let add = |text: &str| {
        if text.len() >= MIN_SEARCHED && text != ENCRYPTED {
            secrets.add(text);
        }
    };
    match value {
        Value::String(text) if is_secret || is_secret_text(text) => add(text),
        Value::String(text) => url_passwords(text).for_each(add),
        Value::Number(number) if is_secret => add(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| register(item, is_secret, secrets)),
        Value::Object(map) if is_secret => map.values().for_each(|it| register(it, true, secrets)),
        Value::Object(map) => register_secrets(map, secrets),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

pub struct Redactor<'a> {
    pub secrets: &'a Secrets,
    /// The variables of the surveys' password questions.
    pub passwords: Vec<&'a str>,
}

impl Redactor<'_> {
    /// A message, without secrets or terminal escapes.
    pub fn text(&self, text: &str) -> String {
        self.mask(Masked::new(text, self.secrets).as_str())
    }

    /// `place` completes a note, as in "the variables of the workflow 'Release'".
    pub fn variables(&self, variables: &Variables, place: &str, notes: &mut Notes) -> Variables {
        let mut hide = |(name, value): (&String, &Value)| {
            let is_secret = is_secret_entry(variables, name) || self.passwords.contains(&&**name);
            let (name, shown) = (self.mask(name), self.value(value, is_secret));
            if shown != *value {
                notes.insert(format!(
                    "In {place}, '{name}' seems to hold a secret, which is hidden."
                ));
            }
            (name, shown)
        };
        variables.iter().map(&mut hide).collect()
    }

    fn value(&self, value: &Value, is_secret: bool) -> Value {
        match value {
            Value::String(text) if text.is_empty() || text == ENCRYPTED => value.clone(),
            Value::String(_) | Value::Number(_) if is_secret => MASK.into(),
            Value::String(text) => self.mask(text).into(),
            Value::Number(number) if self.mask(&number.to_string()) == MASK => MASK.into(),
            Value::Array(items) => items.iter().map(|item| self.value(item, is_secret)).collect(),
            Value::Object(map) => {
                let entry = |(name, item): (&String, &Value)| {
                    (self.mask(name), self.value(item, is_secret || is_secret_entry(map, name)))
                };
                Value::Object(map.iter().map(entry).collect())
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    fn mask(&self, text: &str) -> String {
        if is_secret_text(text) {
            return MASK.to_owned();
        }
        let hide =
            |text: String, password| text.replace(&format!(":{password}@"), &format!(":{MASK}@"));
        self.secrets.mask(&url_passwords(text).fold(text.to_owned(), hide))
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn redacted(variables: &Value) -> (Value, usize) {
        let (variables, secrets) = (variables.as_object().unwrap(), &Secrets::default());
        register_secrets(variables, secrets);
        let mut notes = Notes::new();
        let redactor = Redactor { secrets, passwords: vec!["answer"] };
        (redactor.variables(variables, "x", &mut notes).into(), notes.len())
    }

    #[test]
    fn secrets_are_found_by_their_name_or_form_and_then_everywhere() {
        let (shown, notes) = redacted(&json!({
            "dbPassword": "hunter2",
            "login": {"user": "bob", "API-Key": ["k"], "ansible_become_pass": 1234},
            "env": [{"name": "GH_TOKEN", "value": "abc"}, {"name": "TZ", "value": "UTC"}],
            "repo": "https://bob:p@s@git.test/a@b and ssh://git@git.test:22/",
            "blob": "$ANSIBLE_VAULT;1.1;AES256\n6162",
            "command": "login -p hunter2",
            "answer": "42",
        }));
        let expected = json!({
            "dbPassword": MASK,
            "login": {"user": "bob", "API-Key": [MASK], "ansible_become_pass": MASK},
            "env": [{"name": "GH_TOKEN", "value": MASK}, {"name": "TZ", "value": "UTC"}],
            "repo": "https://bob:********@git.test/a@b and ssh://git@git.test:22/",
            "blob": MASK,
            "command": "login -p ********",
            "answer": MASK,
        });
        assert_eq!((shown, notes), (expected, 7));
    }

    #[test]
    fn all_else_stays_as_it_is() {
        let plain = json!({
            "bypass": "a", "mapping": "b", "cache_key": "c", "version": "1.12.0",
            "reset_password": true, "token": "", "password": ENCRYPTED, "note": "\u{1b}[1m $encrypted$",
        });
        assert_eq!(redacted(&plain), (plain, 0));
    }
}

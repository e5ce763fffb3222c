//! What an export may show of variables, artifacts and messages.
//!
//! The controller does not mark secrets in them, no name gives all away, and the file gets committed.
//! So a value is hidden unless its form is harmless or the user keeps it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::Question;
use bide_controller::variables::ENCRYPTED;
use bide_protocol::{MASK, Secrets};
use bide_task::{
    Masked, hide_in_text, is_secret_entry, is_secret_name, is_secret_text, listed, url_passwords,
};
use serde::Deserialize;
use serde_json::{Number, Value};

use crate::snapshot::{Content, Hosts, Notes, Snapshot, Variables};

const MAX_HIDDEN_NAMES: usize = 50;
/// A shorter secret is hidden only where it is set: elsewhere it would match by chance.
const MIN_SEARCHED: usize = 6;

/// What the user wants written, although it could hold a secret.
#[derive(Debug, Default, Deserialize)]
pub struct Kept {
    /// The names of variables and artifacts, or `*`.
    #[serde(default)]
    pub keep: Vec<String>,
    pub keep_messages: bool,
}

/// Whether it is a switch, a version, or a number too short for a PIN.
fn is_harmless(text: &str) -> bool {
    let is_digits = |part: &str, most| {
        (1..=most).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let parts: Vec<&str> = text.strip_prefix(['v', '-']).unwrap_or(text).split('.').collect();
    match parts.len() {
        1 if parts.iter().all(|part| is_digits(part, 3)) => true,
        2 | 3 => parts.iter().all(|part| is_digits(part, 4)),
        _ => ["true", "false", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word)),
    }
}

/// Registers the secrets among `variables`, so that they are masked wherever else they turn up.
pub fn register_secrets(variables: &Variables, snapshot: &Snapshot, secrets: &Secrets) {
    for (name, value) in variables {
        let is_secret = snapshot.passwords.contains(name) || is_secret_entry(variables, name);
        register(value, is_secret, secrets);
    }
}

/// The same for all templates. Only once they are read is every password question known.
pub fn register_template_secrets(snapshot: &Snapshot, secrets: &Secrets) {
    for template in snapshot.templates.values() {
        let defaults = template.survey.iter().map(|it| (it.variable.clone(), it.default.clone()));
        register_secrets(&defaults.collect(), snapshot, secrets);
        for values in template.nodes.iter().map(|node| &node.values).chain([&template.values]) {
            register_secrets(&values.variables, snapshot, secrets);
        }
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
        Value::Object(map) => {
            for (name, item) in map {
                register(item, is_secret || is_secret_entry(map, name), secrets);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trust {
    Secret,
    Unknown,
    Kept,
}

/// Why something in a value was hidden.
#[derive(Default)]
struct Hidden {
    as_secret: bool,
    as_unknown: bool,
}

pub struct Redactor<'a> {
    pub secrets: &'a Secrets,
    kept: &'a Kept,
    passwords: &'a BTreeSet<String>,
    /// By their variable.
    questions: BTreeMap<&'a str, Vec<&'a Question>>,
    /// The artifacts that an edge tests. The run would go another way without them.
    tested: BTreeSet<&'a str>,
    /// Their names are in the scenario anyway.
    hosts: BTreeSet<&'a str>,
    hidden_names: RefCell<BTreeSet<String>>,
    hid_message: Cell<bool>,
}

impl<'a> Redactor<'a> {
    pub fn new(snapshot: &'a Snapshot, secrets: &'a Secrets, kept: &'a Kept) -> Self {
        let mut questions = BTreeMap::<_, Vec<_>>::new();
        for question in snapshot.templates.values().flat_map(|template| &template.survey) {
            questions.entry(question.variable.as_str()).or_default().push(question);
        }
        let nodes = snapshot.templates.values().flat_map(|template| &template.nodes);
        let edges = nodes.flat_map(|node| &node.conditions);
        let hosts = snapshot.inventories.values().filter_map(|it| match &it.content {
            Content::Hosts(Hosts { hosts, .. }) => Some(hosts),
            Content::Members(_) | Content::Hidden(_) => None,
        });
        Self {
            secrets,
            kept,
            passwords: &snapshot.passwords,
            questions,
            tested: edges.map(|edge| edge.artifact_key.as_str()).collect(),
            hosts: hosts.flatten().map(String::as_str).chain(["localhost"]).collect(),
            hidden_names: RefCell::default(),
            hid_message: Cell::default(),
        }
    }

    /// On what was hidden only because it could be a secret.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let names = self.hidden_names.take();
        let values = (!names.is_empty()).then(|| {
            format!(
                "Values are hidden, since they could be secrets: {}. Name those that are not in --keep.",
                listed(names, MAX_HIDDEN_NAMES)
            )
        });
        let messages = "Messages and comments are hidden, since they could quote secrets. --keep-messages writes them.";
        values.into_iter().chain(self.hid_message.get().then(|| messages.to_owned()))
    }

    /// A name, or the controller's own words, without known secrets or terminal escapes.
    pub fn text(&self, text: &str) -> String {
        self.mask(Masked::new(text, self.secrets).as_str())
    }

    /// What a job or a person wrote. It may quote a survey password, which no reader is told.
    pub fn message(&self, text: &str) -> String {
        if self.kept.keep_messages || text.is_empty() {
            return self.text(text);
        }
        self.hid_message.set(true);
        MASK.to_owned()
    }

    /// `place` completes a note, as in "the variables of the workflow 'Release'".
    pub fn variables(&self, variables: &Variables, place: &str, notes: &mut Notes) -> Variables {
        let mut show = |(name, value): (&String, &Value)| {
            let is_secret = is_secret_entry(variables, name);
            (self.mask(name), self.entry(name, value, is_secret, place, notes))
        };
        variables.iter().map(&mut show).collect()
    }

    pub fn variable(&self, name: &str, value: &Value, place: &str, notes: &mut Notes) -> Value {
        self.entry(name, value, is_secret_name(name), place, notes)
    }

    fn entry(
        &self,
        name: &str,
        value: &Value,
        is_secret: bool,
        place: &str,
        notes: &mut Notes,
    ) -> Value {
        let mut questions = self.questions.get(name).into_iter().flatten();
        let answered: Vec<&Question> =
            questions.clone().filter(|question| question.fault(value).is_none()).copied().collect();
        // Whoever may launch is shown the choices.
        let is_choice = questions.any(|question| question.offers(value));
        let is_named = self.kept.keep.iter().any(|kept| kept == name || kept == "*");
        let trust = if is_secret || self.passwords.contains(name) {
            Trust::Secret
        } else if is_named || is_choice || self.tested.contains(name) {
            Trust::Kept
        } else {
            Trust::Unknown
        };
        let mut hidden = Hidden::default();
        let (name, shown) = (self.mask(name), self.value(value, trust, &mut hidden));
        if hidden.as_secret {
            notes.insert(format!("In {place}, '{name}' seems to hold a secret, which is hidden."));
        }
        self.hidden_names.borrow_mut().extend(hidden.as_unknown.then_some(name));
        if shown == MASK { stand_in(value, &answered) } else { shown }
    }

    fn value(&self, value: &Value, trust: Trust, hidden: &mut Hidden) -> Value {
        let text = match value {
            Value::String(text) if !text.is_empty() && text != ENCRYPTED => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Array(items) => {
                return items.iter().map(|item| self.value(item, trust, hidden)).collect();
            }
            Value::Object(map) => {
                let entry = |(name, item): (&String, &Value)| {
                    let trust = if is_secret_entry(map, name) { Trust::Secret } else { trust };
                    (self.mask(name), self.value(item, trust, hidden))
                };
                return Value::Object(map.iter().map(entry).collect());
            }
            Value::Null | Value::Bool(_) | Value::String(_) => return value.clone(),
        };
        let masked = if trust == Trust::Secret { MASK.to_owned() } else { self.mask(&text) };
        hidden.as_secret |= trust == Trust::Secret || masked != text;
        if trust == Trust::Unknown && !is_harmless(&text) && !self.hosts.contains(text.as_str()) {
            hidden.as_unknown = true;
            return MASK.into();
        }
        if masked == text { value.clone() } else { masked.into() }
    }

    fn mask(&self, text: &str) -> String {
        self.secrets.mask(&hide_in_text(text))
    }
}

/// A mask that the questions which took `value` take too, so that a node that gives it still starts.
fn stand_in(value: &Value, questions: &[&Question]) -> Value {
    let size = |number: &Number| number.as_f64().unwrap_or_default();
    let is_number = value.is_number() && !questions.is_empty();
    let mut fit = Number::from(if is_number { 0 } else { MASK.len() });
    for [min, max] in questions.iter().map(|question| question.bounds()) {
        let above = min.filter(|min| size(min) > size(&fit));
        fit = above.or(max.filter(|max| size(max) < size(&fit))).unwrap_or(fit);
    }
    match value {
        Value::Number(_) if is_number => fit.into(),
        Value::String(text) => {
            "*".repeat((size(&fit) as usize).min(text.len().max(MASK.len()))).into()
        }
        _ => MASK.into(),
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn keeping(keep: &str, variables: &Value) -> (Value, Notes) {
        let (variables, secrets) = (variables.as_object().unwrap(), &Secrets::default());
        let snapshot = Snapshot { passwords: ["answer".to_owned()].into(), ..Snapshot::default() };
        register_secrets(variables, &snapshot, secrets);
        let kept = Kept { keep: vec![keep.to_owned()], keep_messages: false };
        let (redactor, mut notes) = (Redactor::new(&snapshot, secrets, &kept), Notes::new());
        let shown = redactor.variables(variables, "x", &mut notes);
        notes.extend(redactor.notes());
        (shown.into(), notes)
    }

    fn redacted(variables: &Value) -> (Value, usize) {
        let (shown, notes) = keeping("*", variables);
        (shown, notes.len())
    }

    #[test]
    fn only_what_is_harmless_or_named_is_written() {
        let harmless =
            json!({"a": [true, null, "", "No", 999, -1, "12", 1.5, "v1.10.0", "2024.1"]});
        assert_eq!(keeping("", &harmless), (harmless, Notes::new()));

        let (shown, notes) = keeping(
            "tier",
            &json!({"tier": "web", "door": 4711, "db": {"at": "10.0.0.1", "x": ["y"]}}),
        );
        assert_eq!(shown, json!({"tier": "web", "door": MASK, "db": {"at": MASK, "x": [MASK]}}));
        assert!(String::from_iter(notes).contains("secrets: db, door. Name those"));
    }

    #[test]
    fn secrets_are_found_by_name_or_form_and_then_everywhere_and_are_never_kept() {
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
    fn all_else_can_be_kept_as_it_is() {
        let plain = json!({
            "bypass": "a", "mapping": "b", "cache_key": "c", "version": "1.12.0",
            "reset_password": true, "token": "", "password": ENCRYPTED, "note": "\u{1b}[1m $encrypted$",
        });
        assert_eq!(redacted(&plain), (plain, 0));
    }
}

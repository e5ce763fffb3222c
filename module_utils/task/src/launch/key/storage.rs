//! Idempotency keys: the names that hold one, and putting it into a launch request.

use bide_controller::api::{LaunchBody, LaunchConfig, LaunchValues, Object, Prompt, TemplateKind};
use bide_json::Dict;
use bide_protocol::{choices, message};
use ring::digest::{SHA256, digest};
use serde::Deserialize;

use crate::launch::error::LaunchError;
use crate::launch::labels::{Owner, names};
use crate::session::Context;

pub const VARIABLE: &str = "bide_idempotency_key";
const DIGEST_BYTES: usize = 16;
const MAX_KEY: usize = 255;
/// How much of a key its label shows, for people to find the run by.
const MAX_SHOWN: usize = 48;

choices! {
    /// What to do when every run with the key has failed.
    pub enum OnFailedKey { Attach = "attach", Launch = "launch" }
}

/// Who chose a key. The GitHub action makes one for each step, unasked, so its key must not stop a launch.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyOrigin {
    #[default]
    User,
    /// The action, in a CI run's first attempt. No run can have the key yet, and no other task competes for it.
    FirstAttempt,
    /// The action, in a later attempt.
    Rerun,
}

pub struct IdempotencyKey {
    pub(super) text: String,
    /// Starts the name of each label that holds the key.
    pub(super) label_prefix: String,
    /// The labels that held it in earlier releases.
    pub(super) old_labels: [String; 2],
    pub(super) on_failed: OnFailedKey,
    pub origin: KeyOrigin,
    pub(super) owner: Owner,
    pub(super) takes_labels: bool,
    pub(super) takes_variable: bool,
    /// The survey asks for the variable, so it is sent even beside a label.
    pub(super) is_asked_for: bool,
}

impl IdempotencyKey {
    /// Refuses a key that the controller would not store as it is.
    pub fn validate(text: &str, given: &Dict) -> Result<(), LaunchError> {
        let fault = if text.is_empty() {
            "is empty. Leave the option out to launch without a key".to_owned()
        } else if text.trim() != text || text.chars().any(char::is_control) {
            "starts or ends with a space, or holds a control character".to_owned()
        } else if text.chars().count() > MAX_KEY {
            format!("is longer than {MAX_KEY} characters")
        } else if given.get(VARIABLE).is_some_and(|other| other != text) {
            format!("differs from {VARIABLE} in extra_vars. Give the option alone")
        } else {
            return Ok(());
        };
        Err(LaunchError::Invalid(message!("<idempotency_key> {}.", fault)))
    }

    pub fn new(
        text: &str,
        on_failed: OnFailedKey,
        origin: KeyOrigin,
        kind: TemplateKind,
        template: &Object,
        config: &LaunchConfig,
    ) -> Self {
        let question = config.question(VARIABLE);
        // The answer to a password question cannot be read back.
        let is_asked_for = question.is_some_and(|question| !question.is_secret());
        let digest = digest_of(text);
        Self {
            text: text.to_owned(),
            label_prefix: format!("{}{}.{digest}.", names::KEY, shown(text)),
            old_labels: [
                format!("{}{text}", names::OLD_KEY),
                format!("{}{digest}", names::OLD_DIGEST),
            ],
            on_failed,
            origin,
            owner: Owner::of(kind, template),
            takes_labels: config.asks(Prompt::LABELS),
            takes_variable: is_asked_for || question.is_none() && config.asks(Prompt::VARIABLES),
            is_asked_for,
        }
    }

    /// The names of the variable and of those labels on `run` that hold the key.
    pub fn key_names<'a>(&self, run: &'a LaunchValues) -> Vec<&'a str> {
        let names = run.labels.iter().flat_map(|it| &it.results).map(|label| label.name.as_str());
        let holds_key = |name: &&str| {
            name.starts_with(&self.label_prefix) || self.old_labels.iter().any(|old| old == name)
        };
        names.filter(holds_key).chain([VARIABLE]).collect()
    }

    /// Whether only a user who may make a label can store the key.
    pub fn needs_label(&self) -> bool {
        !self.takes_variable
    }

    /// Whether the template prompts for anything that can hold the key.
    pub(super) fn has_place(&self) -> bool {
        self.takes_labels || self.takes_variable
    }

    /// Whether the key may be on another task's run, and so must be searched for and claimed.
    pub fn is_contested(&self) -> bool {
        match self.origin {
            KeyOrigin::User => true,
            KeyOrigin::FirstAttempt => false,
            KeyOrigin::Rerun => self.has_place(),
        }
    }

    /// Puts the key into a launch request, and says whether it has. `label` is this task's, if its user may make one.
    pub(super) fn put_into(
        &self,
        cx: Context<'_>,
        label: Option<u64>,
        body: &mut LaunchBody,
    ) -> Result<bool, LaunchError> {
        let label = label.filter(|_| self.takes_labels);
        if label.is_none() && !self.takes_variable {
            return self.go_without(cx).map(|()| false);
        }
        if let Some(id) = label {
            body.add_label(id);
        }
        if label.is_none() || self.is_asked_for {
            body.add_variables(Dict::from_iter([(VARIABLE.to_owned(), self.text.as_str())]));
        }
        Ok(true)
    }

    /// A key that cannot be stored refuses the launch, unless it is the action's.
    pub(super) fn go_without(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        let resource = self.owner.kind.resource();
        if self.origin != KeyOrigin::User {
            cx.warn(format!(
                "A rerun of this CI job launches again, because the {resource} has no place for an idempotency key. \
                 Turn on its prompt for variables, or set `on_rerun: launch` to silence this."
            ));
            return Ok(());
        }
        let why = match self.takes_labels {
            true => "does not prompt for variables, and this user may not make a label",
            false => "prompts for neither labels nor variables",
        };
        let error = message!(
            "Cannot store `idempotency_key`: the {} {}. Turn on its prompt for variables, or add \
             the survey question {}",
            resource,
            why,
            VARIABLE
        );
        Err(LaunchError::NotAccepted { resource, errors: vec![error] })
    }
}

/// The start of a key, in characters that every controller takes in a name. Stored labels depend on it.
fn shown(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' };
    text.chars().take(MAX_SHOWN).map(plain).collect()
}

/// 32 hex digits.
pub fn digest_of(text: &str) -> String {
    let hash = digest(&SHA256, text.as_bytes());
    hash.as_ref().iter().take(DIGEST_BYTES).map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {

    use super::*;

    /// Controllers store it, so it may never change.
    #[test]
    fn the_digest_is_the_first_half_of_sha_256() {
        assert_eq!(digest_of("abc"), "ba7816bf8f01cfea414140de5dae2223");
    }
}

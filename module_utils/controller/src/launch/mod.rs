//! The one way to start a run of any kind.
//!
//! ```text
//! request ── resolve ──> Resolved ── rehearse ──> the earlier run with its key, if any
//!                           │
//!                         launch ─┬─ an earlier run has the key ──────────> Launched (attached)
//!                                 ├─ another task holds the key's claim ──> Launched (attached), to its run
//!                                 ├─ the controller answers ──────────────> Launched (started)
//!                                 └─ the answer is lost ─┬─ one run fits ─> Launched (adopted)
//!                                                        └─ otherwise ────> LaunchError::Unknown
//! ```
//!
//! Resolving and rehearsing only read. [`PreparedLaunch::launch`] takes `self`, so it cannot be called twice.

mod ad_hoc;
mod bulk;
mod check;
mod config;
mod credentials;
mod error;
mod expected;
mod ignored;
mod key;
mod prompt_propagation;
mod recovery;
mod relaunch;
mod requirements;
mod rows;
mod survey;
mod template;
mod updates;
mod values;
mod variables;

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::ad_hoc::AdHocCommand;
pub use self::bulk::{BulkJob, BulkLaunch};
pub use self::credentials::Passwords;
pub use self::error::LaunchError;
use self::expected::Expected;
pub use self::ignored::OnIgnored;
pub use self::key::OnFailedKey;
use self::key::{Claim, IdempotencyKey, KeyDecision};
use self::recovery::RunSearch;
pub use self::relaunch::Relaunch;
use self::requirements::Requirement;
pub use self::template::{Names, TemplateKind, TemplateLaunch};
pub use self::updates::{InventorySourceUpdate, ProjectUpdate};
pub use self::values::Values;
use crate::api::{Endpoint, Run, RunKind, RunRef};
use crate::{Client, Error, Event, Refusal, RunView, WriteResult};

const READ_BACK_TIME: Duration = Duration::from_secs(5);

/// A launch whose names are resolved and whose values are checked.
pub struct PreparedLaunch {
    /// What is launched, as in "job template 'Deploy'".
    subject: String,
    /// How awx.awx words a failure, as in "launch job".
    action: &'static str,
    endpoint: Endpoint,
    body: Map<String, Value>,
    /// Why the controller is going to say no. It still gets the last word, for playbooks read its answer.
    preflight_errors: Vec<String>,
    requirements: Vec<Requirement>,
    /// The values that the user agreed to go without.
    ignored_fields: Vec<String>,
    search: RunSearch,
    key: Option<IdempotencyKey>,
}

#[derive(Clone, Debug)]
pub struct Launched {
    pub run: Run,
    pub origin: Origin,
    /// Values that the run goes without: with [`OnIgnored::Warn`], or because the template changed after the check.
    pub ignored_fields: Vec<String>,
}

impl Launched {
    fn found(run: Run, origin: Origin) -> Self {
        Self { run, origin, ignored_fields: Vec::new() }
    }
}

/// How a task came by its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The controller answered the launch with it.
    Started,
    /// The answer was lost, and this is the only run that fits.
    Adopted { by_key: bool },
    /// Another launch with the same idempotency key started it.
    Attached,
}

impl Origin {
    /// Whether the run is surely the task's own, and so may be canceled without asking.
    pub fn is_certain(self) -> bool {
        self != Self::Adopted { by_key: false }
    }
}

impl PreparedLaunch {
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// All of a launch but its writes. Returns the run that it would attach to.
    pub fn dry_run(self, client: &Client) -> Result<Option<Run>, LaunchError> {
        if let Some(key) = &self.key
            && let KeyDecision::Attach(run) = key.decide(client, &self.search.expected)?
        {
            return Ok(Some(*run));
        }
        let findings = requirements::check(client, &self.requirements)?;
        let errors = [self.preflight_errors, findings.unmet].concat();
        if !errors.is_empty() {
            return Err(LaunchError::Preflight { subject: self.subject, errors });
        }
        findings.unknown.into_iter().for_each(|warning| client.warn(warning));
        Ok(None)
    }

    /// Starts the run, at most once. After any error but [`LaunchError::Unknown`], this task started none.
    pub fn launch(mut self, client: &Client) -> Result<Launched, LaunchError> {
        let mut body = std::mem::take(&mut self.body);
        let Some(key) = &self.key else {
            return Ok(self.announce(client, self.send(client, body, None, None)?));
        };
        let attached = |run| Ok(self.announce(client, Launched::found(run, Origin::Attached)));
        let (high_water_id, expected) = (self.search.high_water_id(client)?, &self.search.expected);
        let last_failed = match key.decide(client, expected)? {
            KeyDecision::Attach(run) => return attached(*run),
            KeyDecision::Launch { last_failed } => last_failed,
        };
        let newest = high_water_id.unwrap_or_default();
        let mut claim = Claim::prepare(client, key, expected, last_failed, newest, &mut body)?;
        if let Some(run) = claim.acquire(client)? {
            return attached(run);
        }
        let sent = self.send(client, body, high_water_id, Some(&mut claim));
        if matches!(sent, Err(LaunchError::Refused { .. })) {
            claim.release(client);
        }
        let launched = self.announce(client, sent?);
        if launched.origin != Origin::Attached {
            claim.warn_of_twins(client, &launched.run);
        }
        Ok(launched)
    }

    fn announce(&self, client: &Client, mut launched: Launched) -> Launched {
        let run = RunView::new(&launched.run, &client.links());
        let is_attached = launched.origin == Origin::Attached;
        client.observer().event(if is_attached {
            Event::Attached(run)
        } else {
            Event::Launched(run)
        });
        launched.ignored_fields.extend(self.ignored_fields.iter().cloned());
        launched
    }

    fn send(
        &self,
        client: &Client,
        body: Map<String, Value>,
        mut high_water_id: Option<u64>,
        mut claim: Option<&mut Claim>,
    ) -> Result<Launched, LaunchError> {
        let prepare = || {
            let competing = self.catch_up(client, &mut high_water_id, claim.as_deref_mut());
            Ok(competing.transpose().map_or(Continue(()), Break))
        };
        let cause = match client.post_after(&self.endpoint, body.into(), prepare) {
            Ok(Break(competing)) => return Ok(Launched::found(competing?, Origin::Attached)),
            Ok(Continue(WriteResult::Done(answer))) => match run_in(client, &answer) {
                Ok(run) => return Ok(started(client, run, &answer)),
                Err(cause) => cause,
            },
            Ok(Continue(WriteResult::InDoubt(cause))) => cause,
            Err(Error::Refused(refusal)) => return Err(self.explain(client, refusal)),
            Err(error) => return Err(error.into()),
        };
        let run = self.search.recover(client, high_water_id, self.key.as_ref(), &cause)?;
        Ok(Launched::found(run, Origin::Adopted { by_key: self.key.is_some() }))
    }

    /// Moves `high_water_id` to the newest run, before each attempt. What started while we searched or were turned
    /// away is not ours to adopt, but it may have our key: then it is returned.
    fn catch_up(
        &self,
        client: &Client,
        high_water_id: &mut Option<u64>,
        claim: Option<&mut Claim>,
    ) -> Result<Option<Run>, LaunchError> {
        let before = std::mem::replace(high_water_id, self.search.high_water_id(client)?);
        let Some(claim) = claim else { return Ok(None) };
        if before != *high_water_id
            && let Some(run) = claim.competing_run(client)?
        {
            return Ok(Some(run));
        }
        claim.renew(client)
    }

    /// The controller's 403 does not say which role is missing.
    fn explain(&self, client: &Client, refusal: Refusal) -> LaunchError {
        let mut preflight_errors = self.preflight_errors.clone();
        if let Ok(findings) = client.glance(|| requirements::check(client, &self.requirements)) {
            preflight_errors.extend(findings.unmet);
        }
        LaunchError::Refused { action: self.action, refusal: Box::new(refusal), preflight_errors }
    }
}

/// The run that an answer describes, or at least names.
fn run_in(client: &Client, answer: &Value) -> Result<Run, String> {
    #[derive(Deserialize)]
    struct Name {
        id: u64,
        #[serde(rename = "type")]
        kind: RunKind,
    }
    if let Ok(run) = <Run as Deserialize>::deserialize(answer) {
        return Ok(run);
    }
    let Name { id, kind } =
        Name::deserialize(answer).map_err(|_| "the answer does not describe a run")?;
    let named = RunRef { kind, id };
    let run = client.regardless(READ_BACK_TIME, || client.run(named));
    run.map_err(|_| format!("the answer names {named}, which could not be read"))
}

fn started(client: &Client, run: Run, answer: &Value) -> Launched {
    let ignored = answer.get("ignored_fields").and_then(Value::as_object);
    // Names only: the values may be secret.
    let names = |(field, value): (&String, &Value)| match value.as_object() {
        Some(inner) => inner.keys().map(|name| format!("{field}.{name}")).collect(),
        None => vec![field.clone()],
    };
    let ignored_fields: Vec<_> = ignored.into_iter().flatten().flat_map(names).collect();
    if !ignored_fields.is_empty() {
        client.warn(format!(
            "The controller started {} without {}: the template no longer prompts for that.",
            run.reference(),
            ignored_fields.join(", ")
        ));
    }
    Launched { run, origin: Origin::Started, ignored_fields }
}

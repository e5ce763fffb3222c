//! The one way to start a run of any kind.
//!
//! ```text
//! request ── resolve ──> Resolved ── rehearse ──> the earlier run with its key, if any
//!                           │
//!                         launch ─┬─ an earlier run has the key ──────────> Launched (attached)
//!                                 ├─ the controller answers ──────────────> Launched (started)
//!                                 └─ the answer is lost ─┬─ one run fits ─> Launched (adopted)
//!                                                        └─ otherwise ────> LaunchError::Unknown
//! ```
//!
//! Resolving and rehearsing only read. [`Resolved::launch`] takes `self`, so it cannot be called twice.

mod ad_hoc;
mod bulk;
mod check;
mod credentials;
mod error;
mod expected;
mod form;
mod key;
mod reach;
mod recovery;
mod relaunch;
mod survey;
mod template;
mod updates;
mod values;
mod variables;

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::ad_hoc::AdHocCommand;
pub use self::bulk::{BulkJob, BulkLaunch};
pub use self::credentials::Passwords;
pub use self::error::LaunchError;
use self::expected::Expected;
use self::key::Key;
use self::recovery::Trace;
pub use self::relaunch::Relaunch;
pub use self::template::{Names, TemplateKind, TemplateLaunch};
pub use self::updates::{InventorySourceUpdate, ProjectUpdate};
pub use self::values::Values;
use crate::api::{Endpoint, Run, RunKind, RunRef};
use crate::{Client, Error, Event, RunView, Written};

const READ_BACK_TIME: Duration = Duration::from_secs(5);

/// A launch whose names are resolved and whose values are checked.
pub struct Resolved {
    /// What is launched, as in "job template 'Deploy'".
    subject: String,
    /// How awx.awx words a failure, as in "launch job".
    action: &'static str,
    endpoint: Endpoint,
    body: Map<String, Value>,
    /// Why the controller is going to say no. It still gets the last word, for playbooks read its answer.
    foreseen: Vec<String>,
    trace: Trace,
    key: Option<Key>,
}

#[derive(Clone, Debug)]
pub struct Launched {
    pub run: Run,
    pub origin: Origin,
    /// Values that the controller dropped after all, because the template changed after the check.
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
    /// An earlier launch with the same idempotency key started it.
    Attached,
}

impl Origin {
    /// Whether the run is surely the task's own, and so may be canceled without asking.
    pub fn is_certain(self) -> bool {
        self != Self::Adopted { by_key: false }
    }
}

impl Resolved {
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// All of a launch but its writes. Returns the run that it would attach to.
    pub fn rehearse(self, client: &Client) -> Result<Option<Run>, LaunchError> {
        let earlier = self.earlier_run(client, 0)?;
        if earlier.is_none() && !self.foreseen.is_empty() {
            return Err(LaunchError::Foreseen { subject: self.subject, errors: self.foreseen });
        }
        Ok(earlier)
    }

    /// Starts the run, at most once. After any error but [`LaunchError::Unknown`], none was started.
    pub fn launch(self, client: &Client) -> Result<Launched, LaunchError> {
        let launched = self.attach_or_send(client)?;
        client.observer().event(Event::Launched(RunView::new(&launched.run, &client.links())));
        Ok(launched)
    }

    fn attach_or_send(mut self, client: &Client) -> Result<Launched, LaunchError> {
        let mut mark = None;
        if let Some(key) = &self.key {
            mark = self.trace.mark(client)?;
            if let Some(run) = self.earlier_run(client, 0)? {
                return Ok(Launched::found(run, Origin::Attached));
            }
            key.put_into(client, &mut self.body)?;
        }
        let body = Value::Object(std::mem::take(&mut self.body));
        let cause = match client
            .post_after(&self.endpoint, body, || self.catch_up(client, &mut mark))
        {
            Ok(Break(earlier)) => return Ok(Launched::found(earlier?, Origin::Attached)),
            Ok(Continue(Written::Done(answer))) => match run_in(client, &answer) {
                Ok(run) => return Ok(started(client, run, &answer)),
                Err(cause) => cause,
            },
            Ok(Continue(Written::InDoubt(cause))) => cause,
            Err(Error::Refused(refusal)) => {
                let Self { action, foreseen, .. } = self;
                return Err(LaunchError::Refused { action, refusal: Box::new(refusal), foreseen });
            }
            Err(error) => return Err(error.into()),
        };
        let run = self.trace.recover(client, mark, self.key.as_ref(), &cause)?;
        Ok(Launched::found(run, Origin::Adopted { by_key: self.key.is_some() }))
    }

    /// Moves `mark` to the newest run, before each attempt. What started while we searched or were turned
    /// away is not ours to adopt, but it may have our key.
    fn catch_up(
        &self,
        client: &Client,
        mark: &mut Option<u64>,
    ) -> Result<ControlFlow<Result<Run, LaunchError>>, Error> {
        let before = std::mem::replace(mark, self.trace.mark(client)?);
        if before == *mark {
            return Ok(Continue(()));
        }
        let earlier = self.earlier_run(client, before.unwrap_or_default());
        Ok(earlier.transpose().map_or(Continue(()), Break))
    }

    fn earlier_run(&self, client: &Client, after: u64) -> Result<Option<Run>, LaunchError> {
        let Some(key) = &self.key else { return Ok(None) };
        key.earlier_run(client, &self.trace.expected, after)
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

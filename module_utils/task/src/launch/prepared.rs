//! A launch that is ready to send, and sending it at most once.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use bide_controller::api::{LaunchAnswer, LaunchBody, Run, Start};
use bide_controller::{Error, Refusal, WriteResult};
use bide_protocol::Message;

use super::error::LaunchError;
use super::key::{Claim, IdempotencyKey, KeyDecision};
use super::recovery::RunSearch;
use super::requirements;
use super::requirements::Requirement;
use crate::cancel::Ownership;
use crate::plan::Draft;
use crate::result::{Event, RunView};
use crate::session::Context;

const READ_BACK_TIME: Duration = Duration::from_secs(5);

/// A launch whose names are resolved and whose values are checked.
pub struct PreparedLaunch {
    /// What is launched, as in "job template 'Deploy'".
    pub(crate) subject: String,
    /// How awx.awx words a failure, as in "launch job".
    pub(crate) action: &'static str,
    pub(crate) start: Start,
    pub(crate) body: LaunchBody,
    /// Why the controller will refuse. The launch is sent anyway, because playbooks read the answer.
    pub(crate) preflight_errors: Vec<Message>,
    pub(crate) requirements: Vec<Requirement>,
    /// The values that the user agreed to go without.
    pub(crate) ignored_fields: Vec<String>,
    pub(crate) search: RunSearch,
    pub(crate) key: Option<IdempotencyKey>,
    /// What it would start, for checking that.
    pub(crate) draft: Option<Draft>,
    /// Why its values are refused. It is told together with the findings.
    pub(crate) refusal: Option<LaunchError>,
}

#[derive(Clone, Debug)]
pub struct Launched {
    pub run: Run,
    pub origin: Origin,
    /// Values that the run goes without: with [`OnIgnored::Warn`], or because the template changed after the check.
    pub ignored_fields: Vec<String>,
    /// The run that this one resumes, where it does not say so itself.
    pub resumed_from: Option<u64>,
    /// Those of them that the check before the launch did not foresee.
    pub dropped: Vec<String>,
}

impl Launched {
    fn found(run: Run, origin: Origin) -> Self {
        Self { run, origin, ignored_fields: Vec::new(), dropped: Vec::new(), resumed_from: None }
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
    pub fn ownership(self) -> Ownership {
        match self {
            Self::Started | Self::Adopted { by_key: true } => Ownership::Certain,
            Self::Adopted { by_key: false } => Ownership::Presumed,
            Self::Attached => Ownership::Attached,
        }
    }
}

/// Whether all of these runs are certainly the task's own.
pub(crate) fn ownership<'a>(started: impl IntoIterator<Item = &'a Launched>) -> Ownership {
    let mut all = started.into_iter().map(|launched| launched.origin.ownership());
    all.find(|it| *it != Ownership::Certain).unwrap_or(Ownership::Certain)
}

impl PreparedLaunch {
    /// A launch with no body, no key and nothing to check.
    pub(crate) fn new(
        subject: String,
        action: &'static str,
        start: Start,
        search: RunSearch,
    ) -> Self {
        let (preflight_errors, requirements, ignored_fields) = Default::default();
        Self {
            subject,
            action,
            start,
            body: LaunchBody::default(),
            preflight_errors,
            requirements,
            ignored_fields,
            search,
            key: None,
            draft: None,
            refusal: None,
        }
    }

    /// The run that it would attach to.
    pub(crate) fn earlier_run(&self, cx: Context<'_>) -> Result<Option<Launched>, LaunchError> {
        Ok(
            match self.key.as_ref().map(|key| key.decide(cx, &self.search.expected)).transpose()? {
                Some(KeyDecision::Attach { run, resumed_from }) => {
                    Some(Launched { resumed_from, ..Launched::found(*run, Origin::Attached) })
                }
                Some(KeyDecision::Launch { .. }) | None => None,
            },
        )
    }

    /// All of a launch but its writes. Returns the run that it would attach to.
    pub(crate) fn dry_run(self, cx: Context<'_>) -> Result<Option<Run>, LaunchError> {
        if let Some(earlier) = self.earlier_run(cx)? {
            return Ok(Some(earlier.run));
        }
        let checked = requirements::check(cx, &self.requirements)?;
        let errors = [self.preflight_errors, checked.unmet].concat();
        if !errors.is_empty() {
            return Err(LaunchError::Preflight { subject: self.subject, errors });
        }
        checked.unknown.into_iter().for_each(|warning| cx.warn(warning));
        Ok(None)
    }

    /// Starts the run, at most once. After any error but [`LaunchError::Unknown`], this task started none.
    pub(crate) fn launch(mut self, cx: Context<'_>) -> Result<Launched, LaunchError> {
        let body = std::mem::take(&mut self.body);
        let Some(key) = &self.key else {
            return Ok(self.announce(cx, self.send(cx, body, None, None, |_| Ok(None))?));
        };
        let high_water_id = if key.is_contested() { self.search.high_water_id(cx)? } else { None };
        let expected = &self.search.expected;
        let last_failed = match key.decide(cx, expected)? {
            KeyDecision::Attach { run, resumed_from } => {
                let attached = Launched { resumed_from, ..Launched::found(*run, Origin::Attached) };
                return Ok(self.announce(cx, attached));
            }
            KeyDecision::Launch { last_failed } => last_failed,
        };
        let mut claim = Claim::new(key, expected, last_failed, high_water_id.unwrap_or_default());
        let sent = self.send_claimed(cx, body, high_water_id, &mut claim);
        if !matches!(sent, Ok(_) | Err(LaunchError::Unknown { was_sent: true, .. })) {
            claim.release(cx);
        }
        let launched = self.announce(cx, sent?);
        if launched.origin != Origin::Attached {
            claim.finish(cx, &launched.run);
        }
        Ok(launched)
    }

    fn send_claimed(
        &self,
        cx: Context<'_>,
        mut body: LaunchBody,
        high_water_id: Option<u64>,
        claim: &mut Claim<'_>,
    ) -> Result<Launched, LaunchError> {
        if let Some(run) = claim.acquire(cx)? {
            return Ok(Launched::found(run, Origin::Attached));
        }
        let key = if claim.store(cx, &mut body)? { self.key.as_ref() } else { None };
        self.send(cx, body, key, high_water_id, |has_new_runs| claim.renew(cx, has_new_runs))
    }

    /// A launch without a key, which `check` may call off before each attempt.
    pub(crate) fn launch_if(
        mut self,
        cx: Context<'_>,
        mut check: impl FnMut() -> Result<(), LaunchError>,
    ) -> Result<Launched, LaunchError> {
        let body = std::mem::take(&mut self.body);
        Ok(self.announce(cx, self.send(cx, body, None, None, |_| check().map(|()| None))?))
    }

    pub(crate) fn announce(&self, cx: Context<'_>, mut launched: Launched) -> Launched {
        let run = RunView::new(&launched.run, &cx.client.links());
        let is_attached = launched.origin == Origin::Attached;
        cx.emit(if is_attached { Event::Attached(run) } else { Event::Launched(run) });
        launched.ignored_fields.extend(self.ignored_fields.iter().cloned());
        launched
    }

    /// `competing_run` is asked before each attempt, and is told whether runs have appeared since the last one.
    /// A run that started before the attempt cannot be adopted.
    fn send(
        &self,
        cx: Context<'_>,
        body: LaunchBody,
        key: Option<&IdempotencyKey>,
        mut high_water_id: Option<u64>,
        mut competing_run: impl FnMut(bool) -> Result<Option<Run>, LaunchError>,
    ) -> Result<Launched, LaunchError> {
        let prepare = || {
            let competing = self
                .search
                .high_water_id(cx)
                .map_err(LaunchError::from)
                .and_then(|id| competing_run(std::mem::replace(&mut high_water_id, id) != id));
            Ok(competing.transpose().map_or(Continue(()), Break))
        };
        let cause = match cx.client.post_after(&self.start.endpoint(), body.into(), prepare) {
            Ok(Break(competing)) => return Ok(Launched::found(competing?, Origin::Attached)),
            Ok(Continue(WriteResult::Done(answer))) => match started(cx, &LaunchAnswer(answer)) {
                Ok(launched) => return Ok(launched),
                Err(cause) => cause,
            },
            Ok(Continue(WriteResult::InDoubt(cause))) => cause,
            Err(Error::Refused(refusal)) => return Err(self.explain(cx, refusal)),
            Err(error) => return Err(error.into()),
        };
        let run = self.search.recover(cx, high_water_id, key, &cause)?;
        Ok(Launched::found(run, Origin::Adopted { by_key: key.is_some() }))
    }

    /// The controller's 403 does not say which role is missing.
    fn explain(&self, cx: Context<'_>, refusal: Refusal) -> LaunchError {
        let mut preflight_errors = self.preflight_errors.clone();
        if let Ok(checked) = requirements::check(cx.for_progress(), &self.requirements) {
            preflight_errors.extend(checked.unmet);
        }
        LaunchError::Refused { action: self.action, refusal: Box::new(refusal), preflight_errors }
    }
}

/// The run that an answer describes, or at least names.
fn run_in(cx: Context<'_>, answer: &LaunchAnswer) -> Result<Run, String> {
    if let Some(run) = answer.run() {
        return Ok(run);
    }
    let named = answer.reference().ok_or("the answer does not describe a run")?;
    let run = cx.for_read_back(READ_BACK_TIME).client.run(named);
    run.map_err(|_| format!("the answer names {named}, which could not be read"))
}

fn started(cx: Context<'_>, answer: &LaunchAnswer) -> Result<Launched, String> {
    let (run, dropped) = (run_in(cx, answer)?, answer.ignored_fields());
    Ok(Launched {
        ignored_fields: dropped.clone(),
        dropped,
        ..Launched::found(run, Origin::Started)
    })
}

//! Sending one request until it has an answer: what is tried again, and for how long.

use std::ops::ControlFlow;
use std::time::Duration;

use bide_polling::Deadline;
use bide_transport::{BodyLimit, Fault, FaultKind, Method, Request, Response};
use bide_yaml::{MAX_VALUES, has_too_many_values};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::budget::LAST_READ_TIME;
use super::session::Client;
use crate::error::{Error, Refusal};

/// A host that has never answered is more likely mistyped than restarting.
const FIRST_CONTACT_TIME: Duration = Duration::from_secs(30);
/// A restarting gateway turns good credentials away for a moment; more tries could lock an account.
const TRIES_WITH_REJECTED_CREDENTIALS: u32 = 4;

/// Whose credentials a request carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Those of the present login, which is renewed if they stop working.
    LoggedIn,
    /// Those already on the request.
    AsGiven,
}

/// Why one attempt gave no result.
pub(super) enum AttemptError {
    Transient {
        cause: String,
        retry_after: Option<Duration>,
        maybe_acted_on: bool,
    },
    /// A 404 that is not the controller's own: an unknown path, or an ingress with nothing behind it yet.
    UnknownPath(String),
    /// A 403 from something in front of the controller, which says nothing about the user's roles.
    Blocked {
        cause: String,
        /// A web application firewall may block the answer to a request that it let through.
        maybe_acted_on: bool,
    },
    /// A 401.
    Unauthorized,
    Final(Error),
}

impl AttemptError {
    pub(super) fn transient(cause: String) -> Self {
        Self::Transient { cause, retry_after: None, maybe_acted_on: true }
    }
}

/// How one request has fared so far.
struct Tries {
    began: Duration,
    failures: u32,
    /// The failures that were a 401.
    rejections: u32,
}

/// What became of a write that the controller did not refuse.
#[derive(Clone, Debug)]
pub enum WriteResult {
    /// With the answer's body, or null if it has none.
    Done(Value),
    /// The answer was lost, for this reason. The write may have taken effect, or may yet.
    InDoubt(String),
}

pub(super) fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    // serde's own message may quote the body, which may echo a secret.
    serde_json::from_slice(body).map_err(|error| match error.classify() {
        serde_json::error::Category::Data => "JSON of an unexpected shape".to_owned(),
        _ => "something that is not JSON".to_owned(),
    })
}

impl Client<'_> {
    pub(super) fn read<T>(
        &self,
        request: Request,
        parse: impl Fn(Response) -> Result<T, String>,
    ) -> Result<T, Error> {
        let access = Access::LoggedIn;
        self.retry(&self.path_of(&request), access, || self.read_once(&request, &parse))
    }

    pub(super) fn read_once<T>(
        &self,
        request: &Request,
        parse: impl Fn(Response) -> Result<T, String>,
    ) -> Result<T, AttemptError> {
        let response = self.attempt(request, Access::LoggedIn)?;
        let is_json = matches!(request.limit, BodyLimit::Whole(_));
        if is_json && has_too_many_values(&response.body) {
            return Err(AttemptError::Final(Error::TooLarge(format!(
                "{}: The answer has more than {MAX_VALUES} list items and dict entries, which is the limit. \
                 The usual cause is very large artifacts.",
                self.path_of(request)
            ))));
        }
        let parsed = parse(response)
            .map_err(|what| AttemptError::transient(self.unexpected(request, &what)))?;
        self.note_good_answer(Access::LoggedIn);
        Ok(parsed)
    }

    pub(super) fn write<S>(
        &self,
        request: Request,
        mut prepare: impl FnMut() -> Result<ControlFlow<S>, Error>,
    ) -> Result<ControlFlow<S, WriteResult>, Error> {
        let access = Access::LoggedIn;
        self.retry(&self.path_of(&request), access, || {
            if let ControlFlow::Break(reason) = prepare().map_err(AttemptError::Final)? {
                return Ok(ControlFlow::Break(reason));
            }
            if self.is_interrupted() {
                return Err(AttemptError::Final(Error::Interrupted));
            }
            if !self.may_start_write() {
                return Err(AttemptError::Final(Error::OutOfTime));
            }
            let answer = self.attempt(&request, access);
            if self.budget.is_essential {
                self.session.busy_until.set(self.session.clock.now());
            }
            let written = match answer {
                Ok(response) if response.body.is_empty() && response.status != 200 => {
                    Ok(WriteResult::Done(Value::Null))
                }
                Ok(response) => Ok(match parse_json(&response.body) {
                    Ok(body) => WriteResult::Done(body),
                    Err(what) => WriteResult::InDoubt(self.unexpected(&request, &what)),
                }),
                Err(
                    AttemptError::Transient { cause, maybe_acted_on: true, .. }
                    | AttemptError::Blocked { cause, maybe_acted_on: true },
                ) => Ok(WriteResult::InDoubt(cause)),
                Err(error) => Err(error),
            };
            if matches!(written, Ok(WriteResult::InDoubt(_))) {
                self.session.has_faulted.set(true);
            }
            written.map(ControlFlow::Continue)
        })
    }

    /// The one retry loop.
    pub(super) fn retry<T>(
        &self,
        path: &str,
        access: Access,
        mut attempt: impl FnMut() -> Result<T, AttemptError>,
    ) -> Result<T, Error> {
        let mut tries = Tries { began: self.session.clock.now(), failures: 0, rejections: 0 };
        loop {
            if self.is_interrupted() {
                return Err(Error::Interrupted);
            }
            if self.cut_off().has_passed(self.session.clock.now()) {
                return Err(Error::OutOfTime);
            }
            match attempt() {
                Ok(result) => return Ok(result),
                Err(error) => self.back_off(error, path, access, &mut tries)?,
            }
        }
    }

    /// Pauses before the next attempt, or gives up. It is not generic, so it is compiled once.
    fn back_off(
        &self,
        error: AttemptError,
        path: &str,
        access: Access,
        tries: &mut Tries,
    ) -> Result<(), Error> {
        let budget = self.budget;
        let (cause, retry_after) = match error {
            AttemptError::Final(error) => return Err(error),
            AttemptError::Transient { cause, retry_after, .. } => (cause, retry_after),
            AttemptError::UnknownPath(cause) | AttemptError::Blocked { cause, .. } => (cause, None),
            AttemptError::Unauthorized if access == Access::LoggedIn && self.replace_token()? => {
                return Ok(());
            }
            AttemptError::Unauthorized => {
                tries.rejections += 1;
                let worked_before =
                    access == Access::LoggedIn && self.session.has_authenticated.get();
                if !worked_before || tries.rejections >= TRIES_WITH_REJECTED_CREDENTIALS {
                    return Err(Error::Unauthorized {
                        path: path.to_owned(),
                        credentials: self.session.settings.credentials.clone(),
                    });
                }
                (format!("{path} rejected the credentials (HTTP 401)"), None)
            }
        };
        tries.failures += 1;
        self.session.is_failing.set(true);
        let now = self.session.clock.now();
        if self.is_interrupted() {
            return Err(Error::Interrupted);
        }
        // One failure that runs into the deadline says that time is up, not that the controller is gone.
        if tries.failures == 1 && budget.deadline.has_passed(now) {
            return Err(Error::OutOfTime);
        }
        let left = Deadline::at(tries.began)
            .plus(self.retry_limit())
            .min(budget.retry_until)
            .remaining(now);
        let is_out_of_tries =
            self.session.settings.max_retries.is_some_and(|most| tries.failures > most);
        // A maintenance page asks for an hour however short the restart, so a task that is under way
        // waits as long as it can and tries once more.
        let is_under_way = budget.is_essential && self.session.has_answered.get();
        let is_put_off = !is_under_way && retry_after.is_some_and(|asked| asked > left);
        if left.is_zero() || is_out_of_tries || is_put_off {
            return Err(self.give_up(&cause, now.saturating_sub(tries.began), retry_after));
        }
        let jitter = self.session.clock.jitter();
        let throttled = self.session.load.get().throttle_pause(jitter);
        let delay = self.session.settings.backoff.delay(tries.failures, jitter);
        let delay = delay.max(retry_after.unwrap_or(throttled)).min(left);
        self.session.has_faulted.set(true);
        self.session.observer.on_retry(cause, delay);
        self.pause(delay);
        Ok(())
    }

    /// Sends once, and passes on only a 2xx.
    pub(super) fn attempt(
        &self,
        request: &Request,
        access: Access,
    ) -> Result<Response, AttemptError> {
        let mut request = request.clone();
        if access == Access::LoggedIn {
            request.authorization = self.session.login.borrow().authorization();
        }
        let sent = self.session.clock.now();
        let budget = self.budget;
        let is_essential_write =
            request.method != Method::Get && budget.is_essential && access == Access::LoggedIn;
        request.timeout = self.session.request_timeout();
        if !is_essential_write {
            request.timeout = request.timeout.min(self.cut_off().remaining(sent));
        }
        let answer = self.session.network.send(&request);
        self.note_load(&request, &answer, sent);
        let summary =
            answer.as_ref().map_or_else(Fault::to_string, |response| response.status.to_string());
        self.session.observer.on_request(
            &request,
            summary,
            self.session.clock.now().saturating_sub(sent),
        );
        match answer {
            Ok(response) if response.is_success() => Ok(response),
            Ok(response) => Err(self.classify_status(&request, &response)),
            Err(fault) => Err(self.classify_fault(&request, fault)),
        }
    }

    fn note_load(&self, request: &Request, answer: &Result<Response, Fault>, sent: Duration) {
        let (session, now) = (self.session, self.session.clock.now());
        let load = session.load.get();
        match answer {
            Ok(response) if response.status == 429 => {
                // Something is there, and it is busy.
                session.has_answered.set(true);
                session.load.set(load.throttled());
            }
            Ok(response) if response.is_transient_failure() => {}
            Ok(_) => {
                session.is_failing.set(false);
                session.load.set(load.answered(now.saturating_sub(sent)));
            }
            // An attempt that a short budget cut off says nothing about the controller.
            Err(Fault { kind: FaultKind::Timeout, maybe_received: true, .. })
                if self.budget.is_essential && request.timeout == session.request_timeout() =>
            {
                session.load.set(load.timed_out(request.timeout));
            }
            Err(_) => {}
        }
        if self.budget.is_soft {
            session
                .busy_until
                .set(session.busy_until.get().max(now.saturating_sub(LAST_READ_TIME)));
        }
    }

    fn classify_status(&self, request: &Request, response: &Response) -> AttemptError {
        let path = self.path_of(request);
        let status = response.status;
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let detail = body.get("detail").and_then(Value::as_str);
        // The gateway's own errors are under another key.
        let gateway_detail = body.get("details").and_then(Value::as_str);
        let says =
            |text: Option<&str>, words| text.is_some_and(|it| it.to_lowercase().contains(words));
        let transient = |cause, maybe_acted_on| AttemptError::Transient {
            cause,
            retry_after: response.retry_after(),
            maybe_acted_on,
        };
        match status {
            401 => AttemptError::Unauthorized,
            404 if detail.is_some() => AttemptError::Final(Error::NotFound { path }),
            404 => AttemptError::UnknownPath(format!(
                "{path} was answered with a 404 that is not the controller's own"
            )),
            403 if says(detail.or(gateway_detail), "connect to database") => transient(
                format!("the controller cannot reach its database (HTTP 403): {path}"),
                // The gateway refuses before it forwards.
                gateway_detail.is_none(),
            ),
            // A job's output is refused in plain text, with the usual error spelt as Python prints it.
            403 if detail.is_none()
                && !says(gateway_detail, "scope")
                && !response.body.starts_with(b"{'detail'") =>
            {
                AttemptError::Blocked {
                    cause: format!(
                        "a proxy or gateway in front of the controller refused {path} (HTTP 403)"
                    ),
                    maybe_acted_on: gateway_detail.is_none() && !response.body.is_empty(),
                }
            }
            _ if response.is_transient_failure() => {
                let what = if status >= 500 { "a server error" } else { "a request to try later" };
                transient(
                    format!("the host sent back {what} (HTTP {status}): {path}"),
                    response.leaves_write_in_doubt(),
                )
            }
            _ => {
                let body = self.masked(body.clone());
                AttemptError::Final(Error::Refused(Refusal {
                    method: request.method,
                    path,
                    status,
                    body,
                }))
            }
        }
    }

    /// An error may echo a secret, and half of one is no longer recognized once the text is cut.
    fn masked(&self, body: Value) -> Value {
        match body {
            Value::String(text) => self.session.observer.mask(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.masked(item)).collect(),
            Value::Object(fields) => {
                let mask = |(name, value): (String, _)| {
                    (self.session.observer.mask(&name), self.masked(value))
                };
                fields.into_iter().map(mask).collect()
            }
            other => other,
        }
    }

    fn classify_fault(&self, request: &Request, fault: Fault) -> AttemptError {
        let is_write_in_doubt = request.method != Method::Get && fault.maybe_received;
        // A proxy that restarts may show a placeholder certificate, or redirect to a maintenance page.
        let may_recover = matches!(fault.kind, FaultKind::Certificate | FaultKind::Redirect)
            && self.session.has_answered.get();
        let Fault { kind, maybe_received, ref message } = fault;
        if fault.is_transient() || kind == FaultKind::Aborted || is_write_in_doubt || may_recover {
            let cause = format!("{message} ({} {})", request.method, self.path_of(request));
            return AttemptError::Transient {
                cause,
                retry_after: None,
                maybe_acted_on: maybe_received,
            };
        }
        AttemptError::Final(match kind {
            FaultKind::TooLarge => Error::TooLarge(format!("{}: {message}", self.path_of(request))),
            FaultKind::Settings => Error::Misconfigured(fault.message),
            _ => Error::Unreachable(format!(
                "Cannot reach the controller at {}: {message}",
                self.session.settings.host
            )),
        })
    }

    pub(super) fn note_good_answer(&self, access: Access) {
        self.session.has_answered.set(true);
        if access == Access::LoggedIn {
            self.session.has_authenticated.set(true);
        }
    }

    fn retry_limit(&self) -> Duration {
        match (self.budget.is_essential, self.session.has_answered.get()) {
            (false, _) => Duration::MAX,
            (true, true) => self.session.settings.retry_timeout,
            (true, false) => {
                // A host that takes requests and is silent may have a long queue, so the longest attempt is made too.
                let may_be_queued = self.session.settings.request_timeout.is_none()
                    && self.session.load.get().has_timed_out();
                self.session
                    .settings
                    .retry_timeout
                    .min(FIRST_CONTACT_TIME * if may_be_queued { 2 } else { 1 })
            }
        }
    }

    fn give_up(&self, cause: &str, tried_for: Duration, retry_after: Option<Duration>) -> Error {
        let asked =
            retry_after.map(|pause| format!(" It asked for a pause of {} s.", pause.as_secs()));
        Error::Unreachable(format!(
            "No good answer from the controller at {} in {} s; the last was: {cause}.{}",
            self.session.settings.host,
            tried_for.as_secs(),
            asked.unwrap_or_default(),
        ))
    }

    fn unexpected(&self, request: &Request, what: &str) -> String {
        format!("{} was answered with {what}", self.path_of(request))
    }

    pub(super) fn path_of(&self, request: &Request) -> String {
        let host = &self.session.settings.host;
        let path = request.url.strip_prefix(&host.to_string()).unwrap_or(&request.url);
        format!("{}{}", host.prefix(), path.split_once('?').map_or(path, |(path, _)| path))
    }
}

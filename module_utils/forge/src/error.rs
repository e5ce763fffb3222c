//! What a forge's refusals mean, and which of them may pass.

use std::time::Duration;

use bide_transport::{Fault, FaultKind, Response};
use chrono::DateTime;
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::status::{cut, one_line};
use crate::{Commit, Forge};

/// What GitHub asks for after a secondary rate limit that names no time.
const SECONDARY_LIMIT_PAUSE: Duration = Duration::from_secs(60);

pub(crate) const PIPELINE_ADVICE: &str = "pipeline_id must be a pipeline of this commit and ref, \
    and not a child pipeline: give the id of its parent, or leave pipeline_id out";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Holds no token.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A network fault, a 5xx, a rate limit or GitLab's lock, with the pause that the forge asks for.
    Transient { pause: Duration },
    /// A certificate, proxy or redirect rules out every request.
    Unusable,
    /// The token is bad, or may not do this.
    Forbidden,
    /// There is no such repository or commit, as far as the token can see.
    NotFound,
    /// This one status is not valid.
    Rejected,
    /// The commit holds as many statuses of this context as it ever will.
    Full,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        // A task that was interrupted still has that to report.
        let may_pass = fault.is_transient() || fault.kind == FaultKind::Aborted;
        let kind = if may_pass { TRANSIENT } else { ErrorKind::Unusable };
        Self { kind, message: fault.message }
    }
}

const TRANSIENT: ErrorKind = ErrorKind::Transient { pause: Duration::ZERO };

impl Error {
    pub(crate) fn not_the_api(commit: &Commit) -> Self {
        let Commit { api_root, forge, .. } = commit;
        Self {
            kind: TRANSIENT,
            message: format!(
                "The answer from {api_root} is not {forge}'s. Check api_url and forge."
            ),
        }
    }

    pub(crate) fn stored_another(forge: Forge) -> Self {
        Self {
            kind: ErrorKind::Rejected,
            message: format!(
                "{forge} accepted the status, but stored another context or state. \
                 Check forge, and any proxy on the way."
            ),
        }
    }

    pub(crate) fn of_answer(commit: &Commit, response: &Response) -> Self {
        let forge = commit.forge;
        let words = words_of(response).replace(commit.token.expose_secret(), "********");
        let says = |phrase| words.to_lowercase().contains(phrase);
        let transient =
            |pause: Option<Duration>| ErrorKind::Transient { pause: pause.unwrap_or_default() };
        let limit =
            rate_limit_pause(response).or(says("secondary rate").then_some(SECONDARY_LIMIT_PAUSE));
        let (kind, meaning) = match response.status {
            429 => (transient(limit), "is rate-limiting this token".to_owned()),
            403 if limit.is_some() => (transient(limit), "is rate-limiting this token".to_owned()),
            409 if forge == Forge::GitLab => (TRANSIENT, "is busy with another status".to_owned()),
            408 | 500..=599 => {
                (transient(response.retry_after()), "has a fault of its own".to_owned())
            }
            401 => (ErrorKind::Forbidden, "does not accept the token".to_owned()),
            // A forge explains its own refusals, in JSON.
            403 if !is_json_object(response) => (
                TRANSIENT,
                "was not reached: a proxy or firewall in front of it refuses the request"
                    .to_owned(),
            ),
            403 => {
                (ErrorKind::Forbidden, format!("forbids it: the token needs {}", permission(forge)))
            }
            404 if says("pipeline for pipeline_id") => (
                ErrorKind::NotFound,
                format!("finds no such pipeline for {commit}. {PIPELINE_ADVICE}"),
            ),
            404 if says("references for commit") => (
                ErrorKind::NotFound,
                format!("has no pipeline or branch with {commit}: name its tag or branch in ref"),
            ),
            404 | 405 | 410 | 422 if response.status != 422 || says("no commit found") => (
                ErrorKind::NotFound,
                format!(
                    "does not show {commit} to this token at {}: check repository and api_url, and that the commit is pushed",
                    commit.api_root
                ),
            ),
            422 if says("maximum number of statuses") => (
                ErrorKind::Full,
                "has reached its cap of statuses for this commit and context: use another context"
                    .to_owned(),
            ),
            _ => (ErrorKind::Rejected, "rejected the status as invalid".to_owned()),
        };
        let words = cut(one_line(&words), 300);
        let colon = if words.is_empty() { "" } else { ": " };
        Self {
            kind,
            message: format!("{forge} {meaning} (HTTP {}{colon}{words}).", response.status),
        }
    }
}

fn is_json_object(response: &Response) -> bool {
    serde_json::from_slice::<Value>(&response.body).is_ok_and(|body| body.is_object())
}

fn permission(forge: Forge) -> &'static str {
    match forge {
        Forge::GitHub => "write access to commit statuses (repo:status)",
        Forge::GitLab => "the api scope and a role that may run pipelines on that branch",
        Forge::Gitea => "the write:repository scope and write access",
    }
}

/// A reset time is measured against the forge's own clock.
fn rate_limit_pause(response: &Response) -> Option<Duration> {
    let until_reset = || {
        let reset: i64 = response.header("x-ratelimit-reset")?.trim().parse().ok()?;
        let now = DateTime::parse_from_rfc2822(response.header("date")?).ok()?.timestamp();
        Some(Duration::from_secs(reset.saturating_sub(now).try_into().unwrap_or(0)))
    };
    let is_spent = response.header("x-ratelimit-remaining").is_some_and(|left| left.trim() == "0");
    response.retry_after().or(is_spent.then(|| until_reset().unwrap_or(SECONDARY_LIMIT_PAUSE)))
}

/// The forge's own explanation. Each of these keys may hold text, a list or an object.
pub(crate) fn words_of(response: &Response) -> String {
    fn flatten(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join("; "),
            Value::Object(fields) => fields.get("message").map_or_else(
                || {
                    let fields =
                        fields.iter().map(|(key, value)| format!("{key} {}", flatten(value)));
                    fields.collect::<Vec<_>>().join(", ")
                },
                flatten,
            ),
            _ => String::new(),
        }
    }
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let parts =
        ["message", "errors", "error", "error_description"].map(|key| body.get(key).map(flatten));
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{TOKEN, answer, commit};

    fn judge(forge: Forge, status: u16, headers: &[(&str, &str)], body: Value) -> Error {
        let headers = headers.iter().map(|(k, v)| ((*k).to_owned(), (*v).to_owned())).collect();
        Error::of_answer(&commit(forge), &Response { headers, ..answer(status, body) })
    }

    #[test]
    fn the_forges_own_403_passes_only_as_a_rate_limit() {
        let pause = |seconds| ErrorKind::Transient { pause: Duration::from_secs(seconds) };
        let reset = |left| {
            [
                ("x-ratelimit-remaining", left),
                ("x-ratelimit-reset", "100"),
                ("date", "Thu, 01 Jan 1970 00:01:00 GMT"),
            ]
        };
        let kind = |headers: &[_], message: &str| {
            judge(Forge::GitHub, 403, headers, json!({"message": message})).kind
        };
        assert_eq!(kind(&[("retry-after", "7")], ""), pause(7));
        assert_eq!(kind(&reset("0"), ""), pause(40));
        assert_eq!(kind(&reset("9"), "You have exceeded a secondary rate limit"), pause(60));
        assert_eq!(kind(&reset("9"), "Resource not accessible"), ErrorKind::Forbidden);
    }

    #[test]
    fn a_403_that_is_not_the_forges_passes_and_does_not_blame_the_token() {
        for body in ["", "<html>Forbidden</html>"] {
            let response = Response { status: 403, body: body.into(), ..Response::default() };
            let error = Error::of_answer(&commit(Forge::GitLab), &response);
            assert!(error.kind == TRANSIENT && error.message.contains("proxy"), "{error}");
        }
    }

    #[test]
    fn each_of_gitlabs_404s_has_its_advice() {
        for (message, advice) in [
            ("404 Pipeline for pipeline_id, sha and ref Not Found", "not a child pipeline"),
            ("404 References for commit Not Found", "its tag or branch in ref"),
            ("404 Commit Not Found", "is pushed"),
        ] {
            let error = judge(Forge::GitLab, 404, &[], json!({"message": message}));
            assert!(error.kind == ErrorKind::NotFound && error.message.contains(advice), "{error}");
        }
    }

    #[test]
    fn the_cap_is_told_from_other_422s() {
        let cap = "This SHA and context has reached the maximum number of statuses.";
        for (errors, kind, words) in [
            (json!([{"code": "custom", "message": cap}]), ErrorKind::Full, "cap of statuses"),
            (json!(cap), ErrorKind::Full, "cap of statuses"),
            (
                json!([{"field": "context", "code": "invalid"}]),
                ErrorKind::Rejected,
                "field context",
            ),
            (json!("No commit found for SHA"), ErrorKind::NotFound, "pushed"),
        ] {
            let error =
                judge(Forge::GitHub, 422, &[], json!({"message": "Failed", "errors": errors}));
            assert!(error.kind == kind && error.message.contains(words), "{error}");
        }
    }

    #[test]
    fn a_409_passes_on_gitlab_alone() {
        assert_eq!(judge(Forge::GitLab, 409, &[], json!({})).kind, TRANSIENT);
        assert_eq!(judge(Forge::GitHub, 409, &[], json!({})).kind, ErrorKind::Rejected);
    }

    #[test]
    fn the_forge_is_quoted_without_the_token_or_control_characters() {
        let body = json!({"message": {"name": [format!("bad\n\x1b[31m{TOKEN}")]}});
        assert_eq!(
            judge(Forge::GitLab, 400, &[], body).message,
            "GitLab rejected the status as invalid (HTTP 400: name bad ********)."
        );
    }
}

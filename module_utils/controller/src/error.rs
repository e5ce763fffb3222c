//! Why the controller gave no usable answer. Messages open with awx.awx's where playbooks match on them.

use std::fmt;

use bide_transport::Method;
use serde_json::Value;

use crate::Outcome;

const MAX_REASON: usize = 1000;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreachable(String),
    #[error("The time allowed by `timeout` ran out.")]
    OutOfTime,
    #[error("The task was interrupted.")]
    Interrupted,
    /// The controller's own 404, as opposed to that of something in front of it.
    #[error("The requested object could not be found at {path}.")]
    NotFound { path: String },
    #[error("Invalid authentication credentials for {path} (HTTP 401). {advice}")]
    Unauthorized { path: String, advice: &'static str },
    #[error("{0}")]
    Refused(Refusal),
    /// One of our stated limits was passed.
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Misconfigured(String),
}

impl Error {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Unreachable(_) => Outcome::Unreachable,
            Self::OutOfTime => Outcome::WaitTimeout,
            Self::Interrupted => Outcome::Interrupted,
            Self::NotFound { .. } => Outcome::NotFound,
            Self::Unauthorized { .. } | Self::Refused(_) | Self::TooLarge(_) => Outcome::Refused,
            Self::Misconfigured(_) => Outcome::Invalid,
        }
    }

    pub fn is_refused_with(&self, status: u16) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.status == status)
    }

    /// Whether the object is missing, or is not this user's to see.
    pub fn is_missing_or_forbidden(&self) -> bool {
        matches!(self, Self::NotFound { .. }) || self.is_refused_with(403)
    }
}

/// A final "no" from the controller.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub method: Method,
    pub path: String,
    pub status: u16,
    /// Masked. Null when the answer was not JSON.
    pub body: Value,
}

impl Refusal {
    /// The controller's words. It files them under `detail`, `error`, `__all__` or a field's name,
    /// each as a string, a list or an object.
    pub fn reason(&self) -> String {
        let whole = flatten(&self.body);
        match whole.char_indices().nth(MAX_REASON).and_then(|(at, _)| whole.get(..at)) {
            Some(start) => format!("{start} ..."),
            None => whole,
        }
    }
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => {
            let describe = |(name, value): (&String, &Value)| match name.as_str() {
                "detail" | "details" | "error" | "__all__" => flatten(value),
                _ => format!("{name}: {}", flatten(value)),
            };
            fields.iter().map(describe).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, path, status, .. } = self;
        match status {
            403 => write!(f, "You don't have permission to {method} to {path} (HTTP 403).")?,
            405 => write!(
                f,
                "Cannot make a request with the {method} method to this endpoint {path} (HTTP 405)."
            )?,
            _ => write!(f, "The controller refused {method} {path} (HTTP {status}).")?,
        }
        match self.reason() {
            reason if reason.is_empty() => Ok(()),
            reason => write!(f, " {reason}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reason(body: Value) -> String {
        Refusal { method: Method::Post, path: "/".into(), status: 400, body }.reason()
    }

    #[test]
    fn reads_every_shape_of_error() {
        assert_eq!(reason(json!({"detail": "No."})), "No.");
        assert_eq!(
            reason(json!({"jobs": {"__all__": ["Empty."]}, "limit": ["A.", "B."]})),
            "jobs: Empty.; limit: A. B."
        );
        assert_eq!(reason(Value::Null), "");
    }
}

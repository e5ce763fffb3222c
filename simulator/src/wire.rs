//! What goes into the simulator and what comes out of it.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

/// An HTTP request.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// The path and query, as on the request line.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The number of the connection that carried it. Only the request log uses it.
    pub connection: u64,
}

impl Request {
    pub fn new(method: &str, target: &str) -> Self {
        Self { method: method.into(), target: target.into(), ..Self::default() }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn with_bearer(self, token: &str) -> Self {
        self.with_header("Authorization", &format!("Bearer {token}"))
    }

    pub fn with_basic(self, user: &str, password: &str) -> Self {
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.with_header("Authorization", &format!("Basic {encoded}"))
    }

    pub fn with_json(mut self, body: &Value) -> Self {
        self.body = body.to_string().into_bytes();
        self.with_header("Content-Type", "application/json")
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    pub(crate) fn path_and_query(&self) -> (&str, &str) {
        self.target.split_once('?').unwrap_or((&self.target, ""))
    }

    pub(crate) fn login(&self) -> Login<'_> {
        let header = self.header("authorization").and_then(|value| value.split_once(' '));
        match header {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Login::Bearer(token),
            Some((scheme, encoded)) if scheme.eq_ignore_ascii_case("basic") => {
                let decoded = BASE64_STANDARD.decode(encoded).unwrap_or_default();
                let decoded = String::from_utf8_lossy(&decoded);
                let (user, password) = decoded.split_once(':').unwrap_or_default();
                Login::Basic { user: user.into(), password: password.into() }
            }
            _ => Login::None,
        }
    }
}

pub enum Login<'a> {
    None,
    Bearer(&'a str),
    Basic { user: String, password: String },
}

/// An HTTP response. Whoever delivers it adds `Content-Length`.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// How many rows of a list the body holds.
    pub rows: usize,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// The body as JSON, or null if it is something else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), rows: 0 }
    }

    pub(crate) fn typed(status: u16, content_type: &str, body: String) -> Self {
        Self { body: body.into_bytes(), ..Self::empty(status) }.with("Content-Type", content_type)
    }

    pub(crate) fn of_json(status: u16, body: impl ToString) -> Self {
        Self::typed(status, "application/json", body.to_string())
    }

    /// The usual shape of the controller's errors.
    pub(crate) fn detail(status: u16, message: &str) -> Self {
        Self::of_json(status, serde_json::json!({ "detail": message }))
    }

    pub(crate) fn html(status: u16, title: &str) -> Self {
        let page = format!(
            "<!doctype html>\n<html><head><title>{title}</title></head><body>{title}</body></html>\n"
        );
        Self::typed(status, "text/html; charset=utf-8", page)
    }

    /// The page that a proxy or Django shows for a status.
    pub(crate) fn error_page(status: u16) -> Self {
        Self::html(status, &format!("{status} {}", reason(status)))
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

pub fn reason(status: u16) -> &'static str {
    let code = tungstenite::http::StatusCode::from_u16(status).ok();
    code.and_then(|code| code.canonical_reason()).unwrap_or("Unknown")
}

fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// A response, and how much of it reaches the client.
#[derive(Clone, Debug)]
pub struct Reply {
    pub response: Response,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    AtOnce,
    /// All of it, after a pause.
    Delayed(Duration),
    /// The head at once, then one byte of the body after each pause.
    Dripped(Duration),
    /// The head promises the whole body, but the connection closes after this many bytes of it.
    CutShort(usize),
    /// The body, followed by spaces up to this many bytes.
    Padded(u64),
    /// Nothing: the connection is reset once the request is sent.
    Reset,
    /// Nothing: the connection is closed in good order once the request is sent.
    Closed,
    /// Nothing, for as long as the client waits.
    Stalled,
    /// Nothing: there was no connection, so the request was never sent.
    Refused,
}

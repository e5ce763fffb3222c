use std::fmt::{self, Display};

use bide_transport::encode_component;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::status::Status;

/// An address under the API's base. Links that the server sends are never followed as they are, so
/// every request stays on the configured host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    path: String,
    query: String,
}

impl Endpoint {
    /// The controller silently caps pages at this size.
    pub const MAX_PAGE_SIZE: usize = 200;

    /// `path` is made of our own words and numbers, as in `jobs/7/cancel`.
    pub fn new(path: impl Display) -> Self {
        Self { path: format!("{path}/"), query: String::new() }
    }

    /// The page that names all lists.
    pub(crate) fn root() -> Self {
        Self { path: String::new(), query: String::new() }
    }

    /// Reads a path and query that a user gave, as in `jobs/?status=failed`. None if a server could
    /// resolve it to a place outside the base.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        // Servers decode a path before they resolve it, and some ignore what follows a `;`.
        let is_dots = |segment: &str| matches!(segment.split(';').next(), Some("." | ".."));
        if decode(path).split(['/', '\\']).any(is_dots) {
            return None;
        }
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        let path = segments.map(|segment| segment.replace('#', "%23") + "/").collect();
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        Some(pairs.fold(Self { path, query: String::new() }, |endpoint, pair| {
            let pair = pair.replace('+', " ");
            let (key, value) = pair.split_once('=').unwrap_or((&pair, ""));
            endpoint.with(&decode(key), decode(value))
        }))
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        let separator = if self.query.is_empty() { "" } else { "&" };
        self.query += &format!(
            "{separator}{}={}",
            encode_component(key),
            encode_component(&value.to_string())
        );
        self
    }

    /// Adds a filter that takes a list, as in `id__in=1,2`.
    #[must_use]
    pub fn with_any(self, key: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.with(
            key,
            values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(","),
        )
    }

    /// Adds a value that a user gave as data. A list is sent with commas, as `id__in` takes it.
    #[must_use]
    pub fn with_value(self, key: &str, value: &Value) -> Self {
        self.with(key, filter_text(value))
    }

    #[must_use]
    pub fn with_filters<'a>(
        self,
        filters: impl IntoIterator<Item = (&'a String, &'a Value)>,
    ) -> Self {
        filters.into_iter().fold(self, |list, (key, value)| list.with_value(key, value))
    }

    /// Takes a parameter out of the query, and gives its last value, still encoded.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        let start = format!("{}=", encode_component(key));
        let query = std::mem::take(&mut self.query);
        let (removed, kept): (Vec<_>, Vec<_>) =
            query.split('&').partition(|pair| pair.starts_with(&start));
        self.query = kept.join("&");
        Some(removed.last()?.strip_prefix(&start)?.to_owned())
    }

    /// Keeps the runs that have not ended, which includes those with a status that we do not know.
    #[must_use]
    pub fn only_active(self) -> Self {
        self.with_any("not__status__in", Status::FINAL)
    }

    pub fn path(&self) -> &str {
        &self.path
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn filter_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "None".to_owned(),
        Value::Array(items) => items.iter().map(filter_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.query.is_empty() { "" } else { "?" };
        write!(f, "{}{separator}{}", self.path, self.query)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Page<T> {
    /// Some controllers count `unified_jobs` without its filters, and offer a `next` to match.
    pub count: Option<u64>,
    /// Required: without it, the first page would be taken for the whole list.
    #[serde(deserialize_with = "Option::deserialize")]
    pub next: Option<String>,
    pub previous: Option<String>,
    pub results: Vec<T>,
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn user_text_stays_one_value() {
        let endpoint = Endpoint::new("jobs").with("name", "a&id=1#/").with("page", 2);
        assert_eq!(endpoint.to_string(), "jobs/?name=a%26id%3D1%23%2F&page=2");
    }

    #[test]
    fn a_users_path_gets_its_slash_and_keeps_its_query() {
        for (typed, sent) in [
            ("", ""),
            ("/jobs//7", "jobs/7/"),
            ("job_templates/Build #1++Ops", "job_templates/Build %231++Ops/"),
            ("jobs?name=a+b%26c&&x&y=#1", "jobs/?name=a%20b%26c&x=&y=%231"),
            ("projects/v1..2/?name=..", "projects/v1..2/?name=.."),
        ] {
            assert_eq!(Endpoint::parse(typed).unwrap().to_string(), sent);
        }
    }

    #[test]
    fn a_users_path_cannot_leave_the_base() {
        for typed in ["..", "jobs/../../o", "%2e%2E/o", "jobs%2f..%2f..", "..\\o", "..;/o", "./x"] {
            assert_eq!(Endpoint::parse(typed), None, "{typed}");
        }
    }
}

use std::fmt::{self, Display};

use bide_transport::encode_component;
use serde::Deserialize;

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

    pub fn path(&self) -> &str {
        &self.path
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
}

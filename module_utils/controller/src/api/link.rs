//! Links that people copy, from a web interface or from the API.

/// Splits an HTTP URL into its scheme with its host, and the rest.
pub(crate) fn split_url(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    let is_http = ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    let path = rest.trim_start_matches(|c| !matches!(c, '/' | '?' | '#'));
    Some((text.strip_suffix(path).filter(|_| is_http)?, path))
}

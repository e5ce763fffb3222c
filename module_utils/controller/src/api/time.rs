//! The controller's times.

use chrono::{DateTime, FixedOffset};

pub fn parse_time(text: &str) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(text).ok()
}

/// Whether an object was modified after that time. If either is not known, it may have been.
pub(crate) fn is_modified_since(row: &serde_json::Value, time: Option<&str>) -> bool {
    let modified = row.get("modified").and_then(|it| parse_time(it.as_str()?));
    modified.zip(time.and_then(parse_time)).is_none_or(|(modified, time)| modified > time)
}

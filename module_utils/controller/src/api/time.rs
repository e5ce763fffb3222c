//! The controller's times.

use chrono::{DateTime, FixedOffset};

pub fn parse_time(text: &str) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(text).ok()
}

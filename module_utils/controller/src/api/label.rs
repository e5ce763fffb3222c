//! Labels: reading them with their ages, and making them.

use super::time::parse_time;
use std::time::Duration;

use chrono::DateTime;

pub struct Label {
    pub id: u64,
    pub name: String,
    /// At the time of the answer.
    pub age: Option<Duration>,
}

/// The time from a label's `created` to an answer's `Date`. Both are the server's, so our clock plays no part.
pub(crate) fn age(created: &str, date: &str) -> Option<Duration> {
    let created = parse_time(created)?;
    (DateTime::parse_from_rfc2822(date).ok()? - created).to_std().ok()
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn an_age_needs_two_times_in_order() {
        let date = "Thu, 01 Jan 2026 10:01:00 GMT";
        assert_eq!(age("2026-01-01T10:00:29.500000Z", date), Some(Duration::from_millis(30_500)));
        assert_eq!(age("2026-01-01T10:02:00Z", date), None);
        assert_eq!(age("2026-01-01T10:00:00Z", "soon"), None);
    }
}

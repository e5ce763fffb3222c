//! The dates and times of YAML 1.1, and the text that Python's `isoformat` makes of them.

use std::ops::RangeInclusive;

use chrono::{FixedOffset, NaiveDate, NaiveTime};

const BLANKS: [char; 2] = [' ', '\t'];

/// Of the right form, but perhaps not in the calendar.
pub struct Parts<'a> {
    date: [u32; 3],
    time: Option<Time<'a>>,
}

struct Time<'a> {
    clock: [u32; 3],
    fraction: &'a str,
    /// Seconds east of UTC.
    offset: Option<i32>,
}

pub fn split(text: &str) -> Option<Parts<'_>> {
    let mut rest = Rest(text);
    let date = [rest.number("", 4..=4)?, rest.number("-", 1..=2)?, rest.number("-", 1..=2)?];
    if rest.0.is_empty() {
        return (text.len() == "2001-02-03".len()).then_some(Parts { date, time: None });
    }
    rest.0 = (rest.0.strip_prefix(['T', 't']))
        .or_else(|| Some(rest.0.strip_prefix(BLANKS)?.trim_start_matches(BLANKS)))?;
    let clock = [rest.number("", 1..=2)?, rest.number(":", 2..=2)?, rest.number(":", 2..=2)?];
    let fraction = rest.digits(".").unwrap_or_default();
    let offset = match rest.0 {
        "" => None,
        zone => Some(offset(zone.trim_start_matches(BLANKS))?),
    };
    Some(Parts { date, time: Some(Time { clock, fraction, offset }) })
}

fn offset(zone: &str) -> Option<i32> {
    if zone == "Z" {
        return Some(0);
    }
    let mut rest = Rest(zone.strip_prefix(['+', '-'])?);
    let hours = rest.number("", 1..=2)?;
    let minutes = if rest.0.is_empty() { 0 } else { rest.number(":", 2..=2)? };
    let seconds = i32::try_from(hours * 3600 + minutes * 60).ok()?;
    rest.0.is_empty().then_some(if zone.starts_with('-') { -seconds } else { seconds })
}

impl Parts<'_> {
    pub fn iso_8601(&self) -> Option<String> {
        let [year, month, day] = self.date;
        let year = i32::try_from(year).ok().filter(|year| *year > 0)?;
        let date = NaiveDate::from_ymd_opt(year, month, day)?;
        let Some(Time { clock: [hour, minute, second], fraction, offset }) = self.time else {
            return Some(date.to_string());
        };
        let mut text = format!("{date}T{}", NaiveTime::from_hms_opt(hour, minute, second)?);
        let microseconds = format!(".{fraction:0<6.6}");
        if microseconds != ".000000" {
            text += &microseconds;
        }
        if let Some(offset) = offset {
            text += &FixedOffset::east_opt(offset)?.to_string();
        }
        Some(text)
    }
}

/// The text that is still to be read.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn digits(&mut self, prefix: &str) -> Option<&'a str> {
        let text = self.0.strip_prefix(prefix)?;
        self.0 = text.trim_start_matches(|c: char| c.is_ascii_digit());
        text.strip_suffix(self.0)
    }

    fn number(&mut self, prefix: &str, length: RangeInclusive<usize>) -> Option<u32> {
        self.digits(prefix).filter(|digits| length.contains(&digits.len()))?.parse().ok()
    }
}

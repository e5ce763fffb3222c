//! The options `max_unreachable` and `max_failed`.

use bide_controller::api::{HostCounts, Hosts};
use bide_protocol::{Invalid, Message, message};
use serde::Deserialize;

use super::messages::{MAX_NAMED_HOSTS, listed};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToleranceOptions {
    pub max_unreachable: Option<String>,
    pub max_failed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Most {
    Hosts(usize),
    Percent(f64),
}

impl Most {
    fn parse(option: &str, text: Option<&str>) -> Result<Option<Self>, Invalid> {
        let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let most = match text.strip_suffix('%') {
            Some(share) => {
                share.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it)).map(Self::Percent)
            }
            None => text.parse().ok().map(Self::Hosts),
        };
        most.map(Some).ok_or_else(|| {
            Invalid(message!(
                "{} takes a whole number of hosts, as in 2, or a percentage up to 100, as in 10%. Got '{}'.",
                Message::option(option, option),
                text
            ))
        })
    }

    /// A percentage is rounded down.
    fn of(self, total: usize) -> usize {
        match self {
            Self::Hosts(count) => count,
            // The small addition undoes the error of a fraction such as 0.7.
            Self::Percent(share) => (share * total as f64 / 100.0 + 1e-9) as usize,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    unreachable: Option<Most>,
    failed: Option<Most>,
}

impl Tolerance {
    pub fn new(options: &ToleranceOptions) -> Result<Self, Invalid> {
        Ok(Self {
            unreachable: Most::parse("max_unreachable", options.max_unreachable.as_deref())?,
            failed: Most::parse("max_failed", options.max_failed.as_deref())?,
        })
    }

    /// The names of the options that are set.
    pub fn options(&self) -> impl Iterator<Item = &'static str> + use<> {
        let all = [self.unreachable.map(|_| "max_unreachable"), self.failed.map(|_| "max_failed")];
        all.into_iter().flatten()
    }

    /// Says which hosts of a recap are tolerated, or else which are too many.
    pub(crate) fn judge(&self, recap: &Hosts) -> Result<Message, Message> {
        type Count = fn(&HostCounts) -> u64;
        let kinds: [(_, _, _, Count); 2] = [
            ("max_unreachable", self.unreachable, "unreachable", |counts| counts.unreachable),
            ("max_failed", self.failed, "failed", |counts| counts.failed),
        ];
        let (mut within, mut beyond) = (Vec::new(), Vec::new());
        for (option, most, word, count) in kinds {
            let hosts =
                Vec::from_iter(recap.iter().filter(|(_, it)| count(it) > 0).map(|(host, _)| host));
            let allowed = most.map_or(0, |most| most.of(recap.len()));
            let sentences = if hosts.len() <= allowed { &mut within } else { &mut beyond };
            sentences.extend((!hosts.is_empty()).then(|| {
                message!(
                    "{} of {} hosts {} ({}), and {} allows {}.",
                    hosts.len(),
                    recap.len(),
                    word,
                    listed(&hosts, MAX_NAMED_HOSTS),
                    Message::option(option, option),
                    allowed
                )
            }));
        }
        if beyond.is_empty() {
            Ok(Message::join(within, " "))
        } else {
            Err(Message::join(beyond, " "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Most;

    #[test]
    fn a_percentage_is_rounded_down() {
        let cases = [
            ("2", 10, 2),
            ("20%", 10, 2),
            ("19.9 %", 10, 1),
            ("0.7%", 1000, 7),
            ("57%", 100, 57),
            ("100%", 3, 3),
        ];
        for (text, total, allowed) in cases {
            assert_eq!(
                Most::parse("max_failed", Some(text)).unwrap().unwrap().of(total),
                allowed,
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_no_count_or_percentage_is_invalid() {
        for text in ["-1", "0.5", "101%", "-1%", "NaN%", "%", "two", "True"] {
            assert!(Most::parse("max_failed", Some(text)).is_err(), "{text}");
        }
    }
}

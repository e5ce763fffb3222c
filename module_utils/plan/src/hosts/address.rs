//! Whether a pattern is one address, whose colons then separate nothing.

use regex_lite::Regex;

pub fn is_address(text: &str) -> bool {
    let in_brackets = without_port(text).and_then(|it| it.strip_prefix('[')?.strip_suffix(']'));
    let text = in_brackets.unwrap_or(text);
    let is_one_part = |host: &&str| !replaced(host, r"\[[^\]]*\]", "0").contains([':', '[', ']']);
    let host = without_port(text).filter(is_one_part).unwrap_or(text);
    is_name(host) || is_ipv6(host)
}

fn without_port(text: &str) -> Option<&str> {
    let (host, port) = text.rsplit_once(':')?;
    (!port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit())).then_some(host)
}

/// An IPv4 address is one too. Any part may be a range, as in `web[1:3]`.
fn is_name(text: &str) -> bool {
    let is_label = |label: &str| {
        label.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
            && !label.starts_with('-')
            && label.ends_with(char::is_alphanumeric)
    };
    replaced(text, r"(?i)\[([a-z]:[a-z]|\d+:\d+)(:\d+)?\]", "0").split('.').all(is_label)
}

/// Ansible's forms, which are not quite those of the standard.
fn is_ipv6(text: &str) -> bool {
    let text = replaced(text, r"(?i)\[[\da-f]+:[\da-f]+(:\d+)?\]", "0000").to_ascii_lowercase();
    let count = |text: &str, separator: char| {
        let is_hex =
            |it: &str| (1..=4).contains(&it.len()) && it.bytes().all(|b| b.is_ascii_hexdigit());
        let parts = Vec::from_iter(text.split(separator).filter(|_| !text.is_empty()));
        parts.iter().all(|part| is_hex(part)).then_some(parts.len())
    };
    let before_ipv4 = ["::", "::ffff:", "0:0:0:0:0:0:", "0:0:0:0:0:ffff:"];
    let is_shortened = |(left, right)| matches!((count(left, ':'), count(right, ':')), (Some(a @ ..7), Some(b @ ..7)) if a + b < 8);
    count(&text, ':') == Some(8)
        || text.split_once("::").is_some_and(is_shortened)
        || before_ipv4
            .iter()
            .filter_map(|it| text.strip_prefix(it))
            .any(|it| count(it, '.') == Some(4))
}

fn replaced(text: &str, range: &str, with: &str) -> String {
    Regex::new(range).map_or_else(|_| text.to_owned(), |it| it.replace_all(text, with).into_owned())
}

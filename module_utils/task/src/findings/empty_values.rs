//! `empty_limit` and `empty_value`: an unset variable leaves an empty text, and the run goes without that value.

use bide_controller::api::is_empty_limit;
use bide_protocol::{Message, message};

use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Headline};

/// Raises a finding for each of `options` that is given and empty. `owner` says whose they are, as in "jobs[0]: ".
pub fn raise_empty_values(cx: Context<'_>, owner: &str, options: &[(&str, &Option<String>)]) {
    let given =
        options.iter().filter_map(|(name, text)| empty_value(owner, name, text.as_deref()?));
    given.for_each(|finding| cx.raise(finding));
}

fn empty_value(owner: &str, field: &str, text: &str) -> Option<Finding> {
    let (kind, effect) = match field {
        "limit" if is_empty_limit(text) => (
            FindingKind::EmptyLimit,
            "it would not narrow the hosts. Give a pattern, or 'all' for every host",
        ),
        _ if !text.chars().all(|c| c.is_whitespace() || c == ',') => return None,
        _ => (
            FindingKind::EmptyValue,
            "the template's own would be used. Give a value, or leave it out",
        ),
    };
    let option = if owner.is_empty() { Message::option(field, field) } else { field.into() };
    let text = message!("{}{} is empty, so {}.", owner, option, effect);
    Some(Finding::new(kind, Headline::new(format!("{field} is empty")), text))
}

//! Splitting a pattern into its terms.

use super::address::is_address;
use super::inventory::is_localhost;

/// In the order in which Ansible applies them, wherever they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Add,
    /// `&`
    Intersect,
    /// `!`
    Exclude,
}

/// Positions among the hosts that a term matches. Negative ones count from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subscript {
    One(i64),
    /// With its last position, if that is not the end.
    Range(usize, Option<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term<'a> {
    /// As it was written.
    pub text: &'a str,
    pub operator: Operator,
    /// A name, a wildcard or a regular expression. Ansible's warning quotes this part.
    pub expression: &'a str,
    pub(super) subscript: Option<Subscript>,
}

/// A limit, or the `hosts` of a play.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern<'a> {
    pub terms: Vec<Term<'a>>,
}

impl<'a> Pattern<'a> {
    pub fn parse(text: &'a str) -> Self {
        let parts = match text.contains(',') || is_address(text) {
            true => text.split(',').collect(),
            false => split_at_colons(text),
        };
        let parts = parts.into_iter().map(str::trim).filter(|part| !part.is_empty());
        Self { terms: parts.map(Term::parse).collect() }
    }

    pub fn has_subscript(&self) -> bool {
        self.terms.iter().any(|term| term.subscript.is_some())
    }

    /// The terms that an inventory may fail to match.
    pub fn fallible_terms(&self) -> impl Iterator<Item = Term<'a>> + use<'a, '_> {
        self.terms.iter().copied().filter(|Term { text, expression, .. }| {
            !matches!(*expression, "all" | "ungrouped" | "*")
                && !is_localhost(expression)
                && !text.starts_with('@')
        })
    }
}

impl<'a> Term<'a> {
    fn parse(text: &'a str) -> Self {
        let (operator, rest) = match text.split_at_checked(1) {
            Some(("!", rest)) => (Operator::Exclude, rest),
            Some(("&", rest)) => (Operator::Intersect, rest),
            _ => (Operator::Add, text),
        };
        let split = split_subscript(rest).filter(|_| !rest.starts_with('~'));
        let (expression, subscript) = split.map_or((rest, None), |(it, at)| (it, Some(at)));
        Self { text, operator, expression, subscript }
    }

    /// Whether it is a name, and no wildcard or regular expression.
    pub fn is_plain(&self) -> bool {
        !self.expression.starts_with('~') && !self.expression.contains(['*', '?', '['])
    }
}

fn split_subscript(text: &str) -> Option<(&str, Subscript)> {
    let (expression, inside) = text.strip_suffix(']')?.rsplit_once('[')?;
    let number = |it: &str| it.parse::<usize>().ok().filter(|_| !it.starts_with('+'));
    let subscript = match inside.split_once([':', '-']) {
        None => Subscript::One(number(inside)?.try_into().ok()?),
        Some(("", back)) if inside.starts_with('-') => {
            Subscript::One(-i64::try_from(number(back)?).ok()?)
        }
        Some((first, "")) => Subscript::Range(number(first)?, None),
        // Ansible takes a last position of 0 for none.
        Some((first, last)) if number(last)? == 0 => {
            Subscript::One(number(first)?.try_into().ok()?)
        }
        Some((first, last)) => Subscript::Range(number(first)?, number(last)),
    };
    (!expression.is_empty()).then_some((expression, subscript))
}

/// Colons, spaces and lone brackets separate, except between brackets.
fn split_at_colons(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut is_inside) = (Vec::new(), 0, false);
    let last_close = text.rfind(']').unwrap_or_default();
    for (at, c) in text.char_indices() {
        if is_inside || c == '[' && at < last_close {
            is_inside = c != ']';
        } else if c.is_whitespace() || matches!(c, ':' | '[' | ']') {
            parts.extend(text.get(start..at));
            start = at + c.len_utf8();
        }
    }
    parts.extend(text.get(start..));
    parts
}

//! Wildcards and regular expressions. Ansible gives them to Python, so only what means the same there is taken.

use regex_lite::{Regex, escape};

/// What may stand between the brackets of a set.
const MEMBERS: &str = r"(?:[[:alnum:]]-[[:alnum:]]|[\w.: ])+-?";

/// None if Python may read `expression` differently, or refuse it.
pub fn compile(expression: &str, are_names_ascii: bool) -> Option<Regex> {
    let Some(source) = expression.strip_prefix('~') else { return wildcard(expression) };
    let (flags, source) = source.strip_prefix("(?i)").map_or(("", source), |rest| ("i", rest));
    let set = format!(r"\[\^?(?:{MEMBERS}|(?:\\[dws.\-]|[\w.: ])+)\]");
    let atom = format!(r"[^\\\[\]({{}}*+?|^$]|\\[dwsDWS.\-_:*+?()\[\]$^|/]|{set}");
    let repeat = r"(?:[*+?]|\{\d{1,2}(?:,\d{0,2})?\})\??";
    let shared_syntax = format!(r"^(?:(?:{atom})(?:{repeat})?|\((?:\?:)?|[|^$]|\\b)*$");
    // In Python, classes and case go beyond ASCII.
    let is_exact =
        are_names_ascii && source.is_ascii() || flags.is_empty() && !source.contains('\\');
    // By itself, so that the group around it cannot close its parentheses.
    Regex::new(source).ok().filter(|_| is_exact && fits(&shared_syntax, source))?;
    Regex::new(&format!("^(?{flags}:{source})")).ok()
}

fn wildcard(expression: &str) -> Option<Regex> {
    let (mut source, mut chars) = (String::new(), expression.chars());
    while let Some(c) = chars.next() {
        match (c, chars.as_str().split_once(']')) {
            ('*', _) => source += ".*",
            ('?', _) => source += ".",
            ('[', Some((set, rest))) => {
                let (not, members) = set.strip_prefix('!').map_or(("", set), |it| ("^", it));
                if !fits(&format!("^{MEMBERS}$"), members) {
                    return None;
                }
                source += &format!("[{not}{members}]");
                chars = rest.chars();
            }
            _ => source += &escape(c.encode_utf8(&mut [0; 4])),
        }
    }
    Regex::new(&format!("(?s)^{source}$")).ok()
}

fn fits(syntax: &str, text: &str) -> bool {
    Regex::new(syntax).is_ok_and(|syntax| syntax.is_match(text))
}

//! Text from users and servers, made fit for a message.

use std::iter::Peekable;
use std::str::Chars;

use crate::ci_commands::escape_ci_commands_in_json;

/// The text without escape sequences, and without control characters but for tabs and line feeds.
pub fn strip_escapes(text: &str) -> String {
    strip_controls(text, |c| matches!(c, '\t' | '\n'))
}

/// One line that is safe on a terminal: no escape sequences, control or bidirectional characters.
/// Each run of line breaks and tabs becomes a space.
pub fn printable(text: &str) -> String {
    let is_break = |c| matches!(c, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut text = strip_controls(text, is_break);
    text.retain(|c| {
        !matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    });
    text.split(is_break).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn strip_controls(text: &str, keep: impl Fn(char) -> bool) -> String {
    let (mut kept, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_escape(&mut chars),
            '\u{9b}' => skip_control_sequence(&mut chars),
            c => kept.extend((!c.is_control() || keep(c)).then_some(c)),
        }
    }
    kept
}

/// JSON allows some characters that a terminal acts on, or that Python takes for the end of a line.
/// This writes them, and the brackets of CI commands, as `\u` escapes. The value stays the same.
pub fn escape_unprintable(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if (' '..='~').contains(&c) || !printable(c.encode_utf8(&mut [0; 4])).is_empty() {
            escaped.push(c);
        } else {
            escaped += &format!("\\u{:04x}", u32::from(c));
        }
    }
    escape_ci_commands_in_json(&escaped)
}

fn skip_escape(chars: &mut Peekable<Chars>) {
    if chars.next_if_eq(&'[').is_some() {
        skip_control_sequence(chars);
    } else if chars.next_if(|c| "]PX^_".contains(*c)).is_some() {
        // A string command, such as a window title. Its terminator is a control character.
        while chars.next_if(|c| !c.is_control()).is_some() {}
    } else {
        while chars.next_if(|c| (' '..='/').contains(c)).is_some() {}
        chars.next_if(char::is_ascii_graphic);
    }
}

fn skip_control_sequence(chars: &mut Peekable<Chars>) {
    while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
    chars.next_if(char::is_ascii_graphic);
}

/// The candidate that `typed` is most likely a misspelling of, if any is near enough.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= allowed * 4)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

//! Mistakes that are hard to see in an editor.

use crate::error::{Error, Problem};

const NO_BREAK_SPACE: char = '\u{a0}';

/// The parser notices some of them only on the next line.
pub fn syntax_error(text: &str, line: usize) -> Error {
    let slip = |line: usize| {
        let content = text.lines().nth(line.checked_sub(1)?)?;
        let start = content.trim_start_matches(' ');
        let problem = if content.contains(NO_BREAK_SPACE) {
            Problem::NoBreakSpace
        } else if start.trim_start().starts_with("//") || content.contains(" // ") {
            Problem::SlashComment
        } else if start.starts_with('\t') {
            Problem::TabIndent
        } else {
            return None;
        };
        Some(Error { line, problem })
    };
    // Tabs may indent JSON.
    let is_cause = |error: &Error| {
        error.problem != Problem::TabIndent || !text.trim_start().starts_with(['{', '['])
    };
    let mut slips = [line, line.saturating_sub(1)].into_iter().filter_map(slip);
    slips.find(is_cause).unwrap_or(Error { line, problem: Problem::Syntax })
}

/// Those that the parser takes as part of a text without quotes, so that a variable would get another name or value.
pub fn slip_in_plain_text(text: &str, spans_lines: bool) -> Option<Problem> {
    if text.starts_with(NO_BREAK_SPACE) {
        Some(Problem::NoBreakSpace)
    } else {
        (spans_lines && text.starts_with("//") && text.contains('"'))
            .then_some(Problem::SlashComment)
    }
}

//! A result's hosts and diffs, for a person.

use bide_controller::api::HostCounts;
use bide_sinks::hosts::{self, ListLine};
use bide_task::{Details, Diff};
use unicode_width::UnicodeWidthStr;

use super::state::RowStyle;
use super::{BOLD, CYAN, GREEN, PLAIN, RED, Screen, YELLOW, pad};

/// The lists, and then each host's counts.
pub fn lines(details: &Details, screen: &Screen) -> Vec<String> {
    let list = |ListLine { state, names }| {
        let style = match state.row_style {
            RowStyle::Failed => RED,
            RowStyle::Skipped => YELLOW,
            _ => GREEN,
        };
        format!("{}: {names}", screen.paint(style, &state.words))
    };
    let all = || details.hosts.iter().flatten();
    let width = all().map(|(name, _)| name.width()).max().unwrap_or(0);
    let counts = |(name, counts): (&String, &HostCounts)| {
        format!("{}  {}", pad(name, width), hosts::counts(counts))
    };
    hosts::lists(details).into_iter().map(list).chain(all().map(counts)).collect()
}

pub fn diff(diff: &Diff, screen: &Screen) -> Vec<String> {
    let line = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => CYAN,
            _ => PLAIN,
        };
        format!("  {}", screen.paint(style, line))
    };
    [screen.paint(BOLD, &hosts::diff_title(diff))]
        .into_iter()
        .chain(diff.diff.lines().map(line))
        .collect()
}

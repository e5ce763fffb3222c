//! What a person sees: pure functions from a result to text, and one live view that redraws itself.

pub mod approval_table;
pub mod document;
mod hosts;
mod live;
pub mod plan;
pub mod run_table;
pub mod summary;
mod table;
pub mod templates;
#[cfg(test)]
mod tests;
mod tree;

use std::io::IsTerminal;
use std::os::fd::AsFd;

use anstyle::{AnsiColor, Style};
use bide_modules::process::env;
pub use bide_sinks::{mermaid, state};
use terminal_size::{Height, Width, terminal_size_of};
use unicode_width::UnicodeWidthStr;

pub use self::live::Live;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, Debug)]
pub struct Screen {
    width: usize,
    height: usize,
    has_color: bool,
    has_unicode: bool,
}

impl Screen {
    /// A pipe or a file has no edges and no color.
    pub fn of(stream: &(impl AsFd + IsTerminal)) -> Self {
        let size = terminal_size_of(stream)
            .map(|(Width(width), Height(height))| (width.into(), height.into()));
        let is_terminal = stream.is_terminal();
        let (width, height) =
            size.unwrap_or(if is_terminal { (80, 24) } else { (usize::MAX, usize::MAX) });
        let locale =
            ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(filled).unwrap_or_default();
        Self {
            width,
            height,
            has_color: is_terminal && Self::can_redraw() && filled("NO_COLOR").is_none(),
            has_unicode: locale.to_lowercase().replace('-', "").contains("utf8"),
        }
    }

    pub fn can_redraw() -> bool {
        filled("TERM").is_some_and(|term| term != "dumb")
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.has_color && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    fn glyph(&self, unicode: &'static str, ascii: &'static str) -> &'static str {
        if self.has_unicode { unicode } else { ascii }
    }

    /// At most `width` columns, with a mark where it was cut.
    fn fit(&self, text: &str, width: usize) -> String {
        if text.width() <= width {
            return text.to_owned();
        }
        let starts = text.char_indices().filter_map(|(end, _)| text.get(..end));
        let start = starts.take_while(|start| start.width() < width).last();
        start.map(|start| format!("{start}{}", self.glyph("…", "~"))).unwrap_or_default()
    }

    /// How many rows a line of this width wraps onto.
    fn rows(&self, width: usize) -> usize {
        width.div_ceil(self.width.max(1)).max(1)
    }
}

fn filled(variable: &str) -> Option<String> {
    env(variable).filter(|value| !value.is_empty())
}

fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

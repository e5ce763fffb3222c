//! A plan, for a person. Nothing is cut to the screen, since a decision may rest on it.

use bide_sinks::plan;
use bide_task::Plan;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, CYAN, DIM, PLAIN, Screen};

pub fn draw(it: &Plan, screen: &Screen) -> Vec<String> {
    let row = |[stem, label, text]: [String; 3]| {
        let style = if label.trim().is_empty() { DIM } else { PLAIN };
        screen.paint(DIM, &stem) + &screen.paint(CYAN, &label) + &screen.paint(style, &text)
    };
    let heading = format!("{}: {}", screen.paint(BOLD, &it.name), plan::headline(it));
    let rows = plan::tree(it, screen.has_unicode, |text| text.width()).into_iter().map(row);
    [heading].into_iter().chain(rows).chain(plan::notes(it)).collect()
}

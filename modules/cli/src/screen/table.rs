//! A table that fits the screen. Names are cut first, and then the least important columns go.

use anstyle::Style;
use bide_protocol::escape_ci_commands;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, PLAIN, Screen, pad};

const GAP: &str = "  ";
/// A name is cut to this many columns before another column is left out.
const MIN_NAME: usize = 12;

pub struct Column {
    title: &'static str,
    cells: Vec<(Style, String)>,
    is_name: bool,
    /// Columns are left out in this order. One without a number always stays.
    drop_order: Option<u8>,
}

impl Column {
    pub fn new(title: &'static str, cells: impl IntoIterator<Item = String>) -> Self {
        Self::styled(title, cells.into_iter().map(|text| (PLAIN, text)))
    }

    pub fn styled(title: &'static str, cells: impl IntoIterator<Item = (Style, String)>) -> Self {
        // Before anything is measured, since escaping adds columns.
        let escaped = |(style, text): (Style, String)| match text.as_str() {
            "" => (style, "-".to_owned()),
            text => (style, escape_ci_commands(text)),
        };
        let cells = cells.into_iter().map(escaped).collect();
        Self { title, cells, is_name: false, drop_order: None }
    }

    /// Its cells may be cut.
    pub fn of_names(self) -> Self {
        Self { is_name: true, ..self }
    }

    pub fn dropped(self, order: u8) -> Self {
        Self { drop_order: Some(order), ..self }
    }

    fn width(&self) -> usize {
        self.cells.iter().map(|(_, text)| text.width()).fold(self.title.width(), usize::max)
    }
}

/// The heading, and then a line for each row.
pub fn draw(mut columns: Vec<Column>, screen: &Screen) -> Vec<String> {
    let widths_at = |columns: &[Column], name: usize| -> Vec<usize> {
        let width = |it: &Column| if it.is_name { it.width().min(name) } else { it.width() };
        columns.iter().map(width).collect()
    };
    let fits = |widths: &[usize]| {
        widths.iter().sum::<usize>() + GAP.len() * widths.len().saturating_sub(1) <= screen.width
    };
    while !fits(&widths_at(&columns, MIN_NAME))
        && let Some(first) = columns.iter().filter_map(|column| column.drop_order).min()
    {
        columns.retain(|column| column.drop_order != Some(first));
    }
    let widest = columns.iter().map(Column::width).max().unwrap_or_default();
    let limits = Vec::from_iter(1..=widest);
    let name = limits.partition_point(|name| fits(&widths_at(&columns, *name))).max(1);
    let widths = widths_at(&columns, name);

    let line = |cells: Vec<(Style, &str)>| {
        let (mut line, mut left, last) = (String::new(), screen.width, cells.len());
        for (number, ((style, text), &width)) in (1..).zip(cells.into_iter().zip(&widths)) {
            let text = screen.fit(text, width.min(left));
            left = left.saturating_sub(width + GAP.len());
            line += &screen.paint(style, &text);
            if number < last && left > 0 {
                line += &pad("", width.saturating_sub(text.width()) + GAP.len());
            }
        }
        line
    };
    let rows = columns.first().map_or(0, |column| column.cells.len());
    let row = |at: usize| {
        let cells = columns.iter().filter_map(|column| column.cells.get(at));
        line(cells.map(|(style, text)| (*style, text.as_str())).collect())
    };
    let heading = line(columns.iter().map(|column| (BOLD, column.title)).collect());
    std::iter::once(heading).chain((0..rows).map(row)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(width: usize) -> Vec<String> {
        let cells = |texts: [&str; 2]| texts.map(str::to_owned);
        let columns = vec![
            Column::new("ID", cells(["7", "1108"])),
            Column::new(
                "NAME",
                cells(["Release the shop to production", "静的解析の結果を確認する"]),
            )
            .of_names(),
            Column::new("BY", cells(["alice", ""])).dropped(2),
            Column::new("AGE", cells(["3m07s", "42s"])).dropped(1),
        ];
        draw(columns, &Screen { width, height: 24, has_color: false, has_unicode: false })
    }

    #[test]
    fn names_are_cut_before_columns_go() {
        assert_eq!(drawn(usize::MAX)[1], "7     Release the shop to production  alice  3m07s");
        assert_eq!(drawn(32)[1], "7     Release the~  alice  3m07s");
        assert_eq!(drawn(31)[1], "7     Release the shop ~  alice");
        assert_eq!(drawn(31)[2], "1108  静的解析の結果を~   -");
        assert_eq!(drawn(14), ["ID    NAME", "7     Release~", "1108  静的解~"]);
    }

    #[test]
    fn no_line_is_wider_than_the_screen() {
        for width in 0..60 {
            assert!(drawn(width).iter().all(|line| line.width() <= width), "{:?}", drawn(width));
        }
    }
}

//! Runs and nodes as rows that fit the screen: a mark, a label, a state and a time.

use std::collections::BTreeMap;

use anstyle::Style;
use bide_protocol::escape_ci_commands;
use bide_task::{JobEntry, NodeView, RunView, check_mark, duration};
use unicode_width::UnicodeWidthStr;

use super::state::{HasState, RowStyle, State, title};
use super::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW, pad};

/// A label gets this many columns before the state gets any: its mark shows much the same.
const MIN_LABEL: usize = 16;
const MAX_LABEL: usize = 48;
const MAX_STATE: usize = 32;

#[derive(Clone, Debug)]
pub struct Row {
    /// For each level above it and its own, whether more rows follow on that level.
    branches: Vec<bool>,
    label: String,
    style: Style,
    /// None where the state is not known.
    pub row_style: Option<RowStyle>,
    state: String,
    pub time: String,
    /// It follows the time, where there is room.
    pub note: String,
}

/// A line with its colors, and its width without them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drawn {
    pub text: String,
    pub width: usize,
}

impl Row {
    fn new(label: String, state: State, elapsed: Option<f64>) -> Self {
        let has_run = !matches!(
            state.row_style,
            RowStyle::Queued | RowStyle::AwaitingApproval | RowStyle::Skipped
        );
        let time = elapsed.filter(|_| has_run).map(duration).unwrap_or_default();
        Self {
            branches: Vec::new(),
            label,
            style: PLAIN,
            row_style: Some(state.row_style),
            state: state.words,
            time,
            note: String::new(),
        }
    }

    pub fn of_job(job: &JobEntry) -> Self {
        Self::new(title(job), job.state(), job.run.as_ref().map(|run| run.elapsed))
    }

    pub fn heading(run: &RunView) -> Self {
        Self { style: BOLD, ..Self::new(run.title(), run.state(), Some(run.elapsed)) }
    }

    pub fn title(label: String) -> Self {
        Self {
            branches: Vec::new(),
            label,
            style: BOLD,
            row_style: None,
            state: String::new(),
            time: String::new(),
            note: String::new(),
        }
    }

    /// `nodes` has each node before those of its nested workflow.
    pub fn of_nodes(nodes: &[NodeView]) -> Vec<Self> {
        let last_in: BTreeMap<_, _> =
            nodes.iter().enumerate().map(|(index, node)| (&node.parent, index)).collect();
        let conditions = conditions(nodes);
        let mut branches_of: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
        let mut rows = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let mut row = Self::new(
                node.label().to_owned() + check_mark(node.is_check),
                node.state(),
                node.elapsed,
            );
            let above = node.parent.as_deref().and_then(|parent| branches_of.get(parent));
            row.branches = above.cloned().unwrap_or_default();
            row.branches.push(last_in.get(&node.parent) != Some(&index));
            branches_of.insert(&node.path, row.branches.clone());
            if let (None, Some(RowStyle::Queued), Some(conditions)) =
                (&node.status, row.row_style, conditions.get(node.path.as_str()))
            {
                row.state = conditions.join(", ");
            }
            rows.push(row);
        }
        rows
    }

    fn escaped(&self) -> Self {
        let (label, state) = (escape_ci_commands(&self.label), escape_ci_commands(&self.state));
        Self { label, state, ..self.clone() }
    }

    fn stem(&self, screen: &Screen) -> String {
        let part =
            |(level, &goes_on): (usize, &bool)| match (level + 1 == self.branches.len(), goes_on) {
                (true, true) => screen.glyph("├─ ", "|- "),
                (true, false) => screen.glyph("└─ ", "`- "),
                (false, true) => screen.glyph("│  ", "|  "),
                (false, false) => "   ",
            };
        self.branches.iter().enumerate().map(part).collect()
    }

    fn indent(&self) -> usize {
        self.branches.len() * 3 + self.row_style.map_or(0, |_| 2)
    }
}

/// What each node comes after, as in "if deploy fails".
fn conditions(nodes: &[NodeView]) -> BTreeMap<&str, Vec<String>> {
    let mut conditions: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for node in nodes {
        for path in node.success_nodes.iter().chain(&node.always_nodes) {
            conditions.entry(path).or_default().push(format!("after {}", node.label()));
        }
        for path in &node.condition_nodes {
            conditions
                .entry(path)
                .or_default()
                .push(format!("on a condition after {}", node.label()));
        }
        for path in &node.failure_nodes {
            conditions.entry(path).or_default().push(format!("if {} fails", node.label()));
        }
    }
    conditions
}

fn mark(row_style: RowStyle, screen: &Screen) -> (&'static str, Style) {
    match row_style {
        RowStyle::AwaitingApproval => (screen.glyph("◆", "?"), YELLOW),
        RowStyle::Failed => (screen.glyph("✗", "x"), RED),
        RowStyle::Running => (screen.glyph("●", "*"), CYAN),
        RowStyle::Queued => (screen.glyph("○", "o"), DIM),
        RowStyle::Succeeded => (screen.glyph("✓", "+"), GREEN),
        RowStyle::Skipped => ("-", DIM),
    }
}

pub fn draw(rows: &[Row], screen: &Screen) -> Vec<Drawn> {
    // Before anything is measured, since escaping adds columns.
    let rows: Vec<Row> = rows.iter().map(Row::escaped).collect();
    let widest = |width: &dyn Fn(&Row) -> usize| rows.iter().map(width).max().unwrap_or(0);
    let times = widest(&|row| row.time.width());
    let room = screen.width.saturating_sub(if times > 0 { times + 2 } else { 0 });
    let labels = widest(&|row| row.indent() + row.label.width().min(MAX_LABEL));
    let states = widest(&|row| row.state.width()).min(MAX_STATE);
    // When space is short, a hint such as "after gate" is cut first, then the labels, then a real state.
    let needed =
        widest(&|row| if row.row_style == Some(RowStyle::Queued) { 0 } else { row.state.width() })
            .max("pending".len());
    let labels_beside_states = labels.min(room.saturating_sub(needed.min(states) + 2));
    let (labels, states) = if labels_beside_states < labels.min(MIN_LABEL) {
        (labels.min(room), 0)
    } else {
        (labels_beside_states, states.min(room.saturating_sub(labels_beside_states + 2)))
    };

    let has_notes = labels + states + times + widest(&|row| row.note.width()) + 6 <= screen.width;
    let line = |row: &Row| {
        let (mark, color) = row.row_style.map_or(("", PLAIN), |row_style| mark(row_style, screen));
        let room = labels.saturating_sub(row.indent());
        let mut cells = vec![
            (DIM, screen.fit(&row.stem(screen), labels.saturating_sub(2))),
            (color, if mark.is_empty() { String::new() } else { format!("{mark} ") }),
            (row.style, pad(&screen.fit(&row.label, room), room)),
        ];
        cells.extend(
            (states > 0 && row.row_style.is_some())
                .then(|| (color, format!("  {}", pad(&screen.fit(&row.state, states), states)))),
        );
        let note = if has_notes { row.note.as_str() } else { "" };
        cells.extend(
            (!row.time.is_empty() || !note.is_empty())
                .then(|| (DIM, format!("  {:>times$}  {note}", row.time))),
        );
        if let Some((_, last)) = cells.last_mut() {
            last.truncate(last.trim_end().len());
        }
        let mut left = screen.width;
        for (_, text) in &mut cells {
            *text = screen.fit(text, left);
            left = left.saturating_sub(text.width());
        }
        Drawn {
            text: cells.iter().map(|(style, text)| screen.paint(*style, text)).collect(),
            width: cells.iter().map(|(_, text)| text.width()).sum(),
        }
    };
    rows.iter().map(line).collect()
}

//! `bide watch` on a terminal: a tree that is redrawn in place, below any lines that scroll.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bide_protocol::{Secrets, escape_ci_commands};
use bide_sinks::{BackgroundWriter, EventFormatter, Filter, Level};
use bide_task::{
    Event, NodeView, Outcome, Redact, Report, RunView, Running, Sink, Tally, UsualTimes, and_more,
    duration,
};
use unicode_width::UnicodeWidthStr;

use super::state::{HasState, RowStyle};
use super::tree::{self, Drawn, Row};
use super::{CYAN, DIM, Screen, YELLOW};

const TICK: Duration = Duration::from_millis(200);
const BAR_WIDTH: u64 = 20;

/// What is known of the run, and what is on the screen. The time is passed in.
pub struct LiveView {
    secrets: Secrets,
    formatter: EventFormatter,
    /// With the time at which it was read.
    run: Option<(RunView, Duration)>,
    nodes: Option<Vec<NodeView>>,
    /// When each node was first seen running, and whether it had started before the watch did.
    running: BTreeMap<String, (Duration, bool)>,
    /// A sentence for each approval that is pending.
    approvals: BTreeMap<u64, String>,
    /// What the jobs are doing, with the time at which it was told.
    tasks: (Vec<Running>, Duration),
    tally: Option<Tally>,
    usual: UsualTimes,
    scrolling: String,
    shown: Vec<Drawn>,
    is_over: bool,
}

impl LiveView {
    pub fn new(secrets: &Secrets, filter: Filter) -> Self {
        Self {
            secrets: secrets.clone(),
            formatter: EventFormatter::new(secrets, filter),
            run: None,
            nodes: None,
            running: BTreeMap::new(),
            approvals: BTreeMap::new(),
            tasks: Default::default(),
            tally: None,
            usual: UsualTimes::default(),
            scrolling: String::new(),
            shown: Vec::new(),
            is_over: false,
        }
    }

    pub fn note(&mut self, event: &Event, now: Duration) {
        match event {
            Event::Status(run) => self.run = Some((run.for_screen(&self.secrets), now)),
            Event::Graph(nodes) => {
                let nodes: Vec<NodeView> = nodes.for_screen(&self.secrets);
                // Nodes that run at the first poll have an unknown start time.
                let is_late = self.nodes.is_none();
                for node in nodes.iter().filter(|node| node.state().row_style == RowStyle::Running)
                {
                    self.running.entry(node.path.clone()).or_insert((now, is_late));
                }
                self.nodes = Some(nodes);
            }
            Event::Approval(approval) if approval.outcome == Outcome::AwaitingApproval => {
                self.formatter
                    .format(event, |line| drop(self.approvals.insert(approval.id, line.message)));
            }
            Event::Approval(approval) => drop(self.approvals.remove(&approval.id)),
            Event::Running { tasks, tally } => {
                (self.tasks, self.tally) = ((tasks.for_screen(&self.secrets), now), *tally)
            }
            Event::Usual(usual) => self.usual = usual.clone(),
            Event::Node(_)
            | Event::Warning(_)
            | Event::Artifacts { .. }
            | Event::Heartbeat { .. } => {}
            _ => self.formatter.format(event, |line| {
                self.scrolling.extend((line.level != Level::Record).then(|| line.message + "\n"));
            }),
        }
    }

    /// What brings the terminal up to date. It is empty if nothing has changed.
    pub fn redraw(&mut self, screen: &Screen, now: Duration) -> String {
        let frame = if self.is_over { Vec::new() } else { self.frame(screen, now) };
        if frame == self.shown && self.scrolling.is_empty() {
            return String::new();
        }
        // Counted at today's width, since a terminal that shrinks wraps what it shows.
        let up = match self.shown.iter().map(|line| screen.rows(line.width)).sum() {
            0_usize => String::new(),
            rows => format!("\x1b[{rows}A"),
        };
        let lines: String = frame.iter().map(|line| format!("{}\n", line.text)).collect();
        self.shown = frame;
        // The first row is cleared by itself: tmux keeps a screen that is cleared from its corner.
        format!("\r{up}\x1b[K \x1b[J\r{}{lines}", std::mem::take(&mut self.scrolling))
    }

    /// Never taller than the screen, or its top could not be reached again.
    pub fn frame(&self, screen: &Screen, now: Duration) -> Vec<Drawn> {
        let Some((run, read_at)) = &self.run else { return Vec::new() };
        let mut room = screen.height.saturating_sub(1);
        let mut footer = Vec::new();
        for sentence in self.approvals.values() {
            let rows = screen.rows(sentence.width());
            if rows <= room / 2 {
                room -= rows;
                footer
                    .push(Drawn { text: screen.paint(YELLOW, sentence), width: sentence.width() });
            }
        }

        for text in self.activity(screen, now).into_iter().take(room / 2) {
            let text = screen.fit(&escape_ci_commands(&text), screen.width);
            room -= 1;
            footer.push(Drawn { width: text.width(), text: screen.paint(CYAN, &text) });
        }
        let mut heading = Row::heading(run);
        heading.note = usually(self.usual.run);
        if heading.row_style == Some(RowStyle::Running) {
            heading.time = duration(run.elapsed + now.saturating_sub(*read_at).as_secs_f64());
        }
        let mut rows = self.node_rows(now);
        let hidden = keep_most_important(&mut rows, room.saturating_sub(1));
        rows.insert(0, heading);
        let mut frame = tree::draw(&rows, screen);
        if hidden > 0 {
            let text = screen.fit(&format!("   {}", and_more(hidden)), screen.width);
            frame.push(Drawn { text: screen.paint(DIM, &text), width: text.width() });
        }
        frame.truncate(room);
        frame.extend(footer);
        frame
    }

    /// A line for each task under way. A job by itself also has its play, and a bar.
    fn activity(&self, screen: &Screen, now: Duration) -> Vec<String> {
        let (tasks, told_at) = &self.tasks;
        let is_running = |path: &String| {
            self.nodes
                .iter()
                .flatten()
                .any(|it| it.path == *path && it.state().row_style == RowStyle::Running)
        };
        let line = |task: &Running| {
            let seconds = task.seconds.map(|it| it + now.saturating_sub(*told_at).as_secs());
            format!("  {}", Running { seconds, ..task.clone() }.phrase())
        };
        let mut lines =
            Vec::from_iter(tasks.iter().filter(|it| it.path.iter().all(is_running)).map(line));
        if let Some(first) = tasks.first().filter(|it| it.path.is_none()) {
            let play = first.play.as_ref().map(|play| format!("  play '{play}'"));
            let bar = self.tally.map(|tally| format!("  {}", bar(tally, screen)));
            lines.splice(
                ..0,
                Some(String::from_iter(play.into_iter().chain(bar))).filter(|it| !it.is_empty()),
            );
        }
        lines
    }

    fn node_rows(&self, now: Duration) -> Vec<Row> {
        let nodes = self.nodes.as_deref().unwrap_or_default();
        let mut rows = Row::of_nodes(nodes);
        for (row, node) in
            rows.iter_mut().zip(nodes).filter(|(row, _)| row.row_style != Some(RowStyle::Skipped))
        {
            row.note = usually(self.usual.nodes.get(&node.path).copied());
        }
        for (row, node) in
            rows.iter_mut().zip(nodes).filter(|(row, _)| row.row_style == Some(RowStyle::Running))
        {
            if let Some(&(since, is_late)) = self.running.get(&node.path) {
                let time = duration(now.saturating_sub(since).as_secs_f64());
                row.time = if is_late { format!(">{time}") } else { time };
            }
        }
        rows
    }
}

fn usually(seconds: Option<f64>) -> String {
    seconds.map(|seconds| format!("usually {}", duration(seconds))).unwrap_or_default()
}

/// It is full only when all are done.
fn bar(Tally { done, total }: Tally, screen: &Screen) -> String {
    let filled = done.saturating_mul(BAR_WIDTH).checked_div(total).unwrap_or(0);
    let cell = |at| if at < filled { screen.glyph("█", "#") } else { screen.glyph("░", ".") };
    format!("{} {done} of {total} hosts done", String::from_iter((0..BAR_WIDTH).map(cell)))
}

/// Leaves a row free to say how many were dropped, and gives that number.
fn keep_most_important(rows: &mut Vec<Row>, room: usize) -> usize {
    if rows.len() <= room {
        return 0;
    }
    let mut ranked: Vec<(usize, Row)> = rows.drain(..).enumerate().collect();
    ranked.sort_by_key(|(_, row)| row.row_style);
    let hidden = ranked.split_off(room.saturating_sub(1)).len();
    ranked.sort_by_key(|(index, _)| *index);
    rows.extend(ranked.into_iter().map(|(_, row)| row));
    hidden
}

pub struct Live {
    painter: Painter,
    filter: Filter,
    ticker: OnceCell<()>,
}

#[derive(Clone)]
struct Painter {
    live_view: Arc<Mutex<LiveView>>,
    writer: BackgroundWriter,
    screen: fn() -> Screen,
    began: Instant,
}

impl Painter {
    fn live_view(&self) -> MutexGuard<'_, LiveView> {
        self.live_view.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// False once the task is over.
    fn paint(&self) -> bool {
        let mut live_view = self.live_view();
        self.writer.send(live_view.redraw(&(self.screen)(), self.began.elapsed()));
        !live_view.is_over
    }
}

impl Live {
    pub fn new(
        secrets: &Secrets,
        filter: Filter,
        writer: BackgroundWriter,
        screen: fn() -> Screen,
    ) -> Self {
        let live_view = Arc::new(Mutex::new(LiveView::new(secrets, filter)));
        Self {
            painter: Painter { live_view, writer, screen, began: Instant::now() },
            filter,
            ticker: OnceCell::new(),
        }
    }

    /// Prints a line above the tree.
    pub fn printer(&self) -> impl Fn(String) + use<> {
        let painter = self.painter.clone();
        move |line| painter.live_view().scrolling += &line
    }
}

impl Sink for Live {
    fn accept(&self, event: &Event) {
        self.painter.live_view().note(event, self.painter.began.elapsed());
        self.ticker.get_or_init(|| {
            let painter = self.painter.clone();
            thread::spawn(move || {
                while painter.paint() {
                    thread::sleep(TICK);
                }
            });
        });
    }

    fn wants_progress(&self) -> bool {
        true
    }

    fn wants_live_view(&self) -> bool {
        true
    }

    fn wants_output(&self) -> bool {
        self.filter.output
    }

    /// Clears the tree, since the result shows it as it ended.
    fn finish(&self, _: &Report) {
        self.painter.live_view().is_over = true;
        self.painter.paint();
        self.painter.writer.end(String::new());
    }

    fn flush(&self, deadline: Instant) -> Vec<String> {
        let trouble = self.painter.writer.flush(deadline).err();
        trouble.map(|why| format!("Progress could not all be shown: {why}.")).into_iter().collect()
    }
}

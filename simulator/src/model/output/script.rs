//! Writes out the events that Ansible would emit for a run's tasks.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::events::{Event, HostStats, Output};
use crate::model::run::{Play, Run, Status};
use crate::scenario::behavior::{Task, TaskResult};
use crate::scenario::values::Prompt;
use crate::text::python_json;
use crate::time::{Time, share};
use crate::types::{Kind, Vars};

const RED: &str = "0;31";
const GREEN: &str = "0;32";
const YELLOW: &str = "0;33";
const CYAN: &str = "0;36";

const CENSORED: &str =
    "the output has been hidden due to the fact that 'no_log: true' was specified for this result";
const FAILURE: &str = "Failed as the scenario asked";
const UNREACHABLE: &str = "Failed to connect to the host via ssh";

struct Script<'a> {
    run: &'a Run,
    output: Output,
    at: Time,
    /// For each task that has started, the counter of its first start.
    task_events: BTreeMap<usize, usize>,
}

/// What the playbook does after a task.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    GoesOn,
    Ends,
    Hangs,
}

pub fn write(run: &Run, play: &Play) -> Output {
    let mut script =
        Script { run, output: Output::default(), at: play.begins, task_events: BTreeMap::new() };
    let behavior = &run.behavior;
    let plain = matches!(run.kind, Kind::InventoryUpdate | Kind::SystemJob);
    // An error, or a failure that AWX explains itself, means that no playbook ran.
    let never_ran = behavior.tasks.is_empty()
        && (play.ending == Status::Error
            || (play.ending == Status::Failed && !behavior.job_explanation.is_empty()));
    for term in &play.unmatched {
        // Ansible wraps a warning at 79 columns.
        let space = if term.len() > 19 { '\n' } else { ' ' };
        script.print(&format!(
            "[WARNING]: Could not match supplied host pattern, ignoring:{space}{term}"
        ));
    }
    if play.limit_matches_nothing {
        script.print("ERROR! Specified inventory, host pattern and/or --limit leaves us with no hosts to target.");
    } else if behavior.stdout.is_some() && behavior.tasks.is_empty() {
        script.print(behavior.stdout.as_deref().unwrap_or_default());
        script.chatter(play.length);
    } else if plain && !never_ran {
        script.chatter(play.length);
        script.print(&if play.ending == Status::Failed {
            format!("ERROR! {FAILURE}")
        } else {
            "Done".into()
        });
    } else if !never_ran {
        script.playbook(play);
    }
    script.output
}

impl Script<'_> {
    /// Returns the event's counter.
    fn emit(&mut self, event: Event) -> usize {
        let events = &mut self.output.events;
        let start_line = events.last().map_or(0, |last| last.end_line);
        let lines = if event.stdout.is_empty() { 0 } else { event.stdout.split('\n').count() };
        let (counter, end_line) = (events.len() + 1, start_line + lines);
        events.push(Event { counter, at: self.at, start_line, end_line, ..event });
        counter
    }

    fn print(&mut self, text: &str) {
        for line in text.lines() {
            self.emit(Event { name: "verbose", stdout: line.into(), ..Event::default() });
        }
    }

    /// Lets `span` pass, with the scenario's `output_lines` spread over it.
    fn chatter(&mut self, span: Time) {
        let (from, lines) = (self.at, usize::from(self.run.behavior.output_lines));
        for number in 1..=lines {
            self.at = from + share(span, number - 1, lines);
            let line = format!("line {number} ");
            let width = usize::from(self.run.behavior.output_width);
            self.print(&(line.clone() + &".".repeat(width.saturating_sub(line.len()))));
        }
        self.at = from + span;
    }

    fn playbook(&mut self, play: &Play) {
        let run = self.run;
        let behavior = &run.behavior;
        self.emit(Event { name: "playbook_on_start", ..Event::default() });
        self.print(behavior.stdout.as_deref().unwrap_or_default());
        self.output.pattern = match &behavior.hosts {
            _ if behavior.no_hosts_matched => "nobody".into(),
            Some(hosts) => hosts.join(","),
            None => "all".into(),
        };
        if behavior.no_hosts_matched || play.hosts.is_empty() {
            let parent = self.start_play();
            let (name, stdout) =
                ("playbook_on_no_hosts_matched", paint(CYAN, "skipping: no hosts matched"));
            self.emit(Event { name, parent, stdout, ..Event::default() });
        } else if self.batches(play) == Flow::Hangs {
            return;
        }
        self.at = play.begins + play.length;
        self.recap();
    }

    /// Returns the counter of the event that the play's tasks are under.
    fn start_play(&mut self) -> usize {
        if self.run.kind == Kind::AdHoc {
            return 1;
        }
        let stdout = banner("PLAY [all]");
        self.emit(Event { name: "playbook_on_play_start", parent: 1, stdout, ..Event::default() })
    }

    /// Each batch starts the play again. The recap gets only the hosts of those that started.
    fn batches(&mut self, play: &Play) -> Flow {
        let (behavior, only) = (&self.run.behavior, [default_task(play)]);
        let tasks = if behavior.tasks.is_empty() { &only } else { behavior.tasks.as_slice() };
        let steps = behavior.batches(&play.hosts).len() * tasks.len();
        for (number, batch) in behavior.batches(&play.hosts).enumerate() {
            let (parent, mut flow) = (self.start_play(), Flow::GoesOn);
            let stats = |name: &String| HostStats { name: name.clone(), ..HostStats::default() };
            let mut hosts = Vec::from_iter(batch.iter().map(stats));
            for (position, task) in tasks.iter().enumerate() {
                let ends =
                    play.begins + share(play.length, number * tasks.len() + position + 1, steps);
                flow = self.task(task, position, parent, &mut hosts, ends);
                if flow != Flow::GoesOn {
                    break;
                }
            }
            self.output.hosts.extend(hosts);
            if flow != Flow::GoesOn {
                return flow;
            }
        }
        Flow::GoesOn
    }

    fn task(
        &mut self,
        task: &Task,
        position: usize,
        play_event: usize,
        hosts: &mut [HostStats],
        ends: Time,
    ) -> Flow {
        let is_first = position == 0 && self.output.hosts.is_empty();
        let mut left: Vec<_> = hosts.iter_mut().filter(|host| !host.failed()).collect();
        let mut parent = play_event;
        if self.run.kind != Kind::AdHoc {
            let results = || left.iter().map(|host| task.result_on(&host.name));
            parent = self.emit(Event {
                name: "playbook_on_task_start",
                parent,
                task: task.name.clone(),
                failed: results().any(|it| it.stops_the_host() || it == TaskResult::Rescued),
                changed: results().any(|it| it == TaskResult::Changed),
                stdout: banner(&format!("TASK [{}]", task.name)),
                ..Event::default()
            });
            // A task keeps its uuid in later batches.
            parent = *self.task_events.entry(position).or_insert(parent);
        }
        // An ad hoc command's task is called after its module.
        let name = if self.run.kind == Kind::AdHoc { &self.run.launch.name } else { &task.name };
        let about = |host: &str| Event {
            parent,
            task: name.clone(),
            host: host.into(),
            ..Event::default()
        };
        for host in &left {
            self.emit(Event { name: "runner_on_start", ..about(&host.name) });
        }
        if is_first {
            self.chatter(ends - self.at);
        }
        self.at = ends;
        let mut flow = Flow::GoesOn;
        for host in &mut left {
            let result = task.result_on(&host.name);
            if result == TaskResult::Hung {
                flow = Flow::Hangs;
                continue;
            }
            count(host, result);
            if let Some(diff) = task.diff.as_deref().filter(|_| result == TaskResult::Changed) {
                self.diff(task, diff, about(&host.name));
            }
            self.results(task, result, || about(&host.name));
        }
        if flow == Flow::GoesOn
            && self.run.behavior.any_errors_fatal
            && hosts.iter().any(HostStats::failed)
        {
            let (name, stdout) = ("playbook_on_no_hosts_remaining", banner("NO MORE HOSTS LEFT"));
            self.emit(Event { name, parent: play_event, stdout, ..Event::default() });
            return Flow::Ends;
        }
        if hosts.iter().all(HostStats::failed) { Flow::Ends } else { flow }
    }

    /// Under `no_log` the event is there, and empty.
    fn diff(&mut self, task: &Task, diff: &str, about: Event) {
        if self.run.values.fields.get(&Prompt::DiffMode) != Some(&Value::Bool(true)) {
            return;
        }
        let line = |line: &str| match line.chars().next() {
            Some('+') => paint(GREEN, line),
            Some('-') => paint(RED, line),
            Some('@') => paint(CYAN, line),
            _ => line.to_owned(),
        };
        let shown = Some(diff).filter(|_| !task.no_log);
        let stdout = Vec::from_iter(shown.unwrap_or_default().lines().map(line)).join("\r\n");
        let data =
            Vars::from_iter([("diff".into(), shown.map(|it| json!({"prepared": it})).into())]);
        self.emit(Event { name: "runner_on_file_diff", stdout, data, ..about });
    }

    /// One event for each loop item, then the host's own.
    fn results(&mut self, task: &Task, result: TaskResult, about: impl Fn() -> Event) {
        use TaskResult::*;
        let host = about().host;
        let details = Some(task).filter(|task| task.applies_to(&host));
        let failed = result.is_error() && result != Ignored;
        let mut items = Vec::new();
        for item in task.items.iter().filter(|_| !matches!(result, Skipped | Unreachable)) {
            let spared = !task.failed_items.is_empty() && !task.failed_items.contains(item);
            let result = if result.is_error() && spared { Ok } else { result };
            let mut res = module_result(details.filter(|_| !spared), result);
            res.insert("item".into(), item.as_str().into());
            res.insert("ansible_loop_var".into(), "item".into());
            res.insert("_ansible_item_label".into(), item.as_str().into());
            let label = if task.no_log { "None" } else { item };
            let shown = censor(task, res.clone());
            let (name, stdout) = match result.is_error() {
                true => (
                    "runner_item_on_failed",
                    paint(RED, &format!("failed: [{host}] (item={label}) => {}", dump(&shown))),
                ),
                false => {
                    ("runner_item_on_ok", paint(GREEN, &format!("ok: [{host}] => (item={label})")))
                }
            };
            let data = Vars::from_iter([("res".into(), shown.into())]);
            self.emit(Event { name, stdout, data, failed: result.is_error(), ..about() });
            res.insert("failed".into(), result.is_error().into());
            items.push(Value::from(res));
        }

        let looped = !items.is_empty();
        let mut res = module_result(details.filter(|_| !looped), result);
        if looped {
            let msg =
                if result.is_error() { "One or more items failed" } else { "All items completed" };
            res.insert("msg".into(), msg.into());
            res.insert("results".into(), items.into());
        }
        let res = censor(task, res);
        let (name, colour, line) = match result {
            Ok | Changed => {
                let (word, colour) = if result == Ok { ("ok", GREEN) } else { ("changed", YELLOW) };
                let says = res.contains_key("msg");
                let tail = if says { format!(" => {}", dump(&res)) } else { String::new() };
                ("runner_on_ok", colour, format!("{word}: [{host}]{tail}"))
            }
            Skipped => ("runner_on_skipped", CYAN, format!("skipping: [{host}]")),
            Unreachable => (
                "runner_on_unreachable",
                RED,
                format!("fatal: [{host}]: UNREACHABLE! => {}", dump(&res)),
            ),
            _ => ("runner_on_failed", RED, format!("fatal: [{host}]: FAILED! => {}", dump(&res))),
        };
        let mut lines = match self.run.kind {
            Kind::AdHoc => vec![paint(colour, &ad_hoc_report(&host, result, &res))],
            _ => Vec::from_iter((!looped).then(|| paint(colour, &line))),
        };
        lines.extend((result == Ignored).then(|| paint(CYAN, "...ignoring")));
        let mut data =
            Vars::from_iter([("remote_addr".into(), host.into()), ("res".into(), res.into())]);
        if result.is_error() {
            data.insert("ignore_errors".into(), (result == Ignored).then_some(true).into());
        }
        let (failed, changed) = (failed || result == Unreachable, result == Changed);
        self.emit(Event { name, failed, changed, stdout: lines.join("\r\n"), data, ..about() });
    }

    fn recap(&mut self) {
        let hosts = &self.output.hosts;
        let mut data = Vars::new();
        for (position, (key, _)) in HostStats::default().counts().into_iter().enumerate() {
            let of =
                |host: &HostStats| host.counts().get(position).map(|it| it.1).filter(|n| *n > 0);
            let counts =
                hosts.iter().filter_map(|host| Some((host.name.clone(), of(host)?.into())));
            data.insert(key.into(), counts.collect::<Vars>().into());
        }
        let behavior = &self.run.behavior;
        let artifacts = if behavior.no_log_artifacts { Vars::new() } else { self.run.set_stats() };
        data.insert("artifact_data".into(), artifacts.into());
        let mut stdout = banner("PLAY RECAP");
        for host in hosts {
            let HostStats { name, ok, changed, dark, failures, skipped, rescued, ignored } = host;
            stdout += &format!(
                "\r\n{name:<26} : ok={ok:<4} changed={changed:<4} unreachable={dark:<4} \
                 failed={failures:<4} skipped={skipped:<4} rescued={rescued:<4} ignored={ignored:<4}"
            );
        }
        if self.run.kind == Kind::AdHoc {
            stdout.clear();
        }
        // An ad hoc command's events take their flags from a task's result alone.
        let is_flagged = self.run.kind != Kind::AdHoc;
        let failed = is_flagged && hosts.iter().any(HostStats::failed);
        let changed = is_flagged && hosts.iter().any(|host| host.changed > 0);
        let name = "playbook_on_stats";
        self.emit(Event { name, parent: 1, failed, changed, stdout, data, ..Event::default() });
    }
}

/// The one task of a run whose scenario lists none.
fn default_task(play: &Play) -> Task {
    let result = if play.ending == Status::Failed { TaskResult::Failed } else { TaskResult::Ok };
    Task { name: "Run".into(), result, ..Task::default() }
}

fn count(host: &mut HostStats, result: TaskResult) {
    use TaskResult::*;
    host.ok += u64::from(matches!(result, Ok | Changed | Ignored));
    match result {
        Ok | Hung => {}
        Changed => host.changed += 1,
        Skipped => host.skipped += 1,
        Failed => host.failures += 1,
        Ignored => host.ignored += 1,
        Rescued => host.rescued += 1,
        Unreachable => host.dark += 1,
    }
}

/// What the module returned. `details` is the task, where its `msg` and the like apply.
fn module_result(details: Option<&Task>, result: TaskResult) -> Vars {
    let mut res = Vars::from_iter([("changed".into(), (result == TaskResult::Changed).into())]);
    let rc = details.and_then(|task| task.rc);
    let usual = match result {
        TaskResult::Unreachable => Some(UNREACHABLE),
        _ if result.is_error() => Some(if rc.is_some() { "non-zero return code" } else { FAILURE }),
        _ => None,
    };
    let msg = details.and_then(|task| task.msg.clone()).or(usual.map(Value::from));
    res.extend(msg.map(|msg| ("msg".into(), msg)));
    res.extend(rc.map(|rc| ("rc".into(), rc.into())));
    for (key, text) in
        details.iter().flat_map(|it| [("stderr", &it.stderr), ("stdout", &it.stdout)])
    {
        if let Some(text) = text {
            res.insert(key.into(), text.as_str().into());
            res.insert(format!("{key}_lines"), text.lines().collect());
        }
    }
    if result == TaskResult::Unreachable {
        res.insert("unreachable".into(), true.into());
    }
    res.insert("_ansible_no_log".into(), false.into());
    res
}

fn censor(task: &Task, res: Vars) -> Vars {
    match task.no_log {
        true => Vars::from_iter([
            ("censored".into(), CENSORED.into()),
            ("changed".into(), json!(res.get("changed"))),
        ]),
        false => res,
    }
}

fn dump(res: &Vars) -> String {
    let mut shown = res.clone();
    shown.retain(|key, _| !key.starts_with("_ansible"));
    python_json(&shown.into())
}

fn ad_hoc_report(host: &str, result: TaskResult, res: &Vars) -> String {
    let word = match result {
        TaskResult::Changed => "CHANGED",
        TaskResult::Unreachable => "UNREACHABLE!",
        _ if result.is_error() => "FAILED!",
        _ => "SUCCESS",
    };
    match (res.get("rc"), res.get("stdout").and_then(Value::as_str)) {
        (Some(rc), Some(out)) => {
            format!("{host} | {} | rc={rc} >>\n{out}", word.trim_end_matches('!'))
        }
        _ => format!("{host} | {word} => {}", dump(res)),
    }
}

fn banner(title: &str) -> String {
    format!("\r\n{title} {}", "*".repeat(79_usize.saturating_sub(title.chars().count()).max(3)))
}

fn paint(colour: &str, text: &str) -> String {
    text.lines().map(|line| format!("\x1b[{colour}m{line}\x1b[0m")).collect::<Vec<_>>().join("\r\n")
}

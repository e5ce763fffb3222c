//! Which failed tasks really failed a host, and what they said.
//!
//! The controller marks a rescued error as failed too, and only the recap tells them apart. It has
//! counts alone, so a host's first errors are taken as its rescued ones: after a failure that is
//! not rescued, only `always` sections still run.

use bide_controller::api::or_default;
use bide_protocol::{Secrets, strip_escapes};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::cause::{Cause, MAX_HEADLINE, MAX_NAME, MAX_TEXT};
use super::recap::Hosts;
use super::text::Masked;
use crate::and_more;

pub const TASK_FAILED: &str = "runner_on_failed";
pub const HOST_UNREACHABLE: &str = "runner_on_unreachable";
pub const ITEM_FAILED: &str = "runner_item_on_failed";

const HIDDEN: &str = "the output is hidden by no_log";
/// Messages that say only that a program failed; its own output says why.
const GENERIC_MESSAGES: [&str; 3] =
    ["non-zero return code", "MODULE FAILURE", "Module result deserialization failed"];

#[derive(Clone, Debug, Deserialize)]
pub struct TaskEvent {
    pub event: String,
    pub counter: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub event_data: TaskData,
    #[serde(default, deserialize_with = "or_default")]
    stdout: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TaskData {
    #[serde(deserialize_with = "or_default")]
    pub host: String,
    #[serde(deserialize_with = "or_default")]
    task: String,
    pub task_uuid: Option<String>,
    ignore_errors: Value,
    /// Emptied by ansible-runner when it is very large.
    res: Value,
}

impl TaskEvent {
    fn is_ignored(&self) -> bool {
        // An ignored unreachable host is marked in its printed text alone.
        self.event_data.ignore_errors == true
            || strip_escapes(&self.stdout).ends_with("\n...ignoring")
    }

    pub fn is_empty(&self) -> bool {
        self.stdout.is_empty() && self.event_data.res.as_object().is_none_or(Map::is_empty)
    }

    pub fn cause(&self, secrets: &Secrets) -> Cause {
        let TaskData { host, task, res, .. } = &self.event_data;
        let mut cause = if is_hidden(res) { Cause::plain(HIDDEN) } else { read_loop(res, secrets) };
        if cause.msg.is_empty() {
            let printed = Masked::new(&self.stdout, secrets);
            cause = if printed.is_blank() {
                Cause { rc: cause.rc, ..Cause::plain("failed with no message") }
            } else {
                Cause { rc: cause.rc, ..Cause::from_text(&printed) }
            };
        }
        if self.event == HOST_UNREACHABLE {
            cause = cause.under("unreachable");
        }
        Cause { host: name(host, secrets), task: name(task, secrets), ..cause }
    }
}

fn name(text: &str, secrets: &Secrets) -> Option<String> {
    Some(Masked::new(text, secrets).on_one_line().start(MAX_NAME)).filter(|name| !name.is_empty())
}

fn is_hidden(res: &Value) -> bool {
    res.get("censored").is_some() || res.get("_ansible_no_log") == Some(&Value::Bool(true))
}

/// A loop's own message says only that items failed, so its first failed item is used instead.
fn read_loop(res: &Value, secrets: &Secrets) -> Cause {
    let items = res.get("results").and_then(Value::as_array).into_iter().flatten();
    let mut failed = items.filter(|item| {
        ["failed", "unreachable"].iter().any(|key| item.get(key) == Some(&Value::Bool(true)))
    });
    let item = failed.next().unwrap_or(res);
    if is_hidden(item) {
        return Cause::plain(HIDDEN);
    }
    let cause = read_result(item, secrets);
    let Some(label) = item.get("_ansible_item_label").or(item.get("item")) else { return cause };
    let label = name(&as_text(label), secrets).unwrap_or_default();
    match failed.count() {
        0 => cause.under(&format!("item {label}")),
        others => cause.under(&format!("item {label} ({})", and_more(others))),
    }
}

fn read_result(res: &Value, secrets: &Secrets) -> Cause {
    let first_of = |keys: &[&str]| {
        let texts = keys.iter().filter_map(|key| res.get(key));
        texts.map(|value| Masked::new(&as_text(value), secrets)).find(|text| !text.is_blank())
    };
    let rc = res.get("rc").and_then(Value::as_i64);
    let stderr = first_of(&["stderr", "module_stderr"]);
    let printed = stderr.clone().or_else(|| first_of(&["stdout", "module_stdout"]));
    let said = first_of(&["msg", "reason", "message"]);
    let is_generic =
        |said: &Masked| GENERIC_MESSAGES.iter().any(|stock| said.as_str().contains(stock));
    let mut cause = said.as_ref().map(Cause::from_text).unwrap_or_default();
    if said.as_ref().is_none_or(is_generic) {
        match (printed, rc) {
            (Some(printed), _) => {
                cause.headline = printed.last_line().on_one_line().start(MAX_HEADLINE)
            }
            (None, Some(rc)) => cause.headline = format!("return code {rc}"),
            (None, None) => {}
        }
    }
    if said.is_none() && res.get("failed_when_result") == Some(&Value::Bool(true)) {
        cause = Cause::plain("its `failed_when` condition was met");
    }
    if cause.msg.is_empty() {
        cause.msg.clone_from(&cause.headline);
    }
    Cause { rc, stderr: stderr.map(|text| text.end(MAX_TEXT)), ..cause }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

/// Sorts a job's failed task events, given in the order in which they happened.
#[derive(Debug)]
pub struct FailedHosts {
    /// The failed hosts, with the counts that no event has accounted for yet.
    open: Hosts,
    pub total: u64,
}

impl FailedHosts {
    pub fn new(mut recap: Hosts) -> Self {
        recap.retain(|_, counts| counts.failures() > 0);
        let total = recap.values().map(|counts| counts.failures()).fold(0, u64::saturating_add);
        Self { open: recap, total }
    }

    /// The failed hosts whose events are still to come.
    pub fn hosts(&self) -> impl Iterator<Item = &String> {
        self.open.iter().filter(|(_, counts)| counts.failures() > 0).map(|(host, _)| host)
    }

    /// Whether this event is one that failed its host.
    pub fn accepts(&mut self, event: &TaskEvent) -> bool {
        let Some(open) = self.open.get_mut(&event.event_data.host) else { return false };
        let take = |count: &mut u64| count.checked_sub(1).map(|left| *count = left).is_some();
        match event.event.as_str() {
            _ if event.is_ignored() => false,
            HOST_UNREACHABLE => take(&mut open.unreachable),
            TASK_FAILED => !take(&mut open.rescued) && take(&mut open.failed),
            _ => false,
        }
    }

    /// One cause for each failed host that no event explained.
    pub fn unexplained<'a>(&'a self, secrets: &'a Secrets) -> impl Iterator<Item = Cause> {
        self.hosts().map(move |host| {
            let is_dark = self.open.get(host).is_some_and(|counts| counts.unreachable > 0);
            let words = if is_dark { "unreachable" } else { "failed" };
            Cause { host: name(host, secrets), ..Cause::plain(words) }
        })
    }
}

/// Without a recap, the best guess is the last error of all. `events` has the latest first.
pub fn last_error(events: &[TaskEvent]) -> Option<&TaskEvent> {
    events.iter().find(|event| !event.is_ignored())
}

#[cfg(test)]
mod tests {

    use crate::details::recap::RecapEvent;
    use crate::details::text::test_secrets;

    use serde_json::json;

    use super::*;

    /// A fixture is a real job's failed task events, then its recap.
    fn blamed(fixture: &str) -> Vec<String> {
        let mut rows: Vec<Value> = serde_json::from_str(fixture).unwrap();
        let recap: RecapEvent = serde_json::from_value(rows.pop().unwrap()).unwrap();
        let events: Vec<TaskEvent> = serde_json::from_value(rows.into()).unwrap();
        let mut failed_hosts = FailedHosts::new(recap.hosts());
        let causes: Vec<Cause> = events
            .iter()
            .filter(|event| failed_hosts.accepts(event))
            .map(|event| event.cause(&test_secrets()))
            .collect();
        assert_eq!((causes.len() as u64, failed_hosts.hosts().count()), (failed_hosts.total, 0));
        let line =
            |it: Cause| format!("{} | {} | {}", it.host.unwrap(), it.task.unwrap(), it.headline);
        causes.into_iter().map(line).collect()
    }

    fn cause(res: Value, stdout: &str) -> Cause {
        let fields = json!({"event": TASK_FAILED, "counter": 1, "stdout": stdout, "event_data": {"res": res}});
        serde_json::from_value::<TaskEvent>(fields).unwrap().cause(&test_secrets())
    }

    #[test]
    fn ignored_and_rescued_errors_are_not_blamed_even_on_a_host_that_fails_later() {
        assert_eq!(
            blamed(include_str!("fixtures/rescued_then_failed.json")),
            [
                "dark1 | Reach | unreachable: Failed to create temporary directory.",
                "web2 | Migrate | disk full",
                "web3 | Loop | item b (and 1 more): return code 1",
                "web4 | Secret loop | the output is hidden by no_log",
                "web2 | Clean up | cleanup failed too",
            ]
        );
    }

    #[test]
    fn loops_hidden_results_and_commands_each_give_their_message() {
        assert_eq!(
            blamed(include_str!("fixtures/shapes.json")),
            [
                "web1 | Loop with one bad item | item b: item b is bad",
                "web2 | Hidden failure | the output is hidden by no_log",
                "web3 | Command failure | err",
            ]
        );
    }

    #[test]
    fn a_command_keeps_its_message_code_and_errors() {
        let found = cause(
            json!({"msg": "non-zero return code", "rc": 3, "stderr": "a\nb", "stdout": "c"}),
            "",
        );
        assert_eq!(
            (found.msg.as_str(), found.rc, found.stderr.as_deref(), found.headline.as_str()),
            ("non-zero return code", Some(3), Some("a\nb"), "b")
        );
    }

    #[test]
    fn a_result_marked_no_log_stays_hidden_though_nobody_censored_it() {
        let secret =
            json!({"failed": true, "_ansible_no_log": true, "msg": "pin 1234", "item": "1234"});
        assert_eq!(cause(secret.clone(), "pin 1234"), Cause::plain(HIDDEN));
        assert_eq!(cause(json!({"results": [secret]}), ""), Cause::plain(HIDDEN));
    }

    #[test]
    fn odd_results_still_say_something() {
        assert_eq!(cause(json!({"msg": ["a", {"b": 1}]}), "").headline, r#"a {"b":1}"#);
        assert_eq!(
            cause(json!({"rc": 0, "failed_when_result": true}), "").headline,
            "its `failed_when` condition was met"
        );
        assert_eq!(cause(json!({}), "\x1b[0;31mfatal: big\x1b[0m").headline, "fatal: big");
        assert_eq!(cause(json!("odd"), "").headline, "failed with no message");
    }

    #[test]
    fn long_texts_are_masked_and_then_cut() {
        let filler = "x".repeat(MAX_TEXT - 4);
        let found = cause(
            json!({"msg": format!("{filler}hunter2"), "stderr": format!("hunter2{filler}")}),
            "",
        );
        assert_eq!(found.msg, format!("{filler}****..."));
        assert_eq!(found.stderr.unwrap(), format!("...****{filler}"));
    }
}

//! A result's hosts, as screens and reports show them.

use std::collections::BTreeMap;

use bide_controller::api::HostCounts;
use bide_task::{Details, Diff, MAX_NAMED_HOSTS, count_hosts, listed};

use crate::state::{RowStyle, State};

const MAX_IN_LIST: usize = 50;

/// A list that has hosts.
pub struct ListLine {
    /// Its words are as in "2 unreachable".
    pub state: State,
    pub names: String,
}

pub fn lists(details: &Details) -> Vec<ListLine> {
    let line = |(key, hosts): (&str, Option<&bide_task::Names>)| {
        let hosts = hosts.filter(|hosts| !hosts.is_empty())?;
        let State { row_style, words } = state_of(key);
        let words = format!("{} {words}", hosts.len());
        Some(ListLine { state: State { row_style, words }, names: listed(hosts, MAX_IN_LIST) })
    };
    details.host_lists.iter().flat_map(|lists| lists.by_key()).filter_map(line).collect()
}

fn state_of(key: &str) -> State {
    let row_style = match key {
        "failed" | "unreachable" => RowStyle::Failed,
        "not_reached" => RowStyle::Skipped,
        _ => RowStyle::Succeeded,
    };
    State { row_style, words: key.replace('_', " ") }
}

/// Every host that the counts or the lists have, with the worst that happened to it.
pub(crate) fn states(details: &Details) -> BTreeMap<&str, State> {
    let mut states = BTreeMap::from_iter(
        details.hosts.iter().flatten().map(|(host, counts)| (host.as_str(), state(counts))),
    );
    for wanted in ["passed", "not_reached", "failed", "unreachable"] {
        let lists = details.host_lists.iter().flat_map(|lists| lists.by_key());
        let hosts =
            lists.filter(|(key, _)| *key == wanted).filter_map(|(_, hosts)| hosts).flatten();
        states.extend(hosts.map(|host| (host.as_str(), state_of(wanted))));
    }
    states
}

pub(crate) fn state(counts: &HostCounts) -> State {
    state_of(match counts {
        HostCounts { unreachable: 1.., .. } => "unreachable",
        HostCounts { failed: 1.., .. } => "failed",
        _ => "passed",
    })
}

/// As in "ok=3 changed=1".
pub fn counts(counts: &HostCounts) -> String {
    let counts = counts.columns().into_iter().filter(|(_, count)| *count != 0);
    Vec::from_iter(counts.map(|(key, count)| format!("{key}={count}"))).join(" ")
}

/// As in "deploy: 'Write motd' on 2 hosts: web1, web2".
pub fn diff_title(Diff { path, task, hosts, .. }: &Diff) -> String {
    let path = path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
    format!("{path}'{task}' on {}: {}", count_hosts(hosts.len()), listed(hosts, MAX_NAMED_HOSTS))
}

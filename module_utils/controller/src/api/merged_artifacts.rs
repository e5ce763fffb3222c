//! Merging the artifacts of a workflow's jobs, as the controller does for later nodes.

use std::collections::{BTreeMap, BTreeSet};

use bide_json::{Dict, Json};
use serde_json::Value;

/// Ascender adds keys with this prefix to every job, and combines them across a workflow.
const STATS: &str = "ascender_stats_";
const TRUNCATED: &str = "ascender_stats_hosts_truncated";
const FLAGS: [&str; 3] = ["ascender_stats_changed", "ascender_stats_failed", TRUNCATED];
/// Each pair splits the hosts in two. A host that any job put in the first list stays there.
const HOST_LISTS: [[&str; 2]; 2] = [
    ["ascender_stats_changed_hosts", "ascender_stats_non_changed_hosts"],
    ["ascender_stats_failed_hosts", "ascender_stats_non_failed_hosts"],
];

/// Whether Ascender gives this artifact to every job, to say how its hosts fared.
pub fn is_automatic(name: &str) -> bool {
    name.starts_with(STATS)
}

/// `jobs` is in the order in which they finished. The last wins a key, but for Ascender's own.
pub fn merge(jobs: &[&Dict]) -> Dict {
    let mut merged: Dict = jobs.iter().copied().flat_map(Dict::clone).collect();
    let values =
        |key: &'static str| jobs.iter().filter_map(move |job| Some(job.get(key)?.to_value()));
    let hosts = |key: &'static str| -> BTreeSet<String> {
        let lists = Vec::from_iter(values(key));
        let all = lists.iter().filter_map(Value::as_array).flatten();
        all.filter_map(Value::as_str).map(str::to_owned).collect()
    };
    for key in FLAGS.into_iter().filter(|key| values(key).count() > 1) {
        merged.insert(key.to_owned(), Json::of(&values(key).any(|flag| flag == true)));
    }
    for [hit, spared] in HOST_LISTS {
        if merged.get(TRUNCATED) == Some(&Json::of(&true)) {
            merged.retain(|key, _| key != hit && key != spared);
        } else if values(hit).count() > 1 {
            merged.insert(spared.to_owned(), Json::of(&(&hosts(spared) - &hosts(hit))));
            merged.insert(hit.to_owned(), Json::of(&hosts(hit)));
        }
    }
    merged
}

/// The keys to which `jobs` gave different values, so that merging loses some.
pub fn conflicts<'a>(jobs: &[&'a Dict]) -> BTreeSet<&'a str> {
    let mut first = BTreeMap::new();
    let all =
        jobs.iter().copied().flat_map(|job| job.iter()).filter(|(key, _)| !key.starts_with(STATS));
    let differing = all.filter(|&(key, value)| *first.entry(key).or_insert(value) != value);
    differing.map(|(key, _)| key.as_str()).collect()
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn stats(failed: &[&str], passed: &[&str]) -> Value {
        json!({"ascender_stats_failed": !failed.is_empty(), TRUNCATED: false,
            "ascender_stats_failed_hosts": failed, "ascender_stats_non_failed_hosts": passed})
    }

    fn merged(jobs: &[Value]) -> Value {
        let jobs = Vec::from_iter(jobs.iter().map(|job| Json::from(job).dict().unwrap()));
        json!(merge(&Vec::from_iter(&jobs)))
    }

    #[test]
    fn a_host_that_failed_in_any_job_counts_as_failed() {
        let jobs = [stats(&["web2"], &["web1"]), stats(&[], &["web2", "db"])];
        assert_eq!(merged(&jobs), stats(&["web2"], &["db", "web1"]));
    }

    #[test]
    fn one_job_without_host_lists_leaves_the_workflow_without_them() {
        let large = json!({"ascender_stats_failed": false, TRUNCATED: true});
        let expected = json!({"ascender_stats_failed": true, TRUNCATED: true});
        assert_eq!(merged(&[large, stats(&["web2"], &[])]), expected);
    }
}

//! Merging the artifacts of a workflow's jobs, as the controller does for later nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

type Artifacts = Map<String, Value>;

/// Ascender adds keys with this prefix to every job, and combines them across a workflow.
const STATS: &str = "ascender_stats_";
const TRUNCATED: &str = "ascender_stats_hosts_truncated";
const FLAGS: [&str; 3] = ["ascender_stats_changed", "ascender_stats_failed", TRUNCATED];
/// Each pair splits the hosts in two. A host that any job put in the first list stays there.
const HOST_LISTS: [[&str; 2]; 2] = [
    ["ascender_stats_changed_hosts", "ascender_stats_non_changed_hosts"],
    ["ascender_stats_failed_hosts", "ascender_stats_non_failed_hosts"],
];

/// `jobs` is in the order in which they finished. The last wins a key, but for Ascender's own.
pub fn merge(jobs: &[&Artifacts]) -> Artifacts {
    let mut merged: Artifacts = jobs.iter().copied().flat_map(Map::clone).collect();
    let values = |key: &'static str| jobs.iter().filter_map(move |job| job.get(key));
    let hosts = |key: &'static str| -> BTreeSet<&str> {
        values(key).filter_map(Value::as_array).flatten().filter_map(Value::as_str).collect()
    };
    for key in FLAGS.into_iter().filter(|key| values(key).count() > 1) {
        merged.insert(key.to_owned(), values(key).any(|flag| *flag == true).into());
    }
    for [hit, spared] in HOST_LISTS {
        if merged.get(TRUNCATED) == Some(&Value::Bool(true)) {
            merged.retain(|key, _| key != hit && key != spared);
        } else if values(hit).count() > 1 {
            merged.insert(
                spared.to_owned(),
                hosts(spared).difference(&hosts(hit)).copied().collect(),
            );
            merged.insert(hit.to_owned(), hosts(hit).into_iter().collect());
        }
    }
    merged
}

/// The keys to which `jobs` gave different values, so that merging loses some.
pub fn conflicts<'a>(jobs: &[&'a Artifacts]) -> BTreeSet<&'a str> {
    let mut first = BTreeMap::new();
    let all = jobs.iter().copied().flatten().filter(|(key, _)| !key.starts_with(STATS));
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
        merge(&jobs.iter().map(|job| job.as_object().unwrap()).collect::<Vec<_>>()).into()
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

//! The sum of a run's recap, in words.

use bide_controller::api::{HostStatusCounts, Run};

/// As in "3 hosts ok, 2 changed". None unless `run` is its detail, and that has the counts yet.
pub fn host_summary(run: &Run) -> Option<String> {
    let HostStatusCounts { ok, changed, failed, unreachable, skipped } =
        run.host_status_counts().filter(|_| run.kind.targets_hosts())?;
    let parts = [
        (ok.saturating_add(changed), "ok"),
        (changed, if run.is_check() { "would change" } else { "changed" }),
        (failed, "failed"),
        (unreachable, "unreachable"),
        (skipped, "skipped"),
    ];
    let mut parts = parts.into_iter().filter(|(count, _)| *count > 0);
    let Some((count, word)) = parts.next() else { return Some("No hosts".to_owned()) };
    let check = if run.is_check() { "Check: " } else { "" };
    let first = format!("{check}{count} {} {word}", if count == 1 { "host" } else { "hosts" });
    Some(parts.fold(first, |text, (count, word)| format!("{text}, {count} {word}")))
}

#[cfg(test)]
mod tests {

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_changed_host_is_also_ok() {
        let summary = |counts: Value| {
            let job = json!({"id": 1, "type": "job", "status": "successful", "host_status_counts": counts});
            host_summary(&serde_json::from_value(job).unwrap())
        };
        assert_eq!(summary(json!({"ok": 1, "changed": 2})).unwrap(), "3 hosts ok, 2 changed");
        assert_eq!(
            summary(json!({"failures": 1, "dark": 2})).unwrap(),
            "1 host failed, 2 unreachable"
        );
        assert_eq!(summary(json!({})).unwrap(), "No hosts");
        assert_eq!(summary(json!(null)), None);
    }
}

//! The diffs that a job printed, with one entry for all hosts that have the same.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use bide_controller::api::{DiffEvent, Run};
use bide_protocol::Secrets;

use super::cause::MAX_NAME;
use super::fetcher::DetailsFetcher;
use super::text::Masked;
use crate::result::{Detail, Diff, Names};

const KEY: Detail = Detail::Diffs;
const MAX_DIFF: usize = 64 << 10;
/// For all diffs of a task.
const MAX_BYTES: usize = 4 << 20;
const MAX_EVENTS: usize = 50_000;

/// Diffs by their path, task and text, each with its place in the order in which they came.
#[derive(Clone, Debug, Default)]
pub(super) struct Diffs(BTreeMap<Key, (usize, Names)>);

type Key = (Option<String>, String, String);

impl Diffs {
    fn hosts_of(&mut self, key: Key) -> &mut Names {
        let next = self.0.len();
        &mut self.0.entry(key).or_insert((next, Names::new())).1
    }

    pub(super) fn add(&mut self, other: Self) {
        for Diff { path, task, hosts, diff } in other.into_list() {
            self.hosts_of((path, task, diff)).extend(hosts);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn into_list(self) -> Vec<Diff> {
        let mut all = Vec::from_iter(self.0);
        all.sort_by_key(|(_, (position, _))| *position);
        all.into_iter()
            .map(|((path, task, diff), (_, hosts))| Diff { path, task, hosts, diff })
            .collect()
    }
}

impl DetailsFetcher<'_> {
    /// `job` is its detail.
    pub(super) fn diffs_of(&mut self, path: Option<&str>, job: &Run) -> Option<Diffs> {
        let (secrets, mut bytes) = (self.secrets(), self.diff_bytes);
        let (mut diffs, mut events, mut cuts) = (Diffs::default(), 0, [None; 3]);
        let read = self.ask(KEY, job.id, |cx| {
            cx.client.diffs(job.reference(), |page| {
                events += page.results.len();
                for DiffEvent { place, stdout } in page.results {
                    let (text, is_whole) = text_of(&stdout, secrets);
                    cuts[0] = cuts[0].or((!is_whole).then_some("A diff is cut at 64 KiB."));
                    if text.is_empty() {
                        continue;
                    }
                    let task = Masked::new(&place.task, secrets).on_one_line().start(MAX_NAME);
                    let (size, key) =
                        (text.len() + task.len(), (path.map(str::to_owned), task, text));
                    if !diffs.0.contains_key(&key) {
                        if bytes + size > MAX_BYTES {
                            cuts[1] = Some("Only the first 4 MiB of different diffs are listed.");
                            continue;
                        }
                        bytes += size;
                    }
                    diffs.hosts_of(key).insert(place.host);
                }
                if events >= MAX_EVENTS && page.next.is_some() {
                    cuts[2] = Some("Only the first 50,000 diffs of a job are read.");
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })
        });
        self.diff_bytes = bytes;
        cuts.into_iter().flatten().for_each(|reason| self.incomplete.note(KEY, job.id, reason));
        self.note_if_partial(KEY, job);
        (read.is_some() || !diffs.is_empty()).then_some(diffs)
    }
}

/// A printed diff without colors or secrets, and whether that is all of it.
fn text_of(printed: &str, secrets: &Secrets) -> (String, bool) {
    let (masked, mut text) = (Masked::new(printed, secrets), String::new());
    // Under the `free` strategy, Ansible prints a task's banner with the first output of each host.
    let is_banner =
        |line: &&str| line.starts_with("TASK [") || line.starts_with("RUNNING HANDLER [");
    let mut follows_header = false;
    for line in masked.as_str().trim_matches('\n').lines().skip_while(is_banner) {
        let header =
            line.strip_prefix("+++ after: ").filter(|_| follows_header).and_then(stable_header);
        follows_header = line.starts_with("--- before");
        let line = header.as_deref().unwrap_or(line);
        if text.len() + line.len() >= MAX_DIFF {
            return (text + "...\n", false);
        }
        text.extend([line, "\n"]);
    }
    (text, true)
}

/// `template` and `copy` name a temporary file, which differs for each host. None for any other file.
fn stable_header(file: &str) -> Option<String> {
    let (_, inside) = file.split_once("/ansible-local-")?;
    Some(match inside.splitn(3, '/').nth(2) {
        Some(source) => format!("+++ after: {source}"),
        None => "+++ after".to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::text::test_secrets;
    use super::text_of;

    /// As AWX 24.6.1 has it.
    fn printed(source: &str, line: &str) -> String {
        format!(
            "\x1b[0;31m--- before: /etc/motd\x1b[0m\r\n\x1b[0;31m\x1b[0m\x1b[0;32m+++ after: {source}\x1b[0m\r\n\
             \x1b[0;32m\x1b[0m\x1b[0;36m@@ -1 +1,2 @@\x1b[0m\r\n\x1b[0;36m\x1b[0m hello\r\n\x1b[0;32m+{line}\x1b[0m\r\n\x1b[0;32m\x1b[0m"
        )
    }

    #[test]
    fn temporary_names_colors_and_secrets_are_taken_out() {
        for (source, header) in [
            (
                "/runner/.ansible/tmp/ansible-local-26745vnfjcnz1/tmpxjm2kxjq/motd.j2",
                "after: motd.j2",
            ),
            ("/runner/.ansible/tmp/ansible-local-26745vnfjcnz1/tmp0z0f3ysx", "after"),
            ("/etc/motd (content)", "after: /etc/motd (content)"),
        ] {
            let text = format!(
                "--- before: /etc/motd\n+++ {header}\n@@ -1 +1,2 @@\n hello\n+key=********\n"
            );
            assert_eq!(text_of(&printed(source, "key=hunter2"), &test_secrets()), (text, true));
        }
    }

    #[test]
    fn a_banner_is_no_part_of_a_diff() {
        let printed = "\r\nTASK [Motd] ****\r\n--- before\r\n+++ after\r\n";
        assert_eq!(text_of(printed, &test_secrets()).0, "--- before\n+++ after\n");
    }

    #[test]
    fn a_long_diff_is_cut_at_a_line() {
        let (text, is_whole) = text_of(&printed("a", &"x".repeat(70_000)), &test_secrets());
        assert!(text.ends_with(" hello\n...\n") && !is_whole, "{text}");
    }
}

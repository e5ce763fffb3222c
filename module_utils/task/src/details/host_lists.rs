//! Sorting hosts by what became of them.

use bide_controller::api::{HostCounts, Hosts};

use crate::result::{HostLists, Names};

impl HostLists {
    pub(super) fn of(recap: &Hosts, not_reached: Option<Names>) -> Self {
        let with = |has: fn(&HostCounts) -> bool| -> Names {
            recap.iter().filter(|(_, counts)| has(counts)).map(|(host, _)| host.clone()).collect()
        };
        let mut passed = with(|counts| counts.failures() == 0);
        not_reached.iter().flatten().for_each(|host| _ = passed.remove(host));
        Self {
            passed: Some(passed),
            changed: with(|counts| counts.changed > 0),
            failed: with(|counts| counts.failed > 0),
            unreachable: with(|counts| counts.unreachable > 0),
            not_reached,
        }
    }

    /// Those of a job without a recap. Unless it succeeded, it may have failed on a host that passed elsewhere.
    pub(super) fn unknown(has_succeeded: bool) -> Self {
        Self { passed: has_succeeded.then(Names::new), not_reached: None, ..Self::default() }
    }

    /// A host has passed only if no job failed on it or left it out.
    pub(super) fn add(&mut self, other: Self) {
        let union = |ours: Option<Names>, theirs: Option<Names>| {
            ours.zip(theirs).map(|(mut ours, theirs)| {
                ours.extend(theirs);
                ours
            })
        };
        self.changed.extend(other.changed);
        self.failed.extend(other.failed);
        self.unreachable.extend(other.unreachable);
        self.passed = union(self.passed.take(), other.passed);
        if let Some(passed) = &mut self.passed {
            let left_out = self.not_reached.iter().chain(&other.not_reached);
            for host in left_out.chain([&self.failed, &self.unreachable]).flatten() {
                passed.remove(host);
            }
        }
        self.not_reached = union(self.not_reached.take(), other.not_reached);
    }
}

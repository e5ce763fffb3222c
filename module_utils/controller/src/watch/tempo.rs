//! When to look next: a pure account of what was read and what the socket announced.
//!
//! The socket is trusted only while every change that a read found was also announced.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_polling::Pace;

use super::wakeups::Hint;
use crate::api::Status;

/// How long we keep polling for a change that was announced early, or that has no announcement.
const EXPECTATION_TIME: Duration = Duration::from_secs(30);

/// What the next look should read.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Cues {
    pub everything: bool,
    pub ids: BTreeSet<u64>,
}

#[derive(Debug)]
pub struct Tempo {
    interval: Option<Duration>,
    began: Duration,
    looked_at: Duration,
    changed_at: Duration,
    is_subscribed: bool,
    /// The next look may find changes from before the subscription.
    has_gap: bool,
    read: BTreeMap<u64, Status>,
    announced: BTreeMap<u64, Status>,
    /// Runs whose change was read and not announced.
    unannounced: BTreeSet<u64>,
    /// Runs whose end was announced and not yet read, and when.
    unconfirmed: BTreeMap<u64, Duration>,
    poll_until: Duration,
    cues: Cues,
}

impl Tempo {
    pub fn new(interval: Option<Duration>, now: Duration) -> Self {
        Self {
            interval,
            began: now,
            looked_at: now,
            changed_at: now,
            is_subscribed: false,
            has_gap: true,
            read: BTreeMap::new(),
            announced: BTreeMap::new(),
            unannounced: BTreeSet::new(),
            unconfirmed: BTreeMap::new(),
            poll_until: Duration::ZERO,
            cues: Cues::default(),
        }
    }

    /// Takes in hints, and says whether a look is called for. `is_ours` gets a run's id and its workflow's.
    pub fn hear(
        &mut self,
        hints: Vec<Hint>,
        now: Duration,
        is_ours: impl Fn(u64, Option<u64>) -> bool,
    ) -> bool {
        for hint in hints {
            match hint {
                Hint::Subscribed => {
                    (self.is_subscribed, self.has_gap, self.cues.everything) = (true, true, true);
                    self.unannounced.clear();
                }
                Hint::Dropped => self.cues.everything |= std::mem::take(&mut self.is_subscribed),
                Hint::Changed { id, status, workflow } => {
                    self.unannounced.remove(&id);
                    if is_ours(id, workflow) && self.read.get(&id) != Some(&status) {
                        if status.is_final() || !self.read.contains_key(&id) {
                            self.unconfirmed.insert(id, now);
                            self.changed_at = now;
                        }
                        self.announced.insert(id, status);
                        self.cues.ids.insert(id);
                    }
                }
            }
        }
        self.cues != Cues::default()
    }

    pub fn take_cues(&mut self) -> Cues {
        let mut cues = std::mem::take(&mut self.cues);
        cues.ids.extend(self.unconfirmed.keys());
        cues
    }

    /// Notes a status that was read, and says whether it differs from the last.
    pub fn saw(&mut self, id: u64, status: &Status, now: Duration) -> bool {
        let announced = self.announced.get(&id);
        if status.is_final() || announced.is_some_and(|announced| !announced.is_final()) {
            self.unconfirmed.remove(&id);
        }
        let before = self.read.insert(id, status.clone());
        if before.as_ref() == Some(status) {
            return false;
        }
        let has_frame = status.is_final() || *status == Status::Running;
        if before.is_some() && has_frame && !self.has_gap && announced != Some(status) {
            self.unannounced.insert(id);
        }
        self.changed_at = now;
        true
    }

    /// Notes a status that is known to be new, though none was read before.
    pub fn saw_change(&mut self, id: u64, status: &Status, now: Duration) {
        self.read.entry(id).or_insert(Status::New);
        self.saw(id, status, now);
    }

    /// Keeps polling for a while, for a change that no frame will announce.
    pub fn poll_until(&mut self, moment: Duration) {
        self.poll_until = moment;
    }

    pub fn looked(&mut self, now: Duration) {
        self.looked_at = now;
        self.has_gap = false;
        self.unconfirmed.retain(|_, announced_at| now < *announced_at + EXPECTATION_TIME);
    }

    pub fn trusts_socket(&self) -> bool {
        self.is_subscribed && self.unannounced.is_empty()
    }

    pub fn safety_pace(&self, now: Duration) -> Pace {
        Pace::Safety { waited: now.saturating_sub(self.began) }
    }

    pub fn pace(&self) -> Pace {
        let adaptive = Pace::Adaptive { quiet_for: self.looked_at.saturating_sub(self.changed_at) };
        let safety = self.safety_pace(self.looked_at);
        if !self.trusts_socket() {
            return self.interval.map_or(adaptive, Pace::Every);
        }
        let expects_change = !self.unconfirmed.is_empty() || self.looked_at < self.poll_until;
        if expects_change { adaptive } else { safety }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn at(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    fn changed(id: u64, status: Status) -> Vec<Hint> {
        vec![Hint::Changed { id, status, workflow: None }]
    }

    fn only_seven(id: u64, _: Option<u64>) -> bool {
        id == 7
    }

    fn look(tempo: &mut Tempo, status: &Status, now: Duration) {
        tempo.take_cues();
        tempo.saw(7, status, now);
        tempo.looked(now);
    }

    /// Subscribed, with run 7 pending.
    fn subscribed() -> Tempo {
        let mut tempo = Tempo::new(Some(at(4)), at(0));
        look(&mut tempo, &Status::New, at(0));
        assert_eq!(tempo.pace(), Pace::Every(at(4)));
        assert!(tempo.hear(vec![Hint::Subscribed], at(0), only_seven), "a read must close the gap");
        look(&mut tempo, &Status::Pending, at(0));
        assert_eq!(tempo.pace(), Pace::Safety { waited: at(0) });
        tempo
    }

    #[test]
    fn other_peoples_frames_are_no_cue() {
        assert!(!subscribed().hear(changed(8, Status::Successful), at(1), only_seven));
    }

    #[test]
    fn an_unannounced_change_ends_the_trust_and_a_late_frame_restores_it() {
        let mut tempo = subscribed();
        look(&mut tempo, &Status::Running, at(60));
        assert_eq!(tempo.pace(), Pace::Every(at(4)));
        assert!(!tempo.hear(changed(7, Status::Running), at(61), only_seven));
        assert_eq!(tempo.pace(), Pace::Safety { waited: at(60) });
    }

    #[test]
    fn an_early_frame_is_followed_by_quick_polls_for_a_while() {
        let mut tempo = subscribed();
        assert!(tempo.hear(changed(7, Status::Canceled), at(90), only_seven));
        look(&mut tempo, &Status::Pending, at(90));
        assert_eq!(tempo.pace(), Pace::Adaptive { quiet_for: at(0) });
        look(&mut tempo, &Status::Pending, at(120));
        assert_eq!(tempo.pace(), Pace::Safety { waited: at(120) });
    }

    #[test]
    fn a_dropped_socket_means_a_read_and_then_polling() {
        let mut tempo = subscribed();
        assert!(tempo.hear(vec![Hint::Dropped], at(9), only_seven));
        assert_eq!(tempo.pace(), Pace::Every(at(4)));
    }
}

use std::sync::Mutex;
use std::time::Duration;

use bide_polling::Clock;

use crate::World;

/// One task's view of the world's time. Like the real clock, its sleep ends at a frame or an interrupt.
pub struct TaskClock {
    pub world: World,
    pub began: Duration,
    /// In the world's time.
    pub interrupt_at: Option<Duration>,
    /// As by SIGSTOP and SIGCONT: the first sleep that reaches the start lasts to the end.
    pub suspension: Option<std::ops::Range<Duration>>,
    pub random: Mutex<fastrand::Rng>,
}

impl Clock for TaskClock {
    fn now(&self) -> Duration {
        self.world.now() - self.began
    }

    fn sleep(&self, duration: Duration) {
        let now = self.world.now();
        let coming_interrupt = self.interrupt_at.filter(|&moment| moment > now);
        let end = now.saturating_add(duration).min(coming_interrupt.unwrap_or(Duration::MAX));
        if let Some(stop) =
            self.suspension.as_ref().filter(|stop| (now..=end).contains(&(self.began + stop.start)))
        {
            return self.world.pass_until(self.began + stop.end);
        }
        loop {
            let mut state = self.world.state();
            if state.now >= end || state.deliver_frames() {
                return;
            }
            let next =
                state.inboxes.keys().filter_map(|&socket| state.sim.next_event_for(socket)).min();
            let soonest = state.now + Duration::from_micros(1);
            drop(state);
            self.world.pass_until(next.map_or(end, |next| next.max(soonest).min(end)));
        }
    }

    fn interrupted(&self) -> bool {
        self.interrupt_at.is_some_and(|moment| self.world.now() >= moment)
    }

    fn jitter(&self) -> f64 {
        self.random.lock().unwrap().f64()
    }
}

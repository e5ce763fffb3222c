//! Tasks that run side by side on the simulated clock.
//!
//! Each has a thread, but only one runs at a time. It runs until it lets time pass, and then the task
//! that is due first goes on. So their requests interleave, and in the same order on every run.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::World;
use crate::world::State;

/// The threads that wait for their turn, by when it is due and then by when they began to wait.
#[derive(Default)]
pub(crate) struct Turns {
    waiting: BTreeMap<(Duration, u64), Sender<()>>,
    arrivals: u64,
}

impl Turns {
    fn join(&mut self, due: Duration) -> Receiver<()> {
        let (sender, receiver) = channel();
        self.arrivals += 1;
        self.waiting.insert((due, self.arrivals), sender);
        receiver
    }
}

fn wake_next(state: &mut State) {
    if let Some(((due, _), thread)) = state.turns.waiting.pop_first() {
        state.now = due;
        thread.send(()).unwrap();
    }
}

/// Hands on the turn when a thread ends, also by a panic.
struct LastTurn<'a>(&'a World);

impl Drop for LastTurn<'_> {
    fn drop(&mut self) {
        wake_next(&mut self.0.state());
    }
}

impl World {
    /// Moves the time on to `moment`, after every task that is due by then has had its turn.
    pub(crate) fn pass_until(&self, moment: Duration) {
        let mut state = self.state();
        if state.turns.waiting.keys().next().is_none_or(|&(due, _)| due > moment) {
            state.now = moment;
            return;
        }
        let turn = state.turns.join(moment);
        wake_next(&mut state);
        drop(state);
        turn.recv().unwrap();
    }

    /// Calls `work` with each index of `delays`, that many seconds from now, and lets the calls overlap.
    pub fn side_by_side<T: Send>(
        &self,
        delays: &[f64],
        work: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let (now, work) = (self.now(), &work);
        std::thread::scope(|scope| {
            let start = |(index, &delay)| {
                let turn = self.state().turns.join(now + Duration::from_secs_f64(delay));
                scope.spawn(move || {
                    turn.recv().unwrap();
                    let _last = LastTurn(self);
                    work(index)
                })
            };
            let threads: Vec<_> = delays.iter().enumerate().map(start).collect();
            wake_next(&mut self.state());
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }
}

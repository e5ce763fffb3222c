//! Posting in the background: a thread that does what the [`Outbox`] says.

mod outbox;

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use bide_polling::{Clock, SystemClock};
use bide_transport::Network;

use self::outbox::{Outbox, Step};
use crate::{Client, Commit, Forge, Status};

/// Keeps a commit's statuses up to date without ever blocking its caller.
pub struct Mirror {
    shared: Arc<Shared>,
    /// Disconnects when the thread ends.
    ended: Receiver<()>,
}

struct Shared {
    outbox: Mutex<Outbox>,
    /// The thread's own, so that it takes no notification that is meant for the caller.
    clock: SystemClock,
}

impl Shared {
    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, network: &dyn Network, commit: &Commit) {
        let clock = &self.clock;
        let mut client = Client::new(network, clock, commit);
        loop {
            let step = self.outbox().next(clock.now());
            match step {
                Step::Post(status) => {
                    let result = client.try_set(&status);
                    let mut outbox = self.outbox();
                    outbox.record(result, clock.now(), clock.jitter());
                    client.take_warnings().into_iter().for_each(|warning| outbox.warn(warning));
                }
                Step::Sleep(duration) => clock.sleep(duration.min(Duration::from_secs(3600))),
                Step::Done => return,
            }
        }
    }
}

impl Mirror {
    pub fn start(network: Arc<dyn Network>, commit: Commit) -> io::Result<Self> {
        // GitHub asks for a second between writes.
        let spacing = Duration::from_secs((commit.forge == Forge::GitHub).into());
        let shared = Arc::new(Shared {
            outbox: Mutex::new(Outbox::new(spacing)),
            clock: SystemClock::start(),
        });
        let (alive, ended) = mpsc::channel();
        let theirs = shared.clone();
        thread::Builder::new().name("commit status".to_owned()).spawn(move || {
            theirs.deliver(network.as_ref(), &commit);
            drop(alive);
        })?;
        Ok(Self { shared, ended })
    }

    /// Returns at once. A repeat of a context's last status is ignored.
    pub fn want(&self, status: Status) {
        self.shared.outbox().want(status, self.shared.clock.now());
        self.shared.clock.wake();
    }

    /// Waits at most `grace` for what is left, the context `first` first, and returns the warnings.
    pub fn finish(self, grace: Duration, first: &str) -> Vec<String> {
        self.close(grace, first);
        let _ = self.ended.recv_timeout(grace);
        self.shared.outbox().abandon()
    }

    fn close(&self, grace: Duration, first: &str) {
        self.shared.outbox().close(self.shared.clock.now().saturating_add(grace), first);
        self.shared.clock.wake();
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.close(Duration::ZERO, "");
    }
}

#[cfg(test)]
mod tests {
    use bide_transport::{Fault, Request, Response, Socket, SocketRequest};
    use serde_json::json;

    use super::*;
    use crate::State;
    use crate::testing::{Script, answer, commit, status};

    #[test]
    fn finishing_delivers_what_is_left() {
        let script = Arc::new(Script::of([
            answer(200, json!({"total_count": 0, "statuses": null})),
            answer(201, json!({"context": "ci", "status": "success"})),
        ]));
        let mirror = Mirror::start(script.clone(), commit(Forge::Gitea)).unwrap();
        mirror.want(status("ci", State::Success));
        assert!(mirror.finish(Duration::from_secs(60), "ci").is_empty());
        assert_eq!(
            script.posts(),
            [json!({"context": "ci", "state": "success", "description": ""})]
        );
    }

    struct Stalled(mpsc::Sender<()>);

    impl Network for Stalled {
        fn send(&self, _: &Request) -> Result<Response, Fault> {
            self.0.send(()).unwrap();
            loop {
                thread::park();
            }
        }

        fn open_socket(&self, _: SocketRequest) -> Box<dyn Socket> {
            unreachable!()
        }
    }

    #[test]
    fn a_forge_that_never_answers_holds_up_nobody() {
        let (stalling, stalled) = mpsc::channel();
        let mirror = Mirror::start(Arc::new(Stalled(stalling)), commit(Forge::GitHub)).unwrap();
        mirror.want(status("ci", State::Pending));
        stalled.recv().unwrap();
        mirror.want(status("ci", State::Success));
        assert_eq!(
            mirror.finish(Duration::ZERO, "ci"),
            ["The commit status 'ci' may be out of date. The forge did not answer in time."]
        );
    }
}

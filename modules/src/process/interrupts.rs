//! What interrupts a task: a signal, or the loss of the process that was to read its result.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use bide_polling::SystemClock;
use bide_transport::Http;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getppid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level::pipe};

pub const EXIT_CODE: u8 = 130;
const PARENT_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };

/// A process may run several tasks in turn. A signal that comes as one of them ends must stop the next.
static WAS_SIGNALED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Who started this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// Our action plugin, which is the parent process and relays progress.
    Plugin,
    /// Ansible, through a shell or its `async` wrapper. There the parent's exit means nothing: a shell
    /// outlives a task that timed out, and `async` outlives its task on purpose. But in both cases
    /// stdout has a reader for exactly as long as the result is wanted.
    Ansible,
    /// Something else, with a file of arguments.
    Script,
    /// The command line, where a second Ctrl-C ends the process at once.
    Shell,
}

#[derive(Clone)]
pub struct Interrupts {
    clock: Arc<SystemClock>,
    networks: Arc<Mutex<Vec<Weak<Http>>>>,
}

impl Interrupts {
    pub fn new(clock: Arc<SystemClock>) -> Self {
        Self { clock, networks: Arc::default() }
    }

    pub fn abort_reads_of(&self, http: &Arc<Http>) {
        self.networks().push(Arc::downgrade(http));
    }

    /// Acts on the first interrupt only, so that a repeat cannot cut the clean-up short.
    pub fn listen(&self, caller: Caller) -> io::Result<()> {
        let (signals, bell) = UnixStream::pair()?;
        let parent = getppid().filter(|_| caller == Caller::Plugin);
        let interrupts = self.clone();
        thread::Builder::new().spawn(move || {
            await_interrupt(&signals, parent, matches!(caller, Caller::Plugin | Caller::Ansible));
            interrupts.clock.interrupt();
            let networks: Vec<_> = interrupts.networks().iter().filter_map(Weak::upgrade).collect();
            networks.iter().for_each(|http| http.abort_reads());
        })?;

        if caller == Caller::Shell {
            let pressed = Arc::new(AtomicBool::new(false));
            flag::register_conditional_shutdown(SIGINT, EXIT_CODE.into(), pressed.clone())?;
            flag::register(SIGINT, pressed)?;
        }
        // A file that reaches its size limit must fail one write, not end the task.
        flag::register(SIGXFSZ, Arc::default())?;
        for signal in [SIGINT, SIGTERM].into_iter().chain((!under_nohup()).then_some(SIGHUP)) {
            flag::register(signal, WAS_SIGNALED.clone())?;
            pipe::register(signal, bell.try_clone()?)?;
        }
        if WAS_SIGNALED.load(Ordering::SeqCst) {
            self.clock.interrupt();
        }
        Ok(())
    }

    fn networks(&self) -> MutexGuard<'_, Vec<Weak<Http>>> {
        self.networks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn await_interrupt(mut signals: &UnixStream, parent: Option<Pid>, mut watch_stdout: bool) {
    let stdout = io::stdout();
    loop {
        let mut watched = vec![PollFd::new(signals, PollFlags::IN)];
        watched.extend(watch_stdout.then(|| PollFd::new(&stdout, PollFlags::HUP)));
        // An error is a signal's arrival, which the next round finds.
        let _ = poll(&mut watched, parent.map(|_| &PARENT_CHECK));
        let seen = |index: usize| watched.get(index).map_or(PollFlags::empty(), PollFd::revents);
        if seen(1).intersects(PollFlags::HUP | PollFlags::ERR)
            || parent.is_some() && getppid() != parent
        {
            return;
        }
        // macOS cannot poll a terminal or /dev/null.
        watch_stdout &= seen(1).is_empty();
        if !seen(0).is_empty() {
            if signals.read(&mut [0]).is_ok_and(|count| count > 0) {
                return;
            }
            // No handler could be installed, so no signal will arrive.
            loop {
                thread::park();
            }
        }
    }
}

/// Whether SIGHUP was ignored when the process started. Only Linux shows that without unsafe code.
fn under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}

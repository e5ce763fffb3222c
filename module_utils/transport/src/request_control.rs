//! One request's deadline and abort switch, and the TCP connection that obeys them.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::lock;
use crate::url::Origin;

/// Stands for "no limit", and can be added to any `Instant`.
pub(crate) const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// The head start that one address of a host gets over the next (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

/// Enough to get past dead addresses without a thread for each of a long list.
const MAX_ADDRESSES: usize = 16;

type Interrupter = Box<dyn Fn() + Send>;

pub(crate) struct RequestControl(Mutex<State>);

struct State {
    deadline: Instant,
    aborted: bool,
    /// Ends whatever the request is blocked in.
    interrupter: Option<Interrupter>,
}

impl RequestControl {
    pub fn start(timeout: Duration) -> Arc<Self> {
        let state = State { deadline: deadline_in(timeout), aborted: false, interrupter: None };
        Arc::new(Self(Mutex::new(state)))
    }

    pub fn extend(&self, timeout: Duration) {
        lock(&self.0).deadline = deadline_in(timeout);
    }

    pub fn abort(&self) {
        let mut state = lock(&self.0);
        state.aborted = true;
        if let Some(interrupt) = state.interrupter.take() {
            interrupt();
        }
    }

    pub fn is_aborted(&self) -> bool {
        lock(&self.0).aborted
    }

    /// The time left, which is never zero.
    pub fn remaining(&self) -> io::Result<Duration> {
        let state = lock(&self.0);
        let left = state.deadline.saturating_duration_since(Instant::now());
        match (state.aborted, left.is_zero()) {
            (true, _) => Err(io::Error::other("aborted")),
            (_, true) => Err(ErrorKind::TimedOut.into()),
            _ => Ok(left),
        }
    }

    /// Call `remaining` after this and before blocking, so that no abort falls in between.
    fn interrupt_with(&self, interrupter: impl Fn() + Send + 'static) {
        lock(&self.0).interrupter = Some(Box::new(interrupter));
    }
}

fn deadline_in(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(FOREVER)
}

/// A TCP connection on which every read and write ends at its request's deadline or abort.
pub(crate) struct TimedStream {
    tcp: Arc<TcpStream>,
    control: Arc<RequestControl>,
}

enum Step {
    Resolved(io::Result<Vec<SocketAddr>>),
    Connected(io::Result<TcpStream>),
    Aborted,
}

impl TimedStream {
    pub fn connect(origin: &Origin, control: &Arc<RequestControl>) -> io::Result<Self> {
        let name = (origin.host.clone(), origin.port);
        Self::connect_to(move || Ok(name.to_socket_addrs()?.collect()), control)
    }

    /// Neither a name look-up nor a connect can be interrupted, so they run on threads that can be
    /// left behind.
    fn connect_to(
        resolve: impl FnOnce() -> io::Result<Vec<SocketAddr>> + Send + 'static,
        control: &Arc<RequestControl>,
    ) -> io::Result<Self> {
        let (report, steps) = mpsc::channel();
        let on_abort = report.clone();
        control.interrupt_with(move || drop(on_abort.send(Step::Aborted)));
        control.remaining()?;
        in_background(&report, move || Step::Resolved(resolve()))?;

        let mut untried = Vec::new().into_iter();
        let mut running = 1;
        let mut failure = io::Error::other("the name has no address");
        while running > 0 {
            let left = control.remaining()?;
            match steps.recv_timeout(if untried.len() > 0 { left.min(HEAD_START) } else { left }) {
                Ok(Step::Resolved(addresses)) => {
                    let mut addresses = addresses?;
                    addresses.truncate(MAX_ADDRESSES);
                    untried = addresses.into_iter();
                    running -= 1;
                }
                Ok(Step::Connected(Ok(tcp))) => {
                    tcp.set_nodelay(true)?;
                    let mut tcp = Self { tcp: Arc::new(tcp), control: control.clone() };
                    tcp.set_control(control);
                    return Ok(tcp);
                }
                Ok(Step::Connected(Err(error))) => {
                    failure = error;
                    running -= 1;
                }
                Ok(Step::Aborted) | Err(_) => {}
            }
            if let Some(address) = untried.next() {
                let left = control.remaining()?.min(Duration::from_secs(3600));
                in_background(&report, move || {
                    Step::Connected(TcpStream::connect_timeout(&address, left))
                })?;
                running += 1;
            }
        }
        Err(failure)
    }

    /// Puts the connection under another request's deadline and abort switch.
    pub fn set_control(&mut self, control: &Arc<RequestControl>) {
        let tcp = Arc::downgrade(&self.tcp);
        control.interrupt_with(move || drop(tcp.upgrade().map(|tcp| tcp.shutdown(Shutdown::Both))));
        self.control = control.clone();
    }

    /// Fails if the request has timed out or was aborted.
    pub fn check_control(&self) -> io::Result<()> {
        self.control.remaining().map(drop)
    }

    /// Whether an idle connection is still open. Data on one means that the server is closing it.
    pub fn is_idle(&self) -> bool {
        self.tcp.set_nonblocking(true).is_ok()
            && self.tcp.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && self.tcp.set_nonblocking(false).is_ok()
    }

    fn under_control(
        &self,
        mut transfer: impl FnMut(&TcpStream, Duration) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match transfer(&self.tcp, self.control.remaining()?) {
                Err(e) if matches!(e.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                // An abort looks like the end of the stream, which could be taken for the end of a body.
                Ok(0) if self.control.is_aborted() => {}
                result => return result,
            }
        }
    }
}

fn in_background(
    report: &Sender<Step>,
    work: impl FnOnce() -> Step + Send + 'static,
) -> io::Result<()> {
    let report = report.clone();
    thread::Builder::new().spawn(move || drop(report.send(work()))).map(drop)
}

// macOS refuses to set a timeout on a socket that was reset. The transfer then ends at once anyway.
impl Read for TimedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.under_control(|mut tcp, left| {
            let _ = tcp.set_read_timeout(Some(left));
            tcp.read(buffer)
        })
    }
}

impl Write for TimedStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.under_control(|mut tcp, left| {
            let _ = tcp.set_write_timeout(Some(left));
            match tcp.write(bytes) {
                // A peer that hangs up early may have said why, and TLS reads nothing while it has
                // bytes to write. The read that follows gives the reason, or fails too.
                Err(e)
                    if matches!(e.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) =>
                {
                    Ok(bytes.len())
                }
                result => result,
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn the_timeout_bounds_a_name_look_up() {
        let (_hold, never) = mpsc::channel();
        let stuck = move || never.recv().map_err(io::Error::other);
        let error =
            TimedStream::connect_to(stuck, &RequestControl::start(Duration::from_millis(1)))
                .err()
                .unwrap();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }

    #[test]
    fn an_abort_ends_a_name_look_up() {
        let (_hold, never) = mpsc::channel();
        let control = RequestControl::start(Duration::MAX);
        let switch = control.clone();
        let stuck = move || {
            switch.abort();
            never.recv().map_err(io::Error::other)
        };
        assert_eq!(TimedStream::connect_to(stuck, &control).err().unwrap().to_string(), "aborted");
    }

    #[test]
    fn a_dead_address_gives_way_to_the_next() {
        let live = TcpListener::bind("127.0.0.1:0").unwrap();
        let dead = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let addresses = vec![dead, live.local_addr().unwrap()];
        let tcp = TimedStream::connect_to(move || Ok(addresses), &RequestControl::start(FOREVER))
            .unwrap();
        assert_eq!(tcp.tcp.peer_addr().unwrap(), live.local_addr().unwrap());
    }
}

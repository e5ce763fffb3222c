//! The simulator on a real socket and the real clock: one thread for each connection.

mod connection;
mod control;
mod http;
mod tls;
mod websocket;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{Scenario, Simulator};

/// How soon the listener notices a stop, or the start or end of an outage.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// 127.0.0.1 also listens on the same port of `[::1]`, where that exists.
    pub listen: SocketAddr,
    /// Serves HTTPS, and writes `ca.pem`, `client.pem` and `client.key` here.
    pub tls_dir: Option<PathBuf>,
    pub require_client_cert: bool,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 0).into(), tls_dir: None, require_client_cert: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    #[error("cannot write {}", .0.display())]
    Write(PathBuf, #[source] io::Error),
    #[error("cannot set up TLS")]
    Tls(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("client certificates need HTTPS: give a TLS directory too")]
    ClientCertWithoutTls,
}

/// A running server. Dropping it stops it and closes its connections.
pub struct Server {
    shared: Arc<Shared>,
    address: SocketAddr,
    listener: Option<JoinHandle<()>>,
}

/// Stops a server from another thread.
#[derive(Clone)]
pub struct Stopper(Arc<Shared>);

impl Stopper {
    pub fn stop(&self) {
        self.0.stopping.store(true, Ordering::SeqCst);
    }
}

struct Shared {
    simulator: Mutex<Simulator>,
    start: Instant,
    tls: Option<Arc<rustls::ServerConfig>>,
    stopping: AtomicBool,
    /// By connection number: a handle to close each with, and one to wake each websocket with.
    connections: Mutex<BTreeMap<u64, TcpStream>>,
    wakers: Mutex<BTreeMap<u64, UnixStream>>,
}

/// A panic in one connection's thread must not take the others down.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn with<T>(&self, act: impl FnOnce(&mut Simulator, Duration) -> T) -> T {
        let mut simulator = lock(&self.simulator);
        act(&mut simulator, self.start.elapsed())
    }

    /// For calls that may cause frames, or bring the next event forward.
    fn change<T>(&self, act: impl FnOnce(&mut Simulator, Duration) -> T) -> T {
        let result = self.with(act);
        for mut waker in lock(&self.wakers).values() {
            // A full buffer means that a wake-up is already waiting.
            _ = waker.write(&[0]);
        }
        result
    }

    fn close_connections(&self) {
        for connection in lock(&self.connections).values() {
            _ = connection.shutdown(Shutdown::Both);
        }
    }
}

impl Server {
    pub fn start(scenario: Scenario, options: &ServerOptions) -> Result<Self, ServerError> {
        let tls = match &options.tls_dir {
            Some(dir) => Some(tls::set_up(dir, options)?),
            None if options.require_client_cert => return Err(ServerError::ClientCertWithoutTls),
            None => None,
        };
        let refusal = |error| ServerError::Listen(options.listen, error);
        let listeners = bind(options.listen).map_err(refusal)?;
        let first = listeners.first().ok_or_else(|| io::ErrorKind::AddrNotAvailable.into());
        let address = first.and_then(TcpListener::local_addr).map_err(refusal)?;
        let shared = Arc::new(Shared {
            start: Instant::now(),
            simulator: Mutex::new(Simulator::starting_at(scenario, SystemTime::now())),
            tls,
            stopping: AtomicBool::new(false),
            connections: Mutex::default(),
            wakers: Mutex::default(),
        });
        let theirs = Arc::clone(&shared);
        let listener = std::thread::spawn(move || listen(&theirs, address, listeners));
        Ok(Self { shared, address, listener: Some(listener) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Scheme, address and port, without the scenario's `prefix`.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.shared.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Lends out the simulator, brought up to date, with the time on its clock.
    pub fn with<T>(&self, act: impl FnOnce(&mut Simulator, Duration) -> T) -> T {
        self.shared.change(|simulator, now| {
            simulator.advance(now);
            act(simulator, now)
        })
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.shared))
    }

    /// Blocks until a [`Stopper`] or the control API stops the server.
    pub fn wait(mut self) {
        _ = self.listener.take().map(JoinHandle::join);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopper().stop();
        _ = self.listener.take().map(JoinHandle::join);
    }
}

fn bind(address: SocketAddr) -> io::Result<Vec<TcpListener>> {
    loop {
        let mut listeners = vec![TcpListener::bind(address)?];
        if let (true, Some(first)) = (address.ip() == Ipv4Addr::LOCALHOST, listeners.first()) {
            match TcpListener::bind((Ipv6Addr::LOCALHOST, first.local_addr()?.port())) {
                Ok(twin) => listeners.push(twin),
                // `localhost` would reach somebody else's server, so try another port.
                Err(error) if error.kind() == io::ErrorKind::AddrInUse && address.port() == 0 => {
                    continue;
                }
                Err(_) => {}
            }
        }
        for listener in &listeners {
            listener.set_nonblocking(true)?;
        }
        return Ok(listeners);
    }
}

/// Accepts connections. During an outage it does not listen at all, so that they are really refused.
fn listen(shared: &Arc<Shared>, address: SocketAddr, mut listeners: Vec<TcpListener>) {
    let mut accepted = 0;
    while !shared.stopping.load(Ordering::SeqCst) {
        if shared.with(|simulator, now| simulator.is_down(now)) {
            listeners.clear();
            shared.close_connections();
        } else if listeners.is_empty() {
            listeners = bind(address).unwrap_or_default();
        }
        wait_for_input(listeners.iter().map(|it| PollFd::new(it, PollFlags::IN)), Some(TICK));
        for (stream, _) in listeners.iter().filter_map(|listener| listener.accept().ok()) {
            accepted += 1;
            let (shared, number) = (Arc::clone(shared), accepted);
            lock(&shared.connections).extend(stream.try_clone().map(|handle| (number, handle)));
            std::thread::spawn(move || {
                _ = connection::serve(&shared, stream, number);
                lock(&shared.connections).remove(&number);
            });
        }
    }
    shared.close_connections();
}

/// Returns whether anything happened before the timeout.
fn wait_for_input<'a>(
    sources: impl IntoIterator<Item = PollFd<'a>>,
    timeout: Option<Duration>,
) -> bool {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    poll(&mut Vec::from_iter(sources), timeout.as_ref()).is_ok_and(|ready| ready > 0)
}

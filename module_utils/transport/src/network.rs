//! The network as a trait, so that tests can run a client without sockets.

use std::path::PathBuf;

use crate::{Authorization, Fault, Request, Response};

/// Something that answers HTTP requests and opens websockets.
pub trait Network: Send + Sync {
    /// Makes one attempt. Any status is an answer; retrying is the caller's decision.
    fn send(&self, request: &Request) -> Result<Response, Fault>;

    /// Starts opening a websocket and returns at once. Dropping the socket closes it.
    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket>;
}

/// How servers are verified and how we identify ourselves to them.
#[derive(Clone, Debug)]
pub struct TlsSettings {
    pub validate_certs: bool,
    /// A PEM file or a directory of them, trusted beside the system's store.
    pub ca_path: Option<PathBuf>,
    /// A PEM chain, which may hold its key too.
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
}

impl Default for TlsSettings {
    fn default() -> Self {
        Self { validate_certs: true, ca_path: None, client_cert: None, client_key: None }
    }
}

#[derive(Clone, Debug)]
pub struct SocketRequest {
    /// With the scheme `http` or `https`.
    pub url: String,
    pub authorization: Authorization,
    pub cookie: String,
    /// The one text message that is sent, right after the handshake.
    pub greeting: String,
}

/// A websocket that is read in the background.
pub trait Socket {
    /// The next thing that happened, without blocking.
    fn try_next(&mut self) -> Option<SocketEvent>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SocketEvent {
    Text(String),
    /// The server answered the handshake with this status instead of upgrading. Nothing follows.
    Refused(u16),
    /// The connection could not be made, or it ended. Nothing follows.
    Closed,
}

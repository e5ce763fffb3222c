//! One HTTP policy for controllers and forges: TLS, proxies, redirects, limits, and what may be retried.

mod message;
mod network;

pub use message::{Authorization, BodyLimit, Fault, FaultKind, Method, Request, Response};
pub use network::{Network, Socket, SocketEvent, SocketRequest, TlsSettings};

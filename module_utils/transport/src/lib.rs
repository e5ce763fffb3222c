//! One HTTP policy for controllers and forges: TLS, proxies, redirects, limits, and what may be retried.
//!
//! ```text
//! client (redirects) ── connection (HTTP/1.1) ─────┐
//!                                                  ├── dial (proxy, TLS) ── request_control (deadline, abort)
//! socket (by tungstenite) ─────────────────────────┘
//! ```

mod client;
mod connection;
mod dial;
mod message;
mod network;
mod proxy;
mod redirect;
mod request_control;
mod socket;
mod tls;
mod url;

pub use client::Http;
pub use message::{Authorization, BodyLimit, Fault, FaultKind, Method, Request, Response};
pub use network::{Network, Socket, SocketEvent, SocketRequest, TlsSettings};
#[doc(hidden)]
pub use redirect::route_of_redirect;
pub use url::{BaseUrl, encode_component};

const USER_AGENT: &str = concat!("bide.awx/", env!("CARGO_PKG_VERSION"));

/// What our locks guard is whole even if its holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

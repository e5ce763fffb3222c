//! A websocket that is read on its own thread.

use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use http::HeaderValue;
use http::header::{self, AUTHORIZATION, COOKIE, LOCATION};
use tungstenite::client::{IntoClientRequest, client_with_config};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{HandshakeError, Message, WebSocket};

use crate::dial::{Dialer, Stream};
use crate::redirect::{self, MAX_REDIRECTS};
use crate::request_control::RequestControl;
use crate::tls::Identity;
use crate::url::Target;
use crate::{Method, Socket, SocketEvent, SocketRequest, USER_AGENT};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);

/// A quiet socket is pinged this often. The AAP gateway may cut one that is idle for 15 s.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// A longer message closes the socket.
const MAX_MESSAGE: usize = 1 << 20;

/// While this many events are unread the thread stops reading, so none is lost.
const QUEUE_LENGTH: usize = 32;

pub(crate) struct BackgroundSocket {
    /// Gone after the last event.
    events: Option<Receiver<SocketEvent>>,
    control: Arc<RequestControl>,
}

impl BackgroundSocket {
    pub fn open(
        dialer: Arc<Dialer>,
        request: SocketRequest,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Self {
        let (queue, events) = mpsc::sync_channel(QUEUE_LENGTH);
        let socket =
            Self { events: Some(events), control: RequestControl::start(HANDSHAKE_TIMEOUT) };
        let control = socket.control.clone();
        // A thread that cannot start drops the queue, which reads as a closed socket.
        let _ = thread::Builder::new().name("websocket".to_owned()).spawn(move || {
            let deliver = |event| queue.send(event).map(|()| wake()).is_ok();
            let last = match connect(&dialer, &request, &control) {
                Ok(socket) => {
                    relay(socket, request.greeting, &|| control.extend(PING_INTERVAL), &deliver);
                    SocketEvent::Closed
                }
                Err(event) => event,
            };
            if !control.is_aborted() {
                deliver(last);
            }
        });
        socket
    }
}

impl Socket for BackgroundSocket {
    fn try_next(&mut self) -> Option<SocketEvent> {
        let event = match self.events.as_ref()?.try_recv() {
            Ok(event) => event,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => SocketEvent::Closed,
        };
        if !matches!(event, SocketEvent::Text(_)) {
            self.events = None;
        }
        Some(event)
    }
}

impl Drop for BackgroundSocket {
    fn drop(&mut self) {
        self.control.abort();
    }
}

/// Redirects are followed within the origin only: elsewhere we would have no credentials.
fn connect(
    dialer: &Dialer,
    request: &SocketRequest,
    control: &Arc<RequestControl>,
) -> Result<WebSocket<Stream>, SocketEvent> {
    let config = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE));
    let mut target = Target::of_request(&request.url).map_err(|_| SocketEvent::Closed)?;
    let mut status = 0;
    for _ in 0..=MAX_REDIRECTS {
        let handshake = handshake(request, &target).ok_or(SocketEvent::Closed)?;
        let stream = dialer.to_origin(&target.origin, Identity::Shown, control);
        let stream = stream.map_err(|_| SocketEvent::Closed)?;
        let answer = match client_with_config(handshake, stream, Some(config)) {
            Ok((socket, _)) => return Ok(socket),
            Err(HandshakeError::Failure(tungstenite::Error::Http(answer))) => answer,
            Err(_) => return Err(SocketEvent::Closed),
        };
        status = answer.status().as_u16();
        let location = answer.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        match redirect::follow(Method::Get, &target, status, location) {
            Ok(Some(next)) if next.origin == target.origin => target = next,
            _ => break,
        }
    }
    Err(SocketEvent::Refused(status))
}

fn handshake(request: &SocketRequest, target: &Target) -> Option<http::Request<()>> {
    let mut handshake = target.url().replacen("http", "ws", 1).into_client_request().ok()?;
    let headers = handshake.headers_mut();
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    if !request.cookie.is_empty() {
        headers.insert(COOKIE, request.cookie.parse().ok()?);
    }
    if let Some(value) = request.authorization.header().ok()? {
        headers.insert(AUTHORIZATION, value);
    }
    Some(handshake)
}

/// Passes text on until either side has gone, or a ping gets no answer. Reading also answers pings.
fn relay(
    mut socket: WebSocket<impl Read + Write>,
    greeting: String,
    restart_timeout: &dyn Fn(),
    deliver: &dyn Fn(SocketEvent) -> bool,
) {
    restart_timeout();
    let mut open = socket.send(Message::text(greeting)).is_ok();
    let mut was_quiet = false;
    while open {
        restart_timeout();
        let read = socket.read();
        let is_idle = matches!(&read, Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::TimedOut);
        open = match read {
            Ok(Message::Text(text)) => deliver(SocketEvent::Text(text.as_str().to_owned())),
            Err(_) if is_idle && !was_quiet => {
                restart_timeout();
                socket.send(Message::Ping(Default::default())).is_ok()
            }
            Ok(Message::Close(_)) | Err(_) => false,
            Ok(_) => true,
        };
        was_quiet = is_idle;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};
    use std::collections::VecDeque;
    use std::io;

    use tungstenite::protocol::Role;

    use super::*;

    const SILENCE: &[u8] = b"";
    const PONG: &[u8] = b"\x8a\x00";

    /// As a real connection does, it fails every call after a timeout, until that is restarted.
    struct Script<'a> {
        reads: VecDeque<&'static [u8]>,
        written: Vec<u8>,
        timed_out: &'a Cell<bool>,
    }

    impl Read for Script<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let mut bytes = self.reads.pop_front().unwrap();
            self.timed_out.set(self.timed_out.get() || bytes == SILENCE);
            if self.timed_out.get() { Err(ErrorKind::TimedOut.into()) } else { bytes.read(buffer) }
        }
    }

    impl Write for Script<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if self.timed_out.get() {
                Err(ErrorKind::TimedOut.into())
            } else {
                self.written.write(bytes)
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_quiet_socket_is_pinged_until_a_ping_gets_no_answer() {
        let (timed_out, events) = (Cell::new(false), RefCell::new(Vec::new()));
        let reads = [SILENCE, PONG, b"\x81\x04ne", SILENCE, b"ws", PONG, SILENCE, SILENCE].into();
        let mut script = Script { reads, written: Vec::new(), timed_out: &timed_out };
        let socket = WebSocket::from_raw_socket(&mut script, Role::Client, None);
        relay(socket, "hello".into(), &|| timed_out.set(false), &|event| {
            events.borrow_mut().push(event);
            true
        });
        assert_eq!(events.take(), [SocketEvent::Text("news".into())]);
        assert!(script.reads.is_empty());

        let mut server =
            WebSocket::from_partially_read(io::empty(), script.written, Role::Server, None);
        let sent: Vec<_> = std::iter::from_fn(|| server.read().ok()).collect();
        let ping = || Message::Ping(Default::default());
        assert_eq!(sent, [Message::text("hello"), ping(), ping(), ping()]);
    }
}

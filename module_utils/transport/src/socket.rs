//! A websocket that is read on its own thread.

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
use crate::flight::{FOREVER, Flight};
use crate::redirect::{self, MOST_REDIRECTS};
use crate::tls::Identity;
use crate::url::Target;
use crate::{Method, Socket, SocketEvent, SocketRequest, USER_AGENT};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);

/// A longer message closes the socket.
const LONGEST_MESSAGE: usize = 1 << 20;

/// While this many events are unread the thread stops reading, so none is lost.
const QUEUE_LENGTH: usize = 32;

pub(crate) struct BackgroundSocket {
    /// Gone after the last event.
    events: Option<Receiver<SocketEvent>>,
    flight: Arc<Flight>,
}

impl BackgroundSocket {
    pub fn open(
        dialer: Arc<Dialer>,
        request: SocketRequest,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Self {
        let (queue, events) = mpsc::sync_channel(QUEUE_LENGTH);
        let socket = Self { events: Some(events), flight: Flight::start(HANDSHAKE_TIMEOUT) };
        let flight = socket.flight.clone();
        // A thread that cannot start drops the queue, which reads as a closed socket.
        let _ = thread::Builder::new().name("websocket".to_owned()).spawn(move || {
            let deliver = |event| queue.send(event).map(|()| wake()).is_ok();
            let last = match connect(&dialer, &request, &flight) {
                Ok(socket) => {
                    flight.extend(FOREVER);
                    relay(socket, request.greeting, &deliver);
                    SocketEvent::Closed
                }
                Err(event) => event,
            };
            if !flight.is_aborted() {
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
        self.flight.abort();
    }
}

/// Redirects are followed within the origin only: elsewhere we would have no credentials.
fn connect(
    dialer: &Dialer,
    request: &SocketRequest,
    flight: &Arc<Flight>,
) -> Result<WebSocket<Stream>, SocketEvent> {
    let config = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(LONGEST_MESSAGE))
        .max_frame_size(Some(LONGEST_MESSAGE));
    let mut target = Target::of_request(&request.url).map_err(|_| SocketEvent::Closed)?;
    let mut status = 0;
    for _ in 0..=MOST_REDIRECTS {
        let handshake = handshake(request, &target).ok_or(SocketEvent::Closed)?;
        let stream = dialer.to_origin(&target.origin, Identity::Shown, flight);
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

/// Passes text on until either side has gone. Reading also answers pings.
fn relay(mut socket: WebSocket<Stream>, greeting: String, deliver: &dyn Fn(SocketEvent) -> bool) {
    let mut open = socket.send(Message::text(greeting)).is_ok();
    while open {
        open = match socket.read() {
            Ok(Message::Text(text)) => deliver(SocketEvent::Text(text.as_str().to_owned())),
            Ok(Message::Close(_)) | Err(_) => false,
            Ok(_) => true,
        };
    }
}

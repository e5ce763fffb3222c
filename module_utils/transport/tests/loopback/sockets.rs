use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use bide_transport::{Authorization, Http, Network, Socket, SocketEvent, SocketRequest};
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

use crate::proxies::tunnel_to;
use crate::server::{Duplex, Peer, Server, answer, redirect, refusing_port};
use crate::tls::self_signed;
use crate::{PATIENCE, trusting_all};

struct Opened {
    socket: Box<dyn Socket>,
    wakes: Receiver<()>,
}

impl Opened {
    fn at(url: &str, proxy: Option<&str>) -> Self {
        let (wake, wakes) = mpsc::channel();
        let env = |name: &str| proxy.filter(|_| name == "all_proxy").map(str::to_owned);
        let http = Http::new(&trusting_all(), &env, Arc::new(move || _ = wake.send(()))).unwrap();
        let socket = http.open_socket(SocketRequest {
            url: format!("{url}/websocket/"),
            authorization: Authorization::Bearer("hunter2".into()),
            cookie: "csrftoken=x".to_owned(),
            greeting: "hello".to_owned(),
        });
        Self { socket, wakes }
    }

    /// Holds the socket to its promise: an event is there by the time of its wake-up.
    fn next(&mut self) -> SocketEvent {
        self.wakes.recv_timeout(PATIENCE).unwrap();
        self.socket.try_next().unwrap()
    }
}

fn switch_protocols(mut peer: Peer, request: &str) -> WebSocket<Box<dyn Duplex>> {
    let key = request.lines().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: ")).unwrap();
    peer.write(&format!(
        "HTTP/1.1 101 X\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {}\r\n\r\n",
        derive_accept_key(key.as_bytes())
    ));
    WebSocket::from_raw_socket(peer.stream, Role::Server, None)
}

fn upgrade(peer: Peer, request: &str) -> WebSocket<Box<dyn Duplex>> {
    let mut socket = switch_protocols(peer, request);
    assert_eq!(socket.read().unwrap(), Message::text("hello"));
    socket
}

fn accept(mut peer: Peer) -> WebSocket<Box<dyn Duplex>> {
    let request = peer.request().unwrap();
    upgrade(peer, &request)
}

fn text(text: &str) -> SocketEvent {
    SocketEvent::Text(text.to_owned())
}

#[test]
fn greets_answers_pings_and_relays_text_through_tls_and_a_proxy() {
    let server = Server::start(Some(self_signed().serve()), |peer| {
        let mut socket = accept(peer);
        socket.send(Message::Ping("p".into())).unwrap();
        assert_eq!(socket.read().unwrap(), Message::Pong("p".into()));
        socket.send(Message::text("news")).unwrap();
        socket.close(None).unwrap();
    });
    let proxy = tunnel_to(server.port);
    let mut opened = Opened::at("https://awx.invalid", Some(&proxy.url));
    assert_eq!([opened.next(), opened.next()], [text("news"), SocketEvent::Closed]);
    assert_eq!(opened.socket.try_next(), None);
    let handshake = server.requests()[0].to_lowercase();
    assert!(handshake.contains("bearer hunter2") && handshake.contains("cookie: csrftoken=x"));
}

#[test]
fn a_flood_arrives_whole_and_an_oversized_message_closes() {
    let server = Server::start(None, |peer| {
        let mut socket = accept(peer);
        (0..500).for_each(|n| socket.send(Message::text(n.to_string())).unwrap());
        let _ = socket.send(Message::text("x".repeat((1 << 20) + 1)));
        let _ = socket.read();
    });
    let mut opened = Opened::at(&server.url, None);
    (0..500).for_each(|n| assert_eq!(opened.next(), text(&n.to_string())));
    assert_eq!(opened.next(), SocketEvent::Closed);
}

/// AWX up to 23.7 answers a token this way.
#[test]
fn the_last_message_arrives_from_a_server_that_closes_without_reading() {
    let server = Server::start(None, |mut peer| {
        let request = peer.request().unwrap();
        switch_protocols(peer, &request).send(Message::text(r#"{"close": true}"#)).unwrap();
    });
    let mut opened = Opened::at(&server.url, None);
    assert_eq!([opened.next(), opened.next()], [text(r#"{"close": true}"#), SocketEvent::Closed]);
}

#[test]
fn a_refusal_and_a_dead_server_are_told_apart() {
    let server = Server::replying(None, |_| answer(403, "", ""));
    assert_eq!(Opened::at(&server.url, None).next(), SocketEvent::Refused(403));
    let (port, _held) = refusing_port();
    assert_eq!(Opened::at(&format!("http://127.0.0.1:{port}"), None).next(), SocketEvent::Closed);
}

#[test]
fn follows_redirects_within_the_origin_only() {
    let near = Server::start(None, |mut peer| match peer.request().unwrap() {
        request if request.starts_with("GET /new ") => {
            upgrade(peer, &request).send(Message::text("here")).unwrap();
        }
        _ => _ = peer.write(&redirect(301, "/new")),
    });
    let location = format!("{}/new", near.url);
    let far = Server::replying(None, move |_| redirect(307, &location));
    assert_eq!(Opened::at(&far.url, None).next(), SocketEvent::Refused(307));
    assert!(near.requests().is_empty());
    assert_eq!(Opened::at(&near.url, None).next(), text("here"));
}

#[test]
fn dropping_the_socket_closes_it() {
    let (closed, has_closed) = mpsc::channel();
    let server = Server::start(None, move |peer| {
        let mut socket = accept(peer);
        socket.send(Message::text("open")).unwrap();
        closed.send(socket.read().is_err()).unwrap();
    });
    assert_eq!(Opened::at(&server.url, None).next(), text("open"));
    assert_eq!(has_closed.recv_timeout(PATIENCE), Ok(true));
}

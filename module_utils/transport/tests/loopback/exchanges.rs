use std::net::{Shutdown, TcpListener};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use bide_transport::{Authorization, BodyLimit, Fault, FaultKind, Method, Network, Request};

use crate::server::{Server, answer, ok, redirect, refusing_port};
use crate::{client, get, post};

fn verdict(fault: &Fault) -> (FaultKind, bool) {
    (fault.kind, fault.maybe_received)
}

#[test]
fn sends_what_it_is_given_and_takes_any_status() {
    let server = Server::replying(None, |_| answer(503, "Retry-After: 7\r\n", "later"));
    let response = client().send(&post(&format!("{}/launch/?a=b", server.url))).unwrap();
    assert_eq!((response.status, response.body.as_slice()), (503, &b"later"[..]));
    assert_eq!(response.retry_after(), Some(Duration::from_secs(7)));
    let [sent] = &server.requests()[..] else { panic!("not one request") };
    for part in [
        "POST /launch/?a=b HTTP/1.1\r\n",
        &format!("host: 127.0.0.1:{}\r\n", server.port),
        "authorization: Bearer hunter2\r\n",
        "content-type: application/json\r\n",
        concat!("user-agent: bide.awx/", env!("CARGO_PKG_VERSION")),
        "\r\n\r\n{\"limit\":\"web\"}",
    ] {
        assert!(sent.contains(part), "{part:?} is not in {sent:?}");
    }
}

#[test]
fn a_read_forbids_a_cached_answer_also_after_a_redirect() {
    let server = Server::replying(None, |request| {
        if request.starts_with("GET /old ") { redirect(301, "/new") } else { ok("") }
    });
    let (http, url) = (client(), format!("{}/old", server.url));
    http.send(&get(&url)).unwrap();
    http.send(&post(&url)).unwrap();
    let count = |sent: &String| sent.matches("cache-control: no-cache\r\n").count();
    assert_eq!(server.requests().iter().map(count).collect::<Vec<_>>(), [1, 1, 0]);
}

#[test]
fn a_write_without_a_body_has_a_length_of_zero() {
    let server = Server::replying(None, |_| "HTTP/1.1 204 X\r\n\r\n".to_owned());
    let http = client();
    for method in [Method::Post, Method::Delete] {
        assert_eq!(http.send(&Request { method, ..get(&server.url) }).unwrap().status, 204);
    }
    let sent = server.requests();
    assert!(sent[0].contains("content-length: 0\r\n") && sent[1].starts_with("DELETE / "));
    assert!(!sent.concat().contains("chunked"));
}

#[test]
fn reaches_an_ipv6_address() {
    let listener = TcpListener::bind("[::1]:0").expect("this test needs IPv6 on loopback");
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut tcp, _) = listener.accept().unwrap();
        std::io::Write::write_all(&mut tcp, ok("six").as_bytes()).unwrap();
        std::io::copy(&mut tcp, &mut std::io::sink())
    });
    assert_eq!(client().send(&get(&url)).unwrap().body, b"six");
}

#[test]
fn reads_keep_the_connection_and_a_late_write_takes_a_new_one() {
    let server = Server::replying(None, |_| ok(""));
    let http = client();
    let idle = || thread::sleep(Duration::from_millis(550));
    http.send(&get(&server.url)).unwrap();
    idle();
    http.send(&get(&server.url)).unwrap();
    idle();
    http.send(&post(&server.url)).unwrap();
    http.send(&get(&server.url)).unwrap();
    assert_eq!(server.connections(), [0, 0, 1, 1]);
}

#[test]
fn a_write_avoids_a_connection_that_the_server_has_closed() {
    let (closed, has_closed) = mpsc::channel();
    let server = Server::start(None, move |mut peer| {
        peer.request();
        peer.write(&ok(""));
        peer.tcp.shutdown(Shutdown::Both).unwrap();
        let _ = closed.send(());
    });
    let http = client();
    http.send(&get(&server.url)).unwrap();
    has_closed.recv().unwrap();
    assert_eq!(http.send(&post(&server.url)).unwrap().status, 200);
}

#[test]
fn on_a_connection_that_dies_a_read_is_repeated_and_a_write_is_not() {
    let server = Server::start(None, |mut peer| {
        peer.request();
        peer.write(&ok(""));
        peer.request();
    });
    let http = client();
    http.send(&get(&server.url)).unwrap();
    http.send(&get(&server.url)).unwrap();
    assert_eq!(server.connections(), [0, 0, 1]);

    let mute = Server::start(None, |mut peer| {
        while peer.request().is_some_and(|request| request.starts_with("GET")) {
            peer.write(&ok(""));
        }
    });
    http.send(&get(&mute.url)).unwrap();
    assert_eq!(verdict(&http.send(&post(&mute.url)).unwrap_err()), (FaultKind::Connection, true));
    assert_eq!(mute.requests().len(), 2);
}

#[test]
fn what_never_left_is_certain_not_to_have_been_received() {
    let (port, _held) = refusing_port();
    let refused = client().send(&post(&format!("http://127.0.0.1:{port}"))).unwrap_err();
    assert_eq!(verdict(&refused), (FaultKind::Connection, false));

    let server = Server::replying(None, |_| ok(""));
    let late = client().send(&Request { timeout: Duration::ZERO, ..post(&server.url) });
    assert_eq!(verdict(&late.unwrap_err()), (FaultKind::Timeout, false));

    let authorization = Authorization::Bearer("hunter2\r\nX: y".into());
    let bad = client().send(&Request { authorization, ..post(&server.url) }).unwrap_err();
    assert_eq!(verdict(&bad), (FaultKind::Settings, false));
    assert!(!bad.message.contains("hunter2") && server.requests().is_empty());
}

#[test]
fn a_broken_answer_leaves_a_write_in_doubt() {
    for broken in [
        "",
        "SSH-2.0-OpenSSH\r\n\r\n",
        "HTTP/1.1 201 X\r\nContent-Le",
        "HTTP/1.1 201 X\r\nContent-Length: 9\r\n\r\n{",
        "HTTP/1.1 201 X\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
        "HTTP/1.1 201 X\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n4",
    ] {
        let server = Server::start(None, move |mut peer| {
            peer.request();
            peer.write(broken);
        });
        let fault = client().send(&post(&server.url)).unwrap_err();
        assert_eq!(verdict(&fault), (FaultKind::Connection, true), "{broken:?}: {fault}");
    }
}

#[test]
fn the_timeout_bounds_a_dripped_body() {
    let server = Server::start(None, |mut peer| {
        peer.request();
        peer.write("HTTP/1.1 200 X\r\nContent-Length: 999999\r\n\r\n");
        while peer.write(" ") {
            thread::sleep(Duration::from_millis(5));
        }
    });
    let request = Request { timeout: Duration::from_millis(200), ..get(&server.url) };
    assert_eq!(client().send(&request).unwrap_err().kind, FaultKind::Timeout);
}

#[test]
fn a_huge_timeout_is_no_limit() {
    let server = Server::replying(None, |_| ok(""));
    assert!(client().send(&Request { timeout: Duration::MAX, ..get(&server.url) }).is_ok());
}

#[test]
fn bodies_and_headers_are_bounded() {
    let server = Server::replying(None, |_| ok(&format!("{}end", "x".repeat(199_997))));
    let send = |limit| client().send(&Request { limit, ..get(&server.url) });
    assert_eq!(send(BodyLimit::Whole(200_000)).unwrap().body.len(), 200_000);
    assert_eq!(verdict(&send(BodyLimit::Whole(199_999)).unwrap_err()), (FaultKind::TooLarge, true));
    let tail = send(BodyLimit::Tail(4)).unwrap();
    assert_eq!((tail.body.as_slice(), tail.skipped), (&b"xend"[..], 199_996));

    let wordy =
        Server::replying(None, |_| answer(200, &format!("X: {}\r\n", "x".repeat(200_000)), ""));
    assert_eq!(client().send(&get(&wordy.url)).unwrap_err().kind, FaultKind::TooLarge);
}

#[test]
fn an_abort_cuts_a_read_short_and_spares_writes_and_later_reads() {
    let http = Arc::new(client());
    let switch = http.clone();
    let server = Server::start(None, move |mut peer| {
        while let Some(request) = peer.request() {
            if request.starts_with("GET /stall") {
                // With no length, a body that is cut short looks whole.
                peer.write("HTTP/1.1 200 X\r\n\r\npart");
                switch.abort_reads();
                return peer.wait_for_hang_up();
            }
            if request.starts_with("POST") {
                switch.abort_reads();
            }
            peer.write(&ok(""));
        }
    });
    let fault = http.send(&get(&format!("{}/stall", server.url))).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Aborted);
    for request in [get(&server.url), post(&server.url), get(&server.url)] {
        assert_eq!(http.send(&request).unwrap().status, 200);
    }
}

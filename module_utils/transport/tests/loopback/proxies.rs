use std::io;
use std::net::TcpStream;
use std::thread;

use bide_transport::{FaultKind, Network, TlsSettings};

use crate::server::{Server, answer, ok, refusing_port};
use crate::tls::self_signed;
use crate::{client_with, get, post, trusting_all};

/// A proxy that tunnels every name to one loopback port.
pub fn tunnel_to(port: u16) -> Server {
    Server::start(None, move |mut peer| {
        peer.request();
        peer.write("HTTP/1.0 200 Connection established\r\n\r\n");
        let mut upstream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let mut back = upstream.try_clone().unwrap();
        thread::spawn(move || io::copy(&mut back, &mut peer.tcp));
        let _ = io::copy(&mut peer.stream, &mut upstream);
    })
}

fn with_login(proxy: &Server) -> String {
    proxy.url.replace("://", "://me:p%40ss@")
}

#[test]
fn https_is_tunneled_to_a_name_that_only_the_proxy_knows() {
    let server = Server::replying(Some(self_signed().serve()), |_| ok(""));
    let proxy = tunnel_to(server.port);
    let http = client_with(&trusting_all(), &[("HTTPS_PROXY", &with_login(&proxy))]);
    for _ in 0..2 {
        assert_eq!(http.send(&get("https://awx.invalid/api/")).unwrap().status, 200);
    }
    let [connect] = &proxy.requests()[..] else { panic!("not one tunnel") };
    assert!(connect.starts_with("CONNECT awx.invalid:443 HTTP/1.1\r\n"));
    assert!(connect.contains("Basic bWU6cEBzcw==") && !connect.contains("hunter2"));
    assert!(!server.requests().concat().contains("bWU6cEBzcw=="));
}

#[test]
fn plain_http_is_sent_to_the_proxy_in_absolute_form() {
    for tls in [None, Some(self_signed().serve())] {
        let proxy = Server::replying(tls, |_| ok(""));
        let http = client_with(&trusting_all(), &[("http_proxy", &with_login(&proxy))]);
        http.send(&post("http://awx.invalid:8013/a/")).unwrap();
        http.send(&get("http://awx.invalid:8013/b/?c=d")).unwrap();
        let sent = proxy.requests();
        assert!(sent[0].starts_with("POST http://awx.invalid:8013/a/ HTTP/1.1\r\n"));
        assert!(sent[1].starts_with("GET http://awx.invalid:8013/b/?c=d HTTP/1.1\r\n"));
        assert!(sent[1].contains("proxy-authorization: Basic bWU6cEBzcw==\r\n"));
        assert_eq!(proxy.connections(), [0, 0]);
    }
}

#[test]
fn no_proxy_goes_direct() {
    let (server, proxy) = (Server::replying(None, |_| ok("")), Server::replying(None, |_| ok("")));
    let variables = [("all_proxy", proxy.url.as_str()), ("no_proxy", "corp, 127.0.0.0/8")];
    client_with(&TlsSettings::default(), &variables).send(&get(&server.url)).unwrap();
    assert_eq!((server.requests().len(), proxy.requests().len()), (1, 0));
}

#[test]
fn a_write_that_a_proxy_stops_was_not_received() {
    for (url, status, kind) in [
        ("https://awx.invalid", 407, FaultKind::Settings),
        ("https://awx.invalid", 403, FaultKind::Settings),
        ("https://awx.invalid", 502, FaultKind::Connection),
        ("http://awx.invalid", 407, FaultKind::Settings),
    ] {
        let proxy = Server::replying(None, move |_| answer(status, "", "no"));
        let http = client_with(&trusting_all(), &[("all_proxy", &with_login(&proxy))]);
        let fault = http.send(&post(url)).unwrap_err();
        assert_eq!((fault.kind, fault.maybe_received), (kind, false), "{fault}");
        assert!(fault.message.contains("all_proxy") && !fault.message.contains("p%40"), "{fault}");
    }
}

#[test]
fn a_dead_proxy_is_named() {
    let (port, _held) = refusing_port();
    let http = client_with(&trusting_all(), &[("https_proxy", &format!("127.0.0.1:{port}"))]);
    let fault = http.send(&post("https://awx.invalid")).unwrap_err();
    assert!(fault.is_transient() && !fault.maybe_received && fault.message.contains("https_proxy"));
}

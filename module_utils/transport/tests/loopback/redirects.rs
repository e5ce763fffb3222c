use bide_transport::{FaultKind, Network};

use crate::server::{Server, answer, ok, redirect};
use crate::tls::self_signed;
use crate::{client, client_with, get, post, trusting_all};

fn moved(status: u16) -> Server {
    Server::replying(None, move |request| {
        if request.contains(" /new ") { ok("") } else { redirect(status, "/new") }
    })
}

#[test]
fn a_write_that_was_turned_away_is_repeated_whole_within_its_origin() {
    for status in [301, 307, 308] {
        let server = moved(status);
        assert_eq!(client().send(&post(&server.url)).unwrap().status, 200);
        let sent = server.requests();
        assert_eq!(sent[1], sent[0].replace("POST / ", "POST /new "));
    }
}

#[test]
fn a_write_that_may_have_taken_effect_is_not_repeated() {
    for status in [302, 303] {
        let server = moved(status);
        let fault = client().send(&post(&server.url)).unwrap_err();
        assert_eq!((fault.kind, fault.maybe_received), (FaultKind::Redirect, true));
        assert!(fault.message.contains(&format!("{}/new", server.url)), "{fault}");
        assert_eq!(server.requests().len(), 1);
        assert_eq!(client().send(&get(&server.url)).unwrap().status, 200);
    }
}

#[test]
fn another_origin_gets_no_write_and_no_credentials() {
    let other = Server::replying(None, |_| ok(""));
    let location = format!("{}/new?key=sesame", other.url);
    let server = Server::replying(None, move |_| redirect(307, &location));

    let fault = client().send(&post(&server.url)).unwrap_err();
    assert_eq!((fault.kind, fault.maybe_received), (FaultKind::Redirect, false));
    assert!(fault.message.contains(&other.url) && !fault.message.contains("sesame"), "{fault}");
    assert!(other.requests().is_empty());

    assert_eq!(client().send(&get(&server.url)).unwrap().status, 200);
    assert!(!other.requests()[0].contains("authorization"));
}

#[test]
fn a_refusal_at_another_origin_is_not_blamed_on_the_credentials() {
    let other = Server::replying(None, |_| answer(401, "", ""));
    let location = other.url.clone();
    let server = Server::replying(None, move |_| redirect(301, &location));
    let fault = client().send(&get(&server.url)).unwrap_err();
    assert!(fault.kind == FaultKind::Redirect && fault.message.contains(&other.url), "{fault}");
}

#[test]
fn tls_is_never_dropped() {
    let plain = Server::replying(None, |_| ok(""));
    let location = plain.url.clone();
    let server = Server::replying(Some(self_signed().serve()), move |_| redirect(301, &location));
    let fault = client_with(&trusting_all(), &[]).send(&get(&server.url)).unwrap_err();
    assert!(fault.kind == FaultKind::Redirect && plain.requests().is_empty());
}

#[test]
fn loops_and_other_schemes_end() {
    for location in ["/", "ftp://127.0.0.1/"] {
        let server = Server::replying(None, move |_| redirect(302, location));
        assert_eq!(client().send(&get(&server.url)).unwrap_err().kind, FaultKind::Redirect);
    }
}

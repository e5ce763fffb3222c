//! The client against servers on loopback.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod exchanges;
mod proxies;
mod redirects;
mod server;
mod sockets;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use bide_transport::{Authorization, Http, Method, Request, TlsSettings};

/// Reached only when a test has already gone wrong.
const PATIENCE: Duration = Duration::from_secs(60);

fn client() -> Http {
    client_with(&TlsSettings::default(), &[])
}

fn client_with(tls: &TlsSettings, variables: &[(&str, &str)]) -> Http {
    let env = |name: &str| Some(variables.iter().find(|(key, _)| *key == name)?.1.to_owned());
    Http::new(tls, &env, Arc::new(|| ())).unwrap()
}

fn trusting_all() -> TlsSettings {
    TlsSettings { validate_certs: false, ..TlsSettings::default() }
}

fn get(url: &str) -> Request {
    let authorization = Authorization::Bearer("hunter2".into());
    Request { authorization, ..Request::new(Method::Get, url.to_owned(), PATIENCE) }
}

fn post(url: &str) -> Request {
    Request {
        method: Method::Post,
        body: Some(serde_json::json!({"limit": "web"}).into()),
        ..get(url)
    }
}

//! The real network.

use std::sync::{Arc, Mutex};

use secrecy::SecretString;

use crate::connection::Connection;
use crate::dial::Dialer;
use crate::proxy::Proxies;
use crate::redirect::{self, MAX_REDIRECTS};
use crate::request_control::RequestControl;
use crate::socket::BackgroundSocket;
use crate::tls::{Identity, Tls};
use crate::url::Target;
use crate::{
    Authorization, Fault, FaultKind, Method, Network, Request, Response, Socket, SocketRequest,
    TlsSettings, lock,
};

/// HTTP and websockets over real sockets, with one connection kept alive between requests.
pub struct Http {
    dialer: Arc<Dialer>,
    wake: Arc<dyn Fn() + Send + Sync>,
    idle: Mutex<Option<Connection>>,
    reads: Mutex<Vec<Arc<RequestControl>>>,
}

impl Http {
    /// `env` gives the proxy and trust store variables. `wake` is called after each websocket event.
    pub fn new(
        tls: &TlsSettings,
        env: &dyn Fn(&str) -> Option<String>,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Result<Self, Fault> {
        let dialer = Dialer { proxies: Proxies::from_env(env), tls: Tls::new(tls, env)? };
        Ok(Self { dialer: Arc::new(dialer), wake, idle: Mutex::default(), reads: Mutex::default() })
    }

    /// Cuts short every GET that is in flight. Writes and later requests are not affected.
    pub fn abort_reads(&self) {
        lock(&self.reads).iter().for_each(|control| control.abort());
    }

    /// The proxy passwords, which output must not show.
    pub fn secrets(&self) -> Vec<SecretString> {
        self.dialer.proxies.secrets()
    }

    fn follow_redirects(
        &self,
        request: &Request,
        control: &Arc<RequestControl>,
    ) -> Result<Response, Fault> {
        let first = Target::of_request(&request.url)?;
        let mut target = first.clone();
        let mut identity = Identity::Shown;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(request, &target, identity, control)?;
            let (status, location) = (response.status, response.header("location"));
            let Some(next) = redirect::follow(request.method, &target, status, location)? else {
                let withheld = identity == Identity::Withheld
                    && !matches!(request.authorization, Authorization::None);
                if withheld && matches!(status, 401 | 403 | 404) {
                    return Err(redirect::needs_credentials(&first, &target, status));
                }
                return Ok(response);
            };
            if next.origin != first.origin {
                identity = Identity::Withheld;
            }
            target = next;
        }
        Err(redirect::endless(request.method, &target))
    }

    fn exchange(
        &self,
        request: &Request,
        target: &Target,
        identity: Identity,
        control: &Arc<RequestControl>,
    ) -> Result<Response, Fault> {
        let idle = lock(&self.idle).take();
        let mut kept = idle.and_then(|mut connection| {
            (connection.connects_to(&target.origin, identity)
                && connection.is_reusable_for(request.method))
            .then_some(connection)
        });
        loop {
            let reused = kept.is_some();
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => Connection::open(&self.dialer, &target.origin, identity, control)?,
            };
            match connection.exchange(request, target, control) {
                Ok(response) => {
                    *lock(&self.idle) = Some(connection);
                    return Ok(response);
                }
                // The server closed the idle connection just as the read went out.
                Err(Fault { kind: FaultKind::Connection, .. })
                    if reused && request.method == Method::Get && !connection.was_answered() => {}
                Err(fault) => return Err(fault),
            }
        }
    }
}

impl Network for Http {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let control = RequestControl::start(request.timeout);
        if request.method == Method::Get {
            lock(&self.reads).push(control.clone());
        }
        let result = self.follow_redirects(request, &control);
        lock(&self.reads).retain(|read| !Arc::ptr_eq(read, &control));
        result.map_err(|fault| {
            if !control.is_aborted() {
                return fault;
            }
            Fault {
                kind: FaultKind::Aborted,
                message: "The read was interrupted.".to_owned(),
                ..fault
            }
        })
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        Box::new(BackgroundSocket::open(self.dialer.clone(), request, self.wake.clone()))
    }
}

//! One conversation with one controller. It discovers the API and logs in at the first request.

mod budget;
mod discovery;
mod links;
mod login;
mod paging;
mod retry;
mod runs;

use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::Duration;

use bide_polling::{Backoff, Clock, Deadline};
use bide_transport::{
    BaseUrl, BodyLimit, Method, Network, Request, Response, Socket, SocketRequest,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::budget::Budget;
use self::discovery::Api;
pub use self::links::Links;
pub use self::login::Credentials;
use self::login::Login;
pub use self::paging::Listing;
use self::retry::parse_json;
use crate::api::Endpoint;
use crate::{Error, Event, Observer};

#[derive(Clone, Debug)]
pub struct Settings {
    pub host: BaseUrl,
    /// Where people open the controller, if not at `host`.
    pub ui: Option<BaseUrl>,
    /// Replaces discovery, as in `/api/controller/`.
    pub api_prefix: Option<String>,
    pub credentials: Credentials,
    pub request_timeout: Duration,
    /// How long requests may fail in a row.
    pub retry_timeout: Duration,
    pub max_retries: Option<u32>,
    pub backoff: Backoff,
}

impl Settings {
    /// The defaults, for this host.
    pub fn new(host: BaseUrl, credentials: Credentials) -> Self {
        Self {
            host,
            ui: None,
            api_prefix: None,
            credentials,
            request_timeout: Duration::from_secs(10),
            retry_timeout: Duration::from_secs(300),
            max_retries: None,
            backoff: Backoff {
                first: Duration::from_millis(250),
                growth: 2.0,
                longest: Duration::from_secs(5),
            },
        }
    }
}

/// What became of a write that the controller did not refuse.
#[derive(Clone, Debug)]
pub enum WriteResult {
    /// With the answer's body, or null if it has none.
    Done(Value),
    /// The answer was lost, for this reason. The write may have taken effect, or may yet.
    InDoubt(String),
}

pub struct Client<'a> {
    network: &'a dyn Network,
    clock: &'a dyn Clock,
    observer: &'a dyn Observer,
    settings: Settings,
    api: OnceCell<Api>,
    login: RefCell<Login>,
    /// The end of the task's `timeout`.
    deadline: Deadline,
    /// The end of the time that everything after the verdict shares.
    closing: Cell<Deadline>,
    /// Set by the first read of details, which all share one time for retries.
    details_retry_until: OnceCell<Deadline>,
    budget: Cell<Budget>,
    has_answered: Cell<bool>,
    has_authenticated: Cell<bool>,
    /// Whether list rows take `include=artifacts`. None until rows without artifacts are met.
    takes_include: Cell<Option<bool>>,
}

impl<'a> Client<'a> {
    /// Sends nothing yet. Call [`Self::logout`] when done.
    pub fn new(
        settings: Settings,
        deadline: Deadline,
        network: &'a dyn Network,
        clock: &'a dyn Clock,
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            network,
            clock,
            observer,
            api: OnceCell::new(),
            login: RefCell::new(Login::new(&settings.credentials)),
            settings,
            deadline,
            closing: Cell::new(deadline.plus(budget::CLOSING_TIME)),
            details_retry_until: OnceCell::new(),
            budget: Cell::new(Budget::until(deadline)),
            has_answered: Cell::new(false),
            has_authenticated: Cell::new(false),
            takes_include: Cell::new(None),
        }
    }

    pub fn clock(&self) -> &'a dyn Clock {
        self.clock
    }

    pub fn observer(&self) -> &'a dyn Observer {
        self.observer
    }

    pub fn warn(&self, text: impl Into<String>) {
        self.observer.event(Event::Warning(text.into()));
    }

    pub fn links(&self) -> Links {
        let site = self.settings.ui.as_ref().unwrap_or(&self.settings.host);
        Links::new(site, self.api.get().map(|api| api.ui).unwrap_or_default())
    }

    /// An endpoint as messages name it: its path on the server, with its query.
    pub fn locate(&self, endpoint: &Endpoint) -> String {
        let base = self.api.get().map_or("/api/v2/", |api| &api.base);
        format!("{}{base}{endpoint}", self.settings.host.prefix())
    }

    /// Reads an object, riding out passing faults. An answer that is no `T` is one of those.
    pub fn get<T: DeserializeOwned>(&self, endpoint: &Endpoint) -> Result<T, Error> {
        let request = self.request(Method::Get, endpoint)?;
        self.read(request, |response| parse_json(&response.body))
    }

    /// Reads a text, keeping no more than its last `bytes`.
    pub fn get_text(&self, endpoint: &Endpoint, bytes: usize) -> Result<Response, Error> {
        let request = self.request(Method::Get, endpoint)?;
        let request = Request {
            accept: "text/plain, application/json",
            limit: BodyLimit::Tail(bytes),
            ..request
        };
        self.read(request, |response| match response.header("content-type") {
            Some(kind) if kind.contains("html") => {
                Err("a web page where text was expected".to_owned())
            }
            _ => Ok(response),
        })
    }

    /// Writes, and sends again only while it is certain that no attempt was acted on.
    /// So an error means that nothing happened.
    pub fn post(&self, endpoint: &Endpoint, body: Value) -> Result<WriteResult, Error> {
        let always = || Ok(ControlFlow::<Infallible>::Continue(()));
        let ControlFlow::Continue(written) = self.post_after(endpoint, body, always)?;
        Ok(written)
    }

    /// Like [`Self::post`], and runs `prepare` right before each attempt. It may call the write off.
    pub(crate) fn post_after<S>(
        &self,
        endpoint: &Endpoint,
        body: Value,
        prepare: impl FnMut() -> Result<ControlFlow<S>, Error>,
    ) -> Result<ControlFlow<S, WriteResult>, Error> {
        let request = self.request(Method::Post, endpoint)?;
        self.write(Request { body: Some(body), ..request }, prepare)
    }

    /// Opens the controller's websocket with the present login. None before the first request.
    pub(crate) fn open_socket(&self, cookie: String, greeting: String) -> Option<Box<dyn Socket>> {
        let url = self.settings.host.join(&self.api.get()?.websocket());
        let authorization = self.login.borrow().authorization();
        Some(self.network.open_socket(SocketRequest { url, authorization, cookie, greeting }))
    }

    fn request(&self, method: Method, endpoint: &Endpoint) -> Result<Request, Error> {
        let api = self.api()?;
        self.log_in(api)?;
        Ok(self.request_at(method, &format!("{}{endpoint}", api.base)))
    }

    fn request_at(&self, method: Method, path: &str) -> Request {
        Request::new(method, self.settings.host.join(path), self.settings.request_timeout)
    }
}

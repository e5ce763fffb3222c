//! One session with one controller, and the clients that send requests in it.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

use bide_polling::{Clock, Deadline};
use bide_transport::{Authorization, Network, Request};
use secrecy::SecretString;

use super::budget::Budget;
use super::links::Links;
use super::paths::Api;
use super::settings::{Credentials, Settings};
use crate::api::Endpoint;

/// Is notified of what a session does.
pub trait Observer {
    /// One attempt at one request. `answer` is a status code or a fault.
    fn on_request(&self, request: &Request, answer: String, took: Duration);

    /// A request failed for a transient reason, and will be sent again after `delay`.
    fn on_retry(&self, cause: String, delay: Duration);

    /// Registers text that must never reach any output.
    fn add_secret(&self, text: &str);

    /// The text without its secrets.
    fn mask(&self, text: &str) -> String;
}

/// What requests to one controller share. The first of them discovers the API and logs in.
pub struct Session<'a> {
    pub(super) network: &'a dyn Network,
    pub(super) clock: &'a dyn Clock,
    pub(super) observer: &'a dyn Observer,
    pub(super) settings: Settings,
    pub(super) api: OnceCell<Api>,
    pub(super) login: RefCell<Login>,
    pub(super) has_answered: Cell<bool>,
    pub(super) has_authenticated: Cell<bool>,
    /// Whether list rows take `include=artifacts`. None until rows without artifacts are met.
    pub(super) takes_include: Cell<Option<bool>>,
    pub(super) last_write_ended: Cell<Duration>,
}

impl<'a> Session<'a> {
    /// Sends nothing yet. Call [`Client::logout`] when done.
    pub fn new(
        settings: Settings,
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
            has_answered: Cell::new(false),
            has_authenticated: Cell::new(false),
            takes_include: Cell::new(None),
            last_write_ended: Cell::default(),
        }
    }

    pub fn last_write_ended(&self) -> Duration {
        self.last_write_ended.get()
    }
}

/// A session, and the time budget of each request that is sent through this value.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub session: &'a Session<'a>,
    pub budget: Budget,
}

impl Client<'_> {
    pub fn links(&self) -> Links {
        let Session { settings, api, .. } = self.session;
        Links::new(
            settings.ui.as_ref().unwrap_or(&settings.host),
            api.get().map(|api| api.ui).unwrap_or_default(),
        )
    }

    /// An endpoint's path on the server, with its query.
    pub fn locate(&self, endpoint: &Endpoint) -> String {
        let base = self.session.api.get().map_or("/api/v2/", |api| &api.base);
        format!("{}{base}{endpoint}", self.session.settings.host.prefix())
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.budget.interruptible && self.session.clock.interrupted()
    }

    /// Sleeps, but not past the deadline or an interrupt.
    pub(super) fn pause(&self, duration: Duration) {
        let until = Deadline::at(self.session.clock.now()).plus(duration).min(self.budget.deadline);
        bide_polling::pause(self.session.clock, until, || self.is_interrupted());
    }
}

pub(super) struct Login {
    pub given: Authorization,
    /// Whether a token is still to be asked for.
    pub wants_token: bool,
    pub token: Option<SecretString>,
    pub has_replaced_token: bool,
    /// Marks this task's tokens, so that one whose answer was lost can be found.
    pub description: String,
    /// The paths of the tokens to delete.
    pub made: Vec<String>,
    /// The token lists that may hold a token we never heard of, once for each lost answer.
    pub in_doubt: Vec<String>,
    /// When any such token will have appeared.
    pub doubt_until: Duration,
}

impl Login {
    pub fn new(credentials: &Credentials) -> Self {
        let given = match credentials.clone() {
            Credentials::None => Authorization::None,
            Credentials::Token(token) => Authorization::Bearer(token),
            Credentials::Password { username, password } => {
                Authorization::Basic { username, password }
            }
        };
        Self {
            wants_token: matches!(given, Authorization::Basic { .. }),
            given,
            token: None,
            has_replaced_token: false,
            description: format!("bide.awx task {:016x}", fastrand::u64(..)),
            made: Vec::new(),
            in_doubt: Vec::new(),
            doubt_until: Duration::ZERO,
        }
    }

    pub fn authorization(&self) -> Authorization {
        self.token.clone().map_or_else(|| self.given.clone(), Authorization::Bearer)
    }
}

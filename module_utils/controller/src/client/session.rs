//! One session with one controller, and the clients that send requests in it.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

use bide_polling::{Clock, Deadline};
use bide_transport::{Authorization, Network, Request};
use secrecy::SecretString;

use super::budget::{Budget, LAST_READ_TIME};
use super::links::Links;
use super::load::Load;
use super::paths::Api;
use super::settings::Settings;
use crate::api::Endpoint;
use crate::api::grant::RoleDefinition;
use crate::credentials::Credentials;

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
    /// Whether the controller keeps roles as assignments. None until that is asked.
    pub(super) has_assignments: Cell<Option<bool>>,
    pub(super) role_definitions: RefCell<Vec<RoleDefinition>>,
    pub(super) load: Cell<Load>,
    /// Whether any request was retried or left in doubt, and whether the last attempt failed.
    pub(super) has_faulted: Cell<bool>,
    pub(super) is_failing: Cell<bool>,
    pub(super) busy_until: Cell<Duration>,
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
            has_assignments: Cell::new(None),
            role_definitions: RefCell::default(),
            load: Cell::default(),
            has_faulted: Cell::new(false),
            is_failing: Cell::new(false),
            busy_until: Cell::default(),
        }
    }

    /// The end of the last request that was allowed to outlast its deadline.
    pub fn busy_until(&self) -> Duration {
        self.busy_until.get()
    }

    /// Whether the last request got no answer.
    pub fn is_failing(&self) -> bool {
        self.is_failing.get()
    }

    /// How long the controller takes to answer.
    pub fn answer_time(&self) -> Duration {
        self.load.get().answer_time()
    }

    /// The time limit of the next attempt.
    pub fn request_timeout(&self) -> Duration {
        self.settings.request_timeout.unwrap_or_else(|| self.load.get().request_timeout())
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

    /// False until the first request.
    pub fn is_behind_gateway(&self) -> bool {
        self.session.api.get().is_some_and(|api| api.is_gateway)
    }

    /// An endpoint's path on the server, with its query.
    pub fn locate(&self, endpoint: &Endpoint) -> String {
        let base = self.session.api.get().map_or("/api/v2/", |api| &api.base);
        format!("{}{base}{endpoint}", self.session.settings.host.prefix())
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.budget.interruptible && self.session.clock.interrupted()
    }

    /// When the next attempt must have ended.
    pub(super) fn cut_off(&self) -> Deadline {
        let Session { clock, load, is_failing, .. } = self.session;
        if !self.budget.is_soft || is_failing.get() {
            return self.budget.cut_off;
        }
        let enough = load.get().expected_time().max(LAST_READ_TIME);
        self.budget.cut_off.max(Deadline::at(clock.now()).plus(enough))
    }

    pub(super) fn may_start_write(&self) -> bool {
        let is_exempt = self.budget.is_soft && !self.session.has_faulted.get();
        is_exempt || !self.budget.deadline.has_passed(self.session.clock.now())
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
    /// How many of those requests took so long that the controller may still be working on them.
    pub slow_requests: usize,
    /// When any other such token will have appeared.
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
            slow_requests: 0,
            doubt_until: Duration::ZERO,
        }
    }

    pub fn authorization(&self) -> Authorization {
        self.token.clone().map_or_else(|| self.given.clone(), Authorization::Bearer)
    }
}

//! Logging in and out. A password becomes a token, because the server hashes it anew for every request.

use std::time::Duration;

use bide_transport::{Authorization, Method, Request, encode_component};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::Client;
use super::discovery::Api;
use super::retry::{Access, AttemptError, parse_json};
use crate::Error;
use crate::api::Page;

/// Each request for a token that gets no answer may leave one behind, so Basic soon takes over.
const MAX_LOST_ANSWERS: u32 = 2;
/// A proxy may give up on a request that the controller completes this much later.
const LATE_TOKEN_TIME: Duration = Duration::from_secs(6);

#[derive(Clone, Debug)]
pub enum Credentials {
    None,
    Token(SecretString),
    Password { username: String, password: SecretString },
}

pub(super) struct Login {
    given: Authorization,
    /// Whether a token is still to be asked for.
    wants_token: bool,
    token: Option<SecretString>,
    has_replaced_token: bool,
    /// Marks this task's tokens, so that one whose answer was lost can be found.
    description: String,
    /// The paths of the tokens to delete.
    made: Vec<String>,
    /// The token lists that may hold a token we never heard of, once for each lost answer.
    in_doubt: Vec<String>,
    /// When any such token will have appeared.
    doubt_until: Duration,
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

#[derive(Deserialize)]
struct NewToken {
    id: u64,
    token: String,
}

#[derive(Deserialize)]
struct ListedToken {
    id: u64,
    description: String,
}

impl Client<'_> {
    pub(super) fn log_in(&self, api: &Api) -> Result<(), Error> {
        if !self.login.borrow().wants_token {
            return Ok(());
        }
        if let Some(header) = self.login.borrow().given.header_value() {
            self.observer.secret(header.expose_secret().trim_start_matches("Basic "));
        }
        for list in api.token_lists() {
            if let Some(NewToken { id, token }) = self.make_token(&list)? {
                self.observer.secret(&token);
                let mut login = self.login.borrow_mut();
                login.made.push(format!("{list}{id}/"));
                login.token = Some(token.into());
                self.note_good_answer(Access::LoggedIn);
                break;
            }
        }
        self.login.borrow_mut().wants_token = false;
        Ok(())
    }

    /// None where the server has no tokens, or none for this user.
    fn make_token(&self, list: &str) -> Result<Option<NewToken>, Error> {
        let body = json!({"description": self.login.borrow().description, "application": null, "scope": "write"});
        let request = Request { body: Some(body), ..self.with_password(Method::Post, list) };
        let mut lost_answers = 0;
        self.retry(&self.path_of(&request), Access::AsGiven, || {
            let answer = self.attempt(&request, Access::AsGiven);
            match answer
                .and_then(|response| parse_json(&response.body).map_err(AttemptError::transient))
            {
                Ok(token) => Ok(Some(token)),
                Err(
                    AttemptError::UnknownPath(_)
                    | AttemptError::Blocked { .. }
                    | AttemptError::Final(Error::NotFound { .. } | Error::Refused(_)),
                ) => Ok(None),
                // The password was good a moment ago, so let the next request judge it.
                Err(AttemptError::Unauthorized) if self.has_authenticated.get() => Ok(None),
                Err(error @ AttemptError::Transient { maybe_acted_on: true, .. }) => {
                    let mut login = self.login.borrow_mut();
                    login.in_doubt.push(list.to_owned());
                    login.doubt_until = self.clock.now() + LATE_TOKEN_TIME;
                    lost_answers += 1;
                    if lost_answers < MAX_LOST_ANSWERS { Err(error) } else { Ok(None) }
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Drops a token of our own making that has stopped working: the first time for a new one, the
    /// second for the password. Says whether there is now something else to try.
    pub(super) fn replace_token(&self) -> Result<bool, Error> {
        {
            let mut login = self.login.borrow_mut();
            if login.token.take().is_none() {
                return Ok(false);
            }
            login.wants_token = !std::mem::replace(&mut login.has_replaced_token, true);
        }
        self.log_in(self.api()?).map(|()| true)
    }

    pub(super) fn login_advice(&self) -> &'static str {
        match self.settings.credentials {
            Credentials::None => {
                "Set controller_oauthtoken, or controller_username and controller_password."
            }
            Credentials::Token(_) => {
                "Check that controller_oauthtoken is this controller's, and has not expired."
            }
            Credentials::Password { .. } => "Check controller_username and controller_password.",
        }
    }

    /// Deletes every token that this task made. They would otherwise last for centuries.
    pub fn logout(&self) {
        let (made, mut in_doubt) = {
            let mut login = self.login.borrow_mut();
            (std::mem::take(&mut login.made), std::mem::take(&mut login.in_doubt))
        };
        in_doubt.dedup();
        let results: Vec<_> = self.at_last(|| {
            let known = made.iter().rev().map(|path| self.delete_token(path));
            known
                .chain(in_doubt.iter().map(|list| self.delete_lost_tokens(list, !made.is_empty())))
                .collect()
        });
        if let Some(error) = results.into_iter().find_map(Result::err) {
            let cause = if let Error::OutOfTime = error {
                "It did not answer in time.".into()
            } else {
                error.to_string()
            };
            let description = &self.login.borrow().description;
            self.warn(format!("A login token may be left on the controller: delete the one described as '{description}'. {cause}"));
        }
    }

    fn delete_lost_tokens(&self, list: &str, is_known_to_exist: bool) -> Result<(), Error> {
        self.pause(self.login.borrow().doubt_until.saturating_sub(self.clock.now()));
        let description = self.login.borrow().description.clone();
        let request = self.with_password(
            Method::Get,
            &format!("{list}?description={}", encode_component(&description)),
        );
        let listed =
            self.retry(list, Access::AsGiven, || match self.attempt(&request, Access::AsGiven) {
                Ok(response) => Ok(parse_json::<Page<ListedToken>>(&response.body)
                    .map_err(AttemptError::transient)?
                    .results),
                Err(AttemptError::UnknownPath(_)) if !is_known_to_exist => Ok(Vec::new()),
                Err(error) => Err(error),
            })?;
        let mut ours = listed.iter().filter(|token| token.description == description);
        ours.try_for_each(|token| self.delete_token(&format!("{list}{}/", token.id)))
    }

    fn delete_token(&self, path: &str) -> Result<(), Error> {
        let mut request = self.with_password(Method::Delete, path);
        // The newest token deletes itself, which is cheap. Only the password can tell if one is gone already.
        let mut own_token = self.login.borrow_mut().token.take();
        self.retry(path, Access::AsGiven, || {
            let is_own = own_token.is_some();
            request.authorization = own_token
                .take()
                .map_or_else(|| self.login.borrow().given.clone(), Authorization::Bearer);
            match self.attempt(&request, Access::AsGiven) {
                Ok(response) if response.status == 204 => Ok(()),
                Err(AttemptError::Final(Error::NotFound { .. })) => Ok(()),
                Ok(response) => Err(AttemptError::transient(format!(
                    "{path} was answered with HTTP {}",
                    response.status
                ))),
                Err(AttemptError::Unauthorized) if is_own => {
                    Err(AttemptError::transient("our token no longer works".to_owned()))
                }
                Err(error) => Err(error),
            }
        })
    }

    fn with_password(&self, method: Method, path: &str) -> Request {
        Request {
            authorization: self.login.borrow().given.clone(),
            ..self.request_at(method, path)
        }
    }
}

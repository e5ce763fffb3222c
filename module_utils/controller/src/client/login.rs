//! Logging in and out. A password becomes a token, because the server hashes it anew for every request.

use std::time::Duration;

use bide_transport::{Authorization, Method, Request, encode_component};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::paths::Api;
use super::retry::{Access, AttemptError, parse_json};
use super::session::Client;
use crate::api::Page;
use crate::error::Error;

/// Each request for a token that gets no answer may leave one behind, so Basic soon takes over.
const MAX_LOST_ANSWERS: u32 = 2;
/// A proxy may give up on a request that the controller completes this much later.
const LATE_TOKEN_TIME: Duration = Duration::from_secs(6);

/// A token that could not be deleted.
#[derive(Debug)]
pub struct LeftToken {
    pub description: String,
    pub error: Box<Error>,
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
        if !self.session.login.borrow().wants_token {
            return Ok(());
        }
        if let Some(header) = self.session.login.borrow().given.header_value() {
            self.session.observer.add_secret(header.expose_secret().trim_start_matches("Basic "));
        }
        for list in api.token_lists() {
            if let Some(NewToken { id, token }) = self.make_token(&list)? {
                self.session.observer.add_secret(&token);
                let mut login = self.session.login.borrow_mut();
                login.made.push(format!("{list}{id}/"));
                login.token = Some(token.into());
                self.note_good_answer(Access::LoggedIn);
                break;
            }
        }
        self.session.login.borrow_mut().wants_token = false;
        Ok(())
    }

    /// None where the server has no tokens, or none for this user.
    fn make_token(&self, list: &str) -> Result<Option<NewToken>, Error> {
        let body = json!({"description": self.session.login.borrow().description, "application": null, "scope": "write"});
        let request = Request { body: Some(body.into()), ..self.with_password(Method::Post, list) };
        let mut lost_answers = 0;
        self.retry(&self.path_of(&request), Access::AsGiven, || {
            let sent = self.session.clock.now();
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
                Err(AttemptError::Unauthorized) if self.session.has_authenticated.get() => Ok(None),
                Err(error @ AttemptError::Transient { maybe_acted_on: true, .. }) => {
                    let mut login = self.session.login.borrow_mut();
                    login.in_doubt.push(list.to_owned());
                    login.slow_requests +=
                        usize::from(self.session.clock.now() > sent + LATE_TOKEN_TIME);
                    login.doubt_until = self.session.clock.now() + LATE_TOKEN_TIME;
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
            let mut login = self.session.login.borrow_mut();
            if login.token.take().is_none() {
                return Ok(false);
            }
            login.wants_token = !std::mem::replace(&mut login.has_replaced_token, true);
        }
        self.log_in(self.api()?).map(|()| true)
    }

    /// Deletes every token that this task made. They would otherwise last for centuries.
    pub fn logout(&self) -> Result<(), LeftToken> {
        let (made, mut in_doubt) = {
            let mut login = self.session.login.borrow_mut();
            (std::mem::take(&mut login.made), std::mem::take(&mut login.in_doubt))
        };
        in_doubt.dedup();
        let known = made.iter().rev().map(|path| self.delete_token(path));
        let lost = in_doubt.iter().map(|list| self.delete_lost_tokens(list, !made.is_empty()));
        // One failure does not stop the other deletions.
        let result = known.chain(lost).fold(Ok(()), Result::and);
        result.map_err(|error| LeftToken {
            description: self.session.login.borrow().description.clone(),
            error: error.into(),
        })
    }

    fn delete_lost_tokens(&self, list: &str, is_known_to_exist: bool) -> Result<(), Error> {
        self.pause(
            self.session.login.borrow().doubt_until.saturating_sub(self.session.clock.now()),
        );
        let description = self.session.login.borrow().description.clone();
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
        let ours: Vec<_> = listed.iter().filter(|token| token.description == description).collect();
        ours.iter().try_for_each(|token| self.delete_token(&format!("{list}{}/", token.id)))?;
        if ours.len() < self.session.login.borrow().slow_requests {
            return Err(Error::Unreachable(
                "The request for it timed out, and the controller may still create it.".to_owned(),
            ));
        }
        Ok(())
    }

    fn delete_token(&self, path: &str) -> Result<(), Error> {
        let mut request = self.with_password(Method::Delete, path);
        // The newest token deletes itself, which is cheap. Only the password can tell if one is gone already.
        let mut own_token = self.session.login.borrow_mut().token.take();
        self.retry(path, Access::AsGiven, || {
            let is_own = own_token.is_some();
            request.authorization = own_token
                .take()
                .map_or_else(|| self.session.login.borrow().given.clone(), Authorization::Bearer);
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
            authorization: self.session.login.borrow().given.clone(),
            ..self.request_at(method, path)
        }
    }
}

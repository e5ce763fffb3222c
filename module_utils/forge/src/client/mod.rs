//! Setting a status: read what is there, and post only what differs.

mod github;
mod gitlab;
#[cfg(test)]
mod tests;

use std::time::Duration;

use bide_polling::{Backoff, Clock, Deadline};
use bide_transport::{Authorization, BodyLimit, Method, Network, Request, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Commit, Error, ErrorKind, Forge, Status};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER: usize = 8 << 20;

/// A status further back than this is taken to be absent, which at worst posts it again.
const MAX_PAGES: usize = 20;

pub(crate) const BACKOFF: Backoff =
    Backoff { first: Duration::from_millis(500), growth: 2.0, longest: Duration::from_secs(60) };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Changed,
    Unchanged,
    /// GitLab holds an unfinished status that it does not let this one replace.
    Frozen,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub effect: Effect,
    /// The state that the context had before, as the forge names it.
    pub previous_state: Option<String>,
}

/// A status as a forge reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Posted {
    context: String,
    state: String,
    description: String,
    target_url: String,
}

impl Posted {
    fn of(status: &Status, forge: Forge) -> Self {
        Self {
            context: status.context.clone(),
            state: status.state.word(forge).to_owned(),
            description: status.description.clone(),
            target_url: status.target_url.clone().unwrap_or_default(),
        }
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        (&self.state, &self.description, &self.target_url)
            == (&other.state, &other.description, &other.target_url)
    }
}

/// The fields that the three forges' answers share, under the names that any of them uses.
#[derive(Deserialize)]
struct Row {
    #[serde(alias = "name")]
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl From<Row> for Posted {
    fn from(row: Row) -> Self {
        Self {
            context: row.context,
            state: row.state,
            description: row.description.unwrap_or_default(),
            target_url: row.target_url.unwrap_or_default(),
        }
    }
}

/// What differs between forges.
trait Dialect {
    /// The context's present status.
    fn read(&mut self, api: &Api<'_>, context: &str) -> Result<Option<Posted>, Error>;

    /// Whether the forge would refuse to go from the one to the other.
    fn is_frozen(&self, present: &Posted, wanted: &Posted) -> bool;

    fn post(&mut self, api: &Api<'_>, wanted: &Posted) -> Result<Effect, Error>;

    /// Where the forge's answers to posts differed from what was asked.
    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// One commit's part of a forge's API.
struct Api<'a> {
    network: &'a dyn Network,
    commit: &'a Commit,
}

impl Api<'_> {
    fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Response, Error> {
        Ok(self.network.send(&Request {
            authorization: Authorization::Bearer(self.commit.token.clone()),
            body: body.map(Into::into),
            limit: BodyLimit::Whole(MAX_ANSWER),
            ..Request::new(method, self.commit.url(path), REQUEST_TIMEOUT)
        })?)
    }

    fn post(&self, mut body: Value, wanted: &Posted) -> Result<Response, Error> {
        let texts = [
            ("state", &wanted.state),
            ("description", &wanted.description),
            ("target_url", &wanted.target_url),
        ];
        if let Some(fields) = body.as_object_mut() {
            // An empty link is invalid.
            let given =
                texts.into_iter().filter(|(key, text)| *key != "target_url" || !text.is_empty());
            fields.extend(given.map(|(key, text)| (key.to_owned(), text.as_str().into())));
        }
        self.send(Method::Post, &format!("statuses/{}", self.commit.sha), Some(body))
    }

    fn parse<T: DeserializeOwned>(&self, response: &Response) -> Result<T, Error> {
        if !response.is_success() {
            return Err(Error::of_answer(self.commit, response));
        }
        serde_json::from_slice(&response.body).map_err(|_| Error::not_the_api(self.commit))
    }

    /// A 201 is not enough: Gitea gives one for a blank status if it could not read the body.
    fn confirm(&self, stored: &Row, wanted: &Posted) -> Result<(), Error> {
        let forge = self.commit.forge;
        let is_same = forge.context_key(&stored.context) == forge.context_key(&wanted.context)
            && stored.state == wanted.state;
        if is_same { Ok(()) } else { Err(Error::stored_another(forge)) }
    }
}

pub struct Client<'a> {
    api: Api<'a>,
    clock: &'a dyn Clock,
    dialect: Box<dyn Dialect>,
}

impl<'a> Client<'a> {
    pub fn new(network: &'a dyn Network, clock: &'a dyn Clock, commit: &'a Commit) -> Self {
        let dialect: Box<dyn Dialect> = match commit.forge {
            Forge::GitHub | Forge::Gitea => Box::new(github::GitHub::default()),
            Forge::GitLab => Box::new(gitlab::GitLab::on(commit.pipeline.clone())),
        };
        Self { api: Api { network, commit }, clock, dialect }
    }

    /// What [`Self::set`] would do. Posts nothing.
    pub fn preview(&mut self, status: &Status, deadline: Deadline) -> Result<Applied, Error> {
        let wanted = self.fit(status);
        self.persist(deadline, |client| client.compare(&wanted))
    }

    /// Sets the status unless it is there, and tries again until the deadline while the cause may pass.
    pub fn set(&mut self, status: &Status, deadline: Deadline) -> Result<Applied, Error> {
        let wanted = self.fit(status);
        let mut first: Option<Applied> = None;
        self.persist(deadline, |client| {
            let found = client.compare(&wanted)?;
            let before = first.get_or_insert_with(|| found.clone()).clone();
            match found.effect {
                Effect::Changed => match client.dialect.post(&client.api, &wanted)? {
                    // Another writer came between our read and our post, so that read is stale.
                    Effect::Frozen => {
                        Ok(Applied { effect: Effect::Frozen, ..client.compare(&wanted)? })
                    }
                    effect => Ok(Applied { effect, ..before }),
                },
                // After a post whose answer was lost, what we find is our own change.
                Effect::Unchanged => Ok(before),
                Effect::Frozen => Ok(found),
            }
        })
    }

    /// What the user should know about statuses that were set. Each is given once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.dialect.take_warnings()
    }

    /// One attempt at [`Self::set`].
    pub(crate) fn try_set(&mut self, status: &Status) -> Result<Effect, Error> {
        let wanted = self.fit(status);
        match self.compare(&wanted)?.effect {
            Effect::Changed => self.dialect.post(&self.api, &wanted),
            effect => Ok(effect),
        }
    }

    fn fit(&self, status: &Status) -> Posted {
        let forge = self.api.commit.forge;
        Posted::of(&status.fitted_to(forge), forge)
    }

    fn compare(&mut self, wanted: &Posted) -> Result<Applied, Error> {
        let present = self.dialect.read(&self.api, &wanted.context)?;
        let effect = match &present {
            Some(present) if present.says_the_same_as(wanted) => Effect::Unchanged,
            Some(present) if self.dialect.is_frozen(present, wanted) => Effect::Frozen,
            _ => Effect::Changed,
        };
        Ok(Applied { effect, previous_state: present.map(|present| present.state) })
    }

    fn persist<T>(
        &mut self,
        deadline: Deadline,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let clock = self.clock;
        let mut failures = 0;
        loop {
            let mut error = match attempt(self) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let ErrorKind::Transient { pause } = error.kind else { return Err(error) };
            failures += 1;
            let resume =
                Deadline::at(clock.now()).plus(pause.max(BACKOFF.delay(failures, clock.jitter())));
            if resume > deadline {
                if !pause.is_zero() {
                    error.message += &format!(" It asks for a pause of {} s.", pause.as_secs());
                }
                return Err(error);
            }
            while !resume.has_passed(clock.now()) && !clock.interrupted() {
                clock.sleep(resume.remaining(clock.now()));
            }
            if clock.interrupted() {
                return Err(error);
            }
        }
    }
}

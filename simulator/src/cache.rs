//! A cache in front of the controller that keeps every good answer to a GET.

use std::collections::BTreeMap;

use crate::time::{SECOND, Time};
use crate::wire::{Request, Response};

/// Answers by login and target, each with the time at which it was stored.
#[derive(Default)]
pub struct Cache(BTreeMap<(String, String), (Time, Response)>);

impl Cache {
    /// A stored answer that is younger than `lifetime`, or else the one that `fetch` gets.
    pub fn answer(
        &mut self,
        now: Time,
        lifetime: Time,
        request: &Request,
        fetch: impl FnOnce() -> Response,
    ) -> Response {
        if request.method != "GET" || lifetime == 0 {
            return fetch();
        }
        self.0.retain(|_, (stored, _)| now - *stored < lifetime);
        let login = request.header("authorization").unwrap_or_default();
        let key = (login.to_owned(), request.target.clone());
        let wants_fresh = request.header("cache-control").is_some_and(|it| it.contains("no-cache"));
        if let Some((stored, response)) = self.0.get(&key).filter(|_| !wants_fresh) {
            return response.clone().with("Age", &((now - stored) / SECOND).to_string());
        }
        let response = fetch();
        if response.status == 200 {
            self.0.insert(key, (now, response.clone()));
        }
        response
    }
}

//! Reading and writing.

use std::convert::Infallible;
use std::ops::ControlFlow;

use bide_json::Json;
use bide_transport::{BodyLimit, Method, Request, Response, Socket, SocketRequest};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::retry::{WriteResult, parse_json};
use super::session::Client;
use crate::api::{Edit, Endpoint};
use crate::error::Error;

impl Client<'_> {
    /// Reads an object, and retries transient faults. An answer that is no `T` is one of those.
    pub fn get<T: DeserializeOwned>(&self, endpoint: &Endpoint) -> Result<T, Error> {
        let request = self.request(Method::Get, endpoint)?;
        self.read(request, |response| parse_json(&response.body))
    }

    /// Like [`Self::get`], with the answer's `Date`.
    pub(crate) fn get_dated<T: DeserializeOwned>(
        &self,
        endpoint: &Endpoint,
    ) -> Result<(T, Option<String>), Error> {
        let request = self.request(Method::Get, endpoint)?;
        self.read(request, |response| {
            Ok((parse_json(&response.body)?, response.header("date").map(str::to_owned)))
        })
    }

    /// Reads a text, keeping no more than its last `bytes`.
    pub(super) fn get_text(&self, endpoint: &Endpoint, bytes: usize) -> Result<Response, Error> {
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
        let ControlFlow::Continue(written) = self.post_after(endpoint, body.into(), always)?;
        Ok(written)
    }

    /// Like [`Self::post`], and runs `prepare` right before each attempt. It may call the write off.
    pub fn post_after<S>(
        &self,
        endpoint: &Endpoint,
        body: Json,
        prepare: impl FnMut() -> Result<ControlFlow<S>, Error>,
    ) -> Result<ControlFlow<S, WriteResult>, Error> {
        let request = self.request(Method::Post, endpoint)?;
        self.write(Request { body: Some(body), ..request }, prepare)
    }

    /// Like [`Self::post_after`], for any kind of write.
    pub fn edit_after<S>(
        &self,
        edit: &Edit,
        prepare: impl FnMut() -> Result<ControlFlow<S>, Error>,
    ) -> Result<ControlFlow<S, WriteResult>, Error> {
        let request = self.request(edit.method, &edit.endpoint)?;
        self.write(Request { body: edit.body.clone(), ..request }, prepare)
    }

    /// Opens the controller's websocket with the present login, and subscribes to all statuses. None before the first request.
    pub fn open_socket(&self) -> Option<Box<dyn Socket>> {
        let url = self.session.settings.host.join(&self.session.api.get()?.websocket());
        let authorization = self.session.login.borrow().authorization();
        // The server only checks that the cookie and the message agree, so we may choose the value.
        let token = format!("{:032x}", fastrand::u128(..));
        let greeting =
            json!({"groups": {"jobs": ["status_changed"]}, "xrftoken": token}).to_string();
        let cookie = format!("csrftoken={token}");
        Some(self.session.network.open_socket(SocketRequest {
            url,
            authorization,
            cookie,
            greeting,
        }))
    }

    pub(super) fn request(&self, method: Method, endpoint: &Endpoint) -> Result<Request, Error> {
        let api = self.api()?;
        self.log_in(api)?;
        Ok(self.request_at(method, &format!("{}{endpoint}", api.base)))
    }

    pub(super) fn request_at(&self, method: Method, path: &str) -> Request {
        Request::new(method, self.session.settings.host.join(path), self.session.request_timeout())
    }
}

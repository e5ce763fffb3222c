//! Writes that change or delete an object.

use std::ops::ControlFlow;

use bide_transport::{Method, Request};
use serde_json::Value;

use super::retry::WriteResult;
use super::session::Client;
use crate::api::Endpoint;
use crate::error::Error;

pub enum Edit {
    Post(Value),
    Patch(Value),
    Delete,
}

impl Client<'_> {
    /// Like [`Self::post_after`], for any kind of write.
    pub fn edit_after<S>(
        &self,
        endpoint: &Endpoint,
        edit: &Edit,
        prepare: impl FnMut() -> Result<ControlFlow<S>, Error>,
    ) -> Result<ControlFlow<S, WriteResult>, Error> {
        let (method, body) = match edit {
            Edit::Post(body) => (Method::Post, Some(body.clone().into())),
            Edit::Patch(body) => (Method::Patch, Some(body.clone().into())),
            Edit::Delete => (Method::Delete, None),
        };
        self.write(Request { body, ..self.request(method, endpoint)? }, prepare)
    }
}

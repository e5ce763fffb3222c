//! A network that edits the JSON of each successful answer.

use std::sync::Arc;

use bide_transport::{Fault, Network, Request, Response, Socket, SocketRequest};
use serde_json::Value;

/// Gives `edit` each request with the body of its answer.
pub fn rewriting(
    network: Arc<dyn Network>,
    edit: impl Fn(&Request, &mut Value) + Send + Sync + 'static,
) -> Arc<dyn Network> {
    Arc::new(Rewriter { network, edit })
}

struct Rewriter<F> {
    network: Arc<dyn Network>,
    edit: F,
}

impl<F: Fn(&Request, &mut Value) + Send + Sync> Network for Rewriter<F> {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let mut response = self.network.send(request)?;
        if response.is_success()
            && let Ok(mut body) = serde_json::from_slice(&response.body)
        {
            (self.edit)(request, &mut body);
            response.body = body.to_string().into_bytes();
        }
        Ok(response)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.network.open_socket(request)
    }
}

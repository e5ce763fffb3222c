//! Networks that change what passes through them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bide_transport::{Fault, Method, Network, Request, Response, Socket, SocketRequest};
use serde_json::Value;

/// Gives `edit` each request with the JSON of its successful answer.
pub fn rewriting(
    network: Arc<dyn Network>,
    edit: impl Fn(&Request, &mut Value) + Send + Sync + 'static,
) -> Arc<dyn Network> {
    intercepting(network, move |request, network| {
        let mut response = network.send(request)?;
        if response.is_success()
            && let Ok(mut body) = serde_json::from_slice(&response.body)
        {
            edit(request, &mut body);
            response.body = body.to_string().into_bytes();
        }
        Ok(response)
    })
}

/// Lets `send` answer each request, or pass it on.
pub fn intercepting(
    network: Arc<dyn Network>,
    send: impl Fn(&Request, &dyn Network) -> Result<Response, Fault> + Send + Sync + 'static,
) -> Arc<dyn Network> {
    Arc::new(Interceptor { network, send })
}

struct Interceptor<F> {
    network: Arc<dyn Network>,
    send: F,
}

impl<F: Fn(&Request, &dyn Network) -> Result<Response, Fault> + Send + Sync> Network
    for Interceptor<F>
{
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        (self.send)(request, &*self.network)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.network.open_socket(request)
    }
}

/// As after SIGKILL once the `nth` write has arrived: the task sends nothing more, not even while it unwinds.
pub fn killed_at_write(network: Arc<dyn Network>, nth: usize) -> Arc<dyn Network> {
    let writes = AtomicUsize::new(0);
    intercepting(network, move |request, network| {
        if writes.load(Ordering::Relaxed) < nth {
            let answer = network.send(request);
            if request.method == Method::Get || writes.fetch_add(1, Ordering::Relaxed) + 1 < nth {
                return answer;
            }
        }
        std::panic::resume_unwind(Box::new("killed"))
    })
}

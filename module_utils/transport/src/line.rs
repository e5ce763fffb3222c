//! One kept-alive connection. ureq speaks HTTP/1.1 on it, but never dials, redirects or resends.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use http::header::{AUTHORIZATION, PROXY_AUTHORIZATION};
use ureq::Agent;
use ureq::config::Config;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

use crate::dial::{Dialer, Stream, io_fault};
use crate::flight::{FOREVER, Flight};
use crate::proxy::Proxy;
use crate::tls::{self, Identity};
use crate::url::{Origin, Target};
use crate::{BodyLimit, Fault, FaultKind, Method, Request, Response, lock};

/// A write that crosses the server's closing of an idle connection is left in doubt. No common
/// server closes one sooner than after a second.
const IDLE_LIMIT_FOR_WRITES: Duration = Duration::from_millis(500);

/// Longer than the slowest polling, shorter than the memory of a NAT gateway.
const IDLE_LIMIT_FOR_READS: Duration = Duration::from_secs(90);

const LONGEST_HEAD: usize = 64 << 10;

pub(crate) struct Line {
    origin: Origin,
    identity: Identity,
    /// The proxy that is sent our plain HTTP requests whole. Many refuse a tunnel to port 80.
    forwarder: Option<Proxy>,
    agent: Agent,
    link: Arc<Mutex<Link>>,
    idle_since: Instant,
}

/// What a line shares with the transport that it lends to ureq.
struct Link {
    stream: Stream,
    /// Whether any byte of the current request was handed to the socket.
    sent: bool,
    /// Whether any byte of its answer arrived.
    answered: bool,
    /// Whether ureq has taken the transport, and whether it has dropped it since.
    lent: bool,
    closed: bool,
}

impl Line {
    pub fn open(
        dialer: &Dialer,
        origin: &Origin,
        identity: Identity,
        flight: &Arc<Flight>,
    ) -> Result<Self, Fault> {
        let forwarder = dialer.proxies.for_origin(origin)?.filter(|_| !origin.tls).cloned();
        let stream = match &forwarder {
            Some(proxy) => dialer.to_proxy(proxy, flight)?,
            None => dialer.to_origin(origin, identity, flight)?,
        };
        let link = Link { stream, sent: false, answered: false, lent: false, closed: false };
        let link = Arc::new(Mutex::new(link));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .max_idle_age(FOREVER)
            .max_response_header_size(LONGEST_HEAD)
            .build();
        let loan =
            Loan { link: link.clone(), absolute: forwarder.as_ref().map(|_| origin.clone()) };
        let agent = Agent::with_parts(config, loan, NoLookUp);
        Ok(Self {
            origin: origin.clone(),
            identity,
            forwarder,
            agent,
            link,
            idle_since: Instant::now(),
        })
    }

    pub fn leads_to(&self, origin: &Origin, identity: Identity) -> bool {
        self.origin == *origin && self.identity == identity
    }

    pub fn is_fit_for(&self, method: Method) -> bool {
        let limit =
            if method == Method::Get { IDLE_LIMIT_FOR_READS } else { IDLE_LIMIT_FOR_WRITES };
        let mut link = lock(&self.link);
        self.idle_since.elapsed() < limit && !link.closed && link.stream.is_quiet()
    }

    /// Whether any byte of the last answer arrived.
    pub fn was_answered(&self) -> bool {
        lock(&self.link).answered
    }

    pub fn exchange(
        &mut self,
        request: &Request,
        target: &Target,
        flight: &Arc<Flight>,
    ) -> Result<Response, Fault> {
        {
            let mut link = lock(&self.link);
            link.stream.wire().serve(flight);
            (link.sent, link.answered) = (false, false);
        }
        let head = self.head(request, target)?;
        let answer = match (&request.body, request.method) {
            (Some(json), _) => self.run(head, json.to_string()),
            (None, Method::Post) => self.run(head, ""),
            (None, _) => self.run(head, ()),
        };
        let (head, body) = answer.map_err(|error| self.fault(error))?.into_parts();
        let status = head.status.as_u16();
        if let (407, Some(proxy)) = (status, &self.forwarder) {
            return Err(proxy.refused_login());
        }
        let (body, skipped) =
            read_body(body.into_reader(), request.limit).map_err(|error| self.fault(error))?;
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        self.idle_since = Instant::now();
        Ok(Response { status, headers: headers.collect(), body, skipped })
    }

    fn head(&self, request: &Request, target: &Target) -> Result<http::request::Builder, Fault> {
        let mut head =
            http::Request::builder().method(request.method.to_string().as_str()).uri(target.url());
        for (name, value) in request.headers() {
            head = head.header(name, value);
        }
        if let (Identity::Shown, Some(value)) = (self.identity, request.authorization.header()?) {
            head = head.header(AUTHORIZATION, value);
        }
        if let Some(proxy) = &self.forwarder
            && let Some(value) = proxy.authorization.header()?
        {
            head = head.header(PROXY_AUTHORIZATION, value);
        }
        Ok(head)
    }

    fn run(
        &self,
        head: http::request::Builder,
        body: impl ureq::AsSendBody,
    ) -> Result<http::Response<ureq::Body>, ureq::Error> {
        self.agent.run(head.body(body)?)
    }

    fn fault(&self, error: ureq::Error) -> Fault {
        let Link { sent, answered, .. } = *lock(&self.link);
        let peer = self.origin.to_string();
        let too_large = |part: &str, limit| {
            let message = format!("The answer from {peer} has {part} of more than {limit} bytes.");
            Fault::unsent(FaultKind::TooLarge, message)
        };
        let fault = match error {
            ureq::Error::Io(error) => {
                // In TLS 1.3 the server's verdict on our certificate follows our first request,
                // which it has not read.
                if let Some(refusal) = tls::refusal_of_us(&error, &peer).filter(|_| !answered) {
                    return refusal;
                }
                let what = if answered { "No complete answer" } else { "No answer" };
                io_fault(&format!("{what} from {peer}"), &error)
            }
            ureq::Error::BodyExceedsLimit(limit) => too_large("a body", limit),
            ureq::Error::LargeResponseHeader(..) => too_large("headers", LONGEST_HEAD as u64),
            ureq::Error::BodyStalled => io_fault(
                &format!("No complete answer from {peer}"),
                &io::ErrorKind::UnexpectedEof.into(),
            ),
            ureq::Error::Http(error) => {
                Fault::settings(format!("The request to {peer} cannot be made: {error}."))
            }
            error => Fault::unsent(
                FaultKind::Connection,
                format!("No valid HTTP answer from {peer} ({error}). Check the scheme and port."),
            ),
        };
        Fault { maybe_received: sent, ..fault }
    }
}

/// The body, and how many bytes were dropped from its start.
fn read_body(mut body: impl Read, limit: BodyLimit) -> Result<(Vec<u8>, u64), ureq::Error> {
    match limit {
        BodyLimit::Whole(most) => {
            let mut whole = Vec::new();
            body.take((most as u64).saturating_add(1)).read_to_end(&mut whole)?;
            if whole.len() > most {
                return Err(ureq::Error::BodyExceedsLimit(most as u64));
            }
            Ok((whole, 0))
        }
        BodyLimit::Tail(most) => {
            let (mut tail, mut skipped) = (VecDeque::new(), 0);
            while io::copy(&mut body.by_ref().take(64 << 10), &mut tail)? > 0 {
                let excess = tail.len().saturating_sub(most);
                tail.drain(..excess);
                skipped += excess as u64;
            }
            Ok((tail.into(), skipped))
        }
    }
}

/// Gives ureq the line's connection, once.
#[derive(Clone)]
struct Loan {
    link: Arc<Mutex<Link>>,
    /// The origin to put in each request line, for a proxy.
    absolute: Option<Origin>,
}

impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Loan")
    }
}

impl Connector for Loan {
    type Out = Lent;

    fn connect(&self, _: &ConnectionDetails, _: Option<()>) -> Result<Option<Lent>, ureq::Error> {
        if mem::replace(&mut lock(&self.link).lent, true) {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let buffers = LazyBuffers::new(2 * LONGEST_HEAD, LONGEST_HEAD);
        Ok(Some(Lent { loan: self.clone(), buffers, unsent: Vec::new() }))
    }
}

struct Lent {
    loan: Loan,
    buffers: LazyBuffers,
    /// A request is gathered here and leaves in one write.
    unsent: Vec<u8>,
}

impl Lent {
    fn send_request(&mut self) -> io::Result<()> {
        let mut request = mem::take(&mut self.unsent);
        if let Some(origin) = &self.loan.absolute
            && let Some(space) = request.iter().position(|byte| *byte == b' ')
        {
            request.splice(space + 1..space + 1, origin.to_string().into_bytes());
        }
        let mut link = lock(&self.loan.link);
        link.stream.wire().check_flight()?;
        link.sent = true;
        link.stream.write_all(&request)?;
        link.stream.flush()
    }
}

impl Transport for Lent {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        self.unsent.extend(self.buffers.output().iter().take(amount));
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        if !self.unsent.is_empty() {
            self.send_request()?;
        }
        let mut link = lock(&self.loan.link);
        let read = link.stream.read(self.buffers.input_append_buf());
        // ureq would take a reset for the end of a body that has no length.
        let amount = read.map_err(|error| match error.kind() {
            io::ErrorKind::ConnectionReset | io::ErrorKind::ConnectionAborted => {
                io::Error::other(error)
            }
            _ => error,
        })?;
        self.buffers.input_appended(amount);
        link.answered |= amount > 0;
        Ok(amount > 0)
    }

    /// [`Line::is_fit_for`] decides that.
    fn is_open(&mut self) -> bool {
        true
    }

    fn is_tls(&self) -> bool {
        matches!(lock(&self.loan.link).stream, Stream::Tls(_))
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        lock(&self.loan.link).closed = true;
    }
}

impl fmt::Debug for Lent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lent")
    }
}

#[derive(Debug)]
struct NoLookUp;

impl Resolver for NoLookUp {
    fn resolve(
        &self,
        _: &http::Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

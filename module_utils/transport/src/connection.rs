//! One kept-alive connection. ureq-proto writes and parses HTTP/1.1, and does no I/O.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::{AUTHORIZATION, CONTENT_LENGTH, PROXY_AUTHORIZATION};
use ureq_proto::BodyMode;
use ureq_proto::client::state::{RecvBody, RecvResponse};
use ureq_proto::client::{Call, RecvBodyResult, RecvResponseResult, SendRequestResult};

use crate::dial::{Dialer, Stream, io_fault};
use crate::proxy::Proxy;
use crate::request_control::RequestControl;
use crate::tls::{self, Identity};
use crate::url::{Origin, Target};
use crate::{BodyLimit, Fault, FaultKind, Method, Request, Response};

/// A write that crosses the server's closing of an idle connection is left in doubt. No common
/// server closes one sooner than after a second.
const IDLE_LIMIT_FOR_WRITES: Duration = Duration::from_millis(500);

/// Longer than the slowest polling, shorter than the memory of a NAT gateway.
const IDLE_LIMIT_FOR_READS: Duration = Duration::from_secs(90);

const MAX_HEAD: usize = 64 << 10;

pub(crate) struct Connection {
    origin: Origin,
    identity: Identity,
    /// The proxy that is sent our plain HTTP requests whole. Many refuse a tunnel to port 80.
    forwarder: Option<Proxy>,
    stream: Stream,
    /// Bytes that have arrived and are not parsed yet.
    input: Vec<u8>,
    scratch: Vec<u8>,
    /// Whether any byte of the current request was handed to the socket.
    sent: bool,
    /// Whether any byte of its answer arrived.
    answered: bool,
    /// None once the connection cannot be used again.
    idle_since: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Protocol(#[from] ureq_proto::Error),
    #[error("{0} of more than {1} bytes")]
    TooLarge(&'static str, usize),
    #[error("the exchange is out of order")]
    State,
}

impl Connection {
    pub fn open(
        dialer: &Dialer,
        origin: &Origin,
        identity: Identity,
        control: &Arc<RequestControl>,
    ) -> Result<Self, Fault> {
        let forwarder = dialer.proxies.for_origin(origin)?.filter(|_| !origin.tls).cloned();
        let stream = match &forwarder {
            Some(proxy) => dialer.to_proxy(proxy, control)?,
            None => dialer.to_origin(origin, identity, control)?,
        };
        Ok(Self {
            origin: origin.clone(),
            identity,
            forwarder,
            stream,
            input: Vec::new(),
            scratch: vec![0; MAX_HEAD],
            sent: false,
            answered: false,
            idle_since: None,
        })
    }

    pub fn connects_to(&self, origin: &Origin, identity: Identity) -> bool {
        self.origin == *origin && self.identity == identity
    }

    pub fn is_reusable_for(&mut self, method: Method) -> bool {
        let limit =
            if method == Method::Get { IDLE_LIMIT_FOR_READS } else { IDLE_LIMIT_FOR_WRITES };
        self.idle_since.is_some_and(|since| since.elapsed() < limit) && self.stream.is_idle()
    }

    /// Whether any byte of the last answer arrived.
    pub fn was_answered(&self) -> bool {
        self.answered
    }

    pub fn exchange(
        &mut self,
        request: &Request,
        target: &Target,
        control: &Arc<RequestControl>,
    ) -> Result<Response, Fault> {
        self.stream.tcp().set_control(control);
        (self.sent, self.answered, self.idle_since) = (false, false, None);
        let body = request.body.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut head = self.head(request, target)?;
        if request.method == Method::Post || !body.is_empty() {
            head = head.header(CONTENT_LENGTH, body.len());
        }
        let head = head.body(()).map_err(|error| {
            Fault::settings(format!("The request to {} cannot be made: {error}.", self.origin))
        })?;
        let answer = self.send(head, &body).and_then(|call| self.receive(call, request.limit));
        match (answer, &self.forwarder) {
            (Ok(Response { status: 407, .. }), Some(proxy)) => Err(proxy.refused_login()),
            (answer, _) => answer.map_err(|error| self.fault(error)),
        }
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

    fn send(&mut self, head: http::Request<()>, body: &str) -> Result<Call<RecvResponse>, Error> {
        let mut call = Call::new(head)?;
        call.absolute_form(self.forwarder.is_some());
        let (mut call, mut bytes) = (call.proceed(), Vec::new());
        while !call.can_proceed() {
            let length = call.write(&mut self.scratch)?;
            bytes.extend_from_slice(self.scratch.get(..length).unwrap_or_default());
        }
        bytes.extend_from_slice(body.as_bytes());
        let call = match call.proceed()? {
            Some(SendRequestResult::RecvResponse(call)) => Some(call),
            Some(SendRequestResult::SendBody(mut call)) => {
                call.consume_direct_write(body.len())?;
                call.proceed()
            }
            _ => None,
        };
        let call = call.ok_or(Error::State)?;
        self.stream.tcp().check_control()?;
        self.sent = true;
        self.stream.write_all(&bytes)?;
        self.stream.flush()?;
        Ok(call)
    }

    fn receive(
        &mut self,
        mut call: Call<RecvResponse>,
        limit: BodyLimit,
    ) -> Result<Response, Error> {
        let head = loop {
            let (used, head) = call.try_response(&self.input, false)?;
            self.input.drain(..used);
            match head {
                _ if used > MAX_HEAD => return Err(Error::TooLarge("headers", MAX_HEAD)),
                Some(head) => break head,
                None if used == 0 && !self.fill()? => return Err(cut_short()),
                None => {}
            }
        };
        let headers = head.headers().iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let mut response = Response {
            status: head.status().as_u16(),
            headers: headers.collect(),
            ..Response::default()
        };
        let must_close = match call.proceed().ok_or(Error::State)? {
            RecvResponseResult::RecvBody(call) => self.read_body(call, limit, &mut response)?,
            RecvResponseResult::Redirect(call) => call.must_close_connection(),
            RecvResponseResult::Cleanup(call) => call.must_close_connection(),
        };
        self.idle_since = (!must_close && self.input.is_empty()).then(Instant::now);
        Ok(response)
    }

    /// Whether the connection must be closed.
    fn read_body(
        &mut self,
        mut call: Call<RecvBody>,
        limit: BodyLimit,
        response: &mut Response,
    ) -> Result<bool, Error> {
        let ends_with_close = matches!(call.body_mode(), BodyMode::CloseDelimited);
        let mut body = VecDeque::new();
        while ends_with_close || !call.can_proceed() {
            let (used, length) = call.read(&self.input, &mut self.scratch)?;
            self.input.drain(..used);
            body.extend(self.scratch.get(..length).unwrap_or_default());
            match limit {
                BodyLimit::Whole(most) if body.len() > most => {
                    return Err(Error::TooLarge("a body", most));
                }
                BodyLimit::Whole(_) => {}
                BodyLimit::Tail(most) => {
                    response.skipped += body.drain(..body.len().saturating_sub(most)).len() as u64;
                }
            }
            if used == 0 && !self.fill()? {
                if ends_with_close || call.is_ended_chunked() {
                    break;
                }
                return Err(cut_short());
            }
        }
        response.body = body.into();
        Ok(match call.proceed() {
            Some(RecvBodyResult::Redirect(call)) => call.must_close_connection(),
            Some(RecvBodyResult::Cleanup(call)) => call.must_close_connection(),
            None => true,
        })
    }

    /// False at the end of the stream.
    fn fill(&mut self) -> Result<bool, Error> {
        if self.input.len() > MAX_HEAD {
            return Err(Error::TooLarge("headers", MAX_HEAD));
        }
        let length = self.stream.read(&mut self.scratch)?;
        self.input.extend_from_slice(self.scratch.get(..length).unwrap_or_default());
        self.answered |= length > 0;
        Ok(length > 0)
    }

    fn fault(&self, error: Error) -> Fault {
        let peer = self.origin.to_string();
        let fault = match error {
            Error::Io(error) => {
                // In TLS 1.3 the server's verdict on our certificate follows our first request,
                // which it has not read.
                if let Some(refusal) = tls::refusal_of_us(&error, &peer).filter(|_| !self.answered)
                {
                    return refusal;
                }
                let what = if self.answered { "No complete answer" } else { "No answer" };
                io_fault(&format!("{what} from {peer}"), &error)
            }
            Error::TooLarge(..) => {
                Fault::unsent(FaultKind::TooLarge, format!("The answer from {peer} has {error}."))
            }
            error => Fault::unsent(
                FaultKind::Connection,
                format!("No valid HTTP answer from {peer} ({error}). Check the scheme and port."),
            ),
        };
        Fault { maybe_received: self.sent, ..fault }
    }
}

fn cut_short() -> Error {
    io::Error::from(io::ErrorKind::UnexpectedEof).into()
}

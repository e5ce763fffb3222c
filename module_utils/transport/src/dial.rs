//! Opening a connection to an origin: directly or through a proxy, with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;

use rustls::{ClientConnection, StreamOwned};
use secrecy::ExposeSecret;

use crate::proxy::{Proxies, Proxy};
use crate::request_control::{RequestControl, TimedStream};
use crate::tls::{Identity, Tls};
use crate::url::Origin;
use crate::{Fault, FaultKind, USER_AGENT, tls};

const MAX_PROXY_ANSWER: usize = 16 << 10;

pub(crate) enum Stream {
    Plain(TimedStream),
    Tls(Box<StreamOwned<ClientConnection, Stream>>),
}

impl Stream {
    pub fn tcp(&mut self) -> &mut TimedStream {
        match self {
            Self::Plain(tcp) => tcp,
            Self::Tls(tls) => tls.sock.tcp(),
        }
    }

    /// Whether an idle connection is still open, at every layer.
    pub fn is_idle(&mut self) -> bool {
        match self {
            Self::Plain(tcp) => tcp.is_idle(),
            Self::Tls(tls) => {
                let state = tls.conn.process_new_packets();
                state.is_ok_and(|s| !s.peer_has_closed() && s.plaintext_bytes_to_read() == 0)
                    && tls.sock.is_idle()
            }
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(tcp) => tcp.read(buffer),
            Self::Tls(tls) => match tls.read(buffer) {
                // Many servers skip TLS's close_notify. HTTP's framing catches a body cut short.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(0),
                result => result,
            },
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(tcp) => tcp.write(bytes),
            Self::Tls(tls) => tls.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(tcp) => tcp.flush(),
            Self::Tls(tls) => tls.flush(),
        }
    }
}

/// Every fault from here is one of a request that was never sent.
pub(crate) struct Dialer {
    pub proxies: Proxies,
    pub tls: Tls,
}

impl Dialer {
    /// A stream that ends at the origin itself, through a tunnel if there is a proxy.
    pub fn to_origin(
        &self,
        origin: &Origin,
        identity: Identity,
        control: &Arc<RequestControl>,
    ) -> Result<Stream, Fault> {
        let peer = origin.to_string();
        let stream = match self.proxies.for_origin(origin)? {
            Some(proxy) => tunnel(self.to_proxy(proxy, control)?, proxy, origin)?,
            None => connect(origin, &peer, control)?,
        };
        self.secure(stream, origin, &peer, identity)
    }

    pub fn to_proxy(&self, proxy: &Proxy, control: &Arc<RequestControl>) -> Result<Stream, Fault> {
        let peer = name_of(proxy);
        let stream = connect(&proxy.origin, &peer, control)?;
        self.secure(stream, &proxy.origin, &peer, Identity::Withheld)
    }

    fn secure(
        &self,
        mut stream: Stream,
        origin: &Origin,
        peer: &str,
        identity: Identity,
    ) -> Result<Stream, Fault> {
        if !origin.tls {
            return Ok(stream);
        }
        let mut session = self.tls.session(origin, identity)?;
        while session.is_handshaking() {
            session.complete_io(&mut stream).map_err(|error| {
                tls::explain(&error, &session, peer).unwrap_or_else(|| {
                    io_fault(&format!("The TLS handshake with {peer} failed"), &error)
                })
            })?;
        }
        Ok(Stream::Tls(Box::new(StreamOwned::new(session, stream))))
    }
}

fn name_of(proxy: &Proxy) -> String {
    format!("the proxy {} (from {})", proxy.origin, proxy.variable)
}

fn connect(origin: &Origin, peer: &str, control: &Arc<RequestControl>) -> Result<Stream, Fault> {
    let tcp = TimedStream::connect(origin, control);
    tcp.map(Stream::Plain).map_err(|error| io_fault(&format!("Cannot connect to {peer}"), &error))
}

fn tunnel(mut stream: Stream, proxy: &Proxy, origin: &Origin) -> Result<Stream, Fault> {
    let address = origin.host_and_port();
    let failed = format!("Cannot reach {address} through {}", name_of(proxy));
    let login = proxy.authorization.header_value();
    let login = login.map(|value| format!("Proxy-Authorization: {}\r\n", value.expose_secret()));
    let request = format!(
        "CONNECT {address} HTTP/1.1\r\nHost: {address}\r\nUser-Agent: {USER_AGENT}\r\n{}\r\n",
        login.unwrap_or_default()
    );
    let sent = stream.write_all(request.as_bytes()).and_then(|()| stream.flush());
    match sent.and_then(|()| read_status(&mut stream)).map_err(|e| io_fault(&failed, &e))? {
        200..300 => Ok(stream),
        407 => Err(proxy.refused_login()),
        status @ (400..=403 | 405) => Err(Fault::settings(format!(
            "{failed}: it refuses with status {status}. \
             Allow that address there, or list the host in no_proxy."
        ))),
        status => {
            Err(Fault::unsent(FaultKind::Connection, format!("{failed}: it answered {status}.")))
        }
    }
}

/// Reads byte by byte, because what follows the head belongs to the tunnel.
fn read_status(stream: &mut Stream) -> io::Result<u16> {
    let mut head = Vec::new();
    while head.len() < MAX_PROXY_ANSWER {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.extend(byte);
        if byte == *b"\n" {
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut answer = httparse::Response::new(&mut headers);
            match (answer.parse(&head), answer.code) {
                (Ok(httparse::Status::Partial), _) => {}
                (Ok(_), Some(status)) => return Ok(status),
                _ => break,
            }
        }
    }
    Err(io::Error::other("its answer is not HTTP"))
}

pub(crate) fn io_fault(what: &str, error: &io::Error) -> Fault {
    let (kind, cause) = match error.kind() {
        ErrorKind::TimedOut => (FaultKind::Timeout, "timed out".to_owned()),
        ErrorKind::UnexpectedEof => (FaultKind::Connection, "the connection was closed".to_owned()),
        _ => (FaultKind::Connection, error.to_string()),
    };
    Fault::unsent(kind, format!("{what}: {cause}."))
}

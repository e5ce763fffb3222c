//! A scriptable server that records what it is sent.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub trait Duplex: Read + Write + Send {}
impl<T: Read + Write + Send> Duplex for T {}

/// One accepted connection.
pub struct Peer {
    pub stream: Box<dyn Duplex>,
    pub tcp: TcpStream,
    /// Connections are counted from 0.
    pub number: usize,
    log: Arc<Mutex<Vec<(usize, String)>>>,
}

impl Peer {
    /// The next request as text, or none once the client has gone.
    pub fn request(&mut self) -> Option<String> {
        let mut text = String::new();
        while !text.ends_with("\r\n\r\n") {
            let mut byte = [0];
            self.stream.read_exact(&mut byte).ok()?;
            text.push(byte[0].into());
        }
        let length = text.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |digits| digits.parse().unwrap());
        (&mut self.stream).take(length).read_to_string(&mut text).ok()?;
        self.log.lock().unwrap().push((self.number, text.clone()));
        Some(text)
    }

    pub fn write(&mut self, text: &str) -> bool {
        self.stream.write_all(text.as_bytes()).and_then(|()| self.stream.flush()).is_ok()
    }

    pub fn wait_for_hang_up(&mut self) {
        let _ = self.stream.read_to_end(&mut Vec::new());
    }
}

pub fn ok(body: &str) -> String {
    answer(200, "", body)
}

pub fn redirect(status: u16, location: &str) -> String {
    answer(status, &format!("Location: {location}\r\n"), "moved")
}

pub fn answer(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}

pub struct Server {
    pub url: String,
    pub port: u16,
    log: Arc<Mutex<Vec<(usize, String)>>>,
}

impl Server {
    pub fn start(tls: Option<ServerConfig>, script: impl Fn(Peer) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = match tls {
            Some(_) => format!("https://localhost:{port}"),
            None => format!("http://127.0.0.1:{port}"),
        };
        let server = Self { url, port, log: Arc::default() };
        let (tls, script, log) = (tls.map(Arc::new), Arc::new(script), server.log.clone());
        thread::spawn(move || {
            for (number, tcp) in listener.incoming().flatten().enumerate() {
                let plain = tcp.try_clone().unwrap();
                let stream: Box<dyn Duplex> = match &tls {
                    Some(config) => {
                        let session = ServerConnection::new(config.clone()).unwrap();
                        Box::new(StreamOwned::new(session, plain))
                    }
                    None => Box::new(plain),
                };
                let (script, peer) =
                    (script.clone(), Peer { stream, tcp, number, log: log.clone() });
                thread::spawn(move || script(peer));
            }
        });
        server
    }

    /// Answers each request of each connection with `reply(request)`.
    pub fn replying(
        tls: Option<ServerConfig>,
        reply: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self::start(tls, move |mut peer| {
            while let Some(request) = peer.request() {
                peer.write(&reply(&request));
            }
        })
    }

    pub fn requests(&self) -> Vec<String> {
        self.log.lock().unwrap().iter().map(|(_, text)| text.clone()).collect()
    }

    /// The connection that each request came on.
    pub fn connections(&self) -> Vec<usize> {
        self.log.lock().unwrap().iter().map(|(number, _)| *number).collect()
    }
}

/// A port that refuses connections for as long as the returned sockets live.
pub fn refusing_port() -> (u16, impl Sized) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (holder.local_addr().unwrap().port(), (listener, holder))
}

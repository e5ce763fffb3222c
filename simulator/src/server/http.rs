//! HTTP/1.1 on the wire.

use std::io::{self, BufRead, ErrorKind, Read};

use crate::wire::{Request, Response, reason};

const MAX_HEAD: u64 = 1 << 20;
const MAX_BODY: u64 = 64 << 20;

fn malformed(problem: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem.to_string())
}

/// The next request, and whether the connection stays open after it. `None` once the client is gone.
pub fn read_request(input: &mut impl BufRead) -> io::Result<Option<(Request, bool)>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        // A TLS handshake sent to a plain port has no end of line to wait for.
        if head.is_empty() && input.fill_buf()?.first().is_some_and(|it| !it.is_ascii_alphabetic())
        {
            return Err(malformed("not HTTP"));
        }
        if input.take(MAX_HEAD - head.len() as u64).read_until(b'\n', &mut head)? == 0 {
            return if head.is_empty() { Ok(None) } else { Err(malformed("incomplete head")) };
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(malformed)?;
    let mut request =
        Request::new(parsed.method.unwrap_or_default(), parsed.path.unwrap_or_default());
    for header in parsed.headers.iter() {
        request = request.with_header(header.name, &String::from_utf8_lossy(header.value));
    }
    let mut body = Vec::new();
    if request.header("transfer-encoding").is_some() {
        read_chunks(input, &mut body)?;
    } else if let Some(length) = request.header("content-length") {
        read_exactly(input, length.parse().map_err(malformed)?, &mut body)?;
    }
    let closes = request.header("connection").is_some_and(|it| it.eq_ignore_ascii_case("close"));
    Ok(Some((Request { body, ..request }, parsed.version == Some(1) && !closes)))
}

fn read_exactly(input: &mut impl BufRead, length: u64, body: &mut Vec<u8>) -> io::Result<()> {
    if length > MAX_BODY - body.len() as u64 {
        return Err(malformed("body too large"));
    }
    match input.take(length).read_to_end(body)? as u64 == length {
        true => Ok(()),
        false => Err(ErrorKind::UnexpectedEof.into()),
    }
}

fn read_chunks(input: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        input.take(MAX_HEAD).read_until(b'\n', &mut line)?;
        let Ok(httparse::Status::Complete((_, length))) = httparse::parse_chunk_size(&line) else {
            return Err(malformed("bad chunk size"));
        };
        read_exactly(input, length, body)?;
        input.take(2).read_until(b'\n', &mut line)?;
        if length == 0 {
            return Ok(());
        }
    }
}

pub fn head(response: &Response, length: u64, keep_alive: bool) -> Vec<u8> {
    let mut head = format!("HTTP/1.1 {} {}\r\n", response.status, reason(response.status));
    for (name, value) in &response.headers {
        head += &format!("{name}: {value}\r\n");
    }
    if response.status != 101 {
        let connection = if keep_alive { "keep-alive" } else { "close" };
        head += &format!("Content-Length: {length}\r\nConnection: {connection}\r\n");
    }
    (head + "\r\n").into_bytes()
}

//! Writing without waiting. A thread does the writes, so a reader that is stuck holds up nothing else.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};

/// How far a reader may fall behind before text is dropped.
const MAX_QUEUED_BYTES: usize = 16 << 20;
/// How long the task's end waits for one write, and for all that are left.
const MAX_STALL: Duration = Duration::from_secs(2);
const MAX_DRAIN: Duration = Duration::from_secs(10);

type WriteFn = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// Its clones share one queue.
#[derive(Clone)]
pub struct BackgroundWriter(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Here until the first text starts the thread.
    write: Option<WriteFn>,
    queue: VecDeque<String>,
    /// With the text that is being written.
    unwritten_bytes: usize,
    has_dropped: bool,
    is_closed: bool,
    error: Option<String>,
}

impl BackgroundWriter {
    pub fn new(write: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static) -> Self {
        let state = State { write: Some(Box::new(write)), ..State::default() };
        Self(Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() }))
    }

    /// To stdout or stderr, past their locks, which a stuck write would hold for good.
    pub fn to_stream(stream: impl AsFd + Send + 'static) -> Self {
        Self::new(move |bytes| {
            write_all_blocking(&stream.as_fd().try_clone_to_owned()?.into(), bytes)
        })
    }

    pub fn is_broken(&self) -> bool {
        self.0.lock().error.is_some()
    }

    pub fn send(&self, text: String) {
        let mut state = self.0.lock();
        if state.unwritten_bytes > MAX_QUEUED_BYTES {
            state.has_dropped = true;
        } else {
            self.enqueue(&mut state, text);
        }
    }

    /// Sends `last` however full the queue is, and waits a bounded time for all to be written.
    /// The error says why some was not.
    pub fn close(&self, last: String) -> Result<(), String> {
        self.close_within(last, MAX_STALL)
    }

    fn close_within(&self, last: String, max_stall: Duration) -> Result<(), String> {
        let (began, mut state) = (Instant::now(), self.0.lock());
        self.enqueue(&mut state, last);
        state.is_closed = true;
        self.0.changed.notify_all();
        while state.unwritten_bytes > 0 && state.error.is_none() {
            let before = state.unwritten_bytes;
            let is_stalled =
                |state: &mut State| state.unwritten_bytes == before && state.error.is_none();
            let waited = self.0.changed.wait_timeout_while(state, max_stall, is_stalled);
            let (next, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            state = next;
            if wait.timed_out() || began.elapsed() > MAX_DRAIN {
                state.fail("it is not being read, or too slowly");
            }
        }
        match &state.error {
            Some(error) => Err(error.clone()),
            None if state.has_dropped => {
                Err("its reader fell behind, so lines were left out".to_owned())
            }
            None => Ok(()),
        }
    }

    fn enqueue(&self, state: &mut State, text: String) {
        if text.is_empty() || state.is_closed || state.error.is_some() {
            return;
        }
        state.unwritten_bytes += text.len();
        state.queue.push_back(text);
        self.0.changed.notify_all();
        if let Some(write) = state.write.take() {
            let shared = self.0.clone();
            if let Err(error) = thread::Builder::new().spawn(move || shared.drain(write)) {
                state.fail(error);
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn drain(&self, mut write: WriteFn) {
        while let Some(text) = self.next() {
            let written = write(text.as_bytes());
            let mut state = self.lock();
            state.unwritten_bytes -= text.len();
            if let Err(error) = written {
                state.fail(error);
            }
            self.changed.notify_all();
        }
    }

    fn next(&self) -> Option<String> {
        let is_idle = |state: &mut State| state.queue.is_empty() && !state.is_closed;
        let waited = self.changed.wait_while(self.lock(), is_idle);
        waited.unwrap_or_else(PoisonError::into_inner).queue.pop_front()
    }
}

impl State {
    fn fail(&mut self, why: impl ToString) {
        self.error.get_or_insert(why.to_string());
        self.queue.clear();
    }
}

/// Some CI runners hand out pipes that do not block.
fn write_all_blocking(mut file: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => bytes = bytes.get(count..).unwrap_or_default(),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                // The next write reports whatever is wrong.
                let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], None);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {

    use std::sync::mpsc;

    use super::*;

    /// A writer that writes nothing until the sender is dropped, and the lengths of what it then wrote.
    fn stuck() -> (BackgroundWriter, mpsc::Sender<()>, mpsc::Receiver<usize>) {
        let (release, released) = mpsc::channel();
        let (wrote, written) = mpsc::channel();
        let writer = BackgroundWriter::new(move |bytes| {
            let _ = released.recv();
            wrote.send(bytes.len()).map_err(io::Error::other)
        });
        (writer, release, written)
    }

    #[test]
    fn a_reader_that_falls_behind_loses_the_overflow_but_not_the_last_line() {
        let (writer, release, written) = stuck();
        writer.send("x".repeat(MAX_QUEUED_BYTES));
        writer.send("fits".to_owned());
        writer.send("too much".to_owned());
        drop(release);
        assert!(writer.close("end".to_owned()).unwrap_err().contains("fell behind"));
        assert_eq!(written.try_iter().collect::<Vec<_>>(), [MAX_QUEUED_BYTES, 4, 3]);
    }

    #[test]
    fn a_reader_that_is_stuck_is_given_up_on() {
        let (writer, _release, _written) = stuck();
        let closed = writer.close_within("end".to_owned(), Duration::ZERO);
        assert!(closed.unwrap_err().contains("not being read"));
    }

    #[test]
    fn a_failed_write_is_reported() {
        let writer = BackgroundWriter::new(|_| Err(io::Error::other("disk full")));
        writer.send("line".to_owned());
        assert_eq!(writer.close("end".to_owned()), Err("disk full".to_owned()));
        assert!(writer.is_broken());
    }

    #[test]
    fn with_nothing_to_write_no_thread_starts() {
        let (writer, _release, _written) = stuck();
        assert_eq!(writer.close(String::new()), Ok(()));
        assert!(writer.0.lock().write.is_some());
    }
}

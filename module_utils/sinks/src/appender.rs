//! Appending to a file that other tasks may be writing too.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Runs on a writer's thread, since even opening a FIFO or a network file can block.
pub struct Appender {
    path: PathBuf,
    file: Option<File>,
}

impl Appender {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), file: None }
    }

    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        self.append_with(|_| lines.to_vec())
    }

    /// `lines` gets the size of what comes before them, which no other task can change meanwhile.
    pub fn append_with(&mut self, lines: impl FnOnce(u64) -> Vec<u8>) -> io::Result<()> {
        let is_first = self.file.is_none();
        let file = match &mut self.file {
            Some(file) => file,
            unopened => {
                unopened.insert(File::options().append(true).create(true).open(&self.path)?)
            }
        };
        // Appends are whole on a local disk anyway. The lock is for NFS and FIFOs, where they allow one.
        let _ = file.lock();
        let size = file.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len());
        let needs_break = is_first && ends_mid_line(&self.path, size);
        let mut lines = lines(size + u64::from(needs_break));
        if needs_break && !lines.is_empty() {
            lines.insert(0, b'\n');
        }
        let written = file.write_all(&lines);
        let _ = file.unlock();
        written
    }
}

/// As a writer leaves it when the disk fills up.
fn ends_mid_line(path: &Path, size: u64) -> bool {
    let mut last = [b'\n'];
    size > 0
        && File::open(path).and_then(|file| file.read_at(&mut last, size - 1)).is_ok()
        && last != *b"\n"
}

//! Asking the person at the terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use bide_modules::process::env;
use bide_polling::Clock;
use bide_protocol::escape_ci_commands;
use bide_sinks::BackgroundWriter;
use bide_task::{Plan, Terminal};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use crate::screen::{Screen, plan};

const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

pub struct Console {
    /// Progress uses it too, so a prompt follows the lines before it.
    stderr: BackgroundWriter,
}

impl Console {
    /// None if nobody would answer. Some CI runners give a job a terminal.
    pub fn open(stderr: &BackgroundWriter) -> Option<Self> {
        let is_ci = env("CI").is_some_and(|value| !matches!(&*value, "" | "0" | "false"));
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal() && !is_ci;
        is_attended.then(|| Self { stderr: stderr.clone() })
    }
}

impl Terminal for Console {
    fn say(&self, text: &str) {
        self.stderr.send(format!("{text}\n"));
    }

    fn show(&self, it: &Plan) {
        self.say(&escape_ci_commands(&plan::draw(it, &Screen::of(&io::stderr())).join("\n")));
    }

    fn ask(&self, prompt: &str, is_secret: bool, clock: &dyn Clock) -> Option<String> {
        let before = tcgetattr(io::stdin()).ok()?;
        let mut during = before.clone();
        during.local_modes.set(LocalModes::ECHO, !is_secret);
        // What was typed before the question is no answer to it.
        tcsetattr(io::stdin(), OptionalActions::Flush, &during).ok()?;
        self.stderr.send(prompt.to_owned());
        let line = read_line(|| {
            // A shell turns the echo on again after Ctrl-Z.
            let is_hidden =
                !is_secret || tcsetattr(io::stdin(), OptionalActions::Now, &during).is_ok();
            is_hidden && !clock.interrupted()
        });
        // Half a password must not reach the shell.
        let _ = tcsetattr(io::stdin(), OptionalActions::Flush, &before);
        if is_secret || line.is_none() {
            self.say("");
        }
        line
    }
}

/// A read goes on after a signal, so it has a thread of its own.
fn read_line(may_go_on: impl Fn() -> bool) -> Option<String> {
    let (send, lines) = mpsc::channel();
    let read = move || {
        let mut line = String::new();
        let _ = send.send(io::stdin().read_line(&mut line).ok().map(|_| line));
    };
    thread::Builder::new().spawn(read).ok()?;
    loop {
        match lines.recv_timeout(INTERRUPT_CHECK) {
            Ok(line) => return Some(line?.strip_suffix('\n')?.to_owned()),
            Err(RecvTimeoutError::Timeout) if may_go_on() => {}
            Err(_) => return None,
        }
    }
}

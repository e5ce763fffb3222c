//! A run's output as one text, or the end of it.

use bide_controller::Error;
use bide_controller::api::{NodeJob, Run, RunKind, RunRef};

use super::fetcher::DetailsFetcher;
use super::subtree::Subtree;
use super::text::{Masked, undo_copy_escapes};
use crate::result::Detail;
use crate::session::Context;

const MAX_STDOUT: usize = 2 << 20;
/// Read ahead of what is kept, and dropped after masking: a download's start may split a secret.
const MARGIN: usize = 16 << 10;

/// The end of a run's output.
#[derive(Debug)]
pub struct Tail {
    pub text: Masked,
    pub is_whole: bool,
}

/// About the last `bytes` of the output.
pub fn read_tail(cx: Context<'_>, run: RunRef, bytes: usize) -> Result<Tail, Error> {
    let (text, is_whole) = download(cx, run, bytes + MARGIN)?;
    let text = Masked::new(&text, cx.events.secrets);
    let is_split = !is_whole && run.kind != RunKind::SystemJob;
    let excess = text.as_str().len().saturating_sub(bytes).max(if is_split { MARGIN } else { 0 });
    Ok(Tail { text: text.skip(excess), is_whole: is_whole && excess == 0 })
}

/// The end of the output, not yet masked, and whether that is all of it.
pub fn download(cx: Context<'_>, run: RunRef, bytes: usize) -> Result<(String, bool), Error> {
    if run.kind == RunKind::SystemJob {
        return read_system_job(cx, run);
    }
    let (text, is_whole) = cx.client.download_output(run, bytes)?;
    Ok((undo_copy_escapes(&text), is_whole))
}

/// A system job has its output in its detail, and past the controller's limit only in its events.
fn read_system_job(cx: Context<'_>, run: RunRef) -> Result<(String, bool), Error> {
    if let Some(text) = cx.client.run(run)?.inline_output() {
        return Ok((undo_copy_escapes(text), true));
    }
    let last = cx.client.last_output(run)?;
    let lines = last.iter().rev().map(|event| format!("{}\n", drop_cut_word(&event.stdout)));
    Ok((lines.collect(), false))
}

/// What an event has left of its text if the controller cut it, which lists do at 1024 characters.
pub fn cut_start(stdout: &str) -> Option<&str> {
    let start = stdout.trim_end_matches("\x1b[0m").strip_suffix('…')?;
    (start.chars().count() >= 1023).then_some(start)
}

/// The controller's cut may have split a secret, so the word that it fell in goes too.
pub fn drop_cut_word(stdout: &str) -> String {
    match cut_start(stdout) {
        Some(start) => {
            let words = start.trim_end_matches(|c: char| !c.is_whitespace());
            format!("{words}[cut by the controller]")
        }
        None => stdout.to_owned(),
    }
}

impl DetailsFetcher<'_> {
    pub(super) fn stdout_of_run(&mut self, run: &Run) -> Option<String> {
        if run.kind.events().is_none() {
            return Some(String::new());
        }
        let tail = self.tail(run)?;
        Some(self.text_of(run.id, &tail).to_owned())
    }

    /// Each job's output under a heading.
    pub(super) fn stdout_of_workflow(&mut self, subtree: &Subtree<'_>) -> String {
        let has_output = |job: &NodeJob| job.kind.events().is_some() && !job.status.is_queued();
        let jobs = subtree.jobs().filter(|(_, job)| has_output(job)).collect();
        let (mut read, mut tails) = (Vec::new(), Vec::new());
        for (path, job) in self.choose(&[Detail::Stdout], jobs) {
            let detail = self.detail(&[Detail::Stdout], job.reference());
            if let Some(tail) = detail.and_then(|detail| self.tail(&detail)) {
                read.push((path, job.reference()));
                tails.push(tail);
                share(&mut tails, MAX_STDOUT);
            }
        }
        let mut whole = String::new();
        for ((path, job), tail) in read.into_iter().zip(&tails) {
            let text = self.text_of(job.id, tail);
            let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            whole += &format!("==> {path} ({job}) <==\n{text}{end}");
        }
        whole
    }

    fn tail(&mut self, run: &Run) -> Option<Tail> {
        let read = |cx: Context<'_>| read_tail(cx, run.reference(), MAX_STDOUT);
        let tail = self.ask(Detail::Stdout, run.id, read)?;
        self.note_if_partial(Detail::Stdout, run);
        Some(tail)
    }

    fn text_of<'t>(&mut self, id: u64, tail: &'t Tail) -> &'t str {
        if !tail.is_whole {
            self.incomplete.note(
                Detail::Stdout,
                id,
                "The output is too long for a result; this is its end.",
            );
        }
        tail.text.as_str()
    }
}

/// Cuts the longest texts to one length, at which all fit in `room`.
fn share(tails: &mut [Tail], mut room: usize) {
    let mut tails: Vec<&mut Tail> = tails.iter_mut().collect();
    tails.sort_by_key(|tail| tail.text.as_str().len());
    let count = tails.len();
    for (done, tail) in tails.into_iter().enumerate() {
        let excess = tail.text.as_str().len().saturating_sub(room / (count - done));
        tail.text = std::mem::take(&mut tail.text).skip(excess);
        tail.is_whole &= excess == 0;
        room = room.saturating_sub(tail.text.as_str().len());
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_word_that_the_controller_cut_goes() {
        let start = "x ".repeat(510);
        assert_eq!(
            drop_cut_word(&format!("{start}hun…\x1b[0m")),
            format!("{start}[cut by the controller]")
        );
        assert_eq!(drop_cut_word("Loading…"), "Loading…");
    }
}

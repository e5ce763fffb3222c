//! Reading what Ansible said before it began a playbook.

use serde::Deserialize;

use super::session::Client;
use crate::api::{RunRef, or_default};
use crate::error::Error;

const START: &str = "playbook_on_start";
/// A verbose job prints a few dozen lines before it starts.
const MAX_LINES: usize = 200;

#[derive(Deserialize)]
struct Line {
    event: String,
    #[serde(default, deserialize_with = "or_default")]
    stdout: String,
}

impl Client<'_> {
    /// One text for each event. A long warning is spread over several.
    pub fn output_before_start(&self, run: RunRef) -> Result<Vec<String>, Error> {
        let list = run.below(run.kind.events().unwrap_or("events")).with("order_by", "counter");
        let list = list.with_any("event__in", ["verbose", "warning", "system_warning", START]);
        let lines = self.first_page::<Line>(&list, MAX_LINES)?.results.into_iter();
        Ok(lines.take_while(|line| line.event != START).map(|line| line.stdout).collect())
    }
}

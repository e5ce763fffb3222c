//! A task's failures and warnings as the workflow commands of GitHub Actions.

use bide_protocol::{Secrets, escape_ci_commands};
use bide_task::{Report, and_more};

use super::content::Content;

/// Lines for stdout. GitHub shows the first ten of each level, so the task's own error comes first.
pub fn annotations(report: &Report, secrets: &Secrets) -> String {
    let content = Content::new(report, None, secrets);
    let result = &content.result;
    // The message of a run that failed repeats its first failure.
    let is_explained = result.run.outcome == result.outcome
        && content.failures.iter().any(|failure| !failure.handled);
    let error = result.msg.iter().filter(|_| result.failed && !is_explained);
    let mut lines: Vec<String> = error.map(|msg| command("error", msg)).collect();

    let level = if result.failed { "error" } else { "warning" };
    for failure in &content.failures {
        let mut message = vec![failure.summary.as_str()];
        message.extend(failure.beyond_summary());
        message.push(&failure.ui_url);
        lines.push(command(level, &message.join("\n")));
    }
    if result.failures_omitted > 0 {
        lines.push(command(level, &and_more(result.failures_omitted)));
    }
    lines.extend(content.warnings.iter().map(|text| command("warning", text)));
    lines.concat()
}

fn command(level: &str, message: &str) -> String {
    let mut line = format!("::{level}::");
    for c in escape_ci_commands(message).chars() {
        match c {
            '%' => line += "%25",
            '\n' => line += "%0A",
            // act, and the runners built on it, would take a later `::` for the start of the message.
            ':' if line.ends_with(':') => line += r"\:",
            c => line.push(c),
        }
    }
    line + "\n"
}

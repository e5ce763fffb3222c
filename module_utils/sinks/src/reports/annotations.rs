//! A task's failures and warnings as the workflow commands of GitHub Actions.

use bide_protocol::{Secrets, escape_ci_commands};
use bide_task::{Report, and_more};

use super::content::Content;

/// Lines for stdout. GitHub shows the first ten of each level, so the task's own error comes first.
pub fn annotations(report: &Report, secrets: &Secrets) -> String {
    let content = Content::new(report, None, secrets);
    let result = &content.result;
    let title = content.name.as_deref().unwrap_or("bide");
    // The message of a run that failed repeats its first failure.
    let is_explained = result.run.outcome == result.outcome
        && content.failures.iter().any(|failure| !failure.handled);
    let error = result.msg.iter().filter(|_| result.failed && !is_explained);
    let mut lines: Vec<String> = error.map(|msg| command("error", title, msg)).collect();

    let level = if result.failed { "error" } else { "warning" };
    for failure in &content.failures {
        let mut message = vec![failure.summary.as_str()];
        message.extend(failure.beyond_summary());
        message.push(&failure.ui_url);
        lines.push(command(level, title, &message.join("\n")));
    }
    if result.failures_omitted > 0 {
        lines.push(command(level, title, &and_more(result.failures_omitted)));
    }
    lines.extend(content.warnings.iter().map(|text| command("warning", title, text)));
    lines.concat()
}

fn command(level: &str, title: &str, message: &str) -> String {
    let escape = |text| escape_ci_commands(text).replace('%', "%25").replace('\n', "%0A");
    let title = escape(title).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} title={title}::{}\n", escape(message))
}

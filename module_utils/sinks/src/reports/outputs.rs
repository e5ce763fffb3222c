//! `outputs_file`: `key=value` lines for `GITHUB_OUTPUT` and GitLab's dotenv report.

use bide_protocol::escape_unprintable;

use super::content::Content;

/// Every key is always there, so that none keeps the value of an earlier task.
pub fn render(content: &Content) -> String {
    let run = &content.result.run;
    let id = if run.id == 0 { String::new() } else { run.id.to_string() };
    // A controller can send any text as a status.
    let status = run.status.as_deref().unwrap_or_default();
    let status = status.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    // GitLab would expand `$NAME`, and an apostrophe would end the quotes that a script puts around the value.
    let artifacts = escape_unprintable(&content.artifacts.to_string())
        .replace('$', r"\u0024")
        .replace('\'', r"\u0027");
    format!(
        "id={id}\noutcome={}\nstatus={status}\nui_url={}\nartifacts={artifacts}\n",
        content.outcome, run.ui_url
    )
}

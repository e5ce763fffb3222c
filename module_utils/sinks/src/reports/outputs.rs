//! `outputs_file`: `key=value` lines for `GITHUB_OUTPUT` and GitLab's dotenv report.

use bide_json::Json;
use bide_protocol::escape_unprintable;
use bide_task::{HostLists, Names, Report};

/// Every key is always there, so that none keeps the value of an earlier task. Only the artifacts and hosts are `exact`.
pub fn render(report: &Report, exact: &Report) -> String {
    let run = report.run.as_ref();
    let id =
        run.map(|run| run.id).or(report.id.flatten()).map(|id| id.to_string()).unwrap_or_default();
    let ui_url = run.map(|run| run.ui_url.as_str()).unwrap_or_default();
    let artifacts = Json::of(&exact.details.as_ref().map(|details| &details.artifacts));
    // A controller can send any text as a status.
    let status = run.map(|run| run.status.to_string()).unwrap_or_default();
    let status = status.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    // GitLab would expand `$NAME`, and an apostrophe would end the quotes that a script puts around the value.
    let quotable = |json: Json| {
        escape_unprintable(&json.to_string()).replace('$', r"\u0024").replace('\'', r"\u0027")
    };
    let lists = exact.details.as_ref().and_then(|details| details.host_lists.as_ref());
    let mut text = format!(
        "id={id}\noutcome={}\nstatus={status}\nui_url={ui_url}\nartifacts={}\nhost_lists={}\n",
        report.outcome,
        quotable(artifacts),
        quotable(Json::of(&lists))
    );
    for (key, hosts) in lists.unwrap_or(&HostLists::default()).by_key() {
        text += &format!("hosts_{key}={}\n", hosts.and_then(as_limit).unwrap_or_default());
    }
    text
}

/// None if a name would mean more than itself to Ansible or to a shell. A launch refuses the empty text in its place.
fn as_limit(hosts: &Names) -> Option<String> {
    let is_plain = |host: &String| host.chars().all(|c| c.is_alphanumeric() || "._-:".contains(c));
    hosts.iter().all(is_plain).then(|| Vec::from_iter(hosts.iter().map(String::as_str)).join(","))
}

//! The result of `approval_list`, for a person.

use bide_protocol::Secrets;
use bide_task::{Report, duration};
use chrono::DateTime;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::table::{self, Column};
use super::{Screen, view};

#[derive(Default, Deserialize)]
struct Inbox {
    approvals: Vec<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    id: u64,
    name: String,
    description: Option<String>,
    workflow_name: Option<String>,
    launched_by: Option<String>,
    requested_at: Option<String>,
    expires_at: Option<String>,
    elapsed: f64,
    required_votes: Option<u64>,
    votes: Option<Vec<Vote>>,
    can_decide: Option<bool>,
    extra_vars: Option<Map<String, Value>>,
    next_nodes: Option<Vec<NextNode>>,
    ui_url: String,
}

#[derive(Deserialize)]
struct Vote {
    user: Option<String>,
    comment: Option<String>,
}

#[derive(Deserialize)]
struct NextNode {
    name: Option<String>,
}

impl Approval {
    /// By the controller's clock, which may differ from ours.
    fn expiry(&self) -> String {
        let time = |text: &Option<String>| DateTime::parse_from_rfc3339(text.as_ref()?).ok();
        let span = time(&self.expires_at).zip(time(&self.requested_at));
        match span.map(|(end, start)| (end - start).as_seconds_f64() - self.elapsed) {
            Some(left) if left > 0.0 => format!("in {}", duration(left)),
            Some(_) => "overdue".to_owned(),
            None => self.expires_at.clone().unwrap_or_else(|| "never".to_owned()),
        }
    }

    fn tally(&self) -> String {
        let known = |count: Option<u64>| count.map_or_else(|| "?".to_owned(), |it| it.to_string());
        let votes = self.votes.as_ref().map(|votes| votes.len() as u64);
        format!("{}/{}", known(votes), known(self.required_votes))
    }

    /// Nothing is cut here, since a decision may rest on it.
    fn details(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.description.clone().filter(|text| !text.is_empty()));
        let name = |node: &NextNode| node.name.clone().unwrap_or("a deleted template".to_owned());
        lines.push(match self.next_nodes.as_deref() {
            None => "Starts: unknown to this user".to_owned(),
            Some([]) => "Starts: nothing".to_owned(),
            Some(nodes) => format!("Starts: {}", Vec::from_iter(nodes.iter().map(name)).join(", ")),
        });
        lines.push(match &self.extra_vars {
            None => "Variables: unknown".to_owned(),
            Some(variables) if variables.is_empty() => "Variables: none".to_owned(),
            Some(_) => "Variables:".to_owned(),
        });
        for (key, value) in self.extra_vars.iter().flatten() {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            lines.push(format!("  {key}: {text}"));
        }
        for Vote { user, comment } in self.votes.iter().flatten() {
            let comment = comment.iter().filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
            let user = user.as_deref().unwrap_or("a deleted user");
            lines.push(format!("Approved by {user}{}", String::from_iter(comment)));
        }
        lines.push(self.ui_url.clone());
        lines
    }
}

pub fn draw(report: &Report, secrets: &Secrets, has_details: bool, screen: &Screen) -> String {
    let Inbox { approvals } = view::of(report.to_json(), secrets);
    if approvals.is_empty() {
        return "No approval waits for this user.\n".to_owned();
    }
    let column =
        |title, cell: fn(&Approval) -> String| Column::new(title, approvals.iter().map(cell));
    let mut columns = vec![
        column("ID", |it| it.id.to_string()),
        column("WORKFLOW", |it| it.workflow_name.clone().unwrap_or_default()).of_names(),
        column("GATE", |it| it.name.clone()).of_names(),
        column("LAUNCHER", |it| it.launched_by.clone().unwrap_or_default()).of_names().dropped(2),
        column("AGE", |it| duration(it.elapsed)).dropped(3),
        column("EXPIRES", Approval::expiry).dropped(4),
        column("VOTES", Approval::tally).dropped(1),
    ];
    if approvals.iter().any(|approval| approval.can_decide != Some(true)) {
        let answer =
            |it: &Approval| it.can_decide.map_or("?", |can| if can { "yes" } else { "no" });
        columns.push(Column::new("YOURS", approvals.iter().map(|it| answer(it).into())).dropped(5));
    }
    let mut lines = table::draw(columns, screen).into_iter();
    let mut text = lines.next().unwrap_or_default() + "\n";
    for (line, approval) in lines.zip(&approvals) {
        text += &format!("{line}\n");
        if has_details {
            text.extend(approval.details().iter().map(|line| format!("  {line}\n")));
        }
    }
    text
}

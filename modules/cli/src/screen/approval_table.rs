//! The result of `approval_list`, for a person.

use bide_controller::api::{Vote, parse_time};
use bide_task::{PendingApproval, duration};

use super::state::text_of;
use super::table::{self, Column};
use super::{Screen, plan};

/// By the controller's clock, which may differ from ours.
fn expiry(entry: &PendingApproval) -> String {
    let time = |text: &Option<String>| parse_time(text.as_ref()?);
    let span = time(&entry.approval.expires_at).zip(time(&entry.approval.requested_at));
    match span.map(|(end, start)| (end - start).as_seconds_f64() - entry.elapsed) {
        Some(left) if left > 0.0 => format!("in {}", duration(left)),
        Some(_) => "overdue".to_owned(),
        None => entry.approval.expires_at.clone().unwrap_or_else(|| "never".to_owned()),
    }
}

fn tally(entry: &PendingApproval) -> String {
    let known = |count: Option<u64>| count.map_or_else(|| "?".to_owned(), |it| it.to_string());
    let votes = entry.approval.votes.as_ref().map(|votes| votes.len() as u64);
    format!("{}/{}", known(votes), known(entry.approval.required_votes))
}

/// Nothing is cut here, since a decision may rest on it.
fn details(entry: &PendingApproval, screen: &Screen) -> Vec<String> {
    let texts = entry.approval.description.iter().chain(&entry.approval.context_message);
    let mut lines = Vec::from_iter(texts.filter(|text| !text.is_empty()).cloned());
    lines.push(match entry.next_nodes.as_deref() {
        None => "Starts: unknown to this user".to_owned(),
        Some([]) => "Starts: nothing".to_owned(),
        Some(nodes) => {
            let names =
                nodes.iter().map(|node| node.name.as_deref().unwrap_or("a deleted template"));
            format!("Starts: {}", Vec::from_iter(names).join(", "))
        }
    });
    lines.extend(entry.plan.iter().flat_map(|it| plan::draw(it, screen)));
    if let Some(artifacts) = entry.artifacts.as_ref().filter(|it| !it.is_empty()) {
        lines.push("Artifacts so far:".to_owned());
        lines.extend(artifacts.iter().map(|(key, value)| format!("  {key}: {}", text_of(value))));
    }
    lines.push(match &entry.extra_vars {
        None => "Variables: unknown".to_owned(),
        Some(variables) if variables.is_empty() => "Variables: none".to_owned(),
        Some(_) => "Variables:".to_owned(),
    });
    for (key, value) in entry.extra_vars.iter().flat_map(|it| it.iter()) {
        lines.push(format!("  {key}: {}", text_of(value)));
    }
    for Vote { user, comment, .. } in entry.approval.votes.iter().flatten() {
        let comment = comment.iter().filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
        let user = user.as_deref().unwrap_or("a deleted user");
        lines.push(format!("Approved by {user}{}", String::from_iter(comment)));
    }
    lines.push(entry.approval.ui_url.clone());
    lines
}

pub fn draw(approvals: &[PendingApproval], has_details: bool, screen: &Screen) -> String {
    if approvals.is_empty() {
        return "No approval waits for this user.\n".to_owned();
    }
    let column = |title, cell: fn(&PendingApproval) -> String| {
        Column::new(title, approvals.iter().map(cell))
    };
    let mut columns = vec![
        column("ID", |it| it.approval.id.to_string()),
        column("WORKFLOW", |it| it.approval.workflow_name.clone().unwrap_or_default()).of_names(),
        column("GATE", |it| it.approval.name.clone()).of_names(),
        column("INVENTORY", |it| it.inventory.clone().unwrap_or_default()).of_names().dropped(6),
        column("LIMIT", |it| it.limit.clone().unwrap_or_default()).of_names().dropped(7),
        column("LAUNCHER", |it| it.approval.launched_by.clone().unwrap_or_default())
            .of_names()
            .dropped(2),
        column("AGE", |it| duration(it.elapsed)).dropped(3),
        column("EXPIRES", expiry).dropped(4),
        column("VOTES", tally).dropped(1),
    ];
    if approvals.iter().any(|approval| approval.can_decide != Some(true)) {
        let answer =
            |it: &PendingApproval| it.can_decide.map_or("?", |can| if can { "yes" } else { "no" });
        columns.push(Column::new("YOURS", approvals.iter().map(|it| answer(it).into())).dropped(5));
    }
    let mut lines = table::draw(columns, screen).into_iter();
    let mut text = lines.next().unwrap_or_default() + "\n";
    for (line, approval) in lines.zip(approvals) {
        text += &format!("{line}\n");
        if has_details {
            text.extend(details(approval, screen).iter().map(|line| format!("  {line}\n")));
        }
    }
    text
}

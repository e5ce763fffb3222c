//! The result of `bide templates`, for a person.

use bide_controller::api::parse_time;
use bide_protocol::to_text;
use bide_task::{PromptView, QuestionView, RunView, TemplateForm, TemplateView};
use serde_json::Value;

use super::table::{self, Column};
use super::{BOLD, GREEN, PLAIN, RED, Screen};

pub fn list(all: &[TemplateView], denied: usize, screen: &Screen) -> String {
    let column = |title, cell: fn(&TemplateView) -> Option<String>| {
        Column::new(title, all.iter().map(|template| cell(template).unwrap_or_default()))
    };
    let outcome = |template: &TemplateView| match template.last_run.as_ref().map(|run| run.outcome)
    {
        Some(outcome) => (if outcome.is_success() { GREEN } else { RED }, outcome.to_string()),
        None => (PLAIN, String::new()),
    };
    let columns = vec![
        column("ID", |it| Some(it.id.to_string())).dropped(4),
        column("TYPE", |it| Some(it.kind.to_string())),
        column("NAME", |it| Some(it.name.clone())).of_names(),
        column("ORGANIZATION", |it| it.organization.clone()).of_names().dropped(3),
        Column::styled("LAST OUTCOME", all.iter().map(outcome)),
        column("RUN", |it| Some(it.last_run.as_ref()?.id.to_string())).dropped(2),
        column("ENDED (UTC)", |it| end(it.last_run.as_ref()?)).dropped(1),
    ];
    let mut lines = if all.is_empty() {
        vec!["This user may launch nothing.".to_owned()]
    } else {
        let hint = "For what one takes, run: bide templates NAME".to_owned();
        [table::draw(columns, screen), vec![String::new(), hint]].concat()
    };
    if denied > 0 {
        lines.push(format!(
            "Not listed: {denied} that it may see but not start. That takes the Execute or Update role, and a token that may write."
        ));
    }
    lines.join("\n") + "\n"
}

pub fn form(form: &TemplateForm, screen: &Screen) -> String {
    let TemplateView { id, kind, name, organization, description, can_launch, last_run } =
        &form.template;
    let owner =
        organization.as_ref().map(|name| format!(", organization {name}")).unwrap_or_default();
    let mut head = vec![format!("{} ({} {id}{owner})", screen.paint(BOLD, name), kind.resource())];
    head.extend(description.clone().filter(|text| !text.is_empty()));
    head.extend(last_run.iter().map(|run| format!("Last run: {}. {}", run.outcome, run.ui_url)));
    let survey = match &form.survey {
        Some(questions) => survey(questions, screen),
        None => vec!["The controller does not show whether it has a survey.".to_owned()],
    };
    let passwords =
        form.passwords.first().map(|_| format!("Passwords: {}", form.passwords.join(", ")));
    let opening = match can_launch {
        Some(false) => {
            "The controller says that this user cannot launch it now. The command would be:"
        }
        _ => "To launch it:",
    };
    let command = vec![opening.to_owned(), format!("  {}", form.command)];
    let mut sections =
        vec![head, prompts(&form.prompts, screen), survey, Vec::from_iter(passwords), command];
    sections.retain(|lines| !lines.is_empty());
    Vec::from_iter(sections.iter().map(|lines| lines.join("\n") + "\n")).join("\n")
}

fn prompts(all: &[PromptView], screen: &Screen) -> Vec<String> {
    let flag = |prompt: &PromptView| format!("--{}", prompt.option.replace('_', "-"));
    let default = |prompt: &PromptView| match &prompt.default {
        _ if prompt.required => "(required)".to_owned(),
        default => default.clone().unwrap_or_default(),
    };
    let columns = vec![
        Column::new("PROMPT", all.iter().map(flag)),
        Column::new("DEFAULT", all.iter().map(default)).of_names(),
    ];
    if all.is_empty() { Vec::new() } else { table::draw(columns, screen) }
}

fn survey(all: &[QuestionView], screen: &Screen) -> Vec<String> {
    let column =
        |title, cell: fn(&QuestionView) -> String| Column::new(title, all.iter().map(cell));
    let columns = vec![
        column("VARIABLE", |it| it.variable.clone()),
        column("REQUIRED", |it| if it.required { "yes" } else { "no" }.to_owned()),
        column("TAKES", takes).of_names(),
        column("DEFAULT", |it| text(&it.default)).of_names(),
        column("QUESTION", |it| it.question.clone()).of_names().dropped(1),
    ];
    if all.is_empty() { Vec::new() } else { table::draw(columns, screen) }
}

fn takes(QuestionView { kind, choices, min, max, .. }: &QuestionView) -> String {
    let choices = text(&choices.as_slice().into());
    let kind = kind.unwrap_or("any value");
    let unit = if matches!(kind, "integer" | "float") { "" } else { " characters" };
    match (kind, min, max) {
        ("multiplechoice", ..) => format!("one of {choices}"),
        ("multiselect", ..) => format!("any of {choices}"),
        (_, Some(min), Some(max)) => format!("{kind}, {min} to {max}{unit}"),
        (_, Some(min), None) => format!("{kind}, at least {min}{unit}"),
        (_, None, Some(max)) => format!("{kind}, at most {max}{unit}"),
        (_, None, None) => kind.to_owned(),
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) => Vec::from_iter(items.iter().map(to_text)).join(", "),
        one => to_text(one),
    }
}

fn end(run: &RunView) -> Option<String> {
    Some(parse_time(run.finished_at.as_deref()?)?.to_utc().format("%Y-%m-%d %H:%M").to_string())
}

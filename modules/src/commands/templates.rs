use bide_protocol::{Params, Spec, opt, printable};
use bide_task::{
    Answer, Launchable, LaunchableName, Outcome, QuestionView, Task, TemplateForm, Verdict,
    describe_template, filled, list_templates,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::Command;
use crate::module::{Module, Work};
use crate::options::CONNECTION;

pub static COMMAND: Command =
    Command { name: SPEC.name, module: Module { spec: &SPEC, work: Work::OnController(run) } };

static SPEC: Spec = Spec {
    name: "templates",
    summary: "List what this user may launch, or show what one template takes",
    description: &[
        "Lists job templates, workflows, projects and inventories, each with the outcome of its last run that has \
         ended. With a name, it shows the prompts, the survey and a command line that would launch it.",
    ],
    options: &[
        opt!(Args.name, "The one to show, by its name, its id or C(NAME++ORGANIZATION).").links(&[
            "job_templates",
            "workflow_job_templates",
            "projects",
        ]),
        opt!(Args.r#type, "Only this kind."),
        opt!(Args.organization, "Only those of this organization."),
    ],
    groups: &[&CONNECTION],
    rules: &[],
    check_mode: "Reads as usual.",
    examples: "",
    returns: &[],
    positional: &[&[], &["name"]],
    drawing: &[],
    tower_alias: false,
};

#[derive(Deserialize)]
struct Args {
    name: Option<String>,
    r#type: Option<Launchable>,
    organization: Option<String>,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { name, r#type, organization } = params.get()?;
    let Some(name) = name else { return list_templates(task, r#type, filled(&organization)) };
    let name = LaunchableName { name, r#type, organization };
    let mut form = describe_template(task.cx, &name)?;
    form.command = command_line(name, &form);
    task.report.answer = Some(Answer::Template { template: Box::new(form) });
    Ok(Outcome::Successful)
}

/// It names the template as the user did, since that was enough to find it.
fn command_line(
    LaunchableName { name, r#type, organization }: LaunchableName,
    form: &TemplateForm,
) -> String {
    let flag = if name.starts_with('-') { "--name=" } else { "" };
    let mut words = vec![format!("bide launch {flag}{}", quoted(&name))];
    words.extend(r#type.map(|kind| format!("--type {kind}")));
    words.extend(filled(&organization).map(|name| format!("--organization={}", quoted(name))));
    let prompts = form.prompts.iter().filter(|prompt| prompt.required);
    words.extend(
        prompts.map(|prompt| format!("--{} \"{}\"", prompt.option, from_shell(prompt.option))),
    );
    let required = form.survey.iter().flatten().filter(|question| question.required);
    let answers = Vec::from_iter(required.map(answer));
    let needs_file = answers.contains(&None);
    words.extend(answers.into_iter().flatten().map(|answer| format!("-e {answer}")));
    words.extend(needs_file.then(|| "-e @answers.yml".to_owned()));
    if !form.passwords.is_empty() {
        words.push("--credential-passwords-file passwords.yml".to_owned());
    }
    words.join(" ")
}

/// The value of `-e`. None for an answer that must come from a file.
fn answer(QuestionView { variable, default, is_secret, .. }: &QuestionView) -> Option<String> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_name =
        variable.chars().all(is_name) && variable.starts_with(|c: char| !c.is_ascii_digit());
    match default {
        Value::Null => {
            (is_name && !is_secret).then(|| format!("\"{variable}='{}'\"", from_shell(variable)))
        }
        Value::String(text) if is_name && quoted(text) == *text => {
            Some(format!("{variable}={text}"))
        }
        default => {
            let json = json!({ variable: default }).to_string();
            (printable(&json) == json).then(|| quoted(&json))
        }
    }
}

/// A line that is pasted as it is must not launch with a placeholder. This one stops the shell until it is set.
fn from_shell(variable: &str) -> String {
    // Lower case keeps it apart from USER, HOME and the like.
    format!("${{{}:?}}", variable.to_lowercase())
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.:/@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

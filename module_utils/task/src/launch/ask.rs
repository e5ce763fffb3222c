//! Asking a person for the required answers and passwords that a launch lacks, and whether to go on.

use bide_controller::api::{Object, Question, TemplateKind};
use bide_protocol::{Params, message, to_text};
use serde_json::Value;

use super::config::register_secrets;
use super::error::LaunchError;
use super::key::VARIABLE;
use super::start::fail;
use super::template::TemplateLaunch;
use crate::result::{Redact, Report};
use crate::session::{Context, Options, Task, Terminal};
use crate::verdict::{Outcome, TaskError, Verdict};

/// Adds the answers to `params`. Without a terminal it does nothing, and the launch says what it lacks.
pub fn ask_for_missing(
    task: &mut Task<'_>,
    kind: TemplateKind,
    template: &Object,
    params: &mut Params,
) -> Result<(), TaskError> {
    // An answer would be of no use to a user who may not launch.
    let Some(terminal) = task.terminal.filter(|_| !template.is_start_denied()) else {
        return Ok(());
    };
    let (cx, mut launch): (_, TemplateLaunch) = (task.cx, params.get()?);
    let read =
        cx.client.launch_config(kind, template).map_err(LaunchError::from).and_then(|config| {
            register_secrets(cx, &config, &launch.extra_vars);
            Ok((launch.passwords_needed(cx, &config)?, config))
        });
    let (passwords, config) = read.map_err(|error| fail(task, error))?;
    for question in config.questions.iter().filter(|question| question.required) {
        let is_key = question.variable == VARIABLE && launch.idempotency_key.is_some();
        if !is_key && !launch.extra_vars.contains_key(&question.variable) {
            launch
                .extra_vars
                .insert(question.variable.clone(), answer(cx, terminal, question)?.into());
            params.set("extra_vars", launch.extra_vars.to_string().into());
        }
    }
    let given = &mut launch.credential_passwords.0;
    for name in passwords {
        while !given.contains_key(&name) {
            let typed = ask(cx, terminal, &format!("{name}:"), true)?;
            given.extend((!typed.is_empty()).then(|| (name.clone(), typed.into())));
            params.set("credential_passwords", given.clone().into());
        }
    }
    Ok(())
}

/// Runs `launch` in check mode, shows its plan, and fails unless the answer is yes.
pub fn confirm(
    task: &mut Task<'_>,
    terminal: &dyn Terminal,
    launch: impl FnOnce(&mut Task<'_>) -> Verdict,
) -> Result<(), TaskError> {
    let (cx, options) = (task.cx, &Options { check_mode: true, ..task.options.clone() });
    launch(&mut Task { options, report: task.report, ..*task })?;
    let checked: Report = std::mem::take(task.report).for_screen(cx.secrets());
    checked.plan.iter().for_each(|plan| terminal.show(plan));
    let question = message!("{} Go on? [y/N]", checked.msg.unwrap_or_default());
    if !matches!(&*ask(cx, terminal, &question.text(), false)?.to_lowercase(), "y" | "yes") {
        return Err(TaskError::new(
            Outcome::Refused,
            "It was not confirmed. Nothing was launched.",
        ));
    }
    cx.events.forget_findings();
    Ok(())
}

/// Asks until the answer is one that the question takes.
fn answer(
    cx: Context<'_>,
    terminal: &dyn Terminal,
    question: &Question,
) -> Result<Value, TaskError> {
    let default = question.default_answer();
    loop {
        let typed = ask(cx, terminal, &prompt(question, default.as_ref()), question.is_secret())?;
        let answer = match (typed.as_str(), &default) {
            ("", Some(default)) => return Ok(default.clone()),
            ("", None) => {
                terminal.say("An answer is required.");
                continue;
            }
            (one, _) if !question.takes_list() || question.offers(&one.into()) => one.into(),
            (several, _) => Value::from_iter(several.split(',').map(str::trim)),
        };
        let answer = question.convert(&answer).unwrap_or(answer);
        match question.fault(&answer) {
            Some(fault) => terminal.say(&cx.secrets().clean(&format!("{fault}."))),
            None => return Ok(answer),
        }
    }
}

/// As in "Where to? (dev, prod) [dev]:".
fn prompt(question: &Question, default: Option<&Value>) -> String {
    let list = |values: &[Value]| Vec::from_iter(values.iter().map(to_text)).join(", ");
    let choices = match question.choices().as_slice() {
        [] => String::new(),
        all if question.takes_list() => format!(" (any of {}, with commas)", list(all)),
        all => format!(" ({})", list(all)),
    };
    let default = match default {
        None => String::new(),
        Some(_) if question.is_secret() => " [the stored password]".to_owned(),
        Some(Value::Array(all)) => format!(" [{}]", list(all)),
        Some(one) => format!(" [{}]", to_text(one)),
    };
    let text = format!("{}{choices}{default}", question.text().trim_end());
    if text.ends_with(['?', ':']) { text } else { text + ":" }
}

fn ask(
    cx: Context<'_>,
    terminal: &dyn Terminal,
    prompt: &str,
    is_secret: bool,
) -> Result<String, TaskError> {
    let (prompt, mut typed) = (cx.secrets().clean(prompt) + " ", None);
    cx.clock.stopped_during(&mut || typed = terminal.ask(&prompt, is_secret, cx.clock));
    let typed = typed.ok_or_else(|| {
        TaskError::new(Outcome::Interrupted, message!("No answer was given. Nothing was launched."))
    })?;
    if !is_secret {
        return Ok(typed.trim().to_owned());
    }
    cx.secrets().add(&typed);
    Ok(typed)
}

//! Holding launch values against a template's form. The controller takes what a job template does not
//! prompt for, drops it and launches anyway, so this is the only guard.

use std::collections::HashSet;

use bide_controller::api::{LaunchBody, LaunchConfig, Prompt, TemplateKind};
use bide_controller::variables::{ENCRYPTED, is_blank, same};
use bide_json::Dict;
use bide_protocol::{Message, message};
use serde_json::Value;

use super::ignored::Ignored;
use super::values::Values;

#[derive(Debug, Default)]
pub(super) struct Checked {
    /// What to send.
    pub body: LaunchBody,
    /// Values that the run would go without.
    pub ignored: Vec<Ignored>,
    /// Survey answers that break their question's rules.
    pub wrong: Vec<Ignored>,
    /// What no launch may go on with, though the controller would let it.
    pub faults: Vec<Message>,
}

/// `option` gives the user's name for a field of the API.
pub(super) fn check(
    config: &LaunchConfig,
    kind: TemplateKind,
    values: &Values,
    option: impl Fn(&'static str) -> &'static str,
) -> Checked {
    let mut checked = Checked::default();
    for (prompt, value) in values.filled() {
        if config.asks(prompt) {
            checked.body.set(prompt, value);
        } else if !config.is_own(prompt, &value) {
            checked
                .ignored
                .push(Ignored::new(prompt.field, not_prompted(kind, option(prompt.field))));
        }
    }
    checked.add_variables(config, kind, &values.extra_vars, option(Prompt::VARIABLES.field));
    checked
}

/// `values` without those that the run would go without.
pub(super) fn effective(values: Values, ignored: &[Ignored]) -> Values {
    let ignored: HashSet<&String> = ignored.iter().flat_map(|one| &one.fields).collect();
    let is_kept = |field: &String| !ignored.contains(field);
    let given = values.filled().into_iter().map(|(prompt, value)| (prompt.field.to_owned(), value));
    let kept: Value = given.filter(|(field, _)| is_kept(field)).collect();
    let mut extra_vars = values.extra_vars;
    extra_vars.retain(|name, _| is_kept(&variable_field(name)));
    Values { extra_vars, ..serde_json::from_value(kept).unwrap_or_default() }
}

fn variable_field(name: &str) -> String {
    format!("{}.{name}", Prompt::VARIABLES.field)
}

/// The required questions that have no answer. A default does not count as one.
pub(super) fn unanswered(
    config: &LaunchConfig,
    is_answered: impl Fn(&str) -> bool,
) -> Vec<Message> {
    let open = config.questions.iter().filter(|one| one.required && !is_answered(&one.variable));
    open.map(|question| question.unanswered().into()).collect()
}

fn not_prompted(kind: TemplateKind, option: &str) -> Message {
    let template = kind.resource();
    message!(
        "The field {} was specified but the {} does not allow for it to be overridden",
        Message::option(option, option),
        template
    )
}

impl Checked {
    fn add_variables(
        &mut self,
        config: &LaunchConfig,
        kind: TemplateKind,
        given: &Dict,
        option: &str,
    ) {
        let own = config.own_variables().unwrap_or_default();
        let (mut taken, mut unknown) = (Dict::default(), Vec::new());
        for (name, value) in given.iter() {
            if let Some(question) = config.question(name) {
                let value = &value.to_value();
                self.wrong.extend(
                    question.fault(value).map(|fault| Ignored::new(variable_field(name), fault)),
                );
                let has_default = !is_blank(&question.default) || own.contains_key(name);
                if question.required && question.is_placeholder(value) && !has_default {
                    self.faults.push(message!(
                        "{} has no default for {} to stand for: give the password",
                        question.title(),
                        ENCRYPTED
                    ));
                }
            }
            if config.takes_variable(name) {
                taken.insert(name.clone(), value.clone());
            } else if !own.get(name).is_some_and(|own| same(own, value)) {
                unknown.push(name.as_str());
            }
        }
        self.body.add_variables(taken);
        let asked: Vec<_> = config.questions.iter().map(|one| one.variable.as_str()).collect();
        let reason = match (unknown.is_empty(), asked.is_empty()) {
            (true, _) => return,
            (false, true) => not_prompted(kind, option),
            (false, false) => message!(
                "The field {} has {}, but the {} takes only the answers to its survey: {}",
                Message::option(option, option),
                unknown.join(", "),
                kind.resource(),
                asked.join(", ")
            ),
        };
        let fields = unknown.into_iter().map(variable_field).collect();
        self.ignored.push(Ignored { fields, reason });
    }
}

#[cfg(test)]
pub(super) mod tests {

    use serde_json::json;

    use super::*;

    pub fn config(prompts: &[Prompt], questions: Value) -> LaunchConfig {
        let mut page = json!({"defaults": {
            "job_type": "run", "inventory": {"id": 1, "name": "lab"}, "limit": "web", "scm_branch": "",
            "job_tags": "", "skip_tags": "", "verbosity": 2, "diff_mode": true, "forks": 0,
            "job_slice_count": 1, "timeout": 0, "execution_environment": {}, "instance_groups": [],
            "credentials": [{"id": 1, "name": "ssh", "credential_type": 1}],
            "labels": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}], "extra_vars": "base: 1",
        }});
        prompts.iter().for_each(|prompt| page[prompt.flag] = json!(true));
        LaunchConfig::new(
            serde_json::from_value(page).unwrap(),
            serde_json::from_value(questions).unwrap(),
        )
    }

    pub fn values(given: &Value) -> Values {
        let extra_vars = given["extra_vars"].as_object().cloned().unwrap_or_default().into();
        Values { extra_vars, ..serde_json::from_value(given.clone()).unwrap() }
    }

    fn run(config: &LaunchConfig, given: &Value) -> Checked {
        check(config, TemplateKind::Job, &values(given), |field| field)
    }

    fn reasons(checked: &Checked) -> Vec<String> {
        checked.ignored.iter().map(|one| one.reason.text()).collect()
    }

    #[test]
    fn each_value_is_sent_where_prompted_for_and_refused_by_name_elsewhere() {
        let all = json!({
            "job_type": "check", "inventory": 2, "limit": "db", "scm_branch": "dev", "job_tags": "a",
            "skip_tags": "b", "verbosity": 0, "diff_mode": false, "forks": 3, "job_slice_count": 2,
            "timeout": 9, "execution_environment": 1, "credentials": [2], "labels": [3],
            "instance_groups": [1], "extra_vars": {"x": 1},
        });
        let prompts: Vec<_> = Prompt::ALL.into_iter().chain([Prompt::VARIABLES]).collect();
        for off in &prompts {
            let on: Vec<_> = prompts.iter().copied().filter(|prompt| prompt != off).collect();
            let checked = run(&config(&on, json!([])), &all);
            let mut rest = all.as_object().unwrap().clone();
            rest.remove(off.field);
            assert_eq!(checked.body, rest.clone().into());
            assert_eq!(reasons(&checked), [not_prompted(TemplateKind::Job, off.field).text()]);
            let kept = effective(values(&all), &checked.ignored);
            let everywhere = config(&prompts, json!([]));
            assert_eq!(
                check(&everywhere, TemplateKind::Job, &kept, |field| field).body,
                rest.into()
            );
        }
    }

    #[test]
    fn the_templates_own_values_pass_without_a_prompt() {
        let mut config = config(&[], json!([]));
        config.project_branch = Some("main".into());
        let own = json!({"inventory": 1, "limit": "web", "scm_branch": "main", "verbosity": 2,
            "forks": 0, "credentials": [1], "labels": [2], "extra_vars": {"base": 1.0}});
        let checked = run(&config, &own);
        assert_eq!((checked.body, checked.ignored), (LaunchBody::default(), vec![]));
    }

    #[test]
    fn a_survey_admits_its_own_variables_only() {
        let config = config(&[], json!([{"variable": "region", "type": "text", "required": true}]));
        let checked =
            run(&config, &json!({"extra_vars": {"region": "eu", "regoin": "us", "base": 2}}));
        assert_eq!(
            reasons(&checked),
            [
                "The field extra_vars has regoin, base, but the job template takes only the answers to its survey: region"
            ]
        );
        assert_eq!(unanswered(&config, |_| false).len(), 1);
    }

    #[test]
    fn the_placeholder_needs_a_stored_password() {
        let dropped = |default| {
            let asked = json!([{"variable": "pw", "type": "password", "required": true, "default": default}]);
            run(&config(&[], asked), &json!({"extra_vars": {"pw": ENCRYPTED}})).faults.len()
        };
        assert_eq!([dropped(""), dropped(ENCRYPTED)], [1, 0]);
    }
}

//! What a run looks like if a given launch started it.

use std::collections::BTreeSet;

use bide_controller::api::{FirstLabels, LaunchConfig, LaunchValues, Prompt};
use bide_controller::variables::{self, ENCRYPTED, is_blank, same};
use bide_json::{Dict, Json};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::values::Values;

#[derive(Clone, Debug, Default)]
pub(crate) struct Expected {
    fields: Vec<Field>,
    variables: Option<Variables>,
    /// Values that no run shows.
    hidden: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Field {
    name: &'static str,
    value: Value,
    /// If not, it is the template's own, and a run that does not show the field is taken to have it.
    is_given: bool,
    /// What a run may show in place of `value`, and other runs show too.
    ambiguous_value: Option<Value>,
}

#[derive(Clone, Debug)]
struct Variables {
    field: &'static str,
    given: Dict,
    /// The template that supplies the rest.
    config: Option<LaunchConfig>,
}

/// The fields in which a run differs, and those in which it may.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Comparison {
    pub different: Vec<String>,
    pub unreadable: Vec<String>,
    /// Variables that were not given, and differ from the template's own as we read its YAML.
    pub unlike_template: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Finding {
    Same,
    Different,
    Unreadable,
    UnlikeTemplate,
}

impl Finding {
    fn of(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}

impl Expected {
    /// A template's run has the given values, and the template's own wherever another launch could differ.
    pub fn of_template(config: &LaunchConfig, values: Values) -> Self {
        let given = values.filled();
        let mut expected = Self::default();
        for prompt in Prompt::ALL {
            let own = config.own(prompt);
            let value = given.iter().find(|(other, _)| *other == prompt).map(|(_, value)| value);
            let value = value.filter(|value| !config.is_own(prompt, value)).cloned();
            let is_given = value.is_some();
            let (value, ambiguous_value) = match (prompt, value) {
                (Prompt::INSTANCE_GROUPS, Some(_)) => {
                    expected.hidden.push(prompt.field);
                    continue;
                }
                (Prompt::LABELS, Some(added)) => {
                    let both = [&own, &added].into_iter().filter_map(Value::as_array).flatten();
                    (both.cloned().collect(), None)
                }
                // The project's own branch is stored as no branch.
                (Prompt::BRANCH, Some(branch)) if own == "" && config.project_branch.is_none() => {
                    (branch, Some(own))
                }
                (Prompt::SLICES, Some(none)) if none == 0 => (none, Some(1.into())),
                (_, Some(value)) => (value, None),
                // The controller settles these by itself.
                (Prompt::INSTANCE_GROUPS | Prompt::SLICES, None) => continue,
                (Prompt::ENVIRONMENT, None) if own.is_null() => continue,
                (_, None) if config.asks(prompt) && config.shows(prompt) => (own, None),
                (_, None) => continue,
            };
            expected.fields.push(Field { name: prompt.field, value, is_given, ambiguous_value });
        }
        let (given, config) = (values.extra_vars, Some(config.clone()));
        expected.variables = Some(Variables { field: Prompt::VARIABLES.field, given, config });
        expected
    }

    /// Expects each of `names` to be as in `source`, and blank where it has none.
    pub fn like(source: &Map<String, Value>, names: &[&'static str]) -> Self {
        names.iter().fold(Self::default(), |expected, name| {
            expected.with(name, source.get(*name).cloned().unwrap_or_default())
        })
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, value: Value) -> Self {
        self.fields.retain(|field| field.name != name);
        self.fields.push(Field { name, is_given: !is_blank(&value), value, ambiguous_value: None });
        self
    }

    /// Expects exactly these variables in `field`.
    #[must_use]
    pub fn with_variables(self, field: &'static str, given: Dict) -> Self {
        Self { variables: Some(Variables { field, given, config: None }), ..self }
    }

    pub fn has_variables(&self) -> bool {
        self.variables.is_some()
    }

    /// Notes a value that no run shows, if it `is_given`.
    #[must_use]
    pub fn with_hidden(mut self, name: &'static str, is_given: bool) -> Self {
        self.hidden.extend(is_given.then_some(name));
        self
    }

    /// `key_names` names the labels and variables that say nothing about the launch's values.
    pub fn compare(&self, run: &LaunchValues, key_names: &[&str]) -> Comparison {
        let fields =
            self.fields.iter().map(|field| (field.name.to_owned(), field.find(run, key_names)));
        let variables = self.variables.iter().flat_map(|variables| variables.find(run, key_names));
        let hidden = self.hidden.iter().map(|name| ((*name).to_owned(), Finding::Unreadable));
        let mut comparison = Comparison::default();
        for (name, finding) in fields.chain(variables).chain(hidden) {
            match finding {
                Finding::Same => {}
                Finding::Different => comparison.different.push(name),
                Finding::Unreadable => comparison.unreadable.push(name),
                Finding::UnlikeTemplate => comparison.unlike_template.push(name),
            }
        }
        comparison
    }
}

impl Field {
    fn find(&self, run: &LaunchValues, key_names: &[&str]) -> Finding {
        let not_shown = if self.is_given { Finding::Unreadable } else { Finding::Same };
        self.find_shown(run, key_names).unwrap_or(not_shown)
    }

    /// None if the run does not show it, as the workflow of a sliced job hides most of its values.
    fn find_shown(&self, run: &LaunchValues, key_names: &[&str]) -> Option<Finding> {
        let wanted = || BTreeSet::<u64>::deserialize(&self.value).unwrap_or_default();
        if self.name == Prompt::CREDENTIALS.field {
            let shown = run.credentials.as_ref()?;
            return Some(Finding::of(wanted() == shown.iter().map(|one| one.id).collect()));
        }
        if self.name == Prompt::LABELS.field {
            let FirstLabels { count, results } = run.labels.as_ref()?;
            let others = results.iter().filter(|label| !key_names.contains(&label.name.as_str()));
            let shown: BTreeSet<u64> = others.map(|label| label.id).collect();
            let is_open = (*count)? > results.len() && shown.is_subset(&wanted());
            return (!is_open).then(|| Finding::of(shown == wanted()));
        }
        let shown = run.fields.get(self.name)?;
        if self.ambiguous_value.as_ref() == Some(shown) {
            return Some(Finding::Unreadable);
        }
        Some(Finding::of(match (&self.value, shown.as_str()) {
            // Hosts, which a limit names in any order.
            (Value::Array(hosts), Some(limit)) => {
                let hosts: BTreeSet<_> = hosts.iter().filter_map(Value::as_str).collect();
                hosts == limit.split(',').collect()
            }
            (value, _) => same(value, shown) || is_blank(value) && is_blank(shown),
        }))
    }
}

impl Variables {
    fn find(&self, run: &LaunchValues, key_names: &[&str]) -> Vec<(String, Finding)> {
        let Some(shown) = run.stored_variables.as_ref().and_then(variables::read) else {
            return vec![(self.field.to_owned(), Finding::Unreadable)];
        };
        let own = self.config.as_ref().and_then(LaunchConfig::own_variables);
        let names: BTreeSet<_> = self.given.keys().chain(shown.keys()).collect();
        // A run has all of the template's variables, so one that it lacks may have been renamed.
        let is_misread =
            own.iter().flat_map(|own| own.keys()).any(|name| !shown.contains_key(name));
        let find = |name: &String| {
            let may_be_own = !self.given.contains_key(name)
                && own.as_ref().is_some_and(|own| is_misread || own.contains_key(name));
            let finding = match self.find_one(name, shown.get(name), own.as_ref()) {
                Finding::Different if may_be_own => Finding::UnlikeTemplate,
                finding => finding,
            };
            (format!("{}.{name}", self.field), finding)
        };
        names.into_iter().filter(|name| !key_names.contains(&name.as_str())).map(find).collect()
    }

    fn find_one(&self, name: &str, shown: Option<&Json>, own: Option<&Dict>) -> Finding {
        let question = self.config.as_ref().and_then(|config| config.question(name));
        let is_placeholder =
            |value: &&Json| question.is_some_and(|one| one.is_placeholder(&value.to_value()));
        let given = self.given.get(name).filter(|value| !is_placeholder(value));
        match (given, shown, &self.config) {
            (Some(_), Some(shown), _) if shown == ENCRYPTED => Finding::Unreadable,
            (Some(given), Some(shown), _) => Finding::of(same(given, shown)),
            (Some(_), None, _) | (None, Some(_), None) => Finding::Different,
            (None, None, _) => Finding::Same,
            (None, Some(_), Some(config)) if !config.takes_variable(name) => Finding::Same,
            (None, Some(shown), Some(_)) => {
                let default = question.map(|one| &one.default).filter(|value| !value.is_null());
                let mut fallbacks = default
                    .map(Json::from)
                    .into_iter()
                    .chain(own.and_then(|own| own.get(name)).cloned());
                match fallbacks.any(|value| shown == ENCRYPTED || same(value, shown)) {
                    false if own.is_none() => Finding::Unreadable,
                    is_same => Finding::of(is_same),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;
    use crate::launch::check::tests::{config, values};

    /// The fields that differ and those that can't be read, when a job with `changes` meets `given`.
    fn compare(given: Value, changes: Value) -> (String, String) {
        let prompts: Vec<_> = Prompt::ALL.into_iter().chain([Prompt::VARIABLES]).collect();
        let questions = json!([{"variable": "pw", "type": "password"},
            {"variable": "count", "type": "integer", "default": 3}]);
        let mut job = json!({
            "job_type": "run", "inventory": 1, "limit": "web", "scm_branch": "", "job_tags": "",
            "skip_tags": null, "verbosity": 2, "diff_mode": true, "forks": 0, "timeout": 0,
            "execution_environment": 7, "extra_vars": r#"{"base": 1, "count": 3}"#,
            "summary_fields": {"credentials": [{"id": 1}], "labels": labels(2, &[1, 2])},
        });
        for (field, value) in changes.as_object().unwrap() {
            match field.as_str() {
                "labels" | "credentials" => job["summary_fields"][field] = value.clone(),
                _ => job[field] = value.clone(),
            }
        }
        let expected = Expected::of_template(&config(&prompts, questions), values(&given));
        let found = expected.compare(&job.into(), &["label 9", "mark"]);
        (found.different.join(" "), found.unreadable.join(" "))
    }

    fn labels(count: usize, ids: &[u64]) -> Value {
        let label = |id| json!({"id": id, "name": format!("label {id}")});
        json!({"count": count, "results": ids.iter().map(label).collect::<Vec<_>>()})
    }

    #[test]
    fn distinguishes_the_same_launch_from_another() {
        let vars = |variables: Value| json!({"extra_vars": variables});
        for (given, changes, different, unreadable) in [
            (json!({}), json!({}), "", ""),
            (json!({"limit": "db "}), json!({"limit": "db"}), "", ""),
            (json!({"limit": "db"}), json!({}), "limit", ""),
            (json!({}), json!({"limit": "db", "forks": 2}), "limit forks", ""),
            (json!({"execution_environment": 8}), json!({}), "execution_environment", ""),
            (json!({"scm_branch": "main"}), json!({}), "", "scm_branch"),
            (json!({"job_slice_count": 2}), json!({}), "", "job_slice_count"),
            (json!({"instance_groups": [1]}), json!({}), "", "instance_groups"),
            (json!({"credentials": [1, 2]}), json!({}), "credentials", ""),
            (json!({"labels": [3]}), json!({"labels": labels(4, &[9, 3, 2, 1])}), "", ""),
            (json!({}), json!({"labels": labels(3, &[1, 2, 3])}), "labels", ""),
            (json!({"labels": [3]}), json!({"labels": labels(3, &[1, 2])}), "", "labels"),
            (vars(json!({"x": [1]})), vars(json!(r#"{"x": [1.0], "mark": 1}"#)), "", ""),
            (vars(json!({"x": 1})), json!({}), "extra_vars.x", ""),
            (json!({}), vars(json!(r#"{"base": 2, "x": 1}"#)), "extra_vars.x", ""),
            (json!({}), vars(json!(r#"{"base": 1, "count": 4}"#)), "extra_vars.count", ""),
            (json!({}), vars(json!(r#"{"base": 1, "pw": "$encrypted$"}"#)), "extra_vars.pw", ""),
            (
                vars(json!({"pw": "a"})),
                vars(json!(r#"{"pw": "$encrypted$"}"#)),
                "",
                "extra_vars.pw",
            ),
        ] {
            let found = compare(given.clone(), changes.clone());
            assert_eq!(found, (different.into(), unreadable.into()), "{given} against {changes}");
        }
    }

    #[test]
    fn a_difference_that_rests_on_the_templates_yaml_is_told_apart() {
        let config = config(&[Prompt::VARIABLES], json!([]));
        let expected = Expected::of_template(&config, Values::default());
        for (shown, name) in [(r#"{"base": 2}"#, "base"), (r#"{"true": 1}"#, "true")] {
            let unlike_template = vec![format!("extra_vars.{name}")];
            assert_eq!(
                expected.compare(&json!({"extra_vars": shown}).into(), &[]),
                Comparison { unlike_template, ..Comparison::default() }
            );
        }
    }

    #[test]
    fn what_no_launch_can_set_is_not_compared() {
        let expected = Expected::of_template(&config(&[], json!([])), Values::default());
        let older = json!({"limit": "db", "extra_vars": r#"{"base": 0}"#});
        assert_eq!(expected.compare(&older.into(), &[]), Comparison::default());
    }
}

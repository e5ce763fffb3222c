//! A template's survey, and what the controller makes of an answer.

use serde::Deserialize;
use serde_json::{Number, Value};

use super::de::or_default;
use crate::variables::{ENCRYPTED, is_blank};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Survey {
    name: Option<String>,
    spec: Option<Vec<Question>>,
}

impl Survey {
    /// None if the answer leaves them out. A survey that was never written is `{}`, and has none.
    pub fn questions(self) -> Option<Vec<Question>> {
        self.spec.or_else(|| self.name.is_none().then(Vec::new))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Question {
    pub variable: String,
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(default, deserialize_with = "or_default")]
    question_name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub required: bool,
    #[serde(default)]
    pub default: Value,
    /// A list, or one choice per line.
    #[serde(default)]
    choices: Value,
    #[serde(default)]
    min: Value,
    #[serde(default)]
    max: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Text,
    Textarea,
    Password,
    Integer,
    Float,
    MultipleChoice,
    MultiSelect,
    #[serde(other)]
    Other,
}

impl Question {
    pub fn is_secret(&self) -> bool {
        self.kind == Kind::Password
    }

    /// Whether `value` is only choices: one, a list, or one on each line as in a default.
    pub fn offers(&self, value: &Value) -> bool {
        let choices = self.choices();
        match value {
            Value::Array(items) => items.iter().all(|item| choices.contains(item)),
            Value::String(text) => text.lines().all(|line| choices.iter().any(|it| it == line)),
            other => choices.contains(other),
        }
    }

    /// None for a type that a later controller may add.
    pub fn type_name(&self) -> Option<&'static str> {
        (self.kind != Kind::Other).then(|| self.kind.into())
    }

    /// The least and the most that an answer may be, or its length.
    pub fn bounds(&self) -> [Option<Number>; 2] {
        let number =
            |bound: &Value| bound.as_number().cloned().or_else(|| bound.as_str()?.parse().ok());
        [&self.min, &self.max].map(number)
    }

    /// Whether this answer asks for the stored password.
    pub fn is_placeholder(&self, answer: &Value) -> bool {
        self.is_secret() && answer == ENCRYPTED
    }

    pub fn unanswered(&self) -> String {
        let default = match &self.default {
            none if is_blank(none) => String::new(),
            _ if self.is_secret() => format!("; {ENCRYPTED} stands for its default"),
            default => format!(", even to get its default, {default}"),
        };
        format!("{} is required: give {} in extra_vars{default}", self.title(), self.variable)
    }

    /// The answer in this question's type, if it has another and nothing is lost. A float is never made
    /// text, since YAML has already turned `1.10` into `1.1`; nor is a boolean, which may have been `yes`.
    pub fn convert(&self, answer: &Value) -> Option<Value> {
        let choice = |one: &Value| {
            let (choices, text) = (self.choices(), as_text(one));
            let alike = choices.iter().find(|choice| text.is_some() && as_text(choice) == text);
            alike.filter(|_| !choices.contains(one)).unwrap_or(one).clone()
        };
        let converted = match (self.kind, answer) {
            (Kind::Text | Kind::Textarea | Kind::Password, Value::Number(_)) => {
                as_text(answer)?.into()
            }
            (Kind::Integer, Value::String(text)) => whole_number(text)?.into(),
            (Kind::Integer, Value::Number(number)) => {
                whole_number(number.to_string().strip_suffix(".0")?)?.into()
            }
            (Kind::Float, Value::String(text)) => {
                whole_number(text).or_else(|| decimal(text))?.into()
            }
            (Kind::MultipleChoice, _) => choice(answer),
            (Kind::MultiSelect, Value::Array(all)) => all.iter().map(choice).collect(),
            (Kind::MultiSelect, Value::String(_) | Value::Number(_)) => vec![choice(answer)].into(),
            _ => return None,
        };
        (converted != *answer).then_some(converted)
    }

    /// What is wrong with an answer. It never quotes the answer.
    pub fn fault(&self, answer: &Value) -> Option<String> {
        let choices = self.choices();
        let offered = || Value::from(choices.clone());
        let wanted = match self.kind {
            _ if self.is_placeholder(answer) => None,
            Kind::Text | Kind::Textarea | Kind::Password => match answer.as_str() {
                Some(text) => self.bound(text.chars().count() as f64, " characters"),
                None => Some("a string".to_owned()),
            },
            Kind::Integer | Kind::Float => match answer.as_f64() {
                Some(_) if self.kind == Kind::Integer && answer.is_f64() => {
                    Some("a whole number".to_owned())
                }
                Some(number) => self.bound(number, ""),
                None => Some("a number".to_owned()),
            },
            Kind::MultipleChoice => {
                (!choices.contains(answer)).then(|| format!("one of {}", offered()))
            }
            Kind::MultiSelect => {
                let is_offered = |all: &Vec<Value>| all.iter().all(|one| choices.contains(one));
                (!answer.as_array().is_some_and(is_offered))
                    .then(|| format!("a list drawn from {}", offered()))
            }
            Kind::Other => None,
        };
        let is_needless = !self.required && is_blank(answer);
        let advice =
            if is_needless { ". It is optional: to give no answer, leave it out" } else { "" };
        wanted.map(|wanted| format!("{} takes {wanted}{advice}", self.title()))
    }

    /// As it is put to a person.
    pub fn text(&self) -> &str {
        if self.question_name.is_empty() { &self.variable } else { &self.question_name }
    }

    pub fn takes_list(&self) -> bool {
        self.kind == Kind::MultiSelect
    }

    /// The answer that gives its default, if it has a valid one.
    pub fn default_answer(&self) -> Option<Value> {
        let answer = match &self.default {
            none if is_blank(none) => return None,
            _ if self.is_secret() => ENCRYPTED.into(),
            Value::String(lines) if self.takes_list() => lines.lines().collect(),
            default => default.clone(),
        };
        Some(self.convert(&answer).unwrap_or(answer)).filter(|answer| self.fault(answer).is_none())
    }

    pub fn title(&self) -> String {
        match self.question_name.as_str() {
            name if name.is_empty() || name == self.variable => {
                format!("The survey question {}", self.variable)
            }
            name => format!("The survey question '{name}' ({})", self.variable),
        }
    }

    pub fn choices(&self) -> Vec<Value> {
        match &self.choices {
            Value::String(lines) => {
                lines.lines().filter(|line| !line.trim().is_empty()).map(Value::from).collect()
            }
            other => other.as_array().cloned().unwrap_or_default(),
        }
    }

    fn bound(&self, size: f64, unit: &str) -> Option<String> {
        match self.bounds().map(|bound| bound?.as_f64()) {
            [Some(least), _] if size < least => Some(format!("at least {least}{unit}")),
            [_, Some(most)] if size > most => Some(format!("at most {most}{unit}")),
            _ => None,
        }
    }
}

/// A string, or the digits of a whole number.
fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(whole_number(&number.to_string())?.to_string()),
        _ => None,
    }
}

/// Only if the number is written exactly as `text`, so not `007` or `+7`.
fn whole_number(text: &str) -> Option<Number> {
    let is_digits = text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    text.parse::<Number>().ok().filter(|number| is_digits && number.to_string() == text)
}

/// Only if a float holds all of its digits.
fn decimal(text: &str) -> Option<Number> {
    let digits = text.contains('.').then(|| text.trim_end_matches('0').trim_end_matches('.'))?;
    let float: f64 = text.parse().ok()?;
    Number::from_f64(float).filter(|_| float.to_string() == digits)
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn question(mut fields: Value) -> Question {
        fields["variable"] = json!("v");
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn judges_answers_as_the_controller_does() {
        let text = json!({"type": "password", "min": 4, "max": "12"});
        let count = json!({"type": "integer", "min": 1, "max": 10});
        let one = json!({"type": "multiplechoice", "choices": "dev\n\nprod"});
        let some = json!({"type": "multiselect", "choices": ["a", "b"]});
        for (fields, answer, wanted) in [
            (&text, json!("äöüß"), None),
            (&text, json!("abc"), Some("at least 4 characters")),
            (&text, json!(1234), Some("a string")),
            (&json!({"type": "password", "max": 4}), json!(ENCRYPTED), None),
            (&count, json!(10), None),
            (&count, json!(11), Some("at most 10")),
            (&count, json!("3"), Some("a number")),
            (&count, json!(3.0), Some("a whole number")),
            (&json!({"type": "float", "min": "", "max": null}), json!(3), None),
            (&one, json!("prod"), None),
            (&one, json!("test"), Some(r#"one of ["dev","prod"]"#)),
            (
                &json!({"type": "text", "min": 1}),
                json!(""),
                Some("at least 1 characters. It is optional: to give no answer, leave it out"),
            ),
            (
                &json!({"type": "integer"}),
                Value::Null,
                Some("a number. It is optional: to give no answer, leave it out"),
            ),
            (
                &json!({"type": "text", "min": 1, "required": true}),
                json!(""),
                Some("at least 1 characters"),
            ),
            (&some, json!(["b"]), None),
            (&some, json!("a"), Some(r#"a list drawn from ["a","b"]"#)),
            (&json!({"type": "json"}), json!({}), None),
        ] {
            let wanted = wanted.map(|wanted| format!("The survey question v takes {wanted}"));
            assert_eq!(question(fields.clone()).fault(&answer), wanted, "{fields} {answer}");
        }
    }

    #[test]
    fn converts_an_answer_only_where_nothing_is_lost() {
        for (kind, answer, converted) in [
            ("integer", json!("10"), Some(json!(10))),
            ("integer", json!("-3"), Some(json!(-3))),
            ("integer", json!(3.0), Some(json!(3))),
            ("integer", json!(3.5), None),
            ("integer", json!("010"), None),
            ("integer", json!("1e3"), None),
            ("integer", json!(" 1"), None),
            ("integer", json!(""), None),
            ("float", json!("2.50"), Some(json!(2.5))),
            ("float", json!("2"), Some(json!(2))),
            ("float", json!("0.12345678901234567890123"), None),
            ("float", json!("nan"), None),
            ("text", json!(10), Some(json!("10"))),
            ("password", json!(1234), Some(json!("1234"))),
            ("text", json!(1.1), None),
            ("text", json!(true), None),
            ("multiplechoice", json!(8), Some(json!("8"))),
            ("multiplechoice", json!(9), None),
            ("multiselect", json!("a"), Some(json!(["a"]))),
            ("multiselect", json!(["a", 8]), Some(json!(["a", "8"]))),
            ("multiselect", json!(["a"]), None),
        ] {
            let question = question(json!({"type": kind, "choices": ["a", "8"]}));
            assert_eq!(question.convert(&answer), converted, "{kind} {answer}");
        }
    }

    #[test]
    fn names_a_default_unless_it_is_secret() {
        let asked = |kind| question(json!({"type": kind, "question_name": "Q", "default": "eu"}));
        assert_eq!(
            asked("text").unanswered(),
            r#"The survey question 'Q' (v) is required: give v in extra_vars, even to get its default, "eu""#
        );
        assert!(asked("password").unanswered().ends_with("; $encrypted$ stands for its default"));
    }
}

//! Variables as the controller stores them: JSON or YAML in a string.

use bide_json::{Dict, Json, Level};
use serde_json::{Number, Value};

const FIELD: &str = "extra_vars";
/// What the controller shows in place of a password, and takes to mean "the default".
pub const ENCRYPTED: &str = "$encrypted$";

/// Whether the controller shows this in place of a variable's value.
pub fn is_secret(value: &Json) -> bool {
    value.text().is_some_and(|text| text.starts_with(ENCRYPTED))
}

/// None if they cannot be read.
pub fn read(stored: &Value) -> Option<Dict> {
    let json: Json = match stored {
        Value::String(text) => bide_yaml::load_as(text).ok()?,
        other => other.into(),
    };
    json.dict().or_else(|| json.scalar()?.is_null().then(Dict::default))
}

/// Those in a run's row. None if it does not show them, or they cannot be read.
pub fn of_row(row: &Value) -> Option<Dict> {
    read(row.get(FIELD)?)
}

/// Replaces them, and keeps the form in which the row has them.
pub fn replace_in(row: &mut Value, variables: &Dict) {
    if let Some(stored) = row.get_mut(FIELD) {
        *stored = if stored.is_string() {
            variables.to_string().into()
        } else {
            variables.to_map().into()
        };
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Equality as Python has it, where 1 is 1.0.
pub fn same(left: impl Into<Json>, right: impl Into<Json>) -> bool {
    match (left.into().open(), right.into().open()) {
        (Level::Scalar(Value::Number(a)), Level::Scalar(Value::Number(b))) => {
            canonical(&a) == canonical(&b)
        }
        (Level::List(a), Level::List(b)) => {
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same(a, b))
        }
        (Level::Dict(a), Level::Dict(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        (left, right) => left == right,
    }
}

/// One canonical form for each value. The controller keeps integers exact, and rounds floats to 64 bits.
fn canonical(number: &Number) -> String {
    match number.as_f64() {
        Some(0.0) => "0".to_owned(),
        Some(float) if number.is_f64() && float.fract() == 0.0 => format!("{float:.0}"),
        Some(float) if number.is_f64() => float.to_string(),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    #[test]
    fn reads_a_template_as_the_controller_does() {
        let own = "---\nmode: 0644\nsure: y\nwindow: 22:30\nrate: 1e3\non: push\nn: 1\nn: 2\n";
        let theirs = json!({"mode": 420, "sure": "y", "window": 1350, "rate": "1e3", "true": "push", "n": 2});
        assert_eq!(read(&json!(own)).map(Json::from), Some(theirs.into()));
    }

    #[test]
    fn numbers_are_the_same_when_they_are_in_python() {
        for (left, right, expected) in [
            ("1", "1.0", true),
            ("-0", "0.0", true),
            ("1.10", "1.1", true),
            ("1e20", "100000000000000000000", true),
            ("0.1234567890123456789012", "0.12345678901234568", true),
            ("952.4673882682695", "952.4673882682696", false),
            ("123456789012345678901234567890", "123456789012345678901234567891", false),
            ("123456789012345678901234567890", "1.2345678901234568e29", false),
            ("1", "\"1\"", false),
        ] {
            let read = |text| format!("[{text}]").parse::<Json>().unwrap();
            assert_eq!(same(read(left), read(right)), expected, "{left} {right}");
        }
    }

    #[test]
    fn nothing_is_no_variables_and_nonsense_is_unknown() {
        for empty in [json!(""), json!("---"), json!("---\n# none\n"), json!("{}"), json!(null)] {
            assert_eq!(read(&empty), Some(Dict::default()), "{empty}");
        }
        assert_eq!(read(&json!("[1]")), None);
        assert_eq!(read(&json!("a: [")), None);
    }
}

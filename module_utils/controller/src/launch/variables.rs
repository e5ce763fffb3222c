//! Variables as the controller stores them: JSON or YAML in a string.

use serde_json::{Map, Value};

/// What the controller shows in place of a password, and takes to mean "the default".
pub(super) const ENCRYPTED: &str = "$encrypted$";

/// None if they cannot be read.
pub(super) fn parse(stored: &Value) -> Option<Map<String, Value>> {
    let parsed = match stored {
        Value::String(text) => serde_json::from_str(text).ok().or_else(|| parse_yaml(text))?,
        other => other.clone(),
    };
    match parsed {
        Value::Object(variables) => Some(variables),
        Value::Null => Some(Map::new()),
        _ => None,
    }
}

fn parse_yaml(text: &str) -> Option<Value> {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
    };
    serde_saphyr::from_str_with_options(text, options).ok()
}

/// Equality as Python has it, where 1 is 1.0.
pub(super) fn same(left: &Value, right: &Value) -> bool {
    alike(left, right, &|_, _| false)
}

/// Whether `own`, which we read from a template's YAML, is what the controller read as `theirs`.
/// Our reader takes a bare `y` or `n` for a boolean, and the controller's does not.
pub(super) fn same_as_stored(own: &Value, theirs: &Value) -> bool {
    alike(own, theirs, &|own, theirs| {
        matches!(
            (own.as_bool(), theirs.as_str()),
            (Some(true), Some("y" | "Y")) | (Some(false), Some("n" | "N"))
        )
    })
}

fn alike(left: &Value, right: &Value, or: &dyn Fn(&Value, &Value) -> bool) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b, or))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| alike(a, b, or)))
        }
        _ => left == right || or(left, right),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_a_template_as_the_controller_does() {
        let own =
            parse(&json!("---\nmode: 0644\nsure: y\non_call: yes\nn: 1\nn: 2\nlist: [1.0]\n"));
        let theirs = json!({"mode": 420, "sure": "y", "on_call": true, "n": 2, "list": [1]});
        assert!(same_as_stored(&Value::Object(own.clone().unwrap()), &theirs), "{own:?}");
        assert!(!same(&json!(true), &json!("y")));
    }

    #[test]
    fn nothing_is_no_variables_and_nonsense_is_unknown() {
        for empty in [json!(""), json!("---"), json!("---\n# none\n"), json!("{}"), json!(null)] {
            assert_eq!(parse(&empty), Some(Map::new()), "{empty}");
        }
        assert_eq!(parse(&json!("[1]")), None);
        assert_eq!(parse(&json!("a: [")), None);
    }
}

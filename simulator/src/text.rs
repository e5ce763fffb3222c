//! Text as Python and Ansible write it, and wildcard matching.

use std::fmt::Write;

use serde_json::{Number, Value};

/// Whether all of `text` fits `pattern`, in which `*` stands for any characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// JSON as Python's `json.dumps` writes it: spaced, and ASCII only.
pub fn python_json(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(python_json).collect::<Vec<_>>().join(", "))
        }
        Value::Object(map) => {
            let pair = |(key, value): (&String, &Value)| {
                format!("{}: {}", python_json(&key.as_str().into()), python_json(value))
            };
            format!("{{{}}}", map.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        scalar => {
            let mut out = String::new();
            for unit in scalar.to_string().encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii() => out.push(byte.into()),
                    _ => _ = write!(out, "\\u{unit:04x}"),
                }
            }
            out
        }
    }
}

/// A float with the digits that Python's `repr` gives it. `None` if it is not finite.
pub fn python_float(float: f64) -> Option<Number> {
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e')?;
    let text = match exponent.parse::<i32>().ok()? {
        -4..16 => format!("{float:?}"),
        exponent => format!("{digits}e{exponent:+03}"),
    };
    text.parse().ok()
}

/// Python keeps an integer exact, and rounds a number with a dot or an exponent to 64 bits.
pub fn round_floats(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round_floats),
        Value::Object(fields) => fields.values_mut().for_each(round_floats),
        Value::Number(number) if number.is_f64() => {
            if let Some(rounded) = number.as_f64().and_then(python_float) {
                *number = rounded;
            }
        }
        _ => {}
    }
}

/// A value as Python's `str` shows it in AWX's error messages.
pub fn python_str(value: &Value) -> String {
    let repr = |item: &Value| item.as_str().map_or_else(|| python_str(item), |s| format!("'{s}'"));
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(repr).collect::<Vec<_>>().join(", "))
        }
        other => python_json(other),
    }
}

pub fn python_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "NoneType",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "int",
        Value::String(_) => "str",
        Value::Array(_) => "list",
        Value::Object(_) => "dict",
    }
}

/// Removes colour codes.
pub fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        match rest.strip_prefix('m') {
            Some(rest) => out.push_str(rest),
            None => _ = write!(out, "\x1b[{piece}"),
        }
    }
    out
}

/// Something shaped like a UUID that is the same for the same numbers.
pub fn uuid(owner: u64, index: usize) -> String {
    format!("{:08x}-0000-4000-8000-{index:012x}", owner & 0xffff_ffff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_cover_the_whole_text() {
        assert!(fits("web*", "web1") && fits("*a*b*", "xaxbx") && fits("a", "a"));
        assert!(!fits("web", "web1") && !fits("a*a", "a") && !fits("*b*a*", "ab"));
    }

    #[test]
    fn json_is_spaced_and_ascii() {
        let value = serde_json::json!({"é": [1, "😀"]});
        assert_eq!(python_json(&value), r#"{"\u00e9": [1, "\ud83d\ude00"]}"#);
    }
}

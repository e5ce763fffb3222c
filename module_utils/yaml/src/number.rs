//! The integers and floats of YAML 1.1: bases 2, 8, 10, 16 and 60, with `_` between digits.

use num_bigint::{BigInt, BigUint};
use serde_json::{Number, Value};

/// Python's own bound. Changing a number's base takes quadratic time.
pub const MAX_DIGITS: usize = 4300;

pub fn is_integer(text: &str) -> bool {
    let (_, text) = split_sign(text);
    match split_base(text) {
        (10, text) => is_sexagesimal(text),
        (base, digits) => !digits.is_empty() && has_only_digits(digits, base),
    }
}

/// A float needs its point, and an exponent its sign, so `1e3` and `1.0e3` are text.
pub fn is_float(text: &str) -> bool {
    let (_, unsigned) = split_sign(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, rest)) = unsigned.split_once('.') else { return false };
    let (fraction, has_fit_exponent) = match rest.split_once(['e', 'E']) {
        Some((fraction, exponent)) => {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or_default();
            (fraction, is_decimal(digits) && !digits.contains('_') && !whole.contains(':'))
        }
        None => (rest, true),
    };
    has_fit_exponent
        && match whole {
            "" => unsigned == text && is_decimal(fraction),
            _ => is_sexagesimal(whole) && has_only_digits(fraction, 10),
        }
}

/// Exact at any size.
pub fn integer(text: &str) -> Option<Value> {
    let text = Some(text.replace('_', "")).filter(|text| text.len() <= MAX_DIGITS)?;
    let (is_negative, text) = split_sign(&text);
    let (base, digits) = split_base(text);
    let size = digits.split(':').try_fold(BigUint::ZERO, |sum, part| {
        Some(sum * 60_u32 + BigUint::parse_bytes(part.as_bytes(), base)?)
    })?;
    let number = if is_negative { -BigInt::from(size) } else { size.into() };
    number.to_string().parse().map(Value::Number).ok()
}

pub fn float(text: &str) -> Option<Value> {
    let text = text.replace('_', "").to_lowercase();
    let (is_negative, text) = split_sign(&text);
    let size = match text {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        // From the right, so that it rounds as in PyYAML.
        _ => {
            let add = |(sum, unit): (f64, f64), part: &str| {
                Some((sum + part.parse::<f64>().ok()? * unit, unit * 60.0))
            };
            text.rsplit(':').try_fold((0.0, 1.0), add)?.0
        }
    };
    let number = if is_negative { -size } else { size };
    Some(
        Number::from_f64(number)
            .map_or_else(|| number.to_string().to_lowercase().into(), Value::Number),
    )
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn split_base(text: &str) -> (u32, &str) {
    let prefixed = |(prefix, base)| Some((base, text.strip_prefix(prefix)?));
    let based = [("0b", 2), ("0x", 16), ("0", 8)].into_iter().find_map(prefixed);
    based.filter(|_| text != "0").unwrap_or((10, text))
}

fn has_only_digits(text: &str, base: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(base))
}

fn is_decimal(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && has_only_digits(text, 10)
}

/// A decimal number, and after it any number of `:0` to `:59`.
fn is_sexagesimal(text: &str) -> bool {
    let mut parts = text.split(':');
    parts.next().is_some_and(is_decimal)
        && parts.all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

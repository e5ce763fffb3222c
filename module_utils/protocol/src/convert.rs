//! Converts one value to an option's type by Ansible's rules.
//!
//! Errors give the reason alone. Whether the value may be quoted is for the caller to say.

use bide_json::{Dict, Json};
use serde_json::{Number, Value};

use crate::{Kind, Literal, MAX_NESTING, python};

pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;
type Converted<T> = Result<T, &'static str>;

impl Kind {
    /// The type's name in Ansible's documentation and messages.
    pub const fn ansible_name(self) -> &'static str {
        match self {
            Self::Str => "str",
            Self::Int | Self::RunId => "int",
            Self::Float => "float",
            Self::Bool => "bool",
            Self::Path => "path",
            Self::Raw => "raw",
            Self::Dict | Self::Options(_) => "dict",
            Self::List(_) => "list",
        }
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Str(text) => text.into(),
            Literal::Int(number) => number.into(),
            Literal::Float(number) => number.into(),
            Literal::Bool(flag) => flag.into(),
            Literal::List(items) => items.into(),
        }
    }
}

/// Converts the outer value only: a list's elements and a dict's options stay as they are.
pub fn convert(kind: Kind, value: &Value, env: Env) -> Converted<Value> {
    Ok(match kind {
        Kind::Str => text(value)?.into(),
        Kind::Int => int(value)?.into(),
        Kind::RunId => run_id(value)?.into(),
        Kind::Float => number(value).and_then(|n| n.as_f64()).ok_or("is not a number")?.into(),
        Kind::Bool => boolean(value)?.into(),
        Kind::Path => expand_home(expand_variables(&text(value)?, env), env).into(),
        Kind::Raw => value.clone(),
        Kind::Dict | Kind::Options(_) => dict(value)?.to_map().into(),
        Kind::List(_) => list(value)?.into(),
    })
}

fn text(value: &Value) -> Converted<String> {
    if value.is_null() { Err("is not a string") } else { Ok(python::to_text(value)) }
}

fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => python::number(text),
        Value::Bool(flag) => Some(u8::from(*flag).into()),
        _ => None,
    }
}

fn int(value: &Value) -> Converted<i64> {
    /// Above it a float may have lost digits.
    const EXACT: f64 = (1_u64 << 53) as f64;
    let whole = |float: f64| (float.fract() == 0.0 && float.abs() < EXACT).then_some(float as i64);
    number(value)
        .and_then(|number| number.as_i64().or_else(|| whole(number.as_f64()?)))
        .ok_or("cannot be converted to an int")
}

fn run_id(value: &Value) -> Converted<i64> {
    match value {
        Value::Null => Ok(0),
        Value::String(text) if matches!(text.trim(), "" | "None") => Ok(0),
        _ => match int(value)? {
            id if id < 0 || value.is_boolean() => Err("is not the id of a run"),
            id => Ok(id),
        },
    }
}

pub fn boolean(value: &Value) -> Converted<bool> {
    match python::to_text(value).trim().to_lowercase().as_str() {
        "y" | "yes" | "on" | "1" | "true" | "t" => Ok(true),
        "n" | "no" | "off" | "0" | "false" | "f" => Ok(false),
        "1.0" if value.is_number() => Ok(true),
        "0.0" if value.is_number() => Ok(false),
        _ => Err("is not a valid boolean. Valid booleans include: true, false, yes, no"),
    }
}

pub fn is_boolean(text: &str) -> bool {
    boolean(&text.into()).is_ok()
}

pub fn joined(items: &[Value]) -> Converted<String> {
    let name = |item: &Value| match item {
        Value::String(_) | Value::Number(_) => text(item),
        _ => Err("has an item that is no name or pattern"),
    };
    Ok(items.iter().map(name).collect::<Converted<Vec<_>>>()?.join(","))
}

pub fn list(value: &Value) -> Converted<Vec<Value>> {
    match value {
        Value::Array(items) => Ok(items.clone()),
        Value::String(text) => Ok(text.split(',').map(Value::from).collect()),
        Value::Number(_) | Value::Bool(_) => Ok(vec![python::to_text(value).into()]),
        Value::Null | Value::Object(_) => Err("cannot be converted to a list"),
    }
}

pub fn dict(value: &Value) -> Converted<Dict> {
    const _: () = assert!(MAX_NESTING == 127, "the message below names the limit");
    match value {
        Value::Object(map) => Ok(map.iter().map(|(name, item)| (name.clone(), item)).collect()),
        Value::String(text) if text.starts_with('{') => {
            let json = text.parse::<Json>().ok().or_else(|| python::parse(text).map(Json::from));
            let dict = json.and_then(|json| json.dict());
            dict.ok_or("is not a JSON or Python dictionary of at most 127 levels")
        }
        Value::String(text) if text.contains('=') => fields(text)
            .iter()
            .map(|field| field.split_once('=').map(|(key, value)| (key.to_owned(), value)))
            .collect::<Option<_>>()
            .ok_or("has a part that is not in the \"key=value\" format"),
        Value::String(_) => Err("is not a dictionary: could not parse JSON or key=value"),
        _ => Err("cannot be converted to a dict"),
    }
}

/// Splits at commas and spaces that are neither quoted nor escaped.
fn fields(text: &str) -> Vec<String> {
    let (mut fields, mut field, mut quote) = (Vec::new(), String::new(), None);
    let mut chars = text.trim().chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', _) => field.extend(chars.next()),
            ('\'' | '"', None) => quote = Some(c),
            (',' | ' ', None) => fields.push(std::mem::take(&mut field)),
            _ if quote == Some(c) => quote = None,
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields.retain(|field| !field.is_empty());
    fields
}

/// Replaces `$NAME` and `${NAME}`, and leaves those that are not set.
fn expand_variables(path: &str, env: Env) -> String {
    let mut parts = path.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name_and_rest = match part.strip_prefix('{') {
            Some(braced) => braced.split_once('}'),
            None => {
                let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                part.split_at_checked(end.unwrap_or(part.len()))
            }
        };
        let named = name_and_rest.filter(|(name, _)| !name.is_empty());
        match named.and_then(|(name, rest)| Some((env(name)?, rest))) {
            Some((value, rest)) => expanded.extend([value.as_str(), rest]),
            None => expanded.extend(["$", part]),
        }
    }
    expanded
}

fn expand_home(path: String, env: Env) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    match (rest, env("HOME")) {
        (Some(""), Some(home)) => home,
        (Some(rest), Some(home)) => format!("{}{rest}", home.trim_end_matches('/')),
        _ => path,
    }
}

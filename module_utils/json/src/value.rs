//! A value as text, and one level of it.

use std::fmt;
use std::hash::RandomState;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

/// Any JSON value. A clone shares its text.
#[derive(Clone)]
pub struct Json {
    /// As serde_json writes it, without white space. It may hold the values around this one too.
    whole: Arc<str>,
    range: Range<usize>,
}

/// The outer level of a value.
#[derive(PartialEq, Serialize)]
#[serde(untagged)]
pub enum Level {
    Scalar(Value),
    List(Vec<Json>),
    Dict(Dict),
}

type Entries = IndexMap<String, Json, RandomState>;

/// Values by name, in their order. A clone shares them until it is changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dict(Arc<Entries>);

impl Json {
    /// Null if `value` has no form in JSON.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::new(serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned()))
    }

    fn new(text: String) -> Self {
        Self { range: 0..text.len(), whole: text.into() }
    }

    fn source(&self) -> &str {
        self.whole.get(self.range.clone()).unwrap_or_default()
    }

    /// The length of its text.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    pub fn open(&self) -> Level {
        let scalar = || self.scalar().map(Level::Scalar);
        let dict = || self.dict().map(Level::Dict);
        scalar().or_else(dict).unwrap_or_else(|| Level::List(self.parts().collect()))
    }

    /// None for a list or a dict.
    pub fn scalar(&self) -> Option<Value> {
        Some(self.source()).filter(|text| !text.starts_with(['[', '{']))?.parse().ok()
    }

    /// None if it is no string.
    pub fn text(&self) -> Option<String> {
        serde_json::from_str(Some(self.source()).filter(|text| text.starts_with('"'))?).ok()
    }

    /// Of two entries with one key, the later counts.
    pub fn dict(&self) -> Option<Dict> {
        let mut parts = self.parts();
        let entries = std::iter::from_fn(|| Some((parts.next()?.text()?, parts.next()?)));
        self.source().starts_with('{').then(|| entries.collect())
    }

    /// The items of a list, or the keys and values of a dict in turn.
    fn parts(&self) -> impl Iterator<Item = Self> {
        let (mut start, mut depth) = (self.range.start + 1, 0_usize);
        let (mut is_in_string, mut is_escaped) = (false, false);
        self.range.clone().zip(self.source().bytes()).skip(1).filter_map(move |(at, byte)| {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => is_in_string = !is_in_string,
                _ if is_in_string => {}
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth > 0 => depth -= 1,
                b']' | b'}' | b',' | b':' if depth == 0 && at > start => {
                    let range = std::mem::replace(&mut start, at + 1)..at;
                    return Some(Self { whole: self.whole.clone(), range });
                }
                _ => {}
            }
            None
        })
    }

    /// A copy with every key and every scalar replaced, at any depth.
    #[must_use]
    pub fn map(&self, key: &dyn Fn(&str) -> String, scalar: &dyn Fn(Value) -> Value) -> Self {
        match self.open() {
            Level::Scalar(value) => scalar(value).into(),
            Level::List(items) => items.iter().map(|item| item.map(key, scalar)).collect(),
            Level::Dict(entries) => {
                let entries = entries.iter().map(|(name, item)| (key(name), item.map(key, scalar)));
                Dict::from_iter(entries).into()
            }
        }
    }

    /// The whole tree, at its whole cost.
    pub fn to_value(&self) -> Value {
        match self.open() {
            Level::Scalar(value) => value,
            Level::List(items) => items.iter().map(Self::to_value).collect(),
            Level::Dict(entries) => entries.to_map().into(),
        }
    }
}

impl Dict {
    /// The whole tree, at its whole cost.
    pub fn to_map(&self) -> Map<String, Value> {
        self.iter().map(|(name, item)| (name.clone(), item.to_value())).collect()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (at, (name, item)) in self.iter().enumerate() {
            write!(f, "{}{}:{item}", if at == 0 { "" } else { "," }, Value::from(name.as_str()))?;
        }
        f.write_str("}")
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.open().serialize(to)
    }
}

impl Serialize for Dict {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

/// The order of keys does not count, and the digits of a number do.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source() || self.open() == other.open()
    }
}

impl PartialEq<str> for Json {
    fn eq(&self, other: &str) -> bool {
        self.text().is_some_and(|text| text == other)
    }
}

macro_rules! from_serialized {
    ($($source:ty),*) => {$(
        impl From<$source> for Json {
            fn from(value: $source) -> Self {
                Self::of(&value)
            }
        }
    )*};
}

from_serialized!(Value, &Value, Map<String, Value>, String, &str);

impl From<&Json> for Json {
    fn from(json: &Json) -> Self {
        json.clone()
    }
}

impl From<Dict> for Json {
    fn from(dict: Dict) -> Self {
        Self::new(dict.to_string())
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Self {
        let mut text = "[".to_owned();
        for (at, item) in items.into_iter().enumerate() {
            text.extend([if at == 0 { "" } else { "," }, item.source()]);
        }
        Self::new(text + "]")
    }
}

impl From<Map<String, Value>> for Dict {
    fn from(map: Map<String, Value>) -> Self {
        map.into_iter().collect()
    }
}

impl<T: Into<Json>> FromIterator<(String, T)> for Dict {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        Self(Arc::new(entries.into_iter().map(|(name, item)| (name, item.into())).collect()))
    }
}

impl IntoIterator for Dict {
    type Item = (String, Json);
    type IntoIter = indexmap::map::IntoIter<String, Json>;

    fn into_iter(self) -> Self::IntoIter {
        Arc::unwrap_or_clone(self.0).into_iter()
    }
}

impl Deref for Dict {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.0
    }
}

impl DerefMut for Dict {
    fn deref_mut(&mut self) -> &mut Entries {
        Arc::make_mut(&mut self.0)
    }
}

//! Writes JSON objects straight into a string.
//!
//! Fault campaigns make hundreds of thousands of requests, and building a
//! `serde_json::Value` for each answer would take most of their time.

use std::fmt::Write;

use serde_json::Value;

pub struct Json(String);

impl Json {
    pub fn object(fill: impl FnOnce(&mut Self)) -> String {
        let mut json = Self(String::with_capacity(4096));
        json.braces(fill);
        json.0
    }

    pub fn put(&mut self, key: &str, value: impl Emit) {
        self.key(key);
        value.emit(&mut self.0);
    }

    /// Adds members that never vary, given as JSON text.
    pub fn fixed(&mut self, members: &str) {
        self.comma();
        self.0.push_str(members);
    }

    pub fn nested(&mut self, key: &str, fill: impl FnOnce(&mut Self)) {
        self.key(key);
        self.braces(fill);
    }

    pub fn objects<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        fill: impl Fn(&mut Self, T),
    ) {
        self.key(key);
        self.0.push('[');
        for item in items {
            self.comma();
            self.braces(|json| fill(json, item));
        }
        self.0.push(']');
    }

    /// Adds a link below `url` for each name. Neither may need escaping.
    pub fn links(&mut self, url: &str, names: &[&str]) {
        for name in names {
            self.key(name);
            for piece in ["\"", url, name, "/\""] {
                self.0.push_str(piece);
            }
        }
    }

    fn braces(&mut self, fill: impl FnOnce(&mut Self)) {
        self.0.push('{');
        fill(self);
        self.0.push('}');
    }

    fn key(&mut self, key: &str) {
        self.comma();
        self.0.push('"');
        self.0.push_str(key);
        self.0.push_str("\":");
    }

    fn comma(&mut self) {
        if !matches!(self.0.as_bytes(), [.., b'{' | b'[']) {
            self.0.push(',');
        }
    }
}

pub trait Emit {
    fn emit(&self, out: &mut String);
}

impl Emit for str {
    fn emit(&self, out: &mut String) {
        let mut rest = self.as_bytes();
        while let [b' '..=b'!' | b'#'..=b'[' | b']'.., tail @ ..] = rest {
            rest = tail;
        }
        if rest.is_empty() {
            out.push('"');
            out.push_str(self);
            out.push('"');
        } else {
            Value::from(self).emit(out);
        }
    }
}

impl Emit for String {
    fn emit(&self, out: &mut String) {
        self.as_str().emit(out);
    }
}

impl<T: Emit + ?Sized> Emit for &T {
    fn emit(&self, out: &mut String) {
        (**self).emit(out);
    }
}

impl<T: Emit> Emit for Option<T> {
    fn emit(&self, out: &mut String) {
        match self {
            Some(value) => value.emit(out),
            None => out.push_str("null"),
        }
    }
}

impl<T: Emit> Emit for Vec<T> {
    fn emit(&self, out: &mut String) {
        out.push('[');
        for (position, item) in self.iter().enumerate() {
            out.push_str(if position == 0 { "" } else { "," });
            item.emit(out);
        }
        out.push(']');
    }
}

macro_rules! emit_as_displayed {
    ($($type:ty),*) => {$(
        impl Emit for $type {
            fn emit(&self, out: &mut String) {
                _ = write!(out, "{self}");
            }
        }
    )*};
}

emit_as_displayed!(bool, u64, usize, Value);

/// A time in seconds, which AWX keeps to the millisecond.
impl Emit for f64 {
    fn emit(&self, out: &mut String) {
        _ = write!(out, "{:?}", (self * 1000.0).round() / 1000.0);
    }
}

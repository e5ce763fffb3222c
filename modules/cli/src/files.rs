//! Values that a flag takes from a file. An error completes a sentence that opens with the flag, and
//! never quotes the content.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use bide_protocol::MAX_ARGS_BYTES;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// JSON or YAML.
pub fn data(path: &str) -> Result<Value, String> {
    let text = read(path, path)?;
    serde_json::from_str(&text).or_else(|_| yaml(&text, path))
}

/// Somebody may have put the secret itself where its file's name belongs.
const UNNAMED: &str = "its file";

pub fn secret(path: &str) -> Result<Value, String> {
    Ok(read(path, UNNAMED)?.trim_end_matches(['\r', '\n']).into())
}

/// A JSON or YAML mapping. A password such as `007` or `no` stays the text that it is.
pub fn secrets(path: &str) -> Result<Value, String> {
    Ok(json!(yaml::<BTreeMap<String, String>>(&read(path, UNNAMED)?, UNNAMED)?))
}

fn read(path: &str, shown: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    let source: std::io::Result<Box<dyn Read>> = match path {
        "-" => Ok(Box::new(std::io::stdin())),
        path => File::open(path).map(|file| Box::new(file) as _),
    };
    source
        .and_then(|source| source.take(MAX_ARGS_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {shown}: {error}"))?;
    let unusable = |why: &str| format!("cannot use {shown}: it is {why}");
    if bytes.len() as u64 > MAX_ARGS_BYTES {
        return Err(unusable(&format!("larger than {} MiB", MAX_ARGS_BYTES >> 20)));
    }
    let text = String::from_utf8(bytes).map_err(|_| unusable("not UTF-8"))?;
    match text.trim_start_matches('\u{feff}') {
        text if text.trim().is_empty() => Err(unusable("empty")),
        text => Ok(text.to_owned()),
    }
}

fn yaml<T: DeserializeOwned>(text: &str, shown: &str) -> Result<T, String> {
    // A `!vault` value must not be sent as if it were the plain text.
    let options =
        serde_saphyr::options! { reject_unsupported_tags: true, legacy_octal_numbers: true };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |place| place.line());
        format!("cannot use {shown}: line {line} is not the JSON or YAML that it takes, repeats a key, or has a tag")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(content: &str, read: fn(&str) -> Result<Value, String>) -> Result<Value, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        read(file.path().to_str().unwrap())
    }

    #[test]
    fn a_secret_loses_its_line_ending_and_nothing_else() {
        assert_eq!(from(" p w \r\n", secret), Ok(json!(" p w ")));
        assert_eq!(from("a: 007\nb: no\n", secrets), Ok(json!({"a": "007", "b": "no"})));
        assert_eq!(from(r#"{"a": "x\"y"}"#, secrets), Ok(json!({"a": "x\"y"})));
    }

    #[test]
    fn data_is_typed_as_ansible_types_it() {
        let read = from("flag: yes\nmode: 0644\nversion: 1.2.3\nids: [1, 2]\n", data);
        assert_eq!(read, Ok(json!({"flag": true, "mode": 420, "version": "1.2.3", "ids": [1, 2]})));
    }

    #[test]
    fn errors_quote_no_secret() {
        let errors = [
            secret("hunter2"),
            from("\n", secret),
            from("a: b\nc: [hunter2\n", secrets),
            from("a: !vault hunter2\n", data),
        ];
        for error in errors.map(Result::unwrap_err) {
            assert!(error.starts_with("cannot") && !error.contains("hunter2"), "{error}");
        }
    }
}

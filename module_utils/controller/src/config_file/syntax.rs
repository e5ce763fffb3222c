//! From a config file's bytes to the text of each key that we know.
//!
//! As in awx.awx, a file that is a YAML or JSON mapping is read as one, and any other as INI.

use std::collections::BTreeMap;

use bide_yaml::{TextEntry, Written};

use super::problem::Problem;

/// In the order in which they apply, so `aap_token` wins over `oauth_token`.
pub(super) const KEYS: [&str; 7] =
    ["host", "username", "password", "oauth_token", "aap_token", "verify_ssl", "request_timeout"];

type Values = BTreeMap<&'static str, String>;

#[derive(Default)]
pub(super) struct Settings {
    pub values: Values,
    /// Each completes the sentence "The config file ...".
    pub remarks: Vec<String>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Settings, Problem> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match bide_yaml::text_entries(&text) {
        // `password = a: b` is a YAML mapping too.
        Ok(entries) if !entries.iter().any(|entry| entry.key.contains('=')) => {
            read_yaml(&text, entries)
        }
        Err(error) if text.trim_start().starts_with('{') => Err(Problem::Yaml(error)),
        _ => read_ini(&text),
    }
}

fn known(key: &str) -> Option<&'static str> {
    KEYS.into_iter().find(|known| key.trim().eq_ignore_ascii_case(known))
}

fn read_yaml(text: &str, entries: Vec<TextEntry>) -> Result<Settings, Problem> {
    if entries.is_empty() {
        return Ok(Settings::default());
    }
    let mut values = Values::new();
    for TextEntry { key, value, line } in entries {
        let Some(key) = known(&key) else { continue };
        let value = match value {
            Written::Text(text) => text,
            Written::Null => String::new(),
            Written::ListOrMapping => {
                let reason =
                    "gives a list or a mapping where text belongs; put the value in quotes";
                return Err(Problem::Syntax { line, reason });
            }
        };
        values.insert(key, value);
    }
    let mut remarks = Vec::new();
    if values.is_empty() {
        remarks.push(format!("sets none of {} at its top level", KEYS.join(", ")));
    }
    for (key, written) in text.lines().filter_map(|line| line.split_once(": ")) {
        let swallowed = written.trim_start().starts_with(['#', '&']) && !written.contains("# ");
        if let Some(key) = known(key).filter(|_| swallowed)
            && values.get(key).is_some_and(String::is_empty)
        {
            remarks.push(format!("leaves {key} empty: in YAML, a leading # or & needs quotes"));
        }
    }
    Ok(Settings { values, remarks })
}

/// Python's `configparser` dialect, which no INI crate has: `=` or `:`, whole-line comments only,
/// and no quoting or escapes but `%%`.
fn read_ini(text: &str) -> Result<Settings, Problem> {
    let (mut general, mut defaults, mut elsewhere) = (Values::new(), Values::new(), false);
    let mut section = "general".to_owned();
    // The indentation of a key that is not ours, whose value may go on in deeper lines.
    let mut foreign_indent = None;
    for (line, whole) in (1..).zip(text.lines()) {
        let wrong = |reason| Problem::Syntax { line, reason };
        let content = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        if content.is_empty() || content.starts_with(['#', ';']) || content == "---" {
            continue;
        }
        if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (section, foreign_indent) = (name.trim().to_ascii_lowercase(), None);
            continue;
        }
        let is_name = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        let entry = content.split_once(['=', ':']).filter(|(key, _)| is_name(key.trim()));
        let Some((key, value)) = entry.and_then(|(key, value)| Some((known(key)?, value.trim())))
        else {
            match entry {
                _ if foreign_indent.is_some_and(|foreign| indent > foreign) => {}
                Some(_) => foreign_indent = Some(indent),
                None => return Err(wrong("is neither `key = value` (INI) nor part of valid YAML")),
            }
            continue;
        };
        foreign_indent = None;
        let values = match section.as_str() {
            "general" => &mut general,
            "default" => &mut defaults,
            _ => {
                elsewhere = true;
                continue;
            }
        };
        let free_text = matches!(key, "username" | "password");
        let value = unescape(if free_text { value } else { bare_word(value) }).map_err(wrong)?;
        if values.insert(key, value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(wrong("sets a key again, to another value; keep one of the two"));
        }
    }
    defaults.append(&mut general);
    let quoted = defaults.iter().filter(|(_, value)| unquoted(value).is_some());
    let mut remarks: Vec<_> = quoted
        .map(|(key, _)| format!("is read as INI, so the quotes around {key} are part of it"))
        .collect();
    if elsewhere && defaults.is_empty() {
        remarks.push("has no effect: only its [general] section is read".to_owned());
    }
    Ok(Settings { values: defaults, remarks })
}

/// No host, token or number holds quotes or a spaced `#`, so there they can only be decoration.
fn bare_word(value: &str) -> &str {
    let word = match value.split_once(char::is_whitespace) {
        Some((word, rest)) if rest.trim_start().starts_with(['#', ';']) => word,
        _ => value,
    };
    unquoted(word).unwrap_or(word)
}

fn unquoted(value: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote))
}

/// awx.awx reads `%%` as `%` and fails on a lone one, so a value with a lone `%` is meant as it is.
fn unescape(value: &str) -> Result<String, &'static str> {
    let unpaired = value.replace("%%", "");
    if value.starts_with("!vault ") || value.starts_with("!unsafe ") {
        Err("has an Ansible tag, which works only in a playbook's own variables")
    } else if unpaired.split_once("%(").is_some_and(|(_, rest)| rest.contains(")s")) {
        Err("refers to another key with %(name)s; write the value out, or double the %")
    } else if unpaired.contains('%') {
        Ok(value.to_owned())
    } else {
        Ok(value.replace("%%", "%"))
    }
}

//! `-e`, read as `ansible-playbook` reads it. An error completes a sentence that opens with the flag, and
//! never quotes the value, which may hold a survey's password.

use bide_json::Dict;
use serde_json::Value;

use crate::files;

/// Where Jinja's blocks begin and end. A space inside one does not end a value.
const BLOCKS: [(&str, &str); 3] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];

pub fn read(text: &str) -> Result<Dict, String> {
    let data = match (text.strip_prefix('@'), text.chars().next()) {
        (Some(path), _) => files::data(path)?,
        (_, Some('/' | '.')) => return Err("takes a file as @FILE".to_owned()),
        (_, Some('{' | '[')) => {
            files::parse(text).map_err(|why| format!("is not JSON or YAML: {why}"))?
        }
        _ if looks_like_yaml(text) => {
            return Err("takes YAML only in braces, as in '{name: value}', or as @FILE".to_owned());
        }
        _ => return words(text)?.into_iter().map(pair).collect(),
    };
    let dict = match data.scalar() {
        // A file that holds only comments.
        Some(Value::Null) => Some(Dict::default()),
        Some(text) => bide_protocol::dict(&text).ok(),
        None => data.dict(),
    };
    dict.ok_or_else(|| "needs a mapping of names to values".to_owned())
}

fn looks_like_yaml(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    first == "---" || first.ends_with(':') && !first.contains('=')
}

/// Splits at the spaces and line breaks that are outside quotes and blocks.
fn words(text: &str) -> Result<Vec<&str>, String> {
    let (mut words, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut quote, mut depths) = (None, [0_usize; BLOCKS.len()]);
    for piece in text.split_inclusive([' ', '\n']) {
        for (before, c) in [' '].into_iter().chain(piece.chars()).zip(piece.chars()) {
            if matches!(c, '"' | '\'') && before != '\\' && quote.is_none_or(|open| open == c) {
                quote = quote.xor(Some(c));
            }
        }
        for (depth, (open, close)) in depths.iter_mut().zip(BLOCKS) {
            *depth =
                (*depth + piece.matches(open).count()).saturating_sub(piece.matches(close).count());
        }
        end += piece.len();
        if quote.is_none() && depths.iter().all(|depth| *depth == 0) {
            words.extend(text.get(start..end).map(str::trim));
            start = end;
        }
    }
    if start < end {
        return Err("has a quote or a {{ that is not closed. For such a value, use JSON or @FILE"
            .to_owned());
    }
    // A backslash on its own continues the line.
    words.retain(|word| !matches!(*word, "" | "\\"));
    Ok(words)
}

fn pair(word: &str) -> Result<(String, Value), String> {
    let word = unescape(word)?;
    let mut splits = word.match_indices('=').filter_map(|(at, _)| word.split_at_checked(at));
    let (name, value) = splits.find(|(name, _)| !name.is_empty() && !name.ends_with('\\')).ok_or(
        "has a word that is not NAME=VALUE. Quote a value that has spaces, as in -e \"note='two words'\"",
    )?;
    let value = value.strip_prefix('=').unwrap_or(value).trim();
    let unquoted = ['"', '\''].into_iter().find_map(|quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.ends_with('\\'))
    });
    Ok((name.trim().to_owned(), unquoted.unwrap_or(value).into()))
}

/// Python's escapes. A backslash before anything else stays.
fn unescape(mut text: &str) -> Result<String, String> {
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once('\\') {
        if rest.starts_with("N{") {
            return Err(
                "has a character given by its name, as \\N{...}. Write the character itself"
                    .to_owned(),
            );
        }
        let mut chars = rest.chars();
        let c = chars.next().and_then(|letter| bide_protocol::unescape(letter, &mut chars));
        let (c, rest) = c.map_or(('\\', rest), |c| (c, chars.as_str()));
        plain.push_str(before);
        plain.push(c);
        text = rest;
    }
    Ok(plain + text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_comments_sets_nothing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "---\n# version: 1.2\n").unwrap();
        assert_eq!(read(&format!("@{}", file.path().display())), Ok(Dict::default()));
    }

    #[test]
    fn what_cannot_be_read_is_refused_and_not_quoted() {
        for (text, words) in [
            ("note=two hunter2", "not NAME=VALUE"),
            ("pin=it's-hunter2", "not closed"),
            ("pin={{ hunter2", "not closed"),
            ("./hunter2.yml", "@FILE"),
            ("build: hunter2", "'{name: value}'"),
            ("[hunter2]", "needs a mapping"),
            ("{pin: [hunter2}", "not JSON or YAML"),
            ("pin=hunter2\\N{DASH}", "by its name"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(words) && !error.contains("hunter2"), "{text}: {error}");
        }
    }
}

//! CI runners take some printed text as a command. This keeps such text from being obeyed.
//!
//! GitHub, Gitea and Forgejo obey `::NAME::` at the start of a line. `##[`, Azure's `##vso[` and
//! TeamCity's `##teamcity[` count anywhere in a line.

/// Ansible wraps a warning at 79 columns or more, and breaks a longer word at any place.
const MAX_UNBROKEN_WORD: usize = 79;

/// Puts a backslash in each command, as in `:\:error::` and `##vso\[`. A second call changes nothing.
///
/// Call it on whole lines, since joining texts can form a command, and after masking, since a
/// secret with a backslash in it is no longer recognized.
pub fn escape_ci_commands(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let mut places: Vec<usize> = command_brackets(line).chain(command_colons(line)).collect();
        places.sort_unstable();
        for (index, c) in line.char_indices() {
            escaped.extend(places.binary_search(&index).is_ok().then_some('\\'));
            escaped.push(c);
        }
    }
    escaped
}

/// The same for one line of JSON, whose value stays the same.
pub(crate) fn escape_ci_commands_in_json(json: &str) -> String {
    let (mut escaped, mut start) = (String::with_capacity(json.len()), 0);
    for bracket in command_brackets(json) {
        escaped.extend(json.get(start..bracket));
        escaped.push_str("\\u005b");
        start = bracket + 1;
    }
    escaped.extend(json.get(start..));
    escaped
}

/// The index of the `[` in each `##[` and `##WORD[`.
fn command_brackets(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('[').map(|(index, _)| index).filter(|&index| {
        let before = text.split_at(index).0;
        before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##")
    })
}

/// The index of the second `:` in each `::NAME` that has a closing `::` and may come to start a
/// line. Ansible wraps warnings and YAML, so that is at any word. `apache::mod::ssl` is left alone.
fn command_colons(line: &str) -> Vec<usize> {
    let Some(last_pair) = line.rfind("::") else { return Vec::new() };
    let (mut places, mut word_start) = (Vec::new(), 0);
    for word in line.split([' ', '\t']) {
        for (index, _) in word.match_indices(':') {
            let (before, after) = word.split_at(index);
            let may_start_line = word.len() > MAX_UNBROKEN_WORD
                || before.chars().next_back().is_none_or(char::is_whitespace);
            let has_name = after
                .strip_prefix("::")
                .is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
            if may_start_line && has_name && word_start + index < last_pair {
                places.push(word_start + index + 1);
            }
        }
        word_start += word.len() + 1;
    }
    places
}

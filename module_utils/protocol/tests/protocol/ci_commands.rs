use bide_protocol::{escape_ci_commands, escape_unprintable};
use proptest::prelude::*;
use serde_json::{Value, json};

const PIECES: &str = r"(::|:|#|##|\[|vso|teamcity|error| |\u{a0}|\n|é|\\){0,16}";

/// What the runners look for.
fn holds_command(text: &str) -> bool {
    let starts_command = |line: &str| {
        let rest = line.trim_start().strip_prefix("::");
        rest.is_some_and(|rest| rest.starts_with("error") && rest.contains("::"))
    };
    text.lines().any(starts_command)
        || ["##[", "##vso[", "##teamcity["].iter().any(|prefix| text.contains(prefix))
}

#[test]
fn a_command_gets_a_backslash() {
    for (text, expected) in [
        ("::error::x", r":\:error::x"),
        ("ok\n \u{a0}::add-mask::x\n", "ok\n \u{a0}:\\:add-mask::x\n"),
        ("node ::error file=a::x", r"node :\:error file=a::x"),
        ("a ##vso[task.complete]b", r"a ##vso\[task.complete]b"),
        ("###[error]##teamcity[buildStatus]", r"###\[error]##teamcity\[buildStatus]"),
    ] {
        assert_eq!(escape_ci_commands(text), expected);
    }
}

#[test]
fn a_word_that_ansible_may_break_holds_no_command() {
    let word = "x".repeat(79);
    assert_eq!(escape_ci_commands(&format!("{word}::error::y")), format!(r"{word}:\:error::y"));
}

#[test]
fn other_text_is_unchanged() {
    for text in
        ["apache::mod::ssl", "::1 and fd00::7", "::ffff:10.0.0.1\n::", "## [a] #[b]", "ok: [web1]"]
    {
        assert_eq!(escape_ci_commands(text), text);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_command_is_left_even_if_lines_are_wrapped(text in PIECES) {
        let escaped = escape_ci_commands(&text);
        prop_assert!(!holds_command(&escaped));
        for (space, _) in escaped.match_indices(' ') {
            prop_assert!(!holds_command(escaped.split_at(space).1));
        }
        prop_assert_eq!(escaped.replace('\\', ""), text.replace('\\', ""));
        prop_assert_eq!(escape_ci_commands(&escaped), escaped);
    }

    #[test]
    fn json_holds_no_command_and_keeps_its_value(text in PIECES) {
        let value = json!({&text: [&text]});
        let line = escape_unprintable(&value.to_string());
        prop_assert!(!holds_command(&line));
        prop_assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), value);
    }
}

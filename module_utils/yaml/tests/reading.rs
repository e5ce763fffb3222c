//! tests/collection/test_variable_files.py compares the same reading with Ansible's own.

use bide_yaml::{Problem, Written, load, text_entries};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn as_json(text: &str) -> String {
    load(text).map_or_else(|error| error.to_string(), |value| value.to_string())
}

#[test]
fn scalars_have_the_types_of_yaml_1_1() {
    for (written, json) in [
        ("1234e56", r#""1234e56""#),
        ("1e3", r#""1e3""#),
        ("1.0e3", r#""1.0e3""#),
        ("1.0e+3", "1000.0"),
        ("0o644", r#""0o644""#),
        ("0644", "420"),
        ("089", r#""089""#),
        ("-0x_fF", "-255"),
        ("0b101", "5"),
        ("1_000", "1000"),
        ("22:30", "1350"),
        ("08:30", r#""08:30""#),
        ("22:60", r#""22:60""#),
        ("1:30.5", "90.5"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ("0x100000000000000000000000000000000", "340282366920938463463374607431768211456"),
        ("952.4673882682695", "952.4673882682695"),
        ("-.inf", r#""-inf""#),
        ("y", r#""y""#),
        ("Off", "false"),
        ("oN", r#""oN""#),
        ("", "null"),
        ("'no'", r#""no""#),
        ("2024-02-29", r#""2024-02-29""#),
        ("2024-2-9 1:02:03.5 -5", r#""2024-02-09T01:02:03.500000-05:00""#),
        ("2024-02-09T01:02:03Z", r#""2024-02-09T01:02:03+00:00""#),
        ("!!str 0644", r#""0644""#),
        ("!!float 1", "1.0"),
        ("!!int '7'", "7"),
        ("!unsafe '{{ x }}'", r#""{{ x }}""#),
        ("!unsafe '007'", r#""007""#),
        ("!unsafe [1, {b: no}]", r#"[1,{"b":false}]"#),
        ("|\n  last", r#""last""#),
    ] {
        assert_eq!(as_json(&format!("a: {written}")), format!(r#"{{"a":{json}}}"#));
    }
}

#[test]
fn json_is_read_as_json() {
    assert_eq!(load(r#"{"a": 1e3}"#).unwrap()["a"], 1000.0);
    assert_eq!(as_json(r#"{"a": "\ud83e\udd80"}"#), r#"{"a":"🦀"}"#);
}

#[test]
fn keys_become_text_and_the_last_counts() {
    assert_eq!(
        as_json("on: push\n010: a\n~: b\nn: 1\nn: 2"),
        r#"{"true":"push","8":"a","null":"b","n":2}"#
    );
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_sources_over_later() {
    let text = "- &a {x: 1, y: 1}\n- &b {<<: *a, y: 2, z: 2}\n- {x: 3, <<: [*a, *b], '<<': 4}";
    assert_eq!(load(text).unwrap()[2].to_string(), r#"{"x":3,"y":1,"z":2,"<<":4}"#);
}

#[test]
fn one_anchor_may_be_used_often() {
    let hosts = load(&format!("a: &a {{port: 22}}\nhosts:\n{}", "- *a\n".repeat(5000))).unwrap();
    assert_eq!(hosts["hosts"], serde_json::json!(vec![serde_json::json!({"port": 22}); 5000]));
}

#[test]
fn errors_give_the_line_and_quote_nothing() {
    let doubling = |level: usize| format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
    let laughs = format!("k0: &k0 []\n{}", (1..64).map(doubling).collect::<String>());
    let nested = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
    for (text, line, problem) in [
        ("a: 1\nb: hunter2: x".into(), 2, Problem::Syntax),
        ("a:\n\tb: hunter2".into(), 2, Problem::TabIndent),
        ("{\n\t\"a\": [hunter2}\n".into(), 2, Problem::Syntax),
        ("a: 1\nb:\u{a0}hunter2\n".into(), 2, Problem::NoBreakSpace),
        ("a:\u{a0}hunter2\nb: 2\n".into(), 1, Problem::NoBreakSpace),
        ("a:\u{a0}hunter2\n".into(), 1, Problem::NoBreakSpace),
        ("a:\n\u{a0}\u{a0}b: hunter2\n".into(), 2, Problem::NoBreakSpace),
        ("{\"a\":\u{a0}hunter2}".into(), 1, Problem::NoBreakSpace),
        ("{\n// hunter2\n\"a\":1}".into(), 2, Problem::SlashComment),
        ("// hunter2\n{\"a\": 1}".into(), 1, Problem::SlashComment),
        ("{\n  // hunter2\n  \"a\": 1\n}".into(), 2, Problem::SlashComment),
        ("{\n  \"a\": \"b\" // hunter2\n}".into(), 2, Problem::SlashComment),
        ("a: 1\nb: hunter2\0\nc: 3".into(), 2, Problem::ControlCharacter),
        ("a: 1\n---\nb: hunter2".into(), 3, Problem::SecondDocument),
        ("a: 1\nb: *hunter2".into(), 2, Problem::UnknownAlias),
        ("a: &hunter2 [*hunter2]".into(), 1, Problem::UnknownAlias),
        ("a: 1\nb: !vault hunter2".into(), 2, Problem::Vault),
        ("a: 1\nb: !vault |\n  hunter2\n".into(), 2, Problem::Vault),
        ("$ANSIBLE_VAULT;1.1;AES256\n6162".into(), 1, Problem::Vault),
        ("a: !hunter2".into(), 1, Problem::UnknownTag),
        ("a: !!set {hunter2}".into(), 1, Problem::UnknownTag),
        ("a: !!binary hunter2".into(), 1, Problem::UnknownTag),
        ("a: !!int hunter2".into(), 1, Problem::WrongTag),
        ("a: {{ hunter2 }}".into(), 1, Problem::ComplexKey),
        ("<<: hunter2".into(), 1, Problem::NotAMapping),
        ("a: 2023-02-29".into(), 1, Problem::ImpossibleDate),
        (format!("a: 0x{}", "f".repeat(5000)), 1, Problem::ImpossibleInteger),
        (laughs, 20, Problem::TooManyRepeats),
        ("[".repeat(100_000), 1, Problem::TooDeep),
        (format!("a: &a {}\nb: {}", nested(""), nested("*a")), 2, Problem::TooDeep),
    ] {
        let error = load(&text).unwrap_err();
        assert_eq!((error.line, error.problem), (line, problem), "{text:.80}");
        assert!(!format!("{error} {error:?}").contains("hunter"));
    }
}

#[test]
fn text_entries_stay_as_they_are_written() {
    let entries = text_entries("on: 007\nb:\nc: [1]\n<<: {d: 2023-02-29}").unwrap();
    let read = entries.into_iter().map(|entry| (entry.key, entry.value, entry.line));
    assert!(read.eq([
        ("d".into(), Written::Text("2023-02-29".into()), 4),
        ("on".into(), Written::Text("007".into()), 1),
        ("b".into(), Written::Null, 2),
        ("c".into(), Written::ListOrMapping, 3),
    ]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_integer_of_any_length_is_exact(digits in "-?[1-9][0-9]{0,80}") {
        prop_assert_eq!(as_json(&format!("- {digits}")), format!("[{digits}]"));
    }

    #[test]
    fn any_text_gives_data_or_one_of_its_lines(text in "([-a0:?&*!<>|'\"\\[\\]{},#é\n ]|: |<<|!!map ){0,30}") {
        if let Err(error) = load(&text) {
            prop_assert!((1..=text.lines().count() + 1).contains(&error.line), "{}", error);
        }
    }
}

use bide_protocol::{closest, printable};
use proptest::prelude::*;

#[test]
fn keeps_the_text_and_drops_what_steers_a_terminal() {
    for (text, expected) in [
        ("\x1b[0;31mfatal\x1b[0m: é", "fatal: é"),
        ("\x1b]0;title\x07a\x1b]8;;link\x1b\\b", "ab"),
        ("\none\r\ntwo\tthree\n", "one two three"),
        ("a\u{202e}b\u{2066}c\0\x08\u{9b}2Jd\x1b(Be\x1b", "abcde"),
        ("  ok=1   changed=0", "  ok=1   changed=0"),
    ] {
        assert_eq!(printable(text), expected);
    }
}

#[test]
fn suggests_only_what_is_near() {
    let names = ["timeout", "interval", "wait"];
    assert_eq!(closest("Intervall", names), Some("interval"));
    assert_eq!(closest("wiat", names), Some("wait"));
    assert_eq!(closest("limit", names), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_control_character_is_left(text in r"(?s)(.|[\x1b\[\];\x00-\x1f]){0,24}") {
        prop_assert!(!printable(&text).chars().any(char::is_control));
    }
}

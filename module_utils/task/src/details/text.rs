//! Text from the controller, made fit for a result. It is always masked before it is cut: half a
//! secret would get past the masking of the finished result.

use bide_protocol::{Secrets, strip_escapes};

const ELLIPSIS: &str = "...";

/// Text without terminal escapes or secrets. Only such text can be cut.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Masked(String);

impl Masked {
    pub fn new(text: &str, secrets: &Secrets) -> Self {
        Self(secrets.mask(&strip_escapes(text)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_blank(&self) -> bool {
        self.0.trim().is_empty()
    }

    /// Its start, in about `bytes`.
    pub fn start(&self, bytes: usize) -> String {
        let text = self.0.trim();
        match (0..=bytes).rev().find_map(|at| text.split_at_checked(at)) {
            Some((start, rest)) if !rest.is_empty() => format!("{}{ELLIPSIS}", start.trim_end()),
            _ => text.to_owned(),
        }
    }

    /// Its end, in about `bytes`.
    pub fn end(&self, bytes: usize) -> String {
        let text = self.0.trim();
        match text.len().saturating_sub(bytes) {
            0 => text.to_owned(),
            excess => format!("{ELLIPSIS}{}", from_line_after(text, excess)),
        }
    }

    /// All but its first `bytes`, and the rest of the line that they end in.
    #[must_use]
    pub fn skip(self, bytes: usize) -> Self {
        if bytes == 0 { self } else { Self(from_line_after(&self.0, bytes).to_owned()) }
    }

    #[must_use]
    pub fn on_one_line(&self) -> Self {
        Self(self.0.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The last line that says anything.
    #[must_use]
    pub fn last_line(&self) -> Self {
        Self(self.0.trim_end().lines().next_back().unwrap_or_default().to_owned())
    }

    /// From the last line that `opens` accepts, to the end.
    pub fn since_last(&self, opens: impl Fn(&str) -> bool) -> Option<Self> {
        let lines: Vec<&str> = self.0.lines().collect();
        let first = lines.iter().rposition(|line| opens(line))?;
        Some(Self(lines.get(first..)?.join("\n")))
    }

    #[must_use]
    pub fn since_first_unindented(&self) -> Self {
        let lines = self.0.lines().skip_while(|line| line.starts_with(' '));
        Self(lines.collect::<Vec<_>>().join("\n"))
    }

    #[must_use]
    pub fn first_paragraph(&self) -> Self {
        Self(self.0.trim_start().split("\n\n").next().unwrap_or_default().to_owned())
    }
}

/// What follows `bytes`, from the next line on. A last line is cut rather than lost.
fn from_line_after(text: &str, bytes: usize) -> &str {
    let Some((before, rest)) = (bytes..=text.len()).find_map(|at| text.split_at_checked(at)) else {
        return "";
    };
    match rest.split_once('\n') {
        Some((_, lines)) if !before.ends_with('\n') && !lines.is_empty() => lines,
        _ => rest,
    }
}

/// The controller exports a run's output with PostgreSQL's `COPY`, and leaves its escapes in.
pub fn undo_copy_escapes(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| c == '\\' && "\\bfnrtv".contains(*next));
        kept.push(match escaped {
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            _ => c,
        });
    }
    kept
}

#[cfg(test)]
pub fn test_secrets() -> Secrets {
    let secrets = Secrets::default();
    ["hunter2\nhunter3", "hunter2"].into_iter().for_each(|secret| secrets.add(secret));
    secrets
}

#[cfg(test)]
mod tests {

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn masked(text: &str) -> Masked {
        Masked::new(text, &test_secrets())
    }

    #[test]
    fn colours_and_control_characters_go() {
        assert_eq!(
            masked("\x1b[0;31mfatal\x1b[0m\r\n\ta\x07\u{9b}0mb\x1b").as_str(),
            "fatal\n\tab"
        );
    }

    #[test]
    fn a_secret_that_colours_split_is_still_masked() {
        assert_eq!(masked("\x1b[31mhunter2\x1b[0m\r\n\x1b[31mhunter3\x1b[0m").as_str(), "********");
    }

    #[test]
    fn copy_escapes_are_undone_as_a_real_controller_leaves_them() {
        assert_eq!(undo_copy_escapes(r"tab\there C:\\new\\r\\n:"), "tab\there C:\\new\\r\\n:");
        assert_eq!(undo_copy_escapes(r"\x \"), r"\x \");
    }

    #[test]
    fn an_end_opens_with_a_whole_line_where_there_is_one() {
        assert_eq!(masked("one\ntwo\nthree").end(7), "...three");
        assert_eq!(masked("one\ntwo\nthree").end(9), "...two\nthree");
        assert_eq!(masked("ééééé").end(5), "...éé");
        assert_eq!(masked("ééééé").start(5), "éé...");
        assert_eq!(masked("short").start(5), "short");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_cut_leaves_a_piece_of_a_secret(
            before in "[aé \n]{0,20}", after in "[aé \n]{0,20}", bytes in 0..70usize,
        ) {
            let text = masked(&format!("{before}hunter2\nhunter3{after}"));
            let cuts = [text.start(bytes), text.end(bytes), text.last_line().0, text.clone().skip(bytes).0];
            prop_assert!(cuts.iter().all(|cut| !cut.contains(|c| "hunter23".contains(c))));
            prop_assert!(text.start(bytes).len().max(text.end(bytes).len()) <= bytes + ELLIPSIS.len());
        }
    }
}

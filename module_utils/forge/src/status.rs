//! A status, and how it is made to fit a forge.

use serde::{Deserialize, Serialize};

use crate::Forge;

const MAX_CONTEXT: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Running,
    Success,
    Failure,
    Error,
    Canceled,
}

impl State {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    /// The nearest state that the forge has, as the forge names it.
    pub fn word(self, forge: Forge) -> &'static str {
        match (self, forge) {
            (Self::Running, Forge::GitLab) => "running",
            (Self::Pending | Self::Running, _) => "pending",
            (Self::Success, _) => "success",
            (Self::Failure | Self::Error, Forge::GitLab) => "failed",
            (Self::Canceled, Forge::GitLab) => "canceled",
            (Self::Failure, _) => "failure",
            (Self::Error | Self::Canceled, _) => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub context: String,
    pub state: State,
    pub description: String,
    pub target_url: Option<String>,
}

impl Status {
    /// The status as the forge takes it. A link that is too long is dropped: half of one is no use.
    #[must_use]
    pub fn fitted_to(&self, forge: Forge) -> Self {
        let (max_description, max_url) = match forge {
            Forge::GitHub => (140, usize::MAX),
            Forge::GitLab => (255, 255),
            Forge::Gitea => (255, usize::MAX),
        };
        Self {
            context: fit_context(&self.context, forge),
            state: self.state,
            description: cut(one_line(&narrow(&self.description)), max_description),
            target_url: self.target_url.clone().filter(|url| url.chars().count() <= max_url),
        }
    }
}

/// Without the characters that take four bytes in UTF-8, and the marks that join or style them.
fn narrow(text: &str) -> String {
    text.chars().filter(|c| c.len_utf8() < 4 && !matches!(c, '\u{200d}' | '\u{fe0f}')).collect()
}

/// Without line breaks, terminal colours, other control characters and changes of direction.
pub(crate) fn one_line(text: &str) -> String {
    bide_protocol::printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn cut(text: String, longest: usize) -> String {
    if text.chars().count() <= longest {
        return text;
    }
    let head: String = text.chars().take(longest.saturating_sub(1)).collect();
    format!("{}…", head.trim_end())
}

/// A context that loses characters gains a fingerprint, so that two never become one.
fn fit_context(context: &str, forge: Forge) -> String {
    let context = context.trim();
    let is_allowed = |c: &char| !c.is_control() && (forge != Forge::GitHub || c.len_utf8() < 4);
    if context.chars().all(|c| is_allowed(&c)) && context.chars().count() <= MAX_CONTEXT {
        return context.to_owned();
    }
    // FNV-1a: unlike the standard hasher, it will be the same in every release.
    let hash = context
        .bytes()
        .fold(0x811c_9dc5_u32, |h, byte| (h ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let head: String = context.chars().filter(is_allowed).take(MAX_CONTEXT - 9).collect();
    format!("{}~{hash:08x}", head.trim())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::testing::status;

    #[test]
    fn only_success_reads_as_success() {
        use State::*;
        let words =
            |forge| [Pending, Running, Success, Failure, Error, Canceled].map(|s| s.word(forge));
        assert_eq!(
            words(Forge::GitHub),
            ["pending", "pending", "success", "failure", "error", "error"]
        );
        assert_eq!(words(Forge::Gitea), words(Forge::GitHub));
        assert_eq!(
            words(Forge::GitLab),
            ["pending", "running", "success", "failed", "failed", "canceled"]
        );
    }

    #[test]
    fn descriptions_are_cleaned_and_cut_by_character() {
        let fit = |text: &str| {
            let status = Status { description: text.into(), ..status("c", State::Success) };
            status.fitted_to(Forge::GitHub).description
        };
        assert_eq!(fit(" \x1b[0;31mweb2:\x1b[0m\r\n 👩‍🎨 disk\0\tfull ▶"), "web2: disk full ▶");
        assert_eq!(fit(&"é".repeat(140)), "é".repeat(140));
        assert_eq!(fit(&"é".repeat(141)), "é".repeat(139) + "…");
    }

    #[test]
    fn contexts_stay_apart() {
        assert_eq!(fit_context(" go 🚀 ", Forge::Gitea), "go 🚀");
        assert_ne!(fit_context("go 🚀", Forge::GitHub), fit_context("go 🔥", Forge::GitHub));
        let long = |end| fit_context(&format!("{}{end}", "x".repeat(255)), Forge::GitLab);
        assert_ne!(long(1), long(2));
    }

    #[test]
    fn a_link_too_long_for_gitlab_is_dropped() {
        let status = Status { target_url: Some("u".repeat(256)), ..status("c", State::Success) };
        assert_eq!(status.fitted_to(Forge::GitLab).target_url, None);
        assert_eq!(status.fitted_to(Forge::GitHub).target_url, status.target_url);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn github_takes_whatever_was_fitted(text in "(?s).{0,400}") {
            let given = Status { description: text.clone(), ..status(&text, State::Error) };
            let fitted = given.fitted_to(Forge::GitHub);
            for (text, longest) in [(&fitted.description, 140), (&fitted.context, 255)] {
                prop_assert!(text.chars().count() <= longest);
                prop_assert!(text.chars().all(|c| c.len_utf8() < 4 && !c.is_control()));
            }
            prop_assert_eq!(fitted.fitted_to(Forge::GitHub), fitted);
        }
    }
}

//! Why a document cannot be read. Nothing here quotes it, since any part may be a password.

use crate::number::MAX_DIGITS;
use crate::size::{MAX_DEPTH, MAX_REPEATED_BYTES, MAX_VALUES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {problem}")]
pub struct Error {
    pub line: usize,
    pub problem: Problem,
}

/// Each completes a sentence that opens with the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("is not valid YAML or JSON")]
    Syntax,
    #[error("is indented with a tab; YAML takes only spaces")]
    TabIndent,
    #[error("has a no-break space, as text copied from a web page may; type a plain space")]
    NoBreakSpace,
    #[error("has a // comment, which neither JSON nor YAML knows; a comment starts with #")]
    SlashComment,
    #[error("has a control character; save the file as UTF-8 text")]
    ControlCharacter,
    #[error("starts a second document")]
    SecondDocument,
    #[error("is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("has an alias of no complete anchor; text that starts with * needs quotes")]
    UnknownAlias,
    #[error("has aliases that repeat more than the limit of {} MiB", MAX_REPEATED_BYTES >> 20)]
    TooManyRepeats,
    #[error("is past the limit of {MAX_VALUES} list items and mapping entries")]
    TooManyValues,
    #[error("is encrypted with Ansible Vault, which only Ansible can decrypt")]
    Vault,
    #[error("has an unknown tag; text that starts with ! needs quotes")]
    UnknownTag,
    #[error("has a value that does not fit its tag")]
    WrongTag,
    #[error("has a list or a mapping as a key; text that starts with {{{{ needs quotes")]
    ComplexKey,
    #[error("has something else where a mapping belongs")]
    NotAMapping,
    #[error("has a date or time that does not exist; text of that form needs quotes")]
    ImpossibleDate,
    #[error("has an integer with no digits or over {MAX_DIGITS}; text of that form needs quotes")]
    ImpossibleInteger,
}

use std::io;

/// The size of the largest file that is read, in bytes.
pub const SIZE_LIMIT: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is not a regular file")]
    NotAFile,
    #[error("is larger than {} KiB", SIZE_LIMIT >> 10)]
    TooLarge,
    #[error("is not properly formatted: line {line} {reason}")]
    Syntax { line: usize, reason: &'static str },
    #[error("is not properly formatted: {0}")]
    Yaml(bide_yaml::Error),
    #[error("is not properly formatted: {key} {reason}")]
    Value { key: &'static str, reason: &'static str },
}

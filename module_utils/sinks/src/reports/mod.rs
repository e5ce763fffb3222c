//! A task's result for CI: a Markdown summary, a JUnit file, outputs, and GitHub's annotations.

mod annotations;
mod content;
mod junit;
mod markdown;
mod outputs;
mod sink;
mod summary;
#[cfg(test)]
mod tests;

pub use annotations::annotations;
pub use sink::ReportFiles;

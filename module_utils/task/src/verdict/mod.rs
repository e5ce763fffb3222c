//! Whether a task passes. No I/O: detectors say what they found, and one function decides.

mod decide;
mod error;
mod finding;
mod messages;
mod outcome;
mod policy;
mod tolerance;

pub use decide::{Judgment, decide};
pub use error::{TaskError, Verdict};
pub use finding::{Finding, FindingKind, FindingView, Headline, Level};
pub(crate) use messages::sentences;
pub use messages::{
    MAX_NAMED, MAX_NAMED_HOSTS, MAX_NAMED_RUNS, Openings, and_more, duration, explain,
    explain_refusal, explain_step, listed,
};
pub use outcome::{HasOutcome, Outcome};
pub use policy::{Policy, VerdictOptions, is_within};
pub use tolerance::ToleranceOptions;

//! Reading what this user may not be allowed to see.

use crate::error::Error;

/// Sets apart the answers that mean "unknown" from the failures that stop a task.
pub trait Visible<T> {
    /// None if the object is missing, or is not this user's to see.
    fn if_visible(self) -> Result<Option<T>, Error>;

    /// None after any other final answer too, as to a filter which this controller lacks, or past one of our limits.
    fn unless_refused(self) -> Result<Option<T>, Error>;
}

impl<T> Visible<T> for Result<T, Error> {
    fn if_visible(self) -> Result<Option<T>, Error> {
        match self {
            Err(error) if error.is_missing_or_forbidden() => Ok(None),
            answer => answer.map(Some),
        }
    }

    fn unless_refused(self) -> Result<Option<T>, Error> {
        match self {
            Err(error) if error.is_final_answer() => Ok(None),
            answer => answer.map(Some),
        }
    }
}

//! Looking after the companions that resumes have made. Resumes do it, and so does any wait on a resumed run.

pub(crate) mod access;
pub(crate) mod clear;
pub(crate) mod upkeep;
pub(crate) mod writer;

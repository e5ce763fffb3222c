//! AWX and AAP.

//! Deadlines, backoff and the wait loop.

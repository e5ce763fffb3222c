// Helpers outside `#[test]` functions may panic too.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod args;
mod ci_commands;
mod options;
mod secrets;
mod text;

/// The same cases on every run.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

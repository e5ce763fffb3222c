//! libFuzzer on the target named in `BIDE_FUZZ_TARGET`. `scripts/fuzz.sh` builds and runs it.

#![no_main]

use std::sync::LazyLock;

use bide_scenarios::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("BIDE_FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.into_iter().find(|(name, _)| *name == wanted);
    found.unwrap_or_else(|| panic!("there is no fuzz target {wanted:?}")).1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    TARGET(input);
});

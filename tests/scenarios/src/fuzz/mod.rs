//! The fuzz targets. Each takes any bytes and panics if a promise is broken. None opens a socket.
//!
//! `scripts/fuzz.sh` runs them under libFuzzer, and a test replays the inputs in `tests/fuzz_inputs/`.

mod answers;
mod parsers;
mod simulator;
mod tasks;

use std::sync::LazyLock;

use bide_sim::Scenario;
use serde_json::Value;

/// True if the input was valid, and so reached the code behind the parser.
pub type Target = fn(&[u8]) -> bool;

pub const TARGETS: [(&str, Target); 8] = [
    ("addresses", parsers::addresses),
    ("answers", answers::spoil_one),
    ("config_files", parsers::config_file),
    ("options", parsers::option),
    ("requests", simulator::request),
    ("scenarios", simulator::scenario),
    ("tasks", tasks::run_with_any_arguments),
    ("text", parsers::text),
];

/// A controller with one of everything.
fn controller() -> Scenario {
    static SCENARIO: LazyLock<Scenario> =
        LazyLock::new(|| include_str!("controller.yml").parse().unwrap());
    SCENARIO.clone()
}

/// The first lines of an input, and then all the rest.
fn fields<const N: usize>(input: &[u8]) -> [String; N] {
    let text = String::from_utf8_lossy(input);
    let mut parts = text.splitn(N, '\n');
    std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
}

fn json_or_text(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

//! `campaign simulated COUNT`, `campaign sockets COUNT` or `campaign explain SEED`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use bide_scenarios::campaign::{self, Medium};

/// Real schedules spend their time asleep.
const REAL_SCHEDULES_AT_ONCE: usize = 60;

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let (mode, number) = (args.next(), args.next().and_then(|text| text.parse::<u64>().ok()));
    let (medium, threads, count) = match (mode.as_deref(), number) {
        (Some("simulated"), Some(count @ 1..)) => {
            (Medium::Simulated, std::thread::available_parallelism().map_or(1, usize::from), count)
        }
        (Some("sockets"), Some(count @ 1..)) => (Medium::Sockets, REAL_SCHEDULES_AT_ONCE, count),
        (Some("explain"), Some(seed)) => {
            println!("{}", campaign::explain(seed));
            return ExitCode::SUCCESS;
        }
        _ => {
            eprintln!(
                "usage: campaign simulated COUNT | campaign sockets COUNT | campaign explain SEED"
            );
            return ExitCode::from(2);
        }
    };
    let tally = campaign::run(0..count, medium, threads);
    for (seed, breach) in &tally.breaches {
        println!("seed {seed} on {}: {breach:?}", campaign::controller_of(*seed));
    }
    let failed = tally.breaches.iter().map(|(seed, _)| seed).collect::<BTreeSet<_>>().len() as u64;
    println!("outcomes: {:?}", tally.outcomes);
    println!("campaign: {} passed, {failed} failed", count - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

//! A module as a real process: the system's clock, network, environment and signals.

mod ansible;
mod interrupts;

use std::process::ExitCode;
use std::sync::Arc;

use bide_controller::Outcome;
use bide_controller::config_file::Search;
use bide_polling::SystemClock;
use bide_protocol::{Invalid, Params, Secrets, guard};
use bide_transport::{Http, Network, TlsSettings};
use secrecy::ExposeSecret;
use serde_json::{Map, Value};

pub use self::ansible::{bare, named_in_args};
pub use self::interrupts::Caller;
use self::interrupts::Interrupts;
use crate::sinks::{self, Context};
use crate::{Host, Module, Report, Sink, execute};

/// Makes the sinks that show a task to whoever started it.
pub type Display<'a> = &'a dyn Fn(&Params) -> Vec<Box<dyn Sink>>;

/// Checks `args` and runs the module. The report is not yet masked.
pub fn run(
    module: &Module,
    args: Map<String, Value>,
    secrets: &Secrets,
    caller: Caller,
    display: Display<'_>,
) -> Report {
    let clock = Arc::new(SystemClock::start());
    let report = guard(|| match module.spec.parse(args, &env, secrets) {
        Ok(params) => {
            let mut sinks = display(&params);
            sinks.extend(sinks::asked_for(&Context {
                module,
                params: &params,
                clock: &clock,
                secrets,
            }));
            run_checked(module, &params, &clock, secrets, caller, &sinks)
        }
        Err(Invalid(msg)) => Report::failure(Outcome::Invalid, msg),
    });
    report.unwrap_or_else(|panic| Report::failure(Outcome::Error, panic))
}

fn run_checked(
    module: &Module,
    params: &Params,
    clock: &Arc<SystemClock>,
    secrets: &Secrets,
    caller: Caller,
    sinks: &[Box<dyn Sink>],
) -> Report {
    let interrupts = Interrupts::new(clock.clone());
    let listening = interrupts.listen(caller);
    let connect = |tls: &TlsSettings| {
        let sleeper = clock.clone();
        let http = Arc::new(Http::new(tls, &env, Arc::new(move || sleeper.wake()))?);
        http.secrets().iter().for_each(|secret| secrets.add(secret.expose_secret()));
        interrupts.abort_reads_of(&http);
        Ok(http as Arc<dyn Network>)
    };
    let config_search = &Search::of_this_process();
    let host =
        Host { clock: &**clock, connect: &connect, env: &env, config_search, secrets, sinks };
    let mut report = execute(module, params, &host);
    if let Err(error) = listening {
        report.warnings.push(format!("This task could not listen for interrupts: {error}"));
    }
    report
}

/// A variable that is not UTF-8 counts as unset.
pub fn env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub fn exit_code(report: &Report) -> ExitCode {
    ExitCode::from(match report.outcome {
        _ if !report.failed => 0,
        Outcome::Invalid | Outcome::Refused | Outcome::NotFound => 2,
        Outcome::WaitTimeout => 3,
        Outcome::Unreachable | Outcome::LaunchUnknown => 4,
        Outcome::Interrupted => interrupts::EXIT_CODE,
        _ => 1,
    })
}

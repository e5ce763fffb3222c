//! A module as a real process: the system's clock, network, environment and signals.

use std::process::ExitCode;
use std::sync::Arc;

use bide_controller::config_file::Search;
use bide_polling::SystemClock;
use bide_protocol::{Invalid, Secrets, Spec, guard};
use bide_sinks::{EventsFile, SinkOptions};
use bide_task::{Environment, Outcome, Report, Sink, finish_sinks};
use bide_transport::{Http, Network, TlsSettings};
use secrecy::ExposeSecret;
use serde_json::{Map, Value};

use super::interrupts::{self, Caller, Interrupts};
use crate::module::{Invocation, Module};
use crate::options::report::EVENTS_FILE;

/// Makes the sink that shows a task to whoever started it.
pub type Display<'a> = &'a dyn Fn(&SinkOptions) -> Option<Box<dyn Sink>>;

/// The one option that is honored even when others are invalid.
static EVENTS_FILE_ALONE: Spec = Spec {
    name: "",
    summary: "",
    description: &[],
    options: &[EVENTS_FILE],
    groups: &[],
    rules: &[],
    check_mode: "",
    examples: "",
    returns: &[],
    positional: &[],
    tower_alias: false,
};

/// Checks `args` and runs the module. The report is not yet masked.
pub fn run(
    module: &'static Module,
    args: Map<String, Value>,
    secrets: &Secrets,
    caller: Caller,
    display: Display<'_>,
) -> Report {
    let clock = Arc::new(SystemClock::start());
    let spare_args = events_file_args(module, &args);
    let mut invocation = match guard(|| module.parse(args, &env, secrets)) {
        Ok(Ok(invocation)) => invocation,
        Ok(Err(Invalid(msg))) => {
            return refuse(module, &spare_args, secrets, Report::failure(Outcome::Invalid, msg));
        }
        Err(panic) => {
            return refuse(module, &spare_args, secrets, Report::failure(Outcome::Error, panic));
        }
    };
    let interrupts = Interrupts::new(clock.clone());
    if let Err(error) = interrupts.listen(caller) {
        invocation
            .params
            .warnings
            .push(format!("This task cannot clean up if it is interrupted: {error}."));
    }
    let mut sinks = Vec::new();
    let report = guard(|| {
        sinks.extend(display(&invocation.sinks));
        sinks.extend(events_file(module, &invocation.sinks, secrets));
        execute_here(&invocation, &clock, secrets, &interrupts, &sinks)
    });
    report.unwrap_or_else(|panic| {
        finish_sinks(Report::failure(Outcome::Error, panic), sinks.iter().map(Box::as_ref))
    })
}

/// Ends a task that cannot start, and closes its event file with `report` if `args` name one.
pub fn refuse(
    module: &Module,
    args: &Map<String, Value>,
    secrets: &Secrets,
    report: Report,
) -> Report {
    let params = EVENTS_FILE_ALONE.parse(events_file_args(module, args), &env, secrets);
    let options =
        params.and_then(|params| Ok(SinkOptions { no_log: params.no_log, ..params.get()? }));
    // The report already says what is wrong with these options.
    finish_sinks(
        report,
        options.ok().and_then(|options| events_file(module, &options, secrets)).as_deref(),
    )
}

fn events_file_args(module: &Module, args: &Map<String, Value>) -> Map<String, Value> {
    let has_option = module.spec.all_options().any(|option| option.name == EVENTS_FILE.name);
    let keys =
        [EVENTS_FILE.name, "_ansible_no_log", "_bide_no_log"].into_iter().filter(|_| has_option);
    keys.filter_map(|key| Some((key.to_owned(), args.get(key)?.clone()))).collect()
}

fn events_file(module: &Module, options: &SinkOptions, secrets: &Secrets) -> Option<Box<dyn Sink>> {
    Some(Box::new(EventsFile::begin(module.spec.name, options, secrets)?))
}

fn execute_here(
    invocation: &Invocation,
    clock: &Arc<SystemClock>,
    secrets: &Secrets,
    interrupts: &Interrupts,
    sinks: &[Box<dyn Sink>],
) -> Report {
    let connect = |tls: &TlsSettings| {
        let sleeper = clock.clone();
        let http = Arc::new(Http::new(tls, &env, Arc::new(move || sleeper.wake()))?);
        http.secrets().iter().for_each(|secret| secrets.add(secret.expose_secret()));
        interrupts.abort_reads_of(&http);
        Ok(http as Arc<dyn Network>)
    };
    let config_search = &Search::of_this_process();
    let environment = Environment {
        clock: &**clock,
        connect: &connect,
        env: &env,
        config_search,
        secrets,
        sinks,
    };
    invocation.execute(&environment)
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

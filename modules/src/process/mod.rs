//! A module as a real process: the system's clock, network, environment and signals.

mod ansible;
mod interrupts;

use std::process::ExitCode;
use std::sync::Arc;

use bide_controller::Outcome;
use bide_controller::config_file::Search;
use bide_polling::SystemClock;
use bide_protocol::{Invalid, Params, Secrets, Spec, guard};
use bide_transport::{Http, Network, TlsSettings};
use secrecy::ExposeSecret;
use serde_json::{Map, Value};

pub use self::ansible::{bare, named_in_args};
pub use self::interrupts::Caller;
use self::interrupts::Interrupts;
use crate::options::report::EVENTS_FILE;
use crate::sinks::EventsFile;
use crate::{Environment, Module, Report, Sink, execute};

/// Makes the sink that shows a task to whoever started it.
pub type Display<'a> = &'a dyn Fn(&Params) -> Option<Box<dyn Sink>>;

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
    tower_alias: false,
};

/// Checks `args` and runs the module. The report is not yet masked.
pub fn run(
    module: &Module,
    args: Map<String, Value>,
    secrets: &Secrets,
    caller: Caller,
    display: Display<'_>,
) -> Report {
    let clock = Arc::new(SystemClock::start());
    let spare_args = events_file_args(module, &args);
    let mut params = match guard(|| module.spec.parse(args, &env, secrets)) {
        Ok(Ok(params)) => params,
        Ok(Err(Invalid(msg))) => {
            return refuse(module, &spare_args, secrets, Report::failure(Outcome::Invalid, msg));
        }
        Err(panic) => {
            return refuse(module, &spare_args, secrets, Report::failure(Outcome::Error, panic));
        }
    };
    let interrupts = Interrupts::new(clock.clone());
    if let Err(error) = interrupts.listen(caller) {
        params.warnings.push(format!("This task cannot clean up if it is interrupted: {error}."));
    }
    let mut sinks = Vec::new();
    let report = guard(|| {
        sinks.extend(display(&params));
        sinks.extend(events_file(module, &params, secrets));
        execute_here(module, &params, &clock, secrets, &interrupts, &sinks)
    });
    report.unwrap_or_else(|panic| conclude(Report::failure(Outcome::Error, panic), &sinks))
}

/// Ends a task that cannot start, and closes its event file with `report` if `args` name one.
pub fn refuse(
    module: &Module,
    args: &Map<String, Value>,
    secrets: &Secrets,
    report: Report,
) -> Report {
    let params = EVENTS_FILE_ALONE.parse(events_file_args(module, args), &env, secrets);
    conclude(
        report,
        params.ok().and_then(|params| events_file(module, &params, secrets)).as_slice(),
    )
}

fn events_file_args(module: &Module, args: &Map<String, Value>) -> Map<String, Value> {
    let has_option = module.spec.all_options().any(|option| option.name == EVENTS_FILE.name);
    let keys =
        [EVENTS_FILE.name, "_ansible_no_log", "_bide_no_log"].into_iter().filter(|_| has_option);
    keys.filter_map(|key| Some((key.to_owned(), args.get(key)?.clone()))).collect()
}

fn events_file(module: &Module, params: &Params, secrets: &Secrets) -> Option<Box<dyn Sink>> {
    Some(Box::new(EventsFile::begin(module.spec.name, params, secrets)?))
}

fn conclude(mut report: Report, sinks: &[Box<dyn Sink>]) -> Report {
    sinks.iter().for_each(|sink| report.hand_to(sink.as_ref()));
    report
}

fn execute_here(
    module: &Module,
    params: &Params,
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
    let host = Environment {
        clock: &**clock,
        connect: &connect,
        env: &env,
        config_search,
        secrets,
        sinks,
    };
    execute(module, params, &host)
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

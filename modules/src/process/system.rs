//! A module as a real process: the system's clock, network, environment and signals.

use std::sync::Arc;

use bide_controller::config_file::Search;
use bide_polling::SystemClock;
use bide_protocol::{Invalid, Secrets, Spec, guard, message};
use bide_sinks::{EventsFile, ReportFiles, SinkOptions};
use bide_task::{Environment, Outcome, Report, Sink, Terminal, finish_sinks};
use bide_transport::{Http, Network, TlsSettings};
use secrecy::ExposeSecret;
use serde_json::{Map, Value};

use super::interrupts::{Caller, Interrupts};
use crate::module::{Invocation, Module};
use crate::options::report::{EVENTS_FILE, JUNIT_FILE, OUTPUTS_FILE, SUMMARY_FILE};

/// Makes the sinks that show a task to whoever started it.
pub type Display<'a> = &'a dyn Fn(&SinkOptions) -> Vec<Box<dyn Sink>>;

/// The options that are honored even when others are invalid.
static FILES_ALONE: Spec = Spec {
    name: "",
    summary: "",
    description: &[],
    options: &[EVENTS_FILE, SUMMARY_FILE, JUNIT_FILE, OUTPUTS_FILE],
    groups: &[],
    rules: &[],
    check_mode: "",
    examples: "",
    returns: &[],
    positional: &[],
    drawing: &[],
    tower_alias: false,
};

/// Checks `args` and runs the module.
pub fn run(
    module: &'static Module,
    args: Map<String, Value>,
    secrets: &Secrets,
    caller: Caller,
    display: Display<'_>,
    terminal: Option<&dyn Terminal>,
) -> Report {
    let clock = Arc::new(SystemClock::start());
    let spare_args = file_args(module, &args);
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
            .push(message!("This <task|command> cannot clean up if it is interrupted: {}.", error));
    }
    let mut sinks = Vec::new();
    let report = guard(|| {
        sinks.extend(display(&invocation.sinks));
        sinks.extend(files(module, &invocation.sinks, secrets));
        execute_here(&invocation, &clock, secrets, &interrupts, &sinks, terminal)
    });
    report.unwrap_or_else(|panic| {
        finish_sinks(Report::failure(Outcome::Error, panic), secrets, sinks.iter().map(Box::as_ref))
    })
}

/// Ends a task that cannot start, and writes `report` to the files that `args` name.
pub fn refuse(
    module: &Module,
    args: &Map<String, Value>,
    secrets: &Secrets,
    report: Report,
) -> Report {
    let params = FILES_ALONE.parse(file_args(module, args), &env, secrets);
    let options =
        params.and_then(|params| Ok(SinkOptions { no_log: params.no_log, ..params.get()? }));
    // The report already says what is wrong with these options.
    let sinks = options.map(|options| files(module, &options, secrets)).unwrap_or_default();
    finish_sinks(report, secrets, sinks.iter().map(Box::as_ref))
}

fn file_args(module: &Module, args: &Map<String, Value>) -> Map<String, Value> {
    let is_file = |name: &&str| FILES_ALONE.options.iter().any(|file| file.name == *name);
    let keys = module.spec.all_options().map(|option| option.name).filter(is_file);
    let keys = keys.chain(["_ansible_no_log", "_bide_no_log"]);
    keys.filter_map(|key| Some((key.to_owned(), args.get(key)?.clone()))).collect()
}

/// The sinks for the event file and the report files.
pub fn files(module: &Module, options: &SinkOptions, secrets: &Secrets) -> Vec<Box<dyn Sink>> {
    let events =
        EventsFile::begin(module.spec.name, options, secrets).map(|sink| Box::new(sink) as _);
    let reports = ReportFiles::new(options, secrets).map(|sink| Box::new(sink) as _);
    events.into_iter().chain(reports).collect()
}

fn execute_here(
    invocation: &Invocation,
    clock: &Arc<SystemClock>,
    secrets: &Secrets,
    interrupts: &Interrupts,
    sinks: &[Box<dyn Sink>],
    terminal: Option<&dyn Terminal>,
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
        terminal,
    };
    invocation.execute(&environment)
}

/// A variable that is not UTF-8 counts as unset.
pub fn env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

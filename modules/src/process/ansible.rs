//! The way in for Ansible: a file of arguments, and exactly one JSON result.

use std::ffi::OsString;
use std::process::ExitCode;

use bide_json::Dict;
use bide_protocol::{Invalid, Secrets, read_args, render_result};
use bide_sinks::{BackgroundWriter, Format, Progress, ProgressLines, RequestLog, SinkOptions};
use bide_task::{Outcome, Report, Sink, finish_sinks};
use serde_json::{Map, Value};

use super::exit::{exit_code, print_and_exit};
use super::interrupts::Caller;
use super::system::run;
use crate::module::Module;
use crate::{ALL, find};

type Args = Map<String, Value>;

/// The `main` of a module's own binary.
pub fn bare(module: &'static Module) -> ExitCode {
    let operands: Vec<OsString> = std::env::args_os().skip(1).collect();
    answer(module.spec.name, &operands, &|_| Ok(module))
}

/// The `main` of `bide module`, where the key `_bide_module` says which module to run.
pub fn named_in_args(operands: &[OsString]) -> ExitCode {
    answer("bide module", operands, &|args| {
        args.get("_bide_module").and_then(|name| find(&name.text()?)).ok_or_else(|| {
            let names: Vec<_> = ALL.iter().map(|module| module.spec.name).collect();
            Invalid::new(format!("The key _bide_module must name one of: {}.", names.join(", ")))
        })
    })
}

fn answer(
    command: &str,
    operands: &[OsString],
    choose: &dyn Fn(&Dict) -> Result<&'static Module, Invalid>,
) -> ExitCode {
    let secrets = Secrets::default();
    let report = match read(command, operands).and_then(|args| Ok((choose(&args)?, args))) {
        Ok((module, args)) => run_task(module, module.spec.arguments(args), &secrets),
        Err(Invalid(msg)) => finish_sinks(Report::failure(Outcome::Invalid, msg), &secrets, []),
    };
    print_and_exit(render_result(&report), exit_code(&report))
}

fn run_task(module: &'static Module, args: Args, secrets: &Secrets) -> Report {
    let (caller, log) = (caller(&args), RequestLog::new(secrets));
    let display = |options: &SinkOptions| -> Vec<Box<dyn Sink>> {
        let filter = options.display_filter(Progress::None);
        match caller {
            Caller::Plugin => {
                let writer = BackgroundWriter::to_stream(std::io::stderr());
                vec![Box::new(ProgressLines::new(secrets, filter, Format::Relay, writer))]
            }
            _ if filter.requests => vec![Box::new(log.clone())],
            _ => Vec::new(),
        }
    };
    let mut report = run(module, args, secrets, caller, &display, None);
    log.add_to(&mut report);
    report
}

fn read(command: &str, operands: &[OsString]) -> Result<Dict, Invalid> {
    match operands {
        [path] if !path.as_encoded_bytes().starts_with(b"-") => read_args(path.as_ref()),
        _ => Err(Invalid::new(format!(
            "Usage: {command} ARGS_FILE, where the file holds the module's options as one JSON object. \
             To give options as flags, see `bide --help`."
        ))),
    }
}

fn caller(args: &Args) -> Caller {
    if args.get("_bide_relay") == Some(&Value::Bool(true)) {
        Caller::Plugin
    } else if args.keys().any(|key| key.starts_with("_ansible_")) {
        Caller::Ansible
    } else {
        Caller::Script
    }
}

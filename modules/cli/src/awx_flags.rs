//! The flags of the `awx` command, so that its scripts carry over.

use std::ffi::OsString;

use bide_protocol::Spec;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Map, Value};

const MONITOR: &str = "monitor";

const RENAMED: [(&str, &str); 8] = [
    ("--job-tags", "--tags"),
    ("--action-timeout", "--timeout"),
    ("--conf.host", "--controller-host"),
    ("--conf.username", "--controller-username"),
    ("--conf.password", "--controller-password"),
    ("--conf.token", "--controller-oauthtoken"),
    ("--conf.insecure", "--validate-certs=false"),
    ("-k", "--validate-certs=false"),
];

/// Gives each flag our spelling. No value of a flag starts with a dash, but for a negative number.
pub fn respell(args: &mut [OsString]) -> Result<(), clap::Error> {
    let mut typed = Vec::new();
    for arg in args.iter_mut().skip(1).take_while(|arg| *arg != "--") {
        let Some(word) = arg.to_str().filter(|word| word.starts_with("--") || *word == "-k") else {
            continue;
        };
        let (flag, value) =
            word.find('=').and_then(|at| word.split_at_checked(at)).unwrap_or((word, ""));
        let flag = flag.replace('_', "-");
        let ours =
            RENAMED.iter().find(|(theirs, _)| *theirs == flag).map_or(&*flag, |(_, ours)| ours);
        *arg = format!("{ours}{value}").into();
        typed.push(flag);
    }
    if ["--timeout", "--action-timeout"].iter().all(|flag| typed.iter().any(|it| it == flag)) {
        let why = "--timeout limits the wait here, as --action-timeout does. For the job's own limit, use --job-timeout\n";
        return Err(clap::Error::raw(ErrorKind::ArgumentConflict, why));
    }
    Ok(())
}

fn has(spec: &Spec, name: &str) -> bool {
    spec.all_options().any(|option| option.name == name)
}

/// `--monitor`, for a command that can show a run's output.
pub fn monitor(spec: &Spec) -> Option<Arg> {
    let arg = Arg::new(MONITOR).long(MONITOR).action(ArgAction::SetTrue);
    has(spec, "progress")
        .then(|| arg.help("Wait and print the jobs' output, as the awx command does"))
}

pub fn apply_monitor(spec: &Spec, matches: &ArgMatches, args: &mut Map<String, Value>) {
    if matches!(matches.try_get_one(MONITOR), Ok(Some(true))) {
        args.entry("progress").or_insert("output".into());
        if has(spec, "wait") {
            args.entry("wait").or_insert("true".into());
        }
    }
}

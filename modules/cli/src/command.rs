//! The command line's grammar: a subcommand for each module, and a few of its own.

use std::ffi::OsString;

use bide_modules::{ALL, LINKS_KEY, Module, commands};
use bide_protocol::{Drawing, Invalid, Literal};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::flags::Flag;
use crate::help::dashed;
use crate::task::{Output, Task};
use crate::{awx_flags, github, help, operands};

pub const MODULE: &str = "module";
const DETAILS: &str = "details";
const COMPLETIONS: &str = "completions";

const AFTER_HELP: &str = "\
The controller comes from CONTROLLER_HOST, and the login from CONTROLLER_OAUTH_TOKEN or from \
CONTROLLER_USERNAME and CONTROLLER_PASSWORD. Flags and tower_cli.cfg work too.

Exit codes:
    0  passed
    1  the run did not succeed
    2  bad usage, refused or not found
    3  the wait timed out
    4  controller unreachable, or launch unknown
    5  passed, but the output could not be written
  130  interrupted";

pub enum Request {
    Task(Task),
    Module(Option<OsString>),
    Completions(Shell),
}

/// Everything that has an option table, by its name on the command line.
pub fn runnable() -> impl Iterator<Item = (String, &'static Module)> {
    let mut modules: Vec<_> = ALL.iter().map(|&module| (module.spec.name, module)).collect();
    modules.sort_by_key(|(name, _)| *name);
    let own = commands::ALL.iter().map(|command| (command.name, &command.module));
    own.chain(modules).map(|(name, module)| (dashed(name), module))
}

pub fn command() -> Command {
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .help(help)
            .action(ArgAction::SetTrue)
            .global(true)
            .help_heading("General")
    };
    Command::new("bide")
        .bin_name("bide")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(AFTER_HELP)
        .max_term_width(100)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(switch("json", "Print the module's result as one line of JSON"))
        .arg(switch("check", "Look and validate, but launch, decide, cancel and post nothing"))
        .arg(
            switch("verbose", "Log each request, with its time")
                .short('v')
                .action(ArgAction::Count),
        )
        .subcommands(runnable().map(|(name, module)| of_module(name, module)))
        .subcommand(
            Command::new(COMPLETIONS)
                .about("Print a shell's completion script")
                .arg(Arg::new("SHELL").required(true).value_parser(value_parser!(Shell))),
        )
        .subcommand(
            Command::new(github::COMMAND)
                .about("Run a step of the GitHub action, with the inputs in the environment"),
        )
        .subcommand(
            Command::new(MODULE)
                .about("Run a module from a file of JSON arguments, as Ansible does")
                .arg(Arg::new("ARGS_FILE").required(true).value_parser(value_parser!(OsString))),
        )
}

fn of_module(name: String, module: &Module) -> Command {
    let spec = module.spec;
    Command::new(&name)
        .override_usage(operands::usage(&name, spec).join("\n       "))
        .args(operands::arg(spec))
        .about(spec.summary)
        .long_about(help::about(spec))
        .args(Flag::all_of(spec).iter().flat_map(Flag::args))
        .args(spec.drawing.iter().copied().filter_map(flag_for))
        .args(awx_flags::monitor(spec))
}

fn flag_for(drawing: Drawing) -> Option<Arg> {
    Some(match drawing {
        Drawing::ApprovalDetails => Arg::new(DETAILS)
            .long(DETAILS)
            .action(ArgAction::SetTrue)
            .help("Print each approval's plan, artifacts, variables, votes and link too"),
        Drawing::Mermaid => Arg::new("format")
            .long("format")
            .value_name("FORMAT")
            .value_parser(["text", "mermaid"])
            .help("Print text, or the run's graph as a Mermaid flowchart"),
        Drawing::LiveTree | Drawing::NoResumeHint => return None,
    })
}

pub fn parse(mut args: Vec<OsString>) -> Result<Request, clap::Error> {
    let find = |typed: &str| runnable().find(|(name, _)| name == typed).map(|(_, module)| module);
    awx_flags::respell(&mut args)?;
    // No flag before the command takes a value.
    let typed =
        args.iter().skip(1).filter_map(|arg| arg.to_str()).find(|arg| !arg.starts_with('-'));
    if let Some(module) = typed.and_then(find) {
        operands::close_switches(module.spec, &mut args);
    }
    let mut matches = command().try_get_matches_from(args).map_err(explain_secret_flag)?;
    let incomplete = || command().error(ErrorKind::MissingSubcommand, "a command is required");
    let (name, mut matches) = matches.remove_subcommand().ok_or_else(incomplete)?;
    let module = match name.as_str() {
        COMPLETIONS => {
            return matches.remove_one("SHELL").map(Request::Completions).ok_or_else(incomplete);
        }
        MODULE => return Ok(Request::Module(matches.remove_one("ARGS_FILE"))),
        github::COMMAND => return Ok(Request::Task(github::from_environment())),
        name => find(name).ok_or_else(incomplete)?,
    };
    let mut task = Task::new(name.clone(), module, output(&matches)?);
    task.has_details = matches!(matches.try_get_one(DETAILS), Ok(Some(true)));
    read_options(&mut task, &name, module, &matches);
    awx_flags::apply_monitor(module.spec, &matches, &mut task.args);
    task.problems.extend(timeout_without_wait(module, &task));
    if task.has_details {
        task.args.insert("include".into(), "plan".into());
    }
    if task.output == Output::Mermaid {
        task.args.insert("include".into(), "nodes".into());
    }
    task.args.insert("_ansible_check_mode".into(), matches.get_flag("check").into());
    if matches.get_count("verbose") > 0 {
        task.args.insert("_ansible_verbosity".into(), bide_sinks::REQUEST_VERBOSITY.into());
    }
    Ok(Request::Task(task))
}

/// Fills the task's arguments from the flags and the positional arguments.
fn read_options(task: &mut Task, name: &str, module: &Module, matches: &ArgMatches) {
    let operands = operands::assign(name, module.spec, matches);
    let operands = operands.map_err(|problem| task.problems.push(problem)).unwrap_or_default();
    let mut links = Vec::new();
    for flag in Flag::all_of(module.spec) {
        let operand = operands.iter().find(|(option, _)| std::ptr::eq(*option, flag.option));
        match flag.read(operand.map(|(_, texts)| texts.as_slice()), matches, &mut links) {
            Ok(Some(value)) => flag.insert(&mut task.args, value),
            Ok(None) => {}
            Err(problem) => task.problems.push(problem),
        }
    }
    task.args.extend((!links.is_empty()).then(|| (LINKS_KEY.to_owned(), links.into())));
}

/// A playbook may get `timeout` from `module_defaults`. Whoever types it expects a wait.
fn timeout_without_wait(module: &Module, task: &Task) -> Option<Invalid> {
    let wait = module.spec.all_options().find(|option| option.name == "wait")?;
    let is_unused = matches!(wait.default, Some(Literal::Bool(false)))
        && !task.args.contains_key("wait")
        && task.args.contains_key("timeout");
    is_unused.then(|| Invalid::new("This command does not wait, so --timeout would have no effect. Add --wait, or leave that out."))
}

fn output(matches: &ArgMatches) -> Result<Output, clap::Error> {
    let format = matches.try_get_one::<String>("format").ok().flatten();
    match (matches.get_flag("json"), format.map(String::as_str)) {
        (true, Some(_)) => {
            Err(command().error(ErrorKind::ArgumentConflict, "give --json or --format, not both"))
        }
        (true, None) => Ok(Output::Json),
        (false, Some("mermaid")) => Ok(Output::Mermaid),
        (false, _) => Ok(Output::Text),
    }
}

fn explain_secret_flag(error: clap::Error) -> clap::Error {
    let typed = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let mut flags = ALL.iter().flat_map(|module| Flag::all_of(module.spec));
    match flags.find(|flag| {
        flag.option.secret && flag.spellings().any(|name| typed == format!("--{name}"))
    }) {
        Some(flag) => clap::Error::raw(
            ErrorKind::UnknownArgument,
            format!(
                "{typed} would show a secret to every user of this machine. {}\n",
                flag.secret_sources()
            ),
        ),
        None => error,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn task(line: &[&str]) -> Task {
        let line = ["bide"].iter().chain(line).map(OsString::from).collect();
        let Ok(Request::Task(mut task)) = parse(line) else { panic!("not a task") };
        task.args.retain(|_, value| value != false);
        task
    }

    #[test]
    fn no_two_flags_clash() {
        command().debug_assert();
    }

    #[test]
    fn flags_become_the_arguments_that_ansible_would_send() {
        let task = task(&[
            "-vv",
            "job-launch",
            "--job-template",
            "Deploy",
            "--wait",
            "--diff-mode",
            "false",
            "--tags",
            "a,b",
            "--tags=c",
            "--include=",
            "--extra-vars",
            "k=v,w=x",
            "--timeout",
            "-1",
            "--check",
        ]);
        let expected = json!({
            "name": "Deploy", "wait": "true", "diff_mode": "false", "tags": ["a", "b", "c"], "include": [],
            "extra_vars": r#"{"k":"v","w":"x"}"#, "timeout": "-1", "_ansible_check_mode": true, "_ansible_verbosity": 3,
        });
        assert_eq!(Value::from(task.args), expected);
    }

    #[test]
    fn positional_arguments_stand_for_flags() {
        for (line, expected) in [
            ("job-launch Deploy", json!({"name": "Deploy"})),
            ("job-launch --wait Deploy", json!({"name": "Deploy", "wait": "true"})),
            ("-v job-launch --wait no Deploy", json!({"name": "Deploy", "wait": "no"})),
            ("job-launch --wait 1 --name Deploy", json!({"name": "Deploy", "wait": "1"})),
            ("job-launch --wait -- --odd", json!({"name": "--odd", "wait": "true"})),
            ("job-wait 7", json!({"job_id": "7"})),
            ("job-wait --fail-fast 1 2", json!({"job_ids": ["1", "2"], "fail_fast": "true"})),
            ("workflow-node-wait 7 Gate", json!({"workflow_job_id": "7", "name": "Gate"})),
            ("workflow-node-wait 7 --name Gate", json!({"workflow_job_id": "7", "name": "Gate"})),
            (
                "workflow-node-wait 7 --identifier a",
                json!({"workflow_job_id": "7", "identifier": "a"}),
            ),
            ("inventory-source-update Web", json!({"inventory": "Web"})),
            ("inventory-source-update A --inventory Web", json!({"inventory": "Web", "name": "A"})),
            ("workflow-approval 9", json!({"approval_id": "9"})),
            ("workflow-approval 7 Gate", json!({"workflow_job_id": "7", "name": "Gate"})),
            ("workflow-approval 7 --name Gate", json!({"workflow_job_id": "7", "name": "Gate"})),
            ("approval-list --all A,B C", json!({"templates": ["A,B", "C"], "all": "true"})),
            ("job-list", json!({})),
            ("watch 7", json!({"job_id": "7"})),
            ("watch Release", json!({"template": "Release"})),
            ("api --all jobs", json!({"path": "jobs", "all": "true"})),
        ] {
            let mut task = task(&line.split(' ').collect::<Vec<_>>());
            task.args.remove("_ansible_verbosity");
            assert_eq!((Value::from(task.args), task.problems), (expected, vec![]), "{line}");
        }
    }

    #[test]
    fn the_flags_of_the_awx_command_carry_over() {
        let line = "job-launch 7 --extra_vars {a_b:1} --job_tags=a_b --skip_tags c --diff_mode true --monitor \
                    --action-timeout 60 --conf.host awx.test -k";
        let line = line.replace("{a_b:1}", r#"{"a_b":1}"#);
        let task = task(&line.split_whitespace().collect::<Vec<_>>());
        let expected = json!({
            "name": "7", "extra_vars": r#"{"a_b":1}"#, "tags": ["a_b"], "skip_tags": ["c"], "diff_mode": "true",
            "wait": "true", "progress": "output", "timeout": "60", "controller_host": "awx.test", "validate_certs": "false",
        });
        assert_eq!((Value::from(task.args), task.problems), (expected, vec![]));
        assert_eq!(self::task(&["job-launch", "--", "--a_b"]).args["name"], "--a_b");
        for (line, words) in [
            ("bide job-launch A --timeout 9 --action_timeout 5", "--job-timeout"),
            ("bide job-launch A --conf.token=hunter2", "CONTROLLER_OAUTH_TOKEN"),
        ] {
            let Err(error) = parse(line.split(' ').map(OsString::from).collect()) else {
                panic!("{line}")
            };
            assert!(
                error.to_string().contains(words) && !error.to_string().contains("hunter2"),
                "{error}"
            );
        }
    }

    #[test]
    fn watch_has_the_flags_of_a_wait_on_one_run() {
        let names =
            |module: &Module| module.spec.all_options().map(|it| it.name).collect::<Vec<_>>();
        let mut lacking = names(&bide_modules::job_wait::MODULE);
        lacking.retain(|name| !names(&commands::watch::COMMAND.module).contains(name));
        assert_eq!(lacking, ["job_ids", "fail_fast", "job_type"]);
    }

    #[test]
    fn variables_are_merged_in_the_order_given() {
        let line = "job-launch -e a=1,2 --extra-vars b=1,c={} -eb=2 A --extra-vars {'d':None} -e";
        let expected = json!({"a": "1,2", "b": "2", "c": [true], "d": null});
        assert_eq!(
            task(&line.split(' ').chain(["{c: [yes]}"]).collect::<Vec<_>>()).args["extra_vars"],
            expected.to_string()
        );
    }

    #[test]
    fn an_argument_too_many_is_refused_and_not_quoted() {
        for line in
            ["job-launch Deploy hunter2", "job-launch hunter2 --name A", "job-wait 8 --job-id 7"]
        {
            let problem = task(&line.split(' ').collect::<Vec<_>>()).problems[0].0.text();
            assert!(problem.contains("do not fit 'bide job-") && !problem.contains("hunter2"));
        }
    }

    #[test]
    fn a_timeout_is_refused_where_nothing_waits() {
        let problems = |line: &str| task(&line.split(' ').collect::<Vec<_>>()).problems.len();
        let lines = [
            "job-launch A --timeout 9",
            "job-launch A --timeout 9 --wait",
            "workflow-launch A --timeout 9",
        ];
        assert_eq!(lines.map(problems), [1, 0, 0]);
    }

    #[test]
    fn a_list_of_dicts_takes_one_for_each_use_of_its_flag() {
        let task = task(&["bulk-job-launch", "--jobs", r#"{"a": 1, "b": 2}"#, "--jobs", "a=3"]);
        assert_eq!(task.args["jobs"], json!([r#"{"a": 1, "b": 2}"#, "a=3"]));
    }

    #[test]
    fn a_password_inside_an_address_is_refused() {
        let task = task(&["watch", "7", "--controller-host", "admin:hunter2@awx.test"]);
        assert_eq!(Value::from(task.args), json!({"job_id": "7"}));
        assert!(task.problems[0].0.text().starts_with("--controller-host holds a password"));
    }
}

//! `bide github-action`: the program behind `action.yml`, whose inputs it reads from the environment.

use std::ffi::OsString;

use bide_json::{Dict, Level};
use bide_modules::options::CONNECTION;
use bide_modules::{
    Module, inventory_source_update, job_launch, job_wait, plan, project_update, workflow_launch,
};
use bide_protocol::{Invalid, Kind, Opt};
use bide_task::digest_of;
use serde_json::{Map, Value};

use crate::files;
use crate::task::{Output, Task};

pub const COMMAND: &str = "github-action";
/// The input `extra_vars` is in `BIDE_INPUT_EXTRA_VARS`.
const INPUT_PREFIX: &str = "BIDE_INPUT_";
/// The inputs that choose the module. Each is an option of its module too.
const TARGETS: [(&str, &Module); 3] = [
    ("job_template", &job_launch::MODULE),
    ("workflow_template", &workflow_launch::MODULE),
    ("job_id", &job_wait::MODULE),
];
/// The inputs that name something to sync, in their order, each with its module and the option that it fills.
const SYNCS: [(&str, &Module, &str); 2] = [
    ("sync_project", &project_update::MODULE, "name"),
    ("sync_inventory", &inventory_source_update::MODULE, "inventory"),
];
/// What a sync shares with the launch after it, besides the connection.
const SHARED: [&str; 8] = [
    "organization",
    "progress",
    "interval",
    "websocket",
    "on_timeout",
    "on_interrupt",
    "events_file",
    "_ansible_verbosity",
];
/// With the id of the CI run, these tell a step from every other, and are the same in each attempt.
const STEP_IDENTITY: [&str; 3] =
    ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "BIDE_INPUT_STEP_IDENTITY"];
/// The inputs that are no option of a module.
const OWN_INPUTS: [&str; 6] =
    ["plan", "options", "on_rerun", "step_identity", "sync_project", "sync_inventory"];

/// An empty one of these is a finding. So `action.yml` gives them [`NOT_GIVEN`] as their default.
const NEVER_EMPTY: [&str; 5] = ["inventory", "limit", "scm_branch", "tags", "skip_tags"];
const NOT_GIVEN: &str = "<not given>";

type Args = Map<String, Value>;

pub fn from_environment() -> Task {
    let text = |text: OsString| text.to_string_lossy().into_owned();
    task(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
}

/// GitHub gives an input that was not set as its default, or else as empty text.
fn task(variables: impl IntoIterator<Item = (String, String)>) -> Task {
    let is_given = |(key, text): &(String, String)| match key.strip_prefix(INPUT_PREFIX) {
        Some(name) if NEVER_EMPTY.contains(&&*name.to_lowercase()) => text != NOT_GIVEN,
        _ => !text.is_empty() && text != NOT_GIVEN,
    };
    let mut variables = Vec::from_iter(variables);
    let is_target = |key: &str| {
        TARGETS.iter().any(|(name, _)| key == format!("{INPUT_PREFIX}{}", name.to_uppercase()))
    };
    let has_empty_target = variables.iter().any(|(key, text)| text.is_empty() && is_target(key));
    variables.retain(is_given);
    let env = |name: &str| variables.iter().find(|(key, _)| key == name).map(|(_, text)| &**text);
    let inputs: Vec<(String, &str)> = (variables.iter())
        .filter_map(|(key, text)| Some((key.strip_prefix(INPUT_PREFIX)?.to_lowercase(), &**text)))
        .collect();

    let mut task = choose(&inputs, has_empty_target, &env).unwrap_or_else(|problem| {
        let mut task = new_task(&job_wait::MODULE, Args::new());
        task.problems.push(problem);
        task
    });
    let reports = [
        ("summary_file", "GITHUB_STEP_SUMMARY"),
        ("outputs_file", "GITHUB_OUTPUT"),
        ("junit_file", "BIDE_INPUT_JUNIT_FILE"),
    ];
    for (option, variable) in reports.into_iter().filter(|(option, _)| has(task.module, option)) {
        task.args.entry(option).or_insert(env(variable).into());
    }
    task
}

fn has(module: &Module, name: &str) -> bool {
    module.spec.all_options().any(|option| option.name == name || option.aliases.contains(&name))
}

/// The plan of what the same inputs would launch. What only a launch or a wait takes is left out.
fn plan_of(target: &str, module: &Module, mut args: Args) -> Task {
    for option in module.spec.all_options() {
        for alias in option.aliases {
            let value = args.remove(*alias);
            args.extend(value.map(|value| (option.name.to_owned(), value)));
        }
    }
    args.retain(|name, _| has(&plan::MODULE, name) || !has(module, name));
    let kind = if target == "job_template" { target } else { "workflow" };
    args.insert("_bide_template_type".to_owned(), kind.into());
    new_task(&plan::MODULE, args)
}

fn new_task(module: &'static Module, args: Args) -> Task {
    let mut task = Task::new(COMMAND.to_owned(), module, Output::GitHub);
    task.args = args;
    task
}

/// The launch, the wait or the last sync, with the syncs that come before it.
fn choose<'a>(
    inputs: &[(String, &str)],
    has_empty_target: bool,
    env: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Task, Invalid> {
    let input = |name: &str| inputs.iter().find(|(key, _)| key == name).map(|(_, text)| *text);
    let mut syncs = Vec::from_iter(
        SYNCS.iter().filter_map(|&(name, module, option)| Some((module, option, input(name)?))),
    );
    let targets = Vec::from_iter(TARGETS.iter().filter(|(name, _)| input(name).is_some()));
    let is_plan = match input("plan").map(bide_yaml::load) {
        None => false,
        Some(Ok(Value::Bool(is_plan))) => is_plan,
        Some(_) => return Err(Invalid::new("The input plan must be true or false.")),
    };
    let mut task = match (targets.as_slice(), syncs.last().copied()) {
        ([("job_id", _)], Some(_)) => {
            return Err(Invalid::new(
                "A sync comes before a launch, so it cannot go with the input job_id.",
            ));
        }
        // A plan changes nothing, so it syncs nothing.
        ([(target, module)], _) if is_plan => {
            return Ok(plan_of(target, module, args(module, inputs, env)?));
        }
        ([], Some(_)) if is_plan => {
            return Err(Invalid::new(
                "A sync has no plan. Give the input job_template or workflow_template.",
            ));
        }
        ([(_, module)], _) => new_task(module, args(module, inputs, env)?),
        // A template's name that came out empty must not leave a step that only syncs, and passes.
        ([], Some((module, option, name))) if !has_empty_target => {
            syncs.pop();
            let mut args = args(module, inputs, env)?;
            if args.insert(option.to_owned(), name.into()).is_some() {
                return Err(Invalid::new(format!("A step that only syncs takes no {option}.")));
            }
            new_task(module, args)
        }
        _ => {
            return Err(Invalid::new(
                "Give exactly one of the inputs job_template, workflow_template and job_id. An empty one counts as \
                 not given. To only sync, leave out all three.",
            ));
        }
    };
    let is_shared = |key: &str| {
        SHARED.contains(&key)
            || CONNECTION.options.iter().any(|it| it.name == key || it.aliases.contains(&key))
    };
    for (module, option, name) in syncs {
        let shared = task.args.iter().filter(|(key, _)| is_shared(key));
        let mut args: Args = shared.map(|(key, value)| (key.clone(), value.clone())).collect();
        args.extend([(option.to_owned(), name.into()), ("wait".to_owned(), true.into())]);
        args.entry("on_interrupt").or_insert("cancel".into());
        task.before.push(new_task(module, args));
    }
    Ok(task)
}

fn args<'a>(
    module: &Module,
    inputs: &[(String, &str)],
    env: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Args, Invalid> {
    let input = |name: &str| inputs.iter().find(|(key, _)| key == name).map(|(_, text)| *text);
    let invalid = |name: &str, why: &str| Invalid::new(format!("The input {name} {why}."));
    let mut args = input("options")
        .map_or(Ok(Args::new()), |text| mapping(text).map(|given| module.spec.arguments(given)))
        .map_err(|why| invalid("options", &why))?;
    for (name, text) in inputs.iter().filter(|(name, _)| !OWN_INPUTS.contains(&name.as_str())) {
        let option = module.spec.all_options().find(|option| option.name == name);
        if text.is_empty() && option.is_none() {
            continue;
        }
        args.insert(name.clone(), value(option, text).map_err(|why| invalid(name, &why))?);
    }

    let (launches, takes_key) = (has(module, "wait"), has(module, "idempotency_key"));
    if launches {
        args.entry("wait").or_insert(true.into());
    }
    if takes_key {
        args.entry("on_failed_key").or_insert("launch".into());
    }
    // A step that only waits leaves a run that someone else launched.
    if launches && args.get("wait") != Some(&false.into()) {
        args.entry("on_interrupt").or_insert("cancel".into());
    }
    args.entry("progress").or_insert("output".into());
    match input("on_rerun") {
        None | Some("attach") if takes_key && !args.contains_key("idempotency_key") => {
            args.extend(step_key(env)?);
        }
        None | Some("attach" | "launch") => {}
        Some(_) => return Err(invalid("on_rerun", "must be attach or launch")),
    }
    if env("RUNNER_DEBUG") == Some("1") {
        args.insert("_ansible_verbosity".to_owned(), bide_sinks::REQUEST_VERBOSITY.into());
    }
    Ok(args)
}

/// What is left as text is judged by the option table, like an option that the module lacks.
fn value(option: Option<&Opt>, text: &str) -> Result<Value, String> {
    let Some(option) = option else { return Ok(text.into()) };
    Ok(match option.kind {
        Kind::Dict => option.argument(&mapping(text)?.into()),
        Kind::List(_) => {
            let items = text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty());
            Some(Vec::from_iter(items))
                .filter(|items| !items.is_empty())
                .map_or(text.trim().into(), Value::from)
        }
        Kind::Bool => bide_yaml::load(text).unwrap_or_else(|_| text.into()),
        _ => text.into(),
    })
}

fn mapping(text: &str) -> Result<Dict, String> {
    let data = match text.strip_prefix('@') {
        Some(path) => files::data(path.trim_end())?,
        None => files::parse(text)
            .map_err(|error| format!("cannot be read as JSON or YAML: {error}"))?,
    };
    match data.open() {
        Level::Dict(mapping) => Ok(mapping),
        // As `toJSON` writes what is not set.
        Level::Scalar(Value::Null) => Ok(Dict::default()),
        _ => Err("must be a JSON or YAML mapping, such as `name: value`".to_owned()),
    }
}

/// The idempotency key that lets a rerun of this step find the step's earlier run.
fn step_key<'a>(env: &dyn Fn(&str) -> Option<&'a str>) -> Result<[(String, Value); 2], Invalid> {
    let run = env("GITHUB_RUN_ID").ok_or_else(|| {
        Invalid::new(
            "GITHUB_RUN_ID is not set. Give the input idempotency_key, or `on_rerun: launch`."
                .to_owned(),
        )
    })?;
    let step = digest_of(&STEP_IDENTITY.map(|name| env(name).unwrap_or_default()).join("\n"));
    let origin = if env("GITHUB_RUN_ATTEMPT") == Some("1") { "first_attempt" } else { "rerun" };
    Ok([
        ("idempotency_key".to_owned(), format!("github-{run}-{step}").into()),
        ("_bide_key_origin".to_owned(), origin.into()),
    ])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const LAUNCH: (&str, &str) = ("BIDE_INPUT_JOB_TEMPLATE", "Deploy");

    /// Of two variables with one name, the first counts.
    fn of(variables: &[(&str, &str)]) -> Task {
        let all = variables.iter().chain(&[("GITHUB_RUN_ID", "42"), ("GITHUB_OUTPUT", "out")]);
        let mut task = task(all.map(|&(name, text)| (name.to_owned(), text.to_owned())));
        task.args.retain(|_, value| !value.is_null());
        task
    }

    #[test]
    fn inputs_become_options_and_win_over_those_in_options() {
        let task = of(&[
            LAUNCH,
            ("BIDE_INPUT_JOB_ID", ""),
            ("BIDE_INPUT_LIMIT", "$(web), db"),
            ("BIDE_INPUT_TAGS", "a, b\nc\n"),
            ("BIDE_INPUT_EXTRA_VARS", "version: '1.10'\ncount: 2"),
            ("BIDE_INPUT_ON_RERUN", "launch"),
            ("BIDE_INPUT_OPTIONS", "{limit: all, forks: 3, progress: none}"),
        ]);
        let expected = json!({
            "job_template": "Deploy", "limit": "$(web), db", "tags": ["a", "b", "c"], "forks": 3,
            "extra_vars": r#"{"version":"1.10","count":2}"#, "wait": true, "on_interrupt": "cancel",
            "on_failed_key": "launch", "progress": "none", "outputs_file": "out",
        });
        assert_eq!(Value::from(task.args), expected);
    }

    #[test]
    fn a_step_that_does_not_wait_or_launch_gets_no_option_for_that() {
        assert!(!of(&[LAUNCH, ("BIDE_INPUT_WAIT", "false")]).args.contains_key("on_interrupt"));
        let expected = json!({"job_id": "7", "progress": "output", "outputs_file": "out"});
        assert_eq!(Value::from(of(&[("BIDE_INPUT_JOB_ID", "7")]).args), expected);
    }

    #[test]
    fn an_empty_limit_is_told_from_one_that_is_not_given() {
        let given = |name, text| of(&[LAUNCH, (name, text)]).args;
        assert_eq!(given("BIDE_INPUT_LIMIT", "")["limit"], "");
        assert_eq!(given("BIDE_INPUT_TAGS", " ,\n")["tags"], ",");
        assert!(!given("BIDE_INPUT_LIMIT", NOT_GIVEN).contains_key("limit"));
        assert!(
            !of(&[("BIDE_INPUT_JOB_ID", "7"), ("BIDE_INPUT_LIMIT", "")]).args.contains_key("limit")
        );
    }

    #[test]
    fn null_is_an_empty_mapping() {
        assert_eq!(mapping("null"), Ok(Dict::default()));
    }

    #[test]
    fn the_key_is_the_same_in_each_attempt_and_differs_between_steps() {
        let key = |variable| of(&[variable, LAUNCH]).args.remove("idempotency_key");
        let first = key(("GITHUB_RUN_ATTEMPT", "1"));
        assert!(first.is_some());
        assert_eq!(key(("GITHUB_RUN_ATTEMPT", "2")), first);
        for name in STEP_IDENTITY.into_iter().chain(["GITHUB_RUN_ID"]) {
            assert_ne!(key((name, "other")), first, "{name}");
        }
        assert_eq!(key(("BIDE_INPUT_IDEMPOTENCY_KEY", "mine")), Some("mine".into()));
    }

    #[test]
    fn a_bad_input_is_named_and_not_quoted_and_the_outputs_are_still_written() {
        let cases = [
            (("BIDE_INPUT_JOB_ID", "7"), "Give exactly one of"),
            (("BIDE_INPUT_EXTRA_VARS", "pin=hunter2"), "The input extra_vars must be"),
            (("BIDE_INPUT_OPTIONS", "a: [hunter2"), "The input options cannot be read"),
            (
                ("BIDE_INPUT_EXTRA_VARS", r#"{"pin": {"__ansible_vault": "hunter2"}}"#),
                "The input extra_vars cannot be read",
            ),
            (("BIDE_INPUT_ON_RERUN", "hunter2"), "The input on_rerun must be"),
        ];
        for (variable, opening) in cases {
            let task = of(&[LAUNCH, variable]);
            let problems: String = task.problems.iter().map(|problem| problem.0.text()).collect();
            assert!(problems.starts_with(opening) && !problems.contains("hunter2"), "{problems}");
            assert_eq!(Value::from(task.args), json!({"outputs_file": "out"}));
        }
    }
}

//! Checks a task's arguments against a module's option table.
//!
//! Messages open with Ansible's own words, which playbooks match on.

use std::collections::BTreeMap;

use bide_json::{Dict, Json};
use serde_json::{Map, Value};

use crate::convert::{self, Env};
use crate::params::Source;
use crate::{
    Invalid, Kind, Message, Opt, Params, Rule, Secrets, Spec, closest, message, printable, python,
};

type Args = Map<String, Value>;

/// How many characters of a value, and how many problems, a message shows.
const MAX_QUOTED: usize = 200;
const MAX_PROBLEMS: usize = 10;

impl Spec {
    /// What was read as text, in the form that [`Self::parse`] takes.
    pub fn arguments(&self, given: Dict) -> Args {
        let argument = |(name, json): (String, Json)| {
            let option = self.all_options().find(|option| option.names().any(|it| it == name));
            (name, option.map_or_else(|| json.to_value(), |option| option.argument(&json)))
        };
        given.into_iter().map(argument).collect()
    }

    /// Converts and validates `args`, and reports every problem at once.
    /// Secrets are registered first, so they are masked even if this fails.
    pub fn parse(&self, args: Args, env: Env, secrets: &Secrets) -> Result<Params, Invalid> {
        let options: Vec<Opt> = self.all_options().copied().collect();
        register_secrets(&options, &args, env, secrets);

        let (private, args): (Args, Args) =
            args.into_iter().partition(|(key, _)| key.starts_with("_bide_"));
        let (ansible, args): (Args, Args) =
            args.into_iter().partition(|(key, _)| key.starts_with("_ansible_"));
        // A binary that our plugin ships is known to Ansible by its file name alone.
        let typed_name = private.get("_bide_task_action").or(ansible.get("_ansible_module_name"));

        let mut checker = Checker {
            module: typed_name.and_then(Value::as_str).unwrap_or(self.name),
            env,
            secrets,
            sources: BTreeMap::new(),
            warnings: Vec::new(),
            problems: stranded_defaults(&options, &args, &private),
        };
        let mut values = checker.options(&options, self.rules, &args, None);
        let mut flag = |key: &str| match ansible.get(key).filter(|value| !value.is_null()) {
            // Guessing "no" for check mode would launch for real.
            Some(value) => convert::boolean(value).unwrap_or_else(|why| {
                checker.problems.push(format!("{key} {why}").into());
                false
            }),
            None => false,
        };
        let check_mode = flag("_ansible_check_mode");
        // Ansible sets its flag for `no_target_syslog` too. Our plugin tells the two apart.
        let no_log = flag("_ansible_no_log") && private.get("_bide_no_log") != Some(&false.into());

        let Checker { sources, warnings, mut problems, .. } = checker;
        if !problems.is_empty() {
            problems.truncate(MAX_PROBLEMS);
            return Err(Invalid(Message::join(problems, "; ")));
        }
        if let Value::Object(values) = &mut values {
            values.extend(private);
        }
        let verbosity = ansible.get("_ansible_verbosity").and_then(Value::as_u64).unwrap_or(0);
        let verbosity = u8::try_from(verbosity).unwrap_or(u8::MAX);
        Ok(Params { check_mode, no_log, verbosity, warnings, values, sources })
    }
}

impl Opt {
    /// The same for one value.
    pub fn argument(&self, json: &Json) -> Value {
        match json.dict() {
            Some(variables) if self.is_variables => variables.to_string().into(),
            _ => json.to_value(),
        }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    fn fallbacks(&self, env: Env) -> impl Iterator<Item = Value> {
        self.env.iter().filter_map(|name| env(name)).filter(|v| !v.is_empty()).map(Value::String)
    }
}

fn register_secrets(options: &[Opt], args: &Args, env: Env, secrets: &Secrets) {
    for option in options {
        let given = option.names().filter_map(|name| args.get(name).cloned());
        for value in given.chain(option.fallbacks(env)) {
            register_value(option.kind, option.secret, &value, env, secrets);
        }
    }
}

fn register_value(kind: Kind, secret: bool, value: &Value, env: Env, secrets: &Secrets) {
    match kind {
        Kind::List(element) => {
            for item in convert::list(value).unwrap_or_else(|_| vec![value.clone()]) {
                register_value(*element, secret, &item, env, secrets);
            }
        }
        Kind::Options(options) if !secret => {
            let args = convert::dict(value).unwrap_or_default().to_map();
            register_secrets(options, &args, env, secrets);
        }
        _ if !secret => {}
        // The result of awx.awx.token, whose id and scope are no secret.
        Kind::Raw => secrets.add_all(value.get("token").unwrap_or(value)),
        _ => {
            secrets.add_all(value);
            if let Ok(converted) = convert::convert(kind, value, env) {
                secrets.add_all(&converted);
            }
        }
    }
}

/// `module_defaults` under awx.awx's names do not reach us, and losing `wait: true` that way would
/// open a gate.
fn stranded_defaults(options: &[Opt], args: &Args, private: &Args) -> Vec<Message> {
    let entries = private.get("_bide_stranded_defaults").and_then(Value::as_object);
    let is_lost = |name: &&str| {
        let option = options.iter().find(|option| option.names().any(|known| known == *name));
        option.is_some_and(|option| !option.names().any(|name| args.contains_key(name)))
    };
    let problem = |(entry, names): (&String, &Value)| {
        let lost: Vec<_> =
            names.as_array()?.iter().filter_map(Value::as_str).filter(is_lost).collect();
        let group = if entry.starts_with("group/") { "group/" } else { "" };
        let (_, name) = entry.rsplit_once('.')?;
        (!lost.is_empty()).then(|| {
            format!(
                "module_defaults sets {} under '{entry}', which does not apply to this module. \
                 Rename '{entry}' to '{group}bide.awx.{name}', or set the same on the task",
                lost.join(", "),
            )
        })
    };
    entries.into_iter().flatten().filter_map(problem).map(Message::from).collect()
}

struct Checker<'a> {
    module: &'a str,
    env: Env<'a>,
    secrets: &'a Secrets,
    sources: BTreeMap<String, Source>,
    warnings: Vec<Message>,
    problems: Vec<Message>,
}

impl Checker<'_> {
    /// Checks one level of options: the module's, or those inside `parent`.
    fn options(
        &mut self,
        options: &[Opt],
        rules: &[Rule],
        args: &Args,
        parent: Option<&str>,
    ) -> Value {
        let (mut values, mut set, mut missing) = (Args::new(), Vec::new(), Vec::new());
        for option in options {
            let Some((value, source)) = self.choose(option, args, parent) else {
                missing.extend(option.required.then_some(option.name));
                continue;
            };
            self.sources.insert(qualified(parent, option.name), source);
            set.extend((source != Source::Default).then_some(option.name));
            match self.value(option, option.kind, &value, parent) {
                Ok(value) => drop(values.insert(option.name.into(), value)),
                Err(problem) if source == Source::Environment => {
                    let variables = option.env.join(" or ");
                    self.problems.push(message!("{} (from the variable {})", problem, variables));
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        if !missing.is_empty() {
            missing.sort_unstable();
            let (names, place) = (named(parent, &missing, ", "), found_in(parent));
            self.problems.push(message!("missing required arguments: {}{}", names, place));
        }
        self.problems.extend(rules.iter().filter_map(|rule| broken(*rule, &set)));
        self.problems.extend(self.unsupported(options, args, parent).map(Message::from));
        Value::Object(values)
    }

    /// As in Ansible, the last alias that is set wins, even over the option's own name.
    fn choose(
        &mut self,
        option: &Opt,
        args: &Args,
        parent: Option<&str>,
    ) -> Option<(Value, Source)> {
        static EMPTY_TEXT: Value = Value::String(String::new());
        let value_of = |name| match args.get(name)? {
            Value::Null if option.is_limit => Some(&EMPTY_TEXT),
            Value::Null if !matches!(option.kind, Kind::RunId) => None,
            value => Some(value),
        };
        let given: Vec<_> =
            option.names().filter_map(|name| Some((name, value_of(name)?))).collect();
        for (alias, _) in given.iter().skip(1) {
            let (name, alias) = (qualified(parent, option.name), qualified(parent, alias));
            self.warnings.push(format!("Both option {name} and its alias {alias} are set.").into());
        }
        (given.last().map(|(_, value)| ((*value).clone(), Source::Task)))
            .or_else(|| Some((option.fallbacks(self.env).next()?, Source::Environment)))
            .or_else(|| {
                Some((option.default.filter(|_| option.applies_default)?.into(), Source::Default))
            })
    }

    fn value(
        &mut self,
        option: &Opt,
        kind: Kind,
        value: &Value,
        parent: Option<&str>,
    ) -> Result<Value, Message> {
        let (name, place) = (option.name, found_in(parent));
        let converted = if option.is_variables {
            convert::dict(value).map(|variables| variables.to_string().into())
        } else if let Some(hosts) = value.as_array().filter(|_| option.is_limit) {
            convert::joined(hosts).map(Value::from)
        } else {
            convert::convert(kind, value, self.env)
        };
        let converted = converted.map_err(|why| {
            message!(
                "argument {} is of type {}{} and we were unable to convert to {}: {} {}",
                Message::option(qualified(parent, name), format!("'{name}'")),
                python::type_name(value),
                place,
                kind.ansible_name(),
                self.shown(option, value, python::repr),
                why
            )
        })?;
        match (kind, converted) {
            (Kind::List(element), Value::Array(items)) => {
                items.iter().map(|item| self.value(option, *element, item, parent)).collect()
            }
            (Kind::Options(options), Value::Object(args)) => {
                Ok(self.options(options, &[], &args, Some(&qualified(parent, name))))
            }
            (_, value) => match self.out_of_range(option, &value) {
                Some(problem) => {
                    Err(message!("value of {} {}{}", named(parent, &[name], ""), problem, place))
                }
                None => Ok(value),
            },
        }
    }

    fn out_of_range(&self, option: &Opt, value: &Value) -> Option<String> {
        let shown = || self.shown(option, value, python::to_text);
        if option.not_negative && value.as_f64().is_some_and(|number| number < 0.0) {
            return Some(format!("must not be negative, got: {}", shown()));
        }
        let choices: Vec<Value> = option.choices.iter().copied().map(Value::from).collect();
        if choices.is_empty() || choices.contains(value) {
            return None;
        }
        let choices = choices.iter().map(python::to_text).collect::<Vec<_>>().join(", ");
        Some(if matches!(option.kind, Kind::List(_)) {
            format!("must be one or more of: {choices}. Got no match for: {}", shown())
        } else {
            format!("must be one of: {choices}, got: {}", shown())
        })
    }

    /// Dicts and lists are never quoted: they may hold a secret that no table declares.
    fn shown(&self, option: &Opt, value: &Value, render: fn(&Value) -> String) -> String {
        let is_dict = |kind| matches!(kind, Kind::Dict | Kind::Options(_));
        let wants_dict =
            is_dict(option.kind) || matches!(option.kind, Kind::List(k) if is_dict(*k));
        if option.secret || wants_dict || value.is_object() || value.is_array() {
            return "the value".into();
        }
        self.excerpt(&render(value))
    }

    /// Masks before it cuts, because half a secret is no longer recognized.
    fn excerpt(&self, text: &str) -> String {
        printable(&self.secrets.mask(text)).chars().take(MAX_QUOTED).collect()
    }

    fn unsupported(&self, options: &[Opt], args: &Args, parent: Option<&str>) -> Option<String> {
        let known = || options.iter().flat_map(Opt::names);
        let mut unknown: Vec<_> = args.keys().filter(|key| known().all(|n| n != *key)).collect();
        if unknown.is_empty() {
            return None;
        }
        unknown.sort_unstable();
        unknown.truncate(MAX_PROBLEMS);
        let names: Vec<_> =
            unknown.iter().map(|key| qualified(parent, &self.excerpt(key))).collect();
        let near: Vec<_> = unknown.iter().filter_map(|key| closest(key, known())).collect();
        let hint = match near.as_slice() {
            [] => String::new(),
            near => format!(" Did you mean {}?", near.join(", ")),
        };
        let mut supported: Vec<_> = options.iter().map(|option| option.name).collect();
        supported.sort_unstable();
        Some(format!(
            "Unsupported parameters for ({}) module: {}.{hint} Supported parameters include: {}.",
            self.module,
            names.join(", "),
            supported.join(", "),
        ))
    }
}

fn broken(rule: Rule, set: &[&str]) -> Option<Message> {
    let (Rule::AtMostOne(names) | Rule::ExactlyOne(names)) = rule;
    match (rule, names.iter().filter(|name| set.contains(name)).count()) {
        (Rule::ExactlyOne(_), 0) => {
            Some(message!("one of the following is required: {}", named(None, names, ", ")))
        }
        (_, 0 | 1) => None,
        _ => Some(message!("parameters are mutually exclusive: {}", named(None, names, "|"))),
    }
}

fn qualified(parent: Option<&str>, name: &str) -> String {
    parent.map_or_else(|| name.to_owned(), |parent| format!("{parent}.{name}"))
}

fn named(parent: Option<&str>, names: &[&str], separator: &str) -> Message {
    Message::join(
        names.iter().map(|name| Message::option(qualified(parent, name), *name)),
        separator,
    )
}

/// A flag has the parent in its name.
fn found_in(parent: Option<&str>) -> Message {
    parent.map(|parent| Message::wording(format!(" found in {parent}"), "")).unwrap_or_default()
}

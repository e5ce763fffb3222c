//! Positional arguments. Each stands for a flag, by the forms that a module's table declares.

use std::ffi::OsString;

use bide_controller::{Link, split_url};
use bide_protocol::{Invalid, Kind, Opt, Spec, is_boolean};
use clap::{Arg, ArgAction, ArgMatches};

use crate::flags::Flag;
use crate::help::dashed;
use crate::links;

type Filled<'m> = Vec<(&'static Opt, Vec<&'m str>)>;

const OPERANDS: &str = "operands";

/// The argument that takes them all, if the command has any.
pub fn arg(spec: &Spec) -> Option<Arg> {
    let arg = Arg::new(OPERANDS).action(ArgAction::Append).hide(true);
    (!spec.positional.is_empty()).then_some(arg)
}

/// One line for each form, and one for flags alone.
pub fn usage(command: &str, spec: &Spec) -> Vec<String> {
    let mut lines = Vec::new();
    let mut shapes = Vec::new();
    for form in forms(spec) {
        // A later form of the same shape is reached only by a flag.
        let shape: Vec<_> = form.iter().map(|option| option.kind.ansible_name()).collect();
        let is_shadowed = shapes.contains(&shape);
        let words = form.iter().enumerate().map(|(index, option)| {
            let name = option.name.to_uppercase();
            match option.kind {
                _ if is_shadowed && index + 1 == form.len() => {
                    format!("--{} <{name}>", dashed(option.name))
                }
                Kind::List(_) if option.required || spec.positional.len() > 1 => {
                    format!("<{name}>...")
                }
                Kind::List(_) => format!("[{name}]..."),
                _ => format!("<{name}>"),
            }
        });
        lines.push(
            words.fold(format!("bide {command} [OPTIONS]"), |line, word| format!("{line} {word}")),
        );
        shapes.push(shape);
    }
    if lines.is_empty() {
        lines.push(format!("bide {command} [OPTIONS]"));
    }
    lines
}

fn forms(spec: &Spec) -> impl Iterator<Item = Vec<&'static Opt>> {
    let option = |name: &&str| spec.all_options().find(|option| option.name == *name);
    spec.positional.iter().map(move |form| form.iter().filter_map(option).collect())
}

/// The texts that the positional arguments give to each option.
pub fn assign<'m>(
    command: &str,
    spec: &Spec,
    matches: &'m ArgMatches,
) -> Result<Filled<'m>, Invalid> {
    let Ok(Some(texts)) = matches.try_get_many::<String>(OPERANDS) else { return Ok(Vec::new()) };
    let texts: Vec<&str> = texts.map(String::as_str).collect();
    let has_flag = |option: &Opt| matches.contains_id(&dashed(option.name));
    let flagged: Vec<_> = forms(spec).flatten().filter(|option| has_flag(option)).collect();
    let has_all_flagged =
        |form: &Vec<&Opt>| flagged.iter().all(|given| form.iter().any(|it| it.name == given.name));
    let open = forms(spec).filter(has_all_flagged).map(|mut form| {
        form.retain(|option| !has_flag(option));
        form
    });
    let is_unsuited = |filled: &Filled| {
        filled.iter().any(|(option, texts)| texts.iter().any(|text| !suits(option, text)))
    };
    // If none suits, the first that has room is used, so that its option says what is wrong.
    let best = open.filter_map(|options| fill(&options, &texts)).min_by_key(is_unsuited);
    // The arguments are not quoted: a misplaced one may be a secret.
    best.ok_or_else(|| {
        let forms = usage(command, spec).join("', or '");
        Invalid::new(format!(
            "The arguments do not fit '{forms}'. Give each once, with or without its flag, and quote a name that has spaces."
        ))
    })
}

fn suits(option: &Opt, text: &str) -> bool {
    match Link::parse(text) {
        Some(link) => links::takes(option, &link),
        None if links::takes_run(option) => text.trim().bytes().all(|byte| byte.is_ascii_digit()),
        None => split_url(text).is_none(),
    }
}

fn fill<'m>(options: &[&'static Opt], mut texts: &[&'m str]) -> Option<Filled<'m>> {
    let mut filled = Vec::new();
    for &option in options {
        let count = if matches!(option.kind, Kind::List(_)) { texts.len().max(1) } else { 1 };
        let (own, rest) = texts.split_at_checked(count)?;
        filled.push((option, own.to_vec()));
        texts = rest;
    }
    texts.is_empty().then_some(filled)
}

/// A switch may be followed by its value, as in `--wait false`. This keeps it from taking a positional
/// argument instead, by writing `--wait Deploy` as `--wait=true Deploy`.
pub fn close_switches(spec: &Spec, args: &mut [OsString]) {
    let flags =
        Flag::all_of(spec).into_iter().filter(|flag| matches!(flag.option.kind, Kind::Bool));
    let switches: Vec<_> = flags
        .flat_map(|flag| flag.spellings().collect::<Vec<_>>())
        .map(|name| format!("--{name}"))
        .collect();
    let words: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let operand = |index: usize| words.get(index).filter(|word| !word.starts_with('-'));
    let before_end_of_flags = words.iter().take_while(|word| *word != "--");
    for (index, (word, arg)) in before_end_of_flags.zip(args).enumerate() {
        // In `--fail-fast 1 2`, the 1 is an id.
        let is_value =
            |next: &String| is_boolean(next) && (next != "1" || operand(index + 2).is_none());
        if !spec.positional.is_empty()
            && switches.contains(word)
            && operand(index + 1).is_some_and(|next| !is_value(next))
        {
            arg.push("=true");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_names_options_that_take_text() {
        for (_, module) in crate::command::runnable() {
            for (names, form) in module.spec.positional.iter().zip(forms(module.spec)) {
                assert_eq!(names.len(), form.len(), "{names:?}");
                assert!(form.iter().all(|option| !option.secret), "{names:?}");
                assert!(form.iter().rev().skip(1).all(|it| !matches!(it.kind, Kind::List(_))));
            }
        }
    }
}

//! A module's messages, reworded for a shell: they name the command and its flags. `--json` keeps the module's words.

use bide_protocol::Spec;
use bide_task::Outcome;

use crate::flags::Flag;

/// Whole phrases, because a message may quote a job's failure, whose tasks are Ansible's.
const PHRASES: &[(&str, &str)] = &[
    ("The task was interrupted", "The command was interrupted"),
    ("This task attached", "This command attached"),
    ("This task cannot clean", "This command cannot clean"),
    ("This task does not wait", "This command does not wait"),
    ("This task follows its", "This command follows its"),
    ("what this task leaves", "what this command leaves"),
    ("running the task again", "running the command again"),
    ("Another task may", "Another command or task may"),
    ("or another task has", "or another command or task has"),
    ("so the task acts", "so the command acts"),
    ("so the task counts", "so the command counts"),
    ("from the task's options", "from the flags"),
    (
        "task that was to launch the run was not skipped and did not run in check mode",
        "launch gave an id, and did not run with --check",
    ),
    ("again with job_wait", "again with 'bide watch'"),
];
/// In Ansible's messages about options, these words come before a list of names.
const BEFORE_NAMES: [&str; 3] = ["arguments: ", "required: ", "exclusive: "];

pub fn reword(text: &str, spec: &Spec, outcome: Outcome) -> String {
    let flags = Flag::all_of(spec);
    let text = PHRASES.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    let text = code_spans(&text, &flags);
    // Only these messages are sure to hold no output of a job.
    if matches!(outcome, Outcome::Invalid | Outcome::Refused | Outcome::LaunchUnknown) {
        text.split_inclusive("; ").map(|clause| bare_names(clause, &flags)).collect()
    } else {
        text
    }
}

fn flag_of(name: &str, parent: Option<&str>, flags: &[Flag]) -> Option<String> {
    let flag = flags.iter().find(|flag| flag.option.name == name && flag.parent == parent)?;
    Some(flag.in_message())
}

/// Rewrites `` `on_timeout: cancel` `` as `--on-timeout=cancel`.
fn code_spans(mut text: &str, flags: &[Flag]) -> String {
    let mut reworded = String::new();
    while let Some((before, (code, rest))) =
        text.split_once('`').and_then(|(before, rest)| Some((before, rest.split_once('`')?)))
    {
        let flag = match code.split_once(": ") {
            Some((name, value)) => flag_of(name, None, flags).map(|flag| format!("{flag}={value}")),
            None => flag_of(code, None, flags),
        };
        reworded.extend([before, &flag.unwrap_or_else(|| format!("`{code}`"))]);
        text = rest;
    }
    reworded + text
}

/// A name without an underscore is also a plain word, so it counts only where Ansible's messages have a name.
fn bare_names(clause: &str, flags: &[Flag]) -> String {
    let place = |parent: &str| format!(" found in {parent}");
    let parent = flags.iter().filter_map(|flag| flag.parent).find(|it| clause.contains(&place(it)));
    let clause = parent.map_or(clause.to_owned(), |parent| clause.replace(&place(parent), ""));
    let (mut reworded, mut is_list, mut is_quoted) = (String::new(), false, false);
    for word in clause.split_inclusive([' ', '|']) {
        let bare = word.trim_end_matches([' ', '|', ',', '.', ';', ':']);
        is_quoted |= bare.starts_with('\'');
        let name = match reworded.ends_with("argument ") {
            true => Some(bare.trim_matches('\'')),
            false => Some(bare).filter(|name| {
                !is_quoted && (is_list || name.contains('_') || reworded.ends_with("value of "))
            }),
        };
        match name.and_then(|name| flag_of(name, parent, flags)) {
            Some(flag) => reworded += &word.replacen(bare, &flag, 1),
            None => reworded += word,
        }
        is_quoted &= !bare.ends_with('\'');
        is_list = BEFORE_NAMES.contains(&word) || is_list && word.trim_end().ends_with(['|', ',']);
    }
    reworded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reworded(text: &str, outcome: Outcome) -> String {
        reword(text, bide_modules::job_launch::MODULE.spec, outcome)
    }

    #[test]
    fn options_become_flags() {
        for (module, shell) in [
            (
                "missing required arguments: limit, name; value of verbosity must be one of: 0, got: limit",
                "missing required arguments: --limit, --name; value of --verbosity must be one of: 0, got: limit",
            ),
            ("argument 'forks' is of type str", "argument --forks is of type str"),
            ("mutually exclusive: name|tags", "mutually exclusive: --name|--tags"),
            ("arguments: sha found in commit_status", "arguments: --commit-status-sha"),
            (
                "Check controller_username and controller_password.",
                "Check --controller-username and CONTROLLER_PASSWORD.",
            ),
            (
                "This task does not wait, so on_timeout would have no effect. Set `wait: true`.",
                "This command does not wait, so --on-timeout would have no effect. Set --wait=true.",
            ),
        ] {
            assert_eq!(reworded(module, Outcome::Invalid), shell);
        }
    }

    #[test]
    fn names_and_a_jobs_own_words_stay() {
        let name = "The template 'set job_type now' has no limit at /api/v2/jobs/?job_type=run.";
        assert_eq!(reworded(name, Outcome::Refused), name);
        let failure =
            "task 'Go': The task includes an undefined job_type, and `failed_when` was met.";
        assert_eq!(reworded(failure, Outcome::Failed), failure);
    }
}

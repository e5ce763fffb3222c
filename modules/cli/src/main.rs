//! The `bide` command: every module in one binary.

mod awx_flags;
mod command;
mod files;
mod flags;
mod github;
mod help;
mod links;
mod operands;
mod screen;
mod task;
mod terminal;
mod variables;
mod warnings;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use bide_modules::process;

use crate::command::Request;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    match args.as_slice() {
        [program, operands @ ..] if is_shipped(program.as_ref()) => {
            process::named_in_args(operands)
        }
        // Every Ansible task comes this way, so it skips building the command line's parser.
        [_, command, operands @ ..] if command == command::MODULE => {
            process::named_in_args(operands)
        }
        _ => from_shell(args),
    }
}

/// Ansible renames a binary that it ships, and gives it nothing but the file of arguments.
fn is_shipped(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"AnsiballZ_"))
}

fn from_shell(args: Vec<OsString>) -> ExitCode {
    match command::parse(args) {
        Ok(Request::Task(task)) => task.run(),
        Ok(Request::Module(path)) => process::named_in_args(path.as_slice()),
        Ok(Request::Completions(shell)) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command::command(), "bide", &mut script);
            process::print_and_exit(script, 0)
        }
        // Help and the version go to stdout. On a terminal they have colors.
        Err(error) if !error.use_stderr() && !std::io::stdout().is_terminal() => {
            process::print_and_exit(error.to_string(), 0)
        }
        Err(error) => error.exit(),
    }
}

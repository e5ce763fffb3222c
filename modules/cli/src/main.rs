//! The `bide` command: every module in one binary.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use bide_modules::process;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    match args.as_slice() {
        [program, operands @ ..] if is_shipped(program.as_ref()) => {
            process::named_in_args(operands)
        }
        [_, command, operands @ ..] if command == "module" => process::named_in_args(operands),
        _ => process::named_in_args(&[]),
    }
}

/// Ansible renames a binary that it ships, and gives it nothing but the file of arguments.
fn is_shipped(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"AnsiballZ_"))
}

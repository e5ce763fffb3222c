use std::process::ExitCode;

fn main() -> ExitCode {
    bide_sim::run_command(std::env::args_os().skip(1))
}

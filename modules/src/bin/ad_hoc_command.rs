fn main() -> std::process::ExitCode {
    bide_modules::process::bare(&bide_modules::ad_hoc_command::MODULE)
}

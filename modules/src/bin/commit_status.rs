fn main() -> std::process::ExitCode {
    bide_modules::process::bare(&bide_modules::commit_status::MODULE)
}

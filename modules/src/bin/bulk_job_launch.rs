fn main() -> std::process::ExitCode {
    bide_modules::process::bare(&bide_modules::bulk_job_launch::MODULE)
}

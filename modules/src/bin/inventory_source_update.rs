fn main() -> std::process::ExitCode {
    bide_modules::process::bare(&bide_modules::inventory_source_update::MODULE)
}

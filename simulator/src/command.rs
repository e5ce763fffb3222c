//! The `bide-sim` command.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgMatches, Command, arg, value_parser};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::{Scenario, Server, ServerOptions};

fn command() -> Command {
    let path = || value_parser!(PathBuf);
    let scenario = arg!(<SCENARIO> "The scenario, a YAML file").value_parser(path());
    let serve = Command::new("serve")
        .about("Serve a scenario until SIGTERM or SIGINT")
        .arg(&scenario)
        .arg(
            arg!(--listen <ADDRESS> "The address and port; port 0 picks a free one")
                .default_value("127.0.0.1:0")
                .value_parser(value_parser!(SocketAddr)),
        )
        .arg(
            arg!(--"tls-dir" <DIR> "Serve HTTPS, and write ca.pem, client.pem and client.key here")
                .value_parser(path()),
        )
        .arg(arg!(--"require-client-cert" "Refuse clients without client.pem").requires("tls-dir"))
        .arg(arg!(--"ready-file" <FILE> "Write the ready line here too").value_parser(path()));
    Command::new("bide-sim")
        .bin_name("bide-sim")
        .no_binary_name(true)
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(serve)
        .subcommand(Command::new("check").about("Check a scenario and exit").arg(scenario))
}

/// Runs `bide-sim` with `args`, which lack the program's name.
pub fn run_command(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let result = match command().get_matches_from(args).subcommand() {
        Some(("serve", args)) => serve(args),
        Some((_, args)) => load(args).map(drop),
        None => Ok(()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    _ = writeln!(std::io::stderr(), "bide-sim: {error:#}");
    ExitCode::FAILURE
}

fn load(args: &ArgMatches) -> Result<Scenario> {
    let path: &PathBuf = args.get_one("SCENARIO").context("no scenario given")?;
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    text.parse().with_context(|| path.display().to_string())
}

fn serve(args: &ArgMatches) -> Result<()> {
    let options = ServerOptions {
        listen: *args.get_one("listen").context("no address given")?,
        tls_dir: args.get_one("tls-dir").cloned(),
        require_client_cert: args.get_flag("require-client-cert"),
    };
    let scenario = load(args)?;
    let mut signals = Signals::new([SIGTERM, SIGINT]).context("cannot catch signals")?;
    let server = Server::start(scenario, &options)?;
    let stopper = server.stopper();
    std::thread::spawn(move || signals.forever().for_each(|_| stopper.stop()));

    let ready = serde_json::json!({"url": server.url(), "pid": std::process::id()});
    let ready_file = args.get_one::<PathBuf>("ready-file");
    if let Some(path) = ready_file {
        write_atomically(path, &format!("{ready}\n"))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    // Whoever started the server in the background may have closed its output.
    _ = writeln!(std::io::stdout(), "{ready}");
    server.wait();
    _ = ready_file.map(fs::remove_file);
    Ok(())
}

fn write_atomically(path: &Path, text: &str) -> std::io::Result<()> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.tmp", std::process::id()));
    fs::write(&draft, text)?;
    fs::rename(&draft, path).inspect_err(|_| _ = fs::remove_file(&draft))
}

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use bide_sim::{Server, ServerOptions, Simulator};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BIDE: &str = env!("CARGO_BIN_EXE_bide");
pub const PASSWORD: &str = "correct-horse-battery";
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Run 1 has succeeded, run 2 has failed, and run 3 goes on for an hour.
const SCENARIO: &str = "
version: 1
users:
  - {name: carol, password: correct-horse-battery, superuser: true}
inventories:
  - {name: Web, hosts: [web1, web2]}
credentials:
  - {name: Key, passwords_needed: [ssh_password]}
job_templates:
  - {name: Build, run: {duration: 0.2, artifacts: {version: 1.2.3}}}
  - name: Deploy
    run: {duration: 0.2, tasks: [{name: Migrate, result: failed, hosts: [web2], msg: disk full}]}
  - {name: Long, run: {duration: 3600}}
  - {name: Chatty, run: {duration: 0.2, output_lines: 300, output_width: 1000}}
  - name: Leaky
    credentials: [Key]
    survey: [{variable: pin, type: password}]
    run:
      duration: 0.3
      artifacts: {echo: correct-horse-battery survey-answer}
      tasks: [{name: Echo, result: failed, msg: correct-horse-battery survey-answer ssh-phrase}]
workflows:
  - name: Inner
    nodes:
      - {identifier: gate, approval: Go live, decide: {after: 0, by: carol}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
  - name: Release
    nodes:
      - {identifier: build, job_template: Build, always: [inner]}
      - {identifier: inner, workflow: Inner, success: [announce], failure: [rollback]}
      - {identifier: announce, job_template: Build}
      - {identifier: rollback, job_template: Deploy}
  - name: Gated
    nodes:
      - {identifier: gate, approval: Go live}
runs:
  - {job_template: Build, age: 60}
  - {job_template: Deploy, age: 60}
  - {job_template: Long, age: 60}
";

pub struct World {
    server: Server,
    folder: TempDir,
}

impl World {
    pub fn new() -> Self {
        Self::with("")
    }

    /// `more` is appended to the scenario, whose last key is `runs`.
    pub fn with(more: &str) -> Self {
        Self::of(&format!("{SCENARIO}{more}"))
    }

    pub fn of(scenario: &str) -> Self {
        let scenario = scenario.parse().unwrap();
        let server = Server::start(scenario, &ServerOptions::default()).unwrap();
        Self { server, folder: tempfile::tempdir().unwrap() }
    }

    pub fn sim<T>(&self, look: impl FnOnce(&mut Simulator) -> T) -> T {
        self.server.with(|sim, _| look(sim))
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// With no HOME, and nothing in its environment but a password login to the simulator.
    pub fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command.env_clear().current_dir(&self.folder);
        command.env("CONTROLLER_HOST", self.server.url());
        command.env("CONTROLLER_USERNAME", "carol").env("CONTROLLER_PASSWORD", PASSWORD);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn bide(&self, line: &str) -> Command {
        let mut command = self.command(BIDE);
        command.args(line.split_whitespace());
        command
    }

    /// A script in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", script, BIDE]);
        command
    }

    /// Writes the file `args` too.
    pub fn module(&self, name: &str, mut args: Value) -> Command {
        args["_bide_module"] = json!(name);
        self.write("args", args.to_string());
        self.bide("module args")
    }

    /// The lines of the file `events`, as far as they are whole.
    pub fn events(&self) -> Vec<Value> {
        let text = self.read("events");
        json_lines(text.rsplit_once('\n').unwrap_or_default().0)
    }

    /// Waits for a line of this type in the file `events`.
    pub fn await_event(&self, kind: &str) -> Value {
        until(|| self.events().into_iter().find(|event| event["type"] == kind))
    }

    /// What a person would see, without the port.
    pub fn transcript(&self, line: &str) -> String {
        let Ended { code, stdout, stderr } = run(&mut self.bide(line));
        format!("$ bide {line}\n{stdout}{stderr}[exit {code}]\n").replace(&self.server.url(), "URL")
    }
}

pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// Fails unless stdout is exactly one JSON value.
    pub fn result(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn run(command: &mut Command) -> Ended {
    Ended::of(command.spawn().unwrap())
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

pub fn first_line(stream: impl Read) -> String {
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

pub fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

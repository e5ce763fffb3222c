//! `bide launch` at a terminal and without one, and `bide templates`.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};
use serde_json::{Value, json};

use crate::harness::{Ended, World, run, signal, until};

const SCENARIO: &str = r#"
version: 1
users:
  - {name: carol, password: correct-horse-battery, superuser: true}
  - {name: dave, password: correct-horse-battery, approve: [Release]}
inventories: [{name: Web, hosts: [web1]}]
credentials: [{name: Key, passwords_needed: [ssh_password]}]
job_templates:
  - name: Bob's deploy
    id: 7
    inventory: Web
    ask: [limit, inventory]
    credentials: [Key]
    survey:
      - {variable: version, required: true}
      - {variable: count, type: integer, min: 1, max: 5, required: true}
      - {variable: place, type: multiplechoice, choices: [dev, prod], default: dev, required: true}
      - {variable: parts, type: multiselect, choices: [a, b, c], required: true}
      - {variable: pin, type: password, required: true}
      - {variable: note}
    run: {duration: 0.1, artifacts: {echo: typed-pin typed-phrase}}
  - {name: Build, run: {duration: 0.1}}
  - {name: Break, run: {duration: 0.1, tasks: [{name: Go, result: failed}]}}
workflows:
  - name: Release
    nodes: [{identifier: build, job_template: Build, success: [break]}, {identifier: break, job_template: Break}]
"#;

/// A command whose stdin and stderr are a pseudo-terminal.
struct Session {
    child: Child,
    keyboard: File,
    device: File,
    screen: Arc<Mutex<Vec<u8>>>,
    seen: usize,
}

impl Session {
    fn start(command: &mut Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = File::from(
            rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty()).unwrap(),
        );
        let child = command
            .stdin(device.try_clone().unwrap())
            .stderr(device.try_clone().unwrap())
            .spawn()
            .unwrap();
        let (keyboard, screen) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut output, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 1024];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { child, keyboard, device, screen, seen: 0 }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    fn expect(&mut self, words: &str) -> &mut Self {
        self.seen += until(|| self.text().get(self.seen..)?.find(words)) + words.len();
        self
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// With all that the terminal showed as its stderr.
    fn end(mut self) -> Ended {
        until(|| self.child.try_wait().unwrap());
        assert!(tcgetattr(&self.device).unwrap().local_modes.contains(LocalModes::ECHO));
        self.device.write_all(b"[end]").unwrap();
        let stderr = self.expect("[end]").text();
        Ended { stderr, ..Ended::of(self.child) }
    }
}

fn variables(world: &World) -> Vec<Value> {
    let runs = world.sim(|sim| serde_json::to_value(sim.runs()).unwrap());
    runs.as_array().unwrap().iter().map(|run| run["values"]["extra_vars"].clone()).collect()
}

#[test]
fn a_terminal_is_asked_for_what_is_missing_and_shows_no_secret() {
    let world = World::of(SCENARIO);
    let mut session = Session::start(&mut world.bide("launch 7 -e version=1.10 --json"));
    session.expect("count: ").send("\n").expect("An answer is required.");
    session.expect("count: ").send("9\n").expect("takes at most 5.").expect("count: ").send(" 2\n");
    session.expect("place (dev, prod) [dev]: ").send("\n");
    session.expect("parts (any of a, b, c, with commas): ").send("a, c\n");
    session.expect("pin: ").send("typed-pin\n").expect("ssh_password: ").send("typed-phrase\n");
    let ended = session.end();
    assert_eq!(
        (ended.code, &ended.result()["artifacts"]["echo"]),
        (0, &json!("******** ********"))
    );
    assert!(
        !["typed-", "version", "note"].iter().any(|it| ended.stderr.contains(it)),
        "{}",
        ended.stderr
    );
    let expected = json!({"version": "1.10", "count": 2, "place": "dev", "parts": ["a", "c"], "pin": "typed-pin", "note": ""});
    assert_eq!(variables(&world), [expected]);
}

#[test]
fn a_question_that_is_broken_off_launches_nothing_and_restores_the_echo() {
    let world = World::of(SCENARIO);
    let line = "launch 7 -e version=1 -e count=1 -e place=dev -e parts=a";
    let ways: [fn(&mut Session); 2] =
        [|it| _ = it.send("\x04"), |it| signal(&it.send("half-typed").child, Signal::INT)];
    for break_off in ways {
        let mut session = Session::start(&mut world.bide(line));
        break_off(session.expect("pin: "));
        let ended = session.end();
        assert!(
            ended.stderr.contains("Nothing was launched") && !ended.stderr.contains("half"),
            "{}",
            ended.stderr
        );
        assert_eq!(ended.code, 130);
    }
    assert_eq!(variables(&world), Vec::<Value>::new());
}

#[test]
fn nobody_is_asked_without_a_terminal_or_in_ci() {
    let world = World::of(SCENARIO);
    for ended in [
        run(&mut world.bide("launch 7")),
        Session::start(world.bide("launch 7").env("CI", "true")).end(),
    ] {
        assert!(
            ended.stderr.contains("version is required") && !ended.stderr.contains("version: "),
            "{}",
            ended.stderr
        );
        assert_eq!(ended.code, 2);
    }
}

#[test]
fn the_command_line_that_is_shown_launches_the_template() {
    let world = World::of(SCENARIO);
    let shown = run(world.bide("templates --json").arg("Bob's deploy")).result();
    let line = shown["template"]["command"].as_str().unwrap().replacen("bide", "\"$0\"", 1);
    world.write("answers.yml", "pin: typed-pin");
    world.write("passwords.yml", "ssh_password: typed-phrase");
    assert_ne!(run(&mut world.shell(&line)).code, 0);
    let ended =
        run(world.shell(&line).envs([("version", "two words"), ("count", "3"), ("parts", "b")]));
    assert_eq!(ended.code, 0, "{}", ended.stderr);
    let expected = json!({"version": "two words", "count": 3, "place": "dev", "parts": ["b"], "pin": "typed-pin", "note": ""});
    assert_eq!(variables(&world), [expected]);
}

#[test]
fn templates_are_drawn() {
    let world = World::of(SCENARIO);
    let lines = ["templates", "templates 7", "job-launch Release", "launch release"];
    insta::assert_snapshot!(lines.map(|line| world.transcript(line)).join("\n"));
}

#[test]
fn an_approver_is_told_once_which_templates_need_read() {
    let world = World::of(&format!("{SCENARIO}runs: [{{workflow: Release, id: 1, age: 60}}]"));
    let ended =
        run(world.bide("job-status 1 --summary-file summary").env("CONTROLLER_USERNAME", "dave"));
    for text in [ended.stderr, world.read("summary")] {
        assert_eq!(text.matches("may not read").count(), 1, "{text}");
        assert!(text.contains("Read role on their templates: 'Break', 'Build'."), "{text}");
    }
}

#[test]
fn confirm_shows_the_plan_and_launches_only_after_a_yes() {
    let world = World::of(SCENARIO);
    for (keys, code, runs) in [("\n", 2, 0), ("no\n", 2, 0), ("\x04", 130, 0), ("y\n", 0, 1)] {
        let mut session = Session::start(&mut world.bide("launch Build --confirm --json"));
        session.expect("Build: 1 job").expect("Would start job template 'Build'. Go on? [y/N] ");
        assert_eq!(variables(&world).len(), 0);
        session.send(keys);
        let ended = session.end();
        assert_eq!((ended.code, variables(&world).len()), (code, runs), "{}", ended.stderr);
        assert_eq!(
            (&ended.result()["changed"], ended.result().get("plan")),
            (&json!(runs == 1), None)
        );
    }
    let refused = Session::start(&mut world.bide("launch Build --confirm --limit web1")).end();
    assert!(refused.code == 2 && !refused.stderr.contains("Go on?"), "{}", refused.stderr);
    let unattended = run(&mut world.bide("launch Build --confirm"));
    assert!(unattended.stderr.contains("--confirm needs a terminal"), "{}", unattended.stderr);
    assert_eq!((unattended.code, variables(&world).len()), (2, 1));
}

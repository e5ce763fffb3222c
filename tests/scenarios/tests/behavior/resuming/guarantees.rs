use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bide_scenarios::{Ran, World};
use bide_transport::{Fault, FaultKind, Method, Network, Request, Response, Socket, SocketRequest};
use serde_json::json;

use super::{RELEASE, after_run, args, nodes_left, resume, rows, runs_at};

#[derive(Clone, Copy, Debug)]
enum Mishap {
    /// The process dies once the write has arrived.
    Kill,
    LostAnswer,
    LostRequest,
    /// The write is answered as done, and has no effect.
    NoEffect,
    /// The process stands still for so many seconds after the write.
    Stall(f64),
}

struct AtWrite {
    network: Arc<dyn Network>,
    world: World,
    mishap: Mishap,
    writes_left: AtomicUsize,
}

impl AtWrite {
    fn wrap(
        network: Arc<dyn Network>,
        world: &World,
        mishap: Mishap,
        nth: usize,
    ) -> Arc<dyn Network> {
        match mishap {
            Mishap::Kill => bide_scenarios::killed_at_write(network, nth),
            _ => Arc::new(Self { network, world: world.clone(), mishap, writes_left: nth.into() }),
        }
    }
}

impl Network for AtWrite {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        if request.method == Method::Get || self.writes_left.fetch_sub(1, Ordering::Relaxed) != 1 {
            return self.network.send(request);
        }
        let lost =
            Fault { kind: FaultKind::Connection, maybe_received: true, message: "reset".into() };
        match self.mishap {
            Mishap::Kill => unreachable!("a kill has a network of its own"),
            Mishap::LostAnswer => self.network.send(request).and(Err(lost)),
            Mishap::LostRequest => Err(lost),
            Mishap::Stall(seconds) => {
                self.network.send(request).inspect(|_| self.world.pass(seconds))
            }
            Mishap::NoEffect => Ok(Response {
                status: 204,
                headers: Default::default(),
                body: Vec::new(),
                skipped: 0,
            }),
        }
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.network.open_socket(request)
    }
}

/// Tries once more, and checks that the release was finished exactly once, and the originals left alone.
#[track_caller]
fn ends_with_one_resume(world: &World, old: u64, originals: &[serde_json::Value], case: &str) {
    let again = resume(world, old);
    assert!(
        !again.failed() && nodes_left(world) == 0 || again.result["candidates"].is_array(),
        "{case}: {:#}",
        again.result
    );
    world.pass(1000.0);
    resume(world, old).fails_as("refused");
    assert_eq!(nodes_left(world), 0, "{case}");
    let counts =
        ["build", "gate", "deploy", "sign-off", "smoke"].map(|node| runs_at(world, node).len());
    assert_eq!(counts, [1, 1, 2, 1, 1], "{case}");
    assert_eq!(
        rows(world, "workflow_job_template_nodes/")[..originals.len()],
        *originals,
        "{case}"
    );
}

fn count_writes(ran: &Ran) -> usize {
    ran.requests.iter().filter(|request| request.method != "GET").count()
}

#[test]
fn a_mishap_at_any_write_gives_one_run_and_the_next_attempt_clears_what_was_left() {
    for mode in ["awx", "ascender"] {
        let (world, old) = after_run(mode, RELEASE);
        let writes = count_writes(&resume(&world, old));
        assert!(writes >= 3);
        for mishap in [Mishap::Kill, Mishap::LostAnswer, Mishap::LostRequest, Mishap::NoEffect] {
            for nth in 1..=writes {
                let (world, old) = after_run(mode, RELEASE);
                let originals = rows(&world, "workflow_job_template_nodes/");
                let plan = world.plan("job_relaunch", args(old, json!({"progress": "none"})));
                let shared = world.clone();
                plan.wrap_network(move |network| AtWrite::wrap(network, &shared, mishap, nth))
                    .run();
                ends_with_one_resume(&world, old, &originals, &format!("{mode} {mishap:?} {nth}"));
            }
        }
    }
}

#[test]
fn an_interrupt_at_any_moment_leaves_no_job_that_could_be_launched_around_the_gate() {
    // A request takes 0.02 s, so these fall on reads and on writes.
    for seconds in (0..20).map(|step| 0.51 + f64::from(step) * 0.1) {
        let (world, old) = after_run("awx", RELEASE);
        let originals = rows(&world, "workflow_job_template_nodes/");
        let ran = world.plan("job_relaunch", args(old, json!({}))).interrupt_after(seconds).run();
        // A run that was launched still needs its approval, and the node of its nested companion.
        let needed = if ran.fails_as("interrupted").result["id"].is_u64() { 2 } else { 0 };
        assert_eq!(nodes_left(&world), needed, "after {seconds}");
        ends_with_one_resume(&world, old, &originals, &format!("after {seconds}"));
    }
}

#[test]
fn of_two_resumes_at_once_one_runs_and_the_other_is_told_so() {
    for mode in ["awx", "ascender"] {
        for delay in [0.0, 0.01, 0.3, 1.0, 1.7] {
            let (world, old) = after_run(mode, RELEASE);
            let mut both = world.side_by_side(&[0.0, delay], |_| resume(&world, old));
            both.sort_by_key(Ran::failed);
            let id = both[0].passes_as("successful").id();
            both[1].fails_as("refused").says(&format!("A resume is under way: workflow job {id}"));
            assert_eq!(
                (both[1].changed(), &both[1].result["candidates"][0]["id"]),
                (false, &json!(id))
            );
            assert_eq!(runs_at(&world, "deploy").len(), 2);
        }
    }
}

#[test]
fn a_task_that_stalls_while_it_builds_does_not_write_beside_its_successor() {
    for nth in [4, 8, 12, 15] {
        let (world, old) = after_run("awx", RELEASE);
        let both = world.side_by_side(&[0.0, 5.0], |index| {
            let (plan, stalled) = (world.plan("job_relaunch", args(old, json!({}))), world.clone());
            let writes = if index == 0 { nth } else { usize::MAX };
            plan.wrap_network(move |network| {
                AtWrite::wrap(network, &stalled, Mishap::Stall(100.0), writes)
            })
            .run()
        });
        let passed: Vec<_> = both.iter().map(|ran| !ran.failed()).collect();
        assert_eq!(passed, [false, true], "{nth}");
        both[0].says("Another task may be resuming");
        assert_eq!(["deploy", "smoke"].map(|node| runs_at(&world, node).len()), [2, 1]);
    }
}

#[test]
fn a_graph_that_does_not_read_back_as_written_is_not_launched() {
    let (world, old) = after_run("awx", RELEASE);
    let ran = world.plan("job_relaunch", args(old, json!({}))).wrap_network(|network| {
        bide_scenarios::rewriting(network, |_, body| {
            for row in
                body.get_mut("results").and_then(|it| it.as_array_mut()).into_iter().flatten()
            {
                if row["type"] == "workflow_job_template_node" && row["identifier"] == "sign-off" {
                    row["success_nodes"] = json!([]);
                }
            }
        })
    });
    ran.run()
        .fails_as("unreachable")
        .says("do not read back as they were written. Nothing was launched.");
    assert_eq!((runs_at(&world, "deploy").len(), nodes_left(&world)), (1, 0));
}

//! Resumes after changes, with kills. Every eighth seed also plays one: a release fails, someone changes its
//! templates, and a resume is killed at one of its writes. Then either someone launches the companions as they were left,
//! or more resumes follow. What each job should get comes from the same release in a second world, where nothing fails.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bide_sim::{Kind, RunInfo, Status};
use bide_transport::Network;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Breach, Medium, Tally};
use crate::{Ran, World, intercepting, killed_at_write, rewriting};

const NODES: &str = "workflow_job_template_nodes";
const JOBS: &str = "job_templates";
const WORKFLOWS: &str = "workflow_job_templates";
/// More than a first resume makes.
const MAX_WRITES: usize = 40;
/// Each job, and the approvals that must have been given before it.
const GATES: [(&str, &[&str]); 3] =
    [("deploy", &["gate"]), ("rollback", &["gate"]), ("smoke", &["review"])];

/// A fault put into the client, which the judge must catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    None,
    /// It goes on in spite of what has changed.
    IgnoresChanges,
    /// It does not see that a run was resumed.
    ForgetsResumes,
    /// Its companions can run while they are written.
    HasNoGuard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    Rename(&'static str, &'static str),
    Delete(&'static str, &'static str),
    StopPrompting(&'static str, &'static str, &'static str),
    SetInventory(&'static str, &'static str),
    SetLimit(&'static str, &'static str),
    AddGateBefore(&'static str),
    CutGate,
    MoveApproveRole,
    LoseExecuteRole,
    Commit,
}

const CHANGES: [Change; 24] = [
    Change::Rename(WORKFLOWS, "Release"),
    Change::Rename(JOBS, "Deploy"),
    Change::Delete("inventories", "Staging"),
    Change::Delete("inventories", "Other"),
    Change::Delete(JOBS, "Smoke"),
    Change::Delete(WORKFLOWS, "Checks"),
    Change::Delete(NODES, "gate"),
    Change::StopPrompting(JOBS, "Deploy", "limit"),
    Change::StopPrompting(JOBS, "Deploy", "inventory"),
    Change::StopPrompting(JOBS, "Deploy", "variables"),
    Change::StopPrompting(JOBS, "Smoke", "limit"),
    Change::StopPrompting(WORKFLOWS, "Checks", "inventory"),
    Change::StopPrompting(WORKFLOWS, "Checks", "variables"),
    Change::StopPrompting(WORKFLOWS, "Release", "limit"),
    Change::SetInventory(JOBS, "Deploy"),
    Change::SetInventory(WORKFLOWS, "Release"),
    Change::SetLimit(JOBS, "Smoke"),
    Change::SetLimit(WORKFLOWS, "Checks"),
    Change::AddGateBefore("deploy"),
    Change::AddGateBefore("test"),
    Change::CutGate,
    Change::MoveApproveRole,
    Change::LoseExecuteRole,
    Change::Commit,
];

pub struct Changed {
    story: String,
    tasks: Vec<Ran>,
    pub breaches: Vec<Breach>,
}

struct Release {
    mode: &'static str,
    launch: Value,
    /// The deploy node's own values.
    own: Value,
    /// The nodes that fail the first time.
    failing: &'static [&'static str],
}

impl Release {
    fn draw(random: &mut Rng) -> Self {
        let some_of = |random: &mut Rng, all: Value| {
            Value::from_iter(all.as_object().unwrap().clone().into_iter().filter(|_| random.bool()))
        };
        let failing: [&[&str]; 5] =
            [&["deploy"], &["deploy"], &["gate"], &["gate", "test"], &["smoke"]];
        Self {
            mode: random.choice(["awx", "awx", "aap24", "ascender", "ascender"]).unwrap(),
            launch: some_of(
                random,
                json!({"inventory": 2, "limit": "a", "extra_vars": {"ticket": 7}}),
            ),
            own: some_of(
                random,
                json!({"inventory": "Other", "limit": "b", "extra_vars": {"zone": "east"}}),
            ),
            failing: random.choice(failing).unwrap(),
        }
    }

    /// A world in which the release has run to its end, and the id of that run.
    fn run(&self, failing: &[&str]) -> (World, u64) {
        let job = |name: &str, ask: &[&str]| {
            let status =
                if failing.contains(&&*name.to_lowercase()) { "failed" } else { "successful" };
            let run = |status| json!({"status": status, "duration": 1, "artifacts": {name: true}});
            json!({"name": name, "ask": ask, "inventory": "Prod", "project": "Code", "run": run(status), "reruns": [run("successful")]})
        };
        let all = ["inventory", "limit", "variables"];
        let mut deploy = json!({"identifier": "deploy", "job_template": "Deploy", "all_parents_must_converge": true,
            "success": ["checks"], "failure": ["rollback"]});
        deploy.as_object_mut().unwrap().extend(self.own.as_object().unwrap().clone());
        let jobs = ["Build", "Test", "Deploy", "Rollback", "Smoke"];
        let scenario = json!({
            "version": 1,
            "controller": {"mode": self.mode},
            "users": [
                {"name": "owner", "member_of": ["Default"], "workflow_admin_of": ["Default"], "execute": jobs, "use": ["*"], "read": ["Code"]},
                {"name": "approver", "member_of": ["Default"], "approve": ["Release"]},
                {"name": "other", "member_of": ["Default"]},
            ],
            "inventories": Value::from_iter(["Prod", "Staging", "Other", "New"].map(|name| json!({"name": name, "hosts": ["a", "b", "c"]}))),
            "projects": [{"name": "Code", "new_revisions": true}],
            "job_templates": [job("Build", &[]), job("Test", &all[2..]), job("Deploy", &all), job("Rollback", &all), job("Smoke", &all)],
            "workflows": [
                {"name": "Checks", "ask": all, "nodes": [
                    {"identifier": "review", "approval": "review", "success": ["smoke"]},
                    {"identifier": "smoke", "job_template": "Smoke"},
                ]},
                {"name": "Release", "ask": all, "nodes": [
                    {"identifier": "build", "job_template": "Build", "success": ["test", "gate"]},
                    {"identifier": "test", "job_template": "Test", "success": ["deploy"]},
                    {"identifier": "gate", "approval": "gate", "success": ["deploy"]},
                    deploy,
                    {"identifier": "rollback", "job_template": "Rollback"},
                    {"identifier": "checks", "workflow": "Checks"},
                ]},
            ],
        });
        let world = World::of(scenario.to_string().parse().unwrap());
        let launch = format!("{}launch/", world.path_of(WORKFLOWS, "Release").unwrap());
        let id = world.call("POST", &launch, &self.launch)["id"].as_u64().unwrap();
        play_out(&world, failing);
        (world, id)
    }
}

/// Decides approvals until nothing is active.
fn play_out(world: &World, denied: &[&str]) {
    for _ in 0..6 {
        world.pass(10.0);
        for gate in
            world.sim(|sim| sim.approvals()).iter().filter(|it| it.status == Status::Pending)
        {
            let action = if denied.contains(&&*gate.name) { "deny" } else { "approve" };
            world.call("POST", &format!("workflow_approvals/{}/{action}/", gate.id), &json!({}));
        }
    }
    world.pass(70.0);
}

impl Change {
    /// None if an earlier change has taken its object away.
    fn make(self, world: &World) -> Option<Value> {
        let patch =
            |list, name, body: Value| Some(world.call("PATCH", &world.path_of(list, name)?, &body));
        let get = |list, name| Some(world.call("GET", &world.path_of(list, name)?, &Value::Null));
        match self {
            Self::Rename(list, name) => patch(list, name, json!({"name": format!("{name} again")})),
            Self::Delete(list, name) => {
                Some(world.call("DELETE", &world.path_of(list, name)?, &Value::Null))
            }
            Self::StopPrompting(list, name, prompt) => {
                patch(list, name, json!({format!("ask_{prompt}_on_launch"): false}))
            }
            Self::SetInventory(list, name) => patch(list, name, json!({"inventory": 4})),
            Self::SetLimit(list, name) => patch(list, name, json!({"limit": "c"})),
            Self::AddGateBefore(node) => {
                world.add_gate(&format!("before-{node}"), node);
                None
            }
            Self::CutGate => {
                let edge = json!({"id": get(NODES, "deploy")?["id"], "disassociate": true});
                Some(world.call(
                    "POST",
                    &format!("{}success_nodes/", world.path_of(NODES, "gate")?),
                    &edge,
                ))
            }
            Self::MoveApproveRole => {
                let role = get(WORKFLOWS, "Release")?["summary_fields"]["object_roles"]["approval_role"]["id"].clone();
                let user = |name| {
                    world.call("GET", &format!("users/?username={name}"), &Value::Null)["results"]
                        [0]["id"]
                        .clone()
                };
                world.call(
                    "POST",
                    &format!("roles/{role}/users/"),
                    &json!({"id": user("approver"), "disassociate": true}),
                );
                Some(world.call(
                    "POST",
                    &format!("roles/{role}/users/"),
                    &json!({"id": user("other")}),
                ))
            }
            Self::LoseExecuteRole => {
                let now = world.now();
                Some(world.sim(|sim| sim.remove_roles(now, "owner", "Deploy")).into())
            }
            Self::Commit => Some(world.call(
                "POST",
                &format!("{}update/", world.path_of("projects", "Code")?),
                &json!({}),
            )),
        }
    }
}

impl Control {
    fn wrap(self, network: Arc<dyn Network>) -> Arc<dyn Network> {
        let guard = AtomicU64::new(0);
        match self {
            Self::None | Self::IgnoresChanges => network,
            Self::ForgetsResumes => rewriting(network, |request, body| {
                if ["description__startswith", "launch_type=relaunch"]
                    .iter()
                    .any(|it| request.url.contains(it))
                    && request.url.contains("/workflow_jobs/")
                {
                    body["results"] = json!([]);
                }
            }),
            Self::HasNoGuard => intercepting(network, move |request, network| {
                let below = format!("/{}/success_nodes/", guard.load(Ordering::Relaxed));
                let mut request = request.clone();
                request.url = request.url.replace(&below, &below.replace("success", "always"));
                let response = network.send(&request)?;
                let made: Value = serde_json::from_slice(&response.body).unwrap_or_default();
                if made["identifier"] == "bide-carried-over-guard" {
                    guard.store(made["id"].as_u64().unwrap(), Ordering::Relaxed);
                }
                Ok(response)
            }),
        }
    }
}

pub(super) fn play_if_due(seed: u64, medium: Medium) -> Option<Changed> {
    (medium == Medium::Simulated && seed % 8 == 3).then(|| play(seed, Control::None))
}

pub fn play(seed: u64, control: Control) -> Changed {
    let mut random = Rng::with_seed(seed);
    let release = Release::draw(&mut random);
    let (world, old) = release.run(release.failing);
    let before = world.sim(|sim| sim.runs());
    let count = random.choice([0, 1, 1, 1, 2, 3]).unwrap();
    let changes = random.choose_multiple(CHANGES, count);
    changes.iter().for_each(|change| drop(change.make(&world)));
    world.pass(70.0);
    let mut args = json!({"job_id": old, "nodes": "failed", "progress": "none", "controller_oauthtoken": "owner-token"});
    if random.u8(0..5) == 0 {
        args["from_node"] = random.choice(["gate", "build", "test"]).into();
    }
    if control == Control::IgnoresChanges {
        args["allow"] = "changed_since".into();
    }
    let resume = |kill: usize| {
        let plan =
            world.plan("job_relaunch", args.clone()).seed(seed ^ world.now().as_micros() as u64);
        plan.wrap_network(move |network| killed_at_write(control.wrap(network), kill)).run()
    };
    let (kill, is_misused) = (random.usize(1..MAX_WRITES), random.u8(0..3) == 0);
    let mut tasks = vec![resume(kill)];
    if is_misused {
        let companions =
            world.call("GET", &format!("{WORKFLOWS}/?name__contains=resumed"), &Value::Null);
        for companion in companions["results"].as_array().unwrap() {
            world.call("POST", &format!("{WORKFLOWS}/{}/launch/", companion["id"]), &json!({}));
        }
        world.pass(60.0);
    } else {
        tasks.push(resume(usize::MAX));
        play_out(&world, &[]);
        // As people do once a release is out.
        Change::Rename(WORKFLOWS, "Release").make(&world);
        tasks.push(resume(usize::MAX));
        play_out(&world, &[]);
    }
    let judge =
        Judge { world: &world, before: &before, runs: world.sim(|sim| sim.runs()), tasks: &tasks };
    let mut breaches = judge.gates(&changes);
    if !is_misused {
        breaches.extend(judge.values(&release.run(&[]).0.sim(|sim| sim.runs())));
        breaches.extend(judge.repeats());
        breaches.extend(judge.leftovers());
    }
    let Release { mode, launch, own, failing } = release;
    let story = format!(
        "{mode}, launch {launch}, deploy {own}, failing {failing:?}, then {changes:?}, {args} killed at write {kill}"
    );
    Changed { story, tasks, breaches }
}

struct Judge<'a> {
    world: &'a World,
    /// The runs of the old release, before anything was changed.
    before: &'a [RunInfo],
    runs: Vec<RunInfo>,
    tasks: &'a [Ran],
}

impl Judge<'_> {
    fn new_jobs(&self) -> impl Iterator<Item = (&str, &RunInfo)> {
        let new = self
            .runs
            .iter()
            .filter(|run| run.kind == Kind::Job && self.before.iter().all(|it| it.id != run.id));
        new.map(|run| (run.node.as_deref().unwrap(), run))
    }

    /// Whether a task gave a warning with all these words.
    fn was_told(&self, words: &[&str]) -> bool {
        self.tasks
            .iter()
            .flat_map(Ran::warnings)
            .any(|warning| words.iter().all(|it| warning.contains(it)))
    }

    fn given(&self, gate: &str, job: &RunInfo) -> Option<&RunInfo> {
        let asked = self.runs.iter().rfind(|it| it.node.as_deref() == Some(gate) && it.id < job.id);
        asked.filter(|it| it.status == Status::Successful && it.finished <= Some(job.created))
    }

    /// No job runs past an approval that was not given, whoever launched it.
    fn gates(&self, changes: &[Change]) -> Vec<Breach> {
        let mut breaches = Vec::new();
        for (node, job) in self.new_jobs() {
            let mut gates =
                GATES.iter().find(|it| it.0 == node).map_or(Vec::new(), |it| it.1.to_vec());
            gates.extend(
                (node == "deploy" && changes.contains(&Change::AddGateBefore("deploy")))
                    .then_some("before-deploy"),
            );
            gates.extend(
                (node == "deploy" && changes.contains(&Change::AddGateBefore("test")))
                    .then_some("before-test"),
            );
            gates.retain(|gate| self.given(gate, job).is_none());
            breaches.extend(
                gates
                    .iter()
                    .map(|gate| Breach::EarlyPass(format!("{node} started without {gate}"))),
            );
        }
        breaches
    }

    /// Each job gets what the old run would have given it, unless a task said that it could not know.
    fn values(&self, faultless: &[RunInfo]) -> Vec<Breach> {
        let commit = |id: u64| {
            self.world.call("GET", &format!("jobs/{id}/"), &Value::Null)["scm_revision"].clone()
        };
        let mut breaches = Vec::new();
        for (node, job) in self.new_jobs() {
            let right = faultless.iter().find(|it| it.node.as_deref() == Some(node)).unwrap();
            let mut differing = BTreeMap::new();
            for key in ["inventory", "limit"] {
                differing.insert(key, job.values.get(key) != right.values.get(key));
            }
            let variables =
                right.values.get("extra_vars").and_then(Value::as_object).into_iter().flatten();
            // No companion can give these to a template that does not prompt for variables, and the task must say so.
            let lacks_stats = self.was_told(&["ascender_stats", "do not reach", node]);
            let variables =
                variables.filter(|(name, _)| !(lacks_stats && name.starts_with("ascender_stats_")));
            differing.insert(
                "variables",
                variables.into_iter().any(|(name, value)| {
                    job.values.get("extra_vars").is_none_or(|it| it[name] != *value)
                }),
            );
            let gate = GATES.iter().find(|it| it.0 == node).and_then(|it| self.given(it.1[0], job));
            let is_carried = gate.is_some_and(|gate| self.before.iter().any(|it| it.id == gate.id));
            let build = self.before.iter().find(|it| it.kind == Kind::Job).unwrap();
            differing.insert("commit", is_carried && commit(job.id) != commit(build.id));
            let outer = if node == "smoke" { "checks" } else { node };
            for (key, _) in differing.into_iter().filter(|it| it.1) {
                if ![node, outer, "the new run"]
                    .iter()
                    .any(|it| self.was_told(&["Cannot tell", it, key]))
                {
                    breaches.push(Breach::WrongVerdict(format!(
                        "{node} got another {key}: {:?}, not {:?}",
                        job.values, right.values
                    )));
                }
            }
        }
        breaches
    }

    /// A run is resumed once, and a job that passed runs again only if a task said so.
    fn repeats(&self) -> Vec<Breach> {
        let is_repeat = |node: &str, job: &RunInfo| {
            let earlier =
                self.runs.iter().filter(|it| it.node.as_deref() == Some(node) && it.id < job.id);
            let (old, new): (Vec<_>, Vec<_>) =
                earlier.partition(|run| self.before.iter().any(|it| it.id == run.id));
            !new.is_empty()
                || old.iter().any(|it| it.status == Status::Successful)
                    && !self.was_told(&["once more", node])
        };
        let repeated = self.new_jobs().filter(|(node, job)| is_repeat(node, job));
        repeated.map(|(node, _)| Breach::SecondRun(format!("{node} ran twice"))).collect()
    }

    /// The last attempt that was refused has cleared all that the others left.
    fn leftovers(&self) -> Option<Breach> {
        let left = self.world.call(
            "GET",
            &format!("{NODES}/?workflow_job_template__name__contains=resumed"),
            &Value::Null,
        );
        let is_refused = self.tasks.last().is_some_and(Ran::failed);
        (is_refused && left["count"] != 0)
            .then(|| Breach::WrongVerdict(format!("{} nodes were left", left["count"])))
    }
}

impl Changed {
    pub(super) fn add_to(self, tally: &mut Tally, seed: u64) {
        tally.breaches.extend(self.breaches.iter().map(|breach| (seed, breach.clone())));
        for outcome in self.outcomes() {
            *tally.outcomes.entry(format!("{outcome} (resume after changes)")).or_default() += 1;
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &str> {
        self.tasks.iter().map(|ran| match ran.outcome() {
            "error" if ran.msg().contains("killed") => "killed",
            "refused"
                if ran.failing_findings().iter().any(|it| it.starts_with("changed_since")) =>
            {
                "changed_since"
            }
            other => other,
        })
    }

    pub fn explain(&self) -> String {
        let tasks = self
            .tasks
            .iter()
            .map(|ran| format!("\n{:?} job_relaunch\n{}", ran.began, super::requests_and_end(ran)));
        format!("\n{}\n{}", self.story, String::from_iter(tasks))
    }
}

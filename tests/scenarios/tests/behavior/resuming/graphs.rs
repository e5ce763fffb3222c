//! Random workflows are resumed until they pass. Each resume is compared with a whole run of the same workflow
//! in a second simulator, where every node ends as it would now.

use std::collections::{BTreeMap, BTreeSet};

use bide_scenarios::{Ran, World, rewriting};
use bide_sim::{Kind, RunInfo, Status};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{args, states};

/// `BIDE_GRAPHS` asks for more.
const GRAPHS: u64 = 60;

/// By identifier, which no two nodes share.
type Counts = BTreeMap<String, usize>;

#[derive(Default)]
struct Graph {
    templates: Vec<Value>,
    workflows: Vec<Value>,
    /// How many of a job's or an approval's first runs fail.
    failures: Counts,
    /// A node's parents, and the node that it is nested in.
    parents: BTreeMap<String, Vec<String>>,
    outer: BTreeMap<String, String>,
    /// Without convergence, the artifact `stage` has one right value for each node.
    is_tree: bool,
}

impl Graph {
    fn draw(random: &mut Rng) -> Self {
        let mut graph = Self { is_tree: random.u8(0..4) == 0, ..Self::default() };
        graph.add_workflow(random, "Release", 0);
        graph
    }

    fn add_workflow(&mut self, random: &mut Rng, name: &str, depth: usize) -> Vec<&'static str> {
        let count = if depth == 0 { random.usize(3..8) } else { random.usize(1..4) };
        let ids: Vec<String> =
            (0..count).map(|at| format!("{}{at}", name.replace("Release", "n"))).collect();
        let mut nodes: Vec<Value> = ids.iter().map(|id| self.node(random, id, depth)).collect();
        for (at, id) in ids.iter().enumerate() {
            let wanted = random
                .choice(if self.is_tree { [0, 1, 1, 1, 1] } else { [0, 1, 1, 2, 3] })
                .unwrap();
            let parents = random.choose_multiple(0..at, wanted.min(at));
            for &parent in &parents {
                let edge =
                    random.choice(["success", "success", "success", "failure", "always"]).unwrap();
                nodes[parent][edge].as_array_mut().unwrap().push(json!(id));
            }
            nodes[at]["all_parents_must_converge"] = random.bool().into();
            self.parents.insert(id.clone(), parents.iter().map(|at| ids[*at].clone()).collect());
            self.outer.extend((depth > 0).then(|| (id.clone(), name.to_owned())));
        }
        random.shuffle(&mut nodes);
        let ask = some_of(random, &["variables", "limit", "inventory"]);
        let mut workflow =
            json!({"name": name, "ask": ask, "nodes": nodes, "extra_vars": {"owner": name}});
        if random.u8(0..3) == 0 {
            workflow["limit"] = format!("*,{name}").into();
        }
        self.workflows.push(workflow);
        ask
    }

    fn node(&mut self, random: &mut Rng, id: &str, depth: usize) -> Value {
        let mut node = json!({"identifier": id, "success": [], "failure": [], "always": []});
        let kind = random.u8(0..10);
        let ask = if kind < 2 && depth < 2 {
            node["workflow"] = id.into();
            self.add_workflow(random, id, depth + 1)
        } else {
            self.failures.insert(id.to_owned(), random.choice([0, 0, 0, 0, 1, 1, 2]).unwrap());
            if kind < 4 {
                node["approval"] = id.into();
                return node;
            }
            let ask = some_of(random, &["variables", "limit", "inventory", "credential"]);
            let mut artifacts = json!({format!("from_{id}"): [id]});
            if self.is_tree && depth == 0 && random.bool() {
                artifacts["stage"] = id.into();
            }
            let slices = if kind == 4 { 2 } else { 1 };
            self.templates.push(json!({"name": id, "ask": ask, "job_slice_count": slices, "run": {"artifacts": artifacts}}));
            node["job_template"] = id.into();
            ask
        };
        let own = [
            ("variables", "extra_vars", json!({"owner": id, "own": id})),
            ("limit", "limit", json!(format!("*,{id}"))),
            ("inventory", "inventory", json!("Other")),
            ("credential", "credentials", json!(["Key"])),
        ];
        for (prompt, key, value) in own {
            if ask.contains(&prompt) && random.bool() {
                node[key] = value;
            }
        }
        node
    }

    /// A controller on which each node has already run as often as `so_far` says.
    fn world(&self, so_far: &Counts) -> World {
        let mut templates = self.templates.clone();
        for template in &mut templates {
            let left = self.failures_left(template["name"].as_str().unwrap(), so_far);
            let run = |nth| {
                let status = if nth < left { "failed" } else { "successful" };
                json!({"status": status, "artifacts": template["run"]["artifacts"]})
            };
            (template["run"], template["reruns"]) = (run(0), json!([run(1), run(2)]));
        }
        let inventory = |name| json!({"name": name, "host_count": 2});
        let scenario = json!({
            "version": 1,
            "inventories": [inventory("Main"), inventory("Other"), inventory("Prompted")],
            "credentials": [{"name": "Key"}],
            "job_templates": templates,
            "workflows": self.workflows,
        });
        World::of(scenario.to_string().parse().unwrap())
    }

    fn failures_left(&self, id: &str, so_far: &Counts) -> usize {
        self.failures[id].saturating_sub(so_far.get(id).copied().unwrap_or_default())
    }

    fn launch(&self, world: &World) -> u64 {
        let mut args = json!({"name": "Release", "wait": false});
        for prompt in self.workflows.last().unwrap()["ask"].as_array().unwrap() {
            match prompt.as_str().unwrap() {
                "variables" => args["extra_vars"] = json!({"ticket": 7}),
                "limit" => args["limit"] = "*,prompted".into(),
                _ => args["inventory"] = "Prompted".into(),
            }
        }
        // The values only mark where a job's came from.
        args["allow"] = json!(["unmatched_limit", "ignored_scope"]);
        args["on_ignored"] = "warn".into();
        world.task("workflow_launch", args).passes_as("unfinished").id()
    }

    /// Decides approvals until the run is over. Gives what its nodes started, nested ones too.
    fn finish(&self, world: &World, id: u64, so_far: &Counts) -> BTreeMap<String, RunInfo> {
        for _ in 0..100 {
            for gate in
                world.sim(|sim| sim.approvals()).iter().filter(|it| it.status == Status::Pending)
            {
                let action =
                    if self.failures_left(&gate.name, so_far) > 0 { "deny" } else { "approve" };
                world.call(
                    "POST",
                    &format!("workflow_approvals/{}/{action}/", gate.id),
                    &json!({}),
                );
            }
            world.pass(10.0);
        }
        assert!(world.run(id).status.is_final(), "the run never ends");
        let runs = world.sim(|sim| sim.runs()).into_iter().filter(|run| run.id > id);
        runs.filter_map(|run| Some((run.node.clone().filter(|it| !it.is_empty())?, run))).collect()
    }

    /// The nodes whose artifacts can reach this one, on any path.
    fn before(&self, id: &str) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        for parent in &self.parents[id] {
            all.extend(self.parents.keys().filter(|other| other.starts_with(parent)).cloned());
            all.extend(self.before(parent));
        }
        all.extend(self.outer.get(id).map(|outer| self.before(outer)).unwrap_or_default());
        all
    }
}

fn some_of(random: &mut Rng, all: &[&'static str]) -> Vec<&'static str> {
    all.iter().copied().filter(|_| random.u8(0..3) > 0).collect()
}

/// Only a value that the warning names as pinned may differ, and only such a one or an ancestor's may be added.
fn compare_values(graph: &Graph, id: &str, resumed: &RunInfo, whole: &RunInfo, resume: &Ran) {
    for key in ["inventory", "limit", "credentials"] {
        assert_eq!(resumed.values.get(key), whole.values.get(key), "{key} of {id}");
    }
    let warnings = resume.warnings();
    let pinned =
        warnings.iter().filter_map(|it| it.split_once("later artifacts: ")?.1.split_once('.'));
    let pinned: BTreeSet<&str> = pinned.flat_map(|(names, _)| names.split(", ")).collect();
    let variables = |run: &RunInfo| {
        run.values.get("extra_vars").and_then(Value::as_object).cloned().unwrap_or_default()
    };
    let (resumed, whole) = (variables(resumed), variables(whole));
    for name in resumed.keys().chain(whole.keys()) {
        let is_from_ancestor =
            name.strip_prefix("from_").is_some_and(|it| graph.before(id).contains(it));
        let may_differ = pinned.contains(name.as_str())
            || is_from_ancestor && !graph.is_tree && !whole.contains_key(name);
        assert!(resumed.contains_key(name), "{id} lacks {name}");
        assert!(
            may_differ || resumed.get(name) == whole.get(name),
            "{name} of {id}: {resumed:?}, not {whole:?}"
        );
    }
}

/// Gives how many resumes were compared. `misread` may change each row of the old run's nodes.
fn resume_until_it_passes(graph: &Graph, misread: fn(&mut Value)) -> usize {
    let mut so_far = Counts::new();
    let world = graph.world(&so_far);
    let mut id = graph.launch(&world);
    let mut started = graph.finish(&world, id, &so_far);
    // The latest run of each node that is part of the release as it stands.
    let mut release = started.clone();
    for resumes in 0.. {
        started.keys().for_each(|node| *so_far.entry(node.clone()).or_default() += 1);
        let has_failed = |node: &String| {
            release.iter().any(|(it, run)| it.starts_with(node) && run.status.is_failure())
        };
        let plan = world.plan("job_relaunch", args(id, json!({"wait": false})));
        let edit = move |_: &_, body: &mut Value| {
            let rows = body.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten();
            rows.filter(|row| row["type"] == "workflow_job_node").for_each(misread);
        };
        let resume = plan.wrap_network(move |network| rewriting(network, edit)).run();
        if !release.keys().any(has_failed) {
            resume.fails_as("refused").says("None of its nodes failed");
            return resumes;
        }
        if resume.msg().contains("The carried value of stage would replace") {
            return resumes;
        }
        id = resume.passes_as("unfinished").id();
        started = graph.finish(&world, id, &so_far);

        let judge = graph.world(&so_far);
        let whole_id = graph.launch(&judge);
        let whole = graph.finish(&judge, whole_id, &so_far);
        let result =
            world.task("job_wait", json!({"job_id": id, "include": ["nodes", "artifacts"]}));
        let carried = states(&result);
        let carried =
            carried.iter().filter_map(|it| it.strip_suffix(" carried")?.rsplit('/').next());
        let carried: BTreeSet<String> =
            carried.filter(|it| !it.contains('[')).map(str::to_owned).collect();

        assert_eq!(
            Vec::from_iter(started.keys()),
            Vec::from_iter(whole.keys().filter(|it| !carried.contains(*it)))
        );
        assert_eq!(world.run(id).status, judge.run(whole_id).status);
        for node in &carried {
            assert!(
                release[node].status == Status::Successful && whole.contains_key(node),
                "{node} is carried"
            );
            assert!(
                !has_failed(node) && !graph.parents[node].iter().any(has_failed),
                "{node} is carried"
            );
        }
        for (node, run) in &started {
            let is_needless = release.contains_key(node)
                && !has_failed(node)
                && !graph.before(node).iter().any(has_failed);
            assert!(!is_needless, "{node} ran again");
            if run.kind != Kind::Approval && graph.failures.contains_key(node) {
                compare_values(graph, node, run, &whole[node], &resume);
            }
        }
        let names = |artifacts: &serde_json::Map<_, _>| {
            BTreeSet::<String>::from_iter(artifacts.keys().cloned())
        };
        assert_eq!(
            names(result.result["artifacts"].as_object().unwrap()),
            names(&judge.run(whole_id).artifacts)
        );
        release.retain(|node, _| carried.contains(node));
        release.extend(started.clone());
    }
    unreachable!()
}

#[test]
fn a_resume_starts_what_a_whole_run_would_start_after_the_carried_nodes() {
    let graphs = std::env::var("BIDE_GRAPHS").map_or(GRAPHS, |count| count.parse().unwrap());
    let mut resumes = 0;
    for seed in 0..graphs {
        let graph = Graph::draw(&mut Rng::with_seed(seed));
        let compared = std::panic::catch_unwind(|| resume_until_it_passes(&graph, |_| {}));
        resumes +=
            compared.unwrap_or_else(|_| panic!("seed {seed}: {:#}", json!(graph.workflows))) as u64;
    }
    assert!(resumes > graphs, "only {resumes} resumes were compared");
}

#[test]
fn the_comparison_catches_a_resume_that_misreads_the_old_run() {
    let misreadings: [fn(&mut Value); 4] = [
        |node| node["all_parents_must_converge"] = false.into(),
        |node| node["failure_nodes"] = json!([]),
        |node| node["limit"] = Value::Null,
        |node| node["extra_data"] = json!({}),
    ];
    for (number, misread) in misreadings.into_iter().enumerate() {
        let is_caught = |seed| {
            let graph = Graph::draw(&mut Rng::with_seed(seed));
            std::panic::catch_unwind(|| resume_until_it_passes(&graph, misread)).is_err()
        };
        assert!((0..GRAPHS).any(is_caught), "misreading {number}");
    }
}

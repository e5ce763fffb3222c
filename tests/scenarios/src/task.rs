//! Running one task, and what can be seen of it afterwards.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bide_controller::config_file::Search;
use bide_polling::Clock;
use bide_protocol::Secrets;
use bide_sim::LoggedRequest;
use bide_task::{Environment, Report, Sink, finish_sinks};
use bide_task::{Event, Outcome};
use bide_transport::Network;
use serde_json::{Map, Value};

use crate::World;
use crate::clock::TaskClock;
use crate::network::{ORIGIN, SimulatedNetwork};

/// Stands in for the network, given the simulated one.
type Wrap = Box<dyn Fn(Arc<dyn Network>) -> Arc<dyn Network>>;

pub struct TaskPlan {
    world: World,
    module: String,
    args: Map<String, Value>,
    env: BTreeMap<String, String>,
    interrupt_after: Option<Duration>,
    suspension: Option<std::ops::Range<Duration>>,
    start_up: f64,
    seed: u64,
    has_defaults: bool,
    is_live: bool,
    wrap: Wrap,
}

/// A task that has ended.
pub struct Ran {
    /// As it is printed: masked.
    pub result: Value,
    /// Each with the time since the task began. Requests are left out.
    pub events: Vec<(Duration, Event)>,
    pub requests: Vec<LoggedRequest>,
    /// In the world's time.
    pub began: Duration,
    pub ended: Duration,
}

struct Recorder {
    world: World,
    began: Duration,
    progress: String,
    is_live: bool,
    events: Rc<RefCell<Vec<(Duration, Event)>>>,
}

impl Sink for Recorder {
    fn accept(&self, event: &Event) {
        if !matches!(event, Event::Request { .. }) {
            self.events.borrow_mut().push((self.world.now() - self.began, event.clone()));
        }
    }

    fn wants_progress(&self) -> bool {
        self.progress != "none"
    }

    fn wants_live_view(&self) -> bool {
        self.is_live
    }

    fn wants_output(&self) -> bool {
        self.progress == "output"
    }
}

impl TaskPlan {
    pub(crate) fn new(world: World, module: &str, args: Value) -> Self {
        let Value::Object(args) = args else { panic!("arguments are a mapping") };
        let (module, wrap) = (module.to_owned(), Box::new(|network| network));
        Self {
            world,
            module,
            args,
            env: BTreeMap::new(),
            interrupt_after: None,
            suspension: None,
            start_up: 0.0,
            seed: 0,
            has_defaults: true,
            is_live: false,
            wrap,
        }
    }

    /// The host that reaches the simulator.
    pub const HOST: &str = ORIGIN;

    pub fn check_mode(mut self) -> Self {
        self.args.insert("_ansible_check_mode".to_owned(), true.into());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn interrupt_after(self, seconds: f64) -> Self {
        Self { interrupt_after: Some(Duration::from_secs_f64(seconds)), ..self }
    }

    /// The task's clock already shows this much when its module begins.
    pub fn starting_late(self, seconds: f64) -> Self {
        Self { start_up: seconds, ..self }
    }

    /// Seeds the jitter.
    pub fn suspended(self, from: f64, until: f64) -> Self {
        Self {
            suspension: Some(Duration::from_secs_f64(from)..Duration::from_secs_f64(until)),
            ..self
        }
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// As `bide watch` on a terminal.
    pub fn live_view(self) -> Self {
        Self { is_live: true, ..self }
    }

    /// Adds neither host nor token to the arguments.
    pub fn without_connection(self) -> Self {
        Self { has_defaults: false, ..self }
    }

    pub fn wrap_network(
        self,
        wrap: impl Fn(Arc<dyn Network>) -> Arc<dyn Network> + 'static,
    ) -> Self {
        Self { wrap: Box::new(wrap), ..self }
    }

    pub fn run(self) -> Ran {
        let Self {
            world,
            module,
            mut args,
            env,
            interrupt_after,
            suspension,
            start_up,
            seed,
            has_defaults,
            is_live,
            wrap,
        } = self;
        if has_defaults {
            args.entry("controller_host").or_insert(ORIGIN.into());
            if !args.contains_key("controller_username") {
                args.entry("controller_oauthtoken").or_insert("admin-token".into());
            }
        }
        let (began, logged) = (world.now(), world.sim(|sim| sim.requests().len()));
        world.pass(start_up);
        let interrupt_at = interrupt_after.map(|after| began + after);
        let connection = world.connect();
        let network =
            wrap(Arc::new(SimulatedNetwork { world: world.clone(), connection, interrupt_at }));
        let progress = args.get("progress").and_then(Value::as_str).unwrap_or("status").to_owned();
        let events = Rc::new(RefCell::new(Vec::new()));
        let random = Mutex::new(fastrand::Rng::with_seed(seed));
        let clock = TaskClock { world: world.clone(), began, interrupt_at, suspension, random };
        let recorder =
            Recorder { world: world.clone(), began, progress, is_live, events: events.clone() };
        let result = perform(
            &module,
            args,
            &|name| env.get(name).cloned(),
            &clock,
            network,
            vec![Box::new(recorder)],
        );
        let mut requests = world.sim(|sim| sim.requests()[logged..].to_vec());
        requests.retain(|request| request.connection == connection);
        Ran { result, events: events.take(), requests, began, ended: world.now() }
    }
}

/// Runs a module as its binary would, and gives the result as it would be printed.
pub(crate) fn perform(
    module: &str,
    args: Map<String, Value>,
    env: &dyn Fn(&str) -> Option<String>,
    clock: &dyn Clock,
    network: Arc<dyn Network>,
    mut sinks: Vec<Box<dyn Sink>>,
) -> Value {
    let (secrets, connect) = (&Secrets::default(), &|_: &_| Ok(network.clone()));
    let config_search =
        &Search { system: "/nonexistent/tower_cli.cfg".into(), home: None, cwd: None };
    let host =
        |sinks| Environment { clock, connect, env, config_search, secrets, sinks, terminal: None };
    let module =
        bide_modules::find(module).unwrap_or_else(|| panic!("there is no module {module}"));
    let report = match module.parse(args, env, secrets) {
        Ok(invocation) => {
            sinks.extend(bide_modules::process::files(module, &invocation.sinks, secrets));
            invocation.execute(&host(&sinks))
        }
        Err(invalid) => finish_sinks(Report::failure(Outcome::Invalid, invalid.0), secrets, []),
    };
    serde_json::to_value(report).unwrap()
}

impl Ran {
    pub fn outcome(&self) -> &str {
        self.result["outcome"].as_str().unwrap()
    }

    pub fn msg(&self) -> &str {
        self.result["msg"].as_str().unwrap_or_default()
    }

    pub fn id(&self) -> u64 {
        self.result["id"].as_u64().unwrap_or_else(|| panic!("no id in {:#}", self.result))
    }

    pub fn failed(&self) -> bool {
        self.result["failed"] == true
    }

    pub fn changed(&self) -> bool {
        self.result["changed"] == true
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.result["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// The findings that fail the task, sorted, each as `KIND` or `KIND:PATH`.
    pub fn failing_findings(&self) -> Vec<String> {
        let failing =
            self.result["findings"].as_array().unwrap().iter().filter(|it| it["fails"] == true);
        let entry = |it: &Value| {
            Vec::from_iter([&it["kind"], &it["path"]].into_iter().filter_map(Value::as_str))
                .join(":")
        };
        let mut entries = Vec::from_iter(failing.map(entry));
        entries.sort();
        entries
    }

    pub fn seconds(&self) -> f64 {
        (self.ended - self.began).as_secs_f64()
    }

    /// The paths that were posted to, tokens aside.
    pub fn posts(&self) -> Vec<&str> {
        let is_post = |request: &&LoggedRequest| {
            request.method == "POST" && !request.path.contains("/tokens/")
        };
        self.requests.iter().filter(is_post).map(|request| request.path.as_str()).collect()
    }

    #[track_caller]
    pub fn passes_as(&self, outcome: &str) -> &Self {
        assert_eq!((self.failed(), self.outcome()), (false, outcome), "{:#}", self.result);
        self
    }

    #[track_caller]
    pub fn fails_as(&self, outcome: &str) -> &Self {
        assert_eq!((self.failed(), self.outcome()), (true, outcome), "{:#}", self.result);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.msg().contains(text), "no {text:?} in {:?}", self.msg());
        self
    }

    #[track_caller]
    pub fn warns(&self, text: &str) -> &Self {
        assert!(
            self.warnings().iter().any(|warning| warning.contains(text)),
            "no {text:?} in {:?}",
            self.warnings()
        );
        self
    }

    /// Checks the simulated seconds that the task took.
    #[track_caller]
    pub fn takes(&self, seconds: std::ops::Range<f64>) -> &Self {
        assert!(
            seconds.contains(&self.seconds()),
            "took {} s, not {seconds:?}: {:#}",
            self.seconds(),
            self.result
        );
        self
    }
}

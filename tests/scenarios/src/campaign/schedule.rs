//! What a seed stands for: a controller, its faults, and the tasks that are run against it.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Medium;

/// Ours is the one run with this value of the variable `release` that `admin` launched.
pub const OUR_RELEASE: &str = "ours";
/// `newer_awx` is AWX with the changes of its development branch.
const CONTROLLERS: [&str; 5] = ["awx", "aap24", "gateway", "ascender", "newer_awx"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Story {
    LaunchAndWait,
    /// Several tasks launch with one key, at nearly the same time.
    Race,
    Wait,
    WaitAsBatch,
    WaitForGate,
    /// For the job before the gate, which Ascender may retry.
    WaitForBuild,
    Decide(&'static str),
    Cancel {
        wait: bool,
    },
}

pub struct Schedule {
    pub scenario: String,
    pub controller: &'static str,
    /// Whether the controller takes time to answer, so that requests may queue.
    pub is_slow: bool,
    pub story: Story,
    pub launch_module: &'static str,
    pub connection: Value,
    pub launch: Value,
    pub wait: Value,
    pub interrupt_after: Option<f64>,
    /// When each task of a race starts.
    pub starts: Vec<f64>,
    /// Whether the last task is run again even if it passed, where that is meant to be safe.
    pub repeats: bool,
    /// Whether the gateway refuses one write for good.
    pub has_final_refusal: bool,
    /// No request fails after this many seconds.
    pub calm_from: f64,
}

struct Dice {
    random: Rng,
    time_scale: f64,
    controller: &'static str,
}

impl Dice {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(0..odds) == 0
    }

    fn seconds(&mut self, most: f64) -> f64 {
        (self.random.f64() * most * self.time_scale * 10.0).round() / 10.0
    }

    fn on_ascender_one_in(&mut self, odds: u32) -> bool {
        self.controller == "ascender" && self.one_in(odds)
    }

    fn settings(&mut self) -> Value {
        let mut settings =
            json!({"token_endpoint": !self.one_in(8), "clock_offset": self.pick(&[0, -300, 300])});
        if self.controller == "newer_awx" {
            for flag in ["label_validation", "unfiltered_counts", "rows_without_artifacts"] {
                settings[flag] = (!self.one_in(3)).into();
            }
        } else {
            settings["mode"] = self.controller.into();
        }
        if self.one_in(8) {
            settings["cache"] = 60.into();
        }
        settings
    }

    fn job(&mut self) -> Value {
        json!({
            "queued": self.seconds(5.0),
            "duration": self.seconds(60.0) + 0.1,
            "status": self.pick(&["successful", "successful", "successful", "failed", "error"]),
            "artifacts": {"target": self.pick(&["prod", "prod", "test"])},
            "event_delay": self.seconds(4.0),
            "cancel_delay": self.seconds(10.0),
            "lose_cancels_for": self.pick(&[0, 0, 1, 3]),
        })
    }

    fn nodes(&mut self) -> Vec<Value> {
        let mut build = json!({"identifier": "build", "job_template": "Build"});
        if self.on_ascender_one_in(2) {
            build["max_retries"] = self.pick(&[1, 2]).into();
        }
        if self.on_ascender_one_in(2) {
            let trigger = self.pick(&["success", "success", "failure", "always"]);
            build["conditions"] = json!([
                {"node": "gate", "trigger": trigger, "artifact_key": "target", "operator": "eq", "expected_value": "prod"},
            ]);
        } else {
            build["success"] = json!(["gate"]);
        }
        let mut nodes =
            vec![build, self.gate(), json!({"identifier": "deploy", "job_template": "Deploy"})];
        if self.controller == "newer_awx" && self.one_in(2) {
            nodes.push(json!({"identifier": "policy", "job_template": "Deploy", "unknown_type": "policy_check"}));
        }
        nodes
    }

    fn gate(&mut self) -> Value {
        let mut gate = json!({"identifier": "gate", "approval": "Gate", "success": ["deploy"]});
        match self.pick(&["approve", "approve", "deny", "expire", "nobody"]) {
            "expire" => gate["timeout"] = (self.seconds(40.0) as u64 + 1).into(),
            "nobody" => {}
            action => {
                gate["decide"] =
                    json!({"after": self.seconds(60.0), "action": action, "by": "colleague"})
            }
        }
        if gate.get("timeout").is_some() && self.on_ascender_one_in(2) {
            gate["on_timeout"] = "approve".into();
        }
        if self.on_ascender_one_in(2) {
            gate["required_approvals"] = 2.into();
            if let Some(last) = gate.get_mut("decide").filter(|_| self.one_in(2)) {
                let after = last["after"].as_f64().unwrap() * self.random.f64();
                *last = json!([{"after": after, "by": "manager"}, last]);
            }
        }
        gate
    }

    /// The faults, and when the last of them ends.
    fn faults(&mut self, has_final_refusal: bool) -> (Vec<Value>, f64) {
        let mut faults = Vec::new();
        let calm_from = self.seconds(150.0) + 1.0;
        let writes =
            ["launch/$", "launch/$", "approve/$", "deny/$", "cancel/$", "labels/$", "tokens/$"];
        for kind in ["random", "noop"] {
            if self.one_in(3) {
                faults.push(json!({"kind": kind, "method": "POST", "path": self.pick(&writes), "count": self.pick(&[1, 2]), "until": calm_from}));
            }
        }
        if has_final_refusal {
            faults.push(json!({"kind": "gateway_scope", "method": "POST", "path": self.pick(&writes[..5]), "until": calm_from}));
        } else if self.controller == "gateway" {
            for kind in ["gateway_database", "gateway_bare"] {
                faults.push(
                    json!({"kind": kind, "rate": self.pick(&[0.0, 0.05, 0.2]), "until": calm_from}),
                );
            }
        }
        if self.one_in(4) {
            let from = self.random.f64() * (calm_from - 0.5);
            faults.push(json!({"kind": "refuse", "from": from, "until": calm_from.min(from + 0.5 + self.seconds(60.0))}));
        }
        if self.one_in(6) {
            faults.push(json!({"kind": "revoke_tokens", "from": self.random.f64() * (calm_from - 0.5), "until": calm_from}));
        }
        faults.push(json!({"kind": "random", "rate": self.pick(&[0.02, 0.1, 0.2, 0.4]), "until": calm_from}));
        (faults, calm_from)
    }

    fn socket(&mut self) -> Value {
        let faults = [
            json!({}),
            json!({}),
            json!({"refuse": true}),
            json!({"mute": true}),
            json!({"drop_rate": 0.5}),
        ];
        let more =
            [json!({"early": 2}), json!({"close_after": 7}), json!({"delay": 3, "noise_every": 1})];
        self.pick(&[&faults[..], &more[..]].concat())
    }

    /// Look-alikes that start around the time of our launch, and must never be taken for it.
    fn strangers(&mut self, family: &str, template: &str) -> Vec<Value> {
        let twins = [
            ("admin", "theirs", "manual"),
            ("colleague", OUR_RELEASE, "manual"),
            ("admin", OUR_RELEASE, "scheduled"),
        ];
        let mut strangers = Vec::new();
        for (by, release, launch_type) in twins {
            if self.one_in(3) {
                let at = self.seconds(20.0) + 0.1;
                strangers.push(json!({family: template, "by": by, "launch_type": launch_type, "at": at, "extra_vars": {"release": release}}));
            }
        }
        strangers
    }
}

impl Schedule {
    pub fn draw(seed: u64, medium: Medium) -> Self {
        let controller = CONTROLLERS[(seed % CONTROLLERS.len() as u64) as usize];
        let mut dice =
            Dice { random: Rng::with_seed(seed), time_scale: medium.time_scale(), controller };
        // Over real sockets, the log does not say which task sent a request.
        let race = if medium == Medium::Sockets { Story::LaunchAndWait } else { Story::Race };
        let (cancel, decide) = (
            Story::Cancel { wait: dice.one_in(2) },
            Story::Decide(dice.pick(&["approve", "deny"])),
        );
        let story = dice.pick(&[
            Story::LaunchAndWait,
            Story::LaunchAndWait,
            race,
            Story::Wait,
            Story::WaitAsBatch,
            Story::WaitForGate,
            Story::WaitForBuild,
            decide,
            cancel,
        ]);
        let needs_gate =
            matches!(story, Story::WaitForGate | Story::WaitForBuild | Story::Decide(_));
        let template = dice.pick(if needs_gate {
            &["Gated", "Nested"][..]
        } else {
            &["Deploy", "Deploy", "Sliced", "Gated", "Nested"]
        });
        let (launch_module, family) = match template {
            "Deploy" | "Sliced" => ("job_launch", "job_template"),
            _ => ("workflow_launch", "workflow"),
        };
        let ask = dice.pick(&[json!(["variables"]), json!(["variables", "labels"])]);
        let has_final_refusal = controller == "gateway" && dice.one_in(6);
        let (faults, calm_from) = dice.faults(has_final_refusal);
        let workflow_run = json!({"lose_cancels_for": dice.pick(&[0, 0, 1, 3]), "cancel_delay": dice.seconds(5.0)});
        let mut scenario = json!({
            "version": 1,
            "seed": seed,
            "controller": dice.settings(),
            "users": [{"name": "admin", "password": "campaign-password", "token": "admin-token"}, {"name": "colleague", "superuser": true}, {"name": "manager", "superuser": true}],
            "inventories": [{"name": "prod", "host_count": 2}],
            "job_templates": [
                {"name": "Build", "run": dice.job(), "reruns": [dice.job(), dice.job()]},
                {"name": "Deploy", "ask": ask, "allow_simultaneous": true, "run": dice.job()},
                {"name": "Sliced", "ask": ask, "allow_simultaneous": true, "inventory": "prod", "job_slice_count": 2, "run": dice.job()},
            ],
            "workflows": [
                {"name": "Gated", "ask": ask, "allow_simultaneous": true, "run": workflow_run, "nodes": dice.nodes()},
                {"name": "Nested", "ask": ask, "allow_simultaneous": true, "run": workflow_run, "nodes": [{"identifier": "inner", "workflow": "Gated"}]},
            ],
            "runs": dice.strangers(family, template),
            "faults": faults,
            "websocket": dice.socket(),
        });
        if dice.on_ascender_one_in(2) {
            scenario["inventories"] = json!([{"name": "east"}, {"name": "west"}, {"name": "prod", "federated": ["east", "west"]}]);
            scenario["job_templates"][2]["job_slice_count"] = 1.into();
        }

        let mut launch = json!({"name": template, "extra_vars": {"release": OUR_RELEASE}});
        if story == Story::Race || dice.one_in(2) {
            launch["idempotency_key"] = "release-1".into();
            if dice.one_in(4) {
                launch["on_failed_key"] = "launch".into();
            }
        }
        let password =
            json!({"controller_username": "admin", "controller_password": "campaign-password"});
        let mut connection =
            dice.pick(&[password, json!({"controller_oauthtoken": "admin-token"})]);
        connection["retry_timeout"] = dice.pick(&[300, 300, 20]).into();
        let wait = json!({
            "timeout": dice.seconds(400.0) as u64 + 1,
            "on_timeout": dice.pick(&["leave", "cancel"]),
            "on_interrupt": dice.pick(&["leave", "cancel"]),
            "websocket": !dice.one_in(4),
        });
        let interrupt_after =
            dice.one_in(6).then(|| dice.pick(&[1.0, 60.0])).map(|most| dice.seconds(most));
        // A request takes 0.02 s, so most starts are a few requests apart.
        let spread = dice.pick(&[0.0, 0.05, 0.3, 20.0]);
        let starts = (0..dice.pick(&[2, 2, 3, 5])).map(|_| dice.random.f64() * spread).collect();
        let is_slow = dice.one_in(8);
        if is_slow {
            let cost = dice.seconds(3.0);
            scenario["controller"]["capacity"] =
                json!({"workers": dice.pick(&[1, 4]), "request_cost": cost});
        }
        Self {
            is_slow,
            scenario: scenario.to_string(),
            controller,
            starts,
            repeats: dice.one_in(2),
            has_final_refusal,
            story,
            launch_module,
            connection,
            launch,
            wait,
            interrupt_after,
            calm_from,
        }
    }
}

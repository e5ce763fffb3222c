//! What a seed stands for: a controller, its faults, and the tasks that are run against it.

use fastrand::Rng;
use serde_json::{Value, json};

/// Ours is the one run with this value of the variable `release` that `admin` launched.
pub const OUR_RELEASE: &str = "ours";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Story {
    LaunchAndWait,
    Wait,
    WaitAsBatch,
    WaitForGate,
    Decide(&'static str),
    Cancel { wait: bool },
}

pub struct Schedule {
    pub scenario: String,
    pub story: Story,
    pub launch_module: &'static str,
    pub connection: Value,
    pub launch: Value,
    pub wait: Value,
    pub interrupt_after: Option<f64>,
    /// No request fails after this many seconds.
    pub calm_from: f64,
}

struct Dice {
    random: Rng,
    time_scale: f64,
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

    fn job(&mut self) -> Value {
        json!({
            "queued": self.seconds(5.0),
            "duration": self.seconds(60.0) + 0.1,
            "status": self.pick(&["successful", "successful", "successful", "failed", "error"]),
            "event_delay": self.seconds(4.0),
            "cancel_delay": self.seconds(10.0),
            "lose_cancels_for": self.pick(&[0, 0, 1, 3]),
        })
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
        gate
    }

    /// The faults, and when the last of them ends.
    fn faults(&mut self) -> (Vec<Value>, f64) {
        let mut faults = Vec::new();
        let calm_from = self.seconds(150.0) + 1.0;
        if self.one_in(3) {
            let path =
                self.pick(&["launch/$", "launch/$", "approve/$", "deny/$", "cancel/$", "tokens/$"]);
            faults.push(json!({"kind": "random", "method": "POST", "path": path, "count": self.pick(&[1, 2]), "until": calm_from}));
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
    /// `time_scale` shortens runs and faults, for a campaign in real time.
    pub fn draw(seed: u64, time_scale: f64) -> Self {
        let mut dice = Dice { random: Rng::with_seed(seed), time_scale };
        let (cancel, decide) = (
            Story::Cancel { wait: dice.one_in(2) },
            Story::Decide(dice.pick(&["approve", "deny"])),
        );
        let story = dice.pick(&[
            Story::LaunchAndWait,
            Story::LaunchAndWait,
            Story::Wait,
            Story::WaitAsBatch,
            Story::WaitForGate,
            decide,
            cancel,
        ]);
        let needs_gate = matches!(story, Story::WaitForGate | Story::Decide(_));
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
        let (faults, calm_from) = dice.faults();
        let workflow_run = json!({"lose_cancels_for": dice.pick(&[0, 0, 1, 3]), "cancel_delay": dice.seconds(5.0)});
        let scenario = json!({
            "version": 1,
            "seed": seed,
            "controller": {"mode": dice.pick(&["awx", "gateway"]), "token_endpoint": !dice.one_in(8), "clock_offset": dice.pick(&[0, -300, 300])},
            "users": [{"name": "admin", "password": "campaign-password", "token": "admin-token"}, {"name": "colleague", "superuser": true}],
            "inventories": [{"name": "prod", "host_count": 2}],
            "job_templates": [
                {"name": "Build", "run": dice.job()},
                {"name": "Deploy", "ask": ask, "allow_simultaneous": true, "run": dice.job()},
                {"name": "Sliced", "ask": ask, "allow_simultaneous": true, "inventory": "prod", "job_slice_count": 2, "run": dice.job()},
            ],
            "workflows": [
                {"name": "Gated", "ask": ask, "allow_simultaneous": true, "run": workflow_run, "nodes": [
                    {"job_template": "Build", "success": ["gate"]}, dice.gate(), {"identifier": "deploy", "job_template": "Deploy"},
                ]},
                {"name": "Nested", "ask": ask, "allow_simultaneous": true, "run": workflow_run, "nodes": [{"identifier": "inner", "workflow": "Gated"}]},
            ],
            "runs": dice.strangers(family, template),
            "faults": faults,
            "websocket": dice.socket(),
        });

        let mut launch = json!({"name": template, "extra_vars": {"release": OUR_RELEASE}});
        if dice.one_in(3) {
            launch["idempotency_key"] = "release-1".into();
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
        Self {
            scenario: scenario.to_string(),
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

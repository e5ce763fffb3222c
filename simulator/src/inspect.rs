//! The ground truth, for tests to check a client against. Call `advance` first to bring it up to date.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::model::World;
use crate::model::run::{Kind, Run, Status};
use crate::scenario::catalog::{Id, Vars, by_id};
use crate::scenario::faults::{Fault, FaultKind};
use crate::time::{Time, from_duration, to_duration, to_seconds};
use crate::wire::{Delivery, Login, Reply, Request};
use crate::{Simulator, api};

/// A run as it really is. Times count from the start; earlier ones read as zero.
#[derive(Clone, Debug, Serialize)]
pub struct RunInfo {
    pub id: Id,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub name: String,
    pub template: Option<Id>,
    pub status: Status,
    pub launch_type: &'static str,
    pub launched_by: String,
    /// The launch values that the template accepted, secrets unmasked.
    pub prompts: Vars,
    /// The values that the run has: the template's and the prompts.
    pub values: Vars,
    /// For a workflow, those of its jobs, merged as AWX does.
    pub artifacts: Vars,
    pub workflow_job: Option<Id>,
    /// The identifier of the node that spawned it.
    pub node: Option<String>,
    #[serde(serialize_with = "seconds")]
    pub created: Duration,
    #[serde(serialize_with = "optional_seconds")]
    pub started: Option<Duration>,
    #[serde(serialize_with = "optional_seconds")]
    pub finished: Option<Duration>,
    /// `finished` in seconds since 1970, without the controller's `clock_offset`.
    pub finished_unix: Option<f64>,
    pub cancel_requested: bool,
    pub decided_by: Option<String>,
    pub timed_out: bool,
    pub deleted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct TokenInfo {
    pub id: Id,
    pub user: String,
    pub token: String,
    pub scope: &'static str,
    pub description: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VoteInfo {
    pub approval: Id,
    pub user: String,
    /// `approve` or `deny`.
    pub vote: &'static str,
    pub comment: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LabelInfo {
    pub id: Id,
    pub name: String,
    pub organization: Option<Id>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoggedRequest {
    #[serde(serialize_with = "seconds")]
    pub time: Duration,
    pub connection: u64,
    pub method: String,
    /// With the query.
    pub path: String,
    #[serde(serialize_with = "json_or_text")]
    pub body: String,
    /// `none`, `basic` or `bearer`.
    pub auth: &'static str,
    pub user: Option<String>,
    /// `None` if no answer was sent.
    pub status: Option<u16>,
    pub rows: usize,
    pub fault: Option<FaultKind>,
    /// Whether the request reached the controller, at once or late.
    pub acted: bool,
}

impl LoggedRequest {
    pub(crate) fn new(world: &World, request: &Request, fault: Option<&Fault>) -> Self {
        let user = api::authenticate(world, request).and_then(|caller| world.user(caller.user));
        Self {
            time: to_duration(world.now),
            connection: request.connection,
            method: request.method.clone(),
            path: request.target.clone(),
            body: String::from_utf8_lossy(&request.body).into_owned(),
            auth: match request.login() {
                Login::None => "none",
                Login::Basic { .. } => "basic",
                Login::Bearer(_) => "bearer",
            },
            user: user.map(|user| user.name.clone()),
            status: None,
            rows: 0,
            fault: fault.map(Fault::kind),
            acted: fault.is_none_or(|fault| fault.acts() || fault.acted_after.is_some()),
        }
    }

    pub(crate) fn record(&mut self, reply: &Reply) {
        use Delivery::{Closed, Refused, Reset, Stalled};
        if !matches!(reply.delivery, Reset | Closed | Stalled | Refused) {
            self.status = Some(reply.response.status);
            self.rows = reply.response.rows;
        }
    }
}

impl Simulator {
    /// Every run there has been, approvals and deleted runs too, by id.
    pub fn runs(&self) -> Vec<RunInfo> {
        self.world.runs.values().map(|run| self.describe(run)).collect()
    }

    pub fn run(&self, id: Id) -> Option<RunInfo> {
        self.world.runs.get(&id).map(|run| self.describe(run))
    }

    pub fn approvals(&self) -> Vec<RunInfo> {
        let approvals = self.world.runs.values().filter(|run| run.kind == Kind::Approval);
        approvals.map(|run| self.describe(run)).collect()
    }

    /// Every vote, oldest first. Only Ascender keeps them.
    pub fn votes(&self) -> Vec<VoteInfo> {
        let votes = self.world.votes.iter().map(|vote| VoteInfo {
            approval: vote.approval,
            user: self.user_name(vote.user),
            vote: vote.action.name(),
            comment: vote.comment.clone(),
        });
        votes.collect()
    }

    /// The labels that exist.
    pub fn labels(&self) -> Vec<LabelInfo> {
        let labels = self.world.labels.iter().filter(|it| !it.deleted).map(|it| &it.object);
        labels
            .map(|it| LabelInfo { id: it.id, name: it.name.clone(), organization: it.organization })
            .collect()
    }

    /// The tokens made through the API that still work.
    pub fn live_tokens(&self) -> Vec<TokenInfo> {
        let live = self.world.tokens.iter().filter(|token| token.live && !token.fixed);
        live.map(|token| TokenInfo {
            id: token.id,
            user: self.user_name(token.user),
            token: token.secret.clone(),
            scope: if token.can_write { "write" } else { "read" },
            description: token.description.clone(),
        })
        .collect()
    }

    pub fn requests(&self) -> &[LoggedRequest] {
        &self.log
    }

    pub fn clear_requests(&mut self) {
        self.log.clear();
    }

    fn user_name(&self, id: Id) -> String {
        self.world.user(id).map(|user| user.name.clone()).unwrap_or_default()
    }

    fn describe(&self, run: &Run) -> RunInfo {
        let node = run.launch.node.and_then(|id| by_id(&self.world.nodes, id));
        let unix = |time: Time| to_seconds(from_duration(self.start) + time);
        RunInfo {
            id: run.id,
            kind: run.kind,
            name: run.launch.name.clone(),
            template: run.launch.template,
            status: run.status,
            launch_type: run.launch.launch_type.name(),
            launched_by: self.user_name(run.launch.user),
            prompts: run.launch.prompts.to_json(),
            values: run.values.to_json(),
            artifacts: self.world.effective_artifacts(run.id),
            workflow_job: node.map(|node| node.workflow),
            node: node.map(|node| node.spec.identifier.clone()),
            created: to_duration(run.created),
            started: run.started.map(to_duration),
            finished: run.finished.map(to_duration),
            finished_unix: run.finished.map(unix),
            cancel_requested: run.canceled_on.is_some(),
            decided_by: run.decided_by.map(|user| self.user_name(user)),
            timed_out: run.timed_out,
            deleted: run.deleted,
        }
    }
}

fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    time.as_secs_f64().serialize(serializer)
}

fn optional_seconds<S: Serializer>(
    time: &Option<Duration>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}

fn json_or_text<S: Serializer>(body: &str, serializer: S) -> Result<S::Ok, S::Error> {
    match serde_json::from_str::<serde_json::Value>(body) {
        Ok(json) => json.serialize(serializer),
        Err(_) if body.is_empty() => serializer.serialize_none(),
        Err(_) => body.serialize(serializer),
    }
}

//! Ascender's votes, and what an approval says about them.

use super::{Form, brief};
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::Model;
use crate::model::records::Vote;
use crate::model::run::Run;
use crate::scenario::catalog::Gate;
use crate::scenario::format::Action;
use crate::types::Kind;

impl View<'_> {
    pub(super) fn vote(&self, json: &mut Json, vote: &Vote) {
        let world = self.world;
        let Some(approval) = world.run(vote.approval) else { return };
        let workflow = world.ancestors(approval).next();
        json.put("id", vote.id);
        json.put("type", "workflow_approval_vote");
        json.put("url", self.url(Model::Vote, vote.id));
        json.nested("related", |json| {
            let approvals = Model::Run(Some(Kind::Approval));
            self.link(json, "workflow_approval", approvals, Some(approval.id));
            self.link(json, "user", Model::User, Some(vote.user));
        });
        json.nested("summary_fields", |json| {
            self.user_summary(json, "user", Some(vote.user));
            json.nested("workflow_approval", |json| {
                brief(json, approval.id, &approval.launch.name);
                json.put(
                    "timeout",
                    world.template(approval.launch.template).map(|it| it.gate.timeout),
                );
                json.put("status", approval.status.name());
            });
        });
        json.put("created", world.stamp(vote.created));
        json.put("workflow_approval", approval.id);
        json.put("user", vote.user);
        json.put("vote", vote.action.name());
        json.put("comment", &vote.comment);
        json.put("workflow_approval_name", &approval.launch.name);
        json.put("workflow_job_id", workflow.map(|it| it.id));
        json.put("workflow_job_name", workflow.map_or("", |it| &it.launch.name));
        json.put("user_name", world.user(vote.user).map(|it| &it.name));
    }

    pub(super) fn vote_counts(&self, json: &mut Json, approval: &Run, gate: &Gate, form: Form) {
        if form == Form::Detail {
            json.put("context_message", &gate.context_message);
        }
        voting_rules(json, gate);
        json.put("approvals_received", self.world.approvals_received(approval.id));
        json.put("user_has_voted", self.world.has_voted(approval.id, self.user.id));
    }
}

pub fn voting_rules(json: &mut Json, gate: &Gate) {
    json.put("required_approvals", gate.required_votes);
    json.put("on_timeout", gate.on_timeout.unwrap_or(Action::Deny).name());
}

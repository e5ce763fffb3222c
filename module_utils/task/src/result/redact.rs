//! Taking the secrets out of a result, in place. Each type lists all its fields, so a new one does not compile until it is
//! listed too.

use std::collections::BTreeMap;

use bide_controller::api::{HostCounts, Status, Vote};
use bide_json::{Dict, Json};
use bide_plan::{Change, Plan, PlanNode, PlanVariable, Since, UnknownKey};
use bide_protocol::{Message, Secrets, printable};
use serde_json::Value;

use super::details::{Details, Incomplete, Stdout};
use super::failure::{Cause, Failure, Failures};
use super::hosts::{Diff, HostLists, Names, Running};
use super::report::{Answer, JobEntry, Launch, Report};
use super::template::{PromptView, QuestionView, TemplateForm, TemplateView};
use super::view::{ApprovalView, NextNode, NodeView, PendingApproval, RunView};
use crate::verdict::{FindingView, Headline};

#[derive(Clone, Copy)]
pub struct Redactor<'a> {
    secrets: &'a Secrets,
    /// Whether text must also be safe on a terminal. Otherwise data stays exact.
    is_for_screen: bool,
}

pub trait Redact {
    fn redact(&mut self, with: Redactor<'_>);

    fn mask(&mut self, secrets: &Secrets) {
        self.redact(Redactor { secrets, is_for_screen: false });
    }

    /// A copy that is masked, and has no control characters. Only an output or a failure's message keeps its lines.
    #[must_use]
    fn for_screen(&self, secrets: &Secrets) -> Self
    where
        Self: Clone,
    {
        let mut copy = self.clone();
        copy.redact(Redactor { secrets, is_for_screen: true });
        copy
    }
}

impl Redactor<'_> {
    fn lines<'t>(self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = self.secrets.mask(text);
            if self.is_for_screen {
                *text = Vec::from_iter(text.lines().map(|it| self.secrets.clean(it))).join("\n");
            }
        }
    }

    fn data<'v>(self, values: impl Iterator<Item = &'v mut Json>) {
        values.for_each(|value| *value = self.json(value, Secrets::mask_data));
    }

    fn json(self, json: &Json, mask: fn(&Secrets, &Json) -> Json) -> Json {
        let masked = mask(self.secrets, json);
        if !self.is_for_screen {
            return masked;
        }
        let printable_text =
            |scalar: Value| scalar.as_str().map(printable).map_or(scalar, Value::from);
        // Taking out a color code can join the halves of a secret.
        mask(self.secrets, &masked.map(&printable, &printable_text))
    }
}

impl Redact for String {
    fn redact(&mut self, with: Redactor<'_>) {
        *self = with.secrets.mask_field(self);
        if with.is_for_screen {
            *self = with.secrets.mask_field(&printable(self));
        }
    }
}

/// Ansible prints messages as they are, and they may quote the server.
impl Redact for Message {
    fn redact(&mut self, with: Redactor<'_>) {
        self.texts_mut().for_each(|text| *text = with.secrets.clean(text));
    }
}

/// An object of the API.
impl Redact for Json {
    fn redact(&mut self, with: Redactor<'_>) {
        *self = with.json(self, Secrets::mask_object);
    }
}

impl Redact for Value {
    fn redact(&mut self, with: Redactor<'_>) {
        let object = self.take().into();
        *self = with.json(&object, Secrets::mask_object).to_value();
    }
}

/// Artifacts or variables, where even a key or a number may be a secret.
impl Redact for Dict {
    fn redact(&mut self, with: Redactor<'_>) {
        *self = with.json(&self.clone().into(), Secrets::mask_data).dict().unwrap_or_default();
    }
}

impl Redact for Status {
    fn redact(&mut self, with: Redactor<'_>) {
        if let Self::Other(text) = self {
            text.redact(with);
        }
    }
}

impl Redact for BTreeMap<String, HostCounts> {
    fn redact(&mut self, with: Redactor<'_>) {
        for (mut host, counts) in std::mem::take(self) {
            host.redact(with);
            self.insert(host, counts);
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, with: Redactor<'_>) {
        self.iter_mut().for_each(|item| item.redact(with));
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, with: Redactor<'_>) {
        self.iter_mut().for_each(|item| item.redact(with));
    }
}

impl Redact for Names {
    fn redact(&mut self, with: Redactor<'_>) {
        let mut names = Vec::from_iter(std::mem::take(self));
        names.redact(with);
        *self = names.into_iter().collect();
    }
}

impl Redact for Diff {
    fn redact(&mut self, with: Redactor<'_>) {
        let Self { path, task, hosts, diff } = self;
        path.iter_mut().chain([task]).for_each(|text| text.redact(with));
        hosts.redact(with);
        with.lines([diff]);
    }
}

impl Redact for Stdout {
    fn redact(&mut self, with: Redactor<'_>) {
        with.lines([&mut self.0]);
    }
}

impl Redact for Cause {
    fn redact(&mut self, with: Redactor<'_>) {
        let Self { host, task, msg, stderr, headline, rc: _, other_hosts: _ } = self;
        with.lines(stderr.iter_mut().chain([msg]));
        host.iter_mut().chain(task).chain([headline]).for_each(|text| text.redact(with));
    }
}

impl Redact for PlanVariable {
    fn redact(&mut self, with: Redactor<'_>) {
        let Self { name, value, replaces, fallback, source: _ } = self;
        name.redact(with);
        with.data(
            value.iter_mut().chain(replaces.iter_mut().chain(fallback).map(|it| &mut it.value)),
        );
    }
}

impl Redact for Change {
    fn redact(&mut self, with: Redactor<'_>) {
        let Self { path, key, before, after } = self;
        [path, key].into_iter().for_each(|text| text.redact(with));
        with.data(before.iter_mut().chain(after));
    }
}

impl Redact for Answer {
    fn redact(&mut self, with: Redactor<'_>) {
        match self {
            Self::Runs { count: _, next, previous, results } => {
                next.iter_mut().chain(previous).for_each(|link| link.redact(with));
                results.redact(with);
            }
            Self::Approvals { approvals } => approvals.redact(with),
            Self::Templates { templates, denied: _ } => templates.redact(with),
            Self::Template { template } => template.redact(with),
            Self::Lookup { results } => results.redact(with),
            // It is printed whole, in a way of its own.
            Self::Api { json } => with.secrets.mask_value(json),
            // The export has masked it, and a further mask could break its syntax.
            Self::Scenario { scenario: _ } => {}
            Self::CommitStatus { context, description, target_url, state: _, previous_state } => {
                let optional = target_url.iter_mut().chain(previous_state);
                optional.chain([context, description]).for_each(|text| text.redact(with));
            }
        }
    }
}

/// Redacts the fields before the `;`. Those after it hold no text, or only our own words.
macro_rules! redact_fields {
    ($($name:ident { $($field:ident),* ; $($plain:ident),* })*) => {$(
        impl Redact for $name {
            fn redact(&mut self, with: Redactor<'_>) {
                let Self { $($field,)* $($plain: _,)* } = self;
                $($field.redact(with);)*
            }
        }
    )*};
}

redact_fields! {
    Report {
        run, msg, plain_msg, headline, findings, warnings, launch, approval, approvals, nodes, graph, plan, details, jobs,
        job_data, answer, request_log;
        changed, id, node_task, failed, skipped, outcome, resumed_from, is_look
    }
    Launch { limit, ignored_fields, errors, candidates, job_info, query, response; adopted, attached, total_results }
    JobEntry { run, artifacts, msg, details; id, status, outcome }
    RunView {
        name, status, started_at, finished_at, queued_reason, launched_by, scm_revision, job_type, ui_url;
        id, kind, outcome, elapsed
    }
    NodeView {
        path, parent, identifier, name, status, ui_url, artifacts, success_nodes, failure_nodes, always_nodes,
        condition_nodes;
        kind, job_id, outcome, elapsed, attempts, carried_over, is_check
    }
    ApprovalView {
        name, path, description, workflow_name, launched_by, requested_at, context_message, decided_by, expires_at, votes, ui_url;
        id, outcome, workflow_job_id, timed_out, required_votes, votes_received
    }
    TemplateView { name, organization, description, last_run; id, kind, can_launch }
    TemplateForm { template, prompts, survey, passwords, command; }
    PromptView { default; option, required }
    QuestionView { variable, question, default, choices; kind, required, min, max, is_secret }
    Vote { user, vote, comment; }
    PendingApproval { approval, inventory, limit, extra_vars, artifacts, next_nodes, plan; elapsed, can_decide }
    Plan { name, nodes, since, unknown; host_count, usual_seconds }
    PlanNode { path, parent, template, when, inventory, limit, scm_branch, scm_revision, job_type, tags, skip_tags, credentials, hosts, variables, unknown; kind, host_count, inventory_size }
    UnknownKey { key, reason; needs_role }
    Since { changes; job_id }
    NextNode { identifier, name; kind }
    Details { nodes, artifacts, failures, hosts, host_lists, diffs, running, stdout, incomplete, cause, headline, host_summary; }
    HostLists { passed, changed, failed, unreachable, not_reached; }
    Running { path, play, task, hosts; job_id, seconds }
    Failures { listed; omitted }
    Failure { path, cause, ui_url; job_id, handled, recovered, kind }
    Incomplete { reason; key, job_ids }
    FindingView { path, message; kind, job_id, fails }
    Headline { words, by; }
}

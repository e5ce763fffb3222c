//! Objects as the API shows them.

mod events;
mod inventories;
mod nodes;
mod resources;
pub mod roles;
mod runs;
mod templates;
mod votes;

use super::View;
use super::json::Json;
use super::rows::Model;
use crate::model::run::{Run, Status};
use crate::scenario::catalog::{Credential, Family, Template, by_id};
use crate::scenario::values::{Prompt, Values};
use crate::time::{SECOND, Time, to_seconds};
use crate::types::{Id, Kind};

/// The name of the controller's one node.
pub const NODE: &str = "awx-1";

/// When the scenario's objects were made.
const LONG_AGO: Time = -30 * 24 * 3600 * SECOND;

/// Where an object is shown. The keys differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Row,
    /// A row of a list asked for with `no_truncate`.
    UncutRow,
    /// The answer to the request that made it.
    Created,
    Detail,
}

impl View<'_> {
    pub fn detail(&self, model: Model, id: Id) -> String {
        Json::object(|json| self.write(json, model, id, Form::Detail))
    }

    pub fn write(&self, json: &mut Json, model: Model, id: Id, form: Form) {
        let world = self.world;
        match model {
            Model::User => world.user(id).map(|user| self.user(json, user)),
            Model::Token => by_id(&world.tokens, id).map(|token| self.token(json, token, form)),
            Model::Named(family) => {
                self.object(family, id).map(|it| self.resource(json, family, it))
            }
            Model::Template(_) => world.template(Some(id)).map(|it| self.template(json, it)),
            Model::Run(_) => world.run(id).map(|run| self.run(json, run, form)),
            Model::TemplateNode => {
                by_id(&world.catalog.nodes, id).map(|it| self.template_node(json, it))
            }
            Model::JobNode => by_id(&world.nodes, id).map(|node| self.job_node(json, node)),
            Model::Event(_) => self.event(id).map(|(run, it)| self.run_event(json, run, it, form)),
            Model::Host => {
                self.inventory_host(id).map(|it| self.member(json, model, id, it.0, Some(it.1)))
            }
            Model::Group => {
                self.inventory_group(id).map(|name| self.member(json, model, id, name, None))
            }
            Model::Vote => by_id(&world.votes, id).map(|vote| self.vote(json, vote)),
            Model::HostSummary => {
                self.host_summary(id).map(|(run, it)| self.host(json, id, run, it))
            }
        };
    }

    pub fn url(&self, model: Model, id: Id) -> String {
        format!("{}{}/{id}/", self.base, model.path())
    }

    pub fn run_url(&self, run: &Run) -> String {
        self.url(Model::Run(Some(run.kind)), run.id)
    }

    fn template_url(&self, template: &Template) -> String {
        self.url(Model::Template(Some(template.kind)), template.object.id)
    }

    /// The keys that every object opens with. Returns its URL.
    fn head(&self, json: &mut Json, model: Model, id: Id, kind: &str, created: Time) -> String {
        self.dated_head(json, model, id, kind, [created; 2])
    }

    fn dated_head(
        &self,
        json: &mut Json,
        model: Model,
        id: Id,
        kind: &str,
        times: [Time; 2],
    ) -> String {
        let (url, [created, modified]) =
            (self.url(model, id), times.map(|it| self.world.stamp(it)));
        json.put("id", id);
        json.put("type", kind);
        json.put("url", &url);
        json.put("created", &created);
        json.put("modified", (model != Model::User).then_some(&modified));
        url
    }

    fn link(&self, json: &mut Json, key: &str, model: Model, id: Option<Id>) {
        if let Some(id) = id {
            json.put(key, self.url(model, id));
        }
    }

    fn launch_values(&self, json: &mut Json, kind: Kind, values: &Values, prompts: &[Prompt]) {
        for &prompt in prompts {
            json.put(prompt.field(), values.shown(kind, prompt));
        }
    }

    fn summary(&self, json: &mut Json, key: &str, family: Family, id: Option<Id>) {
        if let Some(object) = id.and_then(|id| self.object(family, id)) {
            json.nested(key, |json| {
                brief(json, object.id, &object.name);
                if family == Family::Inventory {
                    self.inventory_counts(json, object.id);
                    json.put("organization_id", object.organization);
                }
            });
        }
    }

    /// The fields that a source of this inventory and its updates share. Gives whether it is constructed.
    fn source_options(&self, json: &mut Json, inventory: Option<Id>) -> bool {
        let is_constructed = inventory.is_some_and(|id| self.inventory_kind(id) == "constructed");
        json.put("source", if is_constructed { "constructed" } else { "scm" });
        json.put("source_path", if is_constructed { "" } else { "hosts.ini" });
        json.put("overwrite", is_constructed);
        json.put("overwrite_vars", is_constructed);
        json.fixed(r#""source_vars":"","scm_branch":"","credential":null,"enabled_var":"","enabled_value":"""#);
        json.fixed(
            r#""host_filter":"","custom_virtualenv":null,"timeout":0,"verbosity":1,"limit":"""#,
        );
        is_constructed
    }

    fn project_summary(&self, json: &mut Json, id: Option<Id>) {
        let Some(project) = self.world.template(id) else { return };
        json.nested("project", |json| {
            brief(json, project.object.id, &project.object.name);
            json.put("status", self.world.last_update(project).map_or("ok", Status::name));
            json.put("scm_type", if project.scm.manual { "" } else { "git" });
            json.put("allow_override", !project.scm.manual);
        });
    }

    fn user_summary(&self, json: &mut Json, key: &str, id: Option<Id>) {
        if let Some(user) = id.and_then(|id| self.world.user(id)) {
            json.nested(key, |json| {
                json.put("id", user.id);
                json.put("username", &user.name);
                json.fixed(r#""first_name":"","last_name":"""#);
            });
        }
    }

    fn template_summary(
        &self,
        json: &mut Json,
        template: Option<&Template>,
        unknown_type: Option<&str>,
        with_timeout: bool,
    ) {
        if let Some(template) = template {
            json.nested("unified_job_template", |json| {
                described(json, template.object.id, &template.object.name, &template.description);
                json.put(
                    "unified_job_type",
                    unknown_type.unwrap_or(template.kind.names().run_type),
                );
                if with_timeout && template.kind == Kind::Approval {
                    json.put("timeout", template.gate.timeout);
                }
            });
        }
    }

    fn run_summary(&self, json: &mut Json, run: &Run) {
        described(json, run.id, &run.launch.name, &run.launch.description);
        json.put("status", run.status.name());
        json.put("failed", run.status.is_failure());
        json.put("elapsed", to_seconds(run.finished.map_or(0, |end| run.elapsed(end))));
    }

    /// Only the first ten labels are shown.
    fn label_summary(&self, json: &mut Json, values: &Values) {
        let ids = values.ids(Prompt::Labels);
        let mut labels: Vec<_> =
            ids.iter().filter_map(|id| self.object(Family::Label, *id)).collect();
        labels.sort_by_key(|label| &label.name);
        json.nested("labels", |json| {
            json.put("count", labels.len());
            json.objects("results", labels.iter().take(10), |json, label| {
                json.put("id", label.id);
                json.put("name", &label.name);
            });
        });
    }

    fn credential_summary(&self, json: &mut Json, values: &Values) {
        let ids = values.ids(Prompt::Credentials).into_iter();
        let credentials = ids.filter_map(|id| by_id(&self.world.catalog.credentials, id));
        json.objects("credentials", credentials, |json, it| {
            brief(json, it.object.id, &it.object.name);
            credential_kind(json, it);
        });
    }
}

/// A custom credential type has no `kind`, and counts as a cloud one.
fn credential_kind(json: &mut Json, credential: &Credential) {
    json.put("kind", Some(credential.kind).filter(|kind| !kind.is_empty()));
    json.put("cloud", matches!(credential.kind, "aws" | ""));
}

fn brief(json: &mut Json, id: Id, name: &str) {
    described(json, id, name, "");
}

fn described(json: &mut Json, id: Id, name: &str, description: &str) {
    json.put("id", id);
    json.put("name", name);
    json.put("description", description);
}

/// Something shaped like a commit id.
fn revision(project: Id, number: u64) -> String {
    format!("{number:08x}{project:032x}")
}

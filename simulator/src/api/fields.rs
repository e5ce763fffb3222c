//! Reads the fields that filters compare. The busy ones come straight from the model, and the rest
//! from the object as the API shows it.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use serde_json::Value;

use super::View;
use super::rows::{IDS_PER_INVENTORY, Model};
use super::schema::FieldType;
use crate::model::output::IDS_PER_RUN;
use crate::model::run::Run;
use crate::scenario::catalog::{Family, by_id};
use crate::scenario::values::{Prompt, Values};
use crate::types::{Id, Kind};

/// A field's value. Null sorts last, as in PostgreSQL. Times and decimals are in millionths.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Flag(bool),
    Number(i128),
    Text(String),
    Null,
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

pub fn parse_time(text: &str) -> Option<Scalar> {
    let text = text.replacen(' ', "T", 1);
    let naive = |format| NaiveDateTime::parse_from_str(text.trim_end_matches('Z'), format).ok();
    let time = (DateTime::parse_from_rfc3339(&text).ok().map(|time| time.naive_utc()))
        .or_else(|| naive("%Y-%m-%dT%H:%M:%S%.f"))
        .or_else(|| naive("%Y-%m-%dT%H:%M"))
        .or_else(|| text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0))?;
    Some(Scalar::Number(time.and_utc().timestamp_micros().into()))
}

impl View<'_> {
    pub fn scalar(&self, model: Model, id: Id, name: &str, kind: FieldType) -> Scalar {
        self.direct_scalar(model, id, name).unwrap_or_else(|| match self.shown(model, id, name) {
            Value::Null => Scalar::Null,
            Value::Bool(flag) => Scalar::Flag(flag),
            Value::Number(number) => number.as_i128().map_or(Scalar::Null, Scalar::Number),
            Value::String(text) if kind == FieldType::Time => {
                parse_time(&text).unwrap_or(Scalar::Null)
            }
            Value::String(text) => Scalar::Text(text),
            other => Scalar::Text(crate::text::python_json(&other)),
        })
    }

    fn shown(&self, model: Model, id: Id, name: &str) -> Value {
        let mut object: Value = serde_json::from_str(&self.detail(model, id)).unwrap_or_default();
        object.get_mut(name).map(Value::take).unwrap_or_default()
    }

    fn direct_scalar(&self, model: Model, id: Id, name: &str) -> Option<Scalar> {
        let world = self.world;
        Some(match (model, name) {
            (_, "id" | "pk") => Scalar::Number(id.into()),
            (Model::Named(family), "name") => (*self.object(family, id)?.name).into(),
            (Model::Template(_), "name") => (*self.object(Family::Template, id)?.name).into(),
            (Model::Host, "name") => self.inventory_host(id)?.0.into(),
            (Model::Group, "name") => self.inventory_group(id)?.into(),
            (Model::Template(_), "description") => (*world.template(Some(id))?.description).into(),
            (Model::Run(_), _) => self.run_scalar(world.run(id)?, name)?,
            (Model::JobNode, "identifier") => (*by_id(&world.nodes, id)?.spec.identifier).into(),
            (Model::JobNode, "do_not_run") => Scalar::Flag(by_id(&world.nodes, id)?.do_not_run),
            (Model::JobNode, "ancestor_artifacts") => {
                let artifacts = by_id(&world.nodes, id)?.ancestor_artifacts.clone();
                Scalar::Text(crate::text::python_json(&artifacts.into()))
            }
            (Model::Event(_), "counter") => Scalar::Number((id % IDS_PER_RUN).into()),
            (Model::Event(_), "start_line") => Scalar::Number(self.event(id)?.1.start_line as i128),
            (Model::Event(_), "end_line") => Scalar::Number(self.event(id)?.1.end_line as i128),
            (Model::Event(_), "event") => self.event(id)?.1.name.into(),
            (Model::Event(_), "stdout") => (*self.event(id)?.1.stdout).into(),
            (Model::Event(Kind::Job), "parent_uuid") => {
                let (run, event) = self.event(id)?;
                Scalar::Text(run.parent_uuid(event))
            }
            (Model::Event(_), "failed") => {
                let (run, event) = self.event(id)?;
                Scalar::Flag(run.flags(event, world.now).0)
            }
            _ => return None,
        })
    }

    fn run_scalar(&self, run: &Run, name: &str) -> Option<Scalar> {
        let time = |time: Option<i64>| {
            time.map_or(Scalar::Null, |it| Scalar::Number((self.world.epoch + it).into()))
        };
        Some(match name {
            "name" => (*run.launch.name).into(),
            "description" => (*run.launch.description).into(),
            "type" => run.shown_type().into(),
            "status" => run.status.name().into(),
            "launch_type" => run.launch.launch_type.name().into(),
            "failed" => Scalar::Flag(run.status.is_failure()),
            "cancel_flag" => Scalar::Flag(run.canceled_on.is_some()),
            "is_bulk_job" => Scalar::Flag(run.launch.template.is_none()),
            "created" | "modified" => time(Some(run.created)),
            "started" => time(run.started),
            "finished" => time(run.finished),
            "elapsed" => Scalar::Number(run.finished.map_or(0, |end| run.elapsed(end)).into()),
            _ => return None,
        })
    }

    /// The ids that a relation leads to.
    pub fn related(&self, model: Model, id: Id, name: &str) -> Vec<Id> {
        self.direct_related(model, id, name).unwrap_or_else(|| match self.shown(model, id, name) {
            Value::Array(ids) => ids.iter().filter_map(Value::as_u64).collect(),
            id => Vec::from_iter(id.as_u64()),
        })
    }

    fn direct_related(&self, model: Model, id: Id, name: &str) -> Option<Vec<Id>> {
        let world = self.world;
        let runs = |keep: &dyn Fn(&Run) -> bool| {
            world.runs.values().filter(|run| keep(run)).map(|run| run.id).collect()
        };
        let one = match (model, name) {
            (Model::Run(_), _) => return self.run_related(world.run(id)?, name),
            (Model::Named(Family::Label), "created_by" | "modified_by") => {
                Some(world.label(id)?.made.map_or(1, |(_, user)| user))
            }
            (Model::Named(Family::Label), "unifiedjob_labels") => {
                let has_it = |run: &Run| run.values.ids(Prompt::Labels).contains(&id);
                return Some(runs(&|run| !run.deleted && has_it(run)));
            }
            (_, "created_by" | "modified_by") => Some(1),
            (Model::Named(family), "organization") => self.object(family, id)?.organization,
            (Model::Template(_), "organization") => self.object(Family::Template, id)?.organization,
            (Model::Template(_), "runs") => {
                return Some(runs(&|run| run.launch.template == Some(id)));
            }
            (Model::Template(_), "workflow_job_template_nodes") => {
                return Some(world.template(Some(id))?.nodes.iter().map(|node| node.id).collect());
            }
            (Model::Template(_), _) if name.starts_with("notification_templates_") => {
                let attached = world.template(Some(id))?.notifications.iter();
                return Some(
                    attached.filter(|(list, _)| list == name).map(|(_, id)| *id).collect(),
                );
            }
            (Model::Template(_), _) => return in_values(&world.template(Some(id))?.values, name),
            (Model::Named(Family::Inventory), "ad_hoc_commands") => {
                return Some(runs(&|run| run.values.id(Prompt::Inventory) == Some(id)));
            }
            (Model::Named(Family::Inventory), "hosts" | "groups") => {
                let it = world.catalog.inventory(Some(id))?;
                let count = if name == "hosts" { it.total_hosts() } else { it.groups.len() };
                return Some((0..count as Id).map(|at| id * IDS_PER_INVENTORY + at).collect());
            }
            (Model::Named(Family::Inventory), "input_inventories") => {
                return Some(world.catalog.members(Some(id)).unwrap_or_default().to_vec());
            }
            (Model::Named(Family::Inventory), "inventory_sources") => {
                let sources = world.catalog.templates.values().filter(|it| {
                    it.kind == Kind::InventoryUpdate && it.values.id(Prompt::Inventory) == Some(id)
                });
                return Some(sources.map(|it| it.object.id).collect());
            }
            (Model::JobNode, "job") => {
                by_id(&world.nodes, id)?.job.filter(|job| world.run(*job).is_some())
            }
            (Model::JobNode, "workflow_job") => Some(by_id(&world.nodes, id)?.workflow),
            (Model::JobNode, "unified_job_template") => by_id(&world.nodes, id)?.spec.template,
            (Model::JobNode, _) => return in_values(&by_id(&world.nodes, id)?.spec.values, name),
            (Model::TemplateNode, _) => {
                return in_values(&by_id(&world.catalog.nodes, id)?.values, name);
            }
            _ => return None,
        };
        Some(Vec::from_iter(one))
    }

    fn run_related(&self, run: &Run, name: &str) -> Option<Vec<Id>> {
        let now = self.world.now;
        let one = match name {
            "created_by" | "modified_by" => Some(run.launch.user),
            "approved_or_denied_by" => run.decided_by,
            // AWX gives these two kinds none.
            "organization" if matches!(run.kind, Kind::AdHoc | Kind::Approval) => None,
            "organization" => run.launch.organization,
            "job" | "workflowjob" | "projectupdate" | "inventoryupdate" | "adhoccommand"
            | "systemjob" => {
                run.kind.names().run_class.eq_ignore_ascii_case(name).then_some(run.id)
            }
            "unified_job_template" => run.launch.template,
            "unified_job_node" => {
                self.world.node_of(run).filter(|it| it.job == Some(run.id)).map(|it| it.id)
            }
            "votes" => return Some(self.world.votes_on(run.id).map(|vote| vote.id).collect()),
            "job_template" | "workflow_job_template" | "workflow_approval_template" => {
                run.launch.template.filter(|_| run.launch.kind.names().template_type == name)
            }
            "workflow_job_nodes" => return Some(run.nodes.clone().collect()),
            "events" => {
                return Some(run.saved_events(now).map(|event| run.event_id(event)).collect());
            }
            "job_host_summaries" => {
                let count = run.host_stats(now).map_or(0, <[_]>::len) as Id;
                return Some((1..=count).map(|number| run.id * IDS_PER_RUN + number).collect());
            }
            _ => return in_values(&run.values, name),
        };
        Some(Vec::from_iter(one))
    }
}

fn in_values(values: &Values, name: &str) -> Option<Vec<Id>> {
    let prompt = Prompt::from_field(name)?;
    Some(values.id(prompt).map_or_else(|| values.ids(prompt), |id| vec![id]))
}

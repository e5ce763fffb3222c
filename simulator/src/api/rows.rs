//! The kinds of object that the API serves, and which of them a caller can see.

use super::View;
use crate::model::events::{Event, HostStats};
use crate::model::output::IDS_PER_RUN;
use crate::model::run::Run;
use crate::scenario::catalog::{Family, Object, by_id};
use crate::types::{Id, Kind};
use crate::wire::Response;

/// The id of a host or a group is built from its inventory's.
pub const IDS_PER_INVENTORY: Id = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    User,
    Token,
    /// Any family but templates.
    Named(Family),
    /// Templates and runs of one kind, or of all: AWX's unified ones.
    Template(Option<Kind>),
    Run(Option<Kind>),
    TemplateNode,
    JobNode,
    Event(Kind),
    HostSummary,
    /// These two are served only below their inventory.
    Host,
    Group,
    Vote,
}

impl Model {
    pub fn all() -> impl Iterator<Item = Self> {
        use Family::*;
        let kinds = || Kind::ALL.into_iter().map(Some).chain([None]);
        let families = [
            Organization,
            Inventory,
            Credential,
            Label,
            InstanceGroup,
            ExecutionEnvironment,
            NotificationTemplate,
        ];
        kinds()
            .map(Self::Run)
            .chain(kinds().filter(|kind| *kind != Some(Kind::AdHoc)).map(Self::Template))
            .chain([Self::User, Self::Token, Self::TemplateNode, Self::JobNode, Self::Vote])
            .chain(families.map(Self::Named))
    }

    pub fn path(self) -> &'static str {
        self.names().0
    }

    /// The Django model, which error messages name.
    pub fn class(self) -> &'static str {
        self.names().1
    }

    pub fn not_found(self) -> Response {
        Response::detail(404, &format!("No {} matches the given query.", self.class()))
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::User => ("users", "User"),
            Self::Token => ("tokens", "OAuth2AccessToken"),
            Self::Named(Family::Organization) => ("organizations", "Organization"),
            Self::Named(Family::Inventory) => ("inventories", "Inventory"),
            Self::Named(Family::Credential) => ("credentials", "Credential"),
            Self::Named(Family::Label) => ("labels", "Label"),
            Self::Named(Family::InstanceGroup) => ("instance_groups", "InstanceGroup"),
            Self::Named(Family::ExecutionEnvironment) => {
                ("execution_environments", "ExecutionEnvironment")
            }
            Self::Named(Family::NotificationTemplate) => {
                ("notification_templates", "NotificationTemplate")
            }
            Self::Named(Family::Template) | Self::Template(None) => {
                ("unified_job_templates", "UnifiedJobTemplate")
            }
            Self::Template(Some(kind)) => (kind.names().templates, kind.names().template_class),
            Self::Run(None) => ("unified_jobs", "UnifiedJob"),
            Self::Run(Some(kind)) => (kind.names().runs, kind.names().run_class),
            Self::TemplateNode => ("workflow_job_template_nodes", "WorkflowJobTemplateNode"),
            Self::JobNode => ("workflow_job_nodes", "WorkflowJobNode"),
            Self::Event(Kind::AdHoc) => ("ad_hoc_command_events", "AdHocCommandEvent"),
            Self::Event(Kind::ProjectUpdate) => ("project_update_events", "ProjectUpdateEvent"),
            Self::Event(Kind::InventoryUpdate) => {
                ("inventory_update_events", "InventoryUpdateEvent")
            }
            Self::Event(Kind::SystemJob) => ("system_job_events", "SystemJobEvent"),
            Self::Event(_) => ("job_events", "JobEvent"),
            Self::HostSummary => ("job_host_summaries", "JobHostSummary"),
            Self::Host => ("hosts", "Host"),
            Self::Group => ("groups", "Group"),
            Self::Vote => ("workflow_approval_votes", "WorkflowApprovalVote"),
        }
    }
}

impl<'a> View<'a> {
    pub fn object(&self, family: Family, id: Id) -> Option<&'a Object> {
        match family {
            Family::Inventory if self.world.deleted_inventories.contains(&id) => None,
            Family::Label => self.world.label(id).map(|it| &it.object),
            _ => self.world.catalog.object(family, id),
        }
    }

    pub fn event(&self, id: Id) -> Option<(&'a Run, &'a Event)> {
        let run = self.world.run(id / IDS_PER_RUN)?;
        let event = run.event((id % IDS_PER_RUN) as usize)?;
        run.is_saved(event, self.world.now).then_some((run, event))
    }

    pub fn host_summary(&self, id: Id) -> Option<(&'a Run, &'a HostStats)> {
        let run = self.world.run(id / IDS_PER_RUN)?;
        Some((run, by_id(run.host_stats(self.world.now)?, id % IDS_PER_RUN)?))
    }

    /// Its name, and whether it is enabled.
    pub fn inventory_host(&self, id: Id) -> Option<(&'a str, bool)> {
        let it = self.world.catalog.inventory(Some(id / IDS_PER_INVENTORY))?;
        let at = (id % IDS_PER_INVENTORY) as usize;
        Some((it.hosts.iter().chain(&it.disabled).nth(at)?, at < it.hosts.len()))
    }

    pub fn inventory_group(&self, id: Id) -> Option<&'a str> {
        let it = self.world.catalog.inventory(Some(id / IDS_PER_INVENTORY))?;
        it.groups.keys().nth((id % IDS_PER_INVENTORY) as usize).map(String::as_str)
    }

    /// Ids that include all of the model's.
    pub fn candidates(&self, model: Model) -> Vec<Id> {
        let (world, catalog) = (self.world, &self.world.catalog);
        let count = match model {
            Model::Run(_) => return world.runs.keys().copied().collect(),
            Model::Template(_) => return catalog.templates.keys().copied().collect(),
            Model::Event(_) | Model::HostSummary | Model::Host | Model::Group => 0,
            Model::User => catalog.users.len(),
            Model::Token => world.tokens.len(),
            Model::Named(Family::Label) => world.labels.len(),
            Model::Named(family) => catalog.objects(family).len(),
            Model::TemplateNode => catalog.nodes.len(),
            Model::JobNode => world.nodes.len(),
            Model::Vote => world.votes.len(),
        };
        (1..=count as Id).collect()
    }

    /// Whether the caller may read an object; `None` if there is none.
    pub fn may_read(&self, model: Model, id: Id) -> Option<bool> {
        let (world, user) = (self.world, self.user);
        // The unified lists leave out approvals and their templates.
        let is_of =
            |wanted: Option<Kind>, kind| wanted.map_or(kind != Kind::Approval, |it| it == kind);
        let is_own = |owner| owner == user.id || user.superuser || user.auditor;
        let run = match model {
            Model::User => return world.user(id).map(|it| user.may_see(it)),
            Model::Token => {
                return by_id(&world.tokens, id).filter(|it| it.live).map(|it| is_own(it.user));
            }
            Model::Named(family) => {
                return self.object(family, id).map(|_| world.may_read(user, family, id));
            }
            Model::Template(kind) => {
                let template = world.template(Some(id)).filter(|it| is_of(kind, it.kind));
                return template.map(|_| world.may_read(user, Family::Template, id));
            }
            Model::Host | Model::Group => {
                return self.may_read(Model::Named(Family::Inventory), id / IDS_PER_INVENTORY);
            }
            Model::TemplateNode => {
                return self
                    .may_read(Model::Template(None), by_id(&world.catalog.nodes, id)?.workflow);
            }
            Model::Run(kind) => world.run(id).filter(|run| is_of(kind, run.kind))?,
            Model::JobNode => world.run(by_id(&world.nodes, id)?.workflow)?,
            Model::Event(kind) => Some(self.event(id)?.0).filter(|run| run.kind == kind)?,
            Model::HostSummary => self.host_summary(id)?.0,
            Model::Vote => world.run(by_id(&world.votes, id)?.approval)?,
        };
        Some(world.may_read_run(user, run))
    }

    /// The creator of a bulk job can read it by its id, but does not find it in lists.
    pub fn is_listed(&self, model: Model, id: Id) -> bool {
        let is_bulk = |run: &Run| run.kind == Kind::Workflow && run.launch.template.is_none();
        let is_limited = !self.user.superuser && !self.user.auditor;
        let is_left_out =
            is_limited && matches!(model, Model::Run(_)) && self.world.run(id).is_some_and(is_bulk);
        !is_left_out && self.may_read(model, id) == Some(true)
    }
}

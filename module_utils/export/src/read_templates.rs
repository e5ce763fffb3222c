//! Reading templates, and all that they refer to. What this user may not read gets a stand-in and a note.

use bide_controller::api::{
    self, InventorySummary, Members, Named, Object, Prompt, Resource, RunKind, StoredValues,
    TemplateNode,
};
use bide_controller::graph::{Part, TemplateGraph};
use bide_controller::tree::MAX_DEPTH;
use bide_controller::{Error, MAX_NODES, Visible, variables};
use bide_task::{Context, is_key_label};

use crate::snapshot::{
    Content, Credential, Hosts, Identity, Inventory, Node, Owner, Snapshot, Target, Template,
    TemplateRef, Values,
};

pub const MAX_TEMPLATES: usize = 2000;
/// The id of the inventory of templates that could not be read. The controller's ids start at 1.
const UNKNOWN_INVENTORY: u64 = 0;

pub struct Reader<'a> {
    pub cx: Context<'a>,
    graph: &'a TemplateGraph,
    pub snapshot: Snapshot,
    /// How many workflows are around the template that is being read.
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(cx: Context<'a>, graph: &'a TemplateGraph) -> Self {
        Self { cx, graph, snapshot: Snapshot::default(), depth: 0 }
    }

    pub fn note(&mut self, text: String) {
        self.snapshot.notes.insert(text);
    }

    pub fn read_template(&mut self, it: &TemplateRef) -> Result<(), Error> {
        if self.snapshot.templates.contains_key(&it.id) {
            return Ok(());
        }
        if self.snapshot.templates.len() >= MAX_TEMPLATES {
            return Err(Error::TooLarge(format!(
                "The scenario would hold more than {MAX_TEMPLATES} templates, which is the limit."
            )));
        }
        if matches!(it.kind, RunKind::WorkflowApproval | RunKind::AdHocCommand | RunKind::Unknown) {
            self.note(format!(
                "The {it} is of a kind that the simulator lacks. A job template stands in for it."
            ));
            self.add_stand_in(&TemplateRef { kind: RunKind::Job, ..it.clone() });
            return Ok(());
        }
        let Some(row) = self.graph.template(it.id).known() else {
            self.note(format!(
                "This user may not read the {it}, so an empty one stands in for it."
            ));
            self.add_stand_in(it);
            return Ok(());
        };
        self.snapshot.is_ascender |= row.can_pin_hosts();

        for what in &row.stored.lacking {
            self.note(format!("The {what} of the {it} could not be read."));
        }

        let owner = Owner::from(row.stored.related.organization.clone());
        let mut template = Template::new(it.kind, row.object.name.clone(), owner);
        match it.kind {
            RunKind::Job | RunKind::WorkflowJob => {
                self.read_launch_settings(it, row, &mut template)?;
            }
            RunKind::ProjectUpdate => template.is_manual = row.object.is_manual_project(),
            RunKind::SystemJob => {
                template.values.plain.job_type = row.stored.plain.job_type.clone()
            }
            _ => {
                let inventory = row.stored.related.inventory.as_ref();
                let inventory = inventory.map(|it| self.read_inventory(it)).transpose()?;
                // Reading an inventory adds its sources.
                if self.snapshot.templates.contains_key(&it.id) {
                    return Ok(());
                }
                template.values.inventory = inventory.or_else(|| Some(self.unknown_inventory()));
            }
        }
        // It is added before its nodes are read, since a workflow may contain itself.
        self.snapshot.templates.insert(it.id, template);
        if it.kind == RunKind::WorkflowJob {
            let nodes = self.read_nodes(it)?;
            self.snapshot.templates.entry(it.id).and_modify(|workflow| workflow.nodes = nodes);
        }
        Ok(())
    }

    /// Adds to the projects what a plan shows of them, as far as this user may read them.
    pub fn read_projects(&mut self) -> Result<(), Error> {
        let templates = &mut self.snapshot.templates;
        let projects = templates.iter().filter(|(_, it)| it.kind == RunKind::ProjectUpdate);
        for project in self.cx.client.projects(&Vec::from_iter(projects.map(|(id, _)| *id)))? {
            templates.entry(project.id).and_modify(|it| {
                it.updates_on_launch = project.scm_update_on_launch == Some(true);
                it.values.plain.scm_branch = project.scm_branch.filter(|it| !it.is_empty());
            });
        }
        Ok(())
    }

    fn add_stand_in(&mut self, it: &TemplateRef) {
        let is_namesake = |other: &Template| {
            let Identity { name, owner } = &other.identity;
            other.kind == it.kind && *name == it.name && *owner == Owner::Unknown
        };
        let name = match self.snapshot.templates.values().any(is_namesake) {
            true => format!("{} (id {})", it.name, it.id),
            false => it.name.clone(),
        };
        let mut template = Template::new(it.kind, name, Owner::Unknown);
        if matches!(it.kind, RunKind::Job | RunKind::InventoryUpdate) {
            template.values.inventory = Some(self.unknown_inventory());
        }
        self.snapshot.templates.insert(it.id, template);
    }

    fn unknown_inventory(&mut self) -> u64 {
        let identity = Identity { name: "Unknown".to_owned(), owner: Owner::Unknown };
        let inventory = Inventory { identity, content: Content::Hidden(1) };
        self.snapshot.inventories.insert(UNKNOWN_INVENTORY, inventory);
        UNKNOWN_INVENTORY
    }

    fn read_launch_settings(
        &mut self,
        it: &TemplateRef,
        row: &api::Template,
        template: &mut Template,
    ) -> Result<(), Error> {
        let prompts = Prompt::ALL.into_iter().chain([Prompt::VARIABLES]);
        let asked = prompts.filter(|prompt| row.asks(*prompt) == Some(true));
        template.asks = asked.map(Prompt::ask_name).collect();
        template.allow_simultaneous = row.allows_simultaneous().unwrap_or(true);
        let survey = row.is_survey_enabled().and(self.graph.questions(it.id).known());
        let variables =
            row.value(Prompt::VARIABLES).and_then(variables::read).map(|it| it.to_map());
        for (what, is_read) in [
            ("prompts", row.asks(Prompt::VARIABLES).is_some()),
            ("concurrency setting", row.allows_simultaneous().is_some()),
            ("survey", survey.is_some()),
            ("variables", variables.is_some()),
        ] {
            if !is_read {
                self.note(format!("The {what} of the {it} could not be read."));
            }
        }
        template.survey = survey.unwrap_or_default().to_vec();
        let passwords = template.survey.iter().filter(|it| it.is_secret());
        self.snapshot.passwords.extend(passwords.map(|it| it.variable.clone()));

        let is_job = it.kind == RunKind::Job;
        template.values = self.read_values(&row.stored, |prompt| row.members(prompt))?;
        template.values.variables = variables.unwrap_or_default();

        match &row.stored.related.project {
            // A job template is in its project's organization, so the project need not be read.
            Some(summary) => {
                let owner = template.identity.owner.clone();
                let mut project = Template::new(RunKind::ProjectUpdate, summary.name.clone(), owner);
                project.is_manual = summary.scm_type.as_deref() == Some("");
                self.snapshot.templates.insert(summary.id, project);
                template.project = Some(summary.id);
            }
            None if is_job => self.note(format!(
                "The {it} has no project, so the controller refuses to launch it. The simulator does not."
            )),
            None => {}
        }
        Ok(())
    }

    /// Launch values, but for variables. `members` gives those lists of credentials, labels and instance groups
    /// that are worth a request.
    pub fn read_values(
        &mut self,
        stored: &StoredValues,
        members: impl Fn(Prompt) -> Option<Members>,
    ) -> Result<Values, Error> {
        let client = self.cx.client;
        let list =
            |prompt| members(prompt).map_or(Ok(Vec::new()), |list| client.member_rows(&list));
        let mut values = Values { plain: stored.plain.clone(), ..Values::default() };
        for row in list(Prompt::CREDENTIALS)? {
            let bide_controller::api::Credential { vault_id, passwords_needed, .. } = (&row).into();
            let type_name = row.credential_type_name();
            let type_name = type_name.unwrap_or_else(|| format!("Unknown {}", row.id));
            let identity = identity_of(&row);
            let credential = Credential { identity, type_name, vault_id, passwords_needed };
            self.snapshot.credentials.insert(row.id, credential);
            values.credentials.push(row.id);
        }
        // A label that holds an idempotency key would look like a claim on that key.
        for row in list(Prompt::LABELS)?.iter().filter(|row| !is_key_label(&row.name)) {
            self.snapshot.labels.insert(row.id, identity_of(row));
            values.labels.push(row.id);
        }
        // These keep the controller's order, which is their order of preference.
        values.instance_groups =
            list(Prompt::INSTANCE_GROUPS)?.into_iter().map(|row| row.name).collect();
        self.snapshot.instance_groups.extend(values.instance_groups.clone());
        values.execution_environment =
            stored.related.execution_environment.clone().map(|it| it.name);
        self.snapshot.execution_environments.extend(values.execution_environment.clone());
        values.inventory =
            stored.related.inventory.as_ref().map(|it| self.read_inventory(it)).transpose()?;
        Ok(values)
    }

    fn read_nodes(&mut self, workflow: &TemplateRef) -> Result<Vec<Node>, Error> {
        if self.depth > MAX_DEPTH {
            return Err(Error::TooLarge(format!(
                "The {workflow} is nested more than {MAX_DEPTH} deep, which is the limit."
            )));
        }
        let rows = match self.graph.nodes(workflow.id) {
            Part::Known(rows) => rows,
            Part::TooMany => {
                return Err(Error::TooLarge(format!(
                    "The scenario would hold more than {MAX_NODES} nodes, which is the limit."
                )));
            }
            Part::Forbidden | Part::Deleted => {
                self.note(format!("The nodes of the {workflow} could not be read."));
                &[]
            }
        };
        self.depth += 1;
        let nodes = rows.iter().map(|row| self.read_node(row)).collect();
        self.depth -= 1;
        nodes
    }

    fn read_node(&mut self, row: &TemplateNode) -> Result<Node, Error> {
        let (node, conditions) = (&row.node, row.conditions());
        let has_conditions = conditions.is_some() || node.condition_nodes().is_empty();
        let Some(variables) =
            row.variables().filter(|_| row.shows_place() && has_conditions).map(|it| it.to_map())
        else {
            return Err(Error::Unreachable(format!(
                "The controller does not show all edges and variables of node {}.",
                node.id
            )));
        };
        self.snapshot.is_ascender |= row.max_retries().is_some() || conditions.is_some();
        for what in &row.stored.lacking {
            self.note(format!("The {what} of the node '{}' could not be read.", node.identifier));
        }
        let (target, values) = match node.template().map(TemplateRef::from) {
            None => (Target::Deleted, Values::default()),
            Some(it) if it.kind == RunKind::WorkflowApproval => {
                let settings =
                    self.cx.client.approval_template(it.id).if_visible()?.unwrap_or_default();
                if settings.timeout.is_none() {
                    self.note(format!(
                        "This user may not read the timeout and the rules of the {it}."
                    ));
                }
                self.snapshot.is_ascender |= settings.required_approvals.is_some();
                (Target::Approval { name: it.name, settings }, Values::default())
            }
            Some(it) => {
                self.read_template(&it)?;
                let template = self.graph.template(it.id).known();
                let members = |prompt| template?.asks(prompt)?.then(|| row.members(prompt));
                (
                    Target::Template(it.id),
                    Values { variables, ..self.read_values(&row.stored, members)? },
                )
            }
        };
        let (conditions, max_retries) =
            (conditions.unwrap_or_default(), row.max_retries().unwrap_or_default());
        Ok(Node { row: node.clone(), conditions, max_retries, target, values })
    }

    fn read_inventory(&mut self, summary: &InventorySummary) -> Result<u64, Error> {
        let InventorySummary { id, name, organization_id, total_hosts, .. } = summary.clone();
        if self.snapshot.inventories.contains_key(&id) {
            return Ok(id);
        }
        if let Some(row) = self.cx.client.object(Resource::Inventory, id).if_visible()? {
            self.add_inventory(&row)?;
            return Ok(id);
        }
        self.note(format!(
            "This user may not read the inventory '{name}', so its hosts and groups are stand-ins."
        ));
        let owner = organization_id
            .map_or(Owner::Unknown, |id| Owner::Organization(Named { id, name: String::new() }));
        let content = Content::Hidden(total_hosts.unwrap_or(1));
        self.snapshot
            .inventories
            .insert(id, Inventory { identity: Identity { name, owner }, content });
        Ok(id)
    }

    fn add_inventory(&mut self, row: &Object) -> Result<(), Error> {
        let client = self.cx.client;
        let content = if row.is_federated() {
            self.snapshot.is_ascender = true;
            let mut members = client.input_inventories(row.id)?;
            members.retain(|member| !member.is_federated());
            for member in &members {
                if !self.snapshot.inventories.contains_key(&member.id) {
                    self.add_inventory(member)?;
                }
            }
            Content::Members(members.iter().map(|member| member.id).collect())
        } else {
            match client.inventory_script(row.id) {
                Ok(script) => {
                    let disabled =
                        client.disabled_hosts(row.id)?.into_iter().map(|host| host.name).collect();
                    Content::Hosts(Hosts { disabled, ..Hosts::new(script) })
                }
                Err(error)
                    if error.is_missing_or_forbidden() || matches!(error, Error::TooLarge(_)) =>
                {
                    self.note(format!(
                        "The hosts and groups of the inventory '{}' are stand-ins. {error}",
                        row.name
                    ));
                    Content::Hidden(row.total_hosts().unwrap_or(1))
                }
                Err(error) => return Err(error),
            }
        };
        let identity = identity_of(row);
        for source in client.sources_in(row.id)? {
            let owner = identity.owner.clone();
            let mut template = Template::new(RunKind::InventoryUpdate, source.name.clone(), owner);
            template.updates_on_launch = source.updates_on_launch() == Some(true);
            template.values.inventory = Some(row.id);
            self.snapshot.templates.insert(source.id, template);
        }
        self.snapshot.inventories.insert(row.id, Inventory { identity, content });
        Ok(())
    }
}

fn identity_of(row: &Object) -> Identity {
    Identity { name: row.name.clone(), owner: row.organization().into() }
}

//! Reading projects, inventories and organizations.

use std::collections::BTreeMap;

use super::session::Client;
use crate::api::{Endpoint, InventoryState, Named, Object, Project, Resource, Run, RunKind};
use crate::error::Error;

const MAX_SYNCS: usize = 200;

impl Client<'_> {
    pub fn project(&self, id: u64) -> Result<Project, Error> {
        self.get(&Resource::Project.at(id))
    }

    /// Those of these projects that the user may read.
    pub fn projects(&self, ids: &[u64]) -> Result<Vec<Project>, Error> {
        self.list_by_id(&Endpoint::new("projects"), ids)
    }

    /// The first syncs of these projects that ended well at `since` or later. The fetch that a job makes for itself is none.
    pub fn syncs_since(&self, projects: &[Project], since: &str) -> Result<Vec<Run>, Error> {
        let list = Endpoint::new(RunKind::ProjectUpdate.collection())
            .with("job_type", "check")
            .with("status", "successful")
            .with("finished__gte", since)
            .with("order_by", "finished");
        let mut syncs = Vec::new();
        for project in projects {
            syncs
                .extend(self.list_start(list.clone().with("project", project.id), MAX_SYNCS)?.rows);
        }
        Ok(syncs)
    }

    pub fn object(&self, resource: Resource, id: u64) -> Result<Object, Error> {
        self.get(&resource.at(id))
    }

    /// The name of each source's inventory, as far as the user may read it.
    pub fn inventories_of_sources(&self, ids: &[u64]) -> Result<BTreeMap<u64, String>, Error> {
        let rows: Vec<Object> = self.list_by_id(&Endpoint::new("inventory_sources"), ids)?;
        let names = rows.iter().filter_map(|row| Some((row.id, row.inventory()?.name)));
        Ok(names.filter(|(_, name)| !name.is_empty()).collect())
    }

    /// Those of these objects that the user may read.
    pub fn objects(&self, resource: Resource, ids: &[u64]) -> Result<Vec<Object>, Error> {
        self.list_by_id(&Endpoint::new(resource.collection()), ids)
    }

    /// Whether a job template's project is updated at launch. The Execute role is enough to ask.
    pub fn updates_project_on_launch(&self, template: u64) -> Result<bool, Error> {
        let list = Endpoint::new("job_templates").with("id", template);
        Ok(self.first_row::<Named>(&list.with("project__scm_update_on_launch", true))?.is_some())
    }

    pub fn inventory_state(&self, id: u64) -> Result<InventoryState, Error> {
        self.get(&Resource::Inventory.at(id))
    }

    /// The ids of the oldest organizations that the user may see.
    pub fn first_organizations(&self, most: usize) -> Result<Vec<u64>, Error> {
        let list = Endpoint::new("organizations").with("order_by", "id");
        Ok(self.list_start::<Object>(list, most)?.rows.iter().map(|row| row.id).collect())
    }

    pub fn organization_of_inventory(&self, id: u64) -> Result<Option<u64>, Error> {
        let rows = self.objects(Resource::Inventory, &[id])?;
        Ok(rows.first().and_then(|inventory| inventory.id_of("organization")))
    }

    /// Whether the user is known to read everything in the organization, as its auditor or its admin.
    pub fn is_auditor_of(&self, organization: u64) -> Result<bool, Error> {
        let list = Endpoint::new("organizations").with("role_level", "auditor_role");
        match self.list_by_id::<Named>(&list, &[organization]) {
            Err(error) if error.is_final_answer() => Ok(false),
            rows => Ok(rows?.iter().any(|row| row.id == organization)),
        }
    }
}

//! Updating a project or an inventory source. Neither takes values.

use bide_controller::api::{Endpoint, Object, Resource, Start, run_lists};
use bide_controller::lookup::Scope;
use bide_protocol::{Message, message};
use serde::Deserialize;

use super::error::LaunchError;
use super::expected::Expected;
use super::prepared::PreparedLaunch;
use super::recovery::RunSearch;
use super::requirements::{Requirement, needs_role};
use crate::find::look_up;
use crate::result::{Event, Target};
use crate::session::{Context, filled};

#[derive(Clone, Debug, Deserialize)]
pub struct ProjectUpdate {
    pub name: String,
    pub organization: Option<String>,
}

impl ProjectUpdate {
    /// Also returns the revision that the project has now, if the controller shows it.
    pub fn resolve(
        &self,
        cx: Context<'_>,
    ) -> Result<(PreparedLaunch, Option<String>), LaunchError> {
        cx.emit(Event::Target(Target::Run { template: Some(self.name.clone()) }));
        let project =
            look_up(cx, Resource::Project, &self.name, Scope::Within(filled(&self.organization)))
                .map_err(LaunchError::missing("Unable to find project"))?;
        let mut resolved = of_project(project.id, &project.name);
        if project.is_manual_project() {
            resolved.requirements.clear();
            resolved
                .preflight_errors
                .push(message!("A manual project has no source to update from"));
        } else {
            resolved.preflight_errors.extend(lacks_role(&project));
        }
        Ok((resolved, project.scm_revision().map(str::to_owned)))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct InventorySourceUpdate {
    /// None means every source.
    pub name: Option<String>,
    pub inventory: String,
    pub organization: Option<String>,
}

impl InventorySourceUpdate {
    /// Prepares the sync of the source with this name.
    pub fn resolve(&self, cx: Context<'_>, name: &str) -> Result<PreparedLaunch, LaunchError> {
        cx.emit(Event::Target(Target::Run { template: Some(name.to_owned()) }));
        let inventory = self.inventory(cx)?;
        let source =
            look_up(cx, Resource::InventorySource, name, Scope::Inventory(inventory.id))
                .map_err(LaunchError::missing("The specified inventory source was not found"))?;
        Ok(prepare_source(&source))
    }

    pub(super) fn inventory(&self, cx: Context<'_>) -> Result<Object, LaunchError> {
        let Self { inventory, organization, .. } = self;
        let missing = format!("The specified inventory, {inventory}, was not found");
        look_up(cx, Resource::Inventory, inventory, Scope::Within(filled(organization)))
            .map_err(LaunchError::missing(missing))
    }
}

pub(super) fn prepare_source(source: &Object) -> PreparedLaunch {
    let mut prepared = of_source(source.id, &source.name);
    prepared.preflight_errors.extend(lacks_role(source));
    prepared
}

fn lacks_role(object: &Object) -> Option<Message> {
    object.is_start_denied().then(|| needs_role("Update"))
}

pub(super) fn of_project(id: u64, name: &str) -> PreparedLaunch {
    let runs = run_lists::project_updates(id);
    update(Resource::Project, name, "update project", Start::ProjectUpdate(id), runs)
}

pub(super) fn of_source(id: u64, name: &str) -> PreparedLaunch {
    let (start, runs) = (Start::InventoryUpdate(id), run_lists::inventory_updates(id));
    update(Resource::InventorySource, name, "update inventory source", start, runs)
}

fn update(
    resource: Resource,
    name: &str,
    action: &'static str,
    start: Start,
    runs: Endpoint,
) -> PreparedLaunch {
    let (subject, search) =
        (format!("an update of {resource} '{name}'"), RunSearch::manual(runs, Expected::default()));
    let requirements = vec![Requirement::Updatable(start)];
    PreparedLaunch { requirements, ..PreparedLaunch::new(subject, action, start, search) }
}

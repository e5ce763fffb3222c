//! Reading who was given a role on a workflow.

use serde_json::{Map, Value};

use super::session::Client;
use super::visible::Visible;
use crate::api::grant::{Assignment, Holder};
use crate::api::{Endpoint, Grant, Grants, Holders, Members, Named, Object, Role};
use crate::error::Error;

const MAX_GRANTS: usize = 10_000;

impl Client<'_> {
    /// The grants of at least these roles on these workflows. None if this user may not read them.
    pub fn grants(&self, wanted: &[(&Object, &[Role])]) -> Result<Option<Grants>, Error> {
        if self.has_assignments()? {
            return self.assignments(&Vec::from_iter(wanted.iter().map(|it| it.0.id))).if_visible();
        }
        let mut grants = Grants::default();
        for (workflow, role) in
            wanted.iter().flat_map(|&(it, roles)| roles.iter().map(move |role| (it, *role)))
        {
            for holders in Holders::ALL {
                let Some(list) = Members::of_role(workflow, role, holders) else { return Ok(None) };
                let Some(rows) = self.list(list.0, MAX_GRANTS).if_visible()? else {
                    return Ok(None);
                };
                grants.all.extend(rows.into_iter().map(|Holder { id, name }| Grant {
                    workflow: workflow.id,
                    role,
                    holders,
                    holder: id,
                    name,
                    assignment: None,
                }));
            }
        }
        Ok(Some(grants))
    }

    fn has_assignments(&self) -> Result<bool, Error> {
        if self.session.has_assignments.get().is_none() {
            let lists = self.get::<Map<String, Value>>(&Endpoint::root()).unless_refused()?;
            let has = |holders: &Holders| {
                lists.as_ref().is_some_and(|it| it.contains_key(&holders.assignments()))
            };
            self.session.has_assignments.set(Some(Holders::ALL.iter().all(has)));
        }
        Ok(self.session.has_assignments.get() == Some(true))
    }

    fn assignments(&self, workflows: &[u64]) -> Result<Grants, Error> {
        let on_workflows =
            |list: &str| Endpoint::new(list).with("content_type__model", "workflowjobtemplate");
        let mut rows = Vec::new();
        for holders in Holders::ALL {
            let list = on_workflows(&holders.assignments());
            let found: Vec<Assignment> =
                self.list_by_field(&list, "object_id", workflows, MAX_GRANTS)?;
            rows.extend(found.into_iter().map(|it| (holders, it)));
        }
        // The controller makes some definitions only when their role is first given.
        let mut definitions = self.session.role_definitions.take();
        let is_defined =
            |row: &Assignment| definitions.iter().any(|it| it.id == row.role_definition);
        if !rows.iter().all(|(_, row)| is_defined(row)) {
            definitions =
                self.list(on_workflows("role_definitions").with("order_by", "id"), MAX_GRANTS)?;
        }
        self.session.role_definitions.replace(definitions.clone());
        let all =
            rows.into_iter().filter_map(|(holders, it)| it.grant(holders, &definitions)).collect();
        Ok(Grants { all, definitions })
    }

    /// Whether this user may see the user or the team that has this grant.
    pub fn sees_holder(&self, grant: &Grant) -> Result<bool, Error> {
        let list = Endpoint::new(grant.holders).with("id", grant.holder);
        Ok(self.first_row::<Named>(&list)?.is_some())
    }
}

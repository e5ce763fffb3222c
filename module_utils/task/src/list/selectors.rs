//! The options that select runs, and the objects that they name.

use bide_controller::Error;
use bide_controller::api::{Object, Resource};
use bide_controller::lookup::{LookupError, Scope};
use bide_controller::selection::{Selection, companions};
use serde::Deserialize;

use crate::find::look_up;
use crate::launch::no_match_advice;
use crate::session::{Context, filled};
use crate::verdict::{Outcome, TaskError};

/// Their ids go into one URL.
const MAX_NAMES: usize = 50;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Selectors {
    pub templates: Vec<String>,
    pub inventory: Option<String>,
    pub labels: Vec<String>,
    pub organization: Option<String>,
}

impl Selectors {
    pub fn is_empty(&self) -> bool {
        self.templates.is_empty()
            && self.labels.is_empty()
            && filled(&self.inventory).or(filled(&self.organization)).is_none()
    }

    /// Fails if a selector names nothing, since its runs would then seem to be none.
    pub fn resolve(&self, cx: Context<'_>) -> Result<Selection, TaskError> {
        Ok(self.resolve_with_templates(cx)?.0)
    }

    pub(super) fn resolve_with_templates(
        &self,
        cx: Context<'_>,
    ) -> Result<(Selection, Vec<Object>), TaskError> {
        let organization = filled(&self.organization);
        let one = |resource, text: Option<&str>, scope| {
            let found = text.map(|text| look_up(cx, resource, text, scope)).transpose();
            found.map(|found| found.map(|object| object.id)).map_err(unresolved)
        };
        let owner = one(Resource::Organization, organization, Scope::Within(None))?;
        let inventory =
            one(Resource::Inventory, filled(&self.inventory), Scope::Preferring(organization))?;
        let templates = all_named(cx, Resource::AnyTemplate, &self.templates, organization)?;
        let labels = all_named(cx, Resource::Label, &self.labels, None)?;
        let ids = |objects: &[Object]| objects.iter().map(|object| object.id).collect();
        let selection = Selection {
            templates: ids(&templates),
            labels: ids(&labels),
            organization: owner,
            inventory,
        };
        Ok((selection, templates))
    }
}

/// Every object that one of `texts` means. A name that several have means all of them.
pub(super) fn all_named(
    cx: Context<'_>,
    resource: Resource,
    texts: &[String],
    organization: Option<&str>,
) -> Result<Vec<Object>, TaskError> {
    if texts.len() > MAX_NAMES {
        let count = texts.len();
        return Err(TaskError::invalid(format!(
            "{count} {resource}s are given, and the limit is {MAX_NAMES}. Select by a label or an organization."
        )));
    }
    let mut objects = Vec::new();
    for text in texts {
        match look_up(cx, resource, text, Scope::Within(organization)) {
            Err(LookupError::NoUniqueMatch(several)) if several.is_ambiguous() => {
                objects.extend(several.matches);
            }
            found => objects.push(found.map_err(unresolved)?),
        }
    }
    if resource != Resource::Label {
        objects.extend(companions_of(cx, &objects)?);
    }
    Ok(objects)
}

/// A resumed run is a run of a companion, and counts as one of the original.
fn companions_of(cx: Context<'_>, objects: &[Object]) -> Result<Vec<Object>, Error> {
    let workflows: Vec<u64> =
        objects.iter().filter(|it| it.may_be_workflow()).map(|it| it.id).collect();
    companions(&cx.client, &workflows)
}

pub(super) fn unresolved(error: LookupError) -> TaskError {
    match error {
        LookupError::Controller(error) => error.into(),
        LookupError::NoUniqueMatch(no_match) => {
            let outcome =
                if no_match.is_ambiguous() { Outcome::Refused } else { Outcome::NotFound };
            TaskError::new(outcome, no_match_advice(&no_match))
        }
    }
}

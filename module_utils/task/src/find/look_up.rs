//! Finding the object that a name means, or else what it may be a mistake for.

use std::time::Duration;

use bide_controller::api::{Object, Resource};
use bide_controller::lookup::{LookupError, NoUniqueMatch, Scope};
use bide_protocol::{Message, closest, message};

use crate::session::Context;

/// A suggestion is not worth a longer wait, or a retry.
const SUGGESTION_TIME: Duration = Duration::from_secs(10);

/// The one object that `text` means.
pub fn look_up(
    cx: Context<'_>,
    resource: Resource,
    text: &str,
    scope: Scope<'_>,
) -> Result<Object, LookupError> {
    let mut found = look_up_quietly(cx, resource, text, scope);
    if let Err(LookupError::NoUniqueMatch(miss)) = &mut found {
        add_alike(cx, miss, scope);
    }
    found
}

/// The same where a miss is no mistake, and so needs no suggestion.
pub fn look_up_quietly(
    cx: Context<'_>,
    resource: Resource,
    text: &str,
    scope: Scope<'_>,
) -> Result<Object, LookupError> {
    let (object, shadowed) = cx.client.find_object(resource, text, scope)?;
    if let Some(other) = shadowed {
        cx.warn(format!(
            "{text} is the id of the {resource} {} and the name of the {resource} {}. It is taken as the id.",
            object.describe(),
            other.describe()
        ));
    }
    Ok(object)
}

pub(super) fn add_alike(cx: Context<'_>, miss: &mut NoUniqueMatch, scope: Scope<'_>) {
    if miss.is_ambiguous() || !miss.elsewhere.is_empty() {
        return;
    }
    let client = cx.for_progress_within(SUGGESTION_TIME).client;
    let mut rows = client.objects_like(miss.resource, &miss.text, scope).unwrap_or_default();
    // Of names that are as near, the first wins.
    rows.sort_by_key(|row| (row.name != miss.text, row.resource() != Some(miss.resource)));
    let near = closest(&miss.name(), rows.iter().map(|row| row.name.as_str()));
    let is_meant = |row: &&Object| Some(&*row.name) == near || row.id.to_string() == miss.text;
    miss.alike = rows.iter().find(is_meant).cloned();
}

/// The sentence that follows a name that means nothing.
pub fn suggestion(miss: &NoUniqueMatch) -> Message {
    let Some(alike) = &miss.alike else { return message!("Names are case sensitive.") };
    let Some(kind) = alike.resource().filter(|kind| *kind != miss.resource) else {
        return message!("Did you mean {}?", alike.describe());
    };
    let starter = match kind {
        _ if miss.resource == Resource::AnyTemplate => Message::default(),
        Resource::JobTemplate => message!(" Start it with <job_launch|bide launch>."),
        Resource::WorkflowTemplate => message!(" Start it with <workflow_launch|bide launch>."),
        Resource::Project => message!(" Sync it with <project_update|bide launch>."),
        Resource::InventorySource => {
            message!(" Sync it with <inventory_source_update|bide inventory-source-update>.")
        }
        _ => Message::default(),
    };
    message!("Did you mean the {} {}?{}", kind, alike.describe(), starter)
}

//! The runs that belong to a template of any kind.

use super::companions::companions;
use crate::api::{Endpoint, Object, Run};
use crate::client::Client;
use crate::error::Error;

impl Object {
    pub fn may_be_workflow(&self) -> bool {
        self.text("type").is_none_or(|kind| kind == "workflow_job_template")
    }

    /// As in "job template".
    pub fn kind_of_template(&self) -> String {
        self.text("type").unwrap_or("template").replace('_', " ")
    }
}

/// The row of the newest run of a template, which may be a resumed one.
pub fn newest_row(client: &Client<'_>, template: u64) -> Result<Option<Run>, Error> {
    let resumed = companions(client, &[template])?;
    // The updates that a job makes for itself are not runs that anyone started.
    let runs = Endpoint::new("unified_jobs")
        .with_any("unified_job_template__in", resumed.iter().map(|it| it.id).chain([template]))
        .with("not__launch_type", "sync");
    client.first_row(&runs.newest_first())
}

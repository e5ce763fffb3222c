//! GitLab's statuses: each is a job in a pipeline, and moves only forward until it ends.

use bide_transport::{Method, encode_component};
use serde::{Deserialize, Serialize};

use super::{Api, Dialect, Effect, MOST_PAGES, Posted, Row};
use crate::Error;
use crate::commit::Pipeline;
use crate::error::words_of;

const PAGE_SIZE: usize = 100;

pub(super) struct GitLab {
    asked: Pipeline,
    /// Where our first status is. Left to itself GitLab would post to the newest pipeline, and leave
    /// a job in an older one running for ever.
    home: Option<Pipeline>,
    /// Where the unfinished job of the context that was just read is, which an earlier task may have begun.
    unfinished: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    #[serde(flatten)]
    pipeline: Pipeline,
    #[serde(flatten)]
    row: Row,
}

impl Job {
    fn is_unfinished(&self) -> bool {
        matches!(self.row.state.as_str(), "pending" | "running")
    }
}

#[derive(Serialize)]
struct Place<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pipeline_id: Option<u64>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    git_ref: Option<&'a str>,
}

impl GitLab {
    pub fn on(asked: Pipeline) -> Self {
        Self { asked, home: None, unfinished: None }
    }

    fn filters(&self, context: &str) -> String {
        let Pipeline { id, git_ref } = &self.asked;
        let id = id.map(|id| format!("&pipeline_id={id}"));
        let git_ref = git_ref.as_deref().map(|name| format!("&ref={}", encode_component(name)));
        format!(
            "name={}{}{}",
            encode_component(context),
            id.unwrap_or_default(),
            git_ref.unwrap_or_default()
        )
    }
}

impl Dialect for GitLab {
    fn read(&mut self, api: &Api<'_>, context: &str) -> Result<Option<Posted>, Error> {
        let (sha, filters) = (&api.commit.sha, self.filters(context));
        let mut jobs = Vec::new();
        for page in 1..=MOST_PAGES {
            let path = format!(
                "repository/commits/{sha}/statuses?{filters}&per_page={PAGE_SIZE}&page={page}"
            );
            let rows: Vec<Job> = api.parse(&api.send(Method::Get, &path, None)?)?;
            let is_last = rows.len() < PAGE_SIZE;
            jobs.extend(rows.into_iter().filter(|job| job.row.context == context));
            if is_last {
                break;
            }
        }
        // An unfinished job that a later one has overtaken was abandoned, unless it is where we post.
        let at_home = |job: &Job| job.is_unfinished() && self.home.as_ref() == Some(&job.pipeline);
        let present = jobs.into_iter().max_by_key(|job| (at_home(job), job.id));
        self.unfinished =
            present.as_ref().filter(|job| job.is_unfinished()).map(|job| job.pipeline.clone());
        if self.home.is_none() {
            self.home.clone_from(&self.unfinished);
        }
        Ok(present.map(|job| job.row.into()))
    }

    fn is_frozen(&self, present: &Posted, wanted: &Posted) -> bool {
        matches!(
            (present.state.as_str(), wanted.state.as_str()),
            ("pending", "pending") | ("running", "pending" | "running")
        )
    }

    fn post(&mut self, api: &Api<'_>, wanted: &Posted) -> Result<Effect, Error> {
        let pipeline = self.unfinished.as_ref().or(self.home.as_ref()).unwrap_or(&self.asked);
        let place = Place {
            name: &wanted.context,
            pipeline_id: pipeline.id.or(self.asked.id),
            git_ref: pipeline.git_ref.as_deref(),
        };
        let response = api.post(serde_json::json!(place), wanted)?;
        // Someone else got there between our read and our post.
        let is_late =
            response.status == 400 && words_of(&response).starts_with("Cannot transition status");
        if is_late && matches!(wanted.state.as_str(), "pending" | "running") {
            return Ok(Effect::Frozen);
        }
        let job: Job = api.parse(&response)?;
        self.home.get_or_insert(job.pipeline);
        Ok(Effect::Changed)
    }
}

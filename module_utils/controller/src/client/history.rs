//! Reading how a template's earlier runs went.

use super::session::Client;
use crate::api::{Endpoint, Node, Prompt, Run, RunKind, Status, TemplateKind, run_lists};
use crate::error::Error;

impl Client<'_> {
    /// The newest runs with the status successful, among those before the id `before`. A job's must be of `job_type`.
    pub fn last_successes(
        &self,
        (kind, template): (TemplateKind, u64),
        job_type: Option<&str>,
        before: Option<u64>,
        most: usize,
    ) -> Result<Vec<Run>, Error> {
        let list = match kind {
            TemplateKind::Job => {
                job_type.into_iter().fold(run_lists::jobs(Some(template)), |list, it| {
                    list.with(Prompt::JOB_TYPE.field, it)
                })
            }
            TemplateKind::Workflow => run_lists::of_template(kind, template),
        };
        let list =
            before.into_iter().fold(list, Endpoint::before).with("status", Status::Successful);
        Ok(self.first_page(&list.newest_first(), most)?.results)
    }

    /// The newest approvals of these approval templates, after the id `after`.
    pub fn approvals_of_templates(&self, templates: &[u64], after: u64) -> Result<Vec<Run>, Error> {
        let list = Endpoint::new(RunKind::WorkflowApproval.collection()).after(after);
        let list = list
            .with_any("unified_job_template__in", templates.iter().take(Endpoint::MAX_PAGE_SIZE));
        Ok(self.first_page(&list.newest_first(), Endpoint::MAX_PAGE_SIZE)?.results)
    }

    /// The first nodes of these workflow jobs whose job did not succeed.
    pub fn failed_nodes(&self, workflows: &[u64]) -> Result<Vec<Node>, Error> {
        let list = Endpoint::new("workflow_job_nodes").with_any("workflow_job__in", workflows);
        let list =
            list.with_any("job__status__in", [Status::Failed, Status::Error, Status::Canceled]);
        Ok(self.first_page(&list, Endpoint::MAX_PAGE_SIZE)?.results)
    }

    /// The oldest active run of a workflow that was launched before `run`.
    pub fn earlier_active_run(&self, template: u64, run: u64) -> Result<Option<Run>, Error> {
        let list = run_lists::of_template(TemplateKind::Workflow, template).only_active();
        self.first_row(&list.before(run).with("order_by", "id"))
    }
}

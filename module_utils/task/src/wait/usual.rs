//! How long a run's jobs usually take, for a live view.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, Status, TemplateKind};
use bide_controller::tree::Tree;

use crate::result::UsualTimes;
use crate::session::Context;

const RUNS: usize = 5;

/// The medians of the last runs that succeeded. A workflow has none of its own, since it may have waited for people.
pub fn usual_times(cx: Context<'_>, run: &Run) -> Result<UsualTimes, Error> {
    let of_job = run.launch.job_template.map(|id| (TemplateKind::Job, id));
    let of_workflow = run.launch.workflow_template().filter(|_| run.kind == RunKind::WorkflowJob);
    let Some(template) = of_job.or(of_workflow.map(|id| (TemplateKind::Workflow, id))) else {
        return Ok(UsualTimes::default());
    };
    let earlier = cx.client.last_successes(template, run.job_type(), Some(run.id), RUNS)?;
    if of_job.is_some() {
        return Ok(UsualTimes {
            run: median(earlier.iter().map(|it| it.elapsed).collect()),
            ..UsualTimes::default()
        });
    }
    let ids = Vec::from_iter(earlier.iter().map(|it| it.id));
    let mut times: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for entry in Tree::read_ended(&cx.client, cx.now(), &ids)?.iter().flat_map(Tree::entries) {
        if let Some(job) = entry
            .node
            .job()
            .filter(|it| it.status == Status::Successful && it.kind.events().is_some())
        {
            times.entry(entry.path).or_default().push(job.elapsed);
        }
    }
    let nodes = times.into_iter().filter_map(|(path, times)| Some((path, median(times)?)));
    Ok(UsualTimes { run: None, nodes: nodes.collect() })
}

fn median(mut times: Vec<f64>) -> Option<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}

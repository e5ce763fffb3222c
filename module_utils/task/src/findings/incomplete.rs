//! `incomplete`: a detail that was asked for could not all be read.

use std::collections::{BTreeMap, BTreeSet};

use bide_protocol::message;

use crate::details::{ENDED_EARLY, FORBIDDEN, STILL_RUNNING};
use crate::result::{Detail, Report};
use crate::verdict::{Finding, FindingKind, Headline, listed};

const MAX_TEMPLATES: usize = 20;

/// One finding for each reason.
pub fn incomplete_details(report: &Report, include: &[Detail]) -> Vec<Finding> {
    let of_jobs = report.jobs.iter().flatten().flat_map(|job| &job.details);
    let gaps = report.details.iter().chain(of_jobs).flat_map(|details| &details.incomplete);
    let is_unread =
        |id: u64| gaps.clone().any(|gap| gap.reason == FORBIDDEN && gap.job_ids.contains(&id));
    // A job has its template's name.
    let nodes = report.graph.iter().filter(|node| node.job_id.is_some_and(is_unread));
    let unread: BTreeSet<String> =
        nodes.filter_map(|node| Some(format!("'{}'", node.name.as_ref()?))).collect();
    let mut by_reason: BTreeMap<&str, BTreeSet<Detail>> = BTreeMap::new();
    for gap in gaps.filter(|gap| gap.reason != STILL_RUNNING && include.contains(&gap.key)) {
        by_reason.entry(&gap.reason).or_default().insert(gap.key);
    }
    let finding = |(reason, keys): (&str, BTreeSet<Detail>)| {
        let keys = listed(keys, usize::MAX);
        let why = match Some(&unread).filter(|names| reason == FORBIDDEN && !names.is_empty()) {
            Some(names) => {
                format!("{}: {}.", reason.trim_end_matches('.'), listed(names, MAX_TEMPLATES))
            }
            None => reason.to_owned(),
        };
        let mut text = message!("These details could not all be read: {}. {}", keys, why);
        if reason != ENDED_EARLY {
            text.push(message!(" To do without a detail, leave it out of `include`."));
        }
        Finding::new(FindingKind::Incomplete, Headline::new("details are missing"), text)
    };
    by_reason.into_iter().map(finding).collect()
}

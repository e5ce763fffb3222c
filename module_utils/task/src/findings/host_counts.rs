//! Reading whether jobs touched any host.

use std::collections::BTreeMap;

use bide_controller::api::{Endpoint, Run, RunKind, RunRef};
use bide_controller::{Error, Visible};

use crate::session::Context;

/// Up to this many jobs are read one by one, since a detail tells before the hosts are counted.
const FEW: usize = 5;
/// How many are read so on a controller that cannot filter on the counts.
const MAX_DETAILS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosts {
    Some,
    None,
    /// The counts come after a job's last event is saved.
    Uncounted,
    /// All events are saved, and yet the controller does not say.
    Untold,
    /// The job is deleted, or not this user's to read.
    Hidden,
}

impl Hosts {
    pub fn of_detail(run: &Run) -> Self {
        match run.touched_a_host() {
            None if run.event_processing_finished != Some(false) => Self::Untold,
            touched => Self::of(touched),
        }
    }

    fn of(touched: Option<bool>) -> Self {
        touched.map_or(Self::Uncounted, |has| if has { Self::Some } else { Self::None })
    }
}

pub type HostCounts = BTreeMap<RunRef, Hosts>;

/// Reads a few jobs by themselves, and more in lists. A job that lost its recap is never counted, so once
/// counts are overdue, a few of those that the lists leave open are read by themselves too.
pub fn read_again(cx: Context<'_>, jobs: &[RunRef], is_overdue: bool) -> Result<HostCounts, Error> {
    if jobs.len() <= FEW {
        return read_details(cx, jobs);
    }
    let mut counts = read_lists(cx, jobs)?;
    let open = counts.iter().filter(|(_, hosts)| is_overdue && **hosts == Hosts::Uncounted);
    let open: Vec<RunRef> = open.map(|(job, _)| *job).take(FEW).collect();
    counts.extend(read_details(cx, &open)?);
    Ok(counts)
}

pub fn read_lists(cx: Context<'_>, jobs: &[RunRef]) -> Result<HostCounts, Error> {
    let mut counts = HostCounts::new();
    for kind in [RunKind::Job, RunKind::AdHocCommand] {
        let ids: Vec<u64> = jobs.iter().filter(|job| job.kind == kind).map(|job| job.id).collect();
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            let Some(page) = cx.client.touched_hosts(kind, ids).unless_refused()? else {
                return read_details(cx, jobs);
            };
            let hosts = |id| page.get(&id).copied().map_or(Hosts::Hidden, Hosts::of);
            counts.extend(ids.iter().map(|&id| (RunRef { kind, id }, hosts(id))));
        }
    }
    Ok(counts)
}

fn read_details(cx: Context<'_>, jobs: &[RunRef]) -> Result<HostCounts, Error> {
    let read = |job: &RunRef| {
        let detail = cx.client.run(*job).unless_refused()?;
        Ok((*job, detail.as_ref().map_or(Hosts::Hidden, Hosts::of_detail)))
    };
    jobs.iter().take(MAX_DETAILS).map(read).collect()
}

//! The hosts that a job did not finish, and those of them that the controller's relaunch would leave out.

use bide_controller::api::Run;
use bide_controller::{Error, Visible};
use bide_protocol::{Message, message};

use crate::hosts::{Inventories, Reach, Stop};
use crate::result::{Names, count_hosts};
use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Headline, MAX_NAMED_HOSTS, listed};

const KIND: FindingKind = FindingKind::HostsLeftOut;
const MAX_FAILED_HOSTS: usize = 10_000;

pub(crate) struct Unfinished {
    /// Those that failed or were unreachable, and are in the inventory.
    pub failed: Names,
    /// The others that did, as from `add_host`.
    pub outside: Names,
    /// Or why that is not known.
    pub not_reached: Result<Names, String>,
    pub stop: Stop,
}

impl Unfinished {
    /// `job` has ended.
    pub fn read(cx: Context<'_>, inventories: &mut Inventories, job: &Run) -> Result<Self, Error> {
        let (mut failed, mut outside) = (Names::new(), Names::new());
        for (host, is_in_inventory) in cx.client.failed_hosts(job.reference(), MAX_FAILED_HOSTS)? {
            if is_in_inventory { &mut failed } else { &mut outside }.insert(host);
        }
        let recap = cx.client.recap(job.reference()).unless_refused()?.flatten();
        let reach = recap.map(|recap| Reach::read(cx, inventories, job, &recap).unless_refused());
        let Reach { not_reached, stop } = reach.transpose()?.flatten().unwrap_or(Reach {
            not_reached: Err("it has no recap, as after a cancel or a timeout".into()),
            stop: Stop::None,
        });
        Ok(Self { failed, outside, not_reached, stop })
    }

    /// What a relaunch on its failed hosts leaves out.
    pub fn left_out(&self, job: &Run) -> Vec<Finding> {
        let run = job.reference();
        let mut findings = Vec::from_iter(match &self.not_reached {
            Ok(hosts) => left_out(
                hosts,
                message!("that {} never reached", run),
                message!("Use `hosts: unfinished`."),
            ),
            Err(why) => Some(Finding::unchecked(
                KIND,
                format!("Cannot tell whether {run} reached all of its hosts: {why}."),
            )),
        });
        findings.extend(self.beyond_any_limit(job));
        findings
    }

    /// What is left out even with the hosts that were not reached.
    pub fn beyond_any_limit(&self, job: &Run) -> Vec<Finding> {
        let run = job.reference();
        let what = message!("that failed in {} and that its inventory does not have", run);
        let advice = message!(
            "Such a host is localhost, came from add_host or was deleted. Use `hosts: all`."
        );
        let doubt = (self.stop == Stop::Early).then(|| {
            let text = format!("Ansible ended the playbook of {run} early, so hosts that did not fail may be unfinished too.");
            Finding::unchecked(KIND, text)
        });
        left_out(&self.outside, what, advice).into_iter().chain(doubt).collect()
    }
}

fn left_out(hosts: &Names, what: Message, advice: Message) -> Option<Finding> {
    let (count, names) = (count_hosts(hosts.len()), listed(hosts, MAX_NAMED_HOSTS));
    let text = message!("The relaunch would leave out {} {}: {}. {}", count, what, names, advice);
    (!hosts.is_empty())
        .then(|| Finding::new(KIND, Headline::new(format!("{count} would be left out")), text))
}

/// The hosts that the controller's relaunch of `job` on its failed hosts will get, or why there is none.
pub(super) fn failed_hosts(cx: Context<'_>, job: &Run) -> Result<Result<Names, Message>, Error> {
    if !job.status.is_final() {
        return Ok(Err("The job has not finished, so its failed hosts are not known".into()));
    }
    let unfinished = Unfinished::read(cx, &mut Inventories::default(), job)?;
    if unfinished.failed.is_empty() && unfinished.outside.is_empty() {
        return Ok(Err(message!("No host failed in that job: use `hosts: all`")));
    }
    unfinished.left_out(job).into_iter().for_each(|finding| cx.raise(finding));
    Ok(Ok(unfinished.failed))
}

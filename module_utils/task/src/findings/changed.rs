//! `changed`: a host changed, or would have in a check. It takes a request for each job, so only `fail_on` asks for it.

use bide_controller::api::{Run, RunRef};
use bide_controller::{Error, Visible};

use super::hosts::Grace;
use super::recap::Recap;
use super::subject::{MAX_UNCHECKED_NAMED, Subject, named};
use crate::result::count_hosts;
use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Headline, MAX_NAMED_HOSTS, listed};

const KIND: FindingKind = FindingKind::Changed;

/// None while a recap is still to come.
pub fn changed_hosts(
    cx: Context<'_>,
    subject: &Subject<'_>,
    grace: Grace,
) -> Result<Option<Vec<Finding>>, Error> {
    if !cx.events.policy.fail_on().contains(&KIND) {
        return Ok(Some(Vec::new()));
    }
    let mut findings = Vec::new();
    for (path, job) in subject.jobs().into_iter().filter(|(_, job)| job.status.is_final()) {
        let job = job.reference();
        match Recap::read(cx, job, grace)? {
            Recap::Pending => return Ok(None),
            Recap::Missing(why) => {
                let text =
                    format!("Cannot tell whether {} changed a host: {why}.", named(path, job));
                findings.push(Finding::unchecked(KIND, text).at(path));
            }
            Recap::Saved(mut recap) => {
                recap.retain(|_, counts| counts.changed > 0);
                if !recap.is_empty() {
                    let hosts = Vec::from_iter(recap.into_keys());
                    findings.push(found(path, job, is_check(cx, subject.run, job)?, &hosts));
                }
            }
        }
    }
    let hidden = subject.hidden_workflows();
    if !hidden.is_empty() {
        let hidden = listed(hidden, MAX_UNCHECKED_NAMED);
        let text = format!(
            "Cannot tell whether a host changed in {hidden}: this user needs the Read role on that workflow."
        );
        findings.push(Finding::unchecked(KIND, text));
    }
    Ok(Some(findings.into_iter().map(|finding| finding.of_run(subject.run.id)).collect()))
}

fn is_check(cx: Context<'_>, known: &Run, job: RunRef) -> Result<bool, Error> {
    if known.id == job.id && !known.is_summary() {
        return Ok(known.is_check());
    }
    Ok(cx.client.run(job).unless_refused()?.as_ref().is_some_and(Run::is_check))
}

fn found(path: Option<&str>, job: RunRef, is_check: bool, hosts: &[String]) -> Finding {
    let (noun, verb) = if is_check { ("check", "would change") } else { ("job", "changed") };
    let (count, names) = (count_hosts(hosts.len()), listed(hosts, MAX_NAMED_HOSTS));
    let place = path.map(|path| format!(" at {path}")).unwrap_or_default();
    let headline = Headline::new(format!("the {noun}{place} {verb} {count}"));
    Finding::new(KIND, headline, format!("The {noun}{place} {verb} {count}: {names} ({job})."))
        .at(path)
}

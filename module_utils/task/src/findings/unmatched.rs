//! `unmatched_limit`, after the run, from Ansible's own warning. Before the launch, the inventory may have been hidden
//! from this user, or not yet synced.

use std::collections::BTreeSet;

use bide_controller::api::{Prompt, Resource, Run, RunKind, Status};
use bide_controller::{Error, Visible};
use bide_plan::{Operator, Pattern, Term};
use bide_protocol::strip_escapes;

use super::subject::Subject;
use crate::session::Context;
use crate::verdict::{Finding, FindingKind, Headline, Level};

const KIND: FindingKind = FindingKind::UnmatchedLimit;
/// Without its spaces, since Ansible may break the line at any.
const WARNING: &str = "Couldnotmatchsuppliedhostpattern,ignoring:";
/// How many terms of one limit get a finding.
pub const MAX_UNMATCHED: usize = 20;
/// For how many runs of a batch, and how many jobs of a workflow, the warnings are read. Each takes a request.
const MAX_READ: usize = 50;

/// A wildcard that matches nothing may well be meant. `why` completes a sentence about the term.
pub fn unmatched_term(term: &Term<'_>, why: &str) -> Finding {
    let finding = Finding::new(
        KIND,
        Headline::new("the limit names an unknown host"),
        format!("'{}' in the limit {why}", term.expression),
    );
    finding.at_most(if term.is_plain() { Level::Fails } else { Level::Warns })
}

pub fn unmatched_limits(cx: Context<'_>, subjects: &[&Subject<'_>]) -> Result<Vec<Finding>, Error> {
    let (mut findings, mut left) = (Vec::new(), MAX_READ);
    for subject in subjects
        .iter()
        .filter(|it| it.run.status == Status::Successful && !cx.events.has_found(KIND))
    {
        let (run, limit) = (subject.run, subject.run.limit.as_deref().unwrap_or_default());
        let pattern = Pattern::parse(limit);
        let mut terms = Vec::from_iter(pattern.fallible_terms());
        // A job does not succeed if the only term that gives it hosts has none.
        let adds = pattern.terms.iter().filter(|it| it.operator == Operator::Add).count();
        terms.retain(|it| {
            it.operator == Operator::Exclude || it.operator == Operator::Add && adds > 1
        });
        // A slice warns of the hosts of the others.
        if terms.is_empty() || run.job_slice_count > Some(1) {
            continue;
        }
        let Some(rest) = left.checked_sub(1) else {
            findings.push(Finding::unchecked(
                KIND,
                format!(
                    "The limits of only {MAX_READ} runs are checked for names that matched no host."
                ),
            ));
            break;
        };
        left = rest;
        let found = match still_unmatched(cx, subject, limit, terms)? {
            Some(terms) => judge(cx, run, limit, &terms)?,
            // `nothing_ran` has asked for the role.
            None => vec![
                Finding::unchecked(
                    KIND,
                    format!(
                        "Cannot tell whether each name in the limit of {} matched a host.",
                        run.reference()
                    ),
                )
                .at_most(Level::Silent),
            ],
        };
        findings.extend(found.into_iter().map(|it| it.at(subject.path).of_run(run.id)));
    }
    Ok(findings)
}

/// Those of `terms` that no job with this limit could match. None if that is not known.
fn still_unmatched<'p>(
    cx: Context<'_>,
    subject: &Subject<'_>,
    limit: &str,
    mut terms: Vec<Term<'p>>,
) -> Result<Option<Vec<Term<'p>>>, Error> {
    let ids = Vec::from_iter(subject.jobs().iter().map(|(_, job)| job.id));
    let mut jobs = match subject.subtree {
        Some(_) => cx.client.plain_rows(RunKind::Job, &ids).unless_refused()?.unwrap_or_default(),
        None => vec![subject.run.clone()],
    };
    let mut is_whole = jobs.len() == ids.len() && subject.hidden_workflows().is_empty();
    jobs.retain(|job| job.limit.as_deref() == Some(limit) && job.status == Status::Successful);
    is_whole &= jobs.len() <= MAX_READ;
    terms.retain(|_| !jobs.is_empty());
    for job in jobs.iter().take(MAX_READ) {
        if terms.is_empty() {
            break;
        }
        let Some(lines) = cx.client.output_before_start(job.reference()).unless_refused()? else {
            return Ok(None);
        };
        let warned = warned_of(&lines);
        terms.retain(|term| warned.contains(&squeezed(term.expression)));
    }
    for job in jobs.iter().take(MAX_READ) {
        let excluded = Vec::from_iter(
            terms.iter().filter(|it| it.operator == Operator::Exclude).map(|it| it.expression),
        );
        if let Some(inventory) = job.launch.inventory {
            // One that the inventory has is disabled, and so was excluded as asked.
            let hosts =
                cx.client.hosts_named(inventory, &excluded).unless_refused()?.unwrap_or_default();
            terms.retain(|term| {
                term.operator != Operator::Exclude
                    || hosts.iter().all(|it| it.name != term.expression)
            });
        }
        if !terms.is_empty() {
            // `add_host` can make a name good after the warning.
            let recap =
                cx.client.recap(job.reference()).unless_refused()?.flatten().unwrap_or_default();
            terms.retain(|term| {
                term.operator == Operator::Exclude || !recap.contains_key(term.expression)
            });
        }
    }
    Ok((is_whole || terms.is_empty() && !jobs.is_empty()).then_some(terms))
}

fn judge(
    cx: Context<'_>,
    run: &Run,
    limit: &str,
    terms: &[Term<'_>],
) -> Result<Vec<Finding>, Error> {
    let ids = Vec::from_iter(run.unified_job_template.filter(|_| !terms.is_empty()));
    let templates =
        cx.client.objects(Resource::AnyTemplate, &ids).unless_refused()?.unwrap_or_default();
    // Nobody asked for a name that the template's own limit has.
    let is_own =
        templates.iter().any(|it| Prompt::LIMIT.value_of(it).is_some_and(|own| own == limit));
    let why =
        format!("matched no enabled host and no group, so {} went without it.", run.reference());
    let finding =
        |term| unmatched_term(term, &why).at_most(if is_own { Level::Warns } else { Level::Fails });
    Ok(terms.iter().take(MAX_UNMATCHED).map(finding).collect())
}

fn squeezed(text: &str) -> String {
    strip_escapes(text).split_whitespace().collect()
}

/// What each warning may be about. A long term goes on in the next lines, and where it ends cannot be seen.
fn warned_of(lines: &[String]) -> BTreeSet<String> {
    let (mut found, mut term) = (BTreeSet::new(), None);
    for line in lines.iter().flat_map(|it| it.lines()).map(squeezed) {
        term = match line.split_once(WARNING) {
            Some((_, start)) => Some(start.to_owned()),
            None => term.map(|start: String| start + &line),
        };
        found.extend(term.clone());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_in_color_and_over_several_lines() {
        let lines = [
            "Using /etc/ansible.cfg",
            "\x1b[1;35m[WARNING]: Could not match supplied host pattern, ignoring: wbe2\x1b[0m",
            "\x1b[1;35m[WARNING]: Could not match supplied host pattern, ignoring: web-\x1b[0m",
            "\x1b[1;35mfrontend.example.com\x1b[0m",
        ];
        let found = warned_of(&lines.map(str::to_owned));
        assert_eq!(Vec::from_iter(found), ["wbe2", "web-", "web-frontend.example.com"]);
    }
}

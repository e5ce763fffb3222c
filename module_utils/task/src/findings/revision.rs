//! `other_revision`: a commit must not turn green for a job that ran another commit.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Project, Run, RunKind, parse_time};
use bide_controller::{Error, Visible};
use bide_protocol::{Message, message};

use super::subject::{Subject, named};
use crate::session::{Commit, Context};
use crate::verdict::{Finding, FindingKind, Headline, Level};

const KIND: FindingKind = FindingKind::OtherRevision;
/// Git takes no shorter start of a commit's id.
const MIN_ABBREVIATION: usize = 4;

pub fn other_revisions(
    cx: Context<'_>,
    commit: &Commit,
    subjects: &[&Subject<'_>],
) -> Result<Vec<Finding>, Error> {
    let subjects = || subjects.iter().copied().filter(|subject| subject.run.status.is_final());
    let in_workflows = subjects().filter(|it| it.subtree.is_some()).flat_map(Subject::jobs);
    let ids: Vec<u64> = in_workflows.map(|(_, job)| job.id).collect();
    let rows = cx.client.rows(RunKind::Job, &ids).unless_refused()?.unwrap_or_default();
    let rows = rows.iter().chain(subjects().map(|it| it.run).filter(|run| !run.is_summary()));
    let rows: BTreeMap<u64, &Run> = rows.map(|row| (row.id, row)).collect();
    let others = rows.values().filter(|job| other_revision(commit, job).is_some());
    let projects = Vec::from_iter(others.filter_map(|job| job.project).collect::<BTreeSet<_>>());
    let projects = cx.client.projects(&projects).unless_refused()?.unwrap_or_default();
    let first_launch =
        subjects().filter_map(|it| it.run.created.as_deref()).min_by_key(|it| parse_time(it));
    let syncs = match first_launch {
        Some(since) => {
            cx.client.syncs_since(&projects, since).unless_refused()?.unwrap_or_default()
        }
        None => Vec::new(),
    };

    let mut findings = Vec::new();
    for subject in subjects() {
        let mut seen = BTreeSet::new();
        for (path, job) in subject.jobs().iter().filter(|(_, job)| job.kind == RunKind::Job) {
            let finding = match rows.get(&job.id) {
                None => seen.insert(None).then(|| {
                    unchecked(commit, &format!("this user needs the Read role on '{}'", job.name))
                }),
                Some(job) if seen.insert(Some((job.project, &job.scm_revision))) => {
                    let project = projects.iter().find(|project| Some(project.id) == job.project);
                    judge(commit, *path, job, project, was_synced(&syncs, subject.run, job))
                }
                Some(_) => None,
            };
            findings.extend(finding.map(|finding| finding.of_run(subject.run.id)));
        }
    }
    Ok(findings)
}

/// A manual project has no revision.
fn other_revision<'r>(commit: &Commit, job: &'r Run) -> Option<&'r str> {
    let revision = job.scm_revision.as_deref().filter(|_| job.kind == RunKind::Job)?;
    Some(revision).filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case(&commit.sha))
}

fn unchecked(commit: &Commit, why: &str) -> Finding {
    Finding::unchecked(KIND, format!("Cannot tell whether commit {:.7} ran: {why}.", commit.sha))
}

/// Whether the job's project synced between `launch` and the job's start. A later sync changes no verdict.
fn was_synced(syncs: &[Run], launch: &Run, job: &Run) -> bool {
    let at = |text: &Option<String>| parse_time(text.as_deref()?);
    let Some((launched, started)) = at(&launch.created).zip(at(&job.started)) else { return false };
    let ends = syncs.iter().filter(|sync| sync.project == job.project);
    ends.filter_map(|sync| at(&sync.finished)).any(|end| (launched..=started).contains(&end))
}

fn judge(
    commit: &Commit,
    path: Option<&str>,
    job: &Run,
    project: Option<&Project>,
    was_synced: bool,
) -> Option<Finding> {
    let ran = other_revision(commit, job)?;
    let found = |level, why: Message| {
        let headline = Headline::new(format!("commit {ran:.7} ran instead"));
        let (job, sha) = (named(path, job.reference()), &commit.sha);
        let text = format!("The commit status is for {sha:.7}, but {job} ran {ran:.7}.");
        Some(Finding::new(KIND, headline, message!("{} {}", text, why)).at(path).at_most(level))
    };
    let branch = job.scm_branch.as_deref().unwrap_or_default();
    if branch.len() >= MIN_ABBREVIATION && commit.sha.starts_with(&branch.to_ascii_lowercase()) {
        return found(Level::Fails, message!("Yet <scm_branch> named that commit."));
    }
    let Some((project, url)) = project.and_then(|it| Some((it, it.scm_url.as_deref()?))) else {
        let why = format!("this user needs the Read role on the project of '{}'", job.name);
        return Some(unchecked(commit, &why));
    };
    if commit.repository.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(unchecked(commit, "its repository is given by a number, and not by its path"));
    }
    if !is_repository(url, &commit.repository) {
        return None;
    }
    // A job with a branch of its own fetches it as it starts.
    let takes_synced = branch.is_empty() || project.scm_branch.as_deref() == Some(branch);
    if takes_synced && !was_synced {
        let why = message!(
            "The project '{}' had last synced before the launch: sync it, or give the commit as <scm_branch>, \
             and launch a new run.",
            project.name
        );
        return found(Level::Fails, why);
    }
    found(Level::Warns, message!("Its branch may have moved on since that commit."))
}

/// Whether a clone URL, for HTTPS or SSH, ends in this path.
fn is_repository(url: &str, repository: &str) -> bool {
    let url = url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    url.strip_suffix(&repository.to_lowercase()).is_some_and(|rest| rest.ends_with(['/', ':']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The level and whether it is checked, for a job that ran `bbb…` under a status for `aaa…`.
    fn judged(branch: &str, url: Option<&str>, synced: &str) -> Option<(Level, bool)> {
        let commit = Commit { repository: "Ops/site".into(), sha: "a".repeat(40) };
        let job = json!({"id": 1, "type": "job", "status": "successful", "scm_branch": branch,
            "scm_revision": "b".repeat(40), "project": 1, "created": "2026-01-01T12:00:00Z",
            "started": "2026-01-01T12:00:05Z"});
        let project = url.map(|url| {
            serde_json::from_value(json!({"id": 1, "scm_url": url, "scm_branch": "main"})).unwrap()
        });
        let sync = json!({"id": 2, "type": "project_update", "status": "successful", "project": 1,
            "finished": format!("2026-01-01T{synced}Z")});
        let [job, sync] = [job, sync].map(|run| serde_json::from_value::<Run>(run).unwrap());
        let was_synced = was_synced(&[sync], &job, &job);
        judge(&commit, None, &job, project.as_ref(), was_synced).map(|it| (it.level, it.is_checked))
    }

    #[test]
    fn another_commit_fails_only_where_it_cannot_have_been_meant() {
        let (fails, warns) = (Some((Level::Fails, true)), Some((Level::Warns, true)));
        let own = Some("git@git.test:ops/site.git");
        assert_eq!(judged("", own, "11:59:59.9"), fails);
        assert_eq!(judged("main", Some("https://git.test/ops/site/"), "11:00:00"), fails);
        assert_eq!(judged("AAAAAAA", None, "12:00:01"), fails);
        assert_eq!(judged("", own, "12:00:00.1"), warns);
        assert_eq!(judged("", own, "12:00:05.1"), fails);
        assert_eq!(judged("hotfix", own, "11:00:00"), warns);
        assert_eq!(judged("", Some("https://git.test/devops/site.git"), "11:00:00"), None);
        assert_eq!(judged("", None, "11:00:00"), Some((Level::Warns, false)));
    }
}

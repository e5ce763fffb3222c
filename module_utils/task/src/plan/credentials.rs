//! Reading the credentials of a workflow's jobs: the template's, of which the node's own replace those of their type.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Credential, Prompt, Resource, Template, TemplateNode};
use bide_controller::{Client, Error, Visible};
use bide_plan::{Facts, Known, PlannedNode, Unknown};

/// Unless all `are_wanted`, only those of the jobs that may be asked for a password.
pub fn read_credentials(
    client: Client<'_>,
    facts: &mut Facts,
    jobs: &[&PlannedNode],
    are_wanted: bool,
) -> Result<(), Error> {
    let Facts { graph, credentials: found, .. } = facts;
    let unread = jobs.iter().filter(|job| !found.contains_key(&job.path));
    let jobs = unread.filter_map(|job| {
        let template = graph.template(job.template?).known()?;
        Some((&job.path, job.row.as_ref()?, template, template.credentials()?))
    });
    let mut jobs = Vec::from_iter(jobs);
    let mut reader = Reader { client, rows: BTreeMap::new() };
    let may_ask = jobs.iter().flat_map(|(.., own)| own).filter(|it| it.may_ask()).map(|it| it.id);
    let readable =
        client.objects(Resource::Credential, &Vec::from_iter(BTreeSet::from_iter(may_ask)))?;
    reader.rows.extend(readable.iter().map(|row| (row.id, row.into())));
    for (_, _, template, own) in &mut jobs {
        reader.complete(template, own, Credential::may_ask)?;
    }
    jobs.retain(|(.., own)| are_wanted || own.iter().any(|it| !it.passwords_needed.is_empty()));

    let (prompting, others): (Vec<_>, Vec<_>) =
        jobs.into_iter().partition(|(_, _, it, _)| it.asks(Prompt::CREDENTIALS) != Some(false));
    let stored = Vec::from_iter(
        prompting
            .iter()
            .map(|(_, node, ..)| *node)
            .filter(|node| node.given_credentials().is_none()),
    );
    let mut has_own = client.nodes_with(&stored, Prompt::CREDENTIALS)?.into_iter();
    let mut all = Vec::from_iter(others.into_iter().map(|(path, .., own)| (path.clone(), Ok(own))));
    for (path, node, template, mut own) in prompting {
        let given = match node.given_credentials() {
            Some(ids) => Ok(client
                .objects(Resource::Credential, &ids)?
                .iter()
                .map(Credential::from)
                .collect()),
            None if has_own.next() == Some(false) => Ok(Vec::new()),
            None => reader.of_node(node, path)?,
        };
        if given.as_ref().is_ok_and(|it: &Vec<Credential>| !it.is_empty()) {
            reader.complete(template, &mut own, |_| true)?;
        }
        let combine = |given: Vec<Credential>| {
            own.retain(|own| !given.iter().any(|it| it.id == own.id || it.conflicts_with(own)));
            [own, given].concat()
        };
        all.push((path.clone(), given.map(combine)));
    }
    found.extend(all);
    Ok(())
}

struct Reader<'a> {
    client: Client<'a>,
    rows: BTreeMap<u64, Credential>,
}

impl Reader<'_> {
    /// Replaces a template's summaries of some credentials by their rows. Its own list shows them to anyone who may read it.
    fn complete(
        &mut self,
        template: &Template,
        own: &mut [Credential],
        is_needed: fn(&Credential) -> bool,
    ) -> Result<(), Error> {
        if own.iter().any(|it| is_needed(it) && !self.rows.contains_key(&it.id))
            && let Some(list) = template.members(Prompt::CREDENTIALS)
        {
            let rows = self.client.member_rows(&list).unless_refused()?.unwrap_or_default();
            self.rows.extend(rows.iter().map(|row| (row.id, row.into())));
        }
        for credential in own {
            self.rows.get(&credential.id).into_iter().for_each(|row| credential.clone_from(row));
        }
        Ok(())
    }

    fn of_node(&self, node: &TemplateNode, path: &str) -> Result<Known<Vec<Credential>>, Error> {
        let rows = self
            .client
            .member_rows(&node.members(Prompt::CREDENTIALS))
            .unless_refused()?
            .unwrap_or_default();
        let ids = Vec::from_iter(rows.iter().map(|row| row.id));
        Ok(match self.client.has_other_members(node, Prompt::CREDENTIALS, &ids)? {
            true => Err(Unknown::NeedsRead(format!("the credentials of {path}"))),
            false => Ok(rows.iter().map(Credential::from).collect()),
        })
    }
}

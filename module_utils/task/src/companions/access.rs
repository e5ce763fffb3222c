//! Giving a companion the readers, approvers and notifications of its original. Nobody is given the right to launch.

use std::collections::BTreeMap;

use bide_controller::api::{Grant, Grants, Members, Object, Role};
use bide_controller::{Error, Visible};

use super::writer::Writer;
use crate::session::Context;
use crate::verdict::{MAX_NAMED, listed};

const MAX_ROUNDS: usize = 4;

/// A role on the companion, and the roles on the original whose holders are to have it.
#[derive(Clone, Copy)]
pub(crate) struct Rule(Role, &'static [Role]);

impl Rule {
    pub const READERS: Self =
        Self(Role::Read, &[Role::Read, Role::Execute, Role::Approve, Role::Admin]);
    const APPROVERS: Self = Self(Role::Approve, &[Role::Approve, Role::Admin]);

    /// A companion has approvers only while it has approvals.
    pub fn approvers(has_approvals: bool) -> Self {
        if has_approvals { Self::APPROVERS } else { Self(Role::Approve, &[]) }
    }
}

/// How a companion's grants differ from the rules.
struct Difference {
    grants: Grants,
    /// Each role that is to be given, with the grant on the original that calls for it.
    missing: Vec<(Role, Grant)>,
    stale: Vec<Grant>,
}

/// None if this user may not read the grants.
fn compare(
    cx: Context<'_>,
    original: Option<&Object>,
    companion: &Object,
    rules: &[Rule],
) -> Result<Option<Difference>, Error> {
    let mut sources = Rule::READERS.1.to_vec();
    sources.retain(|role| rules.iter().any(|rule| rule.1.contains(role)));
    let own = Vec::from_iter(rules.iter().map(|rule| rule.0));
    let wanted = original.map(|it| (it, &sources[..])).into_iter().chain([(companion, &own[..])]);
    let Some(grants) = cx.client.grants(&Vec::from_iter(wanted))? else { return Ok(None) };
    let (mut missing, mut stale) = (Vec::new(), Vec::new());
    for &Rule(role, sources) in rules {
        let held = |is_own: bool, roles: &[Role]| {
            let all = grants
                .all
                .iter()
                .filter(|it| (it.workflow == companion.id) == is_own && roles.contains(&it.role));
            BTreeMap::from_iter(all.map(|it| ((it.holders, it.holder), it.clone())))
        };
        let (mut wanted, present) = (held(false, sources), held(true, &[role]));
        stale.extend(
            present.into_iter().filter(|(key, _)| wanted.remove(key).is_none()).map(|it| it.1),
        );
        missing.extend(wanted.into_values().map(|it| (role, it)));
    }
    Ok(Some(Difference { grants, missing, stale }))
}

/// Applies the rules, and warns of what could not be given. Says why, if a role could not be taken away.
pub(crate) fn follow(
    writer: &Writer<'_>,
    original: Option<&Object>,
    companion: &Object,
    rules: &[Rule],
) -> Result<Option<String>, Error> {
    let (cx, name) = (writer.cx, &companion.name);
    let mut are_all_refused = false;
    for round in 0.. {
        let Some(Difference { grants, missing, stale }) = compare(cx, original, companion, rules)?
        else {
            cx.warn(format!(
                "This user may not read who can approve or read '{name}', so that is left as it is."
            ));
            break;
        };
        if are_all_refused || round == MAX_ROUNDS || missing.is_empty() && stale.is_empty() {
            if !missing.is_empty() {
                let roles = missing.iter().map(|(role, to)| format!("{role} to {}", to.name));
                cx.warn(format!(
                    "This user could not give these roles on '{name}': {}. That takes the Read role on the organization of each holder.",
                    listed(roles, MAX_NAMED)
                ));
            }
            return Ok(cannot_revoke(companion, &stale));
        }
        let revoked = stale.iter().filter_map(|it| it.revoke(companion));
        are_all_refused = true;
        for edit in
            revoked.chain(missing.iter().filter_map(|(role, to)| grants.give(companion, *role, to)))
        {
            writer.tell(|| format!("setting the roles on '{name}'"));
            are_all_refused &= writer.send(&edit).unless_refused()?.is_none();
        }
    }
    Ok(None)
}

/// What [`follow`] would say, as far as reading tells.
pub(crate) fn foresee(
    cx: Context<'_>,
    original: &Object,
    companion: &Object,
    rules: &[Rule],
) -> Result<Option<String>, Error> {
    let mut hidden = Vec::new();
    for grant in compare(cx, Some(original), companion, rules)?.into_iter().flat_map(|it| it.stale)
    {
        if grant.needs_visible_holder() && !cx.client.sees_holder(&grant)? {
            hidden.push(grant);
        }
    }
    Ok(cannot_revoke(companion, &hidden))
}

fn cannot_revoke(companion: &Object, stale: &[Grant]) -> Option<String> {
    (!stale.is_empty()).then(|| {
        format!(
            "These roles on '{}' must be taken away: {}. This user needs the Read role on the organization of each holder \
             for that, or a superuser can do it.",
            companion.name,
            listed(stale.iter().map(|it| format!("{} from {}", it.role, it.name)), MAX_NAMED)
        )
    })
}

pub(crate) fn copy_notifications(
    writer: &Writer<'_>,
    original: &Object,
    companion: &Object,
) -> Result<(), Error> {
    let (client, mut is_whole) = (writer.cx.client, true);
    for (source, list) in
        Members::notifications(original.id).iter().zip(&Members::notifications(companion.id))
    {
        let Some((wanted, present)) =
            client.members(source).if_visible()?.zip(client.members(list).if_visible()?)
        else {
            is_whole = false;
            continue;
        };
        for id in
            wanted.iter().chain(&present).filter(|id| wanted.contains(id) != present.contains(id))
        {
            is_whole &=
                writer.set_member(list, *id, wanted.contains(id)).unless_refused()?.is_some();
        }
    }
    if !is_whole {
        let (name, original) = (&companion.name, &original.name);
        writer.cx.warn(format!(
            "This user could not give '{name}' the same notifications as '{original}'."
        ));
    }
    Ok(())
}

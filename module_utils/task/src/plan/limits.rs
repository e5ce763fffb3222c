//! `unmatched_limit`, before the launch: Ansible only warns of a name that it does not know, and goes on.

use std::collections::BTreeSet;

use bide_controller::api::Prompt;
use bide_plan::{Forecast, Inventory, Known, Operator, Pattern, Term};
use bide_protocol::closest;

use crate::findings::{MAX_UNMATCHED, unmatched_term};
use crate::verdict::{Finding, listed};

/// The inventories of the jobs that get a limit.
pub struct Targets<'a> {
    pub inventories: Vec<(u64, &'a Inventory)>,
}

impl<'a> Targets<'a> {
    /// Unknown if any job that may get `limit` has hosts that are not known.
    pub fn of(forecast: &Forecast<'a>, limit: &str) -> Known<Self> {
        forecast.nodes.gaps().next().map_or(Ok(()), |why| Err(why.clone()))?;
        let mut inventories = Vec::new();
        for (at, job) in forecast.nodes.jobs() {
            if job.text(Prompt::LIMIT)? == limit
                && let Some(id) = job.inventory()?
            {
                inventories.push((id, forecast.inventory(at, id)?));
            }
        }
        inventories.sort_by_key(|(id, _)| *id);
        inventories.dedup_by_key(|(id, _)| *id);
        Ok(Self { inventories })
    }

    /// The terms that match nothing in any of them.
    pub fn unmatched<'p>(&self, limit: &Pattern<'p>) -> Vec<Term<'p>> {
        let mut seen = BTreeSet::new();
        let is_unmatched = |term: &Term<'_>| {
            self.inventories.iter().all(|(_, it)| it.has_match(term) == Ok(false))
        };
        let terms = limit
            .fallible_terms()
            .filter(|term| !self.inventories.is_empty() && seen.insert(term.text));
        terms.filter(is_unmatched).collect()
    }

    /// `disabled` has those of the terms that name a disabled host.
    pub fn findings(
        &self,
        forecast: &Forecast<'_>,
        unmatched: &[Term<'_>],
        disabled: &BTreeSet<String>,
    ) -> Vec<Finding> {
        let places =
            listed(self.inventories.iter().map(|(id, _)| forecast.facts.inventory_name(*id)), 3);
        let is_disabled = |term: &Term<'_>| disabled.contains(term.expression);
        let finding = |term: &Term<'_>| {
            let names = self.inventories.iter().flat_map(|(_, it)| it.names());
            let why = match term.is_plain().then(|| closest(term.expression, names)) {
                _ if is_disabled(term) => format!("is a disabled host of {places}."),
                None => format!("matches no host or group of {places}."),
                Some(None) => format!("is no host or group of {places}."),
                Some(Some(near)) => {
                    format!("is no host or group of {places}. Did you mean '{near}'?")
                }
            };
            unmatched_term(term, &why)
        };
        let mut terms = Vec::from_iter(
            unmatched
                .iter()
                .filter(|term| term.operator != Operator::Exclude || !is_disabled(term)),
        );
        terms.sort_by_key(|term| !term.is_plain());
        terms.into_iter().take(MAX_UNMATCHED).map(finding).collect()
    }
}

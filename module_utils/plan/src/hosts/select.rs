//! The hosts that a pattern selects.

use std::fmt;

use super::inventory::{HostSet, Inventory, is_localhost};
use super::matcher;
use super::pattern::{Operator, Pattern, Subscript, Term};

/// Why it is not known what Ansible would select.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inexact(String);

impl fmt::Display for Inexact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn inexact(term: &Term<'_>, why: &str) -> Inexact {
    Inexact(format!("'{}' {why}", term.text))
}

/// The groups and the hosts whose names an expression matches.
struct Matches {
    groups: Vec<usize>,
    hosts: Vec<usize>,
}

impl Inventory {
    /// The inventory's hosts that `pattern` selects, sorted by name. An empty pattern selects all.
    pub fn select(&self, pattern: &Pattern<'_>) -> Result<Vec<&str>, Inexact> {
        let mut terms = pattern.terms.clone();
        terms.sort_by_key(|term| term.operator);
        let adds_none = terms.first().is_none_or(|term| term.operator != Operator::Add);
        let mut selected = HostSet::new(self.hosts.len(), adds_none);
        for term in &terms {
            if term.text.starts_with('@') {
                return Err(inexact(term, "names a file that only the job has"));
            }
            // A host's exact name counts before any other meaning.
            if let Some(host) = self.hosts.get_index_of(term.text) {
                selected.set(host, true);
                continue;
            }
            let hosts = self.hosts_of(term)?;
            if term.operator == Operator::Intersect {
                let before =
                    std::mem::replace(&mut selected, HostSet::new(self.hosts.len(), false));
                hosts.into_iter().for_each(|host| _ = selected.set(host, before.has(host)));
            } else {
                hosts
                    .into_iter()
                    .for_each(|host| _ = selected.set(host, term.operator == Operator::Add));
            }
        }
        let selected = self.by_name.iter().filter(|at| selected.has(**at));
        Ok(selected.filter_map(|at| self.hosts.get_index(*at)).map(String::as_str).collect())
    }

    /// Whether `term` matches a host or a group, even an empty one. If not, Ansible warns and goes on.
    pub fn has_match(&self, term: &Term<'_>) -> Result<bool, Inexact> {
        if self.hosts.contains(term.text) {
            return Ok(true);
        }
        self.matches(term).map(|it| !it.groups.is_empty() || !it.hosts.is_empty())
    }

    fn matches(&self, term: &Term<'_>) -> Result<Matches, Inexact> {
        let name = term.expression;
        if term.is_plain() && !name.is_empty() {
            let group = self.groups.get_index_of(name);
            let host =
                self.hosts.get_index_of(name).filter(|_| group.is_none() || name.contains('.'));
            return Ok(Matches { groups: Vec::from_iter(group), hosts: Vec::from_iter(host) });
        }
        let matcher = matcher::compile(name, self.are_names_ascii).filter(|_| !name.is_empty());
        let matcher =
            matcher.ok_or_else(|| inexact(term, "has a form that only Ansible can evaluate"))?;
        let position = |(at, name): (usize, &String)| matcher.is_match(name).then_some(at);
        Ok(Matches {
            groups: self.groups.keys().enumerate().filter_map(position).collect(),
            hosts: self.hosts.iter().enumerate().filter_map(position).collect(),
        })
    }

    /// In Ansible's order, and with its repeats. The implicit localhost comes after the inventory's last host.
    fn hosts_of(&self, term: &Term<'_>) -> Result<Vec<usize>, Inexact> {
        let Matches { groups, hosts: named } = self.matches(term)?;
        if self.is_irregular && !groups.is_empty() {
            return Err(inexact(term, "depends on a nested group that is called ungrouped"));
        }
        let (mut hosts, is_ordered) = self.hosts_below(&groups);
        hosts.extend(named);
        if hosts.is_empty() && is_localhost(term.expression) {
            let own = self.hosts.get_index_of(term.expression);
            hosts.push(own.or(self.hosts().position(is_localhost)).unwrap_or(self.hosts.len()));
        }
        match term.subscript.filter(|_| !hosts.is_empty()) {
            None => Ok(hosts),
            Some(_) if !is_ordered => {
                Err(inexact(term, "counts through nested groups, which have no fixed order"))
            }
            Some(Subscript::Range(first, last)) => {
                let end = last.map_or(hosts.len(), |last| last.saturating_add(1));
                Ok(hosts.into_iter().take(end).skip(first).collect())
            }
            Some(Subscript::One(at)) => {
                let at = usize::try_from(if at < 0 { hosts.len() as i64 + at } else { at }).ok();
                let host = at.and_then(|at| hosts.get(at));
                host.map(|host| vec![*host]).ok_or_else(|| {
                    inexact(term, "counts past the last host, which Ansible refuses")
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bide_controller::api::InventoryScript;
    use serde_json::json;

    use super::*;

    fn fleet() -> Inventory {
        let script = json!({
            "all": {"hosts": ["fe80::1", "lone"], "children": ["db", "empty", "prod", "web"]},
            "db": {"hosts": ["db1"]},
            "prod": {"hosts": ["web3"], "children": ["db"]},
            "web": {"hosts": ["web2", "web1", "web3"]},
        });
        serde_json::from_value::<InventoryScript>(script).unwrap().into()
    }

    #[test]
    fn patterns_select_what_ansible_does() {
        for (limit, expected) in [
            ("", "db1 fe80::1 lone web1 web2 web3"),
            ("!prod:web", "web1 web2"),
            ("web db1", "db1 web1 web2 web3"),
            ("web, &prod", "web3"),
            ("all:!prdo:!ungrouped", "db1 web1 web2 web3"),
            ("web[0],prod[-1]", "db1 web2"),
            ("web[1:]", "web1 web3"),
            ("web[!12]", "web3"),
            (r"~(db|web)[13]$", "db1 web1 web3"),
            ("fe80::1", "fe80::1"),
            ("web1:22", ""),
            ("localhost", ""),
        ] {
            assert_eq!(
                fleet().select(&Pattern::parse(limit)).unwrap().join(" "),
                expected,
                "{limit}"
            );
        }
    }

    #[test]
    fn what_only_ansible_can_evaluate_is_unknown() {
        for limit in ["@retry", "~web(?!1)", "~a)(b", "~web**", "web[7]", "!", "web[z-a]x"] {
            assert!(fleet().select(&Pattern::parse(limit)).is_err(), "{limit}");
        }
    }

    #[test]
    fn an_empty_group_is_a_match_and_a_typo_is_none() {
        let pattern = Pattern::parse("all,localhost,empty,!prdo,wbe[0],x*");
        let unmatched =
            pattern.fallible_terms().filter(|term| fleet().has_match(term) == Ok(false));
        assert_eq!(Vec::from_iter(unmatched.map(|term| term.expression)), ["prdo", "wbe", "x*"]);
    }
}

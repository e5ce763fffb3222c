//! Hosts and groups, in the order in which Ansible holds them.

use std::collections::HashSet;
use std::hash::RandomState;

use bide_controller::api::InventoryScript;
use indexmap::{IndexMap, IndexSet};

const ALL: usize = 0;
const UNGROUPED: usize = 1;

/// The names under which Ansible knows the machine that it runs on, even if no inventory has it.
pub fn is_localhost(name: &str) -> bool {
    matches!(name, "localhost" | "127.0.0.1" | "::1")
}

#[derive(Clone, Debug)]
pub struct Inventory {
    pub(super) hosts: IndexSet<String, RandomState>,
    /// The positions of the hosts, in the order of their names.
    pub(super) by_name: Vec<usize>,
    pub(super) groups: IndexMap<String, Group, RandomState>,
    pub(super) are_names_ascii: bool,
    /// A group of the user's is called `ungrouped` and is nested, which Ansible takes apart in ways of its own.
    pub(super) is_irregular: bool,
}

/// Positions in the inventory's lists.
#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    hosts: Vec<usize>,
    children: Vec<usize>,
}

/// A flag for each host's position. A plan selects hosts for every node, and hashing would be most of that work.
pub(super) struct HostSet(Vec<bool>);

impl HostSet {
    pub fn new(hosts: usize, is_full: bool) -> Self {
        Self(vec![is_full; hosts])
    }

    pub fn has(&self, host: usize) -> bool {
        self.0.get(host) == Some(&true)
    }

    /// Says whether it had the host before.
    pub fn set(&mut self, host: usize, is_member: bool) -> bool {
        self.0.get_mut(host).is_some_and(|flag| std::mem::replace(flag, is_member))
    }
}

impl From<InventoryScript> for Inventory {
    fn from(script: InventoryScript) -> Self {
        let mut hosts = IndexSet::<String, RandomState>::default();
        let mut groups = IndexMap::<String, Group, RandomState>::default();
        groups.insert("all".to_owned(), Group { children: vec![UNGROUPED], ..Group::default() });
        groups.insert("ungrouped".to_owned(), Group::default());
        let (mut grouped, mut is_irregular) = (HashSet::new(), false);
        for (name, listed) in script.0 {
            let mut position = |name| {
                let entry = groups.entry(name);
                let at = entry.index();
                entry.or_default();
                at
            };
            let at = position(name);
            let children = Vec::from_iter(listed.children.into_iter().map(position));
            let members =
                Vec::from_iter(listed.hosts.into_iter().map(|it| hosts.insert_full(it).0));
            grouped.extend(members.iter().copied().filter(|_| at > UNGROUPED));
            is_irregular |= at == UNGROUPED && !children.is_empty()
                || at != ALL && children.contains(&UNGROUPED);
            if let Some((_, group)) = groups.get_index_mut(at) {
                group.hosts.extend(members);
                group.children.extend(children);
            }
        }
        let count = groups.len();
        if let [all, ungrouped, ..] = Vec::from_iter(groups.values_mut()).as_mut_slice() {
            all.children.extend(UNGROUPED..count);
            ungrouped.hosts.extend(0..hosts.len());
            ungrouped.hosts.retain(|host| !grouped.contains(host));
        }
        let are_names_ascii = hosts.iter().chain(groups.keys()).all(|name| name.is_ascii());
        let mut by_name = Vec::from_iter(0..hosts.len());
        by_name.sort_unstable_by_key(|at| hosts.get_index(*at));
        Self { hosts, by_name, groups, are_names_ascii, is_irregular }
    }
}

impl Inventory {
    pub fn hosts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.hosts.iter().map(String::as_str)
    }

    /// Of its hosts and its groups.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str).chain(self.hosts())
    }

    /// Each group's hosts with those of its descendants, and whether Ansible always has them in this order.
    /// A host is listed once for each of `groups` that it is in.
    pub(super) fn hosts_below(&self, groups: &[usize]) -> (Vec<usize>, bool) {
        let (mut hosts, mut is_ordered) = (Vec::new(), true);
        let mut seen = HostSet::new(self.hosts.len(), false);
        for group in groups {
            let (descendants, are_ordered) = self.with_descendants(*group);
            is_ordered &= are_ordered;
            let members = descendants.into_iter().flat_map(|group| &group.hosts).copied();
            let members = Vec::from_iter(members.filter(|host| !seen.set(*host, true)));
            members.iter().for_each(|host| _ = seen.set(*host, false));
            hosts.extend(members);
        }
        (hosts, is_ordered)
    }

    fn with_descendants(&self, group: usize) -> (Vec<&Group>, bool) {
        let group_at = |at: &usize| self.groups.get_index(*at).map(|(_, group)| group);
        let mut found = IndexSet::<usize, RandomState>::from_iter([group]);
        let (mut level, mut is_ordered) = (vec![group], true);
        while !level.is_empty() {
            let is_new = |child: &&usize| !found.contains(*child);
            let lists =
                level.iter().filter_map(group_at).map(|it| it.children.iter().filter(is_new));
            let lists: Vec<Vec<usize>> = lists.map(|it| it.copied().collect()).collect();
            // It walks each level of groups as a set.
            is_ordered &= lists.iter().filter(|list| !list.is_empty()).count() < 2;
            level = lists.into_iter().flatten().filter(|child| found.insert(*child)).collect();
        }
        (found.iter().filter_map(group_at).collect(), is_ordered)
    }
}

//! What an inventory holds.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::LONG_AGO;
use crate::api::View;
use crate::api::json::Json;
use crate::api::rows::{IDS_PER_INVENTORY, Model};
use crate::scenario::catalog::Family;
use crate::types::{Id, Vars};

impl View<'_> {
    pub(super) fn inventory_kind(&self, id: Id) -> &'static str {
        match self.world.catalog.inventory(Some(id)) {
            Some(inventory) if inventory.is_constructed => "constructed",
            Some(inventory) if inventory.is_smart => "smart",
            Some(inventory) if inventory.members.is_some() => "federated",
            _ => "",
        }
    }

    /// What both an inventory and its summary say.
    pub(super) fn inventory_counts(&self, json: &mut Json, id: Id) {
        let inventory = self.world.catalog.inventory(Some(id));
        let sources = self.related(Model::Named(Family::Inventory), id, "inventory_sources").len();
        // The counts leave out a constructed inventory's own source.
        let sources = if inventory.is_some_and(|it| it.is_constructed) { 0 } else { sources };
        json.put("kind", self.inventory_kind(id));
        json.put("total_hosts", inventory.map_or(0, |it| it.total_hosts()));
        json.put("total_groups", inventory.map_or(0, |it| it.groups.len()));
        json.put("has_inventory_sources", sources > 0);
        json.put("total_inventory_sources", sources);
    }

    /// A group, or a host with whether it is enabled.
    pub(super) fn member(
        &self,
        json: &mut Json,
        model: Model,
        id: Id,
        name: &str,
        enabled: Option<bool>,
    ) {
        self.head(json, model, id, model.path().trim_end_matches('s'), LONG_AGO);
        json.fixed(r#""related":{},"summary_fields":{},"description":"","variables":"""#);
        json.put("name", name);
        json.put("inventory", id / IDS_PER_INVENTORY);
        if let Some(enabled) = enabled {
            json.put("enabled", enabled);
        }
    }

    /// An inventory in Ansible's format. `all` lists only the hosts that are in no group, and an empty
    /// group has no entry of its own.
    pub fn inventory_script(
        &self,
        id: Id,
        has_disabled: bool,
        (number, count): (usize, usize),
    ) -> Value {
        let Some(it) = self.world.catalog.inventory(Some(id)) else { return Value::Null };
        let hosts = it.hosts.iter().chain(it.disabled.iter().filter(|_| has_disabled));
        let shown = BTreeSet::from_iter(hosts.skip(number - 1).step_by(count));
        let is_shown = |host: &&String| shown.contains(host);
        let is_ungrouped = |host: &&String| !it.groups.values().any(|hosts| hosts.contains(*host));
        let mut ungrouped = Vec::from_iter(
            it.hosts.iter().chain(&it.disabled).filter(is_shown).filter(is_ungrouped),
        );
        ungrouped.sort();
        let mut all = Vars::from_iter([("hosts".into(), json!(ungrouped))]);
        all.extend(
            (!it.groups.is_empty())
                .then(|| ("children".into(), json!(Vec::from_iter(it.groups.keys())))),
        );
        let mut script = Vars::from_iter([("all".into(), all.into())]);
        for (name, hosts) in &it.groups {
            let hosts = Vec::from_iter(hosts.iter().filter(is_shown));
            let children = Vec::from_iter(it.children.get(name).into_iter().flatten());
            let lists = [("hosts", hosts), ("children", children)].into_iter();
            let group: Vars = lists
                .filter(|(_, it)| !it.is_empty())
                .map(|(key, it)| (key.into(), json!(it)))
                .collect();
            script.extend((!group.is_empty()).then(|| (name.clone(), group.into())));
        }
        script.into()
    }
}

//! Reading what an inventory holds.

use super::runs::MAX_NODES;
use super::session::Client;
use crate::api::{Endpoint, Host, InventoryScript, InventorySummary, Named, Object, Slice};
use crate::error::Error;
use bide_transport::encode_component;
use serde::de::DeserializeOwned;

const MAX_BELOW: usize = 1000;
/// A filter on names must fit into a request line of 8 kB.
const MAX_NAMES: usize = 100;
const MAX_FILTER_BYTES: usize = 7000;

impl Client<'_> {
    pub fn inventory_script(&self, inventory: u64) -> Result<InventoryScript, Error> {
        self.get(&below(inventory, "script"))
    }

    /// The inventory's hosts that have one of these names, disabled ones too.
    pub fn hosts_named(&self, inventory: u64, names: &[&str]) -> Result<Vec<Host>, Error> {
        self.named(members(inventory, "hosts"), names)
    }

    pub fn disabled_hosts(&self, inventory: u64) -> Result<Vec<Host>, Error> {
        self.list(members(inventory, "hosts").with("enabled", false), MAX_NODES)
    }

    pub fn groups_named(&self, inventory: u64, names: &[&str]) -> Result<Vec<Named>, Error> {
        self.named(members(inventory, "groups"), names)
    }

    fn named<T: DeserializeOwned>(&self, list: Endpoint, names: &[&str]) -> Result<Vec<T>, Error> {
        let (mut rows, mut rest) = (Vec::new(), names);
        while !rest.is_empty() {
            let mut size = 0;
            let fits = |name: &&&str| {
                size += encode_component(name).len() + 3;
                size <= MAX_FILTER_BYTES
            };
            let count = rest.iter().take(MAX_NAMES).take_while(fits).count().max(1);
            let (now, later) = rest.split_at(count);
            let list = list.clone().with_any("name__in", now);
            rows.extend(self.list(list, MAX_BELOW)?);
            rest = later;
        }
        Ok(rows)
    }

    /// Those of these inventories that the user may read.
    pub fn inventory_summaries(&self, ids: &[u64]) -> Result<Vec<InventorySummary>, Error> {
        self.list_by_id(&Endpoint::new("inventories"), ids)
    }

    /// The sources of these inventories, as far as the user may read them.
    pub fn sources_of(&self, inventories: &[u64]) -> Result<Vec<Object>, Error> {
        self.list_by_field(&Endpoint::new("inventory_sources"), "inventory", inventories, MAX_NODES)
    }

    /// What one slice of a job is given.
    pub fn inventory_slice(&self, inventory: u64, slice: Slice) -> Result<InventoryScript, Error> {
        let Slice { number, count } = slice;
        self.get(&below(inventory, "script").with("subset", format_args!("slice{number}of{count}")))
    }

    /// The inventories that a federated or a constructed one is made of.
    pub fn input_inventories(&self, inventory: u64) -> Result<Vec<Object>, Error> {
        self.list(below(inventory, "input_inventories").with("order_by", "id"), MAX_BELOW)
    }

    pub fn sources_in(&self, inventory: u64) -> Result<Vec<Object>, Error> {
        self.list(below(inventory, "inventory_sources").with("order_by", "id"), MAX_BELOW)
    }
}

/// The hosts of a smart inventory answer 500 to any other order.
fn members(inventory: u64, kind: &str) -> Endpoint {
    below(inventory, kind).with("order_by", "name")
}

fn below(inventory: u64, name: &str) -> Endpoint {
    Endpoint::new(format_args!("inventories/{inventory}/{name}"))
}

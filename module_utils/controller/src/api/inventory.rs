//! Inventories, and what they hold.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::object::Object;

/// What keeps an inventory from being launched on.
#[derive(Deserialize)]
pub struct InventoryState {
    pub name: String,
    pub pending_deletion: Option<bool>,
    kind: Option<String>,
    total_hosts: Option<u64>,
}

impl InventoryState {
    /// None for the kinds of inventory that get their hosts at launch, or from other inventories.
    pub fn host_count(&self) -> Option<u64> {
        self.total_hosts.filter(|_| self.kind.as_deref() == Some(""))
    }
}

/// What the row of an inventory says.
impl Object {
    pub fn is_federated(&self) -> bool {
        self.text("kind") == Some("federated")
    }

    /// With the disabled ones.
    pub fn total_hosts(&self) -> Option<u64> {
        self.raw.get("total_hosts")?.as_u64()
    }
}

/// An inventory's groups, as its jobs get them and in that order. Variables are not kept.
#[derive(Clone, Debug, Default)]
pub struct InventoryScript(pub Vec<(String, ScriptGroup)>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ScriptGroup {
    pub hosts: Vec<String>,
    pub children: Vec<String>,
}

impl<'de> Deserialize<'de> for InventoryScript {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for InventoryScript {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an inventory's groups")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut groups: A) -> Result<Self, A::Error> {
        while let Some(group) = groups.next_entry()? {
            self.0.push(group);
        }
        // Even an empty inventory has it, so any other answer must not pass for one.
        match self.0.iter().any(|(name, _)| name == "all") {
            true => Ok(self),
            false => Err(serde::de::Error::missing_field("all")),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Host {
    pub name: String,
    pub enabled: Option<bool>,
}

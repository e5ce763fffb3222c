use serde::Deserialize;

use super::de::or_default;
use super::object::Object;

/// A credential, from a template's launch form or from its own row.
#[derive(Clone, Debug, Deserialize)]
pub struct Credential {
    pub id: u64,
    pub name: String,
    pub credential_type: Option<u64>,
    #[serde(default, deserialize_with = "or_default")]
    pub vault_id: String,
    #[serde(default, deserialize_with = "or_default")]
    pub passwords_needed: Vec<String>,
    /// As `ssh` or `scm`. None for a custom type. A launch form has none of these three.
    pub kind: Option<String>,
    cloud: Option<bool>,
    kubernetes: Option<bool>,
}

impl From<&Object> for Credential {
    fn from(row: &Object) -> Self {
        let input = |name: &str| row.raw.get("inputs")?.get(name)?.as_str();
        let vault_id = input("vault_id").unwrap_or_default().to_owned();
        let vault_password = match vault_id.as_str() {
            "" => "vault_password".to_owned(),
            id => format!("vault_password.{id}"),
        };
        let asked = [
            ("password", "ssh_password".to_owned()),
            ("become_password", "become_password".to_owned()),
            ("vault_password", vault_password),
        ];
        let asked = asked.into_iter().filter(|(name, _)| input(name) == Some("ASK"));
        Self {
            id: row.id,
            name: row.name.clone(),
            credential_type: row.id_of("credential_type"),
            vault_id,
            passwords_needed: asked.map(|(_, password)| password).collect(),
            kind: row.text("kind").map(str::to_owned),
            cloud: row.flag("cloud"),
            kubernetes: row.flag("kubernetes"),
        }
    }
}

impl Credential {
    /// A job holds one credential of each type, and of each vault id.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.id != other.id
            && self.credential_type.is_some()
            && self.credential_type == other.credential_type
            && self.vault_id == other.vault_id
    }

    /// Whether it is of a type that can ask for a password at launch.
    pub fn may_ask(&self) -> bool {
        matches!(self.kind.as_deref(), Some("ssh" | "vault"))
    }

    /// Whether its type is known to be one that no job takes.
    pub fn is_unfit(&self) -> bool {
        self.kind.as_deref().is_some_and(|kind| !matches!(kind, "ssh" | "vault" | "net"))
            && self.cloud == Some(false)
            && self.kubernetes == Some(false)
    }
}

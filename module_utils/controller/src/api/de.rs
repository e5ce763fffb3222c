use serde::{Deserialize, Deserializer};

/// Reads null as the type's default: the API is loose about which of the two it sends.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

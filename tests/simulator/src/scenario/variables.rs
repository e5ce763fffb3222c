//! Variables and artifacts in a scenario.

use serde::Deserialize;

use super::catalog::Vars;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Variables(pub Vars);

//! Where a controller keeps its API, its tokens and its websocket.

use super::links::Ui;

pub(super) const PLAIN_ROOT: &str = "/api/";
pub(super) const GATEWAY_ROOT: &str = "/api/controller/";

/// Paths here follow the host's own prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Api {
    pub base: String,
    pub is_gateway: bool,
    pub ui: Ui,
}

impl Api {
    /// `root` is what precedes `v2/`.
    pub fn under(root: &str) -> Self {
        let root = format!("/{}/", root.trim_matches('/'));
        let is_gateway = root == GATEWAY_ROOT;
        let ui = if is_gateway { Ui::Gateway } else { Ui::Classic };
        Self { base: format!("{root}v2/"), is_gateway, ui }
    }

    /// Where tokens may be made, best first. AAP 2.7 makes them at the gateway only.
    pub fn token_lists(&self) -> Vec<String> {
        let gateway = self.is_gateway.then(|| "/api/gateway/v1/tokens/".to_owned());
        gateway.into_iter().chain([format!("{}tokens/", self.base)]).collect()
    }

    pub fn websocket(&self) -> String {
        if self.base == "/api/v2/" {
            "/websocket/".to_owned()
        } else {
            format!("{}websocket/", self.base)
        }
    }
}

//! Finding the API: AWX and AAP 2.4 keep it at `/api/v2/`, the gateway of AAP 2.5+ elsewhere.

use bide_transport::{Method, Response};
use serde::Deserialize;

use super::links::Ui;
use super::paths::{Api, GATEWAY_ROOT, PLAIN_ROOT};
use super::retry::{Access, AttemptError, parse_json};
use super::session::Client;
use crate::error::Error;

#[derive(Deserialize)]
struct Root {
    current_version: Option<String>,
    apis: Option<Services>,
    /// AWX dropped its classic web interface, and then this link, in the autumn of 2024.
    oauth2: Option<String>,
}

#[derive(Deserialize)]
struct Services {
    controller: Option<String>,
}

impl Root {
    fn api(&self) -> Option<Api> {
        match self.apis.as_ref().and_then(|services| services.controller.as_deref()) {
            Some(link) => {
                Some(Api { is_gateway: true, ui: Ui::Gateway, ..Api::under(api_path(link)?) })
            }
            None => {
                let path = api_path(self.current_version.as_deref()?)?;
                let api = Api::under(path.trim_end_matches('/').strip_suffix("v2")?);
                let has_new_ui = self.oauth2.is_none() && !api.is_gateway;
                Some(Api { ui: if has_new_ui { Ui::New } else { api.ui }, ..api })
            }
        }
    }
}

/// A link from its last `/api/` on. The server may or may not know the prefix that we reach it under.
fn api_path(link: &str) -> Option<&str> {
    let path = link.get(link.rfind(PLAIN_ROOT)?..)?;
    path.chars().all(|c| c.is_ascii_alphanumeric() || "/_-".contains(c)).then_some(path)
}

#[derive(Deserialize)]
struct Ping {
    #[serde(rename = "version")]
    _version: String,
}

impl Client<'_> {
    pub(super) fn api(&self) -> Result<&Api, Error> {
        if let Some(api) = self.session.api.get() {
            return Ok(api);
        }
        let api = match &self.session.settings.api_prefix {
            Some(prefix) => Api::under(prefix),
            None => {
                let api = self.retry(PLAIN_ROOT, Access::AsGiven, || self.discover())?;
                self.note_good_answer(Access::AsGiven);
                api
            }
        };
        Ok(self.session.api.get_or_init(|| api))
    }

    fn discover(&self) -> Result<Api, AttemptError> {
        let root =
            self.probe(PLAIN_ROOT)?.and_then(|response| parse_json::<Root>(&response.body).ok());
        if let Some(api) = root.and_then(|root| root.api()) {
            return Ok(api);
        }
        // Some proxies pass on nothing but the versioned paths.
        for api in [PLAIN_ROOT, GATEWAY_ROOT].map(Api::under) {
            let ping = self.probe(&format!("{}ping/", api.base))?;
            if ping.is_some_and(|response| parse_json::<Ping>(&response.body).is_ok()) {
                return Ok(api);
            }
        }
        Err(AttemptError::transient(format!(
            "there is no AWX or AAP API at {}. The host must be the address of the web interface, without /api",
            self.session.settings.host.join(PLAIN_ROOT)
        )))
    }

    /// None if the server is there, and does not offer this path.
    fn probe(&self, path: &str) -> Result<Option<Response>, AttemptError> {
        match self.attempt(&self.request_at(Method::Get, path), Access::AsGiven) {
            Ok(response) => Ok(Some(response)),
            Err(
                AttemptError::UnknownPath(_)
                | AttemptError::Blocked { .. }
                | AttemptError::Unauthorized
                | AttemptError::Final(Error::NotFound { .. } | Error::Refused(_)),
            ) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {

    use serde_json::{Value, json};

    use super::*;

    fn base(root: Value) -> Option<(String, bool)> {
        serde_json::from_value::<Root>(root).unwrap().api().map(|api| (api.base, api.is_gateway))
    }

    #[test]
    fn finds_the_base_on_every_product() {
        assert_eq!(base(json!({"current_version": "/api/v2/"})), Some(("/api/v2/".into(), false)));
        assert_eq!(
            base(json!({"current_version": "/awx/api/v2/"})),
            Some(("/api/v2/".into(), false))
        );
        let gateway =
            json!({"apis": {"gateway": "/api/gateway/", "controller": "/api/controller/"}});
        assert_eq!(base(gateway), Some(("/api/controller/v2/".into(), true)));
    }

    #[test]
    fn links_follow_the_web_interface_that_the_server_has() {
        let link = |root| {
            let ui = serde_json::from_value::<Root>(root).unwrap().api().unwrap().ui;
            let site = bide_transport::BaseUrl::parse("awx.test").unwrap();
            crate::client::links::Links::new(&site, ui).ui_url(crate::api::RunRef::workflow(7))
        };
        let classic = json!({"current_version": "/api/v2/", "oauth2": "/api/o/"});
        assert_eq!(link(classic), "https://awx.test/#/jobs/workflow/7/output");
        let newer = json!({"current_version": "/api/v2/"});
        assert_eq!(link(newer), "https://awx.test/jobs/workflow/7/output");
    }

    #[test]
    fn a_link_cannot_lead_off_the_host_or_out_of_the_api() {
        assert_eq!(
            base(json!({"current_version": "https://other.invalid/api/v2/"})),
            Some(("/api/v2/".into(), false))
        );
        assert_eq!(base(json!({"current_version": "/api/../../v2/"})), None);
        assert_eq!(base(json!({"apis": {"eda": "/api/eda/"}})), None);
    }
}

//! From options, environment and config files, in that order, to the settings of a client.

mod login;

use std::path::PathBuf;
use std::time::Duration;

use bide_controller::config_file::{self, Config};
use bide_controller::{Credentials, Settings};
use bide_polling::Backoff;
use bide_protocol::type_name;
use bide_transport::{BaseUrl, TlsSettings};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use self::login::Source;
use super::{Failure, Task};
use crate::options::seconds;

const API_PREFIX_VARIABLE: &str = "CONTROLLER_OPTIONAL_API_URLPATTERN_PREFIX";
/// The options that a config file can set too.
const IN_CONFIG_FILES: [&str; 6] = [
    "controller_host",
    "controller_username",
    "controller_password",
    "controller_oauthtoken",
    "validate_certs",
    "request_timeout",
];

#[derive(Deserialize)]
struct Given {
    controller_host: Option<String>,
    controller_username: Option<String>,
    controller_password: Option<String>,
    controller_oauthtoken: Option<Value>,
    controller_config_file: Option<String>,
    validate_certs: Option<bool>,
    ca_path: Option<String>,
    client_cert: Option<String>,
    client_key: Option<String>,
    request_timeout: Option<f64>,
    retry_timeout: f64,
    max_retries: Option<u32>,
    retry_backoff_factor: Option<f64>,
    ui_base_url: Option<String>,
}

pub fn resolve(task: &Task<'_>) -> Result<(Settings, TlsSettings), Failure> {
    let given: Given = task.params.get()?;
    let config = read_config(task, filled(&given.controller_config_file))?;
    let mut sources = vec![
        source(&given, "the task's options", |name| task.params.given(name))?,
        source(&given, "the environment", |name| task.params.from_environment(name))?,
    ];
    sources.extend(config.logins.iter().map(Source::of_file));
    let host = sources.iter().find_map(|source| source.host.as_deref()).ok_or_else(|| {
        Failure::invalid("No controller is set. Set controller_host, or CONTROLLER_HOST, or `host` in a tower_cli.cfg.")
    })?;
    let host = parse_url(task, "controller_host", host)?;
    let (credentials, warnings) = login::choose(sources, &host).map_err(Failure::invalid)?;
    warnings.iter().for_each(|warning| task.warn(warning));
    if let Credentials::Token(secret) | Credentials::Password { password: secret, .. } =
        &credentials
    {
        task.host.secrets.add(secret.expose_secret());
    }

    let mut settings = Settings::new(host, credentials);
    settings.ui =
        filled(&given.ui_base_url).map(|url| parse_url(task, "ui_base_url", url)).transpose()?;
    settings.api_prefix =
        (task.host.env)(API_PREFIX_VARIABLE).filter(|prefix| !prefix.trim_matches('/').is_empty());
    settings.retry_timeout = seconds(given.retry_timeout);
    settings.max_retries = given.max_retries;
    if let Some(timeout) = given.request_timeout.or(config.request_timeout) {
        settings.request_timeout = seconds(timeout);
    }
    if settings.request_timeout.is_zero() {
        return Err(Failure::invalid("request_timeout must be more than 0."));
    }
    // These two come from ansible.controller, where five retries last about half a minute.
    if given.max_retries.is_some() || given.retry_backoff_factor.is_some() {
        let growth = given.retry_backoff_factor.unwrap_or(settings.backoff.growth);
        settings.backoff =
            Backoff { first: Duration::from_secs(1), growth, longest: Duration::from_secs(60) };
    }

    let path = |given| filled(given).map(PathBuf::from);
    let tls = TlsSettings {
        validate_certs: given.validate_certs.or(config.verify_ssl).unwrap_or(true),
        ca_path: path(&given.ca_path),
        client_cert: path(&given.client_cert),
        client_key: path(&given.client_key),
    };
    Ok((settings, tls))
}

/// A job's controller credential sets the fields that it lacks to "".
fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn parse_url(task: &Task<'_>, option: &str, text: &str) -> Result<BaseUrl, Failure> {
    let url =
        BaseUrl::parse(text).map_err(|fault| Failure::invalid(format!("{option}: {fault}")))?;
    if let Some((_, password)) = url.credentials() {
        task.host.secrets.add(password.expose_secret());
    }
    Ok(url)
}

fn read_config(task: &Task<'_>, named: Option<&str>) -> Result<Config, Failure> {
    let config = match named {
        Some(path) => config_file::read(path.as_ref()),
        None => config_file::search(task.host.config_search),
    };
    let config = config.map_err(|error| Failure::invalid(error.to_string()))?;
    config.warnings.iter().for_each(|warning| task.warn(warning));
    let is_set = |name: &&str| task.params.given(name) || task.params.from_environment(name);
    let overriding: Vec<&str> = IN_CONFIG_FILES.into_iter().filter(is_set).collect();
    if named.is_some() && !overriding.is_empty() {
        task.warn(format!(
            "{} and controller_config_file are both set. Options and their environment variables win over the file.",
            overriding.join(", ")
        ));
    }
    Ok(config)
}

/// The options for which `holds` is true.
fn source(given: &Given, name: &str, holds: impl Fn(&str) -> bool) -> Result<Source, Failure> {
    let text = |option, value| filled(value).filter(|_| holds(option)).map(str::to_owned);
    Ok(Source {
        name: name.to_owned(),
        host: text("controller_host", &given.controller_host),
        username: text("controller_username", &given.controller_username),
        password: text("controller_password", &given.controller_password).map(SecretString::from),
        token: token(
            given.controller_oauthtoken.as_ref().filter(|_| holds("controller_oauthtoken")),
        )?,
    })
}

/// Playbooks match the two messages that are awx.awx's whole.
fn token(given: Option<&Value>) -> Result<Option<SecretString>, Failure> {
    let text = match given {
        None => "",
        Some(Value::String(text)) => text,
        Some(Value::Array(items)) if items.is_empty() => "",
        Some(Value::Object(map)) if map.is_empty() => "",
        Some(Value::Object(map)) => {
            let entry = map.get("token").ok_or_else(|| {
                Failure::invalid("The provided dict in controller_oauthtoken did not properly contain the token entry")
            })?;
            entry.as_str().ok_or_else(|| {
                Failure::invalid("The `token` in controller_oauthtoken must be a string.")
            })?
        }
        Some(other) => {
            return Err(Failure::invalid(format!(
                "The provided controller_oauthtoken type was not valid ({}). Valid options are str or dict.",
                type_name(other)
            )));
        }
    };
    // A token read from a file brings its line ending along.
    Ok(Some(text.trim()).filter(|text| !text.is_empty()).map(SecretString::from))
}

//! How to reach the controller and log in: every name that awx.awx and ansible.controller have shipped.

use bide_protocol::{Group, Kind, Opt};

pub static CONNECTION: Group = Group {
    name: "connection",
    options: &[
        Opt::new(
            "controller_host",
            Kind::Str,
            "The address of the controller or of the AAP gateway, with any path prefix. Without a scheme, HTTPS is used. \
             It must be set here, in the environment or in a config file.",
        )
        .aliases(&["tower_host", "aap_hostname"])
        .env(&["CONTROLLER_HOST", "TOWER_HOST", "AAP_HOSTNAME"]),
        Opt::new("controller_username", Kind::Str, "The user to log in as.")
            .aliases(&["tower_username", "aap_username"])
            .env(&["CONTROLLER_USERNAME", "TOWER_USERNAME", "AAP_USERNAME"]),
        Opt::new(
            "controller_password",
            Kind::Str,
            "That user's password. Where the server allows it, the task trades it for a token and deletes the token at its end.",
        )
        .aliases(&["tower_password", "aap_password"])
        .env(&["CONTROLLER_PASSWORD", "TOWER_PASSWORD", "AAP_PASSWORD"])
        .secret(),
        Opt::new(
            "controller_oauthtoken",
            Kind::Raw,
            "An access token, as a string or as a mapping with the key C(token). It wins over a password from the same place \
             or a weaker one: options are the strongest, then the environment, then config files.",
        )
        .aliases(&["tower_oauthtoken", "aap_token", "oauth_token"])
        .env(&["CONTROLLER_OAUTH_TOKEN", "TOWER_OAUTH_TOKEN", "AAP_TOKEN"])
        .secret(),
        Opt::new("controller_config_file", Kind::Path, "A C(tower_cli.cfg) to read instead of searching for one.")
            .aliases(&["tower_config_file"]),
        Opt::new("validate_certs", Kind::Bool, "Whether to check the server's certificate. It is checked unless this is false.")
            .aliases(&["tower_verify_ssl", "aap_validate_certs"])
            .env(&["CONTROLLER_VERIFY_SSL", "TOWER_VERIFY_SSL", "AAP_VALIDATE_CERTS"]),
        Opt::new("ca_path", Kind::Path, "A PEM file, or a directory of them, to trust beside the system's certificates.")
            .aliases(&["aap_ca_bundle"]),
        Opt::new("client_cert", Kind::Path, "A PEM certificate chain to show to the server. It may hold the key too."),
        Opt::new("client_key", Kind::Path, "The PEM key of O(client_cert)."),
        Opt::new("request_timeout", Kind::Float, "Seconds that one request may take; 10 if unset.")
            .aliases(&["aap_request_timeout"])
            .env(&["CONTROLLER_REQUEST_TIMEOUT", "AAP_REQUEST_TIMEOUT"])
            .not_negative(),
        Opt::new(
            "retry_timeout",
            Kind::Float,
            "Seconds to keep trying without a good answer before the task fails as V(unreachable). Until the controller \
             has answered once, 30 at most. With 0, nothing is tried twice.",
        )
        .default(bide_protocol::Literal::Int(300))
        .not_negative(),
        Opt::new("max_retries", Kind::Int, "Also give up after this many retries of one request.")
            .aliases(&["aap_max_retries"])
            .env(&["AAP_MAX_RETRIES"])
            .not_negative(),
        Opt::new(
            "retry_backoff_factor",
            Kind::Float,
            "How much each pause between retries grows; 2 if unset. With this or O(max_retries), pauses run from 1 to 60 \
             seconds, and otherwise from 0.25 to 5.",
        )
        .aliases(&["aap_retry_backoff_factor"])
        .env(&["AAP_RETRY_BACKOFF_FACTOR"])
        .not_negative(),
        Opt::new("ui_base_url", Kind::Str, "Where people open the controller, for links, if not at O(controller_host)."),
    ],
};

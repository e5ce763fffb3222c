//! What the `commit_status` module and the `commit_status` option of waiting modules both take.

use std::path::PathBuf;
use std::sync::Arc;

use bide_forge::{Commit, CommitSettings, Forge};
use bide_protocol::{Group, Kind, Literal, Opt};
use bide_transport::{Network, TlsSettings};
use secrecy::ExposeSecret;
use serde::Deserialize;

use crate::runtime::{Environment, Failure};

/// A table of the options that name a commit, and these after them.
macro_rules! commit_and {
    ($($more:expr),* $(,)?) => {
        &[
            Opt::new("forge", Kind::Str, "The kind of server. V(gitea) serves for Forgejo too.")
                .choices(&[Literal::Str("github"), Literal::Str("gitlab"), Literal::Str("gitea")])
                .required(),
            Opt::new(
                "api_url",
                Kind::Str,
                "The address of the site or of its API. Gitea needs it. For GitHub the default is \
                 E(GITHUB_API_URL) or else github.com, and for GitLab E(CI_API_V4_URL) or else gitlab.com.",
            ),
            Opt::new(
                "token",
                Kind::Str,
                "A token that may write commit statuses. The default is E(GH_TOKEN) or E(GITHUB_TOKEN) for \
                 GitHub, E(GITLAB_TOKEN) or E(GITLAB_ACCESS_TOKEN) for GitLab, and E(GITEA_TOKEN) or \
                 E(FORGEJO_TOKEN) for Gitea.",
            )
            .secret(),
            Opt::new("repository", Kind::Str, "As in V(acme/shop). On GitLab, the project's whole path or its id.")
                .required(),
            Opt::new("sha", Kind::Str, "The commit's full id.").required(),
            Opt::new("ref", Kind::Str, "On GitLab, the branch or tag whose pipeline gets the status."),
            Opt::new("pipeline_id", Kind::Int, "On GitLab, the pipeline that gets the status.").not_negative(),
            Opt::new("validate_certs", Kind::Bool, "Whether to check the forge's certificate.")
                .default(Literal::Bool(true)),
            Opt::new("ca_path", Kind::Path, "A PEM file, or a directory of them, to trust for the forge beside the system's certificates."),
            Opt::new("client_cert", Kind::Path, "A PEM certificate chain to show to the forge. It may hold the key too."),
            Opt::new("client_key", Kind::Path, "The PEM key of that certificate."),
            $($more),*
        ]
    };
}

pub static COMMIT: Group = Group { name: "commit", options: commit_and![] };

/// The keys of the `commit_status` option.
pub const KEYS: &[Opt] = commit_and![
    Opt::new(
        "context",
        Kind::Str,
        "The status's name. The default is C(awx/) and the name of the run, or of the node that is waited for.",
    ),
    Opt::new("description", Kind::Str, "Text to show instead of the run's phase or result."),
    Opt::new("target_url", Kind::Str, "A link to show instead of the run's page."),
    Opt::new(
        "per_node",
        Kind::Bool,
        "Also give each workflow node that runs a status, named C(CONTEXT/PATH)."
    )
    .default(Literal::Bool(false)),
    Opt::new(
        "details",
        Kind::Bool,
        "Whether descriptions may name hosts and users, and quote messages."
    )
    .default(Literal::Bool(true)),
];

/// The context where nothing gives a better one, and the start of those that we make up.
pub const DEFAULT_CONTEXT: &str = "awx";

#[derive(Deserialize)]
pub(crate) struct Given {
    forge: Forge,
    api_url: Option<String>,
    token: Option<String>,
    repository: String,
    sha: String,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    pipeline_id: Option<u64>,
    validate_certs: bool,
    ca_path: Option<PathBuf>,
    client_cert: Option<PathBuf>,
    client_key: Option<PathBuf>,
    context: Option<String>,
    description: Option<String>,
    target_url: Option<String>,
}

/// What the user wants a status to say. Empty text counts as unset.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    pub context: Option<String>,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

impl Given {
    /// Checks the options. Sends nothing.
    pub fn resolve(
        self,
        host: &Environment<'_>,
    ) -> Result<(Commit, Texts, Arc<dyn Network>), Failure> {
        let filled =
            |text: Option<String>| Some(text?.trim().to_owned()).filter(|text| !text.is_empty());
        let texts = Texts {
            context: filled(self.context),
            description: filled(self.description),
            target_url: filled(self.target_url),
        };
        if texts.target_url.as_deref().is_some_and(|url| !is_web_link(url)) {
            return Err(Failure::invalid(
                "target_url must start with https:// or http://, and hold no spaces.",
            ));
        }
        let settings = CommitSettings {
            forge: self.forge,
            api_url: self.api_url,
            token: self.token.map(Into::into),
            repository: self.repository,
            sha: self.sha,
            git_ref: self.git_ref,
            pipeline_id: self.pipeline_id,
        };
        let commit = Commit::new(settings, host.env).map_err(Failure::invalid)?;
        host.secrets.add(commit.token.expose_secret());

        let path = |path: Option<PathBuf>| path.filter(|path| !path.as_os_str().is_empty());
        let tls = TlsSettings {
            validate_certs: self.validate_certs,
            ca_path: path(self.ca_path),
            client_cert: path(self.client_cert),
            client_key: path(self.client_key),
        };
        let network = (host.connect)(&tls).map_err(|fault| Failure::invalid(fault.message))?;
        Ok((commit, texts, network))
    }
}

fn is_web_link(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    rest.is_some_and(|rest| {
        !rest.is_empty() && !rest.contains(|c: char| c.is_whitespace() || c.is_control())
    })
}

use serde::Deserialize;

use super::de::or_default;

#[derive(Clone, Debug, Deserialize)]
pub struct Project {
    pub id: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    /// Empty for a manual project.
    pub scm_type: Option<String>,
    pub scm_url: Option<String>,
    pub scm_branch: Option<String>,
    pub scm_revision: Option<String>,
    /// When its last update ended.
    pub last_job_run: Option<String>,
    /// That of its last update, or a word of its own, such as `never updated`.
    pub status: Option<String>,
    pub scm_update_on_launch: Option<bool>,
}

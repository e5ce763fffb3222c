//! The values that a launch can give.

use bide_controller::api::{Prompt, without_blanks};
use bide_json::Dict;
use bide_plan::Given;
use bide_protocol::choices;
use serde::{Deserialize, Serialize};
use serde_json::Value;

choices! {
    pub enum JobType { Run = "run", Check = "check" }
}

/// Launch values under the API's names, with objects as ids.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Values {
    pub job_type: Option<JobType>,
    pub inventory: Option<u64>,
    pub limit: Option<String>,
    pub scm_branch: Option<String>,
    pub job_tags: Option<String>,
    pub skip_tags: Option<String>,
    pub verbosity: Option<i64>,
    pub diff_mode: Option<bool>,
    pub forks: Option<u64>,
    pub job_slice_count: Option<u64>,
    pub timeout: Option<i64>,
    pub execution_environment: Option<u64>,
    pub credentials: Vec<u64>,
    pub labels: Vec<u64>,
    pub instance_groups: Vec<u64>,
    #[serde(skip)]
    pub extra_vars: Dict,
}

impl Values {
    pub(super) fn given(&self) -> Given {
        Given { values: self.filled(), variables: self.extra_vars.clone() }
    }

    /// The values that were given, variables aside.
    pub(super) fn filled(&self) -> Vec<(Prompt, Value)> {
        let mut all = without_blanks(self);
        Prompt::ALL.iter().filter_map(|prompt| Some((*prompt, all.remove(prompt.field)?))).collect()
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn every_value_has_a_prompt() {
        let all = serde_json::to_value(Values::default()).unwrap();
        let fields: Vec<_> = all.as_object().unwrap().keys().collect();
        assert_eq!(fields, Prompt::ALL.map(|prompt| prompt.field));
    }

    #[test]
    fn zero_and_false_are_values_and_blank_text_is_none() {
        let values = Values {
            limit: Some(" \n".into()),
            job_tags: Some(String::new()),
            scm_branch: Some("main\n".into()),
            verbosity: Some(0),
            diff_mode: Some(false),
            ..Values::default()
        };
        let expected =
            serde_json::json!({"scm_branch": "main", "verbosity": 0, "diff_mode": false});
        assert_eq!(Value::Object(without_blanks(&values)), expected);
    }
}

//! Reading what starting a run needs.

use super::session::Client;
use super::visible::Visible;
use crate::api::{
    LaunchConfig, LaunchForm, Object, RunRef, SavedPrompts, Start, StartNeeds, TemplateKind,
};
use crate::error::Error;

impl Client<'_> {
    pub fn start_needs(&self, start: Start) -> Result<StartNeeds, Error> {
        self.get(&start.endpoint())
    }

    /// None if the controller does not show them.
    pub fn saved_prompts(&self, job: RunRef) -> Result<Option<SavedPrompts>, Error> {
        let answer = self.get(&job.below("create_schedule")).unless_refused()?;
        Ok(answer.as_ref().and_then(SavedPrompts::of_job))
    }

    pub fn launch_config(
        &self,
        kind: TemplateKind,
        template: &Object,
    ) -> Result<LaunchConfig, Error> {
        let mut form: LaunchForm = self.get(&kind.below(template.id, "launch"))?;
        form.fill_from(template);
        let mut questions = None;
        if form.survey_enabled == Some(true) {
            questions = self.survey(kind, template.id)?.questions();
            form.survey_enabled = questions.as_ref().map(|_| true);
        }
        Ok(LaunchConfig::new(form, questions.unwrap_or_default()))
    }
}

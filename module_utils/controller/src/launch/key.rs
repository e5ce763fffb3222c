//! Idempotency keys: marking a run with one, and finding the run that has it.

use serde_json::{Map, Value, json};

use super::expected::Expected;
use super::form::Form;
use super::values::Prompt;
use super::{LaunchError, TemplateKind, variables};
use crate::api::{Endpoint, Named, Page, Run};
use crate::lookup::Object;
use crate::{Client, Error, RunView, Written};

pub(super) const VARIABLE: &str = "bide_idempotency_key";
const LABEL_PREFIX: &str = "bide_idempotency_key:";
const LONGEST_KEY: usize = 255;
/// How many runs are read in search of the variable, which the controller cannot filter on.
const MOST_SEARCHED: usize = 2000;
/// Runs are slow to list, and a page has to arrive within one request's time.
const PAGE_SIZE: usize = 100;
const LABEL_TRIES: usize = 3;

pub(super) struct Key {
    text: String,
    label: String,
    kind: TemplateKind,
    template: u64,
    organization: Option<u64>,
    takes_labels: bool,
    takes_variable: bool,
    /// The survey asks for the variable, so it is sent even beside a label.
    is_asked_for: bool,
}

impl Key {
    /// Refuses a key that the controller would not store as it is.
    pub fn validate(text: &str, given: &Map<String, Value>) -> Result<(), LaunchError> {
        let fault = if text.is_empty() {
            "is empty. Leave the option out to launch without a key".to_owned()
        } else if text.trim() != text || text.chars().any(char::is_control) {
            "starts or ends with a space, or holds a control character".to_owned()
        } else if text.chars().count() > LONGEST_KEY {
            format!("is longer than {LONGEST_KEY} characters")
        } else if given.get(VARIABLE).is_some_and(|other| other != text) {
            format!("differs from {VARIABLE} in extra_vars. Give the option alone")
        } else {
            return Ok(());
        };
        Err(LaunchError::Invalid(format!("idempotency_key {fault}.")))
    }

    pub fn new(text: &str, kind: TemplateKind, template: &Object, form: &Form) -> Self {
        let question = form.question(VARIABLE);
        // The answer to a password question cannot be read back.
        let is_asked_for = question.is_some_and(|question| !question.is_secret());
        Self {
            text: text.to_owned(),
            label: format!("{LABEL_PREFIX}{text}"),
            kind,
            template: template.id,
            organization: template.organization().map(|owner| owner.id),
            takes_labels: form.asks(Prompt::LABELS),
            takes_variable: is_asked_for || question.is_none() && form.asks(Prompt::VARIABLES),
            is_asked_for,
        }
    }

    /// The names of the label and the variable that may hold the key.
    pub fn marks(&self) -> [&str; 2] {
        [&self.label, VARIABLE]
    }

    /// The run that this launch repeats, among those with an id above `after`. The prompts and the
    /// user may have changed since, so both homes are searched.
    pub fn earlier_run(
        &self,
        client: &Client,
        expected: &Expected,
        after: u64,
    ) -> Result<Option<Run>, LaunchError> {
        let mut runs = self.labelled(client, after)?;
        if runs.is_empty() {
            runs = self.holding_variable(client, after)?;
        }
        runs.sort_by_key(|run| run.id);
        let mut runs = runs.into_iter();
        let Some(run) = runs.next() else {
            let has_home = self.takes_labels || self.takes_variable;
            return if has_home { Ok(None) } else { Err(self.homeless("labels nor variables")) };
        };
        let comparison = expected.compare(&run.raw, &self.marks());
        if !comparison.different.is_empty() {
            let run = Box::new(RunView::new(&run, &client.links()));
            return Err(LaunchError::KeyTaken { run, fields: comparison.different });
        }
        let (first, twins) = (run.reference(), runs.map(|twin| twin.reference().to_string()));
        let twins = twins.collect::<Vec<_>>().join(", ");
        if !twins.is_empty() {
            client.warn(format!(
                "The idempotency key is also on {twins}. Attached to the oldest, {first}."
            ));
        }
        if !comparison.unreadable.is_empty() {
            client.warn(format!(
                "Attached to {first} by its idempotency key, without comparing what cannot be read back: {}.",
                comparison.unreadable.join(", ")
            ));
        }
        Ok(Some(run))
    }

    /// Those of `runs`, the rows of `list`, that have the key.
    pub fn bearers(
        &self,
        client: &Client,
        list: Endpoint,
        mut runs: Vec<Run>,
    ) -> Result<Vec<Run>, Error> {
        // A run shows only its first labels, so the controller is asked.
        let labelled: Vec<Run> = if self.takes_labels && !runs.is_empty() {
            client.list(list.with("labels__name", &self.label), MOST_SEARCHED)?
        } else {
            Vec::new()
        };
        runs.retain(|run| self.is_in(run) || labelled.iter().any(|other| other.id == run.id));
        Ok(runs)
    }

    /// Puts the key into a launch request.
    pub fn put_into(
        &self,
        client: &Client,
        body: &mut Map<String, Value>,
    ) -> Result<(), LaunchError> {
        let label = if self.takes_labels { self.make_label(client)? } else { None };
        if label.is_none() && !self.takes_variable {
            return Err(self.homeless("variables nor, from this user, a new label"));
        }
        if let Some(id) = label
            && let Value::Array(labels) = body.entry(Prompt::LABELS.field).or_insert(json!([]))
        {
            labels.push(id.into());
        }
        if (label.is_none() || self.is_asked_for)
            && let Value::Object(all) = body.entry(Prompt::VARIABLES.field).or_insert(json!({}))
        {
            all.insert(VARIABLE.to_owned(), self.text.clone().into());
        }
        Ok(())
    }

    fn homeless(&self, what: &str) -> LaunchError {
        let resource = self.kind.resource();
        let error = format!(
            "The field idempotency_key has nowhere to live: the {resource} takes neither {what}. \
             Let it prompt for variables, or add the survey question {VARIABLE}"
        );
        LaunchError::NotAccepted { resource, errors: vec![error] }
    }

    fn is_in(&self, run: &Run) -> bool {
        let all = run.raw.get(Prompt::VARIABLES.field).and_then(variables::parse);
        all.is_some_and(|all| all.get(VARIABLE).is_some_and(|key| *key == self.text))
    }

    /// Nodes, slices and relaunches inherit the key, and have other launch types.
    fn manual(list: Endpoint, after: u64) -> Endpoint {
        list.with("launch_type", "manual").with("id__gt", after)
    }

    fn labelled(&self, client: &Client, after: u64) -> Result<Vec<Run>, Error> {
        let list =
            Self::manual(self.kind.runs(self.template), after).with("labels__name", &self.label);
        Ok(client.list_start(list.with("order_by", "id"), PAGE_SIZE)?.rows)
    }

    /// Reads from the newest run back, to the first page that has the key.
    fn holding_variable(&self, client: &Client, after: u64) -> Result<Vec<Run>, LaunchError> {
        let (mut found, mut is_cut_short) = (Vec::new(), false);
        for list in self.kind.runs_by_kind(self.template) {
            let list =
                Self::manual(list, after).with("not__labels__name__startswith", LABEL_PREFIX);
            let list = list.with("order_by", "-id").with("page_size", PAGE_SIZE);
            // Paged by id: a run deleted meanwhile would shift numbered pages past one that is unread.
            let mut next = Some(list.clone());
            for _ in 0..MOST_SEARCHED / PAGE_SIZE {
                let Some(endpoint) = next.take() else { break };
                let page: Page<Run> = client.get(&endpoint)?;
                let oldest = page.results.iter().map(|run| run.id).min();
                found.extend(page.results.into_iter().filter(|run| self.is_in(run)));
                let has_more = page.next.is_some() && found.is_empty();
                next = oldest.filter(|_| has_more).map(|id| list.clone().with("id__lt", id));
            }
            is_cut_short |= next.is_some();
        }
        if found.is_empty() && is_cut_short {
            let reason = format!(
                "Nothing was launched: the idempotency key is not among the newest {MOST_SEARCHED} manual \
                 runs of this {}, and older ones are not searched. Delete old runs with the controller's \
                 cleanup job, or launch without a key.",
                self.kind.resource()
            );
            return Err(LaunchError::Unknown { reason, candidates: Vec::new(), was_sent: false });
        }
        Ok(found)
    }

    /// None if this user may not make one.
    fn make_label(&self, client: &Client) -> Result<Option<u64>, Error> {
        if let Some(own) = self.organization
            && let Some(label) = self.make_label_in(client, own)?
        {
            return Ok(Some(label));
        }
        // A label needs an organization that the user belongs to, and any will do.
        let first = Endpoint::new("organizations").with("order_by", "id");
        match client.list_start::<Named>(first, 1)?.rows.first() {
            Some(other) if Some(other.id) != self.organization => {
                self.make_label_in(client, other.id)
            }
            _ => Ok(None),
        }
    }

    /// Names are unique within an organization, so asking again cannot make a second label.
    fn make_label_in(&self, client: &Client, organization: u64) -> Result<Option<u64>, Error> {
        let labels = Endpoint::new("labels");
        let mut cause = String::new();
        for _ in 0..LABEL_TRIES {
            let body = json!({"name": self.label, "organization": organization});
            let doubt = match client.post(&labels, body) {
                Ok(Written::Done(made)) => match Object::try_from(made) {
                    Ok(label) => return Ok(Some(label.id)),
                    Err(_) => Some("the answer does not describe a label".to_owned()),
                },
                Ok(Written::InDoubt(cause)) => Some(cause),
                Err(Error::Refused(_)) => None,
                Err(error) => return Err(error),
            };
            let existing =
                client.list_start::<Object>(labels.clone().with("name", &self.label), 1)?;
            match (existing.rows.first(), doubt) {
                (None, Some(doubt)) => cause = doubt,
                (label, _) => return Ok(label.map(|label| label.id)),
            }
        }
        Err(Error::Unreachable(format!(
            "The label for the idempotency key could not be made: {cause}."
        )))
    }
}

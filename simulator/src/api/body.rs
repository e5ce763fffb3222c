//! Reads request bodies, with Django REST framework's conversions and complaints.

use serde_json::{Value, json};

use super::rows::Model;
use super::{View, bad_request};
use crate::pyyaml::read_variables;
use crate::scenario::catalog::Family;
use crate::scenario::values::{Prompt, Values};
use crate::text::{python_str, python_type};
use crate::types::{Id, Vars};
use crate::wire::{Request, Response};

/// A request's fields, and the complaints about them so far.
pub struct Body {
    pub fields: Vars,
    errors: Vars,
}

impl Body {
    pub fn new(fields: Vars) -> Self {
        Self { fields, errors: Vars::new() }
    }

    pub fn parse(request: &Request) -> Result<Self, Response> {
        if request.body.is_empty() {
            return Ok(Self::new(Vars::new()));
        }
        if !request.header("content-type").is_some_and(|it| it.starts_with("application/json")) {
            let message = "You did not use correct Content-Type in your HTTP request. If you are using \
                           our REST API, the Content-Type must be application/json";
            return Err(Response::detail(415, message));
        }
        match serde_json::from_slice(&request.body) {
            Ok(Value::Object(fields)) => Ok(Self::new(fields)),
            Ok(Value::Null) => Ok(Self::new(Vars::new())),
            Ok(_) => Err(Response::detail(400, "JSON parse error - not a JSON object")),
            Err(error) => Err(Response::detail(400, &format!("JSON parse error - {error}"))),
        }
    }

    pub fn complain(&mut self, field: &str, message: impl Into<Value>) {
        if let Value::Array(messages) = self.errors.entry(field).or_insert(json!([])) {
            messages.push(message.into());
        }
    }

    /// Refuses the request if anything was wrong with it.
    pub fn check(&mut self) -> Result<(), Response> {
        match self.errors.is_empty() {
            true => Ok(()),
            false => Err(bad_request(std::mem::take(&mut self.errors).into())),
        }
    }

    /// A field's converted value; `None` if it is absent or wrong.
    pub fn take<T>(
        &mut self,
        field: &str,
        convert: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Option<T> {
        let converted = match self.fields.get(field)? {
            Value::Null => Err("This field may not be null.".into()),
            value => convert(value),
        };
        converted.map_err(|message| self.complain(field, message)).ok()
    }

    pub fn require(&mut self, field: &str) {
        if !self.fields.contains_key(field) {
            self.complain(field, "This field is required.");
        }
    }

    /// The `id` of a POST to a list of related objects, and whether it is to be added or taken off.
    pub fn attachment(mut self) -> Result<Option<(Id, bool)>, Response> {
        let id = self.take("id", count);
        self.check()?;
        Ok(id.map(|id| (id, !self.fields.contains_key("disassociate"))))
    }

    /// The same for an object that must exist.
    pub fn existing(self, view: &View, family: Family) -> Result<(Id, bool), Response> {
        let found = self.attachment()?.filter(|(id, _)| view.object(family, *id).is_some());
        let class = Model::Named(family).class();
        found.ok_or_else(|| Response::detail(400, &format!("No {class} matches the given query.")))
    }

    pub fn values(&mut self, view: &View, prompts: &[Prompt]) -> Values {
        let mut values = Values::default();
        for &prompt in prompts {
            if prompt == Prompt::Variables {
                values.vars = self.take(prompt.field(), variables).unwrap_or_default();
            } else if let Some(value) =
                self.take(prompt.field(), |it| launch_value(view, prompt, it))
            {
                values.set(prompt, value);
            }
        }
        values
    }
}

fn launch_value(view: &View, prompt: Prompt, value: &Value) -> Result<Value, String> {
    let keys = |family| match value {
        Value::Array(items) => {
            items.iter().map(|it| key(view, family, it)).collect::<Result<Value, _>>()
        }
        _ => Err(format!("Expected a list of items but got type \"{}\".", python_type(value))),
    };
    Ok(match prompt {
        Prompt::Inventory => key(view, Family::Inventory, value)?.into(),
        Prompt::ExecutionEnvironment => key(view, Family::ExecutionEnvironment, value)?.into(),
        Prompt::Credentials => keys(Family::Credential)?,
        Prompt::Labels => keys(Family::Label)?,
        Prompt::InstanceGroups => keys(Family::InstanceGroup)?,
        Prompt::JobType => choice(value, &["run", "check"])?.into(),
        Prompt::Verbosity => {
            choice(value, &["0", "1", "2", "3", "4", "5"]).and(count(value))?.into()
        }
        Prompt::Forks | Prompt::SliceCount | Prompt::Timeout => count(value)?.into(),
        Prompt::DiffMode => flag(value)?.into(),
        _ => text(value)?.into(),
    })
}

pub fn text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(_) | Value::Number(_) => Ok(python_str(value).trim().into()),
        _ => Err("Not a valid string.".into()),
    }
}

/// The name of an object, which AAP's enhanced input validation holds to a few characters.
pub fn name(view: &View, value: &Value) -> Result<String, String> {
    let name = text(value)?;
    let is_plain = |c: char| c.is_alphanumeric() || " _.@-".contains(c);
    if view.world.catalog.controller.label_validation && !name.chars().all(is_plain) {
        return Err("Enter a valid name. Use only letters, numbers, spaces, hyphens, underscores, dots, and @.".into());
    }
    Ok(name)
}

pub fn flag(value: &Value) -> Result<bool, String> {
    match &*python_str(value).to_lowercase() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("Must be a valid boolean.".into()),
    }
}

pub fn count(value: &Value) -> Result<u64, String> {
    let number: i32 = python_str(value).parse().map_err(|_| "A valid integer is required.")?;
    number.try_into().map_err(|_| "Ensure this value is greater than or equal to 0.".into())
}

pub fn choice(value: &Value, choices: &[&str]) -> Result<String, String> {
    let given = python_str(value);
    if choices.contains(&&*given) {
        Ok(given)
    } else {
        Err(format!("\"{given}\" is not a valid choice."))
    }
}

/// The id of an object that exists.
pub fn key(view: &View, family: Family, value: &Value) -> Result<Id, String> {
    let wrong_type =
        |_| format!("Incorrect type. Expected pk value, received {}.", python_type(value));
    let id = python_str(value).parse().map_err(wrong_type)?;
    let object = view.object(family, id);
    object.map(|it| it.id).ok_or_else(|| format!("Invalid pk \"{id}\" - object does not exist."))
}

/// Variables come as an object, or as JSON or YAML in a string.
pub fn variables(value: &Value) -> Result<Vars, String> {
    match value {
        Value::String(text) => read_variables(text),
        other => read_variables(&other.to_string()),
    }
}

//! What Ansible reads: a documentation stub and an action per module, fragments, and routing.

use anyhow::{Result, ensure};
use bide_protocol::{Group, Kind, Opt, Returned, Spec};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::tree::Files;
use crate::{NOTICE, one_line, paragraphs};

const ACTIONS: &str = "collection/plugins/action";
const FRAGMENTS: &str = "collection/plugins/doc_fragments";
/// It also holds lookups that are not generated.
const LOOKUPS: &str = "collection/plugins/lookup";
const MODULES: &str = "collection/plugins/modules";
pub const DIRECTORIES: [&str; 3] = [ACTIONS, FRAGMENTS, MODULES];

const LICENSE: &str =
    "GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)";

pub fn files(specs: &[&Spec], lookups: &[&Spec], groups: &[&Group]) -> Result<Files> {
    let mut files = Files::from([("collection/meta/runtime.yml".into(), runtime(specs))]);
    for spec in specs {
        files.insert(format!("{ACTIONS}/{}.py", spec.name), action(spec));
        files.insert(format!("{MODULES}/{}.py", spec.name), module(spec)?);
    }
    for spec in lookups {
        files.insert(format!("{LOOKUPS}/{}.py", spec.name), lookup(spec)?);
    }
    for group in groups {
        files.insert(format!("{FRAGMENTS}/{}.py", fragment_name(group)), fragment(group)?);
    }
    Ok(files)
}

fn header() -> String {
    format!("# {LICENSE}\n# {NOTICE}\n\nfrom __future__ import annotations\n")
}

fn in_controller_group(spec: &Spec) -> bool {
    spec.all_options().any(|option| option.name == "controller_host")
}

fn action(spec: &Spec) -> String {
    let outsider = if in_controller_group(spec) { "" } else { "    IN_CONTROLLER_GROUP = False\n" };
    format!(
        "{}\nfrom ..plugin_utils.action import BideAction\n\n\n\
         class ActionModule(BideAction):\n    MODULE = \"{}\"\n{outsider}",
        header(),
        spec.name
    )
}

fn module(spec: &Spec) -> Result<String> {
    let attributes = json!({
        "check_mode": {"description": one_line(spec.check_mode), "support": "full"},
        "diff_mode": {"description": "Shows no differences.", "support": "none"},
        "async": {"description": "Runs under C(async), without live progress.", "support": "full"},
    });
    Ok(format!("#!/usr/bin/python\n{}", documented(spec, "module", Some(attributes))?))
}

fn lookup(spec: &Spec) -> Result<String> {
    Ok(format!(
        "{}\nfrom ..plugin_utils.lookup import BideLookup\n\n\nclass LookupModule(BideLookup):\n    MODULE = \"{}\"\n",
        documented(spec, "name", None)?,
        spec.name
    ))
}

/// The start of a plugin's file. `name_key` is where its type of plugin has its name.
fn documented(spec: &Spec, name_key: &str, attributes: Option<Value>) -> Result<String> {
    let fragments = spec.groups.iter().map(|group| format!("bide.awx.{}", fragment_name(group)));
    let documentation = without_blanks([
        (name_key, spec.name.into()),
        ("short_description", spec.summary.trim_end_matches('.').into()),
        ("description", spec.description.iter().map(|text| one_line(text)).collect()),
        // Ansible's checks want a GitHub handle, or this mark in its place.
        ("author", json!(["The bide contributors (!UNKNOWN)"])),
        ("options", options(spec.options)),
        ("extends_documentation_fragment", fragments.collect()),
        ("attributes", attributes.into()),
    ]);
    let returned = returns(spec.returns.iter().copied().flatten());
    Ok(format!(
        "{}\nDOCUMENTATION = {}\n\nEXAMPLES = {}\n\nRETURN = {}\n",
        header(),
        python_string(&to_yaml(&documentation)?)?,
        python_string(spec.examples)?,
        python_string(&to_yaml(&returned)?)?,
    ))
}

fn fragment_name(group: &Group) -> String {
    group.name.to_lowercase().replace([' ', '-'], "_")
}

fn fragment(group: &Group) -> Result<String> {
    let documentation = to_yaml(&json!({"options": options(group.options)}))?;
    let documentation = python_string(&documentation)?;
    Ok(format!("{}\n\nclass ModuleDocFragment:\n    DOCUMENTATION = {documentation}\n", header()))
}

fn to_yaml(value: &Value) -> Result<String> {
    Ok(serde_saphyr::to_string(&NativeNumbers(value))?)
}

/// serde_json's exact numbers show as a mapping to any serializer but its own.
struct NativeNumbers<'a>(&'a Value);

impl Serialize for NativeNumbers<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(number) => match number.as_i64() {
                Some(whole) => whole.serialize(to),
                None => number.as_f64().serialize(to),
            },
            Value::Array(items) => to.collect_seq(items.iter().map(Self)),
            Value::Object(map) => to.collect_map(map.iter().map(|(key, item)| (key, Self(item)))),
            other => other.serialize(to),
        }
    }
}

fn python_string(text: &str) -> Result<String> {
    ensure!(!text.contains(r#"""""#), "Three quotes in a row would end Python's string: {text}");
    Ok(format!("r\"\"\"\n{}\n\"\"\"", text.trim()))
}

fn options(table: &[Opt]) -> Value {
    let entry = |option: &Opt| {
        let (inner, elements) = element(option.kind);
        let suboptions = if let Kind::Options(table) = inner { Some(options(table)) } else { None };
        without_blanks([
            ("description", paragraphs(option).into()),
            ("type", option.kind.ansible_name().into()),
            ("elements", elements.into()),
            ("required", option.required.then_some(true).into()),
            ("default", option.default.into()),
            ("choices", option.choices.into()),
            ("aliases", option.aliases.into()),
            ("suboptions", suboptions.into()),
        ])
    };
    table.iter().map(|option| (option.name, entry(option))).collect()
}

fn returns<'a>(keys: impl Iterator<Item = &'a Returned>) -> Value {
    let entry = |key: &Returned| {
        let contains = (!key.contains.is_empty()).then(|| returns(key.contains.iter()));
        without_blanks([
            ("description", one_line(key.doc).into()),
            ("returned", key.when.into()),
            ("type", key.kind.ansible_name().into()),
            ("elements", element(key.kind).1.into()),
            ("contains", contains.into()),
        ])
    };
    keys.map(|key| (key.name, entry(key))).collect()
}

/// The kind of a list's elements and its name, or else the kind itself.
fn element(kind: Kind) -> (Kind, Option<&'static str>) {
    match kind {
        Kind::List(inner) => (*inner, Some(inner.ansible_name())),
        other => (other, None),
    }
}

fn without_blanks<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let is_blank = |name: &str, value: &Value| {
        value.is_null() || (name != "default" && value.as_array().is_some_and(Vec::is_empty))
    };
    let fields = fields.into_iter().filter(|(name, value)| !is_blank(name, value));
    Map::from_iter(fields.map(|(name, value)| (name.to_owned(), value))).into()
}

fn runtime(specs: &[&Spec]) -> String {
    let members: String = specs
        .iter()
        .filter(|spec| in_controller_group(spec))
        .map(|spec| format!("    - {}\n", spec.name))
        .collect();
    let redirects: String = specs
        .iter()
        .filter(|spec| spec.tower_alias)
        .map(|spec| format!("    tower_{0}:\n      redirect: bide.awx.{0}\n", spec.name))
        .collect();
    format!(
        r#"---
# {NOTICE}
requires_ansible: ">=2.14.0"
action_groups:
  controller:
    # One block of module_defaults then serves both collections. awx.awx need not be installed.
    - metadata:
        extend_group:
          - awx.awx.controller
{members}plugin_routing:
  # Without the action's redirect, Ansible would run the documentation stub.
  action:
{redirects}  modules:
{redirects}  lookup:
    tower_api:
      redirect: bide.awx.controller_api
"#
    )
}

//! A link in place of an id. The task then checks that it is from the configured controller.

use bide_controller::api::RunKind;
use bide_controller::{Link, Linked, split_url};
use bide_protocol::{Kind, Opt};
use serde_json::Value;

pub fn takes_run(option: &Opt) -> bool {
    matches!(option.kind, Kind::RunId | Kind::List(Kind::RunId))
}

pub fn takes(option: &Opt, link: &Link) -> bool {
    match link.to {
        Linked::Run(_) if option.links.is_empty() => takes_run(option),
        Linked::Run(RunKind::Unknown) => takes_run(option),
        to => option.links.contains(&to.collection()),
    }
}

/// Puts each link's id in its place, and adds the link to `found`. An error completes a sentence that opens with the flag.
pub fn replace(option: &Opt, value: &mut Value, found: &mut Vec<Value>) -> Result<(), String> {
    let text = match value {
        _ if option.links.is_empty() && !takes_run(option) => return Ok(()),
        Value::Array(items) => {
            return items.iter_mut().try_for_each(|item| replace(option, item, found));
        }
        Value::String(text) => text,
        _ => return Ok(()),
    };
    match Link::parse(text) {
        Some(link) if link.site.credentials().is_some() => {
            Err("has a link with a password in it, which every user of this machine can see".to_owned())
        }
        Some(link) if takes(option, &link) => {
            found.push(std::mem::replace(value, link.id.to_string().into()));
            Ok(())
        }
        Some(Link { to, id, .. }) => Err(format!("takes {}, and the link leads to {to} {id}", wanted(option))),
        None if takes_run(option) && split_url(text).is_some() => {
            Err("has a link that leads to no run. Copy the address of the run's own page, or give its id".to_owned())
        }
        None => Ok(()),
    }
}

fn wanted(option: &Opt) -> String {
    let kinds = Linked::all().filter(|kind| option.links.contains(&kind.collection()));
    let kinds = kinds.map(|kind| kind.to_string()).collect::<Vec<_>>().join(" or ");
    match kinds.chars().next() {
        None => "a run".to_owned(),
        Some('a' | 'i') => format!("an {kinds}"),
        Some(_) => format!("a {kinds}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_name_only_kinds_that_links_have() {
        for (_, module) in crate::command::runnable() {
            for collection in module.spec.all_options().flat_map(|option| option.links) {
                assert!(Linked::all().any(|kind| kind.collection() == *collection), "{collection}");
            }
        }
    }
}

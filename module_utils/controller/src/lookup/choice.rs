//! Which of the listed objects a text means.

use crate::api::Object;

const SEPARATOR: &str = "++";
/// A name may hold `++` itself, so each one is tried as the separator, up to this many.
const MAX_SEPARATORS: usize = 6;

/// Where to look. An organization is given by its name or id.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// Only in this organization, if there is one: for the thing that is launched.
    Within(Option<&'a str>),
    /// Anywhere, with this organization breaking ties: for the things that it is launched with.
    Preferring(Option<&'a str>),
    /// Among the sources of this inventory.
    Inventory(u64),
}

#[derive(Debug)]
pub(super) enum Choice {
    /// `shadowed` is another object, whose name is this one's id.
    One {
        object: Object,
        shadowed: Option<Object>,
    },
    Several(Vec<Object>),
    None {
        elsewhere: Vec<Object>,
    },
}

pub(super) struct Reference<'a> {
    text: &'a str,
    id: Option<u64>,
    /// Each way to read the text as a name and what qualifies it.
    qualified: Vec<(String, String)>,
}

impl<'a> Reference<'a> {
    pub fn new(text: &'a str) -> Self {
        // Named URLs write a plus sign as `[+]`.
        let plain = |part: &str| part.replace("[+]", "+");
        let qualified = text
            .match_indices('+')
            .filter_map(|(at, _)| {
                let (name, rest) = text.split_at_checked(at)?;
                Some((plain(name), plain(rest.strip_prefix(SEPARATOR)?)))
            })
            .filter(|(name, _)| !name.is_empty())
            .take(MAX_SEPARATORS)
            .collect();
        Self { text, id: as_id(text), qualified }
    }

    /// The text without what qualifies it.
    pub fn name(&self) -> &str {
        self.qualified.first().map_or(self.text, |(name, _)| name)
    }

    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// The filters that list everything the text could mean.
    pub fn filters(&self) -> Vec<(&'static str, String)> {
        if self.id.is_none() && self.qualified.is_empty() {
            return vec![("name", self.text.to_owned())];
        }
        let ids = self.id.map(|id| ("or__id", id.to_string()));
        let names = self.qualified.iter().map(|(name, _)| name.as_str()).chain([self.text]);
        ids.into_iter().chain(names.map(|name| ("or__name", name.to_owned()))).collect()
    }

    pub fn choose(&self, rows: Vec<Object>, scope: Scope<'_>) -> Choice {
        let (mut matches, elsewhere): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| self.fits(row, scope));
        if let Some(at) = matches.iter().position(|row| Some(row.id) == self.id) {
            return Choice::One { object: matches.remove(at), shadowed: matches.pop() };
        }
        if let Scope::Preferring(Some(organization)) = scope
            && matches.iter().any(|row| belongs(row, organization))
        {
            matches.retain(|row| belongs(row, organization));
        }
        match matches.pop() {
            None => Choice::None { elsewhere },
            Some(object) if matches.is_empty() => Choice::One { object, shadowed: None },
            Some(last) => Choice::Several(matches.into_iter().chain([last]).collect()),
        }
    }

    fn fits(&self, row: &Object, scope: Scope<'_>) -> bool {
        let is_in_scope = match scope {
            Scope::Within(Some(organization)) => belongs(row, organization),
            _ => true,
        };
        let is_named = row.name == self.text || Some(row.id) == self.id;
        let is_qualified =
            self.qualified.iter().any(|(name, rest)| *name == row.name && qualifies(row, rest));
        is_named && is_in_scope || is_qualified
    }
}

fn as_id(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}

fn belongs(row: &Object, organization: &str) -> bool {
    row.organization()
        .is_some_and(|owner| owner.name == organization || Some(owner.id) == as_id(organization))
}

/// `rest` is the organization, empty for none. Named URLs put a credential's `TYPE+KIND`, or a source's
/// inventory, before it.
fn qualifies(row: &Object, rest: &str) -> bool {
    let owner = match row.organization() {
        Some(owner) if owner.name.is_empty() => return false,
        owner => owner.map(|owner| owner.name).unwrap_or_default(),
    };
    let middle = rest.strip_suffix(&owner).and_then(|start| start.strip_suffix(SEPARATOR));
    let is_its_middle = |middle: &str| {
        let kind = middle.rsplit_once('+').map(|(kind, _)| kind);
        row.inventory().is_some_and(|inventory| inventory.name == middle)
            || row.related("credential_type").is_some_and(|own| Some(own.name.as_str()) == kind)
    };
    rest == owner || middle.is_some_and(is_its_middle)
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    const ANYWHERE: Scope = Scope::Within(None);

    fn rows() -> Vec<Object> {
        let row = |(id, name, owner): (u64, &str, Option<(u64, &str)>)| {
            let owner = owner.map(|(id, name)| json!({"id": id, "name": name}));
            let summaries =
                json!({"organization": owner, "credential_type": {"id": 1, "name": "Machine"}});
            Object::try_from(json!({"id": id, "name": name, "summary_fields": summaries})).unwrap()
        };
        let (ops, dev) = (Some((1, "Ops")), Some((2, "Dev")));
        [
            (1, "prod", ops),
            (2, "prod", dev),
            (3, "prod", None),
            (4, "C++", ops),
            (5, "4", dev),
            (6, "lab", dev),
            (7, "900", dev),
        ]
        .map(row)
        .into()
    }

    fn chosen(text: &str, scope: Scope) -> Vec<u64> {
        match Reference::new(text).choose(rows(), scope) {
            Choice::One { object, .. } => vec![object.id],
            Choice::Several(all) => all.iter().map(|object| object.id).collect(),
            Choice::None { .. } => vec![],
        }
    }

    #[test]
    fn an_organization_confines_or_only_breaks_ties() {
        assert_eq!(chosen("prod", ANYWHERE), [1, 2, 3]);
        assert_eq!(chosen("prod", Scope::Within(Some("Dev"))), [2]);
        assert_eq!(chosen("prod", Scope::Within(Some("1"))), [1]);
        assert_eq!(chosen("prod", Scope::Preferring(Some("Dev"))), [2]);
        assert_eq!(chosen("prod", Scope::Preferring(Some("Sales"))), [1, 2, 3]);
        assert_eq!(chosen("lab", Scope::Preferring(Some("Ops"))), [6]);
        assert!(chosen("lab", Scope::Within(Some("Ops"))).is_empty());
    }

    #[test]
    fn digits_mean_the_id_before_the_name() {
        let Choice::One { object, shadowed } = Reference::new("4").choose(rows(), ANYWHERE) else {
            panic!("no choice");
        };
        assert_eq!((object.id, shadowed.unwrap().id), (4, 5));
        assert_eq!(chosen("900", ANYWHERE), [7]);
        assert_eq!(chosen("4++Dev", ANYWHERE), [5]);
        assert!(chosen("+4", ANYWHERE).is_empty());
    }

    #[test]
    fn qualified_names_are_read_every_way() {
        for (text, id) in [
            ("prod++Dev", 2),
            ("prod++", 3),
            ("prod++Machine+ssh++Ops", 1),
            ("prod++Machine+ssh++", 3),
            ("C++", 4),
            ("C++++Ops", 4),
            ("C[+][+]++Ops", 4),
        ] {
            assert_eq!(chosen(text, ANYWHERE), [id], "{text}");
        }
        assert!(chosen("prod++Vault+vault++Ops", ANYWHERE).is_empty());
    }

    #[test]
    fn an_organization_without_a_summary_is_not_taken_for_none() {
        let row = Object::try_from(json!({"id": 1, "name": "prod", "organization": 2})).unwrap();
        let fits = |text, scope| Reference::new(text).fits(&row, scope);
        assert!(!fits("prod++", ANYWHERE));
        assert!(fits("prod", Scope::Within(Some("2"))));
    }

    #[test]
    fn only_digits_that_fit_an_id_are_sent_as_one() {
        let keys = |text| Reference::new(text).filters().into_iter().map(|(key, _)| key).collect();
        let sent: [Vec<_>; 3] = ["Deploy", "9", "99999999999999999999"].map(keys);
        assert_eq!(sent, [vec!["name"], vec!["or__id", "or__name"], vec!["name"]]);
    }
}

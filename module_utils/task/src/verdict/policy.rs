//! The options `fail_on` and `allow`, and what they make of a finding.

use bide_protocol::{Invalid, Literal, Message, OptionType, closest, message};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;

use super::finding::{Finding, FindingKind, FindingView, Level};
use super::tolerance::{Tolerance, ToleranceOptions};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct VerdictOptions {
    pub fail_on: Vec<FindingKind>,
    pub allow: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    fail_on: Vec<FindingKind>,
    /// Each kind that is allowed, everywhere or at one path.
    allow: Vec<(FindingKind, Option<String>)>,
    pub tolerance: Tolerance,
}

impl Policy {
    pub fn new(VerdictOptions { fail_on, allow }: VerdictOptions) -> Result<Self, Invalid> {
        let entries = allow.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty());
        let policy = Self {
            fail_on,
            allow: entries.map(parse).collect::<Result<_, _>>()?,
            ..Self::default()
        };
        match policy.fail_on.iter().find(|kind| policy.allows(**kind)) {
            Some(kind) => Err(Invalid(message!(
                "{} is in both <fail_on> and <allow>. Keep it in one, or allow it at one node, as {}:PATH.",
                kind,
                kind
            ))),
            None => Ok(policy),
        }
    }

    pub fn tolerating(self, options: &ToleranceOptions) -> Result<Self, Invalid> {
        Ok(Self { tolerance: Tolerance::new(options)?, ..self })
    }

    pub fn fail_on(&self) -> &[FindingKind] {
        &self.fail_on
    }

    pub fn allowed_paths(&self) -> impl Iterator<Item = &str> {
        self.allow.iter().filter_map(|(_, path)| path.as_deref())
    }

    fn allows(&self, kind: FindingKind) -> bool {
        self.allow.contains(&(kind, None))
    }

    pub fn level(&self, finding: &Finding) -> Level {
        let is_expected = self.allow.iter().any(|(kind, allowed)| {
            let paths = finding.path.as_deref().zip(allowed.as_deref());
            *kind == finding.kind && paths.is_some_and(|(path, allowed)| is_within(path, allowed))
        });
        match self.allows(finding.kind) {
            _ if is_expected => Level::Silent,
            true if finding.is_checked => finding.level.min(Level::Warns),
            true => Level::Silent,
            false if self.fail_on.contains(&finding.kind) => Level::Fails,
            false => finding.level,
        }
    }

    pub fn fails(&self, finding: &Finding) -> bool {
        self.level(finding) == Level::Fails
    }

    /// None for a finding that results leave out. One that was not checked counts only if it fails.
    pub fn view(&self, finding: &Finding) -> Option<FindingView> {
        let Finding { kind, job_id, path, text, is_checked, .. } = finding.clone();
        let (fails, message) = match self.level(finding) {
            Level::Fails => (true, message!("{} {}", text, self.way_to_allow(&[finding]))),
            Level::Warns if is_checked => (false, text),
            Level::Warns | Level::Silent => return None,
        };
        Some(FindingView { kind, job_id, path, message, fails })
    }

    /// The sentence that says which option lets the task pass in spite of `failing`.
    pub(super) fn way_to_allow(&self, failing: &[&Finding]) -> Message {
        const MAX_PATHS: usize = 5;
        let (mut asked, mut entries) = (Vec::new(), Vec::new());
        for finding in failing {
            let Finding { kind, path, .. } = finding;
            // Other characters would need quotes, which differ between YAML and shells.
            let is_plain =
                |path: &&String| path.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
            let (list, entry) = match path.as_ref().filter(is_plain) {
                Some(path) if failing.len() <= MAX_PATHS => {
                    (&mut entries, format!("{kind}:{path}"))
                }
                _ if self.fail_on.contains(kind) && finding.level != Level::Fails => {
                    (&mut asked, kind.to_string())
                }
                _ => (&mut entries, kind.to_string()),
            };
            list.extend((!list.contains(&entry)).then_some(entry));
        }
        let is_also_asked = |kind: &&FindingKind| entries.contains(&kind.to_string());
        asked.extend(self.fail_on.iter().filter(is_also_asked).map(ToString::to_string));
        let steps = [
            (!asked.is_empty()).then(|| message!("take {} out of `fail_on`", asked.join(" and "))),
            (!entries.is_empty())
                .then(|| message!("add {}", Message::setting("allow", &entries.join(",")))),
        ];
        message!("If that is meant, {}.", Message::join(steps.into_iter().flatten(), " and "))
    }
}

/// Whether `path` is the node `outer`, or one in its nested workflow.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn parse(entry: &str) -> Result<(FindingKind, Option<String>), Invalid> {
    let (name, path) = match entry.split_once(':') {
        Some((name, path)) => (name.trim(), Some(path.trim().to_owned())),
        None => (entry, None),
    };
    let kind = FindingKind::deserialize(name.into_deserializer()).map_err(|_: Error| {
        let choices = FindingKind::TEMPLATE.choices.iter();
        let kinds: Vec<&str> = choices
            .filter_map(|choice| if let Literal::Str(kind) = choice { Some(*kind) } else { None })
            .collect();
        let near = closest(name, kinds.iter().copied()).map(|it| format!(" Did you mean {it}?"));
        Invalid(message!(
            "<allow> takes KIND or KIND:PATH, with no space after the colon, and '{}' is no kind.{} The kinds are: {}.",
            name,
            near.unwrap_or_default(),
            kinds.join(", ")
        ))
    })?;
    if path.as_deref() == Some("") {
        return Err(Invalid(message!(
            "<allow> has no path after '{}:'. Give a node's path, or leave the colon out to allow it at every node.",
            kind
        )));
    }
    Ok((kind, path))
}

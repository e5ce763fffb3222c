//! The module reference, in Markdown.

use bide_protocol::{Group, Kind, Literal, Opt, Returned, Spec};
use serde_json::Value;

use crate::{NOTICE, one_line, paragraphs};

pub fn page(specs: &[&Spec], lookups: &[&Spec], groups: &[&Group]) -> String {
    let shared = shared_keys(specs);
    let index = |spec: &&Spec| [format!("[`{0}`](#{0})", spec.name), cell(spec.summary)];
    let mut blocks = vec![
        format!("<!-- {NOTICE} -->"),
        "# Module reference".into(),
        "`ansible-doc bide.awx.NAME` shows the same for one module, and with `-t lookup` for a lookup.".into(),
        table(["Module", "Does"], specs.iter().map(index)),
        table(["Lookup", "Does"], lookups.iter().map(index)),
    ];
    blocks.extend(specs.iter().chain(lookups).flat_map(|spec| module(spec, &shared)));
    for group in groups {
        blocks.extend([format!("## Shared options: {}", title(group)), options(group.options)]);
    }
    blocks.extend(["## Shared result keys".into(), returns(&shared)]);
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn module(spec: &Spec, shared: &[&Returned]) -> Vec<String> {
    let (common, own): (Vec<&Returned>, Vec<_>) =
        keys(spec).partition(|key| shared.iter().any(|other| same(key, other)));
    let groups = spec.groups.iter().map(|group| {
        let anchor = title(group).to_lowercase().replace(' ', "-");
        format!("[{}](#shared-options-{anchor})", title(group))
    });
    let common = common.iter().map(|key| format!("`{}`", key.name));

    let mut blocks = vec![format!("## {}", spec.name)];
    blocks.extend(spec.description.iter().map(|text| markdown(&one_line(text))));
    blocks.extend(spec.tower_alias.then(|| format!("Also answers to `tower_{}`.", spec.name)));
    blocks.extend([
        format!("```yaml\n{}\n```", spec.examples.trim()),
        options(spec.options),
        sentence("Shared options:", groups),
        format!("Check mode: {}", markdown(&one_line(spec.check_mode))),
        returns(&own),
        sentence("[Shared result keys](#shared-result-keys):", common),
    ]);
    blocks
}

fn title(group: &Group) -> String {
    group.name.replace('_', " ")
}

fn keys(spec: &Spec) -> impl Iterator<Item = &'static Returned> + use<> {
    spec.returns.iter().copied().flatten()
}

fn same(a: &Returned, b: &Returned) -> bool {
    (a.name, a.doc, a.when) == (b.name, b.doc, b.when)
}

/// The result keys that more than two modules describe alike, one for each name.
fn shared_keys(specs: &[&Spec]) -> Vec<&'static Returned> {
    let all = || specs.iter().flat_map(|spec| keys(spec));
    let mut shared: Vec<&Returned> = Vec::new();
    for key in all().filter(|key| all().filter(|other| same(key, other)).count() > 2) {
        if shared.iter().all(|known| known.name != key.name) {
            shared.push(key);
        }
    }
    shared
}

fn options(options: &[Opt]) -> String {
    let rows = options.iter().flat_map(|option| option_rows("", option));
    table(["Option", "Type", "Default", "Meaning"], rows)
}

fn option_rows(prefix: &str, option: &Opt) -> Vec<[String; 4]> {
    let name = format!("{prefix}{}", option.name);
    let default = if option.required { Some("required".into()) } else { option.default.map(code) };
    let mut meaning = paragraphs(option);
    meaning.extend([
        sentence("Choices:", option.choices.iter().copied().map(code)),
        sentence("Aliases:", option.aliases.iter().map(|alias| format!("`{alias}`"))),
    ]);
    let meaning = cell(&meaning.join(" "));
    let mut rows =
        vec![[format!("`{name}`"), kind(option.kind), default.unwrap_or_default(), meaning]];
    if let Kind::Options(inner) | Kind::List(&Kind::Options(inner)) = option.kind {
        rows.extend(inner.iter().flat_map(|option| option_rows(&format!("{name}."), option)));
    }
    rows
}

fn returns(keys: &[&Returned]) -> String {
    table(["Result key", "Type", "When", "Meaning"], keys.iter().flat_map(|key| key_rows("", key)))
}

fn key_rows(prefix: &str, key: &Returned) -> Vec<[String; 4]> {
    let name = format!("{prefix}{}", key.name);
    let mut rows = vec![[format!("`{name}`"), kind(key.kind), cell(key.when), cell(key.doc)]];
    rows.extend(key.contains.iter().flat_map(|key| key_rows(&format!("{name}."), key)));
    rows
}

fn kind(kind: Kind) -> String {
    match kind {
        Kind::List(element) => format!("list of {}", element.ansible_name()),
        other => other.ansible_name().into(),
    }
}

fn code(literal: Literal) -> String {
    match literal {
        Literal::Str(text) if !text.is_empty() => format!("`{text}`"),
        Literal::List(items) => format!("`[{}]`", items.join(", ")),
        other => format!("`{}`", Value::from(other)),
    }
}

/// Empty without items.
fn sentence(opening: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.collect();
    if items.is_empty() { String::new() } else { format!("{opening} {}.", items.join(", ")) }
}

/// Empty without rows.
fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|row| format!("\n| {} |", row.join(" | "))).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("| {} |\n{}|{rows}", head.join(" | "), "|---".repeat(N))
    }
}

fn cell(text: &str) -> String {
    markdown(&one_line(text)).replace('|', "\\|")
}

/// Turns Ansible's markup into code spans.
fn markdown(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('(') {
        let plain = before.trim_end_matches(char::is_alphanumeric);
        let tag = before.strip_prefix(plain).unwrap_or_default();
        match after.split_once(')').filter(|_| ["O", "V", "RV", "E", "C", "M"].contains(&tag)) {
            Some((inner, tail)) => {
                out.extend([plain, "`", inner, "`"]);
                rest = tail;
            }
            None => {
                out.extend([before, "("]);
                rest = after;
            }
        }
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_code_and_other_brackets_stay() {
        assert_eq!(
            cell("O(wait=true) sets RV(id) (see\n M(a.b.c)), not INFO(x) or V(a|b)."),
            r"`wait=true` sets `id` (see `a.b.c`), not INFO(x) or `a\|b`."
        );
    }
}

//! Comparing the inventory, the limit and the other values that a node's job would get.

use bide_controller::api::{Prompt, Run, Template};
use bide_controller::variables::same;
use bide_plan::takes_stored_variable;
use serde_json::Value;

use super::{Comparison, Pair, SAME_SCOPE, Side, Source, changed, in_words, is_alike, is_set};
use crate::resume::record::Record;
use crate::verdict::{self, MAX_NAMED, listed};

/// They say which hosts a job touches.
const SCOPE: [Prompt; 2] = [Prompt::INVENTORY, Prompt::LIMIT];
const WORK: [Prompt; 4] = [Prompt::JOB_TYPE, Prompt::BRANCH, Prompt::TAGS, Prompt::SKIP_TAGS];

/// The values that a job's row shows, and that are held against its template's.
pub(in crate::resume) fn compared() -> impl Iterator<Item = Prompt> {
    SCOPE.into_iter().chain(WORK)
}

/// Another branch or tag of a template's own may be the fix, and only warns. A check must not become a real run.
pub(in crate::resume) fn level_of_own(prompt: Prompt, before: &Value) -> verdict::Level {
    if SCOPE.contains(&prompt) || prompt == Prompt::JOB_TYPE && before == "check" {
        verdict::Level::Fails
    } else {
        verdict::Level::Warns
    }
}

impl<'a> Comparison<'a> {
    /// The controller's relaunch has the values that were prompted for, and the template's own as they are now.
    pub(super) fn compare_launch(&mut self, template: u64, old: &Side<'a>) {
        let template = self.record.graph.template(template).known();
        let Some(template) =
            template.filter(|it| self.source == Source::Templates && self.is_changed(it))
        else {
            return;
        };
        let name = &template.object.name;
        for prompt in SCOPE {
            let (before, own) = (Pair::outer(&old.values, prompt), template.value(prompt));
            match before.zip(own) {
                Some((before, own)) if before == own => {}
                Some((before, own)) if before.is_null() || template.asks(prompt) == Some(false) => {
                    // A value that was prompted for is kept, and the run does not say whether it was.
                    let verb = if before.is_null() { "would" } else { "may" };
                    let (before, own) = (self.words(prompt, before), self.words(prompt, own));
                    let text =
                        format!("'{name}' {verb} run with {own}, where the old run had {before}.");
                    self.findings.push(changed(None, &format!("the {}", prompt.field), text));
                }
                _ => self.doubt("the new run", SAME_SCOPE, format!("'{name}' was changed since")),
            }
        }
    }

    pub(super) fn compare_value(
        &mut self,
        pair: &Pair<'a, '_>,
        template: &Template,
        prompt: Prompt,
    ) {
        let (path, name, is_scope) = (pair.path, &template.object.name, SCOPE.contains(&prompt));
        let (given, is_changed) = (pair.given(prompt), self.is_changed(template));
        let Some(now) = pair.now(prompt) else {
            if is_scope {
                self.doubt(path, SAME_SCOPE, "the controller does not show them");
            }
            return;
        };
        // A job settles some values by itself, so those count only if the old run gave them.
        let got = pair
            .got(prompt)
            .filter(|got| is_scope || WORK.contains(&prompt) || Some(*got) == given);
        let before = match got {
            Some(got) if is_scope || given != Some(now) => Some(got),
            _ if pair.job.is_some() && !is_scope => return,
            _ => given.filter(|_| is_changed).or(pair.then(prompt)),
        };
        let Some(before) = before.filter(|before| !is_alike(before, now)) else {
            if got.is_none() && is_scope {
                self.check_unstarted(pair, template, prompt, now);
            }
            return;
        };
        let is_dropped = given == Some(before) && template.asks(prompt) == Some(false);
        let (then, now) = (self.words(prompt, before), self.words(prompt, now));
        let text = match (is_dropped, got) {
            (true, _) => format!(
                "{path} would run with {now} in place of {then}, because '{name}' no longer prompts for that."
            ),
            (_, Some(Value::Null)) if prompt == Prompt::INVENTORY => {
                format!(
                    "{path} would run with {now}. The inventory of its old job was deleted, or it had none."
                )
            }
            _ => format!("{path} would run with {now}, where the old run had {then}."),
        };
        let level = if given == Some(before) {
            verdict::Level::Fails
        } else {
            level_of_own(prompt, before)
        };
        self.findings.push(
            changed(Some(path), &format!("the {} of {path}", prompt.field), text).at_most(level),
        );
    }

    /// For a node that never started, and that gets what the old run would give it today.
    fn check_unstarted(
        &mut self,
        pair: &Pair<'a, '_>,
        template: &Template,
        prompt: Prompt,
        now: &Value,
    ) {
        let (path, is_own) = (pair.path, pair.given(prompt).is_none());
        let is_from_node = !is_set(Pair::outer(&pair.side.values, prompt));
        let may_have_lost = prompt == Prompt::INVENTORY
            && is_from_node
            && !now.is_null()
            && template.asks(prompt) == Some(true);
        if may_have_lost && self.has_lost_inventory {
            let text = format!(
                "{path} would run with {}. The inventory that the old run was given has been deleted.",
                self.words(prompt, now)
            );
            self.findings.push(changed(Some(path), &format!("the inventory of {path}"), text));
        } else if self.is_changed(template)
            && (is_own
                || pair.given(prompt).is_some_and(|it| it == now)
                    && template.asks(prompt) == Some(true))
        {
            self.doubt(
                path,
                SAME_SCOPE,
                "the old run never started it, and its template was changed since",
            );
        } else if pair.side.run.is_none() && pair.old.node.is_changed_since(self.since) {
            self.doubt(
                path,
                SAME_SCOPE,
                "the old run never started it, and the node was changed since",
            );
        } else if may_have_lost && (is_own || self.launch_may_have_had_inventory()) {
            let why = format!(
                "the old run never started it, and an inventory that was deleted leaves no trace. It has {} now",
                self.words(prompt, now)
            );
            self.doubt(path, "the same inventory", why);
        }
    }

    /// That would have replaced a node's own.
    fn launch_may_have_had_inventory(&self) -> bool {
        let workflow = self.around.first().and_then(|id| self.record.graph.template(*id).known());
        workflow.is_none_or(|it| it.asks(Prompt::INVENTORY) != Some(false) || self.is_changed(it))
    }

    /// The variables and lists that the old run has recorded must still be taken.
    pub(super) fn compare_variables(
        &mut self,
        pair: &Pair<'a, '_>,
        template: &Template,
        inner: Option<&Side<'_>>,
    ) {
        let Some(config) = self
            .record
            .graph
            .launch_config(template.object.id)
            .filter(|_| self.is_changed(template))
        else {
            return;
        };
        let mut given = pair.old.node.variables().unwrap_or_default();
        if pair.new.node.nested_workflow().is_some() {
            given.extend(pair.side.variables.clone());
        } else {
            // A job gets those of its workflow in any case.
            given.retain(|name, _| !pair.side.variables.contains_key(name));
        }
        let own = config.default_variables().unwrap_or_default();
        given.retain(|name, value| {
            !takes_stored_variable(&config, name, value)
                && own.get(name).is_none_or(|own| !same(own, &*value))
                && inner.is_none_or(|it| it.variables.contains_key(name))
        });
        let lists = self
            .record
            .dropped_lists
            .iter()
            .filter(|(id, _)| pair.side.run.is_some() && *id == pair.old.node.node.id);
        let lists = lists.map(|(_, prompt)| format!("its {}", prompt.field.replace('_', " ")));
        let dropped =
            Vec::from_iter(given.keys().map(|name| format!("the variable {name}")).chain(lists));
        if !dropped.is_empty() {
            let (path, name) = (pair.path, &template.object.name);
            let text = format!(
                "{path} would run without {}, because '{name}' no longer prompts for that.",
                listed(dropped, MAX_NAMED)
            );
            self.findings.push(changed(Some(path), &format!("the template of {path}"), text));
        }
    }

    fn words(&self, prompt: Prompt, value: &Value) -> String {
        let Record { levels, jobs, graph, .. } = self.record;
        let runs = jobs.values().chain(levels.values().map(|it| &it.run)).map(Run::stored_values);
        let nodes = || levels.values().flat_map(|it| &it.nodes).chain(graph.all_nodes());
        let templates = nodes().filter_map(|it| graph.template_of(it).known());
        let workflows = levels.values().filter_map(|it| graph.template(it.template?).known());
        let stored = nodes()
            .map(|it| it.stored.clone())
            .chain(templates.chain(workflows).map(|it| it.stored.clone()));
        let mut inventories = runs.chain(stored).filter_map(|it| it.related.inventory);
        let named =
            (prompt == Prompt::INVENTORY).then(|| inventories.find(|it| *value == it.id)).flatten();
        in_words(prompt, value, named.as_ref().map(|it| it.name.as_str()))
    }
}

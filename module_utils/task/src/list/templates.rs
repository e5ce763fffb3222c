//! The work of `bide templates`: what this user may launch, and what one template takes.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{
    LaunchConfig, Object, Prompt, Question, Resource, Run, RunKind, Status, TemplateKind,
};
use bide_controller::lookup::Scope;
use bide_controller::selection::companions;

use super::selectors::unresolved;
use crate::find::{LaunchableName, look_up};
use crate::findings::failed_among;
use crate::result::{
    Answer, Launchable, PromptView, QuestionView, RunView, TemplateForm, TemplateView,
};
use crate::session::{Context, Task};
use crate::verdict::{Outcome, TaskError, Verdict};

/// Something to launch, and the rows whose runs are its runs.
struct Entry {
    view: TemplateView,
    starters: Vec<Object>,
}

impl Entry {
    fn new(kind: Launchable, object: &Object, starters: Vec<Object>) -> Self {
        let can_launch = match kind {
            // It is launched by starting each of its sources.
            Launchable::Inventory if starters.is_empty() => Some(false),
            Launchable::Inventory => {
                let each: Option<Vec<bool>> = starters.iter().map(Object::may_start).collect();
                each.map(|each| !each.contains(&false))
            }
            _ => object.may_start(),
        };
        let view = TemplateView {
            id: object.id,
            kind,
            name: object.name.clone(),
            organization: object
                .organization()
                .map(|owner| owner.name)
                .filter(|name| !name.is_empty()),
            description: object.description().map(str::to_owned),
            can_launch,
            last_run: None,
        };
        Self { view, starters }
    }
}

pub fn list_templates(
    task: &mut Task<'_>,
    only: Option<Launchable>,
    organization: Option<&str>,
) -> Verdict {
    let cx = task.cx;
    let owner =
        organization.map(|name| look_up(cx, Resource::Organization, name, Scope::Within(None)));
    let owner = owner.transpose().map_err(unresolved)?.map(|owner| owner.id);
    let mut entries = Vec::new();
    for kind in Launchable::ALL.into_iter().filter(|kind| only.is_none_or(|only| only == *kind)) {
        entries.extend(entries_of(cx, kind, owner)?);
    }
    let visible = entries.len();
    entries.retain(|entry| entry.view.can_launch != Some(false));
    add_last_runs(cx, &mut entries)?;
    let denied = visible - entries.len();
    let templates = entries.into_iter().map(|entry| entry.view).collect();
    task.report.answer = Some(Answer::Templates { templates, denied });
    Ok(Outcome::Successful)
}

/// Leaves out what nobody launches: companions, manual projects, and inventories without a source.
fn entries_of(cx: Context<'_>, kind: Launchable, owner: Option<u64>) -> Result<Vec<Entry>, Error> {
    let mut rows = cx.client.all_templates(kind.resource())?;
    let mut starters: BTreeMap<u64, Vec<Object>> = BTreeMap::new();
    if kind == Launchable::Inventory {
        let sources = cx.client.all_templates(Resource::InventorySource)?;
        for source in sources.into_iter().filter(|source| !source.is_imported_source()) {
            if let Some(inventory) = source.inventory() {
                starters.entry(inventory.id).or_default().push(source);
            }
        }
    } else {
        for row in rows.iter().filter(|row| !row.is_manual_project()) {
            let original = row.companion().map_or(row.id, |companion| companion.original);
            starters.entry(original).or_default().push(row.clone());
        }
    }
    rows.retain(|row| owner.is_none() || row.organization_id() == owner);
    Ok(rows
        .iter()
        .filter_map(|row| Some(Entry::new(kind, row, starters.remove(&row.id)?)))
        .collect())
}

/// Each gets the outcome that a wait would give, so a release that was rolled back has failed.
fn add_last_runs(cx: Context<'_>, entries: &mut [Entry]) -> Result<(), Error> {
    let ids = entries.iter().flat_map(|entry| &entry.starters).filter_map(Object::last_run);
    let runs: Vec<Run> = cx.client.plain_rows(RunKind::Unknown, &Vec::from_iter(ids))?;
    let successes = Vec::from_iter(runs.iter().filter(|run| run.status == Status::Successful));
    let (failed, links) = (failed_among(cx, &successes)?, cx.client.links());
    let mut views: BTreeMap<u64, RunView> =
        runs.iter().map(|run| (run.id, RunView::new(run, &links))).collect();
    for id in failed {
        views.entry(id).and_modify(|view| view.outcome = Outcome::Failed);
    }
    for Entry { view, starters } in entries {
        let runs = starters.iter().filter_map(|starter| views.get(&starter.last_run()?));
        // A later sync of another source does not make up for one that failed.
        let is_pressing =
            |run: &RunView| view.kind == Launchable::Inventory && !run.outcome.is_success();
        view.last_run = runs.max_by_key(|run| (is_pressing(run), run.id)).cloned();
    }
    Ok(())
}

/// All but its command line.
pub fn describe_template(
    cx: Context<'_>,
    name: &LaunchableName,
) -> Result<TemplateForm, TaskError> {
    let (kind, object) = name.find(cx)?;
    let mut starters = match kind {
        Launchable::Inventory => cx.client.sources_of(&[object.id])?,
        Launchable::Workflow => companions(&cx.client, &[object.id])?,
        Launchable::JobTemplate | Launchable::Project => Vec::new(),
    };
    starters.retain(|starter| !starter.is_imported_source());
    starters.extend((kind != Launchable::Inventory).then(|| object.clone()));
    let mut entries = [Entry::new(kind, &object, starters)];
    add_last_runs(cx, &mut entries)?;
    let [Entry { view: template, .. }] = entries;
    let (prompts, passwords, command) = Default::default();
    let mut form = TemplateForm { template, prompts, survey: Some(Vec::new()), passwords, command };
    let takes_values = match kind {
        Launchable::JobTemplate => TemplateKind::Job,
        Launchable::Workflow => TemplateKind::Workflow,
        Launchable::Project | Launchable::Inventory => return Ok(form),
    };
    let config = cx.client.launch_config(takes_values, &object)?;
    form.prompts = prompts_of(&config, kind == Launchable::JobTemplate && object.lacks_inventory());
    form.survey = config.shows_survey().then(|| config.questions.iter().map(question).collect());
    let credentials = &config.form.defaults.credentials;
    form.passwords = credentials.iter().flat_map(|it| it.passwords_needed.clone()).collect();
    Ok(form)
}

fn prompts_of(config: &LaunchConfig, needs_inventory: bool) -> Vec<PromptView> {
    let view = |prompt: Prompt| PromptView {
        option: match prompt.field {
            "job_tags" => "tags",
            "timeout" => "job_timeout",
            field => field,
        },
        required: prompt == Prompt::INVENTORY && needs_inventory,
        default: config.own_text(prompt).filter(|_| prompt != Prompt::VARIABLES),
    };
    let all = [Prompt::VARIABLES].into_iter().chain(Prompt::ALL);
    all.filter(|prompt| config.asks(*prompt)).map(view).collect()
}

fn question(question: &Question) -> QuestionView {
    let [min, max] = question.bounds();
    QuestionView {
        variable: question.variable.clone(),
        question: question.text().to_owned(),
        kind: question.type_name(),
        required: question.required,
        default: question.default_answer().unwrap_or_default(),
        choices: question.choices(),
        min,
        max,
        is_secret: question.is_secret(),
    }
}

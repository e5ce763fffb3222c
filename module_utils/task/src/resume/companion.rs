//! Resuming on a controller that cannot: check, build the companions, launch, and clear them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Duration;

use bide_controller::api::{
    Companion, LaunchBody, LaunchValues, Members, Object, Prompt, Resource, Role, Run, RunRef,
    Start, TemplateKind, run_lists,
};
use bide_controller::{Error, Visible};
use bide_protocol::{Message, message};

use super::build::{self, Built};
use super::history::{self, History};
use super::lock::Lock;
use super::plan::{Blueprint, Plan};
use super::source;
use super::workflow::{Fields, Workflow};
use super::writer::Writer;
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;
use crate::launch::labels::Owner;
use crate::launch::prepared::{Launched, PreparedLaunch};
use crate::launch::recovery::RunSearch;
use crate::launch::requirements::{self, Requirement};
use crate::launch::resumes::companion_run;
use crate::result::RunView;
use crate::session::Context;
use crate::verdict::listed;

/// For clearing before a wait, and for clearing that must go on after the task's end.
const CLEARING_TIME: Duration = Duration::from_secs(120);
const LAST_CLEARING_TIME: Duration = Duration::from_secs(15);
/// More than one, since a run may end between the filter and its row.
const ACTIVE_RUNS_READ: usize = 25;

pub(super) struct Resume {
    old: RunRef,
    pub workflow: Workflow,
    plan: Plan,
    labels: Vec<u64>,
    /// The outermost comes last.
    built: Vec<Built>,
    has_written: Cell<bool>,
}

impl Resume {
    /// Only reads. `given` has the secrets that cannot be read back.
    pub fn prepare(
        cx: Context<'_>,
        history: &History,
        given: &Fields,
    ) -> Result<Self, LaunchError> {
        let workflow = source::read(cx, history)?;
        let plan = Plan::new(&workflow, given).map_err(|problems| history.refusal(problems))?;
        if !workflow.has_remaining_nodes() {
            return Err(history.refusal(vec![history::NOTHING_FAILED.to_owned()]));
        }
        let old = history.run.reference();
        let labels = cx.client.members(&Members::of_run(old, Prompt::LABELS))?;
        let (built, has_written) = Default::default();
        let resume = Self { old, workflow, plan, labels, built, has_written };
        let existing = resume.find_companions(cx)?;
        let mut problems = requirements::check(cx, &resume.requirements())?.unmet;
        for (blueprint, companion) in resume.plan.blueprints().zip(&existing) {
            problems.extend(lacks_role(blueprint, companion.as_ref()).map(Message::from));
        }
        if !problems.is_empty() {
            return Err(history.refusal(problems));
        }
        for blueprint in &resume.plan.nested {
            if let Some(inner) = blueprint.resumes
                && let Some(run) = companion_run(cx, blueprint.original.id, inner)?
            {
                cx.warn(format!(
                    "The nested {} was resumed by itself, as {}. Its remaining nodes run again here.",
                    RunRef::workflow(inner),
                    run.reference()
                ));
            }
        }
        resume.plan.warnings.iter().for_each(|warning| cx.warn(warning));
        Ok(resume)
    }

    pub fn has_written(&self) -> bool {
        self.has_written.get()
    }

    fn requirements(&self) -> Vec<Requirement> {
        let nodes = || self.plan.blueprints().flat_map(|blueprint| &blueprint.nodes);
        let values = nodes().map(|node| &node.values).chain([&self.workflow.values]);
        let inventories = values.filter_map(|values| values.get(Prompt::INVENTORY.field)?.as_u64());
        let listed = |wanted: Prompt| {
            let lists = nodes().flat_map(|node| &node.lists).filter(|(it, _)| *it == wanted);
            lists.flat_map(|(_, ids)| ids).copied().collect()
        };
        let used: [(Resource, BTreeSet<u64>); 3] = [
            (Resource::Inventory, inventories.collect()),
            (Resource::Credential, listed(Prompt::CREDENTIALS)),
            (Resource::InstanceGroup, listed(Prompt::INSTANCE_GROUPS)),
        ];
        used.map(|(resource, ids)| Requirement::Role(Role::Use, resource, Vec::from_iter(ids)))
            .into()
    }

    /// Each blueprint's companion, if it exists. Fails unless they are all ours, and free.
    fn find_companions(&self, cx: Context<'_>) -> Result<Vec<Option<Object>>, LaunchError> {
        let mut found = Vec::new();
        for blueprint in self.plan.blueprints() {
            let template = build::find(cx, blueprint)?;
            if let Some(template) = &template {
                self.check_free(cx, blueprint, template)?;
            }
            found.push(template);
        }
        if let Some(run) = companion_run(cx, self.workflow.template.id, self.old.id)? {
            return Err(self.already_resumed(cx, &run));
        }
        let original = &self.workflow.template;
        if original.allows_one_run_at_a_time()
            && let Some(run) = active_run(cx, original.id)?
        {
            let (name, run) = (&original.name, run.reference());
            return Err(
                self.refusal(format!("'{name}' allows one run at a time, and {run} is active"))
            );
        }
        Ok(found)
    }

    fn check_free(
        &self,
        cx: Context<'_>,
        blueprint: &Blueprint,
        template: &Object,
    ) -> Result<(), LaunchError> {
        let Some(companion) = build::as_companion(template, blueprint.original.id) else {
            return Err(self.refusal(format!(
                "The resume needs the name of {}, which bide.awx did not make for this workflow: rename that one",
                template.describe()
            )));
        };
        if let Some(outer) = companion.nested_in
            && is_forbidden(cx, outer)?
            && !cx.client.template_nodes(template.id)?.is_empty()
        {
            return Err(self.refusal(format!(
                "A run of the workflow job template with the id {outer} may still need '{}'. This user needs \
                 the Read role on that template to tell",
                template.name
            )));
        }
        for id in companion.nested_in.into_iter().chain([template.id]) {
            if let Some(run) = active_run(cx, id)? {
                return Err(self.already_resumed(cx, &run));
            }
        }
        Ok(())
    }

    fn already_resumed(&self, cx: Context<'_>, run: &Run) -> LaunchError {
        let run = Box::new(RunView::new(run, &cx.client.links()));
        LaunchError::AlreadyResumed { old: self.old, run }
    }

    fn refusal(&self, why: String) -> LaunchError {
        LaunchError::NotResumable { run: self.old, errors: vec![why.into()] }
    }

    /// Starts at most one run. Call [`Self::clear`] afterwards, whatever came of it.
    pub fn launch(&mut self, cx: Context<'_>) -> Result<Launched, LaunchError> {
        let originals = self.plan.blueprints().map(|blueprint| &blueprint.original);
        let templates = originals.map(|it| Owner::of(TemplateKind::Workflow, it));
        let lock = Lock::acquire(cx, self.old, templates)?;
        if !lock.is_held() {
            cx.warn(
                "This user is a member of no organization, and so may make no label to keep a second resume \
                 from starting at the same moment.",
            );
        }
        let launched = self.build_and_launch(cx, &lock);
        let writer = Writer {
            cx: cx.for_read_back(LAST_CLEARING_TIME),
            lock: Some(&lock),
            has_written: &self.has_written,
        };
        // If these fail, the next resume does them.
        if !matches!(launched, Ok(_) | Err(LaunchError::Unknown { .. })) {
            let _ = self.built.iter_mut().rev().try_for_each(|built| built.empty(writer));
        }
        let _ = self.built.last().map(|outermost| outermost.set_idle(writer));
        lock.release_after(cx, &launched);
        launched
    }

    fn build_and_launch(&mut self, cx: Context<'_>, lock: &Lock) -> Result<Launched, LaunchError> {
        let writer = Writer { cx, lock: Some(lock), has_written: &self.has_written };
        let existing = self.plan.blueprints().zip(self.find_companions(cx)?);
        let opened = existing.map(|(blueprint, exists)| Built::open(writer, blueprint, exists));
        self.built = opened.collect::<Result<_, _>>()?;
        let ids: Vec<u64> = self.built.iter().map(|built| built.template.id).collect();
        let outermost = ids.last().copied().unwrap_or_default();
        for (blueprint, built) in self.plan.blueprints().zip(&mut self.built) {
            let nested_in = Some(outermost).filter(|id| *id != built.template.id);
            let purpose =
                Companion { original: built.original, resumes: blueprint.resumes, nested_in };
            built.fill(writer, blueprint, &ids, purpose)?;
        }
        self.prepared_launch(outermost).launch_if(cx, || lock.renew(cx))
    }

    fn prepared_launch(&self, companion: u64) -> PreparedLaunch {
        let Blueprint { original, name, secrets, resumes, .. } = &self.plan.outermost;
        let purpose = Companion { resumes: *resumes, ..Companion::idle(original.id) };
        let expected =
            Expected::default().with(LaunchValues::DESCRIPTION, purpose.to_string().into());
        let search =
            RunSearch::manual(run_lists::of_template(TemplateKind::Workflow, companion), expected);
        // The nodes have these values already. They are given again so that the run shows them.
        let mut body = LaunchBody::from(self.workflow.values.clone());
        self.labels.iter().for_each(|id| body.add_label(*id));
        body.add_variables(secrets.clone().into());
        let start = Start::Template(TemplateKind::Workflow, companion);
        let subject = format!("{} '{name}'", Resource::WorkflowTemplate);
        PreparedLaunch { body, ..PreparedLaunch::new(subject, "resume workflow", start, search) }
    }

    /// Removes the job nodes of the outermost companion, of which its run has its own copy. The rest of that is
    /// left to [`Self::clear`], if the task runs out of time.
    pub fn clear_before_wait(&mut self, cx: Context<'_>) {
        let writer =
            Writer { cx: cx.within(CLEARING_TIME), lock: None, has_written: &self.has_written };
        if let Some(outermost) = self.built.last_mut() {
            let _ = outermost.remove_nodes(writer, false);
        }
    }

    /// Removes each node that no run needs any more, and warns of jobs that stay launchable. These nodes are
    /// this task's own, so it needs no lock.
    pub fn clear(&mut self, cx: Context<'_>) {
        if self.built.iter().all(|built| built.nodes.is_empty()) {
            return;
        }
        let cx = cx.close().for_cleanup(LAST_CLEARING_TIME);
        let writer = Writer { cx, lock: None, has_written: &self.has_written };
        let cleared = remove_unneeded(writer, &mut self.built);
        let launchable =
            self.built.iter().filter(|it| it.nodes.iter().any(|node| !node.is_approval));
        let names: Vec<_> = launchable.map(|built| format!("'{}'", built.template.name)).collect();
        if !names.is_empty() {
            let why = cleared.map_or_else(
                |error| message!("They could not be removed: {}", error.message()),
                |()| message!("The resumed run may still need them."),
            );
            cx.warn(message!("Nodes are left in {} until the next resume, and whoever may launch that can run them. {}", listed(names, usize::MAX), why));
        }
    }
}

/// The outermost loses its job nodes first, so that a launch which arrives late starts no nested companion.
fn remove_unneeded(writer: Writer<'_>, built: &mut [Built]) -> Result<(), LaunchError> {
    let Some((outermost, nested)) = built.split_last_mut() else { return Ok(()) };
    outermost.remove_nodes(writer, false)?;
    let Some(run) = active_run(writer.cx, outermost.template.id)? else {
        return built.iter_mut().rev().try_for_each(|built| built.remove_nodes(writer, true));
    };
    for built in nested {
        let runs = run_lists::of_template(TemplateKind::Workflow, built.template.id);
        if let Some(inner) = writer.cx.client.next_runs(&runs, run.id)?.0.first() {
            built.remove_nodes(writer, inner.status.is_final())?;
        }
    }
    Ok(())
}

fn is_forbidden(cx: Context<'_>, template: u64) -> Result<bool, Error> {
    match cx.client.object(Resource::WorkflowTemplate, template) {
        Err(error) if error.is_forbidden() => Ok(true),
        read => read.if_visible().map(|_| false),
    }
}

fn active_run(cx: Context<'_>, template: u64) -> Result<Option<Run>, Error> {
    let active = run_lists::of_template(TemplateKind::Workflow, template).only_active();
    let rows = cx.client.first_page::<Run>(&active.newest_first(), ACTIVE_RUNS_READ)?.results;
    Ok(rows.into_iter().find(|run| !run.status.is_final()))
}

/// The controller says on each workflow whether this user may edit it, and whether they may make another like it.
fn lacks_role(blueprint: &Blueprint, companion: Option<&Object>) -> Option<String> {
    let Blueprint { original, name, .. } = blueprint;
    let role = match companion {
        _ if original.is_edit_denied() => format!("Admin role on '{}'", original.name),
        Some(companion) if companion.is_edit_denied() => format!("Admin role on '{name}'"),
        None if original.is_copy_denied() => {
            format!(
                "Workflow Admin role on the organization of '{}' to make '{name}'",
                original.name
            )
        }
        _ => return None,
    };
    Some(format!("This user needs the {role}, and a token that may write"))
}

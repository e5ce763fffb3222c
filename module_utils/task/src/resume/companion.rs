//! Resuming through companions: check, build them, and launch.

use std::collections::BTreeSet;
use std::time::Duration;

use bide_controller::api::{
    Companion, LaunchBody, LaunchValues, Members, Object, Prompt, Resource, Role, Run, RunRef,
    Start, TemplateKind, run_lists,
};
use bide_controller::{Error, Visible};
use bide_protocol::Message;

use super::build::{self, Built};
use super::history::{self, History};
use super::lock::Lock;
use super::plan::{Blueprint, Plan};
use super::source;
use super::workflow::{Fields, Step, Workflow};
use crate::companions::access;
use crate::companions::clear::{Reach, active_run, clear};
use crate::companions::upkeep::{self, LAST_CLEARING_TIME};
use crate::companions::writer::Writer;
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;
use crate::launch::labels::Owner;
use crate::launch::prepared::{Launched, PreparedLaunch};
use crate::launch::recovery::RunSearch;
use crate::launch::requirements::{self, Requirement};
use crate::launch::resumes::companion_run;
use crate::result::{Event, RunView};
use crate::session::{Context, Options};

/// For clearing before a wait.
const CLEARING_TIME: Duration = Duration::from_secs(120);

pub(super) struct Resume {
    old: RunRef,
    pub workflow: Workflow,
    plan: Plan,
    labels: Vec<u64>,
    /// Every reason against it.
    pub problems: Vec<Message>,
    /// The outermost comes last.
    built: Vec<Built>,
    pub has_written: bool,
}

impl Resume {
    /// Only reads. `given` has the secrets that cannot be read back.
    pub fn prepare(
        cx: Context<'_>,
        history: &History,
        given: &Fields,
    ) -> Result<Self, LaunchError> {
        let workflow = source::read(cx, history)?;
        let mut plan = Plan::new(&workflow, given);
        if !workflow.has_remaining_nodes() && plan.problems.is_empty() {
            return Err(history.refusal(vec![history::NOTHING_FAILED]));
        }
        let (old, problems) = (history.run.reference(), std::mem::take(&mut plan.problems));
        let labels = cx.client.members(&Members::of_run(old, Prompt::LABELS))?;
        let mut resume =
            Self { old, workflow, plan, labels, problems, built: Vec::new(), has_written: false };
        let (existing, mut problems) = resume.find_companions(cx)?;
        for (blueprint, companion) in resume.plan.blueprints().zip(&existing) {
            problems.extend(lacks_role(blueprint, companion.as_ref()));
            if let Some(companion) = companion {
                problems.extend(access::foresee(
                    cx,
                    &blueprint.original,
                    companion,
                    &blueprint.access(),
                )?);
            }
        }
        resume.problems.extend(BTreeSet::from_iter(problems).into_iter().map(Message::from));
        resume.problems.extend(requirements::check(cx, &resume.requirements())?.unmet);
        Ok(resume)
    }

    pub fn warn(&self, cx: Context<'_>) -> Result<(), Error> {
        for blueprint in &self.plan.nested {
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
        self.plan.warnings.iter().for_each(|warning| cx.warn(warning));
        Ok(())
    }

    fn requirements(&self) -> Vec<Requirement> {
        let mut workflows = self.workflow.with_nested();
        let has_companion = |it: &&Workflow| {
            it.run.is_some() || self.plan.nested.iter().any(|own| own.original.id == it.template.id)
        };
        workflows.retain(has_companion);
        let launches = || workflows.iter().flat_map(|it| &it.steps).filter_map(Step::launch);
        let planned = self.plan.blueprints().flat_map(|it| &it.nodes).map(|node| &node.values);
        // What a template takes that this user may not read is not known.
        let unread = launches().filter(|it| it.config.is_none()).map(|it| &it.values);
        let values = planned.chain(unread).chain([&self.workflow.values]);
        let inventories = values.filter_map(|values| values.get(Prompt::INVENTORY.field)?.as_u64());
        let listed = |wanted: Prompt| {
            let lists = launches().flat_map(|it| &it.lists).filter(|(it, _)| *it == wanted);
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

    /// Each blueprint's companion if it exists, and why they cannot be used now.
    fn find_companions(
        &self,
        cx: Context<'_>,
    ) -> Result<(Vec<Option<Object>>, Vec<String>), LaunchError> {
        let (mut found, mut problems) = (Vec::new(), Vec::new());
        for blueprint in self.plan.blueprints() {
            let (template, original) = (build::find(cx, blueprint)?, &blueprint.original);
            if let Some(template) = &template {
                problems.extend(self.check_free(cx, template)?);
            }
            if original.allows_one_run_at_a_time()
                && let Some(run) = active_run(cx, original.id)?
            {
                problems.push(format!(
                    "'{}' allows one run at a time, and {} is active",
                    original.name,
                    run.reference()
                ));
            }
            found.push(template);
        }
        match companion_run(cx, self.workflow.template.id, self.old.id)? {
            Some(run) => Err(self.already_resumed(cx, &run)),
            None => Ok((found, problems)),
        }
    }

    fn check_free(
        &self,
        cx: Context<'_>,
        template: &Object,
    ) -> Result<Option<String>, LaunchError> {
        let nested_in = template.companion().and_then(|it| it.nested_in);
        if let Some(outer) = nested_in
            && is_forbidden(cx, outer)?
            && !cx.client.template_nodes(template.id)?.is_empty()
        {
            return Ok(Some(format!(
                "A run of the workflow job template with the id {outer} may still need '{}'. This user needs \
                 the Read role on that template to tell",
                template.name
            )));
        }
        for id in nested_in.into_iter().chain([template.id]) {
            if let Some(run) = active_run(cx, id)? {
                return Err(self.already_resumed(cx, &run));
            }
        }
        Ok(None)
    }

    fn already_resumed(&self, cx: Context<'_>, run: &Run) -> LaunchError {
        let run = Box::new(RunView::new(run, &cx.client.links()));
        LaunchError::AlreadyResumed { old: self.old, run }
    }

    fn refuse_if(&self, problems: impl IntoIterator<Item = String>) -> Result<(), LaunchError> {
        let errors = Vec::from_iter(problems.into_iter().map(Message::from));
        if errors.is_empty() {
            Ok(())
        } else {
            Err(LaunchError::NotResumable { run: self.old, errors })
        }
    }

    /// Starts at most one run. `check` is asked once the lock is held.
    pub fn launch(
        &mut self,
        cx: Context<'_>,
        check: impl FnOnce() -> Result<(), LaunchError>,
    ) -> Result<Launched, LaunchError> {
        let originals = self.plan.blueprints().map(|blueprint| &blueprint.original);
        let lock =
            Lock::acquire(cx, self.old, originals.map(|it| Owner::of(TemplateKind::Workflow, it)))?;
        if !lock.is_held() {
            cx.warn(
                "This user is a member of no organization, and so may make no label to keep a second resume \
                 from starting at the same moment.",
            );
        }
        let writer = Writer::new(cx, Some(&lock));
        let launched =
            check().and_then(|()| self.build(&writer)).and_then(|(companion, purpose)| {
                self.prepared_launch(companion, purpose).launch_if(cx, || {
                    lock.renew(cx)?;
                    self.check_not_launched(cx, purpose)
                })
            });
        let launched = launched.map_err(|error| match error {
            LaunchError::Controller(_) => lock.explain(error),
            other => other,
        });
        self.has_written = writer.has_written();
        if let Some(outermost) = self.built.last() {
            let cx = cx.for_read_back(LAST_CLEARING_TIME);
            let (id, writer) = (outermost.template.id, Writer::new(cx, Some(&lock)));
            let is_idle = outermost.set_idle(&writer).is_ok();
            if launched.is_err() {
                // Without the lock, the nodes that this task has made are still its own.
                let own = self.built.iter().filter_map(Built::last_node).max().unwrap_or_default();
                let cleared = match is_idle {
                    true => clear(&writer, id, Reach::All),
                    false => clear(&Writer::new(cx, None), id, Reach::UpTo(own)),
                };
                upkeep::warn_of_jobs(cx, cleared);
            }
        }
        lock.release_after(cx, &launched);
        launched
    }

    /// Gives the outermost companion, and the description that its run will have.
    fn build(&mut self, writer: &Writer<'_>) -> Result<(u64, Companion), LaunchError> {
        let (existing, problems) = self.find_companions(writer.cx)?;
        self.refuse_if(problems)?;
        let opened = self
            .plan
            .blueprints()
            .zip(existing)
            .map(|(blueprint, exists)| Built::open(writer, blueprint, exists));
        self.built = opened.collect::<Result<_, _>>()?;
        let ids: Vec<u64> = self.built.iter().map(|built| built.template.id).collect();
        let outermost = ids.last().copied().unwrap_or_default();
        let nested_in = |built: &Built| Some(outermost).filter(|id| *id != built.template.id);
        let mut problems = Vec::new();
        for (blueprint, built) in self.plan.blueprints().zip(&mut self.built) {
            writer.cx.emit(Event::Preparing(format!(
                "writing the remaining nodes into '{}'",
                built.template.name
            )));
            built.fill(writer, blueprint, &ids, nested_in(built))?;
            problems.extend(access::follow(
                writer,
                Some(&blueprint.original),
                &built.template,
                &blueprint.access(),
            )?);
        }
        self.refuse_if(problems)?;
        let mut purpose = Companion::idle(self.workflow.template.id);
        for (Blueprint { original, resumes, .. }, built) in self.plan.blueprints().zip(&self.built)
        {
            purpose = Companion {
                original: original.id,
                resumes: *resumes,
                nested_in: nested_in(built),
                last_node: built.last_node(),
            };
            built.unguard(writer, purpose)?;
        }
        Ok((outermost, purpose))
    }

    /// Anyone who may launch the companion can have done so since it got its purpose, and so can a request that came late.
    fn check_not_launched(&self, cx: Context<'_>, purpose: Companion) -> Result<(), LaunchError> {
        let newest: Option<Run> =
            cx.client.first_row(&Companion::runs(purpose.original, self.old.id))?;
        match newest.filter(|run| run.companion() == Some(purpose)) {
            Some(run) => self.refuse_if([format!(
                "Someone else has launched the companion meanwhile, as {}",
                run.reference()
            )]),
            None => Ok(()),
        }
    }

    fn prepared_launch(&self, companion: u64, purpose: Companion) -> PreparedLaunch {
        let expected =
            Expected::default().with(LaunchValues::DESCRIPTION, purpose.to_string().into());
        let search =
            RunSearch::manual(run_lists::of_template(TemplateKind::Workflow, companion), expected);
        // The nodes have these values already. They are given again so that the run shows them.
        let mut body = LaunchBody::from(self.workflow.values.clone());
        self.labels.iter().for_each(|id| body.add_label(*id));
        body.add_variables(self.plan.outermost.secrets.clone());
        let start = Start::Template(TemplateKind::Workflow, companion);
        let subject = format!("the companion of '{}'", self.workflow.template.name);
        PreparedLaunch { body, ..PreparedLaunch::new(subject, "resume workflow", start, search) }
    }

    /// Removes the nodes of which the run has its own copy. What this cannot do is left to the wait, and to the task's end.
    pub fn clear_before_wait(&self, cx: Context<'_>, options: &Options, run: &Run) {
        upkeep::note(cx, options, run);
        if let Some(outermost) = self.built.last() {
            let _ = upkeep::look_after(cx.within(CLEARING_TIME), outermost.template.id);
        }
    }
}

fn is_forbidden(cx: Context<'_>, template: u64) -> Result<bool, Error> {
    match cx.client.object(Resource::WorkflowTemplate, template) {
        Err(error) if error.is_forbidden() => Ok(true),
        read => read.if_visible().map(|_| false),
    }
}

/// The controller says on each workflow whether this user may edit it, and whether they may make another like it.
fn lacks_role(blueprint: &Blueprint, companion: Option<&Object>) -> Option<String> {
    let original = &blueprint.original;
    let role = match (companion, original.organization()) {
        // That role includes Admin on each workflow there.
        (None, _) if !original.is_copy_denied() => return None,
        (None, Some(owner)) => {
            format!("the Workflow Admin role on the organization '{}'", owner.name)
        }
        (None, None) => format!("to be a superuser, since '{}' has no organization", original.name),
        (Some(companion), _) => {
            let denied = [original, companion].into_iter().filter(|it| it.is_edit_denied());
            let names = Vec::from_iter(denied.map(|it| format!("'{}'", it.name)));
            (!names.is_empty()).then(|| format!("the Admin role on {}", names.join(" and ")))?
        }
    };
    Some(format!("This user needs {role}, and a token that may write"))
}

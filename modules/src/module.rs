//! A module, and one invocation of it: the shared options are parsed here, once.

use bide_controller::Link;
use bide_protocol::{Invalid, Message, Params, Secrets, Source, Spec, message};
use bide_sinks::{CommitStatusSink, SinkOptions};
use bide_task::{
    ConnectionSources, Dispatcher, Environment, Options, Policy, Report, Sink, Task, TaskError,
    Verdict, check_links, execute, on_controller,
};
use serde_json::{Map, Value};

use crate::options::wait::{GOAL, WAIT};

/// The key under which the command lists the links that it has replaced with their ids.
pub const LINKS_KEY: &str = "_bide_links";

pub struct Module {
    pub spec: &'static Spec,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    OnController(fn(&mut Task<'_>, &Params) -> Verdict),
    Standalone(fn(&Environment<'_>, &Dispatcher<'_>, &mut Report, &Params) -> Verdict),
}

pub struct Invocation {
    module: &'static Module,
    pub params: Params,
    options: Options,
    policy: Policy,
    pub sinks: SinkOptions,
    links: Vec<Link>,
}

impl Module {
    /// Does its work as a part of another module's.
    pub(crate) fn work_in(&self, task: &mut Task<'_>, params: &Params) -> Verdict {
        match self.work {
            Work::OnController(work) => work(task, params),
            Work::Standalone(_) => {
                Err(TaskError::invalid(message!("{} uses no controller.", self.spec.name)))
            }
        }
    }

    pub fn parse(
        &'static self,
        args: Map<String, Value>,
        env: &dyn Fn(&str) -> Option<String>,
        secrets: &Secrets,
    ) -> Result<Invocation, Invalid> {
        let links = args.get(LINKS_KEY).and_then(Value::as_array).into_iter().flatten();
        let links = links.filter_map(|link| Link::parse(link.as_str()?)).collect();
        let params = self.spec.parse(args, env, secrets)?;
        let mut options = Options { check_mode: params.check_mode, ..params.get()? };
        let sinks = SinkOptions {
            no_log: params.no_log,
            verbosity: params.verbosity,
            waits: options.waits(),
            ..params.get()?
        };
        options.commit = sinks.commit_status.as_ref().map(|keys| keys.commit.identity());
        let policy = Policy::new(params.get()?)?.tolerating(&params.get()?)?;
        Ok(Invocation { module: self, params, options, policy, sinks, links })
    }
}

impl Invocation {
    /// Runs the module to its end. Even after a panic it logs out, and reports the run that it knew of.
    pub fn execute(&self, environment: &Environment<'_>) -> Report {
        let Self { module, params, options, .. } = self;
        let mirror = self
            .check()
            .and_then(|()| CommitStatusSink::start(&self.sinks, options.check_mode, environment));
        // It is flushed first, so that no slow reader shortens its time.
        let sinks = mirror.iter().flatten().map(|sink| sink as &dyn Sink);
        let sinks: Vec<_> = sinks.chain(environment.sinks.iter().map(Box::as_ref)).collect();
        execute(environment, &sinks, &self.policy, |events, report| {
            params.warnings.iter().cloned().for_each(|warning| events.warn(warning));
            mirror.as_ref().map_err(TaskError::clone)?;
            match module.work {
                Work::Standalone(work) => work(environment, events, report, params),
                Work::OnController(work) => {
                    let connection = ConnectionSources {
                        all: params.get()?,
                        task: params.get_from(Source::Task)?,
                        environment: params.get_from(Source::Environment)?,
                    };
                    on_controller(environment, &connection, options, events, report, |task| {
                        check_links(task.cx, &self.links)?;
                        work(task, params)
                    })
                }
            }
        })
    }

    /// Refuses the combinations of options that a table's rules cannot express.
    fn check(&self) -> Result<(), TaskError> {
        let wait_options = WAIT.options.iter().chain(GOAL.options).map(|option| option.name);
        let mut unused: Vec<_> = wait_options.filter(|name| self.params.given(name)).collect();
        unused.extend(
            self.policy.fail_on().iter().any(|kind| kind.needs_wait()).then_some("fail_on"),
        );
        unused.extend(self.policy.tolerance.options());
        if !self.options.waits() && !unused.is_empty() {
            return Err(TaskError::invalid(message!(
                "This <task|command> does not wait, so {} would have no effect. Set `wait: true`, or leave that out.",
                Message::join(unused.into_iter().map(|name| Message::option(name, name)), " and ")
            )));
        }
        if self.params.given("job_ids")
            && self.sinks.commit_status.as_ref().is_some_and(|keys| keys.per_node)
        {
            return Err(TaskError::invalid(message!(
                "commit_status: per_node takes one workflow, not <job_ids>."
            )));
        }
        Ok(())
    }
}

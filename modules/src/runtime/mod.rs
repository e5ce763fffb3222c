//! The steps that modules share: options → connection → launch or look-up → watch → verdict → details → result.

pub mod batch;
pub mod canceling;
mod connection;
pub mod describe;
mod dispatcher;
pub mod launching;
pub mod nodes;
mod report;
mod task;
pub mod waiting;

use std::sync::Arc;

use bide_controller::config_file::Search;
use bide_controller::{Client, Event, Outcome};
use bide_polling::Clock;
use bide_protocol::{Params, Secrets, Spec, guard};
use bide_transport::{Fault, Network, TlsSettings};

use self::dispatcher::Dispatcher;
pub use self::report::Report;
pub use self::task::{Ending, Failure, Task};
use crate::sinks::commit_status::CommitStatusSink;

pub struct Module {
    pub spec: &'static Spec,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    OnController(fn(&mut Task<'_>, &Client<'_>) -> Ending),
    /// Needs no controller.
    Alone(fn(&mut Task<'_>) -> Ending),
}

/// Makes the network for these TLS settings.
pub type Connect<'a> = &'a dyn Fn(&TlsSettings) -> Result<Arc<dyn Network>, Fault>;

/// All that a module takes from the world, so that a test can stand in for it.
pub struct Environment<'a> {
    pub clock: &'a dyn Clock,
    pub connect: Connect<'a>,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// Where config files are looked for.
    pub config_search: &'a Search,
    pub secrets: &'a Secrets,
    pub sinks: &'a [Box<dyn Sink>],
}

/// A reader of a task's events. It must not block, and it has no say in the verdict.
/// Events and reports are not yet masked when it gets them.
pub trait Sink {
    fn accept(&self, event: &Event);

    /// Whether it is worth requests to tell this sink of nodes as they change.
    fn wants_progress(&self) -> bool;

    fn wants_output(&self) -> bool {
        false
    }

    /// Takes the result, and gives warnings to add to it.
    fn finish(&self, report: &Report) -> Vec<String>;
}

impl Module {
    /// Whether a task with these options waits, as opposed to only launching.
    pub fn waits(params: &Params) -> bool {
        task::waits(params)
    }
}

/// Runs a module to its end. Even after a panic it logs out, and reports the run that it knew of.
pub fn execute(module: &Module, params: &Params, host: &Environment<'_>) -> Report {
    let mirror = CommitStatusSink::of(params, host);
    // It goes first, so that the other sinks get a report with its warnings.
    let sinks = mirror.iter().flatten().map(|sink| sink as &dyn Sink);
    let sinks: Vec<&dyn Sink> = sinks.chain(host.sinks.iter().map(Box::as_ref)).collect();
    let dispatcher = Dispatcher::new(host, &sinks, &params.warnings);
    let mut task = Task { params, host, dispatcher: &dispatcher, report: Report::default() };
    let ending = match (&mirror, &module.work) {
        (Err(failure), _) => Err(failure.clone()),
        (Ok(_), Work::OnController(work)) => on_controller(&mut task, *work),
        (Ok(_), Work::Alone(work)) => guard(|| work(&mut task))
            .unwrap_or_else(|panic| Err(Failure::new(Outcome::Error, panic))),
    };
    let mut report = task.report;
    report.end(ending);
    report.warnings = dispatcher.into_warnings();
    sinks.iter().for_each(|sink| report.hand_to(*sink));
    report
}

fn on_controller(task: &mut Task<'_>, work: fn(&mut Task<'_>, &Client<'_>) -> Ending) -> Ending {
    let deadline = waiting::deadline(task.params)?;
    let (settings, tls) = connection::resolve(task)?;
    let network = (task.host.connect)(&tls).map_err(|fault| Failure::invalid(fault.message))?;
    let client = Client::new(settings, deadline, &*network, task.host.clock, task.dispatcher);
    let ending =
        guard(|| work(task, &client).and_then(|outcome| describe::apply_fail_on(task, outcome)));
    client.logout();
    ending.unwrap_or_else(|panic| Err(Failure::new(Outcome::Error, panic)))
}

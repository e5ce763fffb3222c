//! Running a task from start to end: connect, do the module's work, log out, finish the sinks.

use bide_controller::{LeftToken, Session};
use bide_protocol::{guard, message};

use crate::companions::upkeep;
use crate::connection::ConnectionSources;
use crate::findings::incomplete_details;
use crate::plan::add_remaining_plan;
use crate::result::Report;
use crate::session::{
    Context, Deadlines, Dispatcher, Environment, Options, Sink, Task, finish_sinks,
};
use crate::verdict::{Outcome, Policy, TaskError, Verdict, explain_step};

/// Runs `work`, and makes its verdict a report. After a panic the report still has what was known.
pub fn execute(
    environment: &Environment<'_>,
    sinks: &[&dyn Sink],
    policy: &Policy,
    work: impl FnOnce(&Dispatcher<'_>, &mut Report) -> Verdict,
) -> Report {
    let (events, mut report) =
        (Dispatcher::new(environment.secrets, sinks, policy), Report::default());
    let observed = catch_panic(|| work(&events, &mut report));
    let (findings, warnings) = events.into_parts();
    report.warnings = warnings;
    report.end(observed, &findings, policy);
    finish_sinks(report, environment.secrets, sinks.iter().copied())
}

/// Runs `work` in a session with the controller. It logs out even after a panic.
pub fn on_controller(
    environment: &Environment<'_>,
    connection: &ConnectionSources,
    options: &Options,
    events: &Dispatcher<'_>,
    report: &mut Report,
    work: impl FnOnce(&mut Task<'_>) -> Verdict,
) -> Verdict {
    let (settings, tls) = connection.resolve(environment, events)?;
    let network = (environment.connect)(&tls).map_err(|fault| TaskError::invalid(fault.message))?;
    let session = Session::new(settings, &*network, environment.clock, events);
    let deadlines = Deadlines::new(options.deadline());
    let cx = Context::new(&session, environment.clock, events, &deadlines);
    let task =
        &mut Task { options, cx, env: environment.env, terminal: environment.terminal, report };
    let verdict = catch_panic(|| work(task));
    add_remaining_plan(task);
    // A task that has failed needs no further reason to.

    for finding in incomplete_details(task.report, &options.include) {
        if verdict.is_ok() { cx.raise(finding) } else { cx.warn(finding.text) }
    }
    upkeep::finish(cx);
    if let Err(LeftToken { description, error }) = cx.close().for_logout().client.logout() {
        cx.warn(message!(
            "A login token may be left on the controller: delete the one described as '{}'. {}",
            description,
            explain_step(&error)
        ));
    }
    verdict
}

fn catch_panic(work: impl FnOnce() -> Verdict) -> Verdict {
    guard(work).unwrap_or_else(|panic| Err(TaskError::new(Outcome::Error, panic)))
}

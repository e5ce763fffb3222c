//! Whole modules, with any arguments.

use bide_protocol::Kind;
use serde_json::{Map, Value};

use super::{controller, fields};
use crate::{CLOSING_TIME, TaskPlan, World};

const INTERRUPT_SECONDS: f64 = 20.0;

/// Lines: a module, and its arguments as JSON.
pub fn run_with_any_arguments(input: &[u8]) -> bool {
    let [name, args] = fields(input);
    // `commit_status` talks to a forge, and this world has none.
    let Some(module) = bide_modules::find(&name).filter(|_| name != "commit_status") else {
        return false;
    };
    let Ok(mut args) = serde_json::from_str::<Map<String, Value>>(&args) else { return false };
    for option in module.spec.all_options() {
        if matches!(option.kind, Kind::Path) || option.name == "controller_host" {
            args.retain(|key, _| key != option.name && !option.aliases.contains(&key.as_str()));
        }
    }
    args.insert("controller_host".to_owned(), TaskPlan::HOST.into());

    let plan = World::of(controller()).plan(&name, args.into());
    let ran = plan.interrupt_after(INTERRUPT_SECONDS).run();
    assert!(
        ran.seconds() <= INTERRUPT_SECONDS + CLOSING_TIME,
        "{} s: {:#}",
        ran.seconds(),
        ran.result
    );
    assert!(!ran.failed() || !ran.msg().is_empty(), "{:#}", ran.result);
    ran.outcome() != "invalid"
}

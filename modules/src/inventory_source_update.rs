use bide_protocol::{Params, Spec, opt};
use bide_task::{InventorySourceUpdate, Openings, Task, Verdict, launch_and_follow};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, launch, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "inventory_source_update",
    summary: "Sync an inventory source",
    description: &[
        "Starts a sync of one source of an inventory. With O(wait) it returns once the sync has ended and its events \
         are saved, so that the inventory can be used or deleted at once.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        opt!(InventorySourceUpdate.name, "The source, by name or id.")
            .links(&["inventory_sources"])
            .aliases(&["inventory_source"])
            .required(),
        opt!(InventorySourceUpdate.inventory, "The inventory that it belongs to.")
            .links(&["inventories"])
            .required(),
        opt!(InventorySourceUpdate.organization, "The inventory's organization."),
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Pick up the new hosts
  bide.awx.inventory_source_update:
    name: Cloud
    inventory: Production
    wait: true
"#,
    returns: launch::RETURNS,
    positional: &[&["inventory"], &["inventory", "name"]],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let request: InventorySourceUpdate = params.get()?;
    launch_and_follow(task, request.resolve(task.cx), |run| {
        Openings::new("inventory_update", &run.name)
    })
}

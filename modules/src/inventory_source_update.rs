use bide_controller::Client;
use bide_controller::launch::InventorySourceUpdate;
use bide_protocol::{Kind, Opt, Spec};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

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
        Opt::new("name", Kind::Str, "The source, by name or id.")
            .aliases(&["inventory_source"])
            .required(),
        Opt::new("inventory", Kind::Str, "The inventory that it belongs to.").required(),
        Opt::new("organization", Kind::Str, "The inventory's organization."),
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
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::DETAILS,
        returns::JOB_DATA,
    ],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let request: InventorySourceUpdate = task.params.get()?;
    launching::launch_and_follow(task, client, request.resolve(client), |run| {
        Openings::new("inventory_update", &run.name)
    })
}

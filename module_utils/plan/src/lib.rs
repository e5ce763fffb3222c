//! What a launch would do, worked out from its templates without I/O.
//!
//! ```text
//! template graph + values ── Planner ──> Nodes ──┬── Forecast ──> Plan
//!            inventories, projects, credentials ─┘
//! ```

mod changes;
mod condition;
mod forecast;
mod hosts;
mod known;
mod nodes;
mod planner;
mod step;
mod variables;
mod view;
mod walk;

pub use changes::{Change, OldNode, Since};
pub use forecast::{Facts, Forecast, InventoryFacts};
pub use hosts::{Inexact, Inventory, Operator, Pattern, Term, is_localhost};
pub use known::{Known, Setting, Source, Unknown};
pub use nodes::{Nodes, PlannedNode};
pub use planner::{Given, Planner, Progress, StartedWorkflow};
pub use step::Step;
pub use variables::{Variable, VariableSources, Variables, takes_stored_variable, takes_variable};
pub use view::{Hide, Plan, PlanNode, PlanValue, PlanVariable, UnknownKey};
pub use walk::{Reached, follow};

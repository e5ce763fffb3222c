//! One test binary, because each would be linked anew after every edit.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    reason = "the helpers of tests may panic too"
)]

mod api;
mod approvals;
mod ascender;
mod batches;
mod campaign;
mod cancels;
mod causes;
mod connections;
mod details;
mod faults;
mod fuzz_inputs;
mod gates;
mod hosts;
mod launching;
mod lists;
mod missing_fields;
mod other_controllers;
mod output;
mod pacing;
mod passwords;
mod plan;
mod released;
mod resuming;
mod scenario_export;
mod slow_controllers;
mod support;
mod template_graph;
mod values;
mod verdict;
mod wait_rule;
mod waits;
mod watch;
mod workflow_details;

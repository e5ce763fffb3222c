//! A short run of the fault campaign, and the proof that it can fail. `make test` runs it in full.

use bide_scenarios::campaign::{self, Breach, Medium};

#[test]
fn the_campaign_passes_our_wait_rule_and_catches_that_of_awx_awx() {
    assert_eq!(campaign::run(0..40, Medium::Simulated, 1).breaches, []);
    let caught = campaign::run(0..40, Medium::SimulatedWithFlagRule, 1).breaches;
    assert!(caught.iter().any(|(_, breach)| matches!(breach, Breach::EarlyPass(_))), "{caught:?}");
}

//! A short run of the fault campaign, and the proof that it can fail. `make test` runs it in full.

use bide_scenarios::World;
use bide_scenarios::campaign::changes::{self, Control};
use bide_scenarios::campaign::{self, Breach, Medium};
use serde_json::json;

#[test]
fn the_campaign_passes_our_wait_rule_and_catches_that_of_awx_awx() {
    assert_eq!(campaign::run(0..60, Medium::Simulated, 1).breaches, []);
    let caught = campaign::run(0..40, Medium::SimulatedWithFlagRule, 1).breaches;
    assert!(caught.iter().any(|(_, breach)| matches!(breach, Breach::EarlyPass(_))), "{caught:?}");
}

#[test]
fn the_campaign_catches_a_second_launch_on_ascender_if_missing_variables_count_as_none() {
    let on_ascender = (0..200).filter(|&seed| campaign::controller_of(seed) == "ascender");
    let caught = campaign::run(on_ascender, Medium::SimulatedWithMissingAsEmpty, 1).breaches;
    let second_runs = caught.iter().filter(|(_, breach)| matches!(breach, Breach::SecondRun(_)));
    let seeds: Vec<_> = second_runs.map(|(seed, _)| *seed).collect();
    assert!(!seeds.is_empty(), "{caught:?}");
    assert_eq!(campaign::run(seeds.into_iter(), Medium::Simulated, 1).breaches, []);
}

#[test]
fn the_campaign_catches_an_idle_wait_that_overlooks_a_workflow_at_its_gate() {
    let caught = campaign::run((0..90).step_by(3), Medium::SimulatedWithoutNodesAhead, 1).breaches;
    let is_early = |text: &String| text.starts_with("idle_wait");
    assert!(caught.iter().any(|(_, it)| matches!(it, Breach::EarlyPass(text) if is_early(text))));
}

#[test]
fn tasks_side_by_side_take_turns_request_by_request() {
    let world = World::new("job_templates: [{name: Deploy}]");
    let tasks =
        world.side_by_side(&[0.01, 0.0], |_| world.task("job_launch", json!({"name": "Deploy"})));
    let [late, early] = [0, 1].map(|index| &tasks[index].requests);
    let alternating =
        early.iter().zip(late).flat_map(|(first, second)| [first.connection, second.connection]);
    let logged: Vec<_> =
        world.sim(|sim| sim.requests().iter().map(|sent| sent.connection).collect());
    assert_eq!(logged, alternating.collect::<Vec<_>>());
    assert_eq!([tasks[0].id(), tasks[1].id()], [2, 1]);
}

#[test]
fn a_seed_plays_the_same_every_time() {
    let play = |seed| {
        // Only the description of a task's token and the ticket in a label's name are drawn from outside the seed.
        let without_ticket =
            |part: &str| match part.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(part.len()) {
                16 => part.chars().skip(16).collect(),
                _ => part.to_owned(),
            };
        let text = Vec::from_iter(campaign::explain(seed).split('.').map(without_ticket)).join(".");
        text.lines().filter(|line| !line.contains("bide.awx")).collect::<Vec<_>>().join("\n")
    };
    for seed in 0..24 {
        assert_eq!(play(seed), play(seed));
    }
}

#[test]
fn a_failure_that_a_conditional_edge_took_up_must_fail_the_task() {
    let seeds = [5918, 6313, 9788, 9853];
    assert_eq!(campaign::run(seeds.into_iter(), Medium::Simulated, 1).breaches, []);
}

/// `BIDE_CHANGES` asks for more.
#[test]
fn resumes_after_changes_and_kills_do_what_the_old_run_would_have_done() {
    let seeds = std::env::var("BIDE_CHANGES").map_or(40, |count| count.parse().unwrap());
    let (mut outcomes, mut wrong) = (std::collections::BTreeMap::<String, u64>::new(), Vec::new());
    // These have a node's own inventory under a deleted one, and automatic artifacts that miss a node.
    for seed in (0..seeds).chain([1443, 3107, 4211, 5323, 7979, 8787, 9355, 9739]) {
        let played = changes::play(seed, Control::None);
        played.outcomes().for_each(|it| *outcomes.entry(it.to_owned()).or_default() += 1);
        let story = || {
            played
                .explain()
                .lines()
                .filter(|line| !line.starts_with("  "))
                .collect::<Vec<_>>()
                .join("\n")
        };
        wrong.extend(
            (!played.breaches.is_empty())
                .then(|| format!("seed {seed}: {:?}{}", played.breaches, story())),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    println!("{outcomes:?}");
    assert_eq!(
        Vec::from_iter(outcomes.keys()),
        ["changed_since", "killed", "refused", "unfinished"]
    );
}

#[test]
fn the_campaign_catches_other_values_a_second_resume_and_a_companion_without_its_guard() {
    // The last is rare, and the search starts at a seed that shows it.
    let is_caught = |control, is_it: fn(&Breach) -> bool| {
        [1119]
            .into_iter()
            .chain(0..2000)
            .any(|seed| changes::play(seed, control).breaches.iter().any(is_it))
    };
    assert!(is_caught(
        Control::IgnoresChanges,
        |it| matches!(it, Breach::WrongVerdict(text) if text.contains("got another"))
    ));
    assert!(is_caught(Control::ForgetsResumes, |it| matches!(it, Breach::SecondRun(_))));
    assert!(is_caught(Control::HasNoGuard, |it| matches!(it, Breach::EarlyPass(_))));
}

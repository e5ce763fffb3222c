//! The labels that keyed launches leave on the controller.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use crate::support::as_user;

fn world(controller: &str) -> World {
    World::new(&format!(
        "controller: {{{controller}}}
users:
  - {{name: member, execute: ['*'], member_of: [Default]}}
  - {{name: owner, admin: [Variables, Release], read: [Labels], member_of: [Default]}}
labels: [{{name: web}}, {{name: Zulu}}, {{name: zone-9}}, {{name: bide_notes}}]
job_templates: [{{name: Labels, ask: [labels]}}, {{name: Variables, ask: [extra_vars]}}]
workflows: [{{name: Release, ask: [extra_vars], nodes: [{{job_template: Labels}}]}}]"
    ))
}

fn launch(world: &World, user: &str, name: &str, key: &str) -> Ran {
    let module = if name == "Release" { "workflow_launch" } else { "job_launch" };
    let ran = world
        .task(module, as_user(user, json!({"name": name, "idempotency_key": key, "wait": false})));
    assert_eq!((ran.passes_as("unfinished").changed(), ran.warnings()), (true, vec![]));
    ran
}

/// The names of those that the scenario does not declare.
fn made(world: &World) -> Vec<String> {
    world.sim(|sim| sim.labels()).into_iter().filter(|it| it.id > 4).map(|it| it.name).collect()
}

#[test]
fn a_launch_leaves_one_label_which_sorts_last_and_goes_with_its_run() {
    for controller in ["", "mode: ascender", "label_validation: true"] {
        let world = world(controller);
        let runs = ["abc", "a/b: é", &"k".repeat(255)]
            .map(|key| launch(&world, "member", "Labels", key).id());
        let ours = made(&world);
        assert_eq!(ours.len(), 3);
        assert!(ours[0].starts_with("zzz_bide_key.abc.ba7816bf8f01cfea414140de5dae2223."));

        // The collation C compares bytes. That of `en_US.UTF-8` goes by letters and digits first, in any case.
        let letters =
            |name: &String| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        for order in [String::clone, letters] {
            let mut all: Vec<_> =
                world.sim(|sim| sim.labels()).into_iter().map(|it| it.name).collect();
            all.sort_by_key(order);
            assert!(all[4..].iter().all(|name| ours.contains(name)), "{all:?}");
        }

        world.pass(100.0);
        for id in runs {
            world.call("DELETE", &format!("jobs/{id}/"), &Value::Null);
        }
        assert_eq!(made(&world), [""; 0]);
    }
}

#[test]
fn a_user_who_may_deletes_our_stale_labels_and_no_others() {
    for (user, name) in [("admin", "Variables"), ("admin", "Labels"), ("owner", "Release")] {
        let world = world("");
        launch(&world, "member", "Labels", "on-a-run");
        launch(&world, "member", "Variables", "stale");
        for name in [
            "bide_claim.1.ab.0.1",
            "bide_resume.1.1",
            "bide_idempotency_key:gone",
            "zzz_bide_resume.1.ab",
        ] {
            world.call("POST", "labels/", &json!({"name": name, "organization": 1}));
        }
        world.pass(400.0);
        launch(&world, "member", "Variables", "young");
        world.pass(300.0);
        launch(&world, user, name, "new");
        let keys: Vec<_> =
            made(&world).iter().map(|it| it.split('.').nth(1).unwrap().to_owned()).collect();
        assert_eq!(keys, ["on-a-run", "young", "new"], "{user} {name}");
        assert_eq!(world.sim(|sim| sim.labels()).len(), 4 + 3);
    }
}

#[test]
fn a_user_who_may_not_delete_them_asks_once_at_most() {
    // An admin of a job template also needs the Use role on its project and inventory.
    for (user, tries) in [("member", 0), ("owner", 1)] {
        let world = world("");
        launch(&world, user, "Variables", "a");
        launch(&world, user, "Variables", "b");
        world.pass(700.0);
        let ran = launch(&world, user, "Variables", "c");
        let deletions = ran.requests.iter().filter(|it| it.body.contains("disassociate"));
        assert_eq!((deletions.count(), made(&world).len()), (tries, 3), "{user}");
    }
}

#[test]
fn a_deletion_that_stalls_holds_a_launch_up_only_briefly() {
    let world = world("");
    launch(&world, "admin", "Variables", "a");
    world.pass(700.0);
    world.fault("{method: POST, path: /labels/, nth: 2, kind: stall}");
    launch(&world, "admin", "Variables", "b").takes(0.0..6.0);
}

//! What a person sees of a plan.

use crate::harness::{World, run};

const SCENARIO: &str = r#"
version: 1
users: [{name: carol, password: correct-horse-battery, superuser: true}]
inventories: [{name: Prod, hosts: [web1, web2, db1], groups: {web: [web1, web2], db: [db1]}}]
projects: [{name: Site, scm_branch: main}]
job_templates: [{name: Deploy, ask: [limit], extra_vars: {version: "1.0", note: "```\e[2J\n# x"}}]
workflows:
  - {name: Inner, ask: [limit, variables], nodes: [{identifier: deploy, job_template: Deploy}]}
  - name: Release
    ask: [limit, variables]
    nodes:
      - {identifier: gate, approval: Go live, success: [ship]}
      - {identifier: ship, workflow: Inner, failure: [undo]}
      - {identifier: undo, job_template: Deploy}
"#;

#[test]
fn a_plan_is_a_tree_in_a_terminal_and_in_a_summary() {
    let world = World::of(SCENARIO);
    let text =
        world.transcript("plan Release -e version=1.4.0 --limit web,dbb --summary-file summary");
    assert!(!text.contains('\x1b'));
    insta::assert_snapshot!(text + &world.read("summary"));
}

#[test]
fn an_approver_sees_the_target() {
    let world = World::of(SCENARIO);
    run(&mut world.bide("workflow-launch Release --limit web --wait-for approval"));
    let row = world.transcript("approval-list");
    assert!(row.contains("LIMIT") && row.contains("  web"), "{row}");
    for line in ["approval-list --details", "plan 2"] {
        let text = world.transcript(line);
        assert!(text.contains("2 of 3 hosts in Prod (web1, web2), if ship fails"), "{text}");
    }
    run(&mut world.bide("plan 2 --summary-file summary"));
    assert!(world.read("summary").contains(": planned\n"), "{}", world.read("summary"));
}

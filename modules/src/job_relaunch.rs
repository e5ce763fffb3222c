use bide_protocol::{Kind, Params, Returned, RunId, Spec, opt};
use bide_task::{Relaunch, Task, Verdict, relaunch};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, TOLERANCE, VERDICT, launch, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_relaunch",
    summary: "Run an earlier run again, or resume it where it stopped",
    description: &[
        "Relaunches a job, a workflow or an ad hoc command with the values that it had, or starts another update or \
         system job like it. The result describes the new run.",
        "With O(nodes=failed) it resumes a workflow: the nodes that passed are carried over with their artifacts, and an \
         approval that was not given is asked for again. A controller that cannot do this by itself gets a companion \
         workflow, named 'NAME (resumed)', so there the user must be an admin of the workflow. A run is resumed once.",
        "A job that would get another inventory or limit than in the old run refuses the task as C(changed_since). So does an \
         approval that was added since, and another commit behind an approval that is carried over.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        opt!(Relaunch.job_id, "The run to repeat, of any kind but an approval.").required(),
        opt!(
            Relaunch.hosts,
            "V(failed) confines a job to the hosts that failed or were unreachable. Of a sliced job, it runs \
             only the slices that failed. V(unfinished) adds the hosts that were never reached, in one new job of a \
             template that prompts for a limit."
        ),
        opt!(
            Relaunch.nodes,
            "V(failed) runs only the nodes of a workflow that failed, were denied, expired or were canceled, and those \
             that follow them. Of a sliced job, it runs only the slices that failed, each as a job of its own."
        ),
        opt!(
            Relaunch.from_node,
            "With O(nodes=failed), the path of a node that runs again although it passed, with all that follows it. An \
             approval is asked for again."
        ),
        opt!(
            Relaunch.extra_vars,
            "The answers to the password questions of a workflow that is resumed, or of a job with O(hosts=unfinished), \
             which the controller hides. No other \
             variable can be given."
        ),
        opt!(Relaunch.credential_passwords, launch::CREDENTIAL_PASSWORDS),
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &VERDICT, &TOLERANCE, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: "Checks values and roles, launches nothing, and returns a null id. For a resume, RV(nodes) says what is carried over, and RV(plan) what would run.",
    examples: r#"
- name: Try the hosts that failed once more
  bide.awx.job_relaunch:
    job_id: "{{ deploy.id }}"
    hosts: failed
    wait: true
  when: deploy.outcome == "failed"

- name: Finish the release without building and approving it again
  bide.awx.job_relaunch:
    job_id: "{{ release.id }}"
    nodes: failed
    wait: true
"#,
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::APPROVAL,
        returns::DETAILS,
        returns::JOB_DATA,
        &[Returned::new(
            "jobs",
            Kind::List(&Kind::Dict),
            "when slices are run again",
            "The new job of each failed slice, as M(bide.awx.job_wait) returns many runs.",
        )],
    ],
    positional: &[&["job_id"]],
    drawing: &[],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let request: Relaunch = params.get()?;
    if request.job_id == RunId(0) {
        return task.without_run("job_id");
    }
    relaunch(task, &request)
}

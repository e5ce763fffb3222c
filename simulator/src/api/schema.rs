//! The fields that lists can be filtered and ordered by. These are the database's columns, so a key
//! that an object shows is not always one of them.

use self::FieldType::{Decimal, Flag, Integer, Relation, Secret, Text, Time};
use super::rows::Model;
use crate::scenario::catalog::Family;
use crate::scenario::format::Mode;
use crate::types::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldType {
    Integer,
    Decimal,
    Text,
    Flag,
    Time,
    Relation(Model),
    /// AWX refuses to search it.
    Secret,
}

pub fn field_type(mode: Mode, model: Model, name: &str) -> Option<FieldType> {
    let added = if mode == Mode::Ascender { added_by_ascender(model) } else { &[] };
    let mut groups = own(model).iter().chain(added).chain(inherited(model)).chain(COMMON);
    // `contains` is much the quicker test, and every filter of every request comes here.
    let has_name =
        |names: &str| names.contains(name) && names.split_ascii_whitespace().any(|it| it == name);
    let found = groups.find(|(_, names)| has_name(names))?;
    let is_nameless = !matches!(
        model,
        Model::Named(_) | Model::Template(_) | Model::Run(_) | Model::Host | Model::Group
    );
    (!is_nameless || name != "name").then_some(found.0)
}

type Fields = &'static [(FieldType, &'static str)];

const fn named(family: Family) -> FieldType {
    Relation(Model::Named(family))
}

const fn template(kind: Kind) -> FieldType {
    Relation(Model::Template(Some(kind)))
}

const fn run(kind: Kind) -> FieldType {
    Relation(Model::Run(Some(kind)))
}

const USER: FieldType = Relation(Model::User);
const ORGANIZATION: FieldType = named(Family::Organization);
const INVENTORY: FieldType = named(Family::Inventory);
const CREDENTIAL: FieldType = named(Family::Credential);
const LABEL: FieldType = named(Family::Label);
const ANY_TEMPLATE: FieldType = Relation(Model::Template(None));

const COMMON: Fields = &[(Integer, "id pk"), (Time, "created modified"), (Text, "name")];

const UNIFIED_JOB: Fields = &[
    (
        Text,
        "type description status launch_type job_explanation execution_node controller_node result_traceback \
         host_status_counts",
    ),
    (Flag, "failed cancel_flag"),
    (Time, "started finished canceled_on"),
    (Decimal, "elapsed"),
    (Secret, "job_args job_env start_args"),
    (USER, "created_by modified_by"),
    (ORGANIZATION, "organization"),
    (ANY_TEMPLATE, "unified_job_template"),
    (Relation(Model::JobNode), "unified_job_node"),
    (LABEL, "labels"),
    (CREDENTIAL, "credentials"),
    (named(Family::InstanceGroup), "instance_group"),
    (named(Family::ExecutionEnvironment), "execution_environment"),
];

const UNIFIED_TEMPLATE: Fields = &[
    (Text, "type description status"),
    (Flag, "last_job_failed"),
    (Time, "last_job_run"),
    (USER, "created_by modified_by"),
    (ORGANIZATION, "organization"),
    (LABEL, "labels"),
    (CREDENTIAL, "credentials"),
    (named(Family::ExecutionEnvironment), "execution_environment"),
];

const NODE: Fields = &[
    (Text, "identifier"),
    (Flag, "all_parents_must_converge"),
    (Secret, "survey_passwords"),
    (ANY_TEMPLATE, "unified_job_template"),
    (INVENTORY, "inventory"),
    (LABEL, "labels"),
    (CREDENTIAL, "credentials"),
    (named(Family::InstanceGroup), "instance_groups"),
];

const JOB_OPTIONS: &str = "job_type playbook scm_branch limit job_tags skip_tags";

fn inherited(model: Model) -> Fields {
    match model {
        Model::Run(_) => UNIFIED_JOB,
        Model::Template(_) => UNIFIED_TEMPLATE,
        Model::JobNode | Model::TemplateNode => NODE,
        Model::Named(Family::InstanceGroup) => &[],
        Model::Named(Family::Organization) => &[(Text, "description"), (USER, "created_by")],
        Model::Named(_) => {
            &[(Text, "description"), (USER, "created_by"), (ORGANIZATION, "organization")]
        }
        Model::Event(_) => {
            &[(Integer, "counter start_line end_line verbosity"), (Text, "stdout uuid event_data")]
        }
        _ => &[],
    }
}

fn added_by_ascender(model: Model) -> Fields {
    const APPROVAL: FieldType = run(Kind::Approval);
    match model {
        Model::Run(Some(Kind::Approval)) => &[
            (Integer, "required_approvals"),
            (Text, "on_timeout"),
            (Relation(Model::Vote), "votes"),
        ],
        Model::Vote => &[
            (Text, "vote comment user_name workflow_approval_name workflow_job_name"),
            (Integer, "workflow_job_id"),
            (USER, "user"),
            (APPROVAL, "workflow_approval"),
        ],
        Model::JobNode => &[
            (Flag, "prior_run_succeeded"),
            (Integer, "max_retries retry_attempts"),
            (Relation(Model::JobNode), "condition_nodes"),
            (Relation(Model::Run(None)), "retried_jobs"),
        ],
        Model::TemplateNode => {
            &[(Integer, "max_retries"), (Relation(Model::TemplateNode), "condition_nodes")]
        }
        _ => &[],
    }
}

fn own(model: Model) -> Fields {
    use Kind::*;
    match model {
        Model::User => &[(Text, "username email"), (Flag, "is_superuser"), (Secret, "password")],
        Model::Host => &[(Flag, "enabled")],
        Model::Token => &[(Text, "description scope"), (USER, "user"), (Secret, "token")],
        Model::Named(Family::Label) => &[(Relation(Model::Run(None)), "unifiedjob_labels")],
        Model::Named(Family::Credential) => &[(Integer, "credential_type"), (Flag, "managed")],
        Model::Named(Family::Inventory) => {
            const {
                &[
                    (Text, "kind"),
                    (Integer, "total_hosts"),
                    (Flag, "pending_deletion"),
                    (template(InventoryUpdate), "inventory_sources"),
                ]
            }
        }
        Model::Template(Some(Job)) => {
            const {
                &[
                    (Text, JOB_OPTIONS),
                    (Integer, "forks verbosity timeout job_slice_count"),
                    (Flag, "diff_mode allow_simultaneous survey_enabled"),
                    (Secret, "extra_vars survey_spec"),
                    (INVENTORY, "inventory"),
                    (template(ProjectUpdate), "project"),
                ]
            }
        }
        Model::Template(Some(Workflow)) => &[
            (Flag, "allow_simultaneous survey_enabled"),
            (Secret, "extra_vars survey_spec"),
            (INVENTORY, "inventory"),
            (Relation(Model::TemplateNode), "workflow_job_template_nodes"),
        ],
        Model::Template(Some(ProjectUpdate)) => &[(Text, "scm_type scm_branch scm_revision")],
        Model::Template(Some(InventoryUpdate)) => &[(Text, "source"), (INVENTORY, "inventory")],
        Model::Template(Some(SystemJob)) => &[(Text, "job_type")],
        // Django's names for the tables of each kind of run.
        Model::Run(None) => {
            const {
                &[
                    (run(Job), "job"),
                    (run(Workflow), "workflowjob"),
                    (run(ProjectUpdate), "projectupdate"),
                    (run(InventoryUpdate), "inventoryupdate"),
                    (run(AdHoc), "adhoccommand"),
                    (run(SystemJob), "systemjob"),
                ]
            }
        }
        Model::Run(Some(Job)) => {
            const {
                &[
                    (Text, JOB_OPTIONS),
                    (Text, "scm_revision artifacts"),
                    (Integer, "forks verbosity timeout job_slice_count job_slice_number"),
                    (Flag, "diff_mode allow_simultaneous"),
                    (Secret, "extra_vars survey_passwords"),
                    (INVENTORY, "inventory"),
                    (template(Job), "job_template"),
                    (template(ProjectUpdate), "project"),
                    (Relation(Model::HostSummary), "job_host_summaries"),
                ]
            }
        }
        Model::Run(Some(Workflow)) => {
            const {
                &[
                    (Flag, "allow_simultaneous is_sliced_job is_bulk_job"),
                    (Secret, "extra_vars survey_passwords"),
                    (INVENTORY, "inventory"),
                    (template(Job), "job_template"),
                    (template(Workflow), "workflow_job_template"),
                    (Relation(Model::JobNode), "workflow_job_nodes"),
                ]
            }
        }
        Model::Run(Some(Approval)) => {
            const {
                &[
                    (Flag, "timed_out"),
                    (USER, "approved_or_denied_by"),
                    (template(Approval), "workflow_approval_template"),
                ]
            }
        }
        Model::Run(Some(ProjectUpdate)) => {
            const {
                &[
                    (Text, "job_type scm_type scm_branch scm_revision"),
                    (template(ProjectUpdate), "project"),
                ]
            }
        }
        Model::Run(Some(InventoryUpdate)) => {
            const {
                &[
                    (Text, "source"),
                    (INVENTORY, "inventory"),
                    (template(InventoryUpdate), "inventory_source"),
                ]
            }
        }
        Model::Run(Some(AdHoc)) => &[
            (Text, "job_type limit module_name module_args"),
            (Integer, "forks verbosity"),
            (Flag, "diff_mode become_enabled"),
            (Secret, "extra_vars"),
            (INVENTORY, "inventory"),
            (CREDENTIAL, "credential"),
        ],
        Model::Run(Some(SystemJob)) => {
            const {
                &[
                    (Text, "job_type"),
                    (Secret, "extra_vars"),
                    (template(SystemJob), "system_job_template"),
                ]
            }
        }
        Model::TemplateNode => {
            const {
                &[
                    (template(Workflow), "workflow_job_template"),
                    (Relation(Model::TemplateNode), "success_nodes failure_nodes always_nodes"),
                ]
            }
        }
        Model::JobNode => {
            const {
                &[
                    (Flag, "do_not_run"),
                    (Text, "ancestor_artifacts"),
                    (Relation(Model::Run(None)), "job"),
                    (run(Workflow), "workflow_job"),
                    (Relation(Model::JobNode), "success_nodes failure_nodes always_nodes"),
                ]
            }
        }
        Model::Event(Job) => {
            const {
                &[
                    (Text, "event host_name playbook play task role parent_uuid"),
                    (Flag, "failed changed"),
                    (run(Job), "job"),
                ]
            }
        }
        Model::Event(ProjectUpdate) => {
            &[(Text, "event playbook play task role"), (Flag, "failed changed")]
        }
        Model::Event(AdHoc) => &[(Text, "event host_name"), (Flag, "failed changed")],
        Model::HostSummary => {
            const {
                &[
                    (Text, "host_name"),
                    (Integer, "changed dark failures ok processed skipped ignored rescued"),
                    (Flag, "failed"),
                    (run(Job), "job"),
                ]
            }
        }
        _ => &[],
    }
}

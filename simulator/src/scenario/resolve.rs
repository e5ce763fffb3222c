//! Builds the catalog from a scenario file, and fills in what the file leaves out.

use std::collections::{BTreeMap, BTreeSet};

use serde_saphyr::Spanned;

use super::catalog::{
    AdHocRule, Catalog, Credential, Family, Inventory, Object, Role, RoleLoss, Seed, SeedSource,
    User, by_id, by_id_mut,
};
use super::format::{self, File, LaunchType};
use super::names::{Result, declared_twice, unknown};
use super::values::Prompt;
use super::yaml::{Name, ScenarioError};
use super::{templates, workflows};
use crate::types::{Id, Kind};

/// Keeps the ids of events, which are built from their run's, inside JSON's exact integers.
const MAX_RUN_ID: Id = 100_000_000;
const MAX_RUNS: usize = 200_000;

/// AWX's built-in credential types that matter at launch: name, id and `kind`.
const CREDENTIAL_TYPES: [(&str, Id, &str); 5] = [
    ("Machine", 1, "ssh"),
    ("Source Control", 2, "scm"),
    ("Vault", 3, "vault"),
    ("Network", 4, "net"),
    ("Amazon Web Services", 5, "aws"),
];

pub fn resolve(file: &File) -> Result<Catalog> {
    let mut catalog = Catalog {
        controller: file.controller.clone(),
        websocket: file.websocket.clone(),
        organizations: plain_objects(&file.organizations, "Default")?,
        instance_groups: plain_objects(&file.instance_groups, "default")?,
        execution_environments: plain_objects(&file.execution_environments, "AWX EE (latest)")?,
        ..Catalog::default()
    };
    let prefix = file.controller.prefix.trim_matches('/');
    catalog.controller.prefix =
        if prefix.is_empty() { String::new() } else { format!("/{prefix}") };

    add_users(&mut catalog, &file.users)?;
    add_inventories(&mut catalog, &file.inventories)?;
    add_credentials(&mut catalog, &file.credentials)?;
    for label in &file.labels {
        let organization = catalog.find_organization(&label.organization)?;
        let object = next_object(&catalog.objects(Family::Label), &label.name, organization)?;
        catalog.labels.push(object);
    }
    let workflow_ids = templates::add_all(&mut catalog, file)?;
    for (workflow, id) in file.workflows.iter().zip(workflow_ids) {
        workflows::add_nodes(&mut catalog, id, workflow)?;
    }
    for user in &file.users {
        grant_roles(&mut catalog, user)?;
        plan_role_loss(&mut catalog, user)?;
    }
    for rule in &file.ad_hoc_commands {
        catalog.ad_hoc.push(AdHocRule {
            module_name: rule.module_name.clone(),
            module_args: rule.module_args.clone(),
            behavior: catalog.resolve_behavior(&rule.run)?,
        });
    }
    add_seeds(&mut catalog, &file.runs)?;
    for fault in &file.faults {
        fault.value.check().map_err(|problem| ScenarioError::at(fault, problem))?;
        catalog.faults.push(fault.value.clone());
    }
    Ok(catalog)
}

fn next_object(earlier: &[&Object], name: &Name, organization: Option<Id>) -> Result<Object> {
    if earlier.iter().any(|it| it.name == name.value && it.organization == organization) {
        return Err(declared_twice(name));
    }
    Ok(Object { id: earlier.len() as Id + 1, name: name.value.clone(), organization })
}

fn plain_objects(names: &[Name], default: &str) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for name in names {
        objects.push(next_object(&objects.iter().collect::<Vec<_>>(), name, None)?);
    }
    if objects.is_empty() {
        objects.push(Object { id: 1, name: default.into(), organization: None });
    }
    Ok(objects)
}

/// `admin` always exists, with id 1.
fn add_users(catalog: &mut Catalog, users: &[format::User]) -> Result<()> {
    catalog.users.push(User {
        id: 1,
        name: "admin".into(),
        password: "password".into(),
        token: Some("admin-token".into()),
        superuser: true,
        ..User::default()
    });
    for (position, given) in users.iter().enumerate() {
        let name = &given.name.value;
        if users.iter().take(position).any(|earlier| earlier.name.value == *name) {
            return Err(declared_twice(&given.name));
        }
        let is_admin = name == "admin";
        let user = User {
            id: if is_admin { 1 } else { catalog.users.len() as Id + 1 },
            name: name.clone(),
            password: given.password.clone().unwrap_or_else(|| "password".into()),
            token: Some(given.token.clone().unwrap_or_else(|| format!("{name}-token"))),
            read_token: given.read_token.clone(),
            superuser: given.superuser.unwrap_or(is_admin),
            auditor: given.auditor,
            external: given.external,
            grants: Vec::new(),
        };
        match catalog.users.first_mut() {
            Some(admin) if is_admin => *admin = user,
            _ => catalog.users.push(user),
        }
    }
    Ok(())
}

fn grant_roles(catalog: &mut Catalog, user: &format::User) -> Result<()> {
    use Family::{Credential, InstanceGroup, Inventory, Organization, Template};
    let anything = [Template, Inventory, Credential, InstanceGroup];
    let mut grants = Vec::new();
    for (role, names, families) in [
        (Role::Member, &user.member_of, &[Organization][..]),
        (Role::WorkflowAdmin, &user.workflow_admin_of, &[Organization]),
        (Role::Read, &user.read, &anything),
        (Role::Execute, &user.execute, &[Template]),
        (Role::Approve, &user.approve, &[Template]),
        (Role::Update, &user.update, &[Template, Inventory]),
        (Role::Use, &user.uses, &[Inventory, Credential, InstanceGroup]),
        (Role::Admin, &user.admin, &anything),
    ] {
        let of_family = |&family| catalog.objects(family).into_iter().map(move |it| (family, it));
        let mut objects: Vec<_> = families.iter().flat_map(of_family).collect();
        if role == Role::Update {
            let is_project =
                |id| catalog.templates.get(id).is_some_and(|it| it.kind == Kind::ProjectUpdate);
            objects.retain(|(family, it)| *family != Template || is_project(&it.id));
        }
        for name in names {
            let before = grants.len();
            for (family, object) in &objects {
                if name.value == "*" || catalog.is_called(object, &name.value) {
                    grants.push((role, *family, object.id));
                }
            }
            if grants.len() == before {
                return Err(unknown(name, "name", objects.iter().map(|(_, it)| it.name.as_str())));
            }
        }
    }
    if let Some(resolved) = catalog.users.iter_mut().find(|it| it.name == user.name.value) {
        resolved.grants = grants;
    }
    Ok(())
}

fn plan_role_loss(catalog: &mut Catalog, user: &format::User) -> Result<()> {
    let Some(loss) = &user.loses_roles else { return Ok(()) };
    let mut objects = Vec::new();
    for name in &loss.on {
        let found = catalog.objects_called(&name.value);
        if found.is_empty() {
            return Err(ScenarioError::at(name, format!("unknown name `{}`", name.value)));
        }
        objects.extend(found);
    }
    let user = catalog.find_user(&Some(user.name.clone()))?;
    catalog.role_losses.push(RoleLoss { at: loss.at.0, user, objects });
    Ok(())
}

fn add_inventories(catalog: &mut Catalog, inventories: &[format::Inventory]) -> Result<()> {
    for given in inventories {
        let organization = catalog.find_organization(&given.organization)?;
        let object = next_object(&catalog.objects(Family::Inventory), &given.name, organization)?;
        let mut hosts = given.hosts.clone().unwrap_or_default();
        hosts.extend((1..=given.host_count).map(|number| format!("host{number}")));
        if hosts.is_empty() && given.hosts.is_none() && given.federated.is_none() {
            hosts.push("localhost".into());
        }
        let (mut groups, mut children) = (resolve_groups(given, &hosts)?, BTreeMap::new());
        for (parent, names) in &given.children {
            groups.entry(parent.clone()).or_default();
            children.insert(parent.clone(), names.iter().map(|name| name.value.clone()).collect());
        }
        if let Some(name) =
            given.children.values().flatten().find(|it| !groups.contains_key(&it.value))
        {
            return Err(unknown(name, "group", groups.keys().map(String::as_str)));
        }
        if given.smart && !(groups.is_empty() && given.sources.is_empty()) {
            return Err(ScenarioError::at(
                &given.name,
                "a smart inventory has no groups or sources",
            ));
        }
        let disabled = Vec::from_iter(given.disabled.iter().map(|name| name.value.clone()));
        hosts.retain(|host| !disabled.contains(host));
        let is_smart = given.smart;
        catalog.inventories.push(Inventory {
            object,
            hosts,
            disabled,
            groups,
            children,
            is_smart,
            ..Inventory::default()
        });
    }
    for (given, id) in inventories.iter().zip(1..) {
        add_members(catalog, given, id, inventories)?;
        add_inputs(catalog, given, id, inventories)?;
    }
    if inventories.is_empty() {
        let object = Object { id: 1, name: "Demo Inventory".into(), organization: Some(1) };
        catalog.inventories.push(Inventory {
            object,
            hosts: vec!["localhost".into()],
            ..Inventory::default()
        });
    }
    Ok(())
}

fn resolve_groups(
    given: &format::Inventory,
    hosts: &[String],
) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let known: BTreeSet<_> =
        hosts.iter().chain(given.disabled.iter().map(|it| &it.value)).collect();
    let host = |name: &Name| match known.contains(&name.value) {
        true => Ok(name.value.clone()),
        false => Err(unknown(name, "host", hosts.iter().map(String::as_str))),
    };
    let group = |(name, members): (&String, &Vec<Name>)| {
        if matches!(name.as_str(), "all" | "_meta") {
            let problem = format!("AWX reserves the group name `{name}`");
            return Err(ScenarioError::at(&given.name, problem));
        }
        Ok((name.clone(), members.iter().map(host).collect::<Result<_>>()?))
    };
    given.groups.iter().map(group).collect()
}

fn add_members(
    catalog: &mut Catalog,
    given: &format::Inventory,
    id: Id,
    all: &[format::Inventory],
) -> Result<()> {
    let Some(names) = &given.federated else { return Ok(()) };
    catalog.require_ascender("federated", &given.name)?;
    if !catalog.hosts(Some(id)).is_empty() {
        return Err(ScenarioError::at(
            &given.name,
            "a federated inventory has no hosts of its own",
        ));
    }
    let organization = catalog.find_organization(&given.organization)?;
    let mut members = Vec::new();
    for name in names {
        let member = catalog.find(Family::Inventory, name, organization)?;
        if by_id(all, member).is_some_and(|it| it.federated.is_some()) {
            return Err(ScenarioError::at(name, "a federated inventory cannot be a member"));
        }
        members.push(member);
    }
    if let Some(inventory) = by_id_mut(&mut catalog.inventories, id) {
        inventory.members = Some(members);
    }
    Ok(())
}

/// A constructed inventory has the hosts of its inputs, as after a sync.
fn add_inputs(
    catalog: &mut Catalog,
    given: &format::Inventory,
    id: Id,
    all: &[format::Inventory],
) -> Result<()> {
    let Some(names) = &given.constructed else { return Ok(()) };
    let has_hosts = given.hosts.is_some() || given.host_count > 0 || given.federated.is_some();
    if has_hosts || !given.sources.is_empty() {
        let problem = "a constructed inventory has no hosts or sources of its own";
        return Err(ScenarioError::at(&given.name, problem));
    }
    let organization = catalog.find_organization(&given.organization)?;
    let mut hosts = BTreeSet::new();
    for name in names {
        let input = catalog.find(Family::Inventory, name, organization)?;
        if by_id(all, input).is_some_and(|it| it.constructed.is_some()) {
            return Err(ScenarioError::at(name, "a constructed inventory cannot be an input"));
        }
        hosts.extend(catalog.hosts(Some(input)).iter().cloned());
    }
    if let Some(inventory) = by_id_mut(&mut catalog.inventories, id) {
        (inventory.hosts, inventory.is_constructed) = (hosts.into_iter().collect(), true);
    }
    Ok(())
}

fn add_credentials(catalog: &mut Catalog, credentials: &[format::Credential]) -> Result<()> {
    const FIRST_CUSTOM_TYPE: Id = 100;
    for given in credentials {
        let type_name = given.kind.as_deref().unwrap_or("Machine");
        let same_type = catalog.credentials.iter().filter(|it| it.type_name == type_name);
        let id = catalog.credentials.len() as Id + 1;
        let custom_id = same_type.clone().next().map_or(FIRST_CUSTOM_TYPE + id, |it| it.type_id);
        let built_in = CREDENTIAL_TYPES.into_iter().find(|(name, ..)| *name == type_name);
        let (_, type_id, kind) = built_in.unwrap_or(("", custom_id, ""));
        let organization = catalog.find_nullable_organization(&given.organization)?;
        let rivals: Vec<_> = same_type.map(|it| &it.object).collect();
        let object = Object { id, ..next_object(&rivals, &given.name, organization)? };
        catalog.credentials.push(Credential {
            object,
            type_id,
            type_name: type_name.into(),
            kind,
            vault_id: given.vault_id.clone(),
            passwords_needed: given.passwords_needed.clone(),
        });
    }
    Ok(())
}

fn add_seeds(catalog: &mut Catalog, entries: &[Spanned<format::Runs>]) -> Result<()> {
    let (mut next_id, mut total) = (1, 0);
    for entry in entries {
        let refuse = |problem: &str| Err(ScenarioError::at(entry, problem));
        let it = &entry.value;
        let keys =
            [&it.job_template, &it.workflow, &it.project, &it.inventory_source, &it.system_job];
        let mut values = catalog.resolve_values(&it.values(), Some(1))?;
        let source = match (catalog.find_targets(keys, Some(1))?.as_slice(), &it.ad_hoc_command) {
            ([template], None) => SeedSource::Template(*template),
            ([], Some(module)) => {
                values.fields.entry(Prompt::Inventory).or_insert(1.into());
                SeedSource::AdHoc(module.clone())
            }
            _ => {
                return refuse(
                    "a run needs exactly one of `job_template`, `workflow`, `project`, \
                     `inventory_source`, `system_job` and `ad_hoc_command`",
                );
            }
        };
        let count = it.count.unwrap_or(1) as usize;
        total += count;
        if total > MAX_RUNS {
            return refuse(&format!("a scenario holds at most {MAX_RUNS} runs"));
        }
        if it.at.is_some() && (it.id.is_some() || it.age.is_some()) {
            return refuse("a run with `at` is launched later, so it takes neither `id` nor `age`");
        }
        let first_id = it.id.unwrap_or(next_id);
        if !(next_id..=MAX_RUN_ID).contains(&first_id) {
            return refuse(&format!("ids ascend: this one must be from {next_id} to {MAX_RUN_ID}"));
        }
        if it.at.is_none() {
            next_id = first_id + count as Id;
        }
        catalog.seeds.push(Seed {
            source,
            first_id: it.at.is_none().then_some(first_id),
            count,
            user: catalog.find_user(&it.by)?,
            launch_type: it.launch_type.unwrap_or(LaunchType::Manual),
            at: it.at.unwrap_or_default().0 - it.age.unwrap_or_default().0,
            spread: it.spread.0,
            values,
            behavior: it.run.as_ref().map(|run| catalog.resolve_behavior(run)).transpose()?,
        });
    }
    Ok(())
}

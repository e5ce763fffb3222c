"""Makes the objects of a scenario on a real controller, and removes them with all that ran on them."""

import json

from support.api import ApiError
from support.simulator import wait_until

PROJECT = "tests/playbooks/project"
LOCAL_HOST = "ansible_connection: local\nansible_python_interpreter: '{{ ansible_playbook_python }}'\n"
ACTIVE = "new,pending,waiting,running"
# In the order of removal.
KINDS = ("workflow_job_templates", "job_templates", "inventories", "projects", "credentials", "organizations")


def eventually(condition):
    return wait_until(condition, seconds=300, every=1)


class Provisioner:
    """Each maker takes the keys of a scenario's entry as arguments, so a key that it does not know is an error."""

    def __init__(self, api, prefix):
        self._api, self._prefix = api, prefix
        self._made = {}

    def create(self, scenario, password, scm_url, scm_branch):
        [organization] = scenario["organizations"]
        self._organization = self._make("organizations", organization)["id"]
        [project] = scenario["projects"]
        self._project = self._make_project(project["name"], scm_url, scm_branch)
        makers = {
            "labels": self._make_label,
            "credentials": self._make_credential,
            "inventories": self._make_inventory,
            "job_templates": self._make_job_template,
            "workflows": self._make_workflow,
        }
        for section, make in makers.items():
            for entry in scenario.get(section, ()):
                make(**entry)
        for entry in scenario.get("users", ()):
            self._make_user(password, **entry)

    def remove(self):
        """Goes by the prefix, so it also finds what a half-finished `create` made."""
        self._cancel_runs()
        # Runs outlive their templates, and approvals their workflows.
        approvals = self._api.rows("workflow_approvals", created_by__username__startswith=self._prefix)
        for run in approvals + self._runs():
            self._delete(f"{run['type']}s/{run['id']}")
        for kind in KINDS:
            for row in self._api.rows(kind, name__startswith=self._prefix):
                self._delete(f"{kind}/{row['id']}")
            eventually(lambda kind=kind: not self._api.rows(kind, name__startswith=self._prefix))
        for user in self._api.rows("users", username__startswith=self._prefix):
            self._delete(f"users/{user['id']}")

    def _cancel_runs(self):
        def none_is_left():
            active = self._runs(status__in=ACTIVE)
            for run in active:
                try:
                    self._api.post(f"{run['type']}s/{run['id']}/cancel")
                except ApiError as error:
                    if error.status != 405:
                        raise
            return not active

        eventually(none_is_left)

    def _runs(self, **filters):
        ours = {"or__name__startswith": self._prefix, "or__created_by__username__startswith": self._prefix}
        return self._api.rows("unified_jobs", **ours, **filters)

    def _delete(self, path):
        def is_gone():
            try:
                self._api.delete(path)
            except ApiError as error:
                if "processing events" in str(error):
                    return False
                if error.status != 404:
                    raise
            return True

        eventually(is_gone)

    def _make(self, kind, name, **fields):
        self._made[name] = self._api.post(kind, name=name, **fields)
        return self._made[name]

    def _id(self, name):
        return self._made[name]["id"]

    def _make_project(self, name, scm_url, scm_branch):
        source = {"scm_type": "git", "scm_url": scm_url, "scm_branch": scm_branch, "allow_override": True}
        project = self._make("projects", name, organization=self._organization, **source)["id"]
        updates = f"projects/{project}/project_updates"
        [update] = eventually(lambda: self._api.rows(updates, not__status__in=ACTIVE))
        if update["status"] != "successful":
            output = self._api.get(f"project_updates/{update['id']}/stdout", format="json")["content"]
            raise RuntimeError(f"The controller could not fetch BIDE_LIVE_SCM_URL:\n{output}")
        eventually(lambda: self._api.get(f"projects/{project}")["scm_revision"])
        if f"{PROJECT}/build.yml" not in self._api.get(f"projects/{project}/playbooks"):
            raise RuntimeError(f"BIDE_LIVE_SCM_URL must be a copy of this repository, but it has no {PROJECT}/.")
        return project

    def _make_label(self, name):
        self._make("labels", name, organization=self._organization)

    def _make_credential(self, name, type="Machine"):
        [kind] = self._api.rows("credential_types", name=type, managed=True)
        owner = {"organization": self._organization}
        self._make("credentials", name, credential_type=kind["id"], inputs={"username": "nobody"}, **owner)

    def _make_inventory(self, name, hosts=(), sources=(), federated=(), constructed=(), **members):
        if federated or constructed:
            kind = "federated_inventories" if federated else "constructed_inventories"
            fields = {"source_vars": "plugin: constructed\n"} if constructed else {}
            inventory = self._make(kind, name, organization=self._organization, **fields)["id"]
            for member in federated or constructed:
                self._api.post(f"inventories/{inventory}/input_inventories", id=self._id(member))
            return
        inventory = self._make("inventories", name, organization=self._organization, variables=LOCAL_HOST)["id"]
        self._fill_inventory(inventory, hosts, **members)
        for source in sources:
            origin = {"source": "scm", "source_project": self._project, "source_path": f"{PROJECT}/hosts.ini"}
            self._make("inventory_sources", source["name"], inventory=inventory, **origin)

    def _fill_inventory(self, inventory, hosts, disabled=(), groups=None, children=None):
        ids = {}
        for host in (*hosts, *disabled):
            ids[host] = self._api.post("hosts", name=host, inventory=inventory, enabled=host in hosts)["id"]
        for relation, parents in (("hosts", groups or {}), ("children", children or {})):
            for group, members in parents.items():
                if group not in ids:
                    ids[group] = self._api.post("groups", name=group, inventory=inventory)["id"]
                for member in members:
                    self._api.post(f"groups/{ids[group]}/{relation}", id=ids[member])

    def _values(self, variables_field="extra_vars", inventory=None, extra_vars=None, **fields):
        """A scenario's launch values as the API's fields."""
        if inventory:
            fields["inventory"] = self._id(inventory)
        if extra_vars:
            fields[variables_field] = json.dumps(extra_vars) if variables_field == "extra_vars" else extra_vars
        return fields

    def _add_survey(self, path, survey):
        if survey:
            spec = [{"question_name": question["variable"], "required": False, **question} for question in survey]
            self._api.post(f"{path}/survey_spec", name="", description="", spec=spec)

    def _make_job_template(self, name, run, reruns=(), ask=(), credentials=(), survey=(), **values):
        playbook = name.removeprefix(self._prefix).partition("-")[0]
        template = self._make(
            "job_templates",
            name,
            project=self._project,
            playbook=f"{PROJECT}/{playbook}.yml",
            # Where a playbook remembers its earlier runs.
            use_fact_cache=bool(reruns),
            **launch_settings(ask, survey),
            **self._values(**values),
        )["id"]
        for credential in credentials:
            self._api.post(f"job_templates/{template}/credentials", id=self._id(credential))
        self._add_survey(f"job_templates/{template}", survey)

    def _make_workflow(self, name, nodes, ask=(), survey=(), **values):
        fields = {"organization": self._organization, **launch_settings(ask, survey), **self._values(**values)}
        workflow = self._make("workflow_job_templates", name, **fields)
        self._add_survey(f"workflow_job_templates/{workflow['id']}", survey)
        edges = ("success", "failure", "always")
        ids = {}
        for node in nodes:
            fields = {key: value for key, value in node.items() if key not in (*edges, "conditions")}
            ids[node["identifier"]] = self._make_node(workflow["id"], **fields)
        for node in nodes:
            for edge in edges:
                for child in node.get(edge, ()):
                    self._api.post(f"workflow_job_template_nodes/{ids[node['identifier']]}/{edge}_nodes", id=ids[child])
            for condition in node.get("conditions", ()):
                test = {key: value for key, value in condition.items() if key != "node"}
                path = f"workflow_job_template_nodes/{ids[node['identifier']]}/condition_nodes"
                self._api.post(path, id=ids[condition["node"]], **test)

    def _make_node(self, owner, identifier, job_template=None, workflow=None, approval=None, **settings):
        """`settings` are fields of the approval, or else of the node."""
        template = None if approval else self._id(job_template or workflow)
        fields = {"workflow_job_template": owner, "identifier": identifier, "unified_job_template": template}
        values = {} if approval else self._values("extra_data", **settings)
        node = self._api.post("workflow_job_template_nodes", **fields, **values)["id"]
        if approval:
            path = f"workflow_job_template_nodes/{node}/create_approval_template"
            self._api.post(path, name=approval, **settings)
        return node

    def _make_user(self, password, name, superuser=False, execute=(), approve=()):
        user = self._api.post("users", username=name, password=password, is_superuser=superuser)["id"]
        for role, templates in (("execute_role", execute), ("approval_role", approve)):
            for template in templates:
                roles = self._made[template]["summary_fields"]["object_roles"]
                self._api.post(f"users/{user}/roles", id=roles[role]["id"])


def launch_settings(ask, survey):
    prompts = {f"ask_{value}_on_launch": True for value in ask}
    return {"allow_simultaneous": True, "survey_enabled": bool(survey), **prompts}

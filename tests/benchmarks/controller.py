"""The controller that a measure runs against: the simulator, or a real one. Both hold the same templates."""

import json
import os
import ssl
from datetime import datetime

from support import stage
from support.api import Api
from support.provision import Provisioner
from support.simulator import wait_until

OBJECTS = {
    "organizations": ["@org"],
    "projects": [{"name": "@project"}],
    "inventories": [{"name": "@one", "hosts": ["web1"]}],
    "job_templates": [
        {"name": "@sleep", "inventory": "@one", "ask": ["variables"], "run": {"duration_variable": "seconds"}}
    ],
    "workflows": [
        {"name": "@gate", "nodes": [{"identifier": "gate", "approval": "@approval"}]},
        {"name": "@nested", "nodes": [{"identifier": "inner", "workflow": "@gate"}]},
    ],
}


def objects(prefix):
    return json.loads(json.dumps(OBJECTS).replace("@", prefix))


class Controller:
    def __init__(self, api, token, prefix, network, tls=None):
        self.api, self.prefix, self.tls = api, prefix, tls
        self.environment = {**network, "CONTROLLER_HOST": api.host, "CONTROLLER_OAUTH_TOKEN": token}
        self.protocol = api.host.partition(":")[0].upper()

    def start_job(self, seconds):
        """The id of a job that runs, and sleeps this long."""
        job = self._launch("job_templates", "sleep", extra_vars={"seconds": seconds})
        wait_until(lambda: self.api.get(f"jobs/{job}")["started"], seconds=300, every=0.5)
        return job

    def finished_job(self):
        job = self.start_job(1)
        wait_until(lambda: self.api.get(f"jobs/{job}")["event_processing_finished"], seconds=300, every=0.5)
        return job

    def start_gate(self, name="gate"):
        """The ids of a workflow job, and of the approval that holds it."""

        def pending():
            rows = self.api.rows("workflow_approvals", name=f"{self.prefix}approval", status="pending")
            return {row["id"] for row in rows}

        before = pending()
        workflow = self._launch("workflow_job_templates", name)
        [approval] = wait_until(lambda: pending() - before, seconds=300, every=0.5)
        return workflow, approval

    def approve(self, approval):
        self.api.post(f"workflow_approvals/{approval}/approve")

    def finished_at(self, run):
        """By the controller's clock, which must agree with this machine's."""
        [row] = self.api.rows("unified_jobs", id=run)
        return datetime.fromisoformat(row["finished"].replace("Z", "+00:00")).timestamp()

    def _launch(self, kind, name, **values):
        [template] = self.api.rows(kind, name=self.prefix + name)
        return self.api.post(f"{kind}/{template['id']}/launch", **values)["id"]


def simulated(bench, tls, capacity):
    scenario = objects(stage.PREFIX)
    for template in scenario["job_templates"] + scenario["workflows"]:
        template["allow_simultaneous"] = True
    sim = bench.simulate({**scenario, "controller": {"capacity": capacity}}, tls=tls)
    context = ssl.create_default_context(cafile=sim.tls_dir / "ca.pem") if tls else None
    return Controller(Api(sim.url, context, sim.token), sim.token, stage.PREFIX, bench.trust(sim), context)


def real(cleanup):
    """The controller in CONTROLLER_HOST. `cleanup` removes what was made on it."""
    lease = cleanup.enter_context(stage.lease())
    api, prefix = stage.live_api(lease["host"], lease["token"]), lease["prefix"]
    scenario = {**objects(prefix), "labels": [], "credentials": [], "users": []}
    Provisioner(api, prefix).create(scenario, None, lease["scm_url"], os.environ.get("BIDE_LIVE_SCM_BRANCH", ""))
    return Controller(api, lease["token"], prefix, stage.live_network(), stage.live_tls())

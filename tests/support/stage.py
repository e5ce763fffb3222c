"""A controller that holds the objects of playbooks/files/objects.yml: the simulator, or a real one."""

import contextlib
import json
import os
import secrets
import ssl

import pytest

from support import abilities
from support.api import Api, ApiError
from support.provision import Provisioner

PREFIX = "bide-test-"
USERS = ("admin", "approver", "launcher")
# What the modules need to reach a real controller, beside its address and a login.
PASSED_ON = ("CONTROLLER_VERIFY_SSL", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class Stage:
    def __init__(self, api, prefix, password, network, abilities, moment, patience):
        """`moment` is a timeout that is meant to run out, yet lets a task start. `patience` must never run out."""
        self.prefix, self.abilities = prefix, abilities
        self._network = {**network, "CONTROLLER_HOST": api.host}
        self._password = password
        self._tokens = {user: api.logged_in((prefix + user, password)).post("tokens")["token"] for user in USERS}
        self.admin = api.logged_in(self._tokens["admin"])
        self.approver = api.logged_in(self._tokens["approver"])
        templates = self.admin.rows("job_templates", name__startswith=prefix)
        self.variables = {
            "prefix": prefix,
            "moment": moment,
            "patience": patience,
            "password": password,
            "tokens": self._tokens,
            "api_url": api.url,
            "validate_certs": verifies(network),
            "job_templates": {template["name"].removeprefix(prefix): template["id"] for template in templates},
        }

    def environment(self, login="token"):
        """The variables with which the modules act as the admin."""
        if login == "token":
            return {**self._network, "CONTROLLER_OAUTH_TOKEN": self._tokens["admin"]}
        return {**self._network, "CONTROLLER_USERNAME": f"{self.prefix}admin", "CONTROLLER_PASSWORD": self._password}

    def launches(self):
        """The ids of the runs that the users started themselves, and that were not deleted."""
        filters = {"created_by__username__startswith": self.prefix, "launch_type__in": "manual,relaunch"}
        return {run["id"] for run in self.admin.rows("unified_jobs", **filters)}

    def token_ids(self):
        return {token["id"] for token in self.admin.rows("tokens", user__username__startswith=self.prefix)}


def verifies(variables):
    return variables.get("CONTROLLER_VERIFY_SSL", "").lower() not in ("false", "no", "off", "0", "f", "n")


def simulated(simulate, tls, mode):
    able = abilities.on_simulator(mode)
    sim = simulate({**abilities.objects(able), "controller": {"mode": mode}}, tls=tls)
    network = {"SSL_CERT_FILE": str(sim.tls_dir / "ca.pem")} if tls else {}
    api = Api(sim.url, ssl.create_default_context(cafile=network["SSL_CERT_FILE"]) if tls else None, sim.token)
    return Stage(api, PREFIX, "password", network, able, moment=2, patience=60)


def live_settings():
    """The controller's address, a superuser's login and the repository. None of them has a default."""
    host, scm_url = os.environ.get("CONTROLLER_HOST"), os.environ.get("BIDE_LIVE_SCM_URL")
    pair = os.environ.get("CONTROLLER_USERNAME"), os.environ.get("CONTROLLER_PASSWORD")
    login = os.environ.get("CONTROLLER_OAUTH_TOKEN") or (pair if all(pair) else None)
    needs = {
        "CONTROLLER_HOST to the controller's address": host,
        "CONTROLLER_OAUTH_TOKEN, or CONTROLLER_USERNAME and CONTROLLER_PASSWORD, to a superuser's": login,
        "BIDE_LIVE_SCM_URL to a git URL at which the controller can fetch this repository": scm_url,
    }
    if missing := [f"\n  Set {need}." for need, value in needs.items() if not value]:
        raise pytest.UsageError(f"The live tests need a real controller. See tests/README.md.{''.join(missing)}")
    return host if "://" in host else f"https://{host}", login, scm_url


def live_network():
    return {name: value for name, value in os.environ.items() if name.upper() in PASSED_ON}


def live_tls():
    tls = ssl.create_default_context()
    if not verifies(live_network()):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def live_api(host, login):
    return Api(host, live_tls(), login)


@contextlib.contextmanager
def lease():
    """A prefix on the real controller, and a token. Everything under the prefix is removed at the end."""
    host, login, scm_url = live_settings()
    api = live_api(host, login)
    try:
        [me] = api.rows("me")
    except (ApiError, OSError) as error:
        raise pytest.UsageError(f"Could not log in at {api.url}: {error}") from None
    if not me["is_superuser"]:
        raise pytest.UsageError(f"The live tests make users and organizations: {me['username']} must be a superuser.")

    prefix = f"{PREFIX}{secrets.token_hex(4)}-"
    with contextlib.ExitStack() as cleanup:
        if not isinstance(login, str):
            # The controller hashes a password anew for every request.
            made = api.post("tokens", description=prefix)
            cleanup.callback(api.delete, f"tokens/{made['id']}")
            login = made["token"]
        cleanup.callback(Provisioner(api.logged_in(login), prefix).remove)
        yield {"host": host, "token": login, "scm_url": scm_url, "prefix": prefix}


def live(worker, host, token, scm_url, prefix):
    """Makes one worker's objects within a `lease`."""
    api, prefix, password = live_api(host, token), f"{prefix}{worker}-", secrets.token_urlsafe(24)
    able = abilities.on_controller(api)
    scenario = json.loads(json.dumps(abilities.objects(able)).replace(PREFIX, prefix))
    Provisioner(api, prefix).create(scenario, password, scm_url, os.environ.get("BIDE_LIVE_SCM_BRANCH", ""))
    return Stage(api, prefix, password, live_network(), able, moment=15, patience=240)


def live_objects(scenario, host, token, scm_url, prefix):
    """Makes one test's objects within a `lease`."""
    api, prefix = live_api(host, token), f"{prefix}{secrets.token_hex(2)}-"
    Provisioner(api, prefix).create(scenario(prefix), None, scm_url, os.environ.get("BIDE_LIVE_SCM_BRANCH", ""))
    return api, {**live_network(), "CONTROLLER_HOST": host, "CONTROLLER_OAUTH_TOKEN": token}

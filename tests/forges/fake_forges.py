"""Loopback stand-ins for GitHub and GitLab that enforce each one's documented rules."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SHA = "5f3c9a1e" * 5
TOKEN = "forge-token-7c1d"
READ_ONLY_TOKEN = "forge-token-read"
# A job of GitLab's own CI, in every pipeline.
CI_JOB = "test"


@dataclass
class Answer:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, **more):
        self.answer = Answer(status, {"message": message, **more})


# Faults other than an answer: never answer, or act and then hang up.
STALL = "stall"
LOSE_ANSWER = "lose answer"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.forge.handle(self.command, self.path, self.headers, body)
        if answer is None:
            self.close_connection = True
            return
        payload = json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(payload)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class FakeForge:
    """`post_faults` are used up one a POST; `outage` meets every request while it is set."""

    sha = SHA
    token = TOKEN
    read_only_token = READ_ONLY_TOKEN

    def __init__(self):
        self.requests = []
        self.post_faults = []
        self.outage = None
        self.history = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.forge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def options(self):
        names = {"forge": self.name, "api_url": self.url, "repository": self.repository}
        return {**names, "sha": self.sha, "token": self.token}

    @property
    def posts(self):
        return self.requests.count("POST")

    def statuses(self):
        """The present status of each context."""
        return {row["context"]: row for row in self.history}

    def handle(self, method, target, headers, body):
        with self._lock:
            self.requests.append(method)
            fault = self.outage
            if not fault and method == "POST" and self.post_faults:
                fault = self.post_faults.pop(0)
            if fault in (None, LOSE_ANSWER):
                answer = self._serve(method, target, headers, body)
                return None if fault else answer
        if fault == STALL:
            self._closed.wait()
            return None
        return fault

    def _serve(self, method, target, headers, body):
        url = urlsplit(target)
        try:
            token = headers.get("Authorization", "").removeprefix("Bearer ")
            if not headers.get("User-Agent"):
                raise Refusal(403, "A User-Agent header is required")
            if token not in (TOKEN, READ_ONLY_TOKEN):
                raise Refusal(401, f"Bad credentials: {token}")
            pattern = self.post_path if method == "POST" else self.read_path
            match = re.fullmatch(pattern, url.path)
            if not match:
                raise Refusal(404, "Not Found")
            if method == "GET":
                return Answer(200, self.read(match[1], dict(parse_qsl(url.query))))
            if token == READ_ONLY_TOKEN:
                raise Refusal(403, "Forbidden")
            if headers.get("Content-Type") != "application/json":
                raise Refusal(400, "The body is not JSON")
            return Answer(201, self.post(match[1], json.loads(body)))
        except Refusal as refusal:
            return refusal.answer

    def record(self, context, state, body):
        texts = {key: body.get(key) for key in ("description", "target_url")}
        self.history.append({"context": context, "state": state, **texts})


def page_of(rows, query, default_size):
    size = min(int(query.get("per_page", default_size)), 100)
    start = (int(query.get("page", 1)) - 1) * size
    return rows[start : start + size]


def is_web_url(text):
    return text is None or re.match(r"https?://\S+$", text)


class FakeGitHub(FakeForge):
    """Enterprise Server, which has the API under /api/v3."""

    name = "github"
    repository = "acme/shop"
    post_path = r"/api/v3/repos/acme/shop/statuses/(\w+)"
    read_path = r"/api/v3/repos/acme/shop/commits/(\w+)/status"

    def read(self, sha, query):
        if sha != SHA:
            raise Refusal(404, "Ref not found")
        latest = list({row["context"].lower(): row for row in self.history}.values())
        return {"total_count": len(latest), "statuses": page_of(latest, query, 30)}

    def post(self, sha, body):
        if sha != SHA:
            raise Refusal(422, f"No commit found for SHA: {sha}")
        context = body.get("context", "default")
        description = body.get("description") or ""
        earlier = sum(row["context"].lower() == context.lower() for row in self.history)
        rules = {
            "state is not included in the list": body.get("state") in ("pending", "success", "failure", "error"),
            "description is too long (maximum is 140 characters)": len(description) <= 140,
            "description doesn't accept 4-byte Unicode": all(c <= "\uffff" for c in description),
            "context is too long (maximum is 255 characters)": len(context) <= 255,
            "target_url must use http(s) scheme": is_web_url(body.get("target_url")),
            "This SHA and context has reached the maximum number of statuses.": earlier < 1000,
        }
        broken = [{"code": "custom", "message": rule} for rule, kept in rules.items() if not kept]
        if broken:
            raise Refusal(422, "Validation Failed", errors=broken)
        self.record(context, body["state"], body)
        return self.history[-1]


class FakeGitLab(FakeForge):
    name = "gitlab"
    repository = "acme/web/shop"
    post_path = r"/api/v4/projects/(?:acme%2Fweb%2Fshop|42)/statuses/(\w+)"
    read_path = r"/api/v4/projects/(?:acme%2Fweb%2Fshop|42)/repository/commits/(\w+)/statuses"

    def __init__(self):
        self.pipelines = {}
        self.children = set()
        self.jobs = []
        # Before 17.8 there is no pipeline_id among them.
        self.filters = ("name", "ref", "pipeline_id")
        super().__init__()

    def add_pipeline(self, ref="main", is_child=False):
        self.pipelines[len(self.pipelines) + 1] = ref
        if is_child:
            self.children.add(len(self.pipelines))
        return len(self.pipelines)

    def current_jobs(self):
        return list({(job["pipeline_id"], job["name"]): job for job in self.jobs}.values())

    def read(self, sha, query):
        if not SHA.startswith(sha):
            raise Refusal(404, "404 Commit Not Found")
        filters = {key: query[key] for key in self.filters if key in query}
        jobs = self.current_jobs() if sha == SHA else []
        jobs = [job for job in jobs if all(str(job[k]) == v for k, v in filters.items())]
        return page_of(jobs, query, 20)

    def post(self, sha, body):
        if not SHA.startswith(sha):
            raise Refusal(404, "404 Commit Not Found")
        state, name = body.get("state"), body.get("name") or body.get("context") or "default"
        if state not in ("pending", "running", "success", "failed", "canceled", "skipped"):
            raise Refusal(400, None, error="state does not have a valid value")
        self._validate(name, body)
        pipeline = self._pipeline(body)
        place = {"pipeline_id": pipeline, "ref": self.pipelines[pipeline], "name": name}
        job = next((job for job in self.current_jobs() if place.items() <= job.items()), None)
        if job is None or job["status"] not in ("pending", "running"):
            job = {"id": len(self.jobs) + 1, **place, "description": None, "target_url": None}
            self.jobs.append(job)
        elif state == "pending" or (job["status"] == "running" and state in ("running", "skipped")):
            raise Refusal(400, f"Cannot transition status via :{state} from :{job['status']}")
        job.update({key: body[key] for key in ("description", "target_url") if body.get(key)})
        job["status"] = state
        self.record(name, state, job)
        return job

    def _validate(self, name, body):
        texts = ("ref", "target_url", "description")
        errors = {key: ["is too long"] for key in texts if len(body.get(key) or "") > 255}
        if not is_web_url(body.get("target_url")):
            errors["target_url"] = ["is blocked: Only allowed schemes are http, https"]
        if name == CI_JOB:
            errors["name"] = ["has already been taken"]
        if errors:
            raise Refusal(400, errors)

    def _pipeline(self, body):
        """The newest that matches and is not a child, or else a new one."""
        matches = [
            number
            for number, ref in self.pipelines.items()
            if number not in self.children and body.get("ref", ref) == ref and body.get("pipeline_id", number) == number
        ]
        if not matches and "pipeline_id" in body:
            raise Refusal(404, "404 Pipeline for pipeline_id, sha and ref Not Found")
        return matches[-1] if matches else self.add_pipeline(body.get("ref", "main"))

"""A plain client of the controller's API, to set the stage and to check on the modules."""

import base64
import json
import urllib.error
import urllib.parse
import urllib.request


class ApiError(Exception):
    def __init__(self, request, status, body):
        super().__init__(f"{request.method} {request.full_url} answered {status}: {body[:500]}")
        self.status = status


class Api:
    def __init__(self, host, tls, login):
        """`tls` is an SSL context, and `login` a token or a pair of user name and password."""
        self.host, self.url = host, f"{host.rstrip('/')}/api/v2/"
        self._tls = tls
        if isinstance(login, str):
            self._authorization = f"Bearer {login}"
        else:
            self._authorization = f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"

    def logged_in(self, login):
        return Api(self.host, self._tls, login)

    def get(self, path, **query):
        return self._call("GET", f"{path}/?{urllib.parse.urlencode(query)}")

    def fields(self, path):
        """The fields of a list's rows, which it names even while it is empty."""
        return self._call("OPTIONS", f"{path}/")["actions"]["GET"]

    def rows(self, path, **query):
        pages = [self.get(path, page_size=200, **query)]
        while pages[-1]["next"]:
            pages.append(self.get(path, page_size=200, page=len(pages) + 1, **query))
        return [row for page in pages for row in page["results"]]

    def post(self, path, **body):
        return self._call("POST", f"{path}/", json.dumps(body).encode())

    def delete(self, path):
        self._call("DELETE", f"{path}/")

    def _call(self, method, path, body=None):
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "application/json"}, method=method)
        request.add_unredirected_header("Authorization", self._authorization)
        # A loopback server is never behind the developer's proxy.
        is_local = urllib.parse.urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")
        proxies = urllib.request.ProxyHandler({} if is_local else None)
        opener = urllib.request.build_opener(proxies, urllib.request.HTTPSHandler(context=self._tls))
        try:
            with opener.open(request, timeout=120) as answer:
                return json.loads(answer.read() or "null")
        except urllib.error.HTTPError as error:
            raise ApiError(request, error.code, error.read().decode(errors="replace")) from None

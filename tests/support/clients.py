"""An agent and a person, as plain HTTP clients."""

import html
import json
import re
import ssl
from functools import cache

import httpx2

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"


def http(base_url, **options):
    return httpx2.Client(base_url=base_url, timeout=60, trust_env=False, verify=_tls(), **options)


@cache
def _tls():
    """One for all clients: making it takes longer than most tests."""
    return ssl.create_default_context()


def rpc_request(method, params=None, version=MODERN):
    """The body and the headers of a well-formed request."""
    params, headers = dict(params or {}), {"MCP-Protocol-Version": version}
    if version == MODERN:
        meta = {META + "protocolVersion": version, META + "clientCapabilities": {}}
        params["_meta"] = meta | params.get("_meta", {})
        headers["Mcp-Method"] = method
        if isinstance(name := params.get("name") or params.get("uri"), str):
            headers["Mcp-Name"] = name
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}, headers


class Agent:
    def __init__(self, url, token, path="/mcp"):
        self.token, self.path = token, path
        self.http = http(url, headers={"Authorization": f"Bearer {token}"})

    def post(self, method, params=None, version=MODERN):
        body, headers = rpc_request(method, params, version)
        headers["Content-Type"] = "application/json"
        return self.http.post(self.path, content=json.dumps(body), headers=headers)

    def rpc(self, method, params=None, version=MODERN):
        answer = self.post(method, params, version).json()
        assert "result" in answer, answer
        return answer["result"]

    def attempt(self, tool, /, **arguments):
        """Whether the call failed, and its answer."""
        result = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        answer = json.loads(result["content"][0]["text"])
        assert result.get("structuredContent") == (None if result["isError"] else answer)
        return result["isError"], answer

    def call(self, tool, /, **arguments):
        failed, answer = self.attempt(tool, **arguments)
        assert not failed, answer
        return answer

    def do(self, tool, /, **arguments):
        """The result of a write that applies at once."""
        answer = self.call(tool, **arguments)
        assert answer["ok"], answer
        return answer["result"]

    def fails(self, tool, /, **arguments):
        failed, answer = self.attempt(tool, **arguments)
        assert failed, answer
        return answer

    def tools(self):
        return {tool["name"]: tool for tool in self.rpc("tools/list")["tools"]}


def field_value(page, name):
    match = re.search(rf'name="{name}" value="([^"]*)"', page.text)
    return match and html.unescape(match[1])


def words(page):
    """What a person reads on a page."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


class Person:
    """A browser without JavaScript."""

    def __init__(self, url):
        self.http = http(url, follow_redirects=True, headers={"Accept": "text/html"})
        self._csrf = None

    def get(self, path, **query):
        page = self.http.get(path, params=query or None)
        self._csrf = field_value(page, "csrf_token") or self._csrf
        return page

    def read(self, path, **query):
        page = self.get(path, **query)
        assert page.status_code == 200, words(page)
        return words(page)

    def post(self, path, /, **fields):
        if self._csrf is None:
            self.get("/login")
        page = self.http.post(path, data={"csrf_token": self._csrf, **fields})
        self._csrf = field_value(page, "csrf_token") or self._csrf
        return page

    def submit(self, path, /, **fields):
        page = self.post(path, **fields)
        assert page.status_code == 200, words(page)
        return page

    def sign_in(self, email, password):
        self.submit("/login", email=email, password=password)
        return self

    def digest(self, proposal_id):
        return field_value(self.get(f"/ai/inbox/{proposal_id}"), "digest")

    def approve(self, proposal_id, digest=None):
        digest = digest or self.digest(proposal_id) or ""
        return self.post(f"/ai/inbox/{proposal_id}/approve", digest=digest)

    def undo(self, audit_id):
        return self.post(f"/ai/audit/{audit_id}/undo")

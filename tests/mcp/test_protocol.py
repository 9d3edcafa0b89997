import base64
import json
import socket

import pytest

from tests.support.clients import META, MODERN, Agent, http, rpc_request
from tests.support.team import Team

LEGACY = ("2025-11-25", "2025-06-18")


@pytest.fixture
def agent(team):
    return team.agent()


def error(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(
    ("asked", "agreed"), [*zip(LEGACY, LEGACY, strict=True), (MODERN, LEGACY[0]), ([], LEGACY[0])]
)
def test_initialize_agrees_on_a_legacy_version(agent, asked, agreed):
    response = agent.post("initialize", {"protocolVersion": asked}, version="1999-01-01")
    assert response.json()["result"]["protocolVersion"] == agreed
    assert not {"mcp-session-id", "set-cookie"} & set(response.headers)


def test_discover_and_lists_can_be_cached_privately(agent):
    assert agent.rpc("server/discover")["supportedVersions"] == [MODERN, *LEGACY]
    for method in ("server/discover", "tools/list", "prompts/list", "resources/templates/list"):
        result = agent.rpc(method)
        assert (result["resultType"], result["cacheScope"]) == ("complete", "private")
        assert result["_meta"][META + "serverInfo"]["name"] == "alianhub"


@pytest.mark.parametrize(
    ("method", "params", "modern", "legacy"),
    [
        ("nope", {}, (404, -32601), (200, -32601)),
        ("tools/call", {"name": "nope"}, (200, -32602), (200, -32602)),
        ("tools/call", {"name": 5}, (200, -32602), (200, -32602)),
        ("tools/call", {"name": "task_get", "arguments": 5}, (200, -32602), (200, -32602)),
        ("tools/list", {"cursor": "x"}, (200, -32602), (200, -32602)),
        ("prompts/get", {"name": "nope"}, (200, -32602), (200, -32602)),
        ("resources/read", {"uri": "a://b"}, (200, -32602), (200, -32002)),
    ],
)
def test_errors_in_each_era(agent, method, params, modern, legacy):
    assert error(agent.post(method, params)) == modern
    assert [error(agent.post(method, params, version)) for version in LEGACY] == [legacy] * 2


def test_ping_is_legacy_only(agent):
    assert agent.rpc("ping", version=LEGACY[1]) == {}
    assert error(agent.post("ping")) == (404, -32601)
    plain = {"jsonrpc": "2.0", "id": "a", "method": "ping"}
    assert agent.http.post("/mcp", json=plain).json() == {"jsonrpc": "2.0", "id": "a", "result": {}}


@pytest.mark.parametrize(
    ("body", "expected", "cause"),
    [
        (b"{", (400, -32700), "not valid JSON"),
        (b"\xff", (400, -32700), "not valid JSON"),
        (b'{"a": "\\ud800"}', (400, -32700), "surrogate"),
        (b'{"a": 1e999}', (400, -32700), "number"),
        (b"[" * 33 + b"]" * 33, (400, -32700), "32 levels"),
        (b"[" * 100_000, (400, -32700), "JSON"),
        (b"[" * 32 + b"]" * 32, (400, -32600), "batches"),
        (b'{"jsonrpc": "2.0", "id": 1, "result": {}}', (400, -32600), "method"),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', (400, -32600), "id"),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', (400, -32600), "id"),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": []}', (200, -32602), "object"),
        (b" " * (2 * 1024 * 1024 + 1), (413, -32600), "2 MiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_is_told_why(agent, body, expected, cause):
    for content in (body, iter([body])):  # With a length, and chunked.
        response = agent.http.post("/mcp", content=content)
        assert error(response) == expected
        assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("path", ["/mcp", "/login", "/oauth/token"])
def test_malformed_chunks_are_the_senders_fault(server, agent, path):
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {agent.token}\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), 30) as sender:
        sender.sendall(head.encode() + b"no size\r\n")
        sender.shutdown(socket.SHUT_WR)
        answer = sender.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 400") and b"malformed" in answer
    assert answer.count(b"HTTP/1.1") == 1


def test_a_notification_is_accepted_in_silence(agent):
    response = agent.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/x"})
    assert (response.status_code, response.content) == (202, b"")


def test_modern_headers_must_equal_the_body(agent):
    body, good = rpc_request("tools/call", {"name": "person_me"})
    for name in good:
        for headers in ({**good, name: "Other"}, {k: v for k, v in good.items() if k != name}):
            response = agent.http.post("/mcp", json=body, headers=headers)
            assert (*error(response), response.json()["id"]) == (400, -32020, 7)
    encoded = f"=?base64?{base64.b64encode(b'person_me').decode()}?="
    for name, status in ((encoded, 200), ("=?base64?!?=", 400)):
        sent = agent.http.post("/mcp", json=body, headers=good | {"Mcp-Name": name})
        assert sent.status_code == status
    del body["params"]["_meta"][META + "clientCapabilities"]
    assert error(agent.http.post("/mcp", json=body, headers=good)) == (400, -32602)


def test_an_unsupported_version_lists_ours(agent):
    answer = agent.post("tools/list", version="2030-01-01").json()["error"]
    assert answer["code"] == -32022
    assert answer["data"] == {"supported": [MODERN, *LEGACY], "requested": "2030-01-01"}


def test_listen_is_acknowledged_and_ends(agent):
    response = agent.post("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
    first, last = (json.loads(x[6:]) for x in response.text.splitlines() if x.startswith("data: "))
    assert first["params"]["notifications"] == {}
    assert last["result"]["_meta"][META + "subscriptionId"] == 7


def test_checks_come_in_order(team, agent):
    nobody = http(team.server.url)
    assert nobody.post("/mcp", headers={"Host": "evil.example"}).status_code == 403
    assert nobody.post("/mcp", headers={"Origin": "https://evil.example"}).status_code == 403
    missing, wrong = nobody.get("/mcp"), Agent(team.server.url, "ahp_é".encode().hex()).post("ping")
    assert error(missing) == error(wrong) == (401, -32001)
    assert "invalid_token" not in missing.headers["WWW-Authenticate"]
    assert 'error="invalid_token"' in wrong.headers["WWW-Authenticate"]
    assert agent.http.get("/mcp").status_code == agent.http.delete("/mcp").status_code == 405
    assert error(nobody.post(f"/mcp?access_token={agent.token}")) == (400, -32600)


def test_an_allowed_origin_gets_cors(agent):
    response = agent.http.options("/mcp", headers={"Origin": "https://claude.ai"})
    assert response.headers["Access-Control-Allow-Origin"] == "https://claude.ai"


def test_the_token_fixes_the_workspace(team):
    assert team.agent(path=f"/mcp?companyId={team.workspace_id}").call("person_me")
    assert error(team.agent(path="/mcp?companyId=other").post("tools/list")) == (403, -32003)


def test_the_manifest_is_public(team):
    data = http(team.server.url).get("/mcp/manifest").json()["data"]
    assert {tool["name"] for tool in data["tools"]} == set(team.agent().tools())
    assert "task.delete" in data["never"]


def test_instructions_name_only_the_tools_held(team):
    full = team.agent().rpc("server/discover")["instructions"]
    narrow = team.agent(scopes=["tasks:read"], grants=[]).rpc("server/discover")["instructions"]
    assert len(full) <= 4000 and "person_me" in full and "only reads" not in full
    assert "only reads" in narrow and "task_get" in narrow and "person_me" not in narrow


def test_the_address_narrows_the_tools(team):
    reader = team.agent(path="/mcp?readonly=1")
    assert all(tool["annotations"]["readOnlyHint"] for tool in reader.tools().values())
    assert error(reader.post("tools/call", {"name": "task_comment"})) == (200, -32602)
    assert error(team.agent(path="/mcp?toolsets=nope").post("tools/list")) == (400, -32600)


def test_the_allowance_is_per_connection_across_workers(start_server):
    team = Team(start_server(workers=2, RATE_LIMIT_PER_MIN="12", MCP_TOOLS_DATA="off"))
    token = team.token(grants=[])
    answers = [Agent(team.server.url, token).post("tools/list") for _ in range(13)]
    assert [answer.status_code for answer in answers] == [200] * 12 + [429]
    busy = answers[-1].json()
    assert busy["code"] == "server_busy"
    assert busy["retryAfter"] == int(answers[-1].headers["Retry-After"]) > 0
    other = team.agent(grants=[])
    assert "task_get" in other.tools() and "person_me" not in other.tools()

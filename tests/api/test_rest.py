"""REST over real HTTP."""

from datetime import UTC, datetime, timedelta

import pytest

from alianhub.storage.tasks import tasks
from tests.support.apps import EVERYDAY, connect_app
from tests.support.clients import Agent, http
from tests.support.rest import problem, rest, rest_with
from tests.support.team import Team


def walk(api, path, key, between=lambda: None, **query):
    rows = []
    while True:
        answer = api.get(path, params=query).json()
        rows += answer[key]
        if "nextCursor" not in answer:
            return rows
        query["cursor"] = answer["nextCursor"]
        between()


def test_a_task_from_its_making_to_the_trash(team):
    api = rest(team)
    made = api.post("/tasks", json={"projectId": "WEB", "title": "Ship", "dueDate": "2030-01-31"})
    assert made.status_code == 201
    path = made.headers["Location"].removeprefix("/api/v1")
    assert api.patch(path, json={"dueDate": None, "assigneeIds": ["me"]}).status_code == 200
    assert api.post(f"{path}/comments", json={"text": "On it"}).status_code == 201
    task = api.get("/tasks/WEB-1").json()
    assert (task["dueDate"], task["assignedToCaller"], task["commentCount"]) == (None, True, 1)
    assert len(api.get(f"{path}/history").json()["entries"]) == 3

    held = api.delete(path)
    assert held.status_code == 202 and api.get(path).status_code == 200
    assert team.person().approve(held.json()["proposalId"]).status_code == 200
    state = api.get(held.headers["Location"].removeprefix("/api/v1")).json()
    assert state["state"] == "applied"
    assert problem(api.get(path), 404)["detail"] == "task not found"


def test_the_gate_judges_a_route_as_it_does_a_tool(team):
    team.task()
    assert rest(team).patch("/tasks/WEB-1", json={"status": "Done"}).status_code == 202
    plain = rest(team, grants=()).patch("/tasks/WEB-1", json={"title": "Mine"})
    assert "tasks:manage" in problem(plain, 403)["detail"]
    assert 'scope="tasks:manage"' in plain.headers["WWW-Authenticate"]
    refused = problem(rest(team, "guest").post("/tasks/WEB-1/comments", json={"text": "Hi"}), 403)
    assert "Refused" in team.person().read(f"/ai/audit/{refused['auditId']}")

    app = rest_with(team, connect_app(team, scopes=EVERYDAY).token)
    assert app.get("/tasks/WEB-1").status_code == 200
    problem(app.post("/tasks", json={"projectId": "WEB", "title": "New"}), 403)


def test_a_hidden_task_answers_as_a_missing_one(team):
    hidden = team.task("Secret", team.project("OPS", private=True).id)
    api = rest(team)
    for method, tail in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/comments")):
        answers = [api.request(method, f"/tasks/{name}{tail}") for name in (hidden.id, "0" * 24)]
        assert problem(answers[0], 404) == problem(answers[1], 404)
    assert api.get("/tasks").json() == {"tasks": []}


def test_a_walk_sees_each_task_once_whatever_happens_meanwhile(team):
    keys, api = [team.task(f"Task {n}").key for n in range(7)], rest(team)

    def disturb():
        team.task("Later")
        api.patch("/tasks/WEB-1", json={"title": f"Edited at {datetime.now(UTC)}"})

    assert [row["key"] for row in walk(api, "/tasks", "tasks", disturb, limit=2)] == keys[::-1]


def test_lists_in_other_orders_leave_out_later_inserts_too(team):
    api, later = rest(team, "owner"), iter(("ZA", "ZB", "ZC"))
    team.project("AAA"), team.list("Second"), team.task()
    projects = walk(
        api, "/projects", "projects", lambda: team.project(next(later), name="Zed"), limit=1
    )
    assert [row["key"] for row in projects] == ["AAA", "WEB"]
    lists = walk(api, "/projects/WEB/lists", "sprints", lambda: team.list("Later"), limit=1)
    assert [row["name"] for row in lists] == ["Tasks", "Second"]


def test_a_cursor_is_good_for_one_list_and_one_token(team):
    team.task(), team.task()
    api = rest(team)
    cursor = api.get("/tasks", params={"limit": 1}).json()["nextCursor"]
    for client, query in (
        (rest(team), {}),
        (api, {"state": "open"}),
        (api, {"cursor": "A" + cursor}),
    ):
        assert (
            "cursor"
            in problem(client.get("/tasks", params={"cursor": cursor} | query), 422)["detail"]
        )


def test_updated_since_is_inclusive_and_ends(team):
    old, second, third = (team.task(title) for title in ("Old", "Second", "Third"))
    team.force(tasks, {"id": old.id}, updated_at=datetime.now(UTC) - timedelta(days=3))
    api = rest(team)
    api.patch(f"/tasks/{second.id}", json={"priority": "LOW"})
    since = api.get("/tasks").json()["tasks"][0]["updatedAt"]
    found = walk(api, "/tasks", "tasks", lambda: team.task("Later"), updated_since=since, limit=1)
    assert [row["key"] for row in found] == [third.key, second.key]


def test_etags(team):
    team.task()
    api, other = rest(team), rest(team, "owner")
    tag = api.get("/tasks/WEB-1").headers["ETag"]
    unchanged = api.get("/tasks/WEB-1", headers={"If-None-Match": f'"other", W/{tag}'})
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    other.patch("/tasks/WEB-1", json={"title": "Theirs"})

    def save(**headers):
        return api.patch("/tasks/WEB-1", json={"title": "Mine"}, headers=headers)

    problem(save(**{"If-Match": tag}), 412)
    # The failed comparison did not count as reading their change.
    assert "changed since" in problem(save(), 409)["detail"]
    fresh = api.get("/tasks/WEB-1", headers={"If-None-Match": tag})
    assert fresh.json()["title"] == "Theirs"
    retry = {"If-Match": fresh.headers["ETag"], "Idempotency-Key": "k"}
    assert save(**retry).json() == save(**retry).json() and save(**retry).json()["ok"]


def test_an_idempotency_key_is_a_request_id(team):
    token = team.token()
    api, new = rest_with(team, token), {"projectId": "WEB", "title": "Once"}
    first, again = (api.post("/tasks", json=new, headers={"Idempotency-Key": "a"}) for _ in "12")
    assert (again.status_code, again.json()) == (201, first.json())
    assert Agent(team.server.url, token).call("task_create", **new, requestId="a") == first.json()
    problem(
        api.post("/tasks", json=new | {"title": "Other"}, headers={"Idempotency-Key": "a"}), 409
    )
    assert len(api.get("/tasks").json()["tasks"]) == 1


@pytest.mark.parametrize(
    ("method", "path", "sent", "status", "says"),
    [
        ("POST", "/tasks", {"json": {"projectId": "WEB"}}, 400, "title"),
        ("POST", "/tasks", {"json": {"projectId": "WEB", "title": "A", "x": 1}}, 400, "'x'"),
        ("POST", "/tasks", {"json": {"projectId": "WEB", "title": " "}}, 422, "blank"),
        ("POST", "/tasks", {"json": []}, 400, "object"),
        ("POST", "/tasks", {"json": {"title": "x" * 2_200_000}}, 413, "2 MiB"),
        ("POST", "/tasks", {"data": {"title": "A"}}, 415, "application/json"),
        ("PATCH", "/tasks/WEB-1", {"json": {"status": "Nope"}}, 422, "status"),
        ("GET", "/tasks?limit=0", {}, 400, "limit"),
        ("GET", "/tasks?updated_since=yesterday", {}, 422, "updated_since"),
        ("GET", "/tasks?access_token=x", {}, 422, "Authorization"),
        ("GET", "/tasks/%00", {}, 422, "NUL"),
        ("GET", "/tasks", {"headers": {"Authorization": "Bearer no"}}, 401, "token"),
        ("GET", "/tasks", {"headers": {"Origin": "https://example.com"}}, 403, "origin"),
        ("GET", "/nothing", {}, 404, "not found"),
        ("PUT", "/tasks", {}, 405, "not allowed"),
    ],
)
def test_an_error_names_its_cause(team, method, path, sent, status, says):
    team.task()
    assert says in problem(rest(team).request(method, path, **sent), status)["detail"]


def test_a_cookie_is_no_credential(team):
    problem(team.person().http.get("/api/v1/me"), 401)


def test_rest_and_mcp_share_one_allowance(start_server):
    team = Team(start_server(RATE_LIMIT_PER_MIN="4"))
    agent = team.agent()
    api = rest_with(team, agent.token)
    answers = [(agent.post("tools/list"), api.get("/me")) for _ in range(5)]
    assert sum(each.status_code == 200 for pair in answers for each in pair) <= 8
    assert problem(answers[-1][1], 429)["retryAfter"] == int(answers[-1][1].headers["Retry-After"])
    assert http(team.server.url).get("/api/openapi.json").json()["openapi"] == "3.1.0"


def test_an_oversized_address_or_header_is_a_problem_too(team):
    api = rest(team)
    assert "4,094 bytes" in problem(api.get("/tasks", params={"query": "a" * 5000}), 414)["detail"]
    assert (
        "8,190 bytes" in problem(api.get("/tasks", headers={"X-Long": "a" * 9000}), 431)["detail"]
    )

"""The tools that read projects, people, places and history, and search."""

from datetime import timedelta

import pytest
from sqlalchemy import text

from alianhub.storage.journal import changes
from alianhub.storage.projects import projects
from alianhub.storage.search import create_index
from alianhub.storage.types import now
from alianhub.work.docs import NewDoc, create_doc
from tests.support.team import Team


def every_page(agent, tool, key, between=lambda: None, **arguments):
    rows, cursor = [], None
    while True:
        answer = agent.call(tool, **arguments, cursor=cursor)
        rows += answer[key]
        if not (cursor := answer.get("nextCursor")):
            return rows
        between()


def add_doc(team, task, title, body="", **details):
    with team.acting() as actor:
        return create_doc(actor, task, NewDoc(title=title, text=body, **details))


@pytest.mark.parametrize(
    ("tool", "key", "id_key"), [("tasks_search", "tasks", "taskId"), ("search", "results", "id")]
)
def test_paging_through_85_matches_while_tasks_are_added_gives_each_once(team, tool, key, id_key):
    wanted = [team.task(f"Match {n}").id for n in range(85)]
    rows = every_page(team.agent(), tool, key, lambda: team.task("Match"), query="match", limit=20)
    assert sorted(row[id_key].removeprefix("task:") for row in rows) == wanted


def test_a_project_its_statuses_and_its_people(team):
    ops, owner = team.project("OPS", private=True), team.agent("owner")
    details = owner.call("project_get", projectId="ops")
    assert (details["private"], details["members"], details["statusCount"]) == (
        True,
        [team.ids["owner"]],
        4,
    )
    statuses = owner.call("statuses_list", projectId=ops.id)["statuses"]
    assert [s["name"] for s in statuses] == ["To Do", "In Progress", "In Review", "Done"]
    members = every_page(owner, "members_list", "members", projectId="OPS", limit=3)
    assert [(m["role"], m["opensProject"]) for m in members] == [
        ("admin", True),
        ("guest", False),
        ("member", False),
        ("owner", True),
    ]
    assert [m["name"] for m in owner.call("members_list", query="GUE")["members"]] == [
        "Sample Guest"
    ]
    kept = team.agent("owner", projectIds=["OPS"]).call("members_list")["members"]
    assert [m["role"] for m in kept] == ["admin", "owner"]


def test_working_days(team):
    agent = team.agent()
    week = agent.call("workdays_get", projectId="WEB")
    assert (week["of"], week["dayNumbers"], week["holidays"]) == (
        "workspace",
        [1, 2, 3, 4, 5],
        None,
    )
    assert week["daysOff"] == ["Sunday", "Saturday"]
    team.force(projects, {"id": team.web.id}, working_days=[0, 1])
    week = agent.call("workdays_get", projectId="WEB")
    assert (week["of"], week["workingDays"]) == ("project", ["Sunday", "Monday"])
    assert agent.fails("workdays_get", projectId="NONE")["error"] == "project not found"


def test_every_screen_link_opens(team):
    task, agent, member = team.task(), team.agent(), team.person("member")
    schema = agent.tools()["screen_link"]["inputSchema"]["properties"]
    needs = {
        "task": {"taskId": task.key},
        "project": {"projectId": "WEB"},
        "list": {"sprintId": task.list_id},
        "doc": {"pageId": add_doc(team, task, "Plan")},
    }
    calls = [{"screen": name, **needs.get(name, {})} for name in schema["screen"]["enum"]]
    calls += [{"screen": "list", "view": view, **needs["list"]} for view in schema["view"]["enum"]]
    for call in [*calls, {"screen": "everything", "mine": True}]:
        url = agent.call("screen_link", **call)["url"]
        assert url.startswith(team.server.url) and member.get(url).status_code == 200, call
    assert agent.fails("screen_link", screen="task", taskId="WEB-9") == {"error": "not found"}
    assert "needs taskId" in agent.fails("screen_link", screen="task")["error"]
    assert "does not take mine" in agent.fails("screen_link", screen="home", mine=True)["error"]


def test_person_place_follows_the_persons_own_visits(team):
    team.project("APP")
    task, other, agent = team.task("Here"), team.task(project="APP"), team.agent()
    team.person().get(f"/tasks/{task.id}")
    nowhere = agent.call("person_place")
    assert (nowhere["place"], nowhere["fresh"]) == (None, False) and "ask" in nowhere["note"]
    for path in (f"/projects/{team.web.id}", f"/lists/{task.list_id}", f"/tasks/{task.id}"):
        team.person("member").get(path)
    answer = agent.call("person_place")
    assert answer["fresh"] and answer["place"]["task"] == {"id": task.id, "name": "Here"}
    assert [place["kind"] for place in answer["earlier"]] == ["sprint", "project"]
    team.person("member").get(f"/tasks/{other.id}")
    assert team.agent(projectIds=["WEB"]).call("person_place")["place"]["task"]["id"] == task.id
    team.person().submit(f"/tasks/{other.id}/trash")
    assert agent.call("person_place")["place"]["task"]["id"] == task.id


def test_history_names_the_agent_and_narrows_to_it(team):
    task, agent = team.task(), team.agent()
    agent.do("task_status_set", taskId=task.id, status="In Progress")
    team.person().submit(f"/tasks/{task.id}/links", url="https://example.com/pull/1")
    assert [
        e["text"] for e in every_page(agent, "task_history", "entries", taskId=task.id, limit=2)
    ] == [
        "Sample Owner added link: https://example.com/pull/1, Pull request",
        "Claude, for Sample Member changed Status from To Do to In Progress",
        "Sample Owner created task",
    ]
    [line] = agent.call("task_history", taskId=task.id, agentsOnly=True)["entries"]
    assert (line["actorType"], line["userId"]) == ("agent", team.ids["member"])
    assert [k["kind"] for k in agent.call("task_links_list", taskId=task.id)["links"]] == ["pr"]


def test_history_keeps_logged_time_to_its_person_and_admins(team):
    task, owner = team.task(), team.agent("owner")
    owner.do("timelog_start", taskId=task.id)

    def shows_time(agent):
        answers = agent.call("task_history", taskId=task.id), agent.call("changes_list")
        return ["time entry" in str(answer) for answer in answers]

    assert shows_time(owner) == shows_time(team.agent("admin")) == [True, True]
    assert shows_time(team.agent()) == [False, False]


def test_changes_list_resumes_and_shows_only_what_can_be_read(team):
    team.project("OPS", private=True)
    task, agent = team.task("Old"), team.agent()
    team.force(changes, {"workspace_id": team.workspace_id}, at=now() - timedelta(days=3))
    quiet = agent.call("changes_list")
    assert quiet["changes"] == []
    since = str((now() - timedelta(days=5)).date())
    assert "Old" in str(every_page(agent, "changes_list", "changes", since=since, limit=1))

    team.task("Hidden", "OPS"), add_doc(team, task, "Hidden", private=True)
    team.person().submit(f"/tasks/{task.id}/edit", title="New")
    news = agent.call("changes_list", cursor=quiet["resumeCursor"])
    [change] = news["changes"]
    assert (change["by"], change["actorType"]) == ("Sample Owner", "person")
    assert change["items"] == [
        {"ref": f"task:{task.id}", "name": "WEB-1 New", "text": "changed Title from Old to New"}
    ]
    assert agent.call("changes_list", cursor=news["resumeCursor"])["changes"] == []
    add_doc(team, task, "Shared plan")
    assert "Shared plan" in str(agent.call("changes_list"))
    assert "Shared plan" not in str(
        team.agent(scopes=["tasks:read"], grants=()).call("changes_list")
    )
    assert "since" in agent.fails("changes_list", since="yesterday")["error"]


def fill_index(team):
    """On SQLite, a long text takes those that were waiting into the index."""
    team.task("Filler", description=" ".join(f"w{n}" for n in range(1000)))


@pytest.mark.parametrize("waiting", [True, False])
def test_search_takes_words_literally_in_any_script(team, waiting):
    agent = team.agent()
    team.task("Café menu", description="Ärger im Büro, NOT near x*y")
    team.task("東京都の会議室", description="한국어 문서 and a café")
    remarked = team.task("Plain")
    agent.do("task_comment", taskId=remarked.id, body="Проверка 北京")
    if not waiting:
        fill_index(team)

    def found(query):
        return [r["title"].split()[0] for r in agent.call("search", query=query)["results"]]

    assert found("CAFE") == ["WEB-1", "WEB-2"], "A match in the title comes first."
    assert found("buro ärger") == found('"not" NEAR(x*') == found("menu -büro") == ["WEB-1"]
    assert (
        found("東京")
        == found("会議")
        == found("室")
        == found("京都の")
        == found("국어")
        == ["WEB-2"]
    )
    assert found("проверка") == found("北京") == found("web-3") == ["WEB-3"]
    assert found("京") == ["WEB-2", "WEB-3"]
    for nothing in ("caf", "cafe OR plain", "京東", "'", "*", "a' | b:* \\", "§cafe plain", ""):
        assert found(nothing) == [], nothing


def test_the_index_follows_edits_undo_and_the_trash(team):
    task, agent = team.task("Alpha"), team.agent()
    doc = add_doc(team, task, "Guide", "filler " * 6000 + "needle")

    def found(query, by=agent):
        return [result["id"] for result in by.call("search", query=query)["results"]]

    renamed = agent.call("task_update", taskId=task.id, title="Beta")
    assert (found("alpha"), found("beta")) == ([], [f"task:{task.id}"])
    team.person().undo(renamed["auditId"])
    team.person().undo(agent.call("task_comment", taskId=task.id, body="Gamma")["auditId"])
    assert (found("alpha"), found("beta"), found("gamma")) == ([f"task:{task.id}"], [], [])

    [result] = agent.call("search", query="needle")["results"]
    assert result["text"].endswith("needle") and result["url"].endswith(f"/docs/{doc}")
    rest = agent.call(
        "fetch", id=result["id"], offset=agent.call("fetch", id=result["id"])["nextOffset"]
    )
    assert rest["text"].endswith("needle") and rest["nextOffset"] is None
    no_docs = team.agent(scopes=["tasks:read"], grants=())
    assert found("needle", no_docs) == [] and no_docs.fails("fetch", id=result["id"])["refused"]
    team.person().submit(f"/tasks/{task.id}/trash")
    assert found("alpha") == []


def test_texts_are_found_on_both_sides_of_a_batch_and_in_a_rebuilt_index(start_server):
    team = Team(start_server())
    agent, old = team.agent(), team.task("Early")

    def found(query):
        return len(agent.call("search", query=query)["results"])

    fill_index(team)
    for task in (old, team.task("Early")):
        agent.do("task_update", taskId=task.id, title="Late")
    assert (found("early"), found("late")) == (0, 2)
    fill_index(team)
    assert (found("early"), found("late")) == (0, 2)
    with team.install.database.transaction() as db:
        # As when an import is swept away. SQLite then gives out the same numbers again.
        db.start_writing("migrations")
        db.run(text("UPDATE search_texts SET words = '' WHERE n > 2"))
        db.run(text("DELETE FROM search_texts WHERE n > 2"))
    team.task("Reborn")
    assert found("reborn") == 1
    fill_index(team)
    assert (found("reborn"), found("filler")) == (1, 2)

    team.task("Alpha")
    with team.install.database.transaction() as db:
        db.start_writing("migrations")
        if db.dialect.name == "sqlite":
            db.run(text("DROP TABLE search_index"))
        db.run(text("DROP TABLE search_texts"))
        create_index(db)
    assert len(team.agent().call("search", query="alpha")["results"]) == 1


def test_resources_and_their_completion(team):
    team.project("OPS", private=True)
    task, hidden = team.task("Ship it", description="Soon"), team.task("Ship more", "OPS")
    add_doc(team, task, "Launch / plan", "Step one"), add_doc(team, hidden, "Launch costs")
    agent = team.agent()

    def read(uri):
        return agent.rpc("resources/read", {"uri": uri})["contents"][0]["text"]

    def complete(name, value, by=agent):
        ref = {"type": "ref/resource", "uri": f"alianhub://{name}/{{{name}}}"}
        params = {"ref": ref, "argument": {"name": name, "value": value}}
        return by.rpc("completion/complete", params)["completion"]["values"]

    [project] = agent.rpc("resources/list")["resources"]
    assert "- In Review" in read(project["uri"])
    assert read("alianhub://task/WEB-1").startswith("# WEB-1 Ship it")
    assert read("alianhub://doc/Launch%20%2F%20plan") == "Step one"
    assert len(agent.rpc("resources/templates/list")["resourceTemplates"]) == 3
    for uri in ("alianhub://task/OPS-1", "alianhub://task/%00", "alianhub://x/1"):
        assert agent.post("resources/read", {"uri": uri}).json()["error"]["code"] == -32602
        legacy = agent.post("resources/read", {"uri": uri}, "2025-11-25")
        assert legacy.json()["error"]["code"] == -32002
    assert complete("project", "") == complete("project", "we") == ["WEB"]
    assert complete("task", "ship") == complete("task", "web-") == complete("task", "") == ["WEB-1"]
    assert complete("task", "OPS-") == complete("task", "\0") == []
    assert complete("doc", "laun") == ["Launch / plan"]
    assert complete("doc", "", team.agent(scopes=["tasks:read"], grants=())) == []
    assert agent.post("completion/complete", {"ref": 1}).json()["error"]["code"] == -32602


def test_some_filters_come_with_the_work_tools(start_server):
    team = Team(start_server(MCP_TOOLS_WORK="off"))
    filters = {"tag": "Bug", "priority": "HIGH", "sprintId": team.task().list_id}
    for agent, left in ((team.agent(), {"sprintId"}), (team.agent(grants=()), set())):
        listed = agent.tools()["tasks_search"]["inputSchema"]["properties"]
        assert listed.keys() & {"field", *filters} == left
        hint = agent.fails("tasks_search", nope=1)["next"]
        assert set(hint.removesuffix(".").partition(" takes ")[2].split(", ")) == listed.keys()
        for name, value in filters.items():
            failed, answer = agent.attempt("tasks_search", **{name: value})
            assert failed == ("MCP_TOOLS_WORK" in str(answer)) == (name not in left)

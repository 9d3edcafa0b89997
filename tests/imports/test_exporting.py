import csv
import io
import json
import re

import pytest

from alianhub.errors import Invalid
from alianhub.storage.projects import projects
from tests.registry.scene import build_scene
from tests.support.importing import bring, tasks_in
from tests.support.rest import rest
from tests.support.team import Team


def test_an_export_holds_only_what_its_person_can_open(team):
    hidden = [
        build_scene(team, team.project("OPS", private=True), None, "owner"),
        build_scene(team, team.web, team.list("Budget", sharing="private"), "owner"),
    ]
    seen = team.task("In the open")
    for scene in hidden:
        link = {"taskId": seen.id, "relatedTaskId": scene.task, "type": "blocks"}
        team.agent("owner").do("task_relation_add", **link)
    api = rest(team)
    for path in ("/export", "/projects/WEB/export", "/projects/WEB/tasks.csv"):
        text = api.get(path).raise_for_status().text
        assert "In the open" in text and "Budget" not in text and "OPS" not in text
        assert not any(scene.task in text or scene.list in text for scene in hidden)
        assert "secret" not in text.lower() and '"piece"' not in text
    for text in (team.person(role).get("/export.json").text for role in ("member", "guest")):
        assert "In the open" in text and "created" in text.lower()
        assert not re.search('(?i)secret|Budget|OPS|"(piece|agents_done|role|timesheet)"', text)

    def kinds(**token):
        records = rest(team, "owner", **token).get("/export").json()["records"]
        return {record["record"] for record in records}

    granted = {"attachment", "piece", "channel", "message"}
    assert kinds() - kinds(grants=[]) == granted
    reading = ["projects:read", "tasks:read"]
    assert not kinds(scopes=reading, grants=[]) & {"doc", "event", "time", *granted}
    kept_to_one = rest(team, "owner", projectIds=[team.web.id]).get("/export").text
    assert "Quarterly secret" in kept_to_one
    assert not re.search('OPS|"(event|message|goal|workspace|role)"', kept_to_one)
    assert api.get("/projects/OPS/export").status_code == 404
    assert rest(team, scopes=["docs:read"], grants=[]).get("/export").status_code == 403

    copy = bring(other := Team(team.server), api.get("/projects/WEB/export").content)
    assert tasks_in(other, copy["projectId"]).keys() == {"In the open"}


def test_a_damaged_export_adds_nothing(team):
    team.task("One")
    export = team.person().get("/export.json").json()
    [task] = [record for record in export["records"] if record["record"] == "task"]
    for change, cause in (
        ({"list_id": team.list("Not in the file")}, "not in the file"),
        ({"parent_id": task["id"]}, "circle"),
        ({"priority": "SOON"}, "priority"),
        ({"closed_at": task["created_at"]}, "does not fit"),
    ):
        records = [r | change if r is task else r for r in export["records"]]
        with pytest.raises(Invalid, match=cause):
            bring(team, json.dumps(export | {"records": records}))
    assert len(team.rows(projects, workspace_id=team.workspace_id)) == 1


def test_a_view_as_csv_is_filtered_ordered_safe_and_imports_again(team):
    titles = ["+2", "=1+1", "'=quoted", 'Say "hi", twice']
    for title in titles:
        team.task(title, priority="HIGH", dueDate="2026-03-04", assigneeIds=["Sample Member"])
    team.task("Filtered out")
    query = {"projectId": "WEB", "priority": "HIGH", "sortBy": "created", "sortDirection": "asc"}
    assert "/export.csv?" in team.person().get(f"/projects/{team.web.id}").text
    file = team.person().get("/export.csv", **query).content
    rows = list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))
    assert [row["Title"] for row in rows] == ["'+2", "'=1+1", "''=quoted", 'Say "hi", twice']

    back = tasks_in(team, bring(team, file)["projectId"])
    assert sorted(back) == sorted(titles)
    one = back["=1+1"]
    assert (one.priority, one.due, one.assignee_ids) == ("HIGH", "2026-03-04", [team.ids["member"]])

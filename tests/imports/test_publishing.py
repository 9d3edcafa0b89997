import json
import signal
import subprocess
from datetime import timedelta

import pytest

from alianhub.errors import Conflict, Refused
from alianhub.storage.automations import automation_runs
from alianhub.storage.comments import comments
from alianhub.storage.fields import computed_values
from alianhub.storage.imports import import_batches, import_runs
from alianhub.storage.notifications import notifications
from alianhub.storage.projects import projects
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.work.automations.inputs import RuleParts
from alianhub.work.automations.rules import create_rule
from alianhub.work.fields.defining import make_field
from alianhub.work.fields.inputs import FieldSpec
from alianhub.work.imports.stage import SteppedStage
from alianhub.work.imports.sweeping import sweep
from alianhub.work.inputs import parse
from tests.support.by_hand import last_change
from tests.support.clients import words
from tests.support.importing import bring, tasks_in
from tests.support.rest import rest
from tests.support.snapshot import snapshot
from tests.support.waiting import eventually

HEAD = "Key,Title,Status,Tags,List,Assignee,Parent,Comment,Due date,Cost\n"
ROWS = HEAD + (
    "Z-1,Zebra,Parked,Stripes,Zoo,Sample Member,,Zebra talk,2020-01-01,3\n"
    "Z-2,Zebra foal,To Do,,,Sample Member,Z-1,,,4\n"
    "Z-3,Zebra crossing,In Progress,,,Sample Member,,,,\n"
)


def meanwhile(monkeypatch, act):
    """Runs `act` once everything is staged, just before it is published."""
    publishing = SteppedStage.publishing

    def later(stage):
        monkeypatch.undo()
        act()
        return publishing(stage)

    monkeypatch.setattr(SteppedStage, "publishing", later)


def seen_by(team, api, agent):
    paths = ("/tasks", "/search?query=zebra", "/changes", "/projects", "/projects/WEB/lists")
    paths += ("/projects/WEB/tags", "/projects/WEB/statuses", "/tasks?query=Z-1")
    answers = [{**api.get(path).json(), "cursor": None} for path in paths]
    pages = (
        "/trash",
        "/trash?kind=projects",
        "/trash?kind=lists",
        f"/projects/{team.web.id}/lists",
    )
    return answers, agent.call("tasks_next"), [team.person().read(page) for page in pages]


@pytest.mark.parametrize("target", [{"projectId": "WEB"}, {"newProject": "Zebras"}])
def test_nothing_shows_until_all_does_and_one_undo_takes_it_back(team, monkeypatch, target):
    api, agent = rest(team, "owner"), team.agent()
    with team.acting() as actor:
        rule = {
            "trigger": "task.created",
            "actions": [{"action": "add_comment", "config": {"body": "x"}}],
        }
        create_rule(actor, team.web, parse(RuleParts, rule), enabled=True)
    before, shown, staged = snapshot(team), seen_by(team, api, agent), {}

    def look():
        assert len(team.rows(tasks, workspace_id=team.workspace_id)) == 3
        assert seen_by(team, api, agent) == shown
        staged["at"] = now()

    meanwhile(monkeypatch, look)
    report = bring(team, ROWS, **target)
    changed = api.get("/tasks", params={"updated_since": staged["at"].isoformat()}).json()
    assert len(changed["tasks"]) == len(agent.call("tasks_next")["tasks"]) == 3
    assert not team.rows(notifications, user_id=team.ids["member"])
    assert not team.rows(automation_runs, workspace_id=team.workspace_id)
    whole = snapshot(team)

    undone = team.person().undo(report["auditId"])
    assert "Undone." in words(undone) and api.get("/tasks").json()["tasks"] == []
    assert not {key for key in snapshot(team).keys() - before.keys() if key[1] != "comments"}
    assert "Undone." in words(team.person().undo(last_change(team)))
    assert snapshot(team) == whole and len(agent.call("tasks_next")["tasks"]) == 3


@pytest.mark.parametrize("target", [{"projectId": "WEB"}, {"newProject": "Zebras"}])
def test_an_import_that_was_worked_on_stays(team, target):
    report = bring(team, ROWS, **target)
    said = team.agent().call("task_comment", taskId="Zebra foal", body="Started on this")
    assert "Zebra foal has been worked on since" in words(team.person().undo(report["auditId"]))
    assert len(tasks_in(team, report["projectId"])) == 3
    team.person().undo(said["auditId"])
    assert "Undone." in words(team.person().undo(report["auditId"]))
    assert bring(team, ROWS, **target)["created"] == 3


def test_a_longer_file_adds_its_new_rows_and_rollups_follow(team, monkeypatch):
    with team.acting() as actor:
        make_field(actor, team.web, parse(FieldSpec, {"name": "Cost", "type": "number"}))
        rollup = {"name": "Below", "type": "rollup", "function": "sum", "source": "Cost"}
        make_field(actor, team.web, parse(FieldSpec, rollup))
    bring(team, ROWS, projectId="WEB")
    zebra = tasks_in(team, team.web.id)["Zebra"]

    def total():
        return team.rows(computed_values, task_id=zebra.id)[0].number

    early = []
    meanwhile(monkeypatch, lambda: early.append(total()))
    report = bring(team, ROWS + "Z-4,Second foal,,,,,Z-1,,,10\n", projectId="WEB")
    foal = tasks_in(team, team.web.id)["Second foal"]
    assert (report["created"], report["skipped"], foal.parent, foal.list) == (1, 3, "Zebra", "Zoo")
    assert (early, total()) == ([4], 14)
    team.person().undo(report["auditId"])
    assert total() == 4


def test_of_two_imports_at_once_one_gives_way(team, monkeypatch):
    meanwhile(monkeypatch, lambda: bring(team, ROWS, projectId="WEB"))
    with pytest.raises(Conflict, match="changed meanwhile"):
        bring(team, ROWS, projectId="WEB")
    assert len(team.rows(tasks, workspace_id=team.workspace_id)) == 3


def test_a_member_imports_only_what_a_member_may(team):
    for by, target in (("guest", {"projectId": "WEB"}), ("member", {"newProject": "Mine"})):
        with pytest.raises(Refused):
            bring(team, ROWS, by, **target)
    content = (
        "Summary,Issue key,Status,Comment\nA,X-1,Parked,1/Jan/26 9:00 AM;Sample Owner;Agreed\n"
    )
    bring(team, content, "member", projectId="WEB")
    task = tasks_in(team, team.web.id)["A"]
    assert task.status == "To Do" and "Status: Parked" in task.description
    [comment] = task.comments
    assert (comment.author_id, comment.text) == (
        team.ids["member"],
        "Sample Owner wrote:\n\nAgreed",
    )


def test_a_killed_import_leaves_nothing_and_is_swept(team, tmp_path):
    (file := tmp_path / "many.csv").write_text(
        "Title,Comment\n" + "".join(f"Zebra {n},Said {n}\n" for n in range(6000))
    )
    server = team.server
    arguments = ("import", str(file), "--email", team.emails["owner"], "--new-project", "Zebras")
    with subprocess.Popen(
        [*server.command, *arguments], env=server.env, cwd=server.folder
    ) as child:
        staged = eventually(lambda: team.rows(tasks, workspace_id=team.workspace_id))
        child.send_signal(signal.SIGKILL)
    api = rest(team, "owner")
    assert (
        api.get("/tasks").json()["tasks"] == []
        and len(api.get("/projects").json()["projects"]) == 1
    )

    [run] = team.rows(import_runs, workspace_id=team.workspace_id)
    team.force(import_runs, {"id": run.id}, touched_at=now() - timedelta(hours=1))
    sweep.run(team.install, {})
    assert not team.rows(tasks, workspace_id=team.workspace_id)
    assert not team.rows(comments, task_id=staged[0].id) + team.rows(import_batches, run_id=run.id)
    assert len(team.rows(projects, workspace_id=team.workspace_id)) == 1
    assert "interrupted" in team.person().read(f"/import/{run.id}")

    file.write_text(ROWS)
    report = json.loads(server.run(*arguments, "--json").stdout)
    assert (report["created"], report["skipped"]) == (3, 0)
    assert tasks_in(team, report["projectId"]).keys() == {"Zebra", "Zebra foal", "Zebra crossing"}


def test_an_agents_import_waits_and_shows_its_tasks(team):
    agent, api = team.agent("owner"), rest(team, "owner")
    preview = agent.call("csv_validate", projectId="WEB", csv=ROWS)
    assert preview["created"] == 3 and preview["tasks"][1]["parent"] == "Z-1"
    waiting = api.post("/projects/WEB/imports", json={"csv": ROWS})
    assert waiting.status_code == 202 and not team.rows(tasks, project_id=team.web.id)
    proposal = waiting.json()["proposalId"]
    card = team.person().read(f"/ai/inbox/{proposal}")
    assert "Zebra (Parked, Medium, due 2020-01-01, Sample Member, Stripes)" in card
    assert "Zebra talk" in card and team.person().approve(proposal).status_code == 200
    assert tasks_in(team, team.web.id)["Zebra"].comments[0].agent_name == "Claude"
    assert agent.do("csv_import", projectId="WEB", csv=ROWS)["skipped"] == 3
    for csv, limit in (("Title\n" + "a\n" * 1001, "1,000 rows"), ("é" * 600_000, "1 MiB")):
        assert limit in api.post("/projects/WEB/imports", json={"csv": csv}).json()["detail"]


def test_an_import_into_a_private_list_is_told_only_to_its_people(team):
    team.list("Budget", sharing="private")
    report = bring(team, "Title,List,Due\nSalaries,Budget,hush-hush\n", projectId="WEB")
    assert "hush-hush" in team.person().read(f"/ai/audit/{report['auditId']}")
    team.person().undo(report["auditId"])
    assert "hush" not in team.person("member").read(f"/projects/{team.web.id}", view="activity")
    assert "hush" not in rest(team).get("/changes").text

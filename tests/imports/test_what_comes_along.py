"""Files, history, policies and people's own things, on their way out and in again."""

import hashlib
import json
import re
from base64 import b64encode

import pytest

from alianhub import journal
from alianhub.access.permissions import Permission
from alianhub.errors import Invalid, Refused, TooLarge
from alianhub.integrations.files.store import key_of
from alianhub.storage.attachments import stored_files
from alianhub.storage.calendar import calendar_events
from alianhub.storage.chat import channels
from alianhub.storage.docs import pages
from alianhub.storage.goals import goals
from alianhub.storage.journal import changes, entries
from alianhub.storage.projects import projects
from alianhub.storage.tasks import tasks
from alianhub.storage.timesheets import timesheets
from alianhub.storage.types import now
from alianhub.storage.workspaces import roles, workspaces
from alianhub.work.attachments.sweeping import sweep_files
from alianhub.work.calendar import builtin
from alianhub.work.calendar.events import EventEdits
from alianhub.work.chat.rooms import ChannelDetails, NewSpace, create_channel, create_space
from alianhub.work.comments import add_comment
from alianhub.work.docs.changing import NewDoc, Place, add_doc
from alianhub.work.goals.changing import GoalDetails, create_goal
from alianhub.work.imports.inputs import MAX_BYTES
from alianhub.work.inputs import parse
from alianhub.work.lists import find_list
from alianhub.work.project_settings import set_overrides
from alianhub.work.projects import PROJECT_ROW
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.moving import move_task
from alianhub.work.timesheets import weeks
from alianhub.work.timesheets.entries import NewEntry, log_time
from tests.support.clients import words
from tests.support.commands import fails, succeeds
from tests.support.files import TELLTALE, photo
from tests.support.files import uploaded as attach
from tests.support.importing import bring, tasks_in
from tests.support.rest import rest
from tests.support.team import Team


def export_of(team, by="owner", **query):
    return team.person(by).get("/export.json", **query).json()


def files_of(team, report):
    """The bytes of each attachment of its one task, by name."""
    [task], api = tasks_in(team, report["projectId"]).values(), rest(team, "owner")
    listed = api.get(f"/tasks/{task.id}").json()["attachments"]
    return {a["name"]: api.get(f"/attachments/{a['attachmentId']}/content").content for a in listed}


def on_disk(team):
    folder = team.install.settings.alianhub_data_dir
    return [folder / key_of(f.id) for f in team.rows(stored_files, workspace_id=team.workspace_id)]


def sweep_later(team):
    team.force(stored_files, {"workspace_id": team.workspace_id}, sweep_at=now())
    sweep_files.run(team.install, {})


def test_files_come_back_with_their_bytes_and_are_checked_as_uploads(team):
    team.task()
    large = bytes(range(256)) * 2500
    attach(rest(team), large, "large.bin")
    export, other = export_of(team), Team(team.server)
    [sample] = [record for record in export["records"] if record["record"] == "attachment"]
    for name, content, digest in (
        ("../photo.jpg", photo(), None),
        ("broken.jpg", photo()[:200], None),
        ("altered.txt", b"altered", "0" * 64),
    ):
        facts = {"name": name, "sha256": digest or hashlib.sha256(content).hexdigest()}
        piece = {"record": "piece", "id": name, "data": b64encode(content).decode()}
        export["records"] += [sample | facts | {"id": name}, piece]
    report = bring(other, json.dumps(export))
    files = files_of(other, report)
    assert files.keys() == {"large.bin", "photo.jpg"} and files["large.bin"] == large
    assert TELLTALE.encode() not in files["photo.jpg"]
    warned = " ".join(report["warnings"])
    assert re.search("damaged in the export.*altered.txt", warned) and "broken.jpg" in warned

    # The undone project is in the trash, which keeps its files for a restore.
    assert "Undone." in words(other.person().undo(report["auditId"]))
    sweep_later(other)
    other.person().submit(f"/trash/{report['projectId']}/restore", kind="projects")
    assert files_of(other, report) == files and len(on_disk(other)) == 2

    assert "piece" not in {r["record"] for r in export_of(team, withoutFiles="true")["records"]}
    on_disk(team)[0].unlink()
    assert "large.bin" in " ".join(bring(team, json.dumps(export_of(team)))["warnings"])


def test_an_import_that_fails_leaves_no_file(team):
    task = team.task()
    attach(rest(team), b"some bytes")
    export, other = export_of(team), Team(team.server)
    [said] = [r for r in export["records"] if r["record"] == "history" and r["is_subject"]]
    export["records"].append(said | {"id": "late", "task_id": f"not {task.id}"})
    with pytest.raises(Invalid, match="not in the file"):
        bring(other, json.dumps(export))
    [path] = on_disk(other)
    [file] = other.rows(stored_files, workspace_id=other.workspace_id)
    assert path.exists() and file.sweep_at
    sweep_later(other)
    assert not path.exists() and on_disk(other) == []


def test_limits_are_named_and_the_command_takes_an_export_of_any_size(team, tmp_path, monkeypatch):
    team.task()
    attach(rest(team), b"x" * 2000)
    export = json.dumps(export_of(team))
    (ours := tmp_path / "ours.json").write_text(export)
    with (theirs := tmp_path / "theirs.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    target = ("--email", team.emails["owner"], "--new-project", "A copy")
    assert "at most 100 MiB" in fails(team.server, "import", theirs, *target)
    monkeypatch.setattr("alianhub.work.imports.inputs.MAX_BYTES", 1000)
    assert "Added 1 tasks" in succeeds(team.server, "import", ours, *target)
    monkeypatch.setattr("alianhub.work.imports.files.MAX_BYTES", 1000)
    with pytest.raises(TooLarge, match="at most 25 MiB"):
        bring(team, export)


def test_history_comes_back_marked_and_no_less_private(team):
    task = team.task("Old work", list=team.list("Budget", sharing="private"))
    team.task("Outside work", team.project("OPS").id)
    for n in range(16):
        with team.acting() as owner:
            add_comment(owner, task, f"Remark {n}.")
    open_list = team.list("Open")
    with team.acting() as owner:
        move_task(owner, find_task(owner, task.id), find_list(owner, open_list))
    with team.acting("admin") as admin:
        log_time(admin, find_task(admin, task.id), parse(NewEntry, {"minutes": 77}))
    agent = team.agent("owner")
    agent.do("task_relation_add", taskId=task.id, relatedTaskId="OPS-1", type="blocks")
    agent.do("task_update", taskId=task.id, priority="URGENT", reason="A customer waits")
    before = [e["text"] for e in agent.call("task_history", taskId=task.id)["entries"]]

    other = Team(team.server)
    logged = len(other.rows(changes, workspace_id=other.workspace_id))
    report = bring(other, json.dumps(export_of(team, projectId="WEB")))
    [copy] = tasks_in(other, report["projectId"]).values()
    assert len(other.rows(changes, workspace_id=other.workspace_id)) == logged + 1
    assert other.rows(entries, subject_id=copy.id) == []

    agent, seen, more = other.agent("owner"), [], {}
    agent.do("task_comment", taskId=copy.id, body="New here")
    while True:
        page = agent.call("task_history", taskId=copy.id, limit=8, **more)
        seen += page["entries"]
        if not (more := {"cursor": page["nextCursor"]} if "nextCursor" in page else {}):
            break
    assert [e["text"] for e in seen[1:]] == [f"Imported: {text}" for text in before]
    assert [e["imported"] for e in seen] == [False] + [True] * len(before)
    by_agents = agent.call("task_history", taskId=copy.id, agentsOnly=True)["entries"]
    assert [e["actorType"] for e in by_agents] == ["agent"] * 3
    assert other.person().undo(seen[1]["entryId"]).status_code == 404

    shown = other.person().get(f"/tasks/{copy.id}")
    history = words(shown).partition("Agents only")[2]
    private = ("Budget", "Outside work", "1 h 17 min")
    assert all(each in history for each in ("Imported", "A customer waits", *private))
    older = re.search(r"beforeChange=(-\d+)", shown.text)[1]
    assert "Created task" in other.person().read(f"/tasks/{copy.id}", beforeChange=older)
    member = other.person("member")
    for text in (member.read(f"/tasks/{copy.id}"), member.get("/export.json").text):
        assert "A customer waits" in text and not any(each in text for each in private)


def test_only_an_admin_imports_what_loosens_and_each_only_their_own(team):
    task = team.task()
    with team.acting() as owner:
        here = {Permission.TASK_COMMENT: True, Permission.TASK_MOVE: False}
        set_overrides(owner, team.web, "Guest", here)
        builtin.create(owner, EventEdits(title="Dentist", start="2100-03-22"))
    for role in ("admin", "member"):
        with team.acting(role) as person:
            log_time(person, task, parse(NewEntry, {"minutes": 30}))
            weeks.submit_week(person, person.today, weeks.Sending())
    team.force(timesheets, {"workspace_id": team.workspace_id}, status="approved")
    team.force(projects, {"id": team.web.id}, agents_done="yes", agents_brake=5, queue_on=True)
    team.force(workspaces, {"id": team.workspace_id}, agents_paused=True)
    export = json.dumps(export_of(team))

    def brought_by(role):
        other = Team(team.server)
        here = {"workspace_id": other.workspace_id}
        other.force(roles, here | {"kind": "member"}, permissions=sorted(Permission))
        report = bring(other, export, role)
        [project] = other.rows(projects, id=report["projectId"])
        [guest] = other.rows(roles, **here, kind="guest")
        assert not other.rows(workspaces, id=other.workspace_id)[0].agents_paused
        assert other.rows(calendar_events, **here) == []
        assert "only by its own person" in " ".join(report["warnings"])
        names = {user_id: name for name, user_id in other.ids.items()}
        sheets = {names[s.user_id]: s.status for s in other.rows(timesheets, **here)}
        policy = (project.agents_done, project.agents_brake, project.queue_on)
        return policy, project.overrides[guest.id], sheets

    assert brought_by("member") == (
        ("approval", 5, False),
        {Permission.TASK_MOVE: False},
        {"member": "submitted"},
    )
    assert brought_by("admin") == (
        ("yes", 5, True),
        here,
        {"member": "approved", "admin": "submitted"},
    )


def test_a_workspace_without_projects_is_imported_too(team):
    with team.acting() as owner:
        create_channel(
            owner, create_space(owner, NewSpace(name="Company")), ChannelDetails(name="hello")
        )
    team.force(projects, {"id": team.web.id}, trashed_at=now())
    export, other = export_of(team), Team(team.server)
    assert bring(other, json.dumps(export))["auditId"]
    assert "hello" in other.person().read("/chat")
    export["records"] = [r for r in export["records"] if r["record"] == "role"]
    assert bring(other, json.dumps(export))["auditId"] is None


def test_what_is_in_no_project_comes_in_once_whatever_came_before(team):
    team.task()
    with team.acting() as owner:
        space = create_space(owner, NewSpace(name="Company"))
        create_channel(owner, space, ChannelDetails(name="hello"))
        add_doc(owner, Place(None, None), NewDoc(title="Handbook"))
        create_goal(owner, GoalDetails(name="Grow"))
    whole, other = json.dumps(export_of(team)), Team(team.server)
    here, unnamed = {"workspace_id": other.workspace_id}, {"newProject": ""}

    def counts():
        return [
            len(other.rows(t, **here, trashed_at=None)) for t in (projects, pages, channels, goals)
        ]

    first = bring(other, json.dumps(export_of(team, projectId="WEB")), **unnamed)
    with other.acting():
        journal.update(PROJECT_ROW, first["projectId"], name="Renamed since")
    rest_of_it = bring(other, whole, **unnamed)
    assert (rest_of_it["projectId"], counts()) == (first["projectId"], [2, 1, 1, 1])
    team.force(projects, {"id": team.web.id}, trashed_at=now())
    for export in (whole, json.dumps(export_of(team))):
        again = bring(other, export, **unnamed)
        assert (again["auditId"], counts()) == (None, [2, 1, 1, 1])
        assert "came in before" in " ".join(again["warnings"])
    assert "Undone." in words(other.person().undo(rest_of_it["auditId"]))
    assert counts() == [2, 0, 0, 0]
    bring(other, whole, **unnamed)
    assert counts() == [2, 1, 1, 1]


def test_an_export_gives_a_member_no_more_than_their_own_hands_would(team):
    task = team.task(dueDate="2100-01-01", priority="HIGH", assigneeIds=[team.ids["admin"]])
    team.force(tasks, {"id": task.id}, checked_by=team.ids["admin"])
    export, members = (
        json.dumps(export_of(team)),
        {"workspace_id": team.workspace_id, "kind": "member"},
    )
    for lacking in (Permission.TASK_DUE_DATE, Permission.TASK_PRIORITY, Permission.TASK_ASSIGNEE):
        team.force(roles, members, permissions=sorted(set(Permission) - {lacking}))
        with pytest.raises(Refused, match=lacking.phrase):
            bring(team, export, "member")
    team.force(roles, members, permissions=sorted(Permission))
    report = bring(team, export, "member")
    [copy] = tasks_in(team, report["projectId"]).values()
    assert (copy.created_by, copy.checked_by) == (team.ids["member"], None)
    assert re.search("goes under yours.*Sample Admin", " ".join(report["warnings"]))

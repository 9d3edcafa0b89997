import re

import pytest

from alianhub.storage.notifications import notifications
from alianhub.storage.projects import projects, statuses
from alianhub.storage.tasks import tasks
from alianhub.storage.workspaces import roles, workspace_statuses, workspaces
from tests.support.by_hand import last_change
from tests.support.clients import field_value, words
from tests.support.snapshot import snapshot


def status_ids(team, project):
    rows = team.rows(statuses, project_id=project.id, trashed_at=None)
    return {row.name: row.id for row in sorted(rows, key=lambda row: row.position)}


def role_id(team, name):
    return team.rows(roles, workspace_id=team.workspace_id, name=name)[0].id


def test_a_custom_role_holds_at_once_for_a_person_and_their_agent(team):
    owner, task, agent = team.person(), team.task(), team.agent("member")
    allowed = ["task.task_list", "task.task_comment", "project.project_list"]
    owner.submit("/settings/roles", name="Reviewer", permissions=allowed)
    assert owner.post("/settings/roles", name="reviewer").status_code == 409
    assert owner.post("/settings/roles", name="Odd", permissions="no.such").status_code == 422
    reviewer, seat = role_id(team, "Reviewer"), f"/settings/members/{team.ids['member']}/role"
    owner.submit(seat, roleId=reviewer)
    agent.do("task_comment", taskId=task.id, body="Fine")
    assert "task_priority" in agent.fails("task_update", taskId=task.id, priority="LOW")["reason"]

    owner.submit(f"/settings/roles/{reviewer}", name="Reviewer")
    assert "Nothing is assigned" in team.person("member").read("/")
    assert team.person("member").get("/everything").status_code == 403
    assert "Sample Member now has the role Reviewer" in owner.read("/ai/audit")
    assert owner.post(f"/settings/roles/{reviewer}/delete").status_code == 409
    owner.submit(seat, roleId="Guest")
    assert "Reviewer" not in words(owner.submit(f"/settings/roles/{reviewer}/delete"))


def test_a_member_changes_no_setting(team):
    here, todo = f"/projects/{team.web.id}/settings", status_ids(team, team.web)["To Do"]
    guest, member_role = team.ids["guest"], role_id(team, "Member")
    form = {"name": "Mine", "workingDays": 1, "taskTypes": "Task", "roleId": "Admin"}
    member, before = team.person("member"), snapshot(team)
    for path in (
        "/settings",
        "/settings/roles",
        f"/settings/roles/{member_role}",
        "/settings/statuses",
        f"/settings/members/{team.ids['member']}/role",
        f"/settings/members/{guest}/remove",
        "/workspaces",
        here,
        f"{here}/task-types",
        f"{here}/trash",
        f"{here}/privacy",
        f"{here}/members",
        f"{here}/statuses/{todo}",
        f"{here}/permissions/{member_role}",
    ):
        assert member.post(path, userId=guest, private="true", **form).status_code == 403, path
    assert snapshot(team) == before


def test_working_days_and_a_second_workspace(team):
    owner = team.person()
    refused = owner.post("/settings", name="Typed")
    assert refused.status_code == 422 and field_value(refused, "name") == "Typed"
    owner.submit("/settings", name="Renamed", workingDays=[4, 0, 0])
    assert team.rows(workspaces, id=team.workspace_id)[0].working_days == [0, 4]

    left_open = field_value(owner.get("/settings/members"), "csrf_token")
    assert "Second" in words(owner.submit("/workspaces", name="Second"))
    stale = owner.post("/settings/invitations", email="a@example.com", csrf_token=left_open)
    assert stale.status_code == 400
    assert "No projects yet" in owner.read("/projects")
    owner.submit(f"/workspaces/{team.workspace_id}/open")
    assert "Website" in owner.read("/projects")


def test_a_link_into_another_workspace_offers_the_switch(team):
    owner, task = team.person(), team.task()
    filed = team.agent().call("task_status_set", taskId=task.id, status="Done")["proposalId"]
    link, switch = f"/ai/inbox/{filed}?from=mail", f"/workspaces/{team.workspace_id}/open"
    assert "Switch to" not in words(owner.get("/ai/inbox/missing"))
    owner.submit("/workspaces", name="Second")
    page = owner.get(link)
    assert page.status_code == 404 and words(page) == words(owner.get("/ai/inbox/missing"))
    assert "Switch to Sample team" in words(page) and f'action="{switch}"' in page.text
    arrived = owner.submit(switch, next=field_value(page, "next"))
    assert arrived.url.raw_path.decode() == link and "Approve" in words(arrived)
    assert owner.submit(switch, next=f"{team.server.url}/profile").url.path == "/"


def test_new_projects_start_with_the_workspaces_statuses(team):
    owner = team.person()
    owner.submit("/settings/statuses", name="Ideas", type="default_active")
    ids = {r.name: r.id for r in team.rows(workspace_statuses, workspace_id=team.workspace_id)}
    owner.submit(f"/settings/statuses/{ids['In Review']}/remove")
    owner.submit(f"/settings/statuses/{ids['Ideas']}/shift", way="up")
    assert list(status_ids(team, team.project("NEW"))) == ["To Do", "Ideas", "In Progress", "Done"]
    assert (team.task(project="NEW").status, team.task().status) == ("Ideas", "To Do")


@pytest.mark.parametrize(
    ("status", "verb", "form"),
    [
        ("To Do", "", {"name": "To Do", "type": "active"}),
        ("Done", "", {"name": "Done", "type": "active"}),
        ("In Review", "", {"name": "done"}),
        ("In Review", "", {"name": "Review", "color": "x y"}),
        ("In Review", "/remove", {}),
    ],
)
def test_statuses_stay_sound(team, status, verb, form):
    address = f"/projects/{team.web.id}/settings/statuses/{status_ids(team, team.web)[status]}"
    assert team.person().post(address + verb, **form).status_code == 422


def test_tasks_close_and_open_with_their_status(team):
    owner, ids = team.person(), status_ids(team, team.web)
    review = f"/projects/{team.web.id}/settings/statuses/{ids['In Review']}"
    team.list("Mine", by="member", sharing="personal")
    hidden = team.task(list="Mine", by="member", status="In Review", assigneeIds=["me"])
    agent = team.agent("member")

    owner.submit(review, name="In Review", type="close")
    closing = last_change(team)
    assert team.rows(tasks, id=hidden.id)[0].closed_at
    assert agent.call("tasks_next")["tasks"] == []
    # The owner cannot open the task, so cannot take its part back, and the status stays too.
    assert owner.undo(closing).status_code == 409

    owner.submit(f"{review}/remove", heirId=ids["In Progress"])
    assert team.rows(tasks, id=hidden.id)[0].closed_at is None
    assert [task["status"] for task in agent.call("tasks_next")["tasks"]] == ["In Progress"]


@pytest.mark.parametrize(("status", "becomes"), [("In Review", "close"), ("Done", "active")])
def test_undo_returns_no_task_to_a_status_that_has_changed_its_kind(team, status, becomes):
    owner, task, here = team.person(), team.task(status=status), "/projects/WEB/settings/statuses"
    owner.submit(here, name="Shipped", type="close")
    owner.submit(f"/tasks/{task.id}/status", status="To Do")
    leaving = last_change(team)
    owner.submit(f"{here}/{status_ids(team, team.web)[status]}", name=status, type=becomes)
    before = team.rows(tasks, id=task.id)
    assert owner.undo(leaving).status_code == 409
    assert team.rows(tasks, id=task.id) == before


def test_privacy_people_and_the_trash(team):
    owner, member, here = team.person(), team.person("member"), f"/projects/{team.web.id}"
    owner.submit(f"{here}/settings/privacy", private="true")
    assert {member.get(here + page).status_code for page in ("", "/settings")} == {404}
    owner.submit(f"{here}/settings/members", userId=team.ids["member"])
    assert "Sample Member" in member.read(f"{here}/settings/members")
    owner.submit(f"{here}/settings/members/{team.ids['member']}/remove")
    assert member.get(here).status_code == 404

    owner.submit(f"{here}/settings/trash")
    assert owner.get(here).status_code == 404
    owner.undo(last_change(team))
    assert owner.get(here).status_code == 200


def test_saving_details_over_newer_ones_is_caught(team):
    owner, here = team.person(), f"/projects/{team.web.id}/settings"
    version = field_value(owner.get(here), "version")
    team.person("admin").submit(here, name="Theirs", workingDays=[6], version=version)
    refused = owner.post(here, name="Mine", version=version)
    assert refused.status_code == 409 and field_value(refused, "name") == "Mine"
    [project] = team.rows(projects, id=team.web.id)
    assert (project.name, project.working_days) == ("Theirs", [6])


def test_a_task_type_in_use_stays(team):
    owner, address = team.person(), f"/projects/{team.web.id}/settings/task-types"
    team.task(taskType="Bug")
    refused = owner.post(address, taskTypes="Story\r\nChore")
    assert refused.status_code == 409 and "Story\r\nChore" in refused.text
    assert owner.post(address, taskTypes=" ").status_code == 422
    owner.submit(address, taskTypes="Story\r\n\r\n Bug ")
    assert team.task().task_type == "Story"


def test_a_removed_task_type_does_not_come_back_on_a_task(team):
    owner, types = team.person(), "/projects/WEB/settings/task-types"
    owner.submit(types, taskTypes="Task\nChore")
    retyped, trashed = (team.task(taskType="Chore") for _ in range(2))
    owner.submit(f"/tasks/{retyped.id}/edit/type", taskType="Task")
    retyping = last_change(team)
    owner.submit(f"/tasks/{trashed.id}/trash")
    owner.submit(types, taskTypes="Task")
    assert owner.undo(retyping).status_code == 409
    owner.submit(f"/trash/{trashed.id}/restore", kind="tasks")
    assert {row.task_type for row in team.rows(tasks, project_id=team.web.id)} == {"Task"}


def test_a_project_overrides_what_a_role_may_change(team):
    owner, guest, other = team.person(), team.person("guest"), team.project("APP")
    address = f"/projects/{team.web.id}/settings/permissions/{role_id(team, 'Guest')}"
    owner.submit(address, **{"task.task_create": "yes"})
    assert guest.post(f"/projects/{team.web.id}/tasks", title="Here").status_code == 200
    assert guest.post(f"/projects/{other.id}/tasks", title="Not here").status_code == 403
    assert "the role Guest may create tasks" in owner.read("/ai/audit")
    assert owner.post(address, **{"task.task_list": "no"}).status_code == 422
    owner.submit(address)
    assert guest.post(f"/projects/{team.web.id}/tasks", title="No more").status_code == 403


def test_a_due_date_is_the_same_day_in_every_zone(team):
    for role, zone in (("owner", "Asia/Kolkata"), ("member", "America/Bogota")):
        team.person(role).submit("/profile", name=f"Sample {role}", timeZone=zone)
    assert team.person().post("/profile", name="x", timeZone="Mars/Base").status_code == 422
    assert "America/Bogota" in str(team.agent("member").call("person_me"))
    team.person().submit(f"/projects/{team.web.id}/tasks", title="Launch", dueDate="2031-03-01")
    assert "Launch Website 1 Mar 2031" in team.person("member").read("/everything")


def test_notifications_are_read_and_follow_what_can_be_opened(team):
    member, agent = team.person("member"), team.agent("owner")
    for title in ("First", "Second"):
        body = f"@[Sample Member]({team.ids['member']}) look"
        agent.do("task_comment", taskId=team.task(title).id, body=body)
    assert "Notifications 2" in member.read("/")
    first = min(row.id for row in team.rows(notifications, user_id=team.ids["member"]))
    assert team.person("admin").post(f"/notifications/{first}/open").status_code == 404
    assert member.submit(f"/notifications/{first}/open").url.path.startswith("/tasks/")
    assert re.findall("First|Second", member.read("/notifications", unread=1)) == ["Second"]
    assert "Notifications 1" not in words(member.submit("/notifications/read"))

    team.person().submit(f"/projects/{team.web.id}/settings/privacy", private="true")
    assert "up to date" in member.read("/notifications")

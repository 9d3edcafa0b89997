from datetime import timedelta

import pytest

from alianhub.storage.journal import changes
from alianhub.storage.proposals import standing_approvals
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.storage.workspaces import members
from tests.support.team import Team


def set_rules(team, project="WEB", **rules):
    team.person().submit(f"/projects/{project}/agents", **rules)


def outcome(agent, tool, **arguments):
    failed, answer = agent.attempt(tool, **arguments)
    return (
        "refused"
        if failed and answer["refused"]
        else "waits"
        if answer.get("pending")
        else "applies"
    )


def always(team, agent, task, role="member"):
    filed = agent.call("task_comment", taskId=task.id, body="First")["proposalId"]
    person = team.person(role)
    return person.post(f"/ai/inbox/{filed}/approve", digest=person.digest(filed), always="1")


def test_only_an_admin_sets_policies_and_the_log_shows_it(team):
    for path in ("/projects/WEB/agents", "/settings/agents"):
        assert team.person("member").post(path, agentsPaused="true").status_code == 403
    assert team.person().post("/projects/WEB/agents", agentsAtOnce="21").status_code == 422
    set_rules(team, agentsDone="never", agentsAtOnce="5")
    assert 'name="agentsAtOnce" value="5"' in team.person().get("/projects/WEB/agents").text
    assert "Changed project Website" in team.person("admin").read("/ai/audit")


@pytest.mark.parametrize("path", ["/projects/WEB/agents", "/settings/agents"])
def test_a_pause_stops_writes_but_not_reads_people_or_approvals(team, path):
    agent, task = team.agent(), team.task()
    filed = agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"]
    team.person().submit(path, agentsPaused="true")
    refusal = agent.fails("task_comment", taskId=task.id, body="A")
    assert "paused" in team.person().read(f"/ai/audit/{refusal['auditId']}")
    assert team.person().approve(filed).status_code == 200
    assert agent.call("task_get", taskId=task.id)["status"] == "Done"
    team.person().submit(path, agentsPaused="false")
    agent.do("task_comment", taskId=task.id, body="A")


def test_check_before_done_wins_and_reaches_what_already_waits(team):
    agent, task = team.agent(), team.task()
    filed = agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"]
    digest = team.person().digest(filed)
    set_rules(team, agentsDone="yes")
    team.person().submit("/settings/agents", checkBeforeDone=["false", "true"])
    assert outcome(agent, "task_status_set", taskId=task.id, status="Done") == "refused"
    assert team.person().approve(filed, digest).status_code == 409


def test_two_projects_follow_the_stricter(team):
    team.project("APP")
    here, there, agent = team.task(), team.task(project="APP"), team.agent()
    set_rules(team, "APP", agentsMode="propose_all")
    assert (
        outcome(
            agent, "task_relation_add", taskId=here.id, relatedTaskId=there.id, type="relates_to"
        )
        == "waits"
    )
    assert outcome(agent, "task_move", taskId=here.id, projectId="APP", sprintId="Tasks") == "waits"
    assert (
        outcome(agent, "task_move", taskId=there.id, projectId="WEB", sprintId="Tasks") == "waits"
    )


def test_v2_holds_a_move(start_server):
    team = Team(start_server(MCP_TOOLS_V2="on"))
    team.list("Later")
    agent, task = team.agent(), team.task()
    assert outcome(agent, "task_move", taskId=task.id, projectId="WEB", sprintId="Later") == "waits"
    assert outcome(agent, "task_archive", taskId=task.id) == "applies"


def test_the_brake_counts_distinct_tasks_in_ten_minutes(team):
    agent, (a, b, c) = team.agent(), [team.task() for _ in range(3)]
    set_rules(team, agentsBrake="2")
    seen = [outcome(agent, "task_comment", taskId=t.id, body="A") for t in (a, b, a, c)]
    assert seen == ["applies", "applies", "applies", "waits"]
    assert outcome(team.agent(), "task_comment", taskId=c.id, body="A") == "applies"
    team.force(changes, {"workspace_id": team.workspace_id}, at=now() - timedelta(minutes=11))
    assert outcome(agent, "task_comment", taskId=c.id, body="B") == "applies"


@pytest.mark.parametrize(("rule", "expected"), [("approval", "waits"), ("never", "refused")])
def test_there_is_no_side_door_to_done(team, rule, expected):
    team.project("APP")
    set_rules(team, "APP", agentsDone="yes")
    agent, task, done = team.agent(), team.task(), team.task(status="Done")
    elsewhere = team.task(project="APP")
    agent.do("task_status_set", taskId=elsewhere.id, status="Done")
    reopening = agent.call("task_status_set", taskId=done.id, status="To Do")["auditId"]

    set_rules(team, agentsDone=rule, agentsMode="propose_all")
    filed = agent.call("task_status_set", taskId=task.id, status="In Review")["proposalId"]
    owner = team.person()
    owner.submit(f"/ai/inbox/{filed}/approve", digest=owner.digest(filed), always="1")
    assert outcome(agent, "task_status_set", taskId=task.id, status="In Progress") == "applies"
    assert outcome(agent, "task_status_set", taskId=task.id, status="Done") == expected

    set_rules(team, agentsMode="single_task")
    for tool, arguments in (
        ("task_create", {"projectId": "WEB", "title": "A", "status": "Done"}),
        ("subtask_create", {"taskId": task.id, "title": "A", "status": "Done"}),
        ("task_move", {"taskId": elsewhere.id, "projectId": "WEB", "sprintId": "Tasks"}),
        ("change_undo", {"auditId": reopening}),
    ):
        assert outcome(agent, tool, **arguments) == expected, tool
    closes = [
        {"tool": "task_status_set", "arguments": {"taskId": t.id, "status": "Done"}}
        for t in (task, done)
    ]
    for operations in (closes[:1], closes):
        items = agent.call("tasks_batch", operations=operations)["items"]
        assert all(item[{"waits": "pending"}.get(expected, expected)] for item in items)
    assert [row for row in team.rows(tasks, project_id=team.web.id) if row.closed_at] == []


def test_always_covers_one_tool_connection_and_project_until_removed(team):
    team.project("APP")
    agent, task, elsewhere = team.agent(), team.task(), team.task(project="APP")
    for project in ("WEB", "APP"):
        set_rules(team, project, agentsMode="propose_all")
    assert always(team, agent, task).status_code == 200
    answer = agent.call("task_comment", taskId=team.task().id, body="Unasked")
    assert answer["ok"] and "Unasked" in team.person("member").read("/ai/inbox/always")
    [row] = team.rows(standing_approvals, id=answer["standingApprovalId"])
    assert (row.ends_at - now()).days == 89
    assert outcome(agent, "task_update", taskId=task.id, title="B") == "waits"
    assert outcome(agent, "task_comment", taskId=elsewhere.id, body="B") == "waits"
    assert outcome(team.agent(), "task_comment", taskId=task.id, body="B") == "waits"
    assert team.person("guest").post(f"/ai/inbox/always/{row.id}/remove").status_code == 404
    team.person("member").submit(f"/ai/inbox/always/{row.id}/remove")
    assert outcome(agent, "task_comment", taskId=task.id, body="B") == "waits"


@pytest.mark.parametrize("end", ["time", "policy", "maker"])
def test_always_ends(team, end):
    agent, task = team.agent(), team.task()
    set_rules(team, agentsMode="propose_all")
    always(team, agent, task, "admin")
    assert outcome(agent, "task_comment", taskId=task.id, body="A") == "applies"
    if end == "time":
        team.force(standing_approvals, {"project_id": team.web.id}, ends_at=now())
    elif end == "policy":
        set_rules(team, agentsDone="never")
    else:
        team.force(members, {"user_id": team.ids["admin"]}, removed_at=now())
    assert outcome(agent, "task_comment", taskId=task.id, body="B") == "waits"


def test_always_is_not_offered_to_a_colleague_or_for_a_close(team):
    agent, task = team.agent("admin"), team.task()
    set_rules(team, agentsMode="propose_all")
    assert always(team, agent, task, "member").status_code == 403
    assert "Always do this" not in team.person("member").read("/ai/inbox")
    filed = agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"]
    assert "Always do this" not in team.person().read(f"/ai/inbox/{filed}")
    digest = team.person().digest(filed)
    assert (
        team.person().post(f"/ai/inbox/{filed}/approve", digest=digest, always="1").status_code
        == 403
    )

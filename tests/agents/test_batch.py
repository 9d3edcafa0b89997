from alianhub.storage.proposals import proposals
from tests.support.clients import words
from tests.support.snapshot import snapshot


def step(tool, task, **arguments):
    return {"tool": tool, "arguments": {"taskId": task, **arguments}}


def test_on_one_task_each_operation_stands_alone_and_they_undo_together(team):
    agent, task = team.agent(), team.task()
    before = snapshot(team)
    operations = [
        step("task.update", task.id, priority="HIGH"),
        step("task_update", task.key, dueDate="never"),
        step("mcp__alianhub__task_comment", task.key.lower(), body="A"),
        step("task_status_set", task.id, status="Done"),
        step("task_get", task.id),
        step("tasks_batch", task.id),
    ]
    answer = agent.call("tasks_batch", operations=operations, requestId="b")
    assert [item["ok"] for item in answer["items"]] == [True, False, True, False, False, False]
    assert (answer["applied"], answer["notApplied"], answer["items"][3]["pending"]) == (2, 4, True)
    assert agent.call("tasks_batch", operations=operations, requestId="b") == answer
    team.person().undo(answer["auditId"])
    assert snapshot(team) == before


def test_across_tasks_it_is_one_approval_with_counts(team):
    agent, tasks = team.agent(), [team.task(f"Task {n}") for n in range(20)]
    before = snapshot(team)
    operations = [step("task_update", t.key, priority="HIGH") for t in tasks]
    operations += [step("task_assign", t.key, mode="add", userIds=["me"]) for t in tasks]
    answer = agent.call(
        "tasks_batch", operations=[*operations, step("task_comment", "WEB-99", body="A")]
    )
    assert (answer["pending"], answer["waiting"], answer["applied"]) == (True, 40, 0)
    assert answer["items"][40]["error"] == "task not found" and snapshot(team) == before
    first, _, rest = team.person().read("/ai/inbox").partition("Show all")
    assert "40 changes to 20 tasks" in first and "Task 4" in first and "Task 5" in rest
    assert team.person().approve(answer["proposalId"]).status_code == 200
    rows = agent.call("tasks_search", limit=50)["tasks"]
    assert [(row["priority"], row["assignedToCaller"]) for row in rows] == [("HIGH", True)] * 20


def test_limits(team):
    team.project("APP")
    agent, a, b = team.agent(), team.task(), team.task(project="APP")
    one, other = step("task_comment", a.id, body="A"), step("task_comment", b.id, body="A")
    assert "at most 25" in agent.fails("tasks_batch", operations=[one] * 26)["error"]
    assert "at most 50" in agent.fails("tasks_batch", operations=[one, other] * 26)["error"]
    assert "one project" in agent.fails("tasks_batch", operations=[one, other])["error"]
    assert team.rows(proposals, workspace_id=team.workspace_id) == []
    assert agent.call("tasks_batch", operations=[one] * 25)["applied"] == 25
    assert agent.call("tasks_batch", operations=[one, step("subtask_create", a.id, title="B")])[
        "pending"
    ]


def test_an_operation_that_can_no_longer_be_made_is_shown_as_left_out(team):
    agent, a, b, owner = team.agent(), team.task(), team.task(), team.person()
    operations = [step("task_update", t.id, dueDate="2027-02-01") for t in (a, b)]
    filed = agent.call("tasks_batch", operations=operations)["proposalId"]
    shown = owner.digest(filed)
    team.agent("owner").do("task_update", taskId=b.id, startDate="2027-03-01")
    assert "1 of its operations can no longer be made" in words(owner.approve(filed, shown))
    assert owner.approve(filed).status_code == 200
    assert [agent.call("task_get", taskId=t.id)["dueDate"] for t in (a, b)] == ["2027-02-01", None]


def test_the_approver_can_leave_operations_out(team):
    agent, tasks, owner = team.agent(), [team.task() for _ in range(3)], team.person()
    operations = [step("task_update", t.id, priority="HIGH") for t in tasks]
    filed = agent.call("tasks_batch", operations=operations)["proposalId"]
    edit = f"/ai/inbox/{filed}/edit"
    assert "Operation 1" in words(owner.post(edit, keep=["0", "2"], **{"0.priority": "SOON"}))
    owner.submit(edit, keep=["0", "2"], **{"2.priority": "low"})
    owner.approve(filed)
    assert [agent.call("task_get", taskId=t.id)["priority"] for t in tasks] == [
        "HIGH",
        "MEDIUM",
        "LOW",
    ]

"""Every trigger, operator and step, set off through the task page."""

import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta

from sqlalchemy import update

from alianhub.jobs.outbox import JOBS
from alianhub.journal.change import open_change
from alianhub.storage.automations import automation_clocks, automation_notices
from alianhub.storage.outbox import outbox
from alianhub.storage.tasks import tasks
from alianhub.storage.workspaces import members
from alianhub.work.automations.catalogue import FIELDS, TRIGGERS
from alianhub.work.statuses import find_status
from alianhub.work.tasks import changing, inputs
from alianhub.work.tasks.changing import create_subtask, create_task
from alianhub.work.tasks.inputs import NewTask
from alianhub.work.tasks.lead import set_lead
from tests.support.automations import Rules, step, when
from tests.support.by_hand import told
from tests.support.fields import add_field
from tests.support.team import Team
from tests.support.waiting import eventually

NOW = datetime.now(UTC)


def day(offset):
    return (NOW + timedelta(offset)).date()


def subtask(team, parent):
    with team.acting() as actor:
        return create_subtask(actor, parent, NewTask(title="A part"))


def test_each_trigger_answers_its_own_event_and_no_other(team, rules):
    task, later = team.task(), team.list("Later")
    parts = [subtask(team, task), subtask(team, task)]
    names = {rules.add(key[5:]): key[5:] for key in TRIGGERS}
    member, seen = team.person("member"), set()

    def fired(path, on=task, **fields):
        known = {run.id for run in rules.runs()}
        member.submit(path if path[0] == "/" else f"/tasks/{on.id}/{path}", **fields)
        new = [run for run in rules.runs() if run.id not in known]
        found = {names[run.rule_id] for run in new if run.task_id == task.id or path[0] == "/"}
        seen.update(found)
        return found

    assert fired("status", status="In Progress") == {"status_changed", "updated"}
    assert fired("status", status="In Progress") == set()
    assert fired("assignees", userIds=[team.ids["admin"]]) == {"assignee_changed", "updated"}
    assert fired("edit", priority="LOW") == {"priority_changed", "updated"}
    assert fired("lead", lead=team.ids["admin"]) == {"lead_changed", "updated"}
    assert fired("edit", dueDate=str(day(2))) == {"due_date_changed", "updated"}
    assert fired("edit", dueDate=str(day(-2))) == {"due_date_changed", "due_date_passed", "updated"}
    assert fired("edit", title="Another name") == {"renamed", "updated"}
    assert fired("edit", description="More") == {"updated"}
    cost = add_field(team, "Cost")
    for value, expected in ((1, {"updated"}), (1, set()), (2, {"updated"}), ("", {"updated"})):
        assert fired(f"fields/{cost}", value=value) == expected
    assert fired("move", sprintId=later) == {"sprint_changed", "updated"}
    assert fired("comments", text="No edit") == set()
    assert fired("status", parts[0], status="Done") == set()
    assert fired("status", parts[1], status="Done") == {"subtasks_all_done"}
    assert fired(f"/projects/{team.web.id}/tasks", title="New") == {"created"}
    assert seen == set(names.values())
    assert {run.state for run in rules.settled()} == {"done"}
    assert rules.comments(task).count("Hi") == len(rules.runs(task_id=task.id))


# For each operator, a value that holds and one that does not, after `change_everything`.
OPERATORS = {
    "statusRef": {
        "in": (["Done", "In Review"], ["To Do"]),
        "notIn": ('["To Do"]', "done"),
        "changedTo": ("Done", "To Do"),
        "changedFrom": ("To Do", "Done"),
    },
    "statusType": {
        "eq": ("done", "active"),
        "neq": ("active", "close"),
        "changedTo": ("close", "default_active"),
        "changedFrom": ("default_active", "close"),
    },
    "Task_Priority": {
        "eq": ("high", "LOW"),
        "neq": ("LOW", "HIGH"),
        "in": (["LOW", "HIGH"], ["LOW"]),
        "notIn": (["LOW"], ["HIGH"]),
        "changedTo": ("HIGH", "MEDIUM"),
        "changedFrom": ("MEDIUM", "HIGH"),
    },
    "taskType": {
        "eq": ("bug", "Task"),
        "neq": ("Task", "Bug"),
        "in": (["Bug"], ["Task", "Feature"]),
        "notIn": (["Task"], ["Bug"]),
    },
    "AssigneeUserId": {"contains": ("Sample Member", "Sample Admin")},
    "Task_Leader": {"eq": ("Sample Admin", "me"), "neq": ("me", "Sample Admin")},
    "TaskName": {
        "contains": ("CAFE", "%"),
        "eq": ("the café", "café"),
        "neq": ("café", "The Café"),
    },
    "isParentTask": {"eq": (True, "false")},
}


def change_everything(team, task):
    with team.acting() as actor:
        changing.set_status(actor, task, find_status(actor, task.project_id, "Done"))
        changing.update_task(actor, task, inputs.TaskEdits(title="The Café", priority="HIGH"))
        changing.assign(actor, task, inputs.Assignment(mode="add", userIds=["Sample Member"]))
        set_lead(actor, task, "Sample Admin")


def test_each_operator_with_a_value_holds_for_one_value_and_not_another(team, rules):
    task, holding = team.task(taskType="Bug"), set()
    for field, operators in OPERATORS.items():
        assert operators.keys() == set(FIELDS[field].operators) - {"empty", "notEmpty", "changed"}
        for op, (right, wrong) in operators.items():
            holding.add(rules.add("updated", only=[when(field, op, right)]))
            # Every condition has to hold.
            rules.add("updated", only=[when(field, op, right), when(field, op, wrong)])
    change_everything(team, task)
    assert {run.rule_id for run in rules.runs()} == holding


def test_each_operator_without_a_value(team, rules):
    task = team.task()
    names = {
        rules.add("updated", only=[when(field, op)]): (field, op)
        for field, about in FIELDS.items()
        for op in about.operators
        if op in ("empty", "notEmpty", "changed")
    }
    left = team.task(by="member")
    change_everything(team, task)
    empty = {("AssigneeUserId", "empty"), ("Task_Leader", "empty")}
    assert {names[run.rule_id] for run in rules.runs()} == set(names.values()) - empty
    team.force(members, {"user_id": team.ids["member"]}, removed_at=NOW)
    team.person().submit(f"/tasks/{left.id}/edit", description="Its lead has left")
    assert {names[run.rule_id] for run in rules.runs(task_id=left.id)} == empty


def test_every_step_shows_as_the_rules_and_is_undone_whole(team, rules):
    task = team.task(by="admin", assigneeIds=["Sample Guest"])
    rules.add(
        "renamed",
        step("set_status", status="In Review"),
        step("set_priority", priority="urgent"),
        step("add_comment", body="Over to @Sample Guest"),
        step("create_subtask", title="Check it", description="Twice"),
        step("assign", mode="replace", userIds=["task_creator", "Sample Owner"]),
        step("notify", recipients=["task_assignees", "Sample Member"], message="<b>Look</b>"),
        name="Triage",
    )
    before, member = rules.task(task), team.person("member")
    member.submit(f"/tasks/{task.id}/edit", title="Renamed")
    [run] = rules.settled()

    agent = team.agent("owner")
    now = agent.call("task_get", taskId=task.id)
    assert (now["status"], now["priority"]) == ("In Review", "URGENT")
    assert now["assigneeIds"] == [team.ids["admin"], team.ids["owner"]]
    assert now["thread"][0]["byType"] == "automation"
    [part] = team.rows(tasks, parent_id=task.id)
    assert (part.title, part.description) == ("Check it", "Twice")
    credit = "Automation “Triage”, for Sample Owner"
    assert f"{credit} mentioned you" in told(team, "guest")
    assert set(told(team, "owner")) == {
        "Automation “Triage”: <b>Look</b>",
        f"{credit} assigned you",
    }
    assert told(team, "member") == []
    assert f"{credit} Automatic" in member.read(f"/tasks/{task.id}")
    assert agent.call("task_history", taskId=task.id)["entries"][0]["actorType"] == "automation"
    [comment] = agent.call("comments_list", taskId=task.id)["comments"]
    edit = {"taskId": task.id, "commentId": comment["commentId"], "text": "Forged"}
    assert "An automation wrote" in agent.fails("comment_update", **edit)["error"]

    assert "Set the status to In Review" in team.person().read("/automations/runs")
    assert "Undone." in team.person("admin").undo(run.change_id).text
    after = rules.task(task)
    for column in ("status_id", "priority", "assignee_ids"):
        assert getattr(after, column) == getattr(before, column)
    assert rules.comments(task) == [] and rules.task(part).trashed_at
    assert rules.runs() == [run]


def test_undo_keeps_a_rules_subtask_that_its_own_person_has_worked_on(team, rules):
    rules.add("created", step("create_subtask", title="Check it"), step("add_comment", body="Hi"))
    task = team.task()
    [run], [part] = rules.settled(), team.rows(tasks, parent_id=task.id)
    team.person().submit(f"/tasks/{part.id}/edit", description="An hour of notes")
    team.person().undo(run.change_id)
    assert rules.comments(task) == [] and not rules.task(part).trashed_at


def test_assigning_takes_turns_among_those_who_can_open_the_task(team, rules):
    people = ["Sample Admin", "Sample Member", "Sample Owner"]
    rules.add("created", step("assign", mode="add", userIds=people, roundRobin=True))
    rules.add("renamed", step("assign", mode="remove", userIds=["Sample Admin", "Sample Guest"]))
    rules.add("priority_changed", step("assign", mode="clear"))
    made = [team.task() for _ in range(4)]
    private = team.task(list=team.list("Budget", sharing="private"))
    personal = team.task(list=team.list("Mine", sharing="personal"))
    rules.settled()
    admin, member, owner = (team.ids[role] for role in ("admin", "member", "owner"))
    assert [rules.task(t).assignee_ids for t in made] == [[admin], [member], [owner], [admin]]
    assert rules.task(private).assignee_ids == [admin] and not rules.runs(task_id=personal.id)
    team.person().submit(f"/tasks/{made[0].id}/edit", title="Renamed")
    team.person().submit(f"/tasks/{made[1].id}/edit", priority="LOW")
    rules.settled()
    assert [rules.task(t).assignee_ids for t in made[:2]] == [[], []]


def test_a_person_hears_from_a_rule_thirty_times_an_hour(team, rules):
    notice = step("notify", recipients=["task_creator"], message="New", includeActor=True)
    rule = rules.add("created", notice)
    for _ in range(31):
        team.task()
    assert "already had 30" in rules.settled()[-1].report[0] and len(told(team, "owner")) == 30
    team.force(automation_notices, {"rule_id": rule}, at=NOW - timedelta(minutes=61))
    team.task()
    assert rules.settled() and len(told(team, "owner")) == 31


def test_agents_imports_and_other_rules_are_ignored_unless_a_person_says_otherwise(team, rules):
    task = team.task()
    plain, reacting = rules.add("priority_changed"), rules.add("priority_changed", reacts=True)
    team.agent().do("task_update", taskId=task.id, priority="LOW")
    first = rules.add("renamed", step("set_priority", priority="HIGH"))
    team.person().submit(f"/tasks/{task.id}/edit", title="Renamed")
    assert [run.rule_id for run in rules.settled()] == [reacting, first, reacting]
    assert not rules.runs(rule_id=plain)

    rules.add("created", reacts=True)
    with team.acting() as actor:
        open_change().fires_rules = False
        create_task(actor, team.web, None, NewTask(title="Imported"))
    assert len(rules.runs()) == 3


def test_rules_that_answer_each_other_come_to_an_end(team, rules):
    task = team.task()
    for was, then in (("HIGH", "LOW"), ("LOW", "HIGH")):
        only = [when("Task_Priority", "changedTo", was)]
        rules.add("priority_changed", step("set_priority", priority=then), only=only, reacts=True)
    team.person().submit(f"/tasks/{task.id}/edit", priority="HIGH")
    assert [run.state for run in rules.settled()] == ["done", "done"]

    for _ in range(3):
        rules.add("created", *[step("create_subtask", title="More")] * 5, reacts=True)
    team.task()
    bred = rules.settled()[2:]
    assert sum(run.state != "skipped" for run in bred) == 100 < len(bred)


def test_a_failed_step_keeps_none_and_says_why(team, rules):
    rules.add("renamed", step("add_comment", body="First"), step("create_subtask", title="Deeper"))
    deepest = subtask(team, subtask(team, team.task()))
    rules.add("priority_changed", by="admin")
    team.force(members, {"user_id": team.ids["admin"]}, removed_at=NOW)
    team.person().submit(f"/tasks/{deepest.id}/edit", title="Renamed", priority="LOW")
    assert [run.state for run in rules.settled()] == ["failed", "failed"]
    assert rules.comments(deepest) == []
    log = team.person().read("/automations/runs")
    assert "Step 2: Tasks nest three levels deep" in log and "no longer an owner or admin" in log


def test_a_passing_date_counts_once_and_as_caused_by_whoever_set_it(team, rules):
    agent, due = team.agent(), str(day(-1))
    by_hand, by_agent, put_back = (team.task(dueDate=due) for _ in range(3))
    team.task(dueDate=str(day(-9)))
    team.task(dueDate=str(day(1)))
    team.task(dueDate=due, status="Done")
    agent.do("task_update", taskId=by_agent.id, dueDate=str(day(-2)))
    moved = agent.call("task_update", taskId=put_back.id, dueDate=str(day(-2)))
    agent.do("change_undo", auditId=moved["auditId"])
    plain, reacting = rules.add("due_date_passed"), rules.add("due_date_passed", reacts=True)

    for _ in range(2):
        for rule in (plain, reacting):
            team.force(automation_clocks, {"rule_id": rule}, looked_at=NOW - timedelta(3))
        JOBS["pass_due_dates"].run(team.install, {})
    late = {by_hand.id, put_back.id}
    assert sorted(run.task_id for run in rules.runs(rule_id=plain)) == sorted(late)
    assert {run.task_id for run in rules.runs(rule_id=reacting)} == late | {by_agent.id}
    assert rules.settled() and rules.comments(by_hand) == ["Hi", "Hi"]

    agent.do("task_update", taskId=by_agent.id, dueDate=str(day(-5)))
    assert len(rules.runs(rule_id=plain)) == 2 and len(rules.runs(rule_id=reacting)) == 4


def test_each_event_is_answered_once_though_the_server_is_killed(start_server):
    server = start_server(workers=2)
    team = Team(server)
    rules, words = Rules(team), [f"Step {n}" for n in range(5)]
    rules.add("created", *(step("add_comment", body=text) for text in words))
    with team.acting() as actor:
        made = [create_task(actor, team.web, None, NewTask(title="New")) for _ in range(150)]
    eventually(lambda: rules.runs(state="done"))
    workers = subprocess.check_output(["pgrep", "-P", str(server.process.pid)]).split()
    for pid in (server.process.pid, *map(int, workers)):
        os.kill(pid, signal.SIGKILL)
    server.process.wait()
    assert rules.runs(state="waiting"), "It was killed in the middle of the work"

    # The dead worker's lease runs out.
    with team.install.database.transaction() as db:
        db.start_writing("outbox")
        db.run(update(outbox).filter_by(job="run_automations").values(due_at=NOW))
    start_server(workers=2)
    assert [run.state for run in rules.settled()] == ["done"] * len(made)
    assert [rules.comments(task) for task in made] == [words] * len(made)

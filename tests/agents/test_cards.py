"""A card stands for one request, and says no more of it than its viewer may know."""

import pytest

from tests.agents.test_batch import step
from tests.agents.test_policies import set_rules
from tests.support.clients import field_value


def log_time(agent, task, start):
    arguments = {"taskId": task.id, "minutes": 30, "date": "2026-03-02", "startTime": start}
    return agent.call("timelog_create", **arguments)["proposalId"]


def test_calls_that_differ_only_in_a_time_of_day_are_two_proposals(team):
    agent, task = team.agent(), team.task()
    set_rules(team, agentsMode="propose_all")
    morning = log_time(agent, task, "09:00")
    assert log_time(agent, task, "14:00") != morning == log_time(agent, task, "09:00")


def test_an_edit_to_a_time_of_day_voids_the_card_that_was_open(team):
    agent, task, member = team.agent(), team.task(), team.person("member")
    set_rules(team, agentsMode="propose_all")
    filed = log_time(agent, task, "09:00")
    shown = member.digest(filed)
    member.submit(f"/ai/inbox/{filed}/edit", **{"0.startTime": "14:00"})
    assert member.approve(filed, shown).status_code == 409
    assert member.approve(filed).status_code == 200


def test_an_old_edit_form_does_not_overwrite_a_newer_edit(team):
    agent, task, owner = team.agent(), team.task(), team.person()
    set_rules(team, agentsMode="propose_all")
    filed = agent.call("task_comment", taskId=task.id, body="First")["proposalId"]
    edit = f"/ai/inbox/{filed}/edit"
    opened = field_value(owner.get(edit), "revision")
    team.person("member").submit(edit, revision=opened, **{"0.body": "Second"})
    assert owner.post(edit, revision=opened, **{"0.body": "Third"}).status_code == 409
    assert "Second" in owner.read(f"/ai/inbox/{filed}")


@pytest.mark.parametrize("how", ["made already", "made already, then edited", "unticked"])
def test_a_hidden_operation_that_drops_out_of_a_batch_stays_hidden(team, how):
    agent, member, owner = team.agent(), team.person("member"), team.person()
    team.list("Mine", by="member", sharing="personal")
    hidden, shared = team.task(list="Mine", by="member"), team.task()
    operations = [
        step("task_update", shared.id, priority="HIGH"),
        step("task_update", hidden.id, title="Secret plan"),
    ]
    filed = agent.call("tasks_batch", operations=operations, reason="Secret why")["proposalId"]
    card = f"/ai/inbox/{filed}"
    if how == "unticked":
        member.submit(f"{card}/edit", keep=["0"])
    else:
        agent.do("task_update", taskId=hidden.id, title="Secret plan")
    if how.endswith("edited"):
        member.submit(f"{card}/edit", keep=["0", "1"], **{"0.priority": "LOW"})
    pages = [owner.get(card), owner.get(f"{card}/edit"), owner.approve(filed)]
    assert pages[-1].status_code == 200
    pages += [owner.get("/ai/audit"), owner.get(card)]
    assert ["Secret" in page.text for page in pages] == [False] * 5


def test_watching_a_task_leaves_an_agents_read_current(team):
    agent, task, owner = team.agent(), team.task(), team.person("admin")
    agent.call("task_get", taskId=task.id)
    owner.submit(f"/tasks/{task.id}/watching", on="1")
    agent.do("task_update", taskId=task.id, description="New")
    team.agent("owner").do("task_update", taskId=task.id, priority="HIGH")
    owner.submit(f"/tasks/{task.id}/watching")
    assert "changed since" in agent.fails("task_update", taskId=task.id, title="B")["error"]

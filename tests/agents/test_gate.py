from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from alianhub.agents import gate
from alianhub.agents.connections import authenticate
from alianhub.errors import SignedOut
from alianhub.storage.connections import connections
from alianhub.storage.journal import changes
from alianhub.storage.projects import projects
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.tools.registry import TOOLS
from tests.support.by_hand import edit
from tests.support.clients import Agent, words


def at_once(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def ask_to_close(agent, task, **more):
    return agent.call("task_status_set", taskId=task.key, status="Done", **more)["proposalId"]


def test_parallel_creates_get_distinct_keys(team):
    token = team.token()

    def create(n):
        return Agent(team.server.url, token).do("task_create", projectId="WEB", title=str(n))["key"]

    assert set(at_once(20, create)) == {f"WEB-{n}" for n in range(1, 21)}


def test_one_request_id_makes_one_task(team):
    token, call = team.token(), {"projectId": "WEB", "title": "Once", "requestId": "r1"}
    answers = at_once(20, lambda _: Agent(team.server.url, token).call("task_create", **call))
    assert answers == [answers[0]] * 20
    assert len(team.rows(tasks, workspace_id=team.workspace_id)) == 1
    other = Agent(team.server.url, token).fails("task_create", **call | {"title": "Twice"})
    assert "different call" in other["error"]


def test_a_replay_checks_access_again_and_follows_its_proposal(team):
    agent, task = team.agent(), team.task()
    call = {"taskId": task.id, "status": "Done", "requestId": "r"}
    first = agent.call("task_status_set", **call)
    assert agent.call("task_status_set", **call) == first
    team.person().approve(first["proposalId"])
    assert agent.call("task_status_set", **call)["state"] == "applied"
    team.force(projects, {"id": team.web.id}, private=True)
    assert agent.fails("task_status_set", **call)["error"] == "task not found"


def test_simultaneous_approvals_apply_once(team):
    proposal = team.agent().call("task_create", projectId="WEB", title="A", status="Done")
    people = [team.person("owner"), team.person("admin")]
    digests = [person.digest(proposal["proposalId"]) for person in people]
    pages = at_once(2, lambda n: people[n].approve(proposal["proposalId"], digests[n]))
    assert sorted(page.status_code for page in pages) == [200, 409]
    assert [task.unchecked for task in team.rows(tasks, workspace_id=team.workspace_id)] == [True]


def test_approval_applies_only_what_its_card_showed(team):
    agent, task, owner = team.agent(), team.task(), team.person()
    proposal = ask_to_close(agent, task)
    shown = owner.digest(proposal)
    owner.submit(f"/tasks/{task.id}/status", status="In Review")
    page = owner.approve(proposal, shown)
    assert page.status_code == 409 and "In Review becomes Done" in words(page)
    assert agent.call("proposal_get", proposalId=proposal)["state"] == "waiting"
    assert owner.approve(proposal).status_code == 200


def test_a_proposal_means_the_task_that_was_named_then(team):
    agent, meant = team.agent(), team.task("Launch")
    proposal = agent.call("task_status_set", taskId="Launch", status="Done")["proposalId"]
    edit(team, meant, title="Renamed")
    other = team.task("Launch")
    team.person().approve(proposal)
    assert [agent.call("task_get", taskId=t.id)["status"] for t in (meant, other)] == [
        "Done",
        "To Do",
    ]


def test_the_approver_and_the_connection_are_checked_again(team):
    agent, task = team.agent(), team.task()
    proposal = ask_to_close(agent, task)
    digest = team.person().digest(proposal)
    assert team.person("guest").approve(proposal, digest).status_code == 403
    assert team.person("guest").post(f"/ai/inbox/{proposal}/decline").status_code == 403
    team.force(connections, {"user_id": team.ids["member"]}, revoked_at=now())
    page = team.person().approve(proposal, digest)
    assert page.status_code == 409 and "connection that asked for this has ended" in words(page)
    assert team.rows(tasks, id=task.id)[0].closed_at is None


def test_a_declined_proposal_tells_its_own_agent_why(team):
    agent = team.agent()
    proposal = ask_to_close(agent, team.task())
    team.person().submit(f"/ai/inbox/{proposal}/decline", reason="Not tested")
    assert agent.call("proposal_get", proposalId=proposal)["declined"] == {"reason": "Not tested"}
    assert team.agent().fails("proposal_get", proposalId=proposal)["error"] == "proposal not found"


def test_inbox_and_audit_log_hide_a_personal_list_from_the_owner(team):
    team.list("Mine", by="member", sharing="personal")
    task, agent = team.task("Job hunt", list="Mine", by="member"), team.agent()
    comment = agent.call("task_comment", taskId=task.id, body="Job hunt", reason="Job hunt")
    proposal = ask_to_close(agent, task, reason="Job hunt")
    for path in ("/ai/inbox", "/ai/audit"):
        assert "Job hunt" not in team.person().read(path)
        assert "Job hunt" in team.person("member").read(path)
    assert team.person().approve(proposal).status_code == 404
    assert team.person().undo(comment["auditId"]).status_code == 404


@pytest.mark.parametrize(
    ("policy", "comment", "close"),
    [
        ({"agents_done": "yes"}, "ok", "ok"),
        ({"agents_done": "never"}, "ok", "refused"),
        ({"agents_mode": "propose_all"}, "pending", "pending"),
        ({"agents_paused": True}, "refused", "refused"),
    ],
)
def test_the_project_has_a_say(team, policy, comment, close):
    agent, task = team.agent(), team.task()
    team.force(projects, {"id": team.web.id}, **policy)
    assert agent.attempt("task_comment", taskId=task.id, body="A")[1][comment]
    assert agent.attempt("subtask_create", taskId=task.id, title="A", status="Done")[1][close]


def test_a_write_over_an_unseen_change_is_refused(team):
    agent, task = team.agent(), team.task()
    agent.do("task_update", taskId=task.id, description="Never read, so never stale")
    agent.call("task_get", taskId=task.id)
    agent.do("task_update", taskId=task.id, priority="LOW")
    agent.do("task_update", taskId=task.id, description="Its own change does not count")
    edit(team, task, description="A person's words")
    assert (
        "changed since you read it"
        in agent.fails("task_comment", taskId=task.id, body="A")["reason"]
    )
    agent.call("tasks_search")
    agent.do("task_update", taskId=task.id, priority="HIGH")
    assert "task_get" in agent.fails("task_update", taskId=task.id, description="Mine")["next"]
    agent.call("task_get", taskId=task.id)
    agent.do("task_update", taskId=task.id, description="Mine")


def test_after_stamps_are_lost_an_old_connection_reads_before_it_overwrites(team):
    agent, task = team.agent(), team.task()
    team.force(connections, {"user_id": team.ids["member"]}, created_at=now() - timedelta(days=1))
    agent.do("task_comment", taskId=task.id, body="Adding is safe")
    assert "no longer knows" in agent.fails("task_update", taskId=task.id, title="B")["reason"]
    agent.call("task_get", taskId=task.id)
    agent.do("task_update", taskId=task.id, title="B")


def test_undo_keeps_what_was_changed_afterwards(team):
    agent, task = team.agent(), team.task("Old")
    change = agent.call("task_update", taskId=task.id, title="Agent's", priority="LOW")
    edit(team, task, title="Person's")
    assert "Title stayed" in words(team.person().undo(change["auditId"]))
    after = agent.call("task_get", taskId=task.id)
    assert (after["title"], after["priority"]) == ("Person's", "MEDIUM")
    assert team.person().undo(change["auditId"]).status_code == 409


def test_undos_stack_and_can_be_undone(team):
    agent, task, owner = team.agent(), team.task("0"), team.person()
    first, second = (agent.call("task_update", taskId=task.id, title=t)["auditId"] for t in "12")

    def undo(audit_id):
        assert owner.undo(audit_id).status_code == 200
        return team.rows(changes, id=audit_id)[0].undone_by, team.rows(tasks, id=task.id)[0].title

    assert owner.undo(first).status_code == 409
    undoing, title = undo(second)
    assert (title, undo(undoing)[1], undo(second)[1], undo(first)[1]) == ("1", "2", "1", "0")


def test_undo_never_leaves_a_task_unsound(team):
    agent, task = team.agent(), team.task(dueDate="2027-01-01")
    change = agent.call("task_update", taskId=task.id, dueDate="2027-06-01")
    team.person().submit(f"/tasks/{task.id}/edit", startDate="2027-05-01")
    assert "after the due date" in words(team.person().undo(change["auditId"]))
    assert str(team.rows(tasks, id=task.id)[0].due_date) == "2027-06-01"


def test_a_created_task_in_use_stays(team):
    made = team.agent().call("task_create", projectId="WEB", title="A")
    team.person().submit("/tasks/WEB-1/comments", text="I am on it")
    assert "someone has commented" in words(team.person().undo(made["auditId"]))


def test_undo_has_a_window_and_belongs_to_those_involved(team):
    audit_id = team.agent("admin").call("task_comment", taskId=team.task().id, body="A")["auditId"]
    assert team.person("member").undo(audit_id).status_code == 404
    team.force(changes, {"id": audit_id}, at=now() - timedelta(hours=169))
    assert "168 hours" in words(team.person().undo(audit_id))


def test_a_revocation_between_signing_in_and_writing_holds(team):
    task, token = team.task(), team.token()
    with pytest.raises(SignedOut), team.install.database.transaction() as db:
        agent = authenticate(team.install, db, token)
        at_once(1, lambda _: team.force(connections, {"id": agent.connection.id}, revoked_at=now()))
        gate.call(agent, TOOLS["task_comment"], {"taskId": task.id, "body": "Too late."})

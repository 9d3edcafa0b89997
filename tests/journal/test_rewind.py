from alianhub.storage.tasks import tasks
from tests.support.by_hand import edit
from tests.support.clients import field_value, words
from tests.support.rewinding import moment, rewind, rewind_path
from tests.support.snapshot import snapshot


def test_a_rewind_takes_back_everything_since_and_can_be_undone(team):
    team.project("APP")
    agent, task, member = team.agent(), team.task(), team.person("member")
    agent.do("task_update", taskId=task.id, title="Before the moment")
    earlier = agent.call("task_update", taskId=task.id, description="Also before")["auditId"]
    before, path = snapshot(team), rewind_path(team, agent, moment())

    agent.do("change_undo", auditId=earlier)
    for title in "abc":
        agent.do("task_update", taskId=task.id, title=title)
    agent.do("change_undo", auditId="last")
    made = agent.do(
        "task_create", projectId="WEB", title="New", links=[{"url": "https://example.com"}]
    )
    agent.do("subtask_create", taskId=made["key"], title="Newer")
    for tool, arguments in (
        ("timelog_start", {}),
        ("timelog_stop", {}),
        ("task_comment", {"body": "A"}),
    ):
        agent.do(tool, taskId=made["key"], **arguments)
    agent.do("task_move", taskId=task.id, projectId="APP", sprintId="Tasks")
    member.approve(agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"])
    after = snapshot(team)

    assert "10 changes since then" in member.read(path) and snapshot(team) == after
    page = rewind(member, path)
    assert "Rewound." in words(page) and snapshot(team) == before
    assert "Nothing to rewind" in member.read(path)
    assert "Undone." in words(member.undo(page.url.path.rpartition("/")[2]))
    assert snapshot(team) == after
    assert "Rewound." in words(rewind(member, path)) and snapshot(team) == before


def test_what_people_did_afterwards_stays_and_is_listed(team):
    agent, task = team.agent(), team.task("Old")
    path = rewind_path(team, agent, moment())
    agent.do("task_update", taskId=task.id, title="Agent's", priority="LOW")
    made = agent.do("task_create", projectId="WEB", title="Adopted")
    edit(team, task, title="Person's")
    team.agent("owner").do("task_link", taskId=made["key"], url="https://example.com")
    for page in (team.person().read(path), words(rewind(team.person(), path))):
        assert "Title stayed" in page and "Adopted: The task stayed" in page
    rows = team.rows(tasks, project_id=team.web.id, trashed_at=None)
    assert {(row.title, row.priority) for row in rows} == {
        ("Person's", "MEDIUM"),
        ("Adopted", "MEDIUM"),
    }


def test_only_what_was_previewed_is_rewound(team):
    agent, task, owner = team.agent(), team.task(), team.person()
    path = rewind_path(team, agent, moment())
    agent.do("task_comment", taskId=task.id, body="Previewed")
    digest = field_value(owner.get(path), "digest")
    agent.do("task_comment", taskId=task.id, body="Not previewed")
    before = snapshot(team)
    page = owner.post(path, digest=digest)
    assert page.status_code == 409 and "Not previewed" in page.text and snapshot(team) == before


def test_a_rewind_is_for_the_agents_person_and_admins_within_the_window(team):
    team.list("Mine", by="admin", sharing="personal")
    agent, hidden = team.agent("admin"), team.task("Secret", list="Mine", by="admin")
    path = rewind_path(team, agent, moment())
    for task in (hidden, team.task()):
        agent.do("task_update", taskId=task.id, priority="LOW")
    assert team.person("member").get(path).status_code == 404
    assert "168 hours" in team.person().read(rewind_path(team, agent, "2020-01-01T00:00"))
    preview = team.person().read(path)
    assert "1 more stayed" in preview and "Secret" not in preview
    rewind(team.person(), path)
    assert team.rows(tasks, id=hidden.id)[0].priority == "LOW"


def test_an_agent_takes_back_only_its_own_change_through_the_gate(team):
    agent, task, owner = team.agent(), team.task(), team.person()
    others = team.agent().call("task_comment", taskId=task.id, body="A")["auditId"]
    missing = agent.fails("change_undo", auditId="0" * 24)
    assert (
        agent.fails("change_undo", auditId=others)
        == agent.fails("change_undo", auditId="last")
        == missing
    )
    filed = agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"]
    owner.approve(filed)
    approved = agent.call("proposal_get", proposalId=filed)["auditId"]
    undoing = agent.call("change_undo", auditId=approved)["proposalId"]
    assert agent.call("proposal_get", proposalId=filed)["state"] == "applied"
    assert owner.approve(undoing).status_code == 200
    assert agent.call("proposal_get", proposalId=filed)["state"] == "undone"
    agent.do("task_comment", taskId=task.id, body="B")
    owner.submit("/projects/WEB/agents", agentsPaused="true")
    assert "paused" in agent.fails("change_undo", auditId="last")["reason"]

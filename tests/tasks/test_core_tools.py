import pytest

from alianhub.storage.accounts import users
from alianhub.storage.notifications import notifications
from alianhub.work.docs import NewDoc, create_doc


def titles(answer):
    return [task["title"] for task in answer["tasks"]]


def test_a_task_is_made_with_everything_known(team):
    agent, title = team.agent(), 'Promise<string> & "x" '
    made = agent.do(
        "task.create",
        projectId="website",
        title=title,
        priority="high",
        assigneeIds=f'["me", "{team.emails["admin"].upper()}"]',
        dueDate="2027-03-01",
        status="in review",
        taskType="bug",
        estimateMinutes="90",
        links=[{"url": "https://example.com/a/-/merge_requests/3"}],
    )
    task = agent.call("task_get", taskId="web-1")
    assert (made["key"], task["taskId"], task["title"]) == ("WEB-1", made["taskId"], title)
    assert (task["status"], task["priority"], task["taskType"]) == ("In Review", "HIGH", "Bug")
    assert (task["dueDateWeekday"], task["estimateHours"]) == ("Monday", 1.5)
    assert [person["name"] for person in task["assignees"]] == ["Sample Member", "Sample Admin"]
    assert task["links"][0]["kind"] == "pr"


def test_the_plain_forms_do_less(team):
    plain, task = team.agent(grants=[]), team.task()
    listed = plain.tools()
    assert "task_update" not in listed
    assert "assigneeIds" not in listed["task_create"]["inputSchema"]["properties"]
    assert (
        "tasks:manage"
        in plain.fails("task_create", projectId="WEB", title="A", status="Done")["reason"]
    )
    assert plain.do("task_status_set", taskId=task.id, status="In Review")["changed"]
    for status in ("Done", "To Do"):
        refusal = plain.fails("task_status_set", taskId=task.id, status=status)
        assert refusal["refused"] and 'status.set("Done")' in refusal["neverAvailable"]
    assert "assigneeIds" not in plain.call("task_get", taskId=task.id)


def test_a_guest_reads_and_its_refusal_is_recorded(team):
    guest, task = team.agent("guest"), team.task()
    assert guest.call("task_get", taskId=task.key)["taskId"] == task.id
    refusal = guest.fails("task_comment", taskId=task.id, body="Hi")
    assert "task.task_comment" in team.person().read(f"/ai/audit/{refusal['auditId']}")
    assert guest.call("comments_list", taskId=task.id) == {"comments": []}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"title": "x" * 251}, "at most 250"),
        ({"title": " "}, "blank"),
        ({"title": "a\nb"}, "one line"),
        ({"colour": "red"}, "colour: unknown argument"),
        ({"dueDate": "2027-02-30"}, "YYYY-MM-DD"),
        ({"dueDate": "2027-01-01", "startDate": "2027-01-02"}, "after the due date"),
        ({"estimateMinutes": 100_001}, "100000"),
        ({"estimateMinutes": True}, "must be a number"),
        ({"assigneeIds": ["me", "nobody"]}, "person not found"),
        ({"status": "Shipped"}, "no such status"),
        ({"links": [{"url": "javascript:alert(1)"}]}, "http or https"),
    ],
)
def test_bad_details_make_nothing(team, arguments, cause):
    agent = team.agent()
    assert (
        cause in agent.fails("task_create", projectId="WEB", **{"title": "A"} | arguments)["error"]
    )
    assert agent.do("task_create", projectId="WEB", title="First")["key"] == "WEB-1"


def test_an_assignee_must_be_able_to_open_the_task(team):
    team.project("OPS", private=True)
    arguments = {"projectId": "OPS", "title": "A", "assigneeIds": ["Sample Member"]}
    assert "cannot open" in team.agent("owner").fails("task_create", **arguments)["error"]


def test_tasks_nest_three_deep(team):
    agent, top = team.agent(), team.task()
    child = agent.do("subtask_create", taskId=top.id, title="Two")["subtaskId"]
    grandchild = agent.do("subtask_create", taskId=child, title="Three")["subtaskId"]
    assert agent.call("task_get", taskId=grandchild)["ancestors"] == [top.id, child]
    assert "three levels" in agent.fails("subtask_create", taskId=grandchild, title="4")["error"]


def test_update_touches_only_what_is_named(team):
    agent, task = team.agent(), team.task(dueDate="2027-03-01", estimateMinutes=30)
    assert agent.do("task_update", taskId=task.id, dueDate=None)["changed"] == ["dueDate"]
    again = agent.call("task_update", taskId=task.id, dueDate="")
    assert (again["result"]["changed"], again["undoable"]) == ([], False)
    assert agent.call("task_get", taskId=task.id)["estimateMinutes"] == 30


def test_an_ambiguous_name_lists_only_visible_candidates(team):
    team.project("OPS", private=True)
    visible = {team.task("Café").id, team.task("CAFE").id}
    team.task("cafe", "OPS")
    candidates = team.agent().fails("task_get", taskId="cafe")["candidates"]
    assert {candidate["id"] for candidate in candidates} == visible


def test_next_is_by_priority_then_due_date(team):
    for title, priority, due in (
        ("4", "LOW", "2027-01-01"),
        ("3", "HIGH", None),
        ("2", "HIGH", "2027-05-01"),
        ("1", "URGENT", None),
    ):
        team.task(title, priority=priority, dueDate=due, assigneeIds=["Sample Member"])
    team.task("closed", assigneeIds=["Sample Member"], status="Done")
    team.task("another's", assigneeIds=["me"])
    agent = team.agent()
    first = agent.call("tasks_next", limit=3)
    assert titles(first) + titles(agent.call("tasks_next", cursor=first["nextCursor"])) == [*"1234"]


def test_search_is_literal_and_pages_each_match_once(team):
    for n in range(7):
        team.task(f"100% Größe {n}")
    team.task("100 percent")
    agent, found, cursor = team.agent(), [], {}
    while cursor is not None:
        answer = agent.call("tasks_search", query="0% GROSSE", limit=3, **cursor)
        found += titles(answer)
        cursor = {"cursor": answer["nextCursor"]} if "nextCursor" in answer else None
        team.task("100% Größe, added meanwhile")
    assert found == [f"100% Größe {n}" for n in reversed(range(7))]
    cursor = agent.call("tasks_search", limit=1)["nextCursor"]
    assert "cursor" in agent.fails("tasks_search", query="other", cursor=cursor)["error"]
    assert "cursor" in team.agent().fails("tasks_search", cursor=cursor)["error"]


def test_search_filters(team):
    team.list("Later")
    team.task("a", status="In Review", dueDate="2027-03-01")
    team.task("b", list="Later", assigneeIds=["me"], dueDate="2027-03-02")
    agent = team.agent()
    assert titles(agent.call("tasks_search", status="in review")) == ["a"]
    assert titles(agent.call("tasks_search", projectId="WEB", status="To Do")) == ["b"]
    assert titles(agent.call("tasks_search", sprintId="later")) == ["b"]
    assert titles(agent.call("tasks_search", assigneeId="Sample Owner")) == ["b"]
    assert titles(agent.call("tasks_search", dueFrom="2027-03-01", dueTo="2027-03-01")) == ["a"]
    assert titles(agent.call("tasks_search", query="web-2")) == ["b"]


@pytest.mark.parametrize(
    ("description", "goal", "criteria"),
    [
        ("", None, []),
        (
            "Intro\n**Goal:** ship\n## Acceptance criteria\n\n- [ ] a\n2. b\n## Notes\nc",
            "ship",
            ["a", "b"],
        ),
        ("First line\nDone when: it runs\n\nThanks", "First line", ["it runs"]),
    ],
)
def test_the_brief_reads_the_description(team, description, goal, criteria):
    brief = team.agent().call("task_get", taskId=team.task(description=description).id)
    assert (brief["goal"], brief["acceptanceCriteria"]) == (goal, criteria)


def test_the_thread_is_the_last_twelve_comments(team):
    agent, task = team.agent(), team.task()
    for text in [*map(str, range(12)), "Agreed.", "Ready?"]:
        agent.do("task_comment", taskId=task.id, body=text)
    brief = agent.call("task_get", taskId=task.id)
    assert (brief["commentCount"], brief["thread"][0]["text"]) == (14, "2")
    assert [(c["decision"], c["open"]) for c in brief["thread"][-2:]] == [
        (True, False),
        (False, True),
    ]


def test_a_mention_reaches_only_those_who_can_open_the_task(team):
    team.project("OPS", private=True)
    task, ids = team.task(project="OPS"), team.ids
    body = f"@[Admin]({ids['admin']}) and @[Member]({ids['member']})"
    assert (
        team.agent("owner", grants=[]).do("task_comment", taskId=task.id, body=body)["mentioned"]
        == []
    )
    assert team.agent("owner").do("task_comment", taskId=task.id, body=body)["mentioned"] == [
        ids["admin"]
    ]
    assert [row.user_id for row in team.rows(notifications, subject_id=task.id)] == [ids["admin"]]


def test_a_timer_is_per_person_and_task_and_speaks_their_zone(team):
    team.force(users, {"id": team.ids["member"]}, time_zone="Asia/Kolkata")
    agent, task = team.agent(), team.task()
    started = agent.do("timelog_start", taskId=task.id)
    assert started["startedAt"].endswith("+05:30")
    assert agent.do("timelog_start", taskId=task.id) == started | {"alreadyRunning": True}
    assert "no timer" in team.agent("owner").fails("timelog_stop", taskId=task.id)["error"]


def test_a_long_doc_is_read_in_parts(team):
    task, text = team.task(), "é" * 40_000 + "end"
    with team.acting() as actor:
        create_doc(actor, task, NewDoc(title="Plan", text=text))
    agent = team.agent()
    [doc] = agent.call("task_get", taskId=task.id)["linkedDocs"]
    first = agent.call("docs_read", pageId=doc["pageId"])
    assert (
        first["text"] + agent.call("docs_read", pageId="plan", offset=first["nextOffset"])["text"]
        == text
    )

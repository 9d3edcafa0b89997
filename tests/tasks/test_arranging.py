"""The tools that assign, edit, move, tag and link tasks."""

import pytest

from alianhub.storage.accounts import users
from alianhub.storage.projects import projects
from alianhub.storage.proposals import proposals
from alianhub.storage.tasks import tasks
from alianhub.work.tags import NewTag, create_tag
from tests.support.by_hand import told
from tests.support.snapshot import snapshot
from tests.support.team import Team


def row_of(team, task_id):
    return team.rows(tasks, id=task_id)[0]


def test_assign_sets_adds_and_removes(team):
    task, agent, ids = team.task(assigneeIds=["Sample Owner"]), team.agent(), team.ids

    def assign(mode, *people):
        return agent.do("task_assign", taskId=task.key, mode=mode, userIds=people)

    both = [ids["owner"], ids["admin"]]
    assert assign("add", team.emails["admin"]) == {
        "assignees": both,
        "added": [ids["admin"]],
        "removed": [],
    }
    assert told(team, "admin") == ["Claude, for Sample Member assigned you"]
    assert assign("set", "me")["removed"] == both
    assert assign("remove", "me")["assignees"] == []
    assert (
        "20" in agent.fails("task_assign", taskId=task.id, mode="set", userIds=["me"] * 21)["error"]
    )


@pytest.mark.parametrize("invalid", ["Nobody At All", "Sample Guest"])
def test_one_invalid_assignee_changes_nothing(team, invalid):
    team.project("OPS", private=True, memberIds=["Sample Member"])
    task, agent = team.task(project="OPS"), team.agent()
    before = snapshot(team)
    agent.fails("task_assign", taskId=task.id, mode="add", userIds=["me", invalid])
    agent.fails("task_create", projectId="OPS", title="New", assigneeIds=["me", invalid])
    assert snapshot(team) == before


def test_edits_replace_what_matches_exactly_once(team):
    task, agent = team.task(description="one two two aaa"), team.agent()

    def edit(*pairs):
        edits = [{"find": find, "replace": replace} for find, replace in pairs]
        return agent.attempt("task_update", taskId=task.id, edits=edits)

    for find, why in (("two", "more than once"), ("aa", "more than once"), ("One", "is not in")):
        failed, answer = edit(("one", "1"), (find, "x"))
        assert failed and why in answer["error"] and "edit 2" in answer["error"]
    assert "at most 20000" in edit(("one", "x" * 20_000))[1]["error"]
    assert row_of(team, task.id).description == "one two two aaa"
    assert edit(("one", "1"), ("1 two ", ""))[1]["result"] == {"changed": ["description"]}
    assert row_of(team, task.id).description == "two aaa"
    both = {"description": "", "edits": [{"find": "two", "replace": ""}]}
    assert "not both" in agent.fails("task_update", taskId=task.id, **both)["error"]


def test_text_comes_back_exactly_as_written(team):
    text, agent = 'Promise<string> & "x"', team.agent()
    task = agent.do("task_create", projectId="WEB", title=text, description=text)["taskId"]
    agent.do("task_checklist_set", taskId=task, items=[{"text": text, "done": True}])
    agent.do("comment_create", taskId=task, text=text)
    brief = agent.call("task_get", taskId=task)
    assert brief["title"] == brief["description"] == brief["thread"][0]["text"] == text
    assert brief["checklist"] == [{"text": text, "done": True}]
    assert agent.call("search", query=text)["results"][0]["title"] == f"WEB-1 {text}"


def test_a_due_date_set_in_kolkata_is_the_same_day_in_bogota(team):
    team.force(users, {"id": team.ids["member"]}, time_zone="Asia/Kolkata")
    team.force(users, {"id": team.ids["owner"]}, time_zone="America/Bogota")
    task = team.task()
    team.agent().do("task_update", taskId=task.id, dueDate="2027-03-01")
    found = team.agent("owner").call("tasks_search", dueFrom="2027-03-01", dueTo="2027-03-01")
    assert [(t["dueDate"], t["dueDateWeekday"]) for t in found["tasks"]] == [
        ("2027-03-01", "Monday")
    ]
    assert "Mon 1 Mar 2027" in team.person().read(f"/tasks/{task.id}")


def test_a_move_takes_subtasks_and_keeps_what_the_other_project_has(team, tag):
    ops, agent = team.project("OPS", private=True), team.agent("owner")
    tag("Bug"), tag("Web only"), tag("bug", "OPS")
    task = team.task(status="In Review", taskType="Bug", assigneeIds=["me", "Sample Member"])
    subtask = agent.do("subtask_create", taskId=task.id, title="Part")["subtaskId"]
    for name in ("Bug", "Web only"):
        agent.do("task_tags_add", taskId=task.id, tag=name)
    target = {"projectId": "OPS", "sprintId": "Tasks"}
    assert "alone" in agent.fails("task_move", taskId=subtask, **target)["error"]
    before = snapshot(team)
    move = agent.call("task_move", taskId=task.id, **target)

    moved, part = (agent.call("task_get", taskId=each) for each in (task.id, subtask))
    assert (moved["key"], moved["status"], moved["taskType"]) == ("OPS-1", "In Review", "Bug")
    assert moved["tags"] == ["bug"]
    assert (part["key"], part["projectId"]) == ("OPS-2", ops.id)
    assert moved["assigneeIds"] == part["assigneeIds"] == [team.ids["owner"]]
    team.person().undo(move["auditId"])
    assert snapshot(team) == before


def test_only_a_move_that_shows_a_task_to_more_people_waits(team):
    team.list("Two", sharing="private", memberIds=["Sample Member"])
    team.list("One", sharing="private")
    task, agent = team.task(), team.agent("owner")

    def waits(to, project="WEB"):
        return "pending" in agent.call("task_move", taskId=task.id, projectId=project, sprintId=to)

    assert [waits("Two"), waits("One"), waits("Two"), waits("Tasks")] == [False, False, True, True]
    team.project("OPS", private=True)
    assert not waits("Tasks", "OPS")


def test_with_the_second_version_of_the_tools_every_move_waits(start_server):
    team = Team(start_server(MCP_TOOLS_V2="true"))
    move = {"taskId": team.task().id, "projectId": "WEB", "sprintId": team.list("Other")}
    assert team.agent().call("task_move", **move)["pending"]


def test_archive_and_restore_take_subtasks_along(team):
    task, agent = team.task(), team.agent()
    kept, early = (
        agent.do("subtask_create", taskId=task.id, title=title)["subtaskId"] for title in "ab"
    )
    agent.do("task_archive", taskId=early)
    assert agent.do("task_archive", taskId=task.id) == {"archived": True}
    assert agent.call("tasks_search")["tasks"] == []
    assert len(agent.call("tasks_search", archived=True)["tasks"]) == 3
    assert "above it" in agent.fails("task_restore", taskId=kept)["error"]
    agent.do("task_restore", taskId=task.id)
    subtasks = agent.call("subtasks_list", taskId=task.id)["subtasks"]
    assert [(t["taskId"], t["archived"]) for t in subtasks] == [(kept, False), (early, True)]


def test_replies_edits_and_mentions(team):
    task, agent, owner = team.task(), team.agent(), team.person()
    owner.submit(f"/tasks/{task.id}/comments", text="Why?")
    question = agent.call("comments_list", taskId=task.id)["comments"][0]["commentId"]
    reply = agent.do("comment_create", taskId=task.id, text="So", replyTo=question)["commentId"]
    agent.do("comment_create", taskId=task.id, text="And", replyTo=reply)
    assert [c["replyTo"] for c in agent.call("comments_list", taskId=task.id)["comments"]] == [
        question,
        question,
        None,
    ]
    assert told(team, "owner") == ["Claude, for Sample Member replied to you"] * 2
    elsewhere = agent.fails("comment_create", taskId=team.task().id, text="x", replyTo=question)
    assert elsewhere["error"] == "comment not found"

    for text in ("Hello", "Hello again"):
        mention = f"{text} @[Admin]({team.ids['admin']})"
        agent.do("comment_update", taskId=task.id, commentId=reply, text=mention)
    assert told(team, "admin") == ["Claude, for Sample Member mentioned you"]
    others = team.agent("owner")
    for comment in (question, reply):
        assert others.fails("comment_update", taskId=task.id, commentId=comment, text="x")[
            "refused"
        ]


def test_tags(team, tag, approved):
    team.project("APP")
    foreign, task, agent = tag("Theirs", "APP"), team.task(), team.agent()
    approved(agent, "tag_create", projectId="WEB", name="Bug", color="#AA0000")
    [bug] = agent.call("tags_list", projectId="WEB")["tags"]
    assert (bug["name"], bug["color"]) == ("Bug", "#AA0000")
    assert agent.do("tag_create", projectId="WEB", name="bUG") == {
        "tagId": bug["tagId"],
        "created": False,
    }
    for bad in ({"name": "x" * 51}, {"name": "x", "color": "red"}):
        agent.fails("tag_create", projectId="WEB", **bad)
    assert "Bug" in agent.fails("task_tags_add", taskId=task.id, tag=foreign)["next"]

    def changed(tool):
        return [agent.do(tool, taskId=task.id, tag="bug")["changed"] for _ in range(2)]

    assert changed("task_tags_add") == [True, False]
    team.task(priority="HIGH")
    assert [t["key"] for t in agent.call("tasks_search", tag="BUG")["tasks"]] == [task.key]
    assert agent.call("tasks_search", tag=bug["tagId"], priority="high")["tasks"] == []
    assert agent.call("tasks_search", tag="No such tag") == {"tasks": []}
    [filed] = team.rows(proposals, workspace_id=team.workspace_id)
    assert "a task carries it" in team.person().undo(filed.change_id).text
    assert changed("task_tags_remove") == [True, False]


def test_two_tasks_hold_one_link_and_never_block_in_a_circle(team):
    team.project("OPS", private=True)
    a, b, hidden = team.task(), team.task(), team.task(project="OPS")
    agent, owner = team.agent(), team.agent("owner")

    def relate(by, task, how, other):
        return by.attempt("task_relation_add", taskId=task.id, relatedTaskId=other.id, type=how)

    assert "itself" in relate(agent, a, "blocks", a)[1]["error"]
    relate(owner, a, "blocks", hidden), relate(owner, b, "blocked_by", hidden)
    assert "circle" in relate(agent, b, "blocks", a)[1]["error"]
    assert relate(agent, a, "duplicates", b)[1]["result"]["changed"]
    assert not relate(agent, b, "duplicated_by", a)[1]["result"]["changed"]
    assert "one link" in relate(agent, b, "relates_to", a)[1]["error"]
    [seen] = agent.call("task_relations_list", taskId=b.id)["relations"]
    assert (seen["type"], seen["label"], seen["key"]) == (
        "duplicated_by",
        "Is duplicated by",
        a.key,
    )
    assert hidden.key not in str(agent.call("task_history", taskId=a.id))
    agent.do("task_relation_remove", taskId=b.id, relatedTaskId=a.id)
    assert agent.call("task_relations_list", taskId=a.id) == {"relations": []}


def test_an_approved_blocking_link_moves_what_waits_by_working_days(team):
    blocker = team.task(dueDate="2027-03-05")
    waiting = team.task(startDate="2027-03-03", dueDate="2027-03-05")
    then = team.task(startDate="2027-03-08", dueDate="2027-03-12")
    far = team.task(startDate="2027-04-01")
    agent, owner = team.agent(), team.person()

    def block(first, second):
        return agent.call(
            "task_relation_add", taskId=first.id, relatedTaskId=second.id, type="blocks"
        )

    def dates():
        rows = (row_of(team, task.id) for task in (waiting, then, far))
        return [f"{row.start_date} {row.due_date}" for row in rows]

    before = dates()
    block(waiting, then), block(then, far)
    owner.undo(block(blocker, waiting)["auditId"])
    assert dates() == before, "A link that applies at once moves nothing."

    team.force(projects, {"id": team.web.id}, agents_mode="propose_all")
    filed = block(blocker, waiting)["proposalId"]
    assert "Mon 8 Mar 2027" in owner.read(f"/ai/inbox/{filed}") and dates() == before
    owner.approve(filed)
    assert dates() == ["2027-03-08 2027-03-10", "2027-03-11 2027-03-17", "2027-04-01 None"]
    owner.undo(team.rows(proposals, id=filed)[0].change_id)
    assert dates() == before


def test_an_added_list_shows_a_task_and_gives_no_access(team):
    team.project("OPS", private=True)
    task, agent = team.task(project="OPS", status="In Review"), team.agent("owner")
    subtask = agent.do("subtask_create", taskId=task.id, title="Part")["subtaskId"]
    shown = team.list("Shown")

    def add(name, task_id=task.id):
        return agent.attempt("task_lists_add", taskId=task_id, projectId="WEB", sprintId=name)[1]

    assert add("Shown")["result"] == {"changed": True}
    [found] = agent.call("tasks_search", sprintId=shown, status="In Review")["tasks"]
    assert (found["key"], found["sprintId"]) == (task.key, task.list_id)
    assert team.agent().call("tasks_search", sprintId=shown)["tasks"] == []
    assert (
        team.agent("owner", projectIds=["WEB"]).call("tasks_search", sprintId=shown)["tasks"] == []
    )
    [added] = agent.call("task_lists_list", taskId=task.id)["lists"]
    assert (added["name"], added["addedBy"]) == ("Shown", team.ids["owner"])

    personal = team.list("Mine", sharing="personal")
    for refused in (team.list("S", kind="sprint"), team.list("B", kind="backlog"), personal):
        assert "only tasks that live in it" in add(refused)["error"]
    assert "subtask" in add(shown, subtask)["error"]
    assert "personal" in add(shown, team.task(list=personal).id)["error"]
    answers = [add(team.list(f"List {n}")) for n in range(10)]
    assert all(a["ok"] for a in answers[:9]) and "at most 10" in answers[9]["error"]
    home = agent.fails("task_lists_remove", taskId=task.id, projectId="OPS", sprintId="Tasks")
    assert "home list" in home["error"]


def test_a_guest_changes_nothing(team, tag):
    task, other, guest = team.task(), team.task(), team.agent("guest")
    tag("Bug"), team.list("Other")
    place = {"projectId": "WEB", "sprintId": "Other"}
    for tool, arguments in {
        "task_assign": {"mode": "add", "userIds": ["me"]},
        "task_checklist_set": {"items": []},
        "task_archive": {},
        "task_restore": {},
        "task_move": place,
        "task_lists_add": place,
        "task_lists_remove": place,
        "task_tags_add": {"tag": "Bug"},
        "task_relation_add": {"relatedTaskId": other.id, "type": "blocks"},
        "comment_create": {"text": "x"},
    }.items():
        assert guest.fails(tool, taskId=task.id, **arguments)["refused"], tool
    for tool, arguments in {
        "list_create": {"projectId": "WEB", "name": "x"},
        "tag_create": {"projectId": "WEB", "name": "x"},
        "list_rename": place | {"name": "x"},
        "list_move": place | {"folderId": None},
        "sprint_complete": place,
    }.items():
        assert guest.fails(tool, **arguments)["refused"], tool


def test_a_tag_whose_name_looks_like_an_id_is_found_by_it(team):
    name, task, agent = "0123456789abcdef01234567", team.task(), team.agent()
    with team.acting() as actor:
        create_tag(actor, team.web, NewTag(name=name))
    agent.do("task_tags_add", taskId=task.id, tag=name)
    team.task()
    assert [t["key"] for t in agent.call("tasks_search", tag=name)["tasks"]] == [task.key]

"""Lists, folders, sprints and the trash, through tools and through their pages."""

import html
import re

from alianhub.storage.projects import folders, lists, tags
from alianhub.storage.proposals import proposals
from alianhub.storage.tasks import tasks
from tests.support.clients import words
from tests.support.snapshot import snapshot

HERE = "/projects/WEB"


def test_lists_are_made_renamed_and_moved(team, folder):
    team.project("APP")
    outer, foreign = folder("Outer"), folder("Theirs", "APP")
    inner, agent = folder("Inner", parentId=outer), team.agent()
    team.list("Budget", sharing="private")
    made = agent.call("list_create", projectId="WEB", name="New", folderId="inner")
    this = {"projectId": "WEB", "sprintId": made["result"]["sprintId"]}
    layout = agent.call("lists_list", projectId="WEB")
    assert [f["folderId"] for f in layout["folders"]] == [outer, inner]
    assert [(k["name"], k["folder"], k["parentFolder"]) for k in layout["lists"]] == [
        ("Tasks", None, None),
        ("New", "Inner", "Outer"),
    ]
    assert len(team.agent("admin").call("sprints_list", projectId="WEB")["sprints"]) == 3
    assert agent.fails("list_move", **this, folderId=foreign)["error"] == "folder not found"
    assert agent.do("list_move", **this, folderId=None)["changed"]
    assert "100" in agent.fails("list_rename", **this, name="x" * 101)["error"]
    team.task(list="New")
    assert "it holds a task" in words(team.person().undo(made["auditId"]))
    team.person().submit(f"{HERE}/lists/New/archive")
    assert "archived" in agent.fails("list_rename", **this, name="Other")["error"]
    assert len(agent.call("lists_list", projectId="WEB")["lists"]) == 1
    team.person().submit(f"{HERE}/lists/New/unarchive")
    assert agent.do("list_rename", **this, name="Other")["changed"]
    assert "list_create" not in team.agent(grants=()).tools()


def test_completing_a_sprint_waits_and_rolls_open_tasks_over(team, approved):
    owner, agent = team.person(), team.agent()
    owner.submit(f"{HERE}/lists/add/sprint", name="One")
    done, left = team.task(list="One", status="Done"), team.task(list="One", assigneeIds=["me"])
    part = agent.do("subtask_create", taskId=left.id, title="Part", assigneeIds=["me"])
    for task, points in ((done, 3), (left, 5)):
        agent.do("task_update", taskId=task.id, storyPoints=points)
    this = {"projectId": "WEB", "sprintId": "One"}
    assert "running" in agent.fails("sprint_complete", **this)["error"]
    assert "1 of 3 tasks done 3 of 8 points" in words(owner.submit(f"{HERE}/lists/One/start"))
    assert "no backlog" in agent.fails("sprint_complete", **this)["error"]
    assert "another" in agent.fails("sprint_complete", **this, rollOverTo="One")["error"]
    team.list("Backlog", kind="backlog")
    two = team.list("Two", kind="sprint")
    assert "One is still running" in words(owner.post(f"{HERE}/lists/Two/start"))

    before = snapshot(team)
    approved(agent, "sprint_complete", **this)
    moved = {row.id: row.assignee_ids for row in team.rows(tasks, list_id=two)}
    assert moved == {left.id: [team.ids["owner"]], part["subtaskId"]: [team.ids["member"]]}
    assert "3 points done, 8 planned" in owner.read(f"{HERE}/lists")
    assert "completed" in agent.fails("task_create", **this, title="Late")["error"]
    owner.undo(team.rows(proposals, workspace_id=team.workspace_id)[0].change_id)
    assert snapshot(team) == before
    page = owner.submit(f"{HERE}/lists/One/complete", rollOverTo="Backlog")
    assert "Open tasks moved to Backlog: 1" in words(page)


def test_sharing_a_list(team):
    task, owner, member = team.task(list=team.list("Plans")), team.person(), team.person("member")
    share = f"{HERE}/lists/Plans/share"
    assert member.post(share, sharing="private").status_code == 403
    for people, status in (([], 404), ([team.ids["member"]], 200), ([team.ids["guest"]], 404)):
        owner.submit(share, sharing="private", memberIds=people)
        assert member.get(f"/tasks/{task.id}").status_code == status
    assert "Plans" not in member.read(f"{HERE}/lists")
    owner.submit(share, sharing="project")
    assert "Plans" in member.read(f"{HERE}/lists")


def test_settings_refuse_bad_input_and_keep_what_was_typed(team, folder, tag):
    owner, outer, bug = team.person(), folder("Outer"), tag("Bug")
    inner = folder("Inner", parentId=outer)
    tag("Idea"), team.list("Backlog", kind="backlog")
    task = team.task()
    owner.submit(f"/tasks/{task.id}/tags", tags=bug)
    before, backwards = snapshot(team), {"startDate": "2027-02-02", "endDate": "2027-02-01"}
    for path, fields, why in (
        ("/lists/add/sprint", {"name": "Typed", **backwards}, "end before"),
        ("/lists/add/backlog", {"name": "Second"}, "backlog already"),
        ("/lists/add/other", {"name": "x"}, "Kind"),
        (f"/lists/{task.list_id}/edit", {"name": "Typed", "folderId": "gone"}, "Folder not found"),
        ("/folders", {"name": "Typed", "parentId": inner}, "two levels"),
        (f"/folders/{outer}", {"name": "Typed", "parentId": outer}, "two levels"),
        (f"/folders/{outer}/remove", {}, "holds a list or a subfolder"),
        (f"/tags/{bug}", {"name": "idea"}, "another tag"),
        (f"/tags/{bug}/remove", {}, "a task carries it"),
    ):
        page = owner.post(f"/projects/{team.web.id}{path}", **fields)
        assert 400 < page.status_code < 500 and why in words(page), path
        assert ('value="Typed"' in page.text) == (fields.get("name") == "Typed"), path
    assert snapshot(team) == before
    owner.submit(f"{HERE}/folders/{inner}", name="Free", parentId="")
    owner.submit(f"{HERE}/folders/{outer}/remove")
    owner.submit(f"{HERE}/tags/{bug}", name="Fault", color="#010203")
    assert [f.name for f in team.rows(folders, project_id=team.web.id, trashed_at=None)] == ["Free"]
    assert team.rows(tags, id=bug)[0].color == "#010203"


def test_the_trash_gives_back_what_went_in_together(team):
    task, member, agent = team.task("Whole"), team.person("member"), team.agent()
    part, early = (
        agent.do("subtask_create", taskId=task.id, title=t)["subtaskId"] for t in ("Part", "Early")
    )
    assert team.person("guest").post(f"/tasks/{task.id}/trash").status_code == 403
    member.submit(f"/tasks/{early}/trash"), member.submit(f"/tasks/{task.id}/trash")
    assert agent.fails("task_get", taskId=part)["error"] == "task not found"
    listed = member.read("/trash")
    assert "Whole" in listed and "Part" not in listed and "Early" not in listed
    assert member.post(f"/trash/{part}/restore", kind="tasks").status_code == 404
    assert team.person("guest").post(f"/trash/{task.id}/restore", kind="tasks").status_code == 403
    assert "Early" in words(member.submit(f"/trash/{task.id}/restore", kind="tasks"))
    assert len(agent.call("tasks_search")["tasks"]) == 2


def test_lists_and_projects_come_back_from_the_trash(team, folder):
    owner, member, gone = team.person(), team.person("member"), folder("Gone")
    secret = team.list("Secret", sharing="private", folderId=gone)
    task = team.task(list=secret)
    owner.submit(f"{HERE}/lists/{secret}/trash"), owner.submit(f"{HERE}/folders/{gone}/remove")
    assert owner.get(f"/tasks/{task.id}").status_code == 404
    assert "Secret" not in member.read("/trash", kind="lists")
    assert member.post(f"/trash/{secret}/restore", kind="lists").status_code == 404
    owner.submit(f"/trash/{secret}/restore", kind="lists")
    assert team.rows(lists, id=secret)[0].folder_id is None

    owner.submit(f"{HERE}/settings/trash")
    assert "Website" in owner.read("/trash", kind="projects")
    assert member.post(f"/trash/{team.web.id}/restore", kind="projects").status_code == 403
    owner.submit(f"/trash/{team.web.id}/restore", kind="projects")
    assert owner.get(f"/tasks/{task.id}").status_code == 200


def test_the_trash_and_search_pages_go_on(team):
    owner, made = team.person(), [team.task(f"Match {n}") for n in range(52)]

    def keys(path):
        page, found = owner.get(path), []
        while True:
            found += set(re.findall(r"WEB-\d+", page.text))
            if not (more := re.search(r'rel="next" href="[^"?]*(\?[^"]*)"', page.text)):
                return sorted(found)
            page = owner.get(page.url.path + html.unescape(more[1]))

    assert keys("/search?q=match") == sorted(task.key for task in made)
    team.force(tasks, {"project_id": team.web.id}, trashed_at=team.web.created_at)
    assert keys("/trash") == sorted(task.key for task in made)
    assert owner.get("/trash", before="soon").status_code == 422

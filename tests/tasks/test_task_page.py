"""The task page, with and without JavaScript."""

import pytest
from playwright.sync_api import expect

from alianhub.storage.comments import comments
from alianhub.storage.notifications import notifications
from alianhub.storage.projects import projects
from alianhub.storage.tasks import tasks
from tests.support.browsing import faults, sign_in
from tests.support.clients import field_value, words

MARKUP = '<img src=x onerror="alert(1)">'


def full_task(team, tag, folder, text):
    """A task with one of everything, all called `text`. Returns the pages that show them."""
    agent, owner = team.agent("owner", name=text), team.person()
    sprint = team.list(text, kind="sprint", folderId=folder(text))
    task, other, trashed = (team.task(text, list=sprint, description=text) for _ in range(3))
    for tool, arguments in {
        "task_tags_add": {"tag": tag(text)},
        "task_checklist_set": {"items": [{"text": text}]},
        "task_assign": {"mode": "set", "userIds": ["me"]},
        "task_link": {"url": "https://example.com/", "label": text},
        "task_relation_add": {"relatedTaskId": other.id, "type": "blocks"},
        "task_lists_add": {"projectId": "WEB", "sprintId": team.list(text)},
        "subtask_create": {"title": text},
        "task_comment": {"body": text},
    }.items():
        agent.do(tool, taskId=task.id, reason=text, **arguments)
    owner.submit(f"/tasks/{task.id}/comments", text=f"</textarea>{text}")
    owner.submit(f"/tasks/{trashed.id}/trash")
    owner.submit(f"/projects/WEB/lists/{sprint}/start")
    here = f"/tasks/{task.id}"
    return here, f"{here}/move", "/projects/WEB/lists", "/trash", "/search?q=img"


def test_markup_stays_text(team, tag, folder):
    for path in full_task(team, tag, folder, MARKUP):
        page = team.person().get(path)
        assert MARKUP in words(page) and "<img src=x" not in page.text, path


@pytest.mark.parametrize(("scheme", "width"), [("light", 390), ("dark", 1280)])
def test_no_page_overflows_or_has_a_serious_axe_finding(team, tag, folder, tab, scheme, width):
    paths = full_task(team, tag, folder, "img " + "w" * 45)
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 800})
    sign_in(tab, team, "owner")
    for path in (*paths, "/search", "/trash?kind=docs"):
        tab.goto(team.server.url + path)
        tab.evaluate(
            "for (const d of document.querySelectorAll('details:not(.confirm)')) d.open = true"
        )
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert faults(tab) == [], path


def test_a_person_works_on_a_task_in_a_browser(team, tag, tab):
    task, other = team.task("Ship it"), team.task("Announce it")
    tag("Bug")
    sign_in(tab, team, "owner")
    tab.goto(f"{team.server.url}/tasks/{task.id}")

    def press(name):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name, exact=True).click()

    def change(fact):
        tab.locator("summary.fact", has_text=fact).click()

    change("Assignees"), tab.get_by_role("checkbox", name="Sample Member").check(), press("Save")
    change("Due"), tab.get_by_label("Due date").fill("2027-03-01"), press("Save")
    change("Points"), tab.get_by_label("Story points").fill("5"), press("Save")
    change("Tags"), tab.get_by_role("checkbox", name="Bug").check(), press("Save")
    tab.get_by_label("New checklist item").fill("Test it"), press("Add item")
    with tab.expect_navigation():
        tab.get_by_role("checkbox", name="Test it").click()
    expect(tab.locator("#checklist h2")).to_contain_text("1 of 1")
    tab.get_by_label("The related task").fill(other.key), press("Relate")
    tab.get_by_label("Add a comment").fill("Over to you, @sample member"), press("Comment")
    tab.get_by_text("Reply", exact=True).click()
    tab.get_by_label("Your reply").fill("**Today**, please"), press("Send reply")
    expect(tab.locator(".replies .prose strong")).to_have_text("Today")

    brief = team.agent().call("task_get", taskId=task.id)
    assert brief["assignedToCaller"] and not brief["createdByCaller"]
    assert (brief["dueDate"], brief["storyPoints"], brief["tags"]) == ("2027-03-01", 5, ["Bug"])
    assert [(r["type"], r["key"]) for r in brief["relations"]] == [("blocks", other.key)]
    assert "mentioned you" in team.person("member").read("/notifications")


def test_only_a_newer_edit_of_the_same_field_is_in_the_way(team):
    task, owner, agent = team.task(), team.person(), team.agent()
    here = f"/tasks/{task.id}"
    seen = field_value(owner.get(here), "version")
    agent.do("task_update", taskId=task.id, storyPoints=3)
    agent.do("task_checklist_set", taskId=task.id, items=[{"text": "Theirs"}])
    owner.submit(f"{here}/edit/due", version=seen, dueDate="2027-03-01")
    page = owner.post(f"{here}/edit/points", version=seen, storyPoints="13")
    assert page.status_code == 409 and field_value(page, "storyPoints") == "13"
    page = owner.post(f"{here}/checklist", version=seen, lines="Mine")
    assert page.status_code == 409 and "Theirs" in words(page) and "Mine" in words(page)
    owner.submit(f"{here}/checklist", version=field_value(page, "version"), lines="[x] A\n\n- B")
    page = owner.post(f"{here}/edit/start", startDate="2027-04-01")
    assert "after the due date" in words(page) and field_value(page, "startDate") == "2027-04-01"
    [row] = team.rows(tasks, id=task.id)
    assert (row.story_points, row.start_date) == (3, None)
    assert row.checklist == [{"text": "A", "done": True}, {"text": "B", "done": False}]


def test_a_person_checks_an_agents_close(team):
    team.force(projects, {"id": team.web.id}, agents_done="yes")
    task, agent, owner = team.task(), team.agent(), team.person()
    here = f"/tasks/{task.id}"
    agent.do("task_status_set", taskId=task.id, status="Done")
    assert "not yet checked" in owner.read(here)
    assert team.person("guest").post(f"{here}/checked").status_code == 403
    page = words(owner.submit(f"{here}/checked"))
    assert "not yet checked" not in page and "Checked by Sample Owner" in page
    assert not agent.call("task_get", taskId=task.id)["unchecked"]
    history = owner.read(here, history="agents").partition("Agents only")[2]
    assert "Claude, for Sample Member Agent" in history and "Sample Owner" not in history


def test_watchers_hear_once_until_they_stop(team):
    task, guest, owner = team.task(), team.person("guest"), team.person()
    here = f"/tasks/{task.id}"
    guest.submit(f"{here}/watching", on="")
    owner.submit(f"{here}/status", status="In Review")
    owner.submit(f"{here}/comments", text="Not `@all`, nor me@all.example")
    owner.submit(f"{here}/comments", text="Look, @Sample Guest")
    guest.submit(f"{here}/watching")
    owner.submit(f"{here}/status", status="Done")
    heard = sorted(team.rows(notifications, workspace_id=team.workspace_id))
    assert [row.text.removeprefix("Sample Owner ") for row in heard] == [
        "changed the status",
        "commented",
        "mentioned you",
    ]


def test_people_change_and_remove_only_their_own_comments(team):
    task, member, owner = team.task(), team.person("member"), team.person()
    here = f"/tasks/{task.id}/comments"
    owner.submit(here, text="First")
    [first] = team.rows(comments, task_id=task.id)
    assert member.post(f"{here}/{first.id}", text="Mine").status_code == 403
    assert member.post(f"{here}/{first.id}/remove").status_code == 403
    assert "(edited) Second" in words(owner.submit(f"{here}/{first.id}", text="Second"))
    member.submit(f"{here}/{first.id}/replies", text="Answer")
    assert "replied to it" in words(owner.post(f"{here}/{first.id}/remove"))
    [answer] = team.rows(comments, reply_to=first.id)
    owner.submit(f"{here}/{answer.id}/remove"), owner.submit(f"{here}/{first.id}/remove")
    assert team.agent().call("comments_list", taskId=task.id)["comments"] == []


@pytest.mark.parametrize("form", ["/replies", ""])
def test_text_outlives_the_comment_or_the_task_that_it_was_for(team, form):
    task, owner = team.task(), team.person()
    here = f"/tasks/{task.id}/comments"
    owner.submit(here, text="First")
    [first] = team.rows(comments, task_id=task.id)
    too_long = owner.post(f"{here}/{first.id}{form}", text="Typed" + "." * 20_000)
    assert too_long.text.count("Typed.") == 1

    owner.submit(f"{here}/{first.id}/remove")
    page = owner.post(f"{here}/{first.id}{form}", text=MARKUP)
    assert "has been removed" in words(page) and f"Add a comment {MARKUP}" in words(page)

    owner.submit(f"/tasks/{task.id}/trash")
    page = owner.post(f"{here}/{first.id}{form}", text=MARKUP)
    assert page.status_code == 404 and MARKUP in words(page) and "<img src=x" not in page.text


def test_moving_linking_and_archiving_by_hand(team):
    app, task, other, owner = team.project("APP"), team.task(), team.task(), team.person()
    here, extra, agent = f"/tasks/{task.id}", team.list("Extra"), team.agent()
    link = agent.do("task_link", taskId=task.id, url="https://example.com/")["linkId"]
    owner.submit(f"{here}/relations", type="blocked_by", relatedTaskId=other.key)
    assert "Also in Website / Extra" in words(owner.submit(f"{here}/lists", sprintId=extra))
    for part in (f"lists/{extra}", f"links/{link}", f"relations/{other.id}"):
        owner.submit(f"{here}/{part}/remove")
    owner.submit(f"{here}/move", sprintId=team.list("There", "APP"))
    assert "is archived" in words(owner.submit(f"{here}/archive"))
    assert "Also in" not in words(owner.submit(f"{here}/unarchive"))
    brief = agent.call("task_get", taskId=task.id)
    assert (brief["projectId"], brief["archived"]) == (app.id, False)
    assert brief["links"] == brief["relations"] == []
    assert "<form" not in team.person("guest").get(here).text.partition('class="task-page"')[2]

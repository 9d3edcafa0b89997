"""Choosing a project or a list in a workspace that has too many to offer them all."""

import html
import re

import pytest

from alianhub.storage.connections import connection_projects
from alianhub.storage.projects import projects
from alianhub.storage.webhooks import webhooks
from alianhub.work.choices import MOST_FOUND, MOST_OFFERED, tag_choices
from alianhub.work.projects import find_project
from alianhub.work.tags import NewTag, create_tag
from tests.support.browsing import sign_in, sound
from tests.support.clients import words
from tests.support.team import Team

COUNT = MOST_OFFERED + 10


@pytest.fixture(scope="module")
def crowd(server):
    """By name, Area 00 to Area 59 come before the rest. The guest is in one private project."""
    team = Team(server)
    team.zoo = team.project("ZOO", name="Zoo tickets")
    team.areas = [team.project(f"A{n}", name=f"Area {n:02}") for n in range(COUNT)]
    team.secret = team.project("SEC", name="Yet secret", private=True)
    team.project("OWN", name="Area 07 for guests", private=True, memberIds=[team.ids["guest"]])
    return team


def offered(page, name):
    """The labels of a select, and that of its chosen option."""
    select = re.search(rf'<select[^>]* name="{name}".*?</select>', page.text, re.DOTALL)[0]
    options = re.findall(r'<option value="[^"]*"( selected)?>(.*?)</option>', select)
    return [label for _, label in options], next((label for on, label in options if on), None)


def filled_in(page):
    """What the page that asks "Which project?" would send, were nothing touched."""
    form, fields = page.text.partition('<form class="card card-body"')[2], {}
    for tag in re.findall(r"<input[^>]*>", form):
        if 'type="hidden"' in tag or " checked" in tag:
            name, value = re.search(r'name="(.*?)" value="(.*?)"', tag, re.DOTALL).groups()
            fields.setdefault(name, []).append(html.unescape(value))
    return fields


def suggested(person, kind, query):
    page = person.get(f"/find/{kind}", query=query)
    return re.findall(r"<button[^>]*>(.*?)</button>", page.text), "More match" in page.text


def test_a_small_workspace_offers_everything_and_needs_no_box(team):
    team.project("APP", name="App")
    for path, name, labels in (
        ("/everything", "projectId", ["Any", "App", "Website"]),
        (f"/tasks/{team.task().id}/move", "sprintId", ["App / Tasks", "Website / Tasks"]),
    ):
        page = team.person().get(path)
        assert offered(page, name)[0] == labels
        assert 'name="find.' not in page.text


def test_every_picker_is_bounded_and_offers_a_way_to_the_rest(crowd):
    owner = crowd.person()
    dashboard = owner.submit("/dashboards", name="Figures").url.path.removesuffix("/edit")
    for path in (
        *("/everything", "/ai/audit", "/ai/accounts", "/docs", "/docs/new", "/import"),
        *("/automations", "/settings/webhooks", f"{dashboard}/edit"),
        f"/tasks/{crowd.task().id}/move",
    ):
        page = owner.get(path)
        assert "Area 00" in page.text, path
        assert "Zoo tickets" not in page.text, path
        assert 'name="find.' in page.text, path


def test_where_a_person_has_been_is_offered(crowd):
    member = crowd.person("member")
    assert "Zoo tickets (ZOO)" not in offered(member.get("/docs/new"), "projectId")[0]
    member.read(f"/projects/{crowd.zoo.id}")
    labels = offered(member.get("/docs/new"), "projectId")[0]
    assert (labels[-1], len(labels)) == ("Zoo tickets (ZOO)", MOST_OFFERED + 1)


def test_what_is_chosen_stays_chosen(crowd):
    admin = crowd.person("admin")
    for chosen in (crowd.zoo.id, "zoo", "Zoo tickets"):
        assert offered(admin.get("/ai/audit", project=chosen), "project")[1] == "Zoo tickets (ZOO)"
    move = admin.get(f"/tasks/{crowd.task(project='ZOO').id}/move")
    assert offered(move, "sprintId")[1] == "Zoo tickets (ZOO) / Tasks"
    refused = admin.post("/ai/accounts/tokens", name="", projectIds=[crowd.areas[-1].id])
    assert f'value="{crowd.areas[-1].id}" checked' in refused.text


def test_a_trashed_choice_does_not_turn_into_every_project(team):
    owner, app = team.person(), team.project("APP")
    hook = {"name": "Feed", "url": "https://example.com/in", "topics": "task", "projectId": app.id}
    owner.submit("/settings/webhooks", **hook)
    team.force(projects, {"id": app.id}, trashed_at=app.created_at)
    [row] = team.rows(webhooks, workspace_id=team.workspace_id)
    page = owner.get(f"/settings/webhooks/{row.id}")
    assert offered(page, "projectId")[1] == "A project that you cannot open"


def test_search_puts_the_very_key_or_name_first_and_says_when_it_stops(crowd):
    owner, guest = crowd.person(), crowd.person("guest")
    assert suggested(owner, "project", "a5")[0][:2] == ["Area 05 (A5)", "Area 50 (A50)"]
    assert suggested(owner, "project", "TICKETS zoo") == (["Zoo tickets (ZOO)"], False)
    assert suggested(owner, "list", "zoo / tas") == (["Zoo tickets (ZOO) / Tasks"], False)
    assert suggested(owner, "project", "%") == suggested(owner, "list", " / ") == ([], False)
    labels, more = suggested(owner, "project", "area")
    assert (len(labels), more) == (MOST_FOUND, True)
    assert suggested(owner, "project", "secret")[0] == ["Yet secret (SEC)"]
    assert suggested(guest, "project", "secret") == suggested(guest, "list", "sec") == ([], False)
    hidden = guest.get("/import", projectId=crowd.secret.id)
    assert "Yet secret" not in hidden.text


def test_without_javascript_a_form_waits_until_a_match_is_chosen(crowd):
    owner, task = crowd.person(), crowd.task()
    path, agent = f"/tasks/{task.id}/move", crowd.agent()
    none = owner.submit(path, sprintId=task.list_id, **{"find.list.sprintId": "zebra"})
    assert "No list matches “zebra”" in words(none)
    assert "sprintId" not in filled_in(none)
    which = owner.submit(path, sprintId=task.list_id, **{"find.list.sprintId": "A59"})
    assert agent.call("task_get", taskId=task.id)["key"].startswith("WEB-")
    assert "Moved to Tasks in Area 59" in words(owner.submit(path, **filled_in(which)))

    which = owner.get("/everything", query='"a" <b>', **{"find.project.projectId": "a58"})
    assert filled_in(which) == {"query": ['"a" <b>'], "projectId": [crowd.areas[58].id]}


def test_without_javascript_a_token_keeps_its_ticks_and_gains_a_match(crowd):
    owner, path = crowd.person(), "/ai/accounts/tokens"
    sent = {"name": "Narrow", "scopes": ["read", "write"], "projectIds": [crowd.areas[0].id]}
    which = owner.submit(path, **sent, **{"find.projects.projectIds": "zoo"})
    owner.submit(path, **filled_in(which))
    [first] = crowd.rows(connection_projects, project_id=crowd.areas[0].id)
    kept_to = crowd.rows(connection_projects, connection_id=first.connection_id)
    assert {row.project_id for row in kept_to} == {crowd.areas[0].id, crowd.zoo.id}


@pytest.mark.parametrize(
    ("role", "keys"), [("owner", {"SEC", "OWN"}), ("guest", {"OWN"}), ("member", set())]
)
def test_projects_are_paged_by_name_across_public_and_private(crowd, role, keys):
    agent, rows, cursor = crowd.agent(role), [], {}
    while cursor is not None:
        answer = agent.call("projects_list", limit=8, **cursor)
        rows += answer["projects"]
        cursor = {"cursor": answer["nextCursor"]} if answer.get("nextCursor") else None
    assert [row["name"] for row in rows] == sorted(row["name"] for row in rows)
    assert {row["key"] for row in rows if row["private"]} == keys
    assert len(rows) == COUNT + 2 + len(keys)


def test_in_a_browser_typing_suggests_and_enter_chooses(crowd, tab):
    sign_in(tab, crowd, "admin", "/ai/accounts")
    box = tab.get_by_label("Find another project")
    box.fill("a57")
    tab.get_by_role("button", name="Area 57 (A57)").click()
    assert tab.get_by_label("Area 57 (A57)").is_checked()
    box.fill("area 5")
    tab.get_by_role("button", name="Area 56 (A56)").wait_for()
    sound(tab)

    tab.goto(f"{crowd.server.url}/automations")
    box.fill("a56")
    box.press("Enter")
    tab.wait_for_url(re.compile(f"project={crowd.areas[56].id}"))
    assert tab.locator("[name=project] :checked").inner_text() == "Area 56 (A56)"


def test_the_context_has_the_tags_of_every_project_within_reach(team):
    team.project("OWN", private=True, memberIds=[team.ids["member"]])
    team.project("OPS", private=True)
    with team.acting() as owner:
        for key, name in (("WEB", "Beta"), ("OWN", "Gamma"), ("OWN", "Alpha"), ("OPS", "Hidden")):
            create_tag(owner, find_project(owner, key), NewTag(name=name))

    def labels(**token):
        context = team.agent(path="/api/mcp", **token).call("get_context")
        return [label["name"] for label in context["labels"]], context["truncated"]

    assert labels() == (["Alpha", "Beta", "Gamma"], False)
    assert labels(projectIds=["WEB"]) == (["Beta"], False)
    with team.acting("member") as member:
        rows, more = tag_choices(member, 2)
    assert ([row.name for row in rows], more) == (["Alpha", "Gamma"], True)

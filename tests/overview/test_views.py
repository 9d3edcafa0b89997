import html
import re

import pytest

from alianhub.storage.database import Transaction
from alianhub.storage.tasks import tasks
from alianhub.work.inputs import parse
from alianhub.work.lists import find_list
from alianhub.work.tasks.added_lists import add_to_list
from alianhub.work.tasks.changing import create_task
from alianhub.work.tasks.inputs import NewTask
from alianhub.work.tasks.orders import ORDERS
from tests.support.clients import field_value, words
from tests.support.team import PASSWORD

VIEWS = ("list", "board", "table", "calendar", "gantt", "workload", "activity")
MONDAY = "2031-03-03"


def add_tasks(team, count, **details):
    with team.acting() as actor:
        for n in range(count):
            varied = {"title": f"Task {n % 7}", "priority": ("LOW", "HIGH")[n % 2]}
            create_task(actor, team.web, None, parse(NewTask, varied | details))


def keys(page):
    return re.findall(r"WEB-\d+", words(page))


def test_each_grouping_has_its_totals(team):
    both = [team.ids["owner"], team.ids["member"]]
    team.list("Later")
    team.task(assigneeIds=both, estimateMinutes=90, priority="URGENT")
    team.task(assigneeIds=both[1:], estimateMinutes=30, status="Done", list="Later")
    team.task(taskType="Bug")
    team.force(tasks, {"project_id": team.web.id}, story_points=2)
    owner, here = team.person(), f"/projects/{team.web.id}"
    for group_by, heading in {
        "status": "To Do 2 tasks · 4 points · 1 h 30 min",
        "assignee": "Sample Member 2 tasks · 4 points · 2 h",
        "priority": "Urgent 1 task · 2 points · 1 h 30 min",
        "type": "Bug 1 task · 2 points",
        "list": "Later 1 task · 2 points · 30 min",
        "project": "Website 3 tasks · 6 points · 2 h",
    }.items():
        assert heading in owner.read(here, groupBy=group_by)
        assert heading in owner.read("/everything", groupBy=group_by)
    assert keys(owner.get(here, groupBy="assignee", group="nobody")) == ["WEB-3"]
    for group_by in ("status", "none"):
        assert "Total 3 tasks 6 2 h" in owner.read(here, view="table", groupBy=group_by)


def test_filters_narrow_a_view(team):
    later = team.list("Later")
    team.task("Alpha", assigneeIds=["me"], priority="HIGH", dueDate=MONDAY)
    team.task("Beta", status="Done", list="Later")
    for query, found in (
        ({"mine": 1}, "WEB-1"),
        ({"open": 1}, "WEB-1"),
        ({"priority": "HIGH"}, "WEB-1"),
        ({"dueFrom": MONDAY}, "WEB-1"),
        ({"query": "bet"}, "WEB-2"),
        ({"status": "Done"}, "WEB-2"),
        ({"sprintId": later}, "WEB-2"),
    ):
        assert keys(team.person().get("/everything", **query)) == [found]
        assert keys(team.person().get(f"/projects/{team.web.id}", view="board", **query)) == [found]


def test_paging_while_tasks_are_added_gives_each_once(team):
    add_tasks(team, 85, dueDate=MONDAY)
    wanted, here = {f"WEB-{n}" for n in range(1, 86)}, f"/projects/{team.web.id}"
    for query in (*(f"sortBy={name}" for name in ORDERS), f"view=gantt&day={MONDAY}"):
        address, seen = f"{here}?{query}", []
        while address:
            page = team.person().get(address)
            seen += keys(page)
            add_tasks(team, 1, dueDate=MONDAY)
            onward = re.search(r'rel="next" href="([^"]*)"', page.text)
            address = onward and html.unescape(onward[1])
        assert len(seen) == len(set(seen)) and wanted <= set(seen), query


def test_the_calendar_and_the_workload(team):
    add_tasks(team, 6, dueDate="2031-03-20")
    spread = {"startDate": "2031-02-28", "dueDate": "2031-03-04", "estimateMinutes": 27 * 60}
    team.task("Long one", assigneeIds=["me"], **spread)
    team.task("Finished", assigneeIds=["me"], status="Done", **spread)
    owner, here = team.person(), f"/projects/{team.web.id}"
    month = owner.read(here, view="calendar", day=MONDAY)
    assert "4 Mar 2031 Long one Finished 5" in month and "2 more" in month
    # Friday, Monday and Tuesday take nine hours each.
    week = owner.read(here, view="workload", day="2031-03-05")
    assert "Sample Owner 1 open task 9 h 9 h 1 due 18 h Unassigned 6 open tasks 0 h" in week


def test_the_gantt_joins_a_task_to_the_one_it_blocks(team):
    first = team.task(startDate="2031-01-01", dueDate="2031-03-09")
    second = team.task(dueDate="2031-03-17")
    team.task("Too late to show", dueDate="2031-04-07")
    team.person().submit(f"/tasks/{first.id}/relations", type="blocks", relatedTaskId=second.id)
    page = team.person().get(f"/projects/{team.web.id}", view="gantt", day=MONDAY)
    bars = re.findall(r'gantt-bar[^>]* x="([\d.]+)%"[^>]* width="([\d.]+)%"', page.text)
    assert bars == [("0.0", "20.0"), ("40.0", "2.857")]
    assert page.text.count('class="gantt-link"') == 1


def test_a_trashed_project_is_restored_from_the_trash(team):
    owner, task = team.person(), team.task(assigneeIds=["me"])
    owner.submit(f"/projects/{team.web.id}/settings/trash")
    assert task.key not in owner.read("/") + owner.read("/everything")
    assert "Website" in owner.read("/trash", kind="projects")
    owner.submit(f"/trash/{team.web.id}/restore", kind="projects")
    assert task.key in owner.read("/")


def test_no_view_shows_or_counts_what_is_hidden(team):
    team.list("Secret list", sharing="private")
    team.task("Secret task", list="Secret list", dueDate=MONDAY, estimateMinutes=60)
    team.task("Plain task", dueDate=MONDAY)
    addresses = [f"/projects/{team.web.id}?view={view}&day={MONDAY}" for view in VIEWS]
    for address in (*addresses, "/everything?view=table"):
        hidden = "Secret|2 (open )?tasks"
        assert re.search(hidden, team.person().read(address)), address
        seen = team.person("member").read(address)
        assert re.search("Plain task|1 open task", seen) and not re.search(hidden, seen), address


def test_a_board_shows_a_task_added_from_another_project(team):
    other, shared = team.project("APP"), team.list("Shared")
    team.person().submit(f"/projects/{other.id}/settings/statuses", name="Design")
    team.task("Own", list="Shared")
    with team.acting() as actor:
        added = create_task(
            actor, other, None, parse(NewTask, {"title": "Guest", "status": "Design"})
        )
        add_to_list(actor, added, find_list(actor, shared))
    here = f"/projects/{team.web.id}"
    board = team.person().read(here, view="board", sprintId=shared)
    assert re.search("To Do 1 task Own .* Done 0 tasks Design 1 task Guest", board)
    page = team.person().submit(
        f"{here}/cards/{added.id}?view=board&sprintId={shared}", status="To Do"
    )
    assert "To Do 2 tasks" in words(page)


def test_a_card_moves_without_javascript(team):
    task, here = team.task(), f"/projects/{team.web.id}"
    address = f"{here}/cards/{task.id}?view=board"
    assert team.person("guest").post(address, status="Done").status_code == 403
    assert team.person().post(address, status="No such").status_code == 422
    page = team.person().submit(address, status="Done")
    assert page.url.query == b"view=board" and "Done 1 task" in words(page)
    refused = team.person().post(f"{here}/tasks?view=board", title="x" * 251)
    assert field_value(refused, "title") == "x" * 251 and 'id="board"' in refused.text


def test_activity_can_be_narrowed_to_agents_or_to_a_list(team):
    later, task = team.list("Later"), team.task("By hand")
    team.task("Elsewhere", list="Later")
    team.agent().do("task_comment", taskId=task.id, body="From the agent")
    guest, here = team.person("guest"), f"/projects/{team.web.id}"
    agents = guest.read(here, view="activity", agents=1)
    assert "Claude, for Sample Member" in agents and "Elsewhere" not in agents
    in_list = guest.read(here, view="activity", sprintId=later)
    assert "Elsewhere" in in_list and "By hand" not in in_list


def test_home_shows_my_work_and_what_waits(team):
    late = team.task("Late one", assigneeIds=[team.ids["member"]], dueDate="2020-01-01")
    team.task("Some day", assigneeIds=[team.ids["member"]])
    team.task("Not mine", assigneeIds=["me"])
    team.agent("member").call("task_status_set", taskId=late.id, status="Done")
    home = team.person("member").read("/")
    assert re.search("or late WEB-1 Late one .* Up next WEB-2 Some day", home)
    assert "Claude asks for approval" in home and "Not mine" not in home
    assert "1 proposal in the AI Inbox" in team.person().read("/")


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("view=nope", 422),
        ("groupBy=nope", 422),
        ("after=x&afterId=y", 422),
        ("sortBy=priority&after=99999999999&afterId=y", 422),
        ("view=gantt&after=x&afterId=y", 422),
        ("view=calendar&day=9999-12-31", 422),
        ("view=calendar&day=2999-12-31", 200),
        ("group=nope", 200),
        ("sprintId=nope", 404),
    ],
)
def test_a_bad_address_gets_an_answer(team, query, status):
    team.task()
    assert team.person().get(f"/projects/{team.web.id}?{query}").status_code == status


def test_markup_stays_text(team):
    markup, owner = '<img src=x onerror="alert(1)">', team.person()
    project = team.project("X", name=markup, description=markup)
    here = f"/projects/{project.id}"
    owner.submit("/profile", name=markup)
    owner.submit("/settings", name=markup, workingDays=1)
    for address in ("/settings/roles", "/settings/statuses", f"{here}/settings/statuses"):
        owner.submit(address, name=markup)
    team.list(markup, "X")
    team.task(markup, "X", markup, status=markup, assigneeIds=["me"], dueDate=MONDAY)
    for address in (
        *(f"{here}?view={view}&day={MONDAY}" for view in VIEWS),
        *(f"{here}/settings{tab}" for tab in ("", "/members", "/statuses", "/permissions")),
        *(f"/settings{tab}" for tab in ("", "/members", "/roles", "/statuses")),
        *("/", "/everything", "/profile", "/workspaces", "/ai/audit"),
    ):
        page = owner.get(address)
        assert page.status_code == 200 and "<img src=x" not in page.text, address
        assert page.text.count("&lt;img") > 2, address


def test_the_number_of_queries_does_not_grow_with_the_tasks(team, monkeypatch):
    client, run, statements = team.server.app.test_client(), Transaction.all, []
    login = {"email": team.emails["member"], "password": PASSWORD}
    csrf = field_value(client.get("/login"), "csrf_token")
    client.post("/login", data=login | {"csrf_token": csrf})
    monkeypatch.setattr(Transaction, "all", lambda *call: statements.append(call) or run(*call))
    addresses = [f"/projects/{team.web.id}?view={view}&day={MONDAY}" for view in VIEWS]

    def count(address):
        statements.clear()
        assert client.get(address).status_code == 200
        return len(statements)

    details = {"dueDate": MONDAY, "assigneeIds": [team.ids["member"]]}
    statuses = ("To Do", "In Progress", "In Review", "Done")
    for status in statuses:
        team.task(status=status, **details)
    few = {address: count(address) for address in (*addresses, "/", "/everything")}
    for status in statuses * 3:
        team.task(status=status, **details)
    assert all(count(address) <= first for address, first in few.items())

import html
import json
import re
from datetime import UTC, date, datetime, time, timedelta

import pytest
from playwright.sync_api import expect

from alianhub import journal
from alianhub.storage.accounts import users
from alianhub.storage.dashboards import dashboards
from alianhub.storage.proposals import proposals
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.storage.workspaces import workspaces
from alianhub.work.dashboards.cards import CARD_KINDS
from alianhub.work.dashboards.figures import days_of
from alianhub.work.lists import find_list
from alianhub.work.sprints import complete_sprint, start_sprint
from alianhub.work.time import TIME_ROW
from tests.support.browsing import sign_in, sound
from tests.support.clients import words
from tests.support.waiting import eventually


def day(offset=0):
    return str(now().date() + timedelta(offset))


def dashboard(team, *cards, **details):
    """A shared one of the owner's. Returns its address."""
    owner = team.person()
    path = owner.submit("/dashboards", name="Overview", shared="true").url.path.removesuffix(
        "/edit"
    )
    for card in cards:
        owner.submit(f"{path}/cards", kind=card, **details)
    return path


def charts(team, path, role="owner"):
    """For each card, {series: {label: value}}."""
    found = re.findall(r'data-chart="(.*?)"', team.person(role).get(path).text)
    drawn = (json.loads(html.unescape(text)) for text in found)
    return [
        {name: dict(zip(c["labels"], values, strict=True)) for name, values in c["series"]}
        for c in drawn
    ]


def log(team, role, task, minutes, at=None):
    with team.acting(role) as actor:
        journal.insert(
            TIME_ROW,
            task_id=task.id,
            user_id=actor.user_id,
            started_at=at or now(),
            minutes=minutes,
        )


@pytest.mark.parametrize(
    ("period", "days"),
    [
        ("this_week", "02-28 03-05"),
        ("last_week", "02-21 02-27"),
        ("this_month", "03-01 03-31"),
        ("last_month", "02-01 02-29"),
        ("last_30_days", "02-01 03-01"),
    ],
)
def test_periods(period, days):
    assert " ".join(f"{d:%m-%d}" for d in days_of(period, date(2028, 3, 1))) == days


def test_task_cards_count_only_what_the_viewer_can_open(team):
    team.project("OPS", private=True)
    mine = {"assigneeIds": ["Sample Member"]}
    team.task("Late", dueDate=day(-3), **mine)
    team.task("Unstarted", dueDate=day(2), **mine)
    team.task("Started", dueDate=day(2), status="In Progress", **mine)
    team.task("Far", dueDate=day(8), **mine)
    team.task("Closed", dueDate=day(-1), status="Done", **mine)
    team.force(
        tasks,
        {"id": team.task("Closed long ago", status="Done").id},
        closed_at=now() - timedelta(40),
    )
    secret = team.task("Secret", "OPS", dueDate=day(-1))
    team.agent("owner").do(
        "task_relation_add", taskId=secret.id, relatedTaskId="Far", type="blocks"
    )
    path = dashboard(team, "due_soon", "at_risk", "tasks_by_status", "project_pulse")

    due, risk, status, pulse = charts(team, path, "member")
    assert list(due["Tasks"].values()) == [1, 0, 0, 2, 0, 0, 0, 0, 0]
    assert risk["Tasks"] == {"Overdue": 1, "Blocked": 0, "Not started": 1}
    assert status["Tasks"] == {"To Do": 3, "In Progress": 1, "Done": 1}
    assert pulse["Projects"] == {"Active": 1, "Worked on": 1, "Idle": 0}
    assert "Secret" not in team.person("member").read(path)
    team.force(tasks, {"id": secret.id}, updated_at=now() - timedelta(2))
    risk, status, pulse = charts(team, path)
    assert (risk["Tasks"], status["Tasks"]["To Do"]) == (
        {"Overdue": 2, "Blocked": 1, "Not started": 1},
        4,
    )
    assert pulse["Projects"] == {"Active": 2, "Worked on": 1, "Idle": 1}


def test_time_cards(team):
    team.force(workspaces, {"id": team.workspace_id}, working_days=[*range(7)])
    people = ["Sample Member", "Sample Admin"]
    task = team.task(startDate=day(), dueDate=day(1), estimateMinutes=720, assigneeIds=people)
    log(team, "member", task, 90), log(team, "admin", task, 30)
    path = dashboard(team, "my_time", "logged_vs_estimate", period="today")
    team.person().submit(f"{path}/cards", kind="free_capacity")
    own, spent, _ = charts(team, path, "member")
    assert [[*series.values()] for series in own.values()] == [
        [1.5],
        [3.0],
    ]  # 12 h, two days, two people.
    assert spent["Logged"] == {"Sample Member": 1.5}
    _, spent, free = charts(team, path)
    assert spent["Estimated"] == {"Sample Member": 9.0, "Sample Admin": 3.0}
    assert free["Hours free"] == {"Sample Owner": 8.0}


def test_a_projects_cards_hold_only_its_work(team):
    team.project("APP")
    work = {"dueDate": day(), "estimateMinutes": 60, "status": "In Progress"}
    blocked = team.task(assigneeIds=["me"], **work)
    blocker = team.task(project="APP", assigneeIds=["me"], **work)
    team.task(assigneeIds=["Sample Member"], **work)
    team.agent().do("task_relation_add", taskId=blocker.id, relatedTaskId=blocked.id, type="blocks")
    path = dashboard(team, "due_soon", "my_time", "at_risk", projectId="WEB")
    due, own, risk = charts(team, path)
    assert (sum(due["Tasks"].values()), sum(own["Planned"].values())) == (1, 1.0)
    assert risk["Tasks"] == {"Overdue": 0, "Blocked": 1, "Not started": 0}


def test_a_day_is_the_viewers_own(team):
    team.force(users, {"id": team.ids["owner"]}, time_zone="Asia/Kolkata")
    evening = datetime.combine(now().date() - timedelta(5), time(19), UTC)  # 00:30 next day there.
    log(team, "owner", team.task(), 60, evening)
    [chart] = charts(team, dashboard(team, "my_time", period="last_30_days"))
    after = evening + timedelta(1)
    assert {label for label, hours in chart["Logged"].items() if hours} == {
        f"{after.day} {after:%b}"
    }


def test_burndown_and_velocity(team):
    team.list("Backlog", kind="backlog")
    sprint = team.list("One", kind="sprint", startDate=day(-2), endDate=day(2))
    for points, closed in ((5, 1), (2, 0), (1, None)):
        task = team.task(list=sprint, status="To Do" if closed is None else "Done")
        closed_at = None if closed is None else now() - timedelta(closed)
        team.force(tasks, {"id": task.id}, story_points=points, closed_at=closed_at)
    with team.acting() as actor:
        start_sprint(actor, find_list(actor, sprint))
    path = dashboard(team, "burndown", "velocity", projectId="WEB")
    [burning] = charts(team, path)
    assert [[*series.values()] for series in burning.values()] == [
        [8, 3, 1, None, None],
        [8, 6, 4, 2, 0],
    ]
    with team.acting() as actor:
        complete_sprint(actor, find_list(actor, sprint), None)
    assert charts(team, path) == [{"Committed": {"One": 8}, "Completed": {"One": 7}}]


def test_agents_work_is_counted_for_its_person_and_admins(team):
    agent, owner, path = team.agent(), team.person(), dashboard(team, "agent_spend")
    closes = [
        agent.call("task_status_set", taskId=team.task().id, status="Done")["proposalId"]
        for _ in "12"
    ]
    owner.approve(closes[0]), owner.submit(f"/ai/inbox/{closes[1]}/decline")
    owner.undo(agent.call("task_comment", taskId="WEB-1", body="A")["auditId"])
    agent.call("person_me")
    eventually(lambda: "Claude, for Sample Member 4 2 1 1 1" in owner.read(path))
    assert "4 2 1 1 1" in team.person("member").read(path)
    assert "No agent" in team.person("guest").read(path)


def test_an_agents_card_waits_for_the_owner_alone(team):
    agent, member = team.agent(), team.person("member")
    filed = agent.call("dashboard_card_add", newDashboard="Mine", card="my_time", period="auto")[
        "proposalId"
    ]
    assert team.person().get(f"/ai/inbox/{filed}").status_code == 404
    assert "My time Period This week" in member.read(f"/ai/inbox/{filed}")
    member.approve(filed)
    assert team.person().get("/dashboards/Mine").status_code == 404
    member.submit("/dashboards/Mine/edit", name="Mine", shared="true")
    second = agent.call("dashboard_card_add", dashboardId="mine", card="at_risk")["proposalId"]
    assert team.person().approve(second, member.digest(second)).status_code == 403
    member.approve(second)
    assert (
        "owner"
        in team.agent("owner").fails("dashboard_card_add", dashboardId="Mine", card="at_risk")[
            "error"
        ]
    )
    assert (
        "no period"
        in agent.fails("dashboard_card_add", dashboardId="Mine", card="at_risk", period="today")[
            "error"
        ]
    )
    assert "it holds a card" in words(member.undo(team.rows(proposals, id=filed)[0].change_id))
    assert team.rows(dashboards, owner_id=team.ids["member"])[0].trashed_at is None


def test_a_project_dashboard_is_for_that_projects_people(team):
    team.project("OPS", private=True)
    path = dashboard(team, "velocity", projectId="OPS")
    assert "Project OPS" not in team.person("member").read(path)
    team.person().submit(f"{path}/edit", name="Overview", shared="true", projectId="OPS")
    assert team.person("member").get(path).status_code == 404


def test_a_dashboard_in_a_browser(team, tab):
    team.task(dueDate=day(-1), assigneeIds=["Sample Member"])
    sign_in(tab, team, "member", "/dashboards")
    tab.get_by_label("Name of a new dashboard").fill("Week")
    tab.get_by_role("button", name="New dashboard").click()
    for kind in CARD_KINDS:
        tab.get_by_label("New card").select_option(kind)
        tab.get_by_role("combobox", name="Its project").select_option(label="Website")
        tab.get_by_role("button", name="Add card").click()
    tab.get_by_role("button", name="Move My time up").click()
    tab.get_by_role("button", name="Remove Velocity").click()
    sound(tab)
    tab.get_by_role("link", name="View dashboard").click()
    expect(tab.locator("section h2")).to_have_count(9)
    expect(tab.locator("section h2").first).to_have_text("My time")
    tab.wait_for_load_state()
    drawn = (
        "Chart.getChart(document.querySelector('[data-kind=at_risk] canvas')).data.datasets[0].data"
    )
    assert tab.evaluate(drawn) == [1, 0, 0]
    sound(tab)

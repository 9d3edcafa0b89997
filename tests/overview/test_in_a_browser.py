import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from alianhub.storage.accounts import users
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.storage.workspaces import members
from tests.support.browsing import faults, sign_in
from tests.support.team import PASSWORD, Team

VIEWS = ("list", "board", "table", "calendar", "gantt", "workload", "activity")


def click(tab, name, role="button"):
    """By whole words, or "Board" would find the sidebar's "Dashboards" first."""
    tab.get_by_role(role, name=re.compile(rf"\b{name}\b")).first.click()


def column(tab, status):
    return tab.get_by_role("region", name=status, exact=True)


def drag(tab, title, status):
    card = tab.locator(".board-card", has_text=title).locator(".key").last
    card.hover()
    tab.mouse.down()
    box = column(tab, status).locator(".board-cards").bounding_box()
    for down in (20, 40):
        tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - down, steps=8)
    expect(column(tab, status)).to_contain_text(title)
    tab.mouse.up()


def test_a_teams_day(start_server, chromium, tab, request):
    server, owner = start_server(), tab
    theirs = chromium.new_context(timezone_id="America/Bogota")
    request.addfinalizer(theirs.close)
    member = theirs.new_page()

    owner.goto(re.search(r"http\S+/setup/\w+", server.log.read_text())[0])
    owner.get_by_label("Your name").fill("Sample Owner")
    owner.get_by_label("Email").fill("owner@example.com")
    owner.get_by_label("Password").fill(PASSWORD)
    owner.get_by_label("Workspace").fill("Sample team")
    owner.get_by_label("Time zone").select_option("Asia/Kolkata")
    click(owner, "Create workspace")
    click(owner, "Home", "link")
    click(owner, "Invite your team", "link")
    owner.get_by_label("Email to invite").fill("member@example.com")
    click(owner, "Invite")

    member.goto(owner.locator("#link").inner_text())
    expect(member.get_by_label("Time zone")).to_have_value("America/Bogota")
    member.get_by_label("Your name").fill("Sample Member")
    member.get_by_label("Password").fill(PASSWORD)
    click(member, "Join")
    expect(member.get_by_text("Nothing is assigned to you")).to_be_visible()

    click(owner, "Projects", "link")
    click(owner, "New project", "link")
    owner.get_by_label("Name").fill("Apollo Portal")
    click(owner, "Create project")
    click(owner, "Project settings", "link")
    click(owner, "Statuses", "link")
    owner.get_by_label("Name of the new status").fill("Testing")
    click(owner, "Add status")
    click(owner, "Apollo Portal", "link")
    for title in ("Write the guide", "Ship the importer"):
        owner.get_by_label("Title of a new task").fill(title)
        click(owner, "Add task")
        expect(owner.get_by_role("link", name=title)).to_be_visible()

    click(owner, "Ship the importer", "link")
    owner.locator("summary", has_text="Assignees").click()
    owner.get_by_role("checkbox", name="Sample Member").check()
    click(owner, "Save")
    owner.locator("summary", has_text="Due").click()
    owner.get_by_label("Due date").fill("2031-03-01")
    click(owner, "Save")
    owner.get_by_label("Add a comment").fill("@Sample Member this one comes first.")
    click(owner, "Comment")
    expect(owner.get_by_text("this one comes first.").first).to_be_visible()

    member.reload()
    expect(member.locator("section", has_text="Up next")).to_contain_text("1 Mar 2031")
    click(member, "Notifications", "link")
    click(member, "Sample Owner mentioned you")
    expect(member.get_by_role("heading", level=1)).to_contain_text("Ship the importer")
    click(member, "Projects", "link")
    click(member, "Apollo Portal", "link")
    click(member, "Board", "link")
    member.wait_for_url(re.compile("view=board"))
    drag(member, "Ship the importer", "In Progress")
    expect(member.locator("#board-news")).to_have_text("AP-2 is now in In Progress.")
    member.get_by_role("link", name="Ship the importer").focus()
    for status in ("In Review", "Testing", "Done"):
        member.keyboard.press("Shift+ArrowRight")
        expect(column(member, status).get_by_role("link")).to_be_focused()

    owner.goto(server.url + "/projects/AP")
    owner.get_by_text("Filter", exact=True).click()
    owner.get_by_label("Open only").check()
    click(owner, "Apply")
    expect(owner.locator(".task-line")).to_have_text([re.compile("Write the guide")])
    click(owner, "Activity", "link")
    expect(owner.locator("article").first).to_contain_text(re.compile(r"Sample Member[\s\S]*Done"))

    click(owner, "Search", "link")
    owner.get_by_role("searchbox").fill("importer")
    owner.keyboard.press("Enter")
    expect(owner.get_by_role("link", name="Ship the importer").first).to_be_visible()

    owner.get_by_role("link", name="Settings", exact=True).click()
    click(owner, "Members", "link")
    seat = owner.locator(".list-group-item", has_text="member@example.com")
    seat.get_by_text("Remove", exact=True).click()
    click(seat, "Yes, remove")
    expect(seat).to_have_count(0)
    member.reload()
    expect(member.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "Traceback" not in server.log.read_text()


def test_a_refused_move_puts_the_card_back(team, tab):
    task = team.task("Stays put")
    sign_in(tab, team, "member")
    tab.goto(f"{team.server.url}/projects/WEB?view=board")
    [guest] = team.rows(members, user_id=team.ids["guest"])
    team.force(members, {"user_id": team.ids["member"]}, role_id=guest.role_id)
    drag(tab, "Stays put", "Done")
    expect(tab.get_by_role("alert")).to_contain_text("may not change a task's status")
    expect(column(tab, "To Do")).to_contain_text("Stays put")
    assert team.rows(tasks, id=task.id)[0].status_id == task.status_id


def test_the_longest_sidebar_fits_a_laptop_and_marks_one_link(start_server, tab):
    team = Team(start_server())
    team.force(users, {"id": team.ids["owner"]}, owns_instance=True)
    tab.set_viewport_size({"width": 1200, "height": 760})
    sign_in(tab, team, "owner")
    for part, label in {
        "members": "Settings",
        "agent-clients": "Agent clients",
        "instance": "Instance settings",
    }.items():
        tab.goto(f"{team.server.url}/settings/{part}")
        expect(tab.locator(".side [aria-current]")).to_have_text([label])
    assert tab.locator(".side").evaluate("(side) => side.scrollHeight <= side.clientHeight")
    click(tab, "Sign out")
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_no_screen_overflows_or_has_a_serious_axe_finding(team, tab, scheme, width):
    today = now().date()
    dates = {"startDate": str(today - timedelta(3)), "dueDate": str(today)}
    for status, priority in (("To Do", "URGENT"), ("In Review", "HIGH"), ("Done", "LOW")):
        details = {"status": status, "priority": priority, "estimateMinutes": 3000, **dates}
        task = team.task("Unbroken" * 20, assigneeIds=["me"], **details)
    team.agent().do("task_comment", taskId=task.id, body=f"@[Owner]({team.ids['owner']})")
    team.agent("owner").call("task_status_set", taskId="WEB-1", status="Done")
    invited = team.person().submit("/settings/invitations", email="new@example.com")
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 860})
    sign_in(tab, team, "owner")

    findings = {}
    for address in (
        *("/", "/everything", "/notifications", "/profile", "/workspaces", "/forgot"),
        *(f"/projects/WEB?view={view}" for view in VIEWS),
        *(f"/projects/WEB/settings{t}" for t in ("", "/members", "/statuses", "/permissions")),
        *(f"/settings{part}" for part in ("", "/members", "/roles")),
        re.search(r"/join/\w+", invited.text)[0],
    ):
        assert tab.goto(team.server.url + address).status == 200
        tab.evaluate("document.querySelectorAll('details.card').forEach((d) => (d.open = true))")
        found = faults(tab)
        if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("wider than the screen")
        findings |= {address: found} if found else {}
    assert findings == {}

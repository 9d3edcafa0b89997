import pytest
from playwright.sync_api import expect

from alianhub.storage.notifications import notifications
from tests.support.browsing import sign_in, sound
from tests.support.clients import words


def goal(team, name="Growth", role="member", targets=(), **details):
    person = team.person(role)
    path = person.submit("/goals/new", name=name, **details).url.path
    for target in targets:
        person.submit(f"{path}/targets", **target)
    return path.rpartition("/")[2]


COUNTED = {"name": "Work", "kind": "tasks"}
USERS = {"name": "Users", "kind": "number", "start": "100", "target": "300", "weight": "3"}


def count(agent, goal_id, source, kind="list", verb="add"):
    arguments = {"goalId": goal_id, "targetId": "Work", "kind": kind, "sourceId": source}
    return agent.attempt(f"goal_target_sources_{verb}", **arguments)[1]


@pytest.mark.parametrize(
    ("sharing", "named", "readers", "editors"),
    [
        ("private", ["guest"], "member", "member"),
        ("people", ["admin", "guest"], "admin member guest", "member"),
        ("workspace", [], "owner admin member", "owner admin member"),
        ("workspace", ["guest"], "owner admin member guest", "owner admin member"),
    ],
)
def test_who_reads_and_who_changes(team, sharing, named, readers, editors):
    made = goal(
        team, sharing=sharing, memberIds=[team.ids[role] for role in named], targets=[USERS]
    )
    for role in team.ids:
        agent, reads = team.agent(role), role in readers.split()
        assert len(agent.call("goals_list")["goals"]) == reads
        failed, answer = agent.attempt("goal_target_set", goalId=made, targetId="users", value=150)
        assert failed == (role not in editors.split())
        assert (answer.get("error") == "goal not found") == (not reads)
        assert ("Growth" in team.person(role).read("/ai/audit")) <= reads


def test_progress_is_a_weighted_mean_capped_until_reached(team):
    down = {"name": "Cost", "kind": "currency", "start": "50", "target": "10", "unit": "eur"}
    made = goal(
        team, sharing="workspace", targets=[USERS, down, {"name": "Live", "kind": "boolean"}]
    )
    agent = team.agent()

    def report(target, value):
        return agent.do("goal_target_set", goalId="growth", targetId=target, value=value)

    assert report("Users", 200)["progressPct"] == 30  # Half of 3, in 5.
    assert report("Cost", "20.0")["target"] | {"targetId": 0} == {
        "targetId": 0,
        "name": "Cost",
        "kind": "currency",
        "weight": 1,
        "progressPct": 75,
        "start": 50,
        "target": 10,
        "current": 20,
        "unit": "EUR",
        "currencyCode": "EUR",
    }
    assert team.rows(notifications, subject_id=made) == []
    report("Cost", 5), report("Cost", 4), report("Live", True)
    assert (report("Users", 299.9)["progressPct"], report("Users", 900)["progressPct"]) == (99, 100)
    assert len(team.rows(notifications, subject_id=made)) == 3 * 3  # Three targets, three readers.
    for target, value in (("Live", 1), ("Users", True), ("Users", "nan"), ("Users", 1e300)):
        assert (
            "value"
            in agent.fails("goal_target_set", goalId=made, targetId=target, value=value)["error"]
        )


def test_a_counted_target_follows_its_tasks(team):
    made, agent = goal(team, sharing="workspace", targets=[COUNTED]), team.agent()
    done, open_task = team.task(status="Done"), team.task()
    subtask = agent.do("subtask_create", taskId=open_task.id, title="Not top-level")["subtaskId"]
    assert count(agent, made, done.list_id)["result"]["target"]["counted"] == {
        "done": 1,
        "total": 2,
    }
    assert count(agent, made, done.list_id)["result"]["changed"] is False
    assert count(agent, made, done.key, "task")["result"]["target"]["counted"]["total"] == 2
    assert count(agent, made, subtask, "task")["result"]["progressPct"] == 33
    agent.do("task_archive", taskId=open_task.id)
    assert agent.call("goal_get", goalId=made)["progressPct"] == 100
    refusal = agent.fails("goal_target_set", goalId=made, targetId="Work", value=1)
    assert refusal["error"].startswith("counted_from_tasks")


def test_a_goal_counts_only_what_all_its_readers_can_open(team):
    closed, agent = (
        team.list("Closed", sharing="private", memberIds=[team.ids["member"]]),
        team.agent(),
    )
    shared, own = (
        goal(team, "Shared", sharing="workspace", targets=[COUNTED]),
        goal(team, targets=[COUNTED]),
    )
    assert count(agent, shared, team.list("Hidden", sharing="private"))["error"].startswith(
        "source_not_found"
    )
    assert count(agent, shared, closed)["error"].startswith("source_not_shared")
    assert count(agent, own, closed)["result"]["changed"]
    widened = team.person("member").post(
        f"/goals/{own}/edit", name="Growth", sharing="people", memberIds=[team.ids["guest"]]
    )
    assert "source_not_shared" in words(widened).lower()


def test_a_token_kept_to_projects_reads_only_goals_within_them(team):
    team.project("APP")
    agent, web, app = team.agent(), team.task(), team.task(project="APP")
    inside, both, _ = (
        goal(team, name, targets=[COUNTED]) for name in ("Inside", "Both", "Neither")
    )
    (
        count(agent, inside, web.list_id),
        count(agent, both, web.list_id),
        count(agent, both, app.id, "task"),
    )
    kept = team.agent(projectIds=["WEB"])
    assert [row["name"] for row in kept.call("goals_list")["goals"]] == ["Inside"]
    assert "changes no goal" in count(kept, inside, web.id, "task")["reason"]


def test_only_an_editor_approves_a_change_to_a_goal(team):
    made = goal(team, role="admin", sharing="workspace", targets=[COUNTED])
    team.person().submit("/projects/WEB/agents", agentsMode="propose_all")
    filed = count(team.agent("admin"), made, team.task().id, "task")["proposalId"]
    assert team.person("member").approve(filed, team.person().digest(filed)).status_code == 403
    assert team.person().approve(filed).status_code == 200


def test_a_goal_in_a_browser(team, tab):
    sign_in(tab, team, "member", "/goals")
    tab.get_by_role("link", name="New goal").click()
    tab.get_by_label("Name").fill("Grow <b>")
    tab.get_by_label("Every member").check()
    tab.get_by_role("button", name="Create goal").click()
    tab.get_by_label("Name").fill("Users")
    tab.get_by_label("To", exact=True).fill("200")
    tab.get_by_role("button", name="Add target").click()
    tab.get_by_label("Current value of Users").fill("50")
    tab.get_by_role("button", name="Update").click()
    expect(tab.get_by_text("25%").first).to_be_visible()
    sound(tab)
    tab.get_by_role("button", name="Archive").click()
    expect(tab.get_by_role("button", name="Restore")).to_be_visible()
    agent = team.agent("owner")
    assert (
        agent.call("goals_list")["goals"]
        == agent.call("goals_list", archived=True, mine=True)["goals"]
        == []
    )
    assert agent.call("goals_list", archived=True)["goals"][0]["name"] == "Grow <b>"


def test_words_replaced_while_sharing_stay_private(team):
    member = team.person("member")
    goal = member.submit("/goals/new", name="Pineapple", description="Pineapple").url.path
    member.submit(f"{goal}/edit", name="Grow", description="", sharing="workspace")
    editor = member.submit("/dashboards", name="Pineapple").url.path
    member.submit(editor, name="Overview", shared="true")
    member.submit(f"{goal}/edit", name="Pineapple", sharing="private")
    member.submit(f"{goal}/edit", name="Grow", sharing="workspace")
    member.submit(editor, name="Pineapple")
    member.submit(editor, name="Overview", shared="true")
    log = team.person().get("/ai/audit/export.csv").text
    assert "Grow" in log and "Overview" in log and "Pineapple" not in log

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from mcp import Client, types
from mcp.client.oauth import BearerAuth
from playwright.sync_api import expect

from alianhub.storage.notifications import notifications
from alianhub.storage.outbox import outbox
from alianhub.storage.types import now
from tests.support.browsing import faults
from tests.support.clients import META, words
from tests.support.team import PASSWORD
from tests.support.waiting import eventually

OPENS_ADDRESSES = {META + "clientCapabilities": {"elicitation": {"url": {}}}}


def close(agent, task):
    return agent.call("task_status_set", taskId=task.id, status="Done")["proposalId"]


def states(agent, **wanted):
    return [each["state"] for each in agent.call("proposals_list", **wanted)["proposals"]]


def test_the_same_request_is_filed_once_and_can_be_withdrawn(team):
    agent, task = team.agent(), team.task()
    filed = close(agent, task)
    assert (
        agent.call("task.status.set", taskId=task.key, status="done", reason="Again")["proposalId"]
        == filed
    )
    assert close(team.agent(), task) != filed
    digest = team.person().digest(filed)
    assert agent.do("proposal_withdraw", proposalId=filed) == {"state": "withdrawn"}
    assert "taken this back" in words(team.person().approve(filed, digest))
    assert "Withdrawn" in team.person().read("/ai/audit", outcome="withdrawn").partition("Clear")[2]
    again = close(agent, task)
    assert (states(agent), states(agent, state="waiting")) == (
        ["waiting", "withdrawn"],
        ["waiting"],
    )
    team.person().approve(again)
    assert "already applied" in agent.fails("proposal_withdraw", proposalId=again)["error"]


def test_its_person_is_told_and_reminded_once_after_a_day(team):
    agent, decided, waiting = team.agent(), team.task(), team.task()
    filed = [close(agent, decided), close(agent, waiting)]
    team.person().approve(filed[0])
    reminders = [row for row in team.rows(outbox) if row.payload.get("id") in filed]
    for row in reminders:
        assert abs(row.due_at - now() - timedelta(days=1)) < timedelta(minutes=5)
        team.force(outbox, {"id": row.id}, due_at=now())
    eventually(lambda: not any(team.rows(outbox, id=row.id) for row in reminders))
    told = team.rows(notifications, user_id=team.ids["member"])
    assert sorted(row.path for row in told) == [f"/ai/inbox/{p}" for p in (*filed, filed[1])]


def test_an_edit_is_what_gets_approved_and_makes_the_agent_stale(team):
    agent, task, owner = team.agent(), team.task(description="One\nTwo"), team.person()
    owner.submit("/projects/WEB/agents", agentsMode="propose_all")
    agent.call("task_get", taskId=task.id)
    owner.approve(agent.call("task_update", taskId=task.id, priority="LOW")["proposalId"])
    filed = agent.call("task_update", taskId=task.id, title="Theirs", description="One\n2")[
        "proposalId"
    ]
    assert ">Two</del>" in owner.get(f"/ai/inbox/{filed}").text
    unedited, edit = owner.digest(filed), f"/ai/inbox/{filed}/edit"
    assert team.person("guest").post(edit, **{"0.title": "Guest's"}).status_code == 403
    assert owner.post(edit, **{"0.title": "x" * 251}).status_code == 422
    owner.submit(edit, **{"0.title": "Mine", "0.taskId": team.task().id})
    assert owner.approve(filed, unedited).status_code == 409
    assert owner.approve(filed).status_code == 200
    assert "edited" in agent.call("proposal_get", proposalId=filed)["next"]
    assert "changed since" in agent.fails("task_comment", taskId=task.id, body="A")["reason"]
    assert agent.call("task_get", taskId=task.id)["title"] == "Mine"


def test_a_bulk_decision_skips_what_has_changed(team):
    agent, tasks, owner = team.agent(), [team.task() for _ in range(4)], team.person()
    ticked = [f"{filed}:{owner.digest(filed)}" for filed in (close(agent, t) for t in tasks)]
    team.agent("owner").do("task_status_set", taskId=tasks[1].id, status="In Review")
    page = words(owner.submit("/ai/inbox/decide", ticked=ticked[:3], decision="approve"))
    assert "Approved 2" in page and "Left 1 alone" in page
    owner.submit("/ai/inbox/decide", ticked=ticked[3:], decision="decline")
    assert states(agent) == ["declined", "applied", "waiting", "applied"]


def test_knock_on_moves_are_shown_and_hidden_ones_only_counted(team):
    team.list("Budget", sharing="private")
    week = {"startDate": "2027-03-01", "dueDate": "2027-03-02"}
    blocker, blocked = team.task(dueDate="2027-03-10"), team.task(**week)
    hidden, agent = team.task("Secret", list="Budget", **week), team.agent("owner")
    agent.do("task_relation_add", taskId=blocked.id, relatedTaskId=hidden.id, type="blocks")
    team.person().submit("/projects/WEB/agents", agentsMode="propose_all")
    link = {"taskId": blocker.id, "relatedTaskId": blocked.id, "type": "blocks", "reason": "Secret"}
    filed = agent.call("task_relation_add", **link)["proposalId"]
    whole, partial = (team.person(role).read(f"/ai/inbox/{filed}") for role in ("owner", "member"))
    assert "Secret As a consequence" in whole and "Things have changed" not in whole
    assert (
        "Mon 1 Mar 2027 becomes" in partial and "1 change to things that you cannot open" in partial
    )
    assert "Secret" not in partial
    assert team.person("member").approve(filed, team.person().digest(filed)).status_code == 403


def test_a_client_that_opens_addresses_is_offered_the_page_once(team):
    agent = team.agent()
    call = {"name": "task_status_set", "arguments": {"taskId": team.task().id, "status": "Done"}}
    forms_only = {META + "clientCapabilities": {"elicitation": {}}}
    assert agent.rpc("tools/call", call | {"_meta": forms_only})["structuredContent"]["pending"]
    offer = agent.rpc("tools/call", call | {"_meta": OPENS_ADDRESSES})
    url = offer["inputRequests"]["approval"]["params"]["url"]
    assert [team.person(role).get(url).status_code for role in ("member", "owner")] == [200, 403]

    retry = call | {
        "requestState": offer["requestState"],
        "inputResponses": {"approval": {"action": "accept"}},
    }
    other_call = retry | {"arguments": call["arguments"] | {"status": "To Do"}}
    for caller, params in (
        (team.agent(), retry),
        (agent, other_call),
        (agent, retry | {"requestState": "é"}),
    ):
        assert caller.post("tools/call", params).json()["error"]["code"] == -32602
    assert agent.rpc("tools/call", retry)["structuredContent"][
        "pending"
    ]  # Accepting approves nothing.
    assert agent.post("tools/call", retry).json()["error"]["code"] == -32602


def test_the_official_client_gets_the_outcome_of_its_offer(team):
    task, member, token = team.task(), team.person("member"), team.token()

    async def open_and_approve(_context, params):
        member.approve(member.get(str(params.url)).url.path.rpartition("/")[2])
        return types.ElicitResult(action="accept")

    async def work():
        options = {"auth": BearerAuth(token), "elicitation_callback": open_and_approve}
        async with Client(team.server.url + "/mcp", **options) as client:
            return await client.call_tool("task_status_set", {"taskId": task.id, "status": "Done"})

    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(asyncio.run, work()).result().structured_content
    assert (answer["ok"], answer["state"]) == (True, "applied")


def test_keys_badge_and_phone(team, tab):
    agent, tasks = team.agent(), [team.task() for _ in range(4)]
    filed = [close(agent, task) for task in tasks[:3]]
    tab.clock.install()
    tab.goto(team.server.url + "/ai/inbox")
    tab.get_by_label("Email").fill(team.emails["owner"])
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator("#inbox-link .pill")).to_have_text("3")
    tab.wait_for_load_state()
    for key in "ajja":  # The first does nothing: no card has been moved to.
        tab.keyboard.press(key)
    expect(tab.locator("#inbox-link .pill")).to_have_text("2")
    tab.wait_for_load_state()
    tab.keyboard.type("jdNot yet\n")
    expect(tab.locator("#inbox-link .pill")).to_have_text("1")
    assert states(agent) == ["declined", "applied", "waiting"]
    tab.wait_for_load_state()
    close(agent, tasks[3])
    tab.clock.fast_forward(11_000)
    expect(tab.locator("#inbox-link .pill")).to_have_text("2")
    expect(tab.get_by_text("There are new requests")).to_be_visible()

    tab.clock.resume()
    tab.set_viewport_size({"width": 360, "height": 740})
    for path in ("inbox", f"inbox/{filed[0]}/edit", "audit?tool=task_status_set", "rewind"):
        tab.goto(f"{team.server.url}/ai/{path}")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert faults(tab) == [], path

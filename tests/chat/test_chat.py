import json

import pytest
from playwright.sync_api import expect

from alianhub.storage.chat import direct_messages, messages
from alianhub.storage.journal import entries
from alianhub.storage.notifications import notifications
from tests.support.browsing import sign_in, sound


def last_part(page):
    return page.url.path.rpartition("/")[2]


def channel(team, name="general", role="owner", **details):
    space = team.person(role).submit("/chat/spaces", name=f"Space of {name}")
    room = last_part(space)
    team.person(role).submit(f"/chat/{room}/settings", name=name, **details)
    return room


def say(team, room, text, role="owner", thread="", table=messages):
    team.person(role).submit(f"/chat/{room}?thread={thread}", text=text)
    return max(row.id for row in team.rows(table, room_id=room))


def names(agent, **wanted):
    return [row["name"] for row in agent.call("chat_channels_list", **wanted)["channels"]]


def test_who_is_listed_which_channel(team):
    channel(team, "Open")
    channel(team, "Closed", private="true")
    channel(team, "Invited", private="true", memberIds=[team.ids["member"]])
    team.person("member").submit(
        f"/chat/of-list/{team.list('Mine', by='member', sharing='personal')}"
    )
    assert names(team.agent()) == ["Invited", "Mine", "Open"]
    assert names(team.agent("admin")) == ["Closed", "Invited", "Open"]
    assert names(team.agent(), query="PEN") == ["Open"]
    assert names(team.agent(projectIds=["WEB"])) == []


def test_without_the_grant_no_tool_shows_chat(team):
    room = channel(team)
    message, agent = (
        say(team, room, "Launch on Friday"),
        team.agent("owner", grants=["tasks:manage"]),
    )
    assert not {"chat_channels_list", "chat_messages_list"} & set(agent.tools())
    assert agent.fails("chat_messages_list", channelId=room)["refused"]
    failure = agent.fails("task_from_message", messageId=message, projectId="WEB")
    assert failure["ok"] is False and "chat:read" in failure["error"]
    assert "Friday" not in json.dumps(
        [agent.call("changes_list"), agent.call("search", query="Friday")]
    )


def test_messages_are_newest_first_cut_and_without_the_deleted(team):
    room = channel(team)
    first, gone = say(team, room, "x" * 2001), say(team, room, "Oops")
    reply = say(team, room, "A reply", "member", first)
    say(team, room, "To the reply", "member", reply)
    assert team.person("member").post(f"/chat/{room}/messages/{gone}/delete").status_code == 403
    team.person().submit(f"/chat/{room}/messages/{gone}/delete")
    assert team.person("guest").post(f"/chat/{room}", text="Hi").status_code == 403
    said = team.agent().call("chat_messages_list", channelId="#general")["messages"]
    assert [(m["text"][:5], m.get("replyTo"), m.get("cut")) for m in said] == [
        ("To th", first, None),
        ("A rep", first, None),
        ("xxxxx", None, True),
    ]
    assert "50" in team.agent().fails("chat_messages_list", channelId=room, limit=51)["error"]


def test_a_refused_message_is_given_back(team):
    room = channel(team)
    gone = say(team, room, "Oops")
    team.person().submit(f"/chat/{room}/messages/{gone}/delete")
    for role, path in (
        ("guest", f"/chat/{room}"),
        ("member", f"/chat/{room}?thread={gone}"),
        ("owner", f"/chat/{room}/messages/{gone}/edit"),
    ):
        page = team.person(role).post(path, text="Typed with care")
        assert page.status_code >= 400 and "Typed with care" in page.text


def test_a_direct_message_is_seen_by_its_two_people_and_nothing_else(team):
    room = last_part(team.person("member").submit("/chat/direct", person=team.ids["guest"]))
    assert last_part(team.person("guest").submit("/chat/direct", person=team.ids["member"])) == room
    message = say(team, room, "Pineapple", "member", table=direct_messages)
    assert "Pineapple" in team.person("guest").read(f"/chat/{room}")
    assert [n.path for n in team.rows(notifications, user_id=team.ids["guest"])] == [
        f"/chat/{room}"
    ]
    for path in (f"/chat/{room}", f"/chat/{room}/stream", f"/chat/{room}/messages/{message}"):
        assert team.person().get(path).status_code == 404
    for role in ("owner", "member"):
        agent = team.agent(role)
        assert agent.fails("chat_messages_list", channelId=room)["error"] == "channel not found"
        assert agent.fails("task_from_message", messageId=message, projectId="WEB") == {
            "error": "message not found",
            "ok": False,
        }
        seen = [agent.call("changes_list"), agent.call("search", query="Pineapple"), names(agent)]
        seen += [team.person(role).get("/ai/audit/export.csv").text]
        assert "Pineapple" not in json.dumps(seen) and room not in json.dumps(seen)
    assert team.rows(entries, row_id=message) == []


def test_a_task_is_made_where_the_message_is(team):
    later, agent = team.list("Later"), team.agent()
    room = last_part(team.person().submit(f"/chat/of-list/{later}"))
    made = agent.do(
        "task_from_message", messageId=say(team, room, "Fix <b>\nIt breaks"), dueDate="2027-02-01"
    )
    task = agent.call("task_get", taskId=made["taskId"])
    assert (task["title"], task["sprintId"], task["dueDate"]) == ("Fix <b>", later, "2027-02-01")
    assert (
        task["description"] == "Fix <b>\nIt breaks\n\nFrom a message by Sample Owner in #Later: "
        f"{team.server.url}/chat/{room}"
    )
    comment = agent.do("task_comment", taskId=task["key"], body="y" * 20_000)["commentId"]
    assert (
        team.agent(grants=["tasks:manage"]).do("task_from_message", messageId=comment)["title"]
        == "y" * 250
    )
    loose = say(team, channel(team), "Loose")
    assert "no list" in agent.fails("task_from_message", messageId=loose)["error"]
    assert (
        agent.do("task_from_message", messageId=loose, projectId="WEB", title="Named")["title"]
        == "Named"
    )


def test_carrying_private_words_into_the_open_waits(team):
    message = say(team, channel(team, private="true"), "Layoffs")
    assert team.agent("owner").call("task_from_message", messageId=message, projectId="WEB")[
        "pending"
    ]
    assert "Layoffs" not in team.person("member").read("/ai/inbox")


@pytest.mark.parametrize(("details", "told"), [({}, 1), ({"private": "true"}, 0)])
def test_a_mention_reaches_only_a_reader(team, details, told):
    say(team, channel(team, **details), "@sample member, look; @Sample Administrator too")
    assert len(team.rows(notifications, workspace_id=team.workspace_id)) == told


def test_talking_in_a_browser(team, tab):
    sign_in(tab, team, "member", "/chat")
    tab.get_by_label("Space name").fill("Team")
    tab.get_by_role("button", name="Create space").click()
    tab.get_by_label("Message", exact=True).fill("Hello <i>")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("log")).to_contain_text("Hello <i>")
    tab.get_by_label("Message", exact=True).fill("Half typed")
    say(team, tab.url.rpartition("/")[2], "Hello back")
    expect(tab.get_by_role("log")).to_contain_text("Hello back", timeout=15_000)
    expect(tab.get_by_label("Message", exact=True)).to_have_value("Half typed")
    sound(tab)
    tab.get_by_role("link", name="Reply").first.click()
    tab.get_by_label("Message", exact=True).fill("In the thread")
    tab.get_by_role("button", name="Send").click()
    tab.get_by_role("link", name="Latest messages").click()
    expect(tab.get_by_role("link", name="1 reply")).to_be_visible()
    tab.get_by_role("link", name="More").last.click()
    tab.get_by_role("button", name="Make a task").click()
    expect(tab).to_have_title("WEB-1 Hello back · AlianHub")

"""Questions asked with @ in chat."""

import json

import pytest

from alianhub.storage.chat import direct_messages, messages
from alianhub.storage.journal import changes
from alianhub.work.chat import conversations, rooms
from alianhub.work.lists import find_list


@pytest.fixture
def channel(team):
    with team.acting() as owner:
        space = rooms.create_space(owner, rooms.NewSpace(name="Company"))
        details = {"name": "plans", "private": True, "memberIds": [team.ids["member"]]}
        return rooms.create_channel(owner, space, rooms.ChannelDetails(**details))


def say(team, room, text, role="member", table=messages):
    """The address of the new message."""
    team.person(role).submit(f"/chat/{room}", text=text)
    return f"/chat/{room}/messages/{team.rows(table, room_id=room, text=text)[0].id}"


def asked(agent, **wanted):
    return [item["question"] for item in agent.call("queue_list", **wanted)["items"]]


def test_a_question_goes_alone_to_the_agent_that_its_author_named(team, channel):
    agent, other, owners = (
        team.agent(grants=[]),
        team.agent(name="Claude Code"),
        team.agent("owner"),
    )
    say(team, channel, "A secret beside it, for me@claude and @Claudette")
    say(team, channel, "@claude, what is late?")
    say(team, channel, "@Claude Code: run the tests")
    assert (asked(other), asked(owners)) == (["@Claude Code: run the tests"], [])
    [item] = agent.call("queue_list")["items"]
    assert (item["question"], item["where"]["name"]) == ("@claude, what is late?", "plans")
    assert item["askedBy"]["name"] == "Sample Member" and "secret" not in json.dumps(item)
    assert "No other" in item["around"] and agent.fails("chat_messages_list", channelId=channel)
    for stranger in (other, owners, team.agent(projectIds=["WEB"])):
        assert "not found" in stranger.fails("queue_claim", itemId=item["itemId"])["error"]
    agent.do("queue_claim", itemId=item["itemId"])
    assert asked(team.agent()) == [] and agent.call("queue_list")["items"][0]["yours"]
    team.person().submit(f"/chat/{channel}/settings", name="plans", private="true")
    assert asked(agent) == []


def test_a_question_is_only_ever_what_its_author_last_wrote(team, channel):
    agent, member = team.agent(), team.person("member")
    message = say(team, channel, "@Claude one")
    member.submit(f"{message}/edit", text="@Claude two")
    assert asked(agent) == ["@Claude two"]
    edit = max(team.rows(changes, workspace_id=team.workspace_id), key=lambda change: change.seq)
    assert team.person().undo(edit.id).status_code == 200
    assert asked(agent) == []
    for text, left in (("@Claude three", ["@Claude three"]), ("Never mind", [])):
        member.submit(f"{message}/edit", text=text)
        assert asked(agent) == left
    member.submit(say(team, channel, "@Claude four") + "/delete")
    assert asked(agent) == []


def test_a_question_in_a_conversation_leaves_no_trace_in_the_journal(team):
    with team.acting("member") as member:
        room = conversations.conversation_with(member, team.ids["owner"])
    agent = team.agent()
    first, second = (say(team, room, f"@Claude {n}", table=direct_messages) for n in (1, 2))
    recorded = len(team.rows(changes, workspace_id=team.workspace_id))
    one, two = agent.call("queue_list")["items"]
    assert one["where"]["kind"] == "conversation"
    agent.do("queue_claim", itemId=one["itemId"])
    assert "one item" in agent.fails("queue_claim", itemId=two["itemId"])["error"]
    agent.do("queue_release", itemId=one["itemId"], finished=True)
    team.person("member").submit(f"{first}/edit", text="@Claude, thank you")
    assert asked(agent) == ["@Claude 2"]
    team.person("member").submit(f"{second}/delete")
    assert asked(agent) == []
    assert len(team.rows(changes, workspace_id=team.workspace_id)) == recorded


def test_a_question_in_a_projects_channel_follows_its_switch_and_its_pause(team):
    home, agent = team.task().list_id, team.agent(projectIds=["WEB"])
    with team.acting() as owner:
        room = rooms.channel_of_list(owner, find_list(owner, home))
    say(team, room, "@Claude why?")
    assert asked(agent) == []
    team.person().submit("/projects/WEB/queue/on")
    [item] = agent.call("queue_list", projectId="WEB")["items"]
    assert "why?" not in team.person().read("/projects/WEB/queue")
    team.person().submit("/projects/WEB/agents", agentsPaused="true")
    assert agent.fails("queue_claim", itemId=item["itemId"])["refused"]

"""The ready-made prompts, and the instructions."""

import re

import pytest


def text_of(agent, name, **arguments):
    [message] = agent.rpc("prompts/get", {"name": name, "arguments": arguments})["messages"]
    return message["content"]["text"]


def error_of(agent, method, **params):
    return agent.post(method, params).json()["error"]


@pytest.mark.parametrize(
    ("holding", "offered"),
    [
        ({}, 5),
        ({"grants": []}, 5),
        ({"path": "/mcp?toolsets=core"}, 5),
        ({"path": "/mcp?readonly=1"}, 4),
        ({"scopes": ["docs:read"], "grants": []}, 4),
    ],
)
def test_nothing_names_a_tool_that_the_connection_lacks(team, holding, offered):
    agent = team.agent(**holding)
    prompts, tools = agent.rpc("prompts/list")["prompts"], set(agent.tools())
    assert len(prompts) == offered
    instructions = agent.rpc("server/discover")["instructions"]
    assert len(instructions) <= 4000
    said = " ".join([instructions, *(text_of(agent, prompt["name"]) for prompt in prompts)])
    named = set(re.findall(r"\w+_\w+", said))
    assert named and named <= tools
    for tool in ("page_create", "task_update", "tasks_search"):
        assert (tool in named) == (tool in tools)


def test_a_prompt_that_is_not_offered_is_unknown(team):
    error = error_of(
        team.agent(scopes=["read"], grants=[]), "prompts/get", name="set_up_my_project"
    )
    assert (error["code"], error["message"]) == (-32602, "Unknown prompt: set_up_my_project")


def test_an_argument_is_kept_to_one_short_line(team):
    agent = team.agent()
    text = text_of(agent, "write_the_status_report", project="my_site\n\nv2", period="x" * 500)
    assert '"my_site v2"' in text and f'"{"x" * 120}"' in text
    for junk in ([], {"project": 5}):
        assert error_of(agent, "prompts/get", name="plan_my_day", arguments=junk)["code"] == -32602


def test_a_project_completes_among_those_that_can_be_opened(team):
    team.project("WAGES", private=True)
    ref, typed = {"type": "ref/prompt", "name": "plan_my_day"}, {"name": "project", "value": "w"}

    def values(agent):
        answer = agent.rpc("completion/complete", {"ref": ref, "argument": typed})
        return sorted(answer["completion"]["values"])

    assert values(team.agent("owner")) == ["WAGES", "WEB"]
    assert values(team.agent()) == ["WEB"]
    assert values(team.agent(scopes=["tasks:read"], grants=[])) == []
    unknown = error_of(team.agent(), "completion/complete", ref=ref | {"name": "x"}, argument=typed)
    assert unknown["code"] == -32602

"""The main job: an AI app works through /mcp, a person approves, a person undoes."""

import os
import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.official import ERAS, call, with_client
from tests.support.server import ALIANHUB, Server, fresh_storage

# CI also points this at a wheel installed outside the checkout.
INSTALLED = os.environ.get("TEST_ALIANHUB_COMMAND")


@pytest.fixture
def new_install(tmp_path):
    command = (INSTALLED,) if INSTALLED else ALIANHUB
    with fresh_storage(tmp_path) as storage, Server(tmp_path, storage, 2, command) as server:
        yield server


async def work_on_the_task(client):
    assert "task_update" in [tool.name for tool in (await client.list_tools()).tools]
    [found] = (await call(client, "tasks_search", query="importer"))["tasks"]
    brief = await call(client, "task_get", taskId=found["key"])
    assert brief["goal"] == "read CSV files"
    assert brief["acceptanceCriteria"] == ["It reads quoted commas"]
    task = {"taskId": brief["taskId"]}
    await call(client, "timelog_start", **task)
    await call(client, "task_comment", **task, body="Quoted commas work now.")
    link = await call(client, "task_link", **task, url="https://example.com/a/b/pull/12")
    assert link["result"]["kind"] == "pr"
    assert (await call(client, "timelog_stop", **task))["result"]["minutes"] == 1
    return await call(client, "task_status_set", **task, status="done", reason="Merged")


@pytest.mark.parametrize("era", ERAS)
def test_from_set_up_to_undo(new_install, tab, era):
    def click(name, role="button"):
        tab.get_by_role(role, name=name).first.click()

    setup_link = re.search(r"http\S+/setup/\w+", new_install.log.read_text())[0]
    tab.goto(setup_link)
    tab.get_by_label("Your name").fill("Sample Owner")
    tab.get_by_label("Email").fill("owner@example.com")
    tab.get_by_label("Password").fill("a sample password")
    tab.get_by_label("Workspace").fill("Sample team")
    click("Create workspace")
    expect(tab.get_by_role("heading", name="Connect your AI")).to_be_visible()
    click("Skip for now", "link")

    click("New project", "link")
    tab.get_by_label("Name").fill("Apollo Portal")
    click("Create project")
    tab.get_by_label("Title of a new task").fill("Ship the importer")
    click("Add task")
    click("Ship the importer", "link")
    task_page = tab.url
    tab.get_by_text("Edit", exact=True).first.click()
    tab.get_by_label("Description").fill(
        "Goal: read CSV files\n\nDone when:\n- It reads quoted commas"
    )
    click("Save")

    click("My account", "link")
    tab.get_by_label("Name").fill("Claude")
    tab.get_by_label("Let this agent manage tasks").check()
    click("Create token")
    command = shlex.split(tab.locator("#command").inner_text())
    assert command[:6] == ["claude", "mcp", "add", "alianhub", "--transport", "http"]
    url, token = command[6], command[8].removeprefix("Authorization: Bearer ")

    def agent(tool, **arguments):
        return with_client(url, token, era, lambda client: call(client, tool, **arguments))

    waiting = with_client(url, token, era, work_on_the_task)
    assert (waiting["ok"], waiting["pending"]) == (False, True)
    assert agent("task_get", taskId="AP-1")["status"] == "To Do"

    click("AI Inbox", "link")
    expect(tab.locator("article")).to_contain_text("Claude, for Sample Owner")
    expect(tab.locator("article del")).to_have_text("To Do")
    expect(tab.locator("article ins")).to_have_text("Done")
    click("Approve")
    expect(tab.get_by_text("Nothing is waiting")).to_be_visible()
    assert agent("task_get", taskId="AP-1")["status"] == "Done"
    assert agent("proposal_get", proposalId=waiting["proposalId"])["state"] == "applied"

    click("Audit log", "link")
    close = tab.locator("article", has_text="Approved by Sample Owner")
    close.get_by_role("button", name="Undo").click()
    expect(tab.get_by_text("Undone.", exact=True)).to_be_visible()
    assert agent("task_get", taskId="AP-1")["status"] == "To Do"
    assert agent("proposal_get", proposalId=waiting["proposalId"])["state"] == "undone"

    tab.goto(task_page)
    expect(tab.get_by_text("Quoted commas work now.").first).to_be_visible()
    assert tab.goto(setup_link).status == 404

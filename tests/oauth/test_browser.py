"""The official Python client and the pages, in Chromium."""

import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from alianhub.storage.apps import client_approvals
from tests.support.apps import App, connect_app, works
from tests.support.browsing import faults
from tests.support.official import ERAS, call
from tests.support.sites import allow_in_browser, running_site, sign_in_at


@pytest.mark.parametrize(("known_by", "mode"), [("registration", "auto"), ("document", "legacy")])
def test_the_official_client_connects_calls_and_refreshes(
    open_team, publisher, tab, known_by, mode
):
    url, to_open = f"{open_team.server.url}/mcp", queue.Queue()
    callback = "http://127.0.0.1/cimd/callback"
    document = publisher.publish(redirect_uris=[callback]) if known_by == "document" else None

    async def open_url(address):
        to_open.put(address)

    async def session():
        auth = BrowserAuth("Sample app", open_url=open_url, client_metadata_url=document)
        async with asyncio.timeout(60), Client(url, auth=auth, mode=mode) as client:
            assert client.protocol_version == ERAS[mode]
            assert (await call(client, "person_me"))["name"] == "Sample Owner"
            first = await auth.for_server(url).get_tokens()
            assert (await auth.for_server(url).refresh()).refresh_token != first.refresh_token
            return await call(client, "task_create", projectId="WEB", title="From an app")

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(asyncio.run, session())
        allow_in_browser(tab, open_team, to_open.get(timeout=30))
        assert outcome.result()["pending"]
    [approval] = open_team.rows(client_approvals, workspace_id=open_team.workspace_id)
    assert (approval.client_id == document) is (known_by == "document")


def test_the_browser_follows_every_hop_back_to_the_app(team, tab):
    with running_site() as first, running_site() as second:
        app = App.registered(team, redirect=f"{first.url}/callback")
        sign_in_at(tab, team, team.server.url + app.address(code_challenge=None))
        tab.wait_for_url(f"{first.url}/callback?error=invalid_request*")

        first.answer(app.redirect, 302, Location=f"{second.url}/done")
        tab.goto(team.server.url + app.address())
        assert_accessible(tab)
        tab.get_by_role("button", name="Allow").click()
        tab.wait_for_url(f"{second.url}/done")


def test_the_page_notices_the_first_call_and_the_person_takes_access_back(team, tab):
    agent = connect_app(team, "owner")
    sign_in_at(tab, team, f"{team.server.url}/ai/connect")
    tab.get_by_text("Waiting for your AI").wait_for()
    agent.call("person_me")
    tab.get_by_text("Connected.").wait_for()

    tab.goto(f"{team.server.url}/ai/accounts/apps")
    assert_accessible(tab)
    tab.get_by_role("button", name="Withdraw tasks:manage").click()
    tab.get_by_text("no longer has that permission").wait_for()
    assert "task_update" not in agent.tools()

    tab.get_by_role("link", name="Agent clients").click()
    tab.get_by_text("Change or revoke").click()
    tab.get_by_role("button", name="Revoke for everyone").click()
    tab.get_by_text("no longer works for anyone").wait_for()
    assert not works(agent)


def assert_accessible(tab):
    assert faults(tab) == []

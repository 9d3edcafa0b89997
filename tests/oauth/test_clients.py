"""The three ways in which an app becomes known."""

import json
import re
import socket
from datetime import timedelta

import pytest

from alianhub.integrations.http import Unreachable, fetch
from alianhub.settings import Settings
from alianhub.storage.apps import oauth_clients
from alianhub.storage.types import now
from tests.support.apps import REDIRECT, App, error_of, register, works
from tests.support.clients import http, words
from tests.support.team import Team

LOOPBACK = "http://127.0.0.1:33418/callback"


def test_registration_takes_what_real_apps_send(open_team):
    cursor = "cursor://anysphere.cursor-mcp/oauth/callback"
    metadata = {
        "application_type": "web",
        "grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
        "scope": "openid tasks:read",
    }
    given = register(open_team, redirect_uris=[cursor, LOOPBACK], **metadata).json()
    assert given["grant_types"] == ["authorization_code", "refresh_token"]
    assert given["scope"] == "tasks:read" and "client_secret" not in given
    app = App(open_team, given["client_id"], redirect=cursor)
    assert "Unverified" in words(app.open("admin"))
    assert app.answer("admin").headers["Location"].startswith(f"{cursor}?code=")
    assert app.tokens(scope=None)["scope"] == "tasks:read"

    keeper = App.self_registered(open_team, token_endpoint_auth_method="client_secret_post")
    assert keeper.secret and works(keeper.agent(keeper.tokens("owner")))


def test_registration_refuses_unsafe_redirects(open_team):
    for addresses in (
        [],
        None,
        REDIRECT,
        [7],
        ["javascript://example.com/%0Aalert(1)"],
        ["data:text/html,hello"],
        ["http://app.example.com/callback"],
        ["http://localhost.example.com/callback"],
        ["https://good.example.com\\@app.example.com/"],
        [REDIRECT, f"{REDIRECT}#part"],
        ["unlisted://app/callback"],
    ):
        assert error_of(register(open_team, redirect_uris=addresses)) == "invalid_redirect_uri"
    for body in (b"[]", b"{", b""):
        answer = http(open_team.server.url).post("/oauth/register", content=body)
        assert error_of(answer) == "invalid_client_metadata"


def test_an_apps_name_stays_text(open_team):
    app = App.self_registered(open_team, client_name="<b>Bold</b>\0\u202e\napp")
    app.answer(decision="ask")
    for page in (app.open(), open_team.person().get("/settings/agent-clients")):
        assert "<b>Bold</b> app" in words(page) and "<b>Bold" not in page.text


def test_an_admin_registers_an_app_for_one_workspace(team):
    form = {"name": "Helper", "redirectUris": f"{LOOPBACK}\r\n{REDIRECT}", "confidential": "true"}
    assert team.person("member").post("/settings/agent-clients", **form).status_code == 403
    bad = team.person().post("/settings/agent-clients", **form | {"redirectUris": "javascript:1"})
    assert bad.status_code == 422 and "must start with https://" in words(bad)

    shown = words(team.person().submit("/settings/agent-clients", **form))
    app = App(team, re.search(r"ahc_\w+", shown)[0], re.search(r"ahcs_\w+", shown)[0])
    assert app.secret not in team.person().read("/settings/agent-clients")
    # It was registered without a list, so it can never be given an extra.
    assert "tasks:manage" not in app.tokens(grants=["tasks:manage"])["scope"]
    widening = team.person().post(f"{app.approval_path}/approve", scopes="tasks:manage")
    assert widening.status_code == 422

    strangers = Team(team.server)
    assert App(strangers, app.id).open("owner").status_code == 403
    assert strangers.person().post(f"{app.approval_path}/revoke").status_code == 404


def test_a_document_is_fetched_after_sign_in_cached_and_kept_through_an_outage(
    open_team, publisher
):
    address = publisher.publish(
        token_endpoint_auth_method="private_key_jwt",
        token_endpoint_auth_methods_supported=["private_key_jwt", "none"],
        logo_uri=f"{publisher.url}/logo.png",
    )
    app = App(open_team, address, redirect=LOOPBACK)
    assert app.http.get(app.address()).status_code == 303
    assert error_of(app.exchange("ahoc_none"), 401) == "invalid_client"
    assert publisher.fetches(address) == 0

    page = app.open("owner")
    assert f"Published by 127.0.0.1:{publisher.server_port}" in words(page)
    assert "logo.png" not in page.text
    tokens = app.tokens("owner")
    assert publisher.fetches(address) == 1

    def status_when(answered, age):
        publisher.answer(address, answered)
        open_team.force(oauth_clients, {"id": address}, described_at=now() - age)
        return app.open().status_code

    hour = timedelta(hours=1)
    assert [status_when(answered, hour) for answered in (503, 403, 404)] == [200, 200, 422]
    assert status_when(503, timedelta(days=8)) == 422
    assert publisher.fetches(address) == 5 and app.refresh(tokens).status_code == 200


def test_a_faulty_document_gets_a_page(open_team, publisher):
    good, moved, prose = (publisher.publish() for _ in range(3))
    publisher.answer(moved, 302, Location=good)
    publisher.answer(prose, 200, "Hello")
    for address, why in {
        publisher.publish(client_id=good): "not the address that it came from",
        publisher.publish(client_name=None): "no client_name",
        publisher.publish(redirect_uris=["javascript://a/b", 7]): "no redirect_uris",
        publisher.publish(client_secret="shared"): "shared secret",
        publisher.publish(token_endpoint_auth_method="client_secret_post"): "shared secret",
        publisher.publish(token_endpoint_auth_method="private_key_jwt"): "method none",
        publisher.publish(padding="x" * 6000): "larger than 5 KiB",
        moved: "answered 302",
        prose: "not JSON",
        good.replace("https", "http"): "client id cannot be used",
        good.replace("//", "//user@"): "client id cannot be used",
        f"{good}?query": "client id cannot be used",
        f"{good}#part": "client id cannot be used",
        f"{publisher.url}/a/%2e%2e/b": "client id cannot be used",
        f"{publisher.url}/": "client id cannot be used",
    }.items():
        page = App(open_team, address, redirect=LOOPBACK).open()
        assert page.status_code == 422 and why in words(page), address
    assert publisher.fetches(good) == 0


def test_by_default_nothing_is_fetched_from_this_machine(team, publisher, certificate):
    address = publisher.publish()
    assert "no port" in words(App(team, address, redirect=LOOPBACK).open())
    with pytest.raises(Unreachable, match="not a public one"):
        fetch(Settings(_env_file=None, outbound_ca_file=certificate[0]), address, max_bytes=100)
    with pytest.raises(Unreachable, match="not trusted"):
        fetch(Settings(_env_file=None, outbound_allow_loopback=True), address, max_bytes=100)
    assert publisher.fetches(address) == 0


def test_a_silent_publisher_is_given_up_on(monkeypatch):
    monkeypatch.setattr("alianhub.integrations.http.DEADLINE_SECONDS", 0.2)
    settings = Settings(_env_file=None, outbound_allow_loopback=True)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"https://127.0.0.1:{silent.getsockname()[1]}/client.json"
        with pytest.raises(Unreachable, match="did not answer"):
            fetch(settings, address, max_bytes=100)


def test_a_pinned_document_is_never_fetched(open_team, publisher):
    address = publisher.publish()
    document = {"client_id": address, "client_name": "Pinned app", "redirect_uris": [REDIRECT]}
    (open_team.server.folder / "pinned.json").write_text(json.dumps(document))
    app = App(open_team, address)
    assert "Connect Pinned app?" in words(app.open()) and works(app.agent(app.tokens("owner")))
    assert publisher.fetches(address) == 0

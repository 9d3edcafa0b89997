"""Discovery, authorization, tokens and revocation."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import quote

import pytest
from authlib.oauth2.rfc8414 import AuthorizationServerMetadata
from sqlalchemy import select

from alianhub.agents.apps.secrets import forget_expired
from alianhub.agents.connections import hash_app_secret
from alianhub.storage.apps import app_secrets, oauth_clients
from alianhub.storage.base import extension
from alianhub.storage.connections import connections
from alianhub.storage.notifications import notifications
from alianhub.storage.types import now
from tests.support.apps import ALL_SCOPES, EVERYDAY, REDIRECT, App, error_of, sent_back, works
from tests.support.clients import Agent, Person, http, words
from tests.support.team import PASSWORD


@pytest.fixture
def app(team):
    return App.registered(team)


def backdate(team, secret, **ago):
    where = {"secret_hash": hash_app_secret(team.install.settings, secret)}
    team.force(app_secrets, where, **{name: now() - delta for name, delta in ago.items()})


def test_the_challenge_leads_to_both_documents(team):
    url = team.server.url
    client = http(url)
    challenge = client.post("/mcp", json={}).headers["WWW-Authenticate"]
    path = "/.well-known/oauth-protected-resource"
    assert f'resource_metadata="{url}{path}/mcp"' in challenge and "error=" not in challenge
    assert f'scope="{" ".join(ALL_SCOPES)}"' in challenge

    resource = client.get(f"{path}/mcp").json()
    assert resource == client.get(path).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{url}/mcp", [url])
    answer = client.get("/.well-known/oauth-authorization-server")
    metadata = answer.json()
    AuthorizationServerMetadata(metadata).validate()
    assert metadata["issuer"] == url and metadata["code_challenge_methods_supported"] == ["S256"]
    methods = metadata["token_endpoint_auth_methods_supported"]
    assert "none" in methods and "private_key_jwt" not in methods
    assert metadata["client_id_metadata_document_supported"]
    assert metadata["authorization_response_iss_parameter_supported"]
    assert answer.headers["Access-Control-Allow-Origin"] == "*" and not answer.cookies
    assert "registration_endpoint" not in metadata
    assert client.post("/oauth/register", json={"redirect_uris": [REDIRECT]}).status_code == 404


def test_allowing_and_denying_both_carry_state_and_issuer(team, app):
    allowed, denied = sent_back(app.answer()), sent_back(app.answer(decision="deny"))
    for answer in (allowed, denied):
        assert (answer["state"], answer["iss"]) == ("a state", team.server.url)
    assert denied["error"] == "access_denied" and "code" not in denied

    response = app.exchange(allowed["code"])
    tokens = response.json()
    assert response.headers["Cache-Control"] == "no-store"
    assert (tokens["expires_in"], tokens["scope"]) == (900, " ".join(EVERYDAY))
    assert app.agent(tokens).call("person_me")["name"] == "Sample Member"
    assert not works(Agent(team.server.url, tokens["refresh_token"]))
    assert error_of(app.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"


@pytest.mark.parametrize("confidential", [False, True])
def test_every_client_needs_s256(team, confidential):
    app = App.registered(team, confidential=confidential)
    for changes in (
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"code_challenge": None, "code_challenge_method": None},
    ):
        answer = sent_back(app.open(**changes))
        assert (answer["error"], answer["iss"]) == ("invalid_request", team.server.url)
    code = app.code()
    assert error_of(app.exchange(code, code_verifier="x" * 43)) == "invalid_grant"
    assert error_of(app.exchange(code, code_verifier=None)) == "invalid_request"
    assert error_of(app.exchange(code, redirect_uri=f"{REDIRECT}/else")) == "invalid_grant"


def test_an_unregistered_redirect_gets_a_page(app):
    for address in (
        "javascript:alert(1)",
        "javascript://app.example.com/%0Aalert(1)",
        f"{REDIRECT}/",
        f"{REDIRECT}?more=1",
        "https://app.example.com:8443/callback",
        "https://other.example.com/callback",
        "http://[",
    ):
        for response_type in ("code", "token"):
            page = app.open(redirect_uri=address, response_type=response_type)
            assert page.status_code == 400 and "Location" not in page.headers
            assert "cannot connect" in words(page) and "Go back to" not in words(page)
    assert "does not know the app" in words(app.open(client_id="ahc_unknown"))


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_loopback_takes_any_port_and_nothing_else(team, host):
    app = App.registered(team, redirect=f"http://{host}/callback")
    app.redirect = f"http://{host}:53124/callback"
    assert f"{host}:53124 , a program on this computer" in words(app.open())
    assert works(app.agent(app.tokens()))
    for address in (f"http://{host}:1/else", f"http://{host}:1@example.com/callback"):
        assert app.open(redirect_uri=address).status_code == 400


def test_the_resource_is_read_as_real_apps_send_it(team, app):
    url = team.server.url
    for resource in (f"{url}/mcp?toolsets=core", f"{url}/", f"{url.upper()}/mcp/"):
        tokens = app.exchange(app.code(resource=resource), resource=resource).json()
        assert works(app.agent(app.refresh(tokens).json()))
    for foreign in ("https://other.example.com/mcp", f"{url}/api", f"{url}/mcp#part", "mcp"):
        assert sent_back(app.open(resource=foreign))["error"] == "invalid_target"
        assert error_of(app.exchange(app.code(), resource=foreign)) == "invalid_target"
        assert error_of(app.refresh(tokens, resource=foreign)) == "invalid_target"

    team.force(connections, {"user_id": team.ids["member"]}, resource="https://old.example.com/mcp")
    assert not works(app.agent(tokens))


def test_unknown_scopes_are_dropped(team, app):
    assert app.tokens(scope="openid docs:read offline_access")["scope"] == "docs:read"
    assert app.tokens(scope="openid")["scope"] == "tasks:read projects:read docs:read time:read"
    narrow = App.registered(team, scopes=["tasks:read", "tasks:write"])
    assert narrow.tokens(scope=None)["scope"] == "tasks:read"


def test_another_clients_secrets_are_refused_and_harm_nobody(team, app):
    other, code = App.registered(team), app.code()
    assert error_of(other.exchange(code, code_verifier=app.verifier)) == "invalid_grant"
    tokens = app.exchange(code).json()
    assert error_of(other.exchange(code, code_verifier=app.verifier)) == "invalid_grant"
    assert error_of(other.refresh(tokens)) == "invalid_grant"
    assert error_of(other.post("/oauth/revoke", token=tokens["refresh_token"])) == "invalid_grant"
    assert works(app.agent(tokens))


def test_a_client_with_a_secret_must_send_it(team):
    app = App.registered(team, confidential=True)
    tokens = app.tokens()
    for changes in ({"client_secret": None}, {"client_secret": "wrong"}, {"client_id": "gone"}):
        assert error_of(app.refresh(tokens, **changes), 401) == "invalid_client"
    form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    assert app.http.post("/oauth/token", data=form, auth=(app.id, app.secret)).status_code == 200


def test_a_refresh_can_narrow_but_never_widen(app):
    tokens = app.tokens(scope="tasks:read tasks:write")
    assert error_of(app.refresh(tokens, scope="tasks:read docs:read")) == "invalid_scope"
    narrowed = app.refresh(tokens, scope="tasks:read offline_access").json()
    assert narrowed["scope"] == "tasks:read"
    assert "task_comment" not in app.agent(narrowed).tools()


@pytest.mark.parametrize("approved", [ALL_SCOPES, EVERYDAY])
def test_a_refresh_that_repeats_the_first_request_gains_nothing(team, approved):
    app, asked = App.registered(team, approved), " ".join(reversed(ALL_SCOPES))
    tokens = app.tokens(scope=asked)
    for _ in range(2):
        tokens = app.refresh(tokens, scope=f"{asked} offline_access").json()
        assert tokens["scope"] == " ".join(EVERYDAY)
    assert "task_update" not in app.agent(tokens).tools()
    assert error_of(app.refresh(tokens, scope="tasks:read tasks:manage")) == "invalid_scope"

    narrowed = app.refresh(tokens, scope="tasks:read").json()
    assert app.refresh(narrowed, scope=asked).json()["scope"] == "tasks:read"


def test_a_late_replay_ends_the_connection_and_its_person_is_told(team, app):
    first = app.tokens()
    with ThreadPoolExecutor(4) as threads:
        siblings = [r.json() for r in threads.map(lambda _: app.refresh(first), range(4))]
    assert len({pair["refresh_token"] for pair in [first, *siblings]}) == 5
    backdate(team, first["refresh_token"], used_at=timedelta(minutes=8))
    siblings.append(app.refresh(first).json())
    assert all(works(app.agent(pair)) for pair in siblings)

    backdate(team, first["refresh_token"], used_at=timedelta(minutes=11))
    assert error_of(app.refresh(first)) == "invalid_grant"
    assert not any(works(app.agent(pair)) for pair in siblings)
    assert error_of(app.refresh(siblings[0])) == "invalid_grant"
    [told] = team.rows(notifications, user_id=team.ids["member"])
    assert "used twice" in told.text and "used twice" in team.person("member").read(told.path)


def test_a_code_works_once_even_in_a_race(team, app):
    code = app.code()
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(lambda _: app.exchange(code), range(3)))
    [tokens] = [answer.json() for answer in answers if answer.status_code == 200]
    assert not works(app.agent(tokens))
    assert len(team.rows(notifications, user_id=team.ids["member"])) == 1


def test_everything_expires(team, app):
    code, second = app.code(), timedelta(seconds=1)
    backdate(team, code, expires_at=second)
    assert error_of(app.exchange(code)) == "invalid_grant"

    tokens = app.tokens()
    backdate(team, tokens["access_token"], expires_at=second)
    assert not works(app.agent(tokens))
    tokens = app.refresh(tokens).json()
    backdate(team, tokens["refresh_token"], expires_at=second)
    assert error_of(app.refresh(tokens)) == "invalid_grant"

    tokens, own = app.tokens(), {"user_id": team.ids["member"]}
    team.force(connections, own, created_at=now() - timedelta(days=90, seconds=-60))
    tokens = app.refresh(tokens).json()
    assert 0 < tokens["expires_in"] <= 60
    team.force(connections, own, created_at=now() - timedelta(days=90))
    assert error_of(app.refresh(tokens)) == "invalid_grant"


def test_what_is_long_dead_is_forgotten(open_team):
    team, long_ago = open_team, now() - timedelta(days=31)
    used, unused = App.registered(team), App.self_registered(team)
    tokens = used.tokens()
    backdate(team, tokens["access_token"], expires_at=timedelta(days=2))
    for app in (used, unused):
        team.force(oauth_clients, {"id": app.id}, described_at=long_ago)
    forget_expired.run(team.install, {})
    [connection] = team.rows(connections, user_id=team.ids["member"])
    assert len(team.rows(app_secrets, connection_id=connection.id)) == 2
    assert used.refresh(tokens).status_code == 200
    assert error_of(unused.refresh(tokens), 401) == "invalid_client"


def test_revoking_an_access_token_leaves_the_connection(app):
    tokens = app.tokens()
    for token in (tokens["access_token"], "unknown"):
        assert app.post("/oauth/revoke", token=token).status_code == 200
    assert not works(app.agent(tokens)) and works(app.agent(app.refresh(tokens).json()))


def test_consent_needs_csrf_and_cannot_be_framed(team, app):
    page = app.open()
    assert page.headers["X-Frame-Options"] == "DENY"
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    forged = team.person("member").http.post(app.address(), data={"decision": "allow"})
    assert forged.status_code == 400 and not team.rows(connections, user_id=team.ids["member"])
    assert app.open(decision="allow").status_code == 200


def test_signing_in_is_no_open_redirect(open_team):
    team = open_team
    faulty = App.self_registered(team).address(code_challenge=None)
    for wanted in (faulty, REDIRECT):
        person = Person(team.server.url)
        person.get("/login")
        person.http.follow_redirects = False
        login = f"/login?next={quote(wanted, safe='')}"
        onward = person.post(login, email=team.emails["member"], password=PASSWORD)
        assert onward.headers["Location"] == (faulty if wanted == faulty else "/")
    assert http(team.server.url).get(faulty).headers["Location"].startswith("/login?")
    page = person.http.get(faulty)
    assert page.status_code == 400 and "Go back to app.example.com" in words(page)


def test_junk_gets_an_error_and_never_a_crash(app):
    tokens, code = app.tokens(), app.code()
    for junk in ("", "\0", 'é"\\\n', "x" * 1500, "https://[", "x" * 43 + "\n"):
        for name in ("client_id", "redirect_uri", "response_type", "scope", "state", "resource"):
            assert app.open(**{name: junk}).status_code < 500
        assert app.open(workspace=junk, code_challenge=junk).status_code < 500
        for name in ("client_id", "client_secret", "code_verifier", "redirect_uri", "resource"):
            assert app.exchange(code, **{"code_verifier": "y" * 43, name: junk}).status_code < 500
        for name in ("grant_type", "refresh_token"):
            assert app.refresh(tokens, **{name: junk}).status_code == 400
        assert app.post("/oauth/revoke", token=junk, token_type_hint=junk).status_code == 200
    for header in (b"Basic", b"Basic !", b"Basic /w==", b"Basic AAA6AA==", b"Basic \xff"):
        form, headers = {"grant_type": "refresh_token"}, {b"Authorization": header}
        assert app.http.post("/oauth/token", data=form, headers=headers).status_code == 401
    assert error_of(app.http.post("/oauth/token", json={})) == "unsupported_grant_type"
    assert error_of(app.refresh(tokens, client_id=[app.id, app.id])) == "invalid_request"


def test_no_secret_is_stored_or_logged(team):
    app = App.registered(team, confidential=True)
    code = app.code()
    tokens = app.exchange(code).json()
    assert works(app.agent(tokens)) and app.refresh(tokens).status_code == 200
    with team.install.database.transaction() as db:
        kept = repr([db.all(select(table)) for table in extension.metadata.tables.values()])
    kept += team.server.log.read_text()
    assert app.id in kept
    for secret in (app.secret, code, tokens["access_token"], tokens["refresh_token"]):
        assert secret.partition("_")[2] not in kept

import email
import email.policy
import queue
import re
import secrets
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller

from alianhub.storage.accounts import password_resets, users
from alianhub.storage.connections import connections
from alianhub.storage.types import now
from alianhub.storage.workspaces import invitations, members
from tests.support.clients import Person, field_value, words
from tests.support.server import free_port
from tests.support.team import PASSWORD, Team

NEW_PASSWORD = "another sample password"


def link_in(text):
    return re.search(r"http://127.0.0.1:\d+(/(join|reset)/[\w-]+)", text)[1]


def invite(team, address=None, by="owner", role="Member"):
    address = address or f"new-{secrets.token_hex(5)}@example.com"
    page = team.person(by).submit("/settings/invitations", email=address, roleId=role)
    return address, link_in(page.text)


def signs_in(team, address, password):
    page = Person(team.server.url).post("/login", email=address, password=password)
    return page.url.path == "/"


def test_an_invitation_works_once_and_for_its_own_address(team):
    address, link = invite(team, role="Guest")
    assert link.removeprefix("/join/") not in str(team.rows(invitations, email=address))
    newcomer = Person(team.server.url)
    short = newcomer.post(link, name="Sample Newcomer", password="short")
    assert short.status_code == 422 and field_value(short, "name") == "Sample Newcomer"

    page = newcomer.submit(link, name="Sample Newcomer", password=PASSWORD, email="x@example.com")
    assert "Welcome to Sample team" in words(page)
    assert f"{address} Guest" in newcomer.read("/settings/members")
    assert f"{address} accepted the invitation" in team.person().read("/ai/audit")
    assert Person(team.server.url).post(link, name="Again", password=PASSWORD).status_code == 404


def test_an_invitation_never_sets_an_existing_password(team):
    other = Team(team.server)
    address, link = invite(team, other.emails["member"])
    assert team.person().post(link, name="Mine now", password=NEW_PASSWORD).status_code == 422
    assert not signs_in(team, address, NEW_PASSWORD)

    person = Person(team.server.url)
    person.submit(link, password=PASSWORD)
    assert team.web.id in person.get("/projects").text
    person.submit(f"/workspaces/{other.workspace_id}/open")
    assert person.get(f"/projects/{team.web.id}").status_code == 404
    assert team.person().post(f"/workspaces/{other.workspace_id}/open").status_code == 404

    person.submit("/workspaces/leave")
    assert team.web.id in person.get("/projects").text


def test_an_invitation_ends(team):
    def joins(link):
        return Person(team.server.url).post(link, name="Sample", password=PASSWORD).status_code

    address, replaced = invite(team)
    _, expired = invite(team, address)
    team.force(invitations, {"email": address}, expires_at=now() - timedelta(seconds=1))
    address, withdrawn = invite(team)
    [row] = team.rows(invitations, email=address)
    team.person().submit(f"/settings/invitations/{row.id}/withdraw")
    assert [joins(link) for link in (replaced, expired, withdrawn)] == [404] * 3

    address, orphaned = invite(team, by="admin", role="Admin")
    team.person().submit(f"/settings/members/{team.ids['admin']}/role", roleId="Member")
    assert joins(orphaned) == 403
    assert team.rows(users, email=address) == []


@pytest.mark.parametrize(("by", "role"), [("member", "Guest"), ("admin", "Owner")])
def test_nobody_invites_above_their_station(team, by, role):
    page = team.person(by).post("/settings/invitations", email="a@example.com", roleId=role)
    assert page.status_code == 403


def test_removing_a_member_ends_what_they_held_for_good(team):
    secret = team.project("SEC", private=True, memberIds=[team.ids["member"]])
    agent, member = team.agent("member"), team.person("member")
    team.person("admin").submit(f"/settings/members/{team.ids['member']}/remove")
    assert all(row.revoked_at for row in team.rows(connections, user_id=team.ids["member"]))
    assert member.get("/").url.path == "/login"
    assert "Sample Member was removed" in team.person().read("/ai/audit")

    returning = Person(team.server.url)
    returning.submit(invite(team, team.emails["member"])[1], password=PASSWORD)
    assert returning.get(f"/projects/{secret.id}").status_code == 404
    assert agent.post("tools/list").status_code == 401
    assert member.get("/").url.path == "/login"


def test_the_last_owner_stays(team):
    owner, seat = team.person(), f"/settings/members/{team.ids['owner']}"
    assert owner.post("/workspaces/leave").status_code == 409
    assert owner.post(f"{seat}/role", roleId="Admin").status_code == 409
    assert team.person("member").post(f"{seat}/remove").status_code == 403
    assert team.person("admin").post(f"{seat}/remove").status_code == 403

    owner.submit(f"/settings/members/{team.ids['admin']}/role", roleId="Owner")
    assert owner.submit("/workspaces/leave").url.path == "/login"
    assert team.rows(members, user_id=team.ids["owner"])[0].removed_at


def test_changing_a_password_ends_other_sign_ins(team):
    here, address = team.person("member"), team.emails["member"]
    elsewhere = Person(team.server.url).sign_in(address, PASSWORD)
    wrong = here.post("/profile/password", currentPassword="wrong", password=NEW_PASSWORD)
    assert wrong.status_code == 422 and elsewhere.get("/").url.path == "/"
    here.submit("/profile/password", currentPassword=PASSWORD, password=NEW_PASSWORD)
    assert (here.get("/").url.path, elsewhere.get("/").url.path) == ("/", "/login")
    assert signs_in(team, address, NEW_PASSWORD) and not signs_in(team, address, PASSWORD)


def test_only_the_servers_owner_makes_a_reset_link(team):
    address, member = team.emails["member"], team.person("member")
    assert team.person().post("/profile/reset-link", email=address).status_code == 403
    team.force(users, {"id": team.ids["owner"]}, owns_instance=True)
    try:
        first, second = (
            link_in(team.person().submit("/profile/reset-link", email=address).text)
            for _ in range(2)
        )
    finally:
        team.force(users, {"id": team.ids["owner"]}, owns_instance=False)
    assert first.removeprefix("/reset/") not in str(team.rows(password_resets))
    Person(team.server.url).submit(first, password=NEW_PASSWORD)
    assert signs_in(team, address, NEW_PASSWORD) and member.get("/").url.path == "/login"
    assert [member.post(link, password=PASSWORD).status_code for link in (first, second)] == [
        404
    ] * 2


def test_the_command_prints_a_reset_link_that_expires(team):
    printed = team.server.run("user", "reset-password", "--email", team.emails["guest"]).stdout
    link, person = link_in(printed), Person(team.server.url)
    assert team.emails["guest"] in person.read(link)
    team.force(password_resets, {"user_id": team.ids["guest"]}, expires_at=now())
    assert person.post(link, password=NEW_PASSWORD).status_code == 404


def test_only_failed_sign_ins_count_against_an_address(team, monkeypatch):
    monkeypatch.setattr("alianhub.work.signin.by_password.TRIES_PER_ADDRESS", 2)

    def status(role, password):
        client = team.server.app.test_client()
        client.environ_base["REMOTE_ADDR"] = "the office"
        form = {"email": team.emails[role], "password": password}
        csrf = field_value(client.get("/login"), "csrf_token")
        return client.post("/login", data=form | {"csrf_token": csrf}).status_code

    assert [status("owner", PASSWORD) for _ in range(4)] == [303] * 4
    assert [status(role, "wrong") for role in ("admin", "member", "guest")] == [422] * 3
    assert status("owner", PASSWORD) == 429


class Mailbox(queue.Queue):
    async def handle_DATA(self, _server, _session, envelope):
        self.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def test_links_go_by_mail_where_there_is_a_server(start_server, request):
    mailbox = Mailbox()
    smtp = Controller(mailbox, hostname="127.0.0.1", port=free_port())
    smtp.start()
    request.addfinalizer(smtp.stop)
    team = Team(start_server(SMTP_URL=f"smtp://127.0.0.1:{smtp.port}"))
    person, address = Person(team.server.url), team.emails["member"]
    answers = [words(person.submit("/forgot", email=to)) for to in ("no@example.com", address)]
    assert answers[0] == answers[1]
    invited, link = invite(team)

    mails = {mail["To"]: mail.get_content() for mail in (mailbox.get(timeout=30) for _ in range(2))}
    mailed = re.search(r"/join/\S+", mails[invited])[0]
    assert mailed.startswith(f"{link}-")
    Person(team.server.url).submit(mailed, name="Sample Newcomer", password=PASSWORD)
    assert team.rows(users, email=invited)[0].address_proved_at

    # The member's address had no proof until now, so their token could be anyone's.
    bearer = {"Authorization": f"Bearer {team.token()}"}
    assert person.http.get("/api/v1/connectors", headers=bearer).status_code == 200
    page = person.submit(link_in(mails[address]), password=NEW_PASSWORD)
    assert "All your work is kept" in words(page)
    assert "All your work is kept" in mailbox.get(timeout=30).get_content()
    assert person.http.get("/api/v1/connectors", headers=bearer).status_code == 401
    assert signs_in(team, address, NEW_PASSWORD) and mailbox.empty()

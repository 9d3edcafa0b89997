import csv
import io
from datetime import timedelta

import pytest
from sqlalchemy import delete, update

from alianhub.journal import chain
from alianhub.storage.connections import connections
from alianhub.storage.journal import audit_heads, changes, entries
from alianhub.storage.types import now
from tests.support.team import Team


def exported(person, /, **wanted):
    page = person.get("/ai/audit/export.csv", **wanted)
    assert page.status_code == 200
    return list(csv.DictReader(io.StringIO(page.content.decode("utf-8-sig"), newline="")))


def test_filters_and_search(team):
    team.project("APP")
    web, app = team.task(), team.task("Crème brûlée", "APP")
    claude, cursor = team.agent(), team.agent("admin", name="Cursor")
    claude.call("task_comment", taskId=web.id, body="First", reason="1")
    undone = cursor.call("task_update", taskId=app.id, priority="LOW", reason="2")["auditId"]
    claude.call("task_status_set", taskId=web.id, status="Done", reason="3")
    team.agent("guest").fails("task_comment", taskId=web.id, body="A", reason="4")
    team.person().undo(undone)
    [connection] = team.rows(connections, user_id=team.ids["admin"])

    def reasons(role="owner", **wanted):
        return "".join(row["Reason"] for row in exported(team.person(role), **wanted))

    today = now().date()
    assert (
        reasons(tab="agents")
        == reasons(firstDay=today - timedelta(1), lastDay=today + timedelta(1))
        == "4321"
    )
    assert reasons(firstDay=today + timedelta(2)) == reasons(lastDay=today - timedelta(2)) == ""
    assert reasons(agent=connection.id) == reasons(project="APP") == reasons(tab="undone") == "2"
    assert reasons(query="BRULEE cursor") == "2"
    assert reasons(person=team.ids["member"]) == reasons("member") == "31"
    assert (reasons(tool="task_comment"), reasons(outcome="waiting"), reasons(tab="refused")) == (
        "41",
        "3",
        "4",
    )
    assert reasons("member", agent=connection.id) == ""
    assert "Created the token Cursor" in team.person().read("/ai/audit", query="token cursor")


def test_paging_gives_each_line_once(team):
    agent, task = team.agent(), team.task()
    made = {agent.call("task_comment", taskId=task.id, body="A")["auditId"] for _ in range(65)}
    seen, path = [], "?tab=agents"
    while path:
        page = team.person("member").get("/ai/audit" + path).text
        seen += [part[:24] for part in page.split('id="change-')[1:]]
        path = page.partition('rel="next" href="')[2].partition('"')[0].replace("&amp;", "&")
    assert sorted(seen) == sorted(made)


def test_the_export_is_safe_in_a_spreadsheet(team):
    agent, task = team.agent(name="=cmd()"), team.task()
    for reason in ("=1+1", " @SUM(A1)", "\t-2", '+"a",\nb'):
        agent.do("task_comment", taskId=task.id, body="Größe", reason=reason)
    rows = exported(team.person(), tab="agents")
    assert [row["Reason"] for row in rows] == ['\'+"a",\nb', "'\t-2", "' @SUM(A1)", "'=1+1"]
    assert rows[0]["Agent"] == "'=cmd()" and "Text: Größe" in rows[0]["Changes"]


def faults(team):
    with team.install.database.transaction() as db:
        secrets = [team.install.settings.secret_key]
        return " ".join(chain.verify_workspace(db, team.workspace_id, secrets).faults)


def tamper(team, *statements):
    with team.install.database.transaction() as db:
        db.start_writing(team.workspace_id)
        assert all(db.run(statement) for statement in statements)


def removal(change_id):
    return delete(entries).filter_by(change_id=change_id), delete(changes).filter_by(id=change_id)


@pytest.mark.parametrize(
    "how", ["reason", "entry", "no entry", "middle", "last", "last and head", "covered up", "head"]
)
def test_verify_finds_tampering(team, how):
    agent, task = team.agent(), team.task(dueDate="2027-01-01")
    team.person().undo(agent.call("task_update", taskId=task.id, dueDate=None)["auditId"])
    middle, last = (agent.call("task_comment", taskId=task.id, body="é")["auditId"] for _ in "12")
    assert faults(team) == ""
    head = {"workspace_id": team.workspace_id}
    rewound = update(audit_heads).filter_by(**head).values(seq=audit_heads.c.seq - 1)
    statements, expected = {
        "reason": ([update(changes).filter_by(id=middle).values(reason="B")], "edited"),
        "entry": ([update(entries).filter_by(change_id=last).values(new={"text": "B"})], "edited"),
        "no entry": (removal(middle)[:1], "edited"),
        "middle": (removal(middle), "removed"),
        "last": (removal(last), "removed"),
        "last and head": ([*removal(last), rewound], "head does not sign"),
        "covered up": ([*removal(last), rewound], "or the head before it"),
        "head": ([delete(audit_heads).filter_by(**head)], "head was removed"),
    }[how]
    tamper(team, *statements)
    if how == "covered up":
        agent.do("task_comment", taskId=task.id, body="A new head must not hide it")
    assert expected in faults(team)


def test_the_command_verifies_across_a_change_of_key(start_server, tmp_path):
    old = Team(start_server(SECRET_KEY="o" * 32))
    server = start_server(SECRET_KEY="n" * 32)
    old.install = server.install
    last = old.task()
    (tmp_path / "keys").write_text("o" * 32 + "\n")
    without = server.run("audit", "verify")
    assert without.returncode == 1 and "a key that was not given" in without.stdout
    assert "4 changes, intact" in server.run("audit", "verify", "--old-keys", "keys").stdout
    tamper(old, *removal(old.rows(changes, subject_id=last.id)[0].id))
    broken = server.run("audit", "verify", "--old-keys", "keys")
    assert broken.returncode == 1 and "Change 4 was removed" in broken.stdout

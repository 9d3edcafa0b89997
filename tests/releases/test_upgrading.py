"""What each release stored opens whole in this one."""

import gzip
import json
from datetime import date, datetime
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine

from alianhub.storage.engine import database_url
from tests.releases.capture import KEY
from tests.support.clients import Agent, Person, words
from tests.support.server import Server, fresh_storage

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*.json.gz"))


def typed(table, row):
    def value(name, stored):
        kind = table.c[name].type.python_type
        return kind.fromisoformat(stored) if stored and kind in (date, datetime) else stored

    return {name: value(name, stored) for name, stored in row.items()}


def in_any_order(rows):
    return sorted(json.dumps(row, default=str, sort_keys=True) for row in rows)


@pytest.mark.parametrize("path", RELEASES, ids=lambda path: path.name)
def test_a_release_opens_whole(tmp_path, path):
    release = json.loads(gzip.decompress(path.read_bytes()))
    given = {"SECRET_KEY": KEY, "UNDO_WINDOW_HOURS": "87600"}
    with fresh_storage(tmp_path) as storage:
        server = Server(tmp_path, storage | given)
        assert server.run("db", "upgrade", release["revision"]).returncode == 0
        engine, schema = create_engine(database_url(server.install.settings)), MetaData()
        schema.reflect(engine, only=list(release["tables"]))
        with engine.begin() as db:
            for table in schema.sorted_tables:
                for row in sorted(release["tables"][table.name], key=lambda row: row.get("id", "")):
                    db.execute(table.insert(), typed(table, row))

        assert server.run("db", "upgrade").returncode == 0
        with engine.connect() as db:
            for name, rows in release["tables"].items():
                now = [row._asdict() for row in db.execute(schema.tables[name].select())]
                assert in_any_order(now) == in_any_order(rows), name
        engine.dispose()

        with server:
            owner = release["demo"]["people"]["owner"]
            person = Person(server.url).sign_in(owner["email"], owner["password"])
            agent = Agent(server.url, release["token"])
            assert agent.call("search", query="redirects")["results"]
            assert agent.call("queue_list")["items"]
            assert agent.call("tasks_search", tag="Design")["tasks"]
            for proposal in release["tables"]["proposals"]:
                assert "Things have changed" not in person.read(f"/ai/inbox/{proposal['id']}")
                assert person.approve(proposal["id"]).status_code == 200
            [link] = (c for c in release["tables"]["changes"] if c["action"] == "task_link")
            assert "Undone." in words(person.undo(link["id"]))
            for project in release["demo"]["projects"]:
                assert project["key"] in person.read(f"/projects/{project['projectId']}")
            verified = server.run("audit", "verify")
            assert verified.returncode == 0, verified.stdout
        assert "Traceback" not in server.log.read_text()

"""What goes wrong around starting and stopping a server."""

import signal
import socket
import sqlite3
import time
from contextlib import ExitStack, closing

import pytest

from alianhub.errors import Invalid
from alianhub.factory import create_app, load_settings, prepare
from alianhub.settings import Settings
from tests.support.clients import http
from tests.support.server import ALIANHUB, Server, fresh_storage

# Half of the time that gunicorn waits before it kills a worker.
PROMPTLY = 7.5


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder, and an environment with no settings."""
    monkeypatch.chdir(tmp_path)
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    return tmp_path


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port))


def stop(server, how):
    server.process.send_signal(how)
    assert server.process.wait(PROMPTLY) == 0
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_idle_connections_delay_neither_other_clients_nor_a_stop(tmp_path, how):
    with (
        fresh_storage(tmp_path) as storage,
        Server(tmp_path, storage) as server,
        ExitStack() as held,
    ):
        client = held.enter_context(http(server.url))
        client.get("/healthz")
        silent = [held.enter_context(connect(server)) for _ in range(12)]
        began = time.monotonic()
        assert http(server.url).get("/healthz").status_code == 200
        assert time.monotonic() - began < 4

        silent[0].sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert silent[0].recv(12) == b"HTTP/1.1 200"
        if how == signal.SIGINT:
            silent[1].sendall(b"GET /half-sent")
            client.get("/healthz")
        stop(server, how)


def test_a_worker_that_is_still_starting_hears_the_stop(tmp_path):
    slow_fork = (
        "import os, time; from alianhub.cli.main import main; "
        "os.register_at_fork(after_in_child=lambda: time.sleep(1)); main()"
    )

    class SlowToFork(Server):
        def arguments(self):
            return [ALIANHUB[0], "-c", slow_fork, *super().arguments()[len(ALIANHUB) :]]

    with fresh_storage(tmp_path) as storage, SlowToFork(tmp_path, storage, 1, ALIANHUB) as server:
        time.sleep(0.3)
        stop(server, signal.SIGINT)


def test_a_port_in_use_is_named_before_any_link_is_printed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = Server(tmp_path, {}).run("serve", "--port", str(port))
    assert (failed.returncode, failed.stdout) == (1, "")
    assert f"127.0.0.1:{port}" in failed.stderr and "--port" in failed.stderr


def test_a_file_that_is_no_database_is_reported_plainly(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/alianhub.db").write_text("something else " * 100)
    failed = Server(tmp_path, {}).run("demo")
    assert failed.returncode == 1 and failed.stderr.startswith("Error: The database cannot be used")


def test_a_database_from_a_later_release_is_refused(folder):
    prepare(create_app())
    with closing(sqlite3.connect(folder / "data/alianhub.db")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Invalid, match="newer"):
        prepare(create_app())


def test_an_env_file_saved_on_windows_is_read(folder):
    lines = "APIURL=https://hub.example.com\r\nRATE_LIMIT_PER_MIN=7\r\n"
    (folder / ".env").write_bytes(lines.encode("utf-8-sig"))
    settings = load_settings()
    assert (settings.apiurl, settings.rate_limit_per_min) == ("https://hub.example.com", 7)

    (folder / ".env").write_bytes(lines.encode("utf-16"))
    with pytest.raises(Invalid, match="UTF-8"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("APIURL", "https://hub.example.com:port"),
        ("APIURL", "https://hub example.com"),
        ("APIURL", "https://bücher.example"),
        ("DATABASE_URL", "postgresql://hub:secret@localhost:port/hub"),
        ("DATABASE_URL", "postgresql+"),
    ],
)
def test_an_address_that_cannot_work_is_named(folder, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(Invalid, match=name):
        create_app()


def test_an_emptied_key_file_is_never_used_to_sign(folder):
    (folder / "data").mkdir()
    (folder / "data/secret.key").touch()
    with pytest.raises(Invalid, match=r"secret\.key"):
        create_app()

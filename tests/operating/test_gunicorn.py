"""`gunicorn wsgi:app` with its own flags and signals, and what a stop leaves behind."""

import os
import resource
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPSConnection

import pytest

from alianhub.cli.gunicorn_setup import THREADS
from alianhub.cli.stopped import with_no_server
from alianhub.errors import Conflict
from alianhub.settings import Settings
from tests.support.clients import Person, http
from tests.support.commands import fails
from tests.support.server import ALIANHUB, ROOT, Server, fresh_storage
from tests.support.sites import make_certificate
from tests.support.waiting import eventually


class Gunicorn(Server):
    def __init__(self, folder, settings, *flags):
        super().__init__(folder, settings, command=ALIANHUB)
        self.flags = flags

    def arguments(self):
        options = ["-c", ROOT / "gunicorn.conf.py", "-b", f"127.0.0.1:{self.port}", "-w", "1"]
        return [sys.executable, "-m", "gunicorn", *options, *self.flags, "wsgi:app"]


@pytest.fixture
def storage(tmp_path):
    with fresh_storage(tmp_path) as settings:
        yield settings


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


def test_workers_migrate_side_by_side_and_hup_loads_new_code(tmp_path, storage):
    shutil.copytree(ROOT / "alianhub", tmp_path / "alianhub")
    for name in ("migrations", "static", "templates"):
        (tmp_path / name).symlink_to(ROOT / name)
    with Gunicorn(tmp_path, storage, "-w", "2") as server:
        eventually(lambda: server.log.read_text().count(f"{server.url}/setup/") == 2)
        assert "Sign in" in Person(server.url).read("/")

        source = tmp_path / "alianhub/api/monitoring.py"
        source.write_text(source.read_text().replace('"ok"', '"changed"'))
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: http(server.url).get("/healthz").json() == {"status": "changed"})


def test_with_a_certificate_stalled_clients_hold_up_nobody(tmp_path, storage):
    certificate, key = make_certificate(tmp_path)
    trust = ssl.create_default_context(cafile=certificate)
    flags = ("--certfile", certificate, "--keyfile", key, "--preload", "--max-requests", "2")
    with Gunicorn(tmp_path, storage, *flags) as server, ExitStack() as held:
        assert f"https://127.0.0.1:{server.port}/setup/" in server.log.read_text()
        client = HTTPSConnection("127.0.0.1", server.port, context=trust, timeout=15)

        def health():
            client.request("GET", "/healthz")
            return client.getresponse().read()

        for _ in range(THREADS):
            held.enter_context(connect(server)).sendall(b"\x16")
            secure = trust.wrap_socket(connect(server), server_hostname="127.0.0.1")
            held.enter_context(secure).sendall(b"GET /half-sent")
        assert b"ok" in health()
        held.close()
        assert b"ok" in health() and b"ok" in health()
        client.close()
        assert "Autorestarting" in server.log.read_text()


def test_a_server_outlasts_its_descriptors_and_a_stop_finishes_a_request(tmp_path, storage):
    with Server(tmp_path, storage) as server:
        assert http(server.url).get("/healthz").status_code == 200
        pid = server.process.pid
        with open(f"/proc/{pid}/task/{pid}/children") as children:
            worker = int(children.read())
        most = len(os.listdir(f"/proc/{worker}/fd")) + 10
        before = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.prlimit(worker, resource.RLIMIT_NOFILE, (most, before[1]))
        with ExitStack() as held:
            for _ in range(20):
                held.enter_context(connect(server))
            eventually(lambda: "Cannot accept" in server.log.read_text())
        resource.prlimit(worker, resource.RLIMIT_NOFILE, before)

        with connect(server) as client:
            client.sendall(
                b"POST /login HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                b"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 3\r\n\r\n"
            )
            assert client.recv(100).startswith(b"HTTP/1.1 100")
            with connect(server) as idle:
                idle.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
                idle.recv(4096)
                server.process.terminate()
                assert idle.recv(1) == b"", "The worker has begun to stop"
            client.sendall(b"a=b")
            assert client.recv(10) == b"HTTP/1.1 4"
        assert server.process.wait(10) == 0
        assert "thread failed" not in server.log.read_text()


def test_a_kill_while_migrating_leaves_no_process_behind(tmp_path, storage):
    killed = (
        "import os; from alianhub.cli import server; "
        "server.prepare = lambda app: os.kill(os.getppid(), 9); server.app_to_serve()"
    )
    run = subprocess.run([sys.executable, "-c", killed], env=Server(tmp_path, storage).env)
    assert run.returncode == -signal.SIGKILL

    def is_free():
        try:
            with with_no_server(Settings.model_construct(alianhub_data_dir=tmp_path / "data")):
                return True
        except Conflict:
            return False

    eventually(is_free)


@pytest.mark.parametrize("words", [("secret", "rotate"), ("audit", "verify"), ("backup", "b.zip")])
def test_a_command_in_the_wrong_folder_does_not_seem_to_succeed(tmp_path, storage, words):
    assert "is empty" in fails(Server(tmp_path, storage), *words)

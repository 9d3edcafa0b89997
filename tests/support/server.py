"""A real gunicorn on loopback, over SQLite or, with TEST_DATABASE_URL, PostgreSQL."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from alianhub.factory import create_app
from alianhub.settings import Settings
from tests.support.commands import command
from tests.support.forking import Forked

ROOT = Path(__file__).parents[2]
POSTGRES = os.environ.get("TEST_DATABASE_URL")
ALIANHUB = (sys.executable, "-m", "alianhub")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def fresh_storage(folder):
    """The settings of an installation that has never run."""
    settings = {"ALIANHUB_DATA_DIR": str(folder / "data")}
    if not POSTGRES:
        yield settings
        return
    name = f"alianhub_test_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        url = make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        try:
            yield settings | {"DATABASE_URL": url}
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Server:
    """`settings` are environment variables. It is forked, unless a `command` says how to run it."""

    def __init__(self, folder, settings, workers=1, command=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder, self.settings, self.command = folder, settings, command or ALIANHUB
        self.forked = command is None
        self.workers = workers
        self.log = folder / f"server-{self.port}.log"
        # With bytecode kept, each of the many starts takes a third less time.
        ours = {"PYTHONDONTWRITEBYTECODE", *map(str.upper, Settings.model_fields)}
        inherited = {name: value for name, value in os.environ.items() if name not in ours}
        path = {"PYTHONPATH": str(ROOT) if self.command is ALIANHUB else ""}
        self.env = inherited | path | settings

    def arguments(self):
        return [*self.command, "serve", "--port", str(self.port), "--workers", str(self.workers)]

    def __enter__(self):
        with self.log.open("a") as log:
            if self.forked:
                serve = self.arguments()[len(ALIANHUB) :]
                self.process = Forked(serve, self.env, self.folder, self.log)
            else:
                self.process = subprocess.Popen(
                    self.arguments(), env=self.env, cwd=self.folder, stdout=log, stderr=log
                )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def __exit__(self, *_error):
        self.process.send_signal(2)
        self.process.wait(30)
        if "app" in vars(self):
            self.install.disconnect()

    def run(self, *arguments):
        """An `alianhub` command on the same installation."""
        if self.command is ALIANHUB and arguments[0] != "serve":
            ran = command(self, *arguments)
            return subprocess.CompletedProcess(arguments, ran.exit_code, ran.stdout, ran.stderr)
        return subprocess.run(
            [*self.command, *arguments],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )

    @cached_property
    def app(self):
        """The same installation within the test's process, for arranging and inspecting."""
        given = {name.lower(): value for name, value in self.settings.items()}
        defaults = {name: field.default for name, field in Settings.model_fields.items()}
        return create_app(Settings(_env_file=None, **defaults | {"apiurl": self.url} | given))

    @property
    def install(self):
        return self.app.extensions["alianhub"]

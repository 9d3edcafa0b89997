"""A sample workspace of a given size, served on one core."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from flask import Flask
from sqlalchemy import Executable

from alianhub.factory import create_app
from alianhub.settings import Settings
from alianhub.storage.install import Install
from tests.support.google import settings_for
from tests.support.provider import signing_in_at
from tests.support.sites import Site

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "build" / "bench"
ALIANHUB = (sys.executable, "-m", "alianhub")
# The limiter stays on, with an allowance that no run reaches.
ALLOWANCE = 1_000_000
SERVER_CORE, CLIENT_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


@cache
def stand_in(_service: str) -> Site:
    """A site on loopback for one outside service, which the tests' stand-in for it takes over."""
    site = Site()
    threading.Thread(target=site.serve_forever, daemon=True).start()
    return site


@dataclass
class Workspace:
    folder: Path
    demo: dict[str, Any]
    more_settings: dict[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, str]:
        return {
            "ALIANHUB_DATA_DIR": str(self.folder),
            "RATE_LIMIT_PER_MIN": str(ALLOWANCE),
            **dict.fromkeys(("SPEECH_URL", "GITHUB_API_URL"), stand_in("github").url),
            **settings_for(stand_in("google")),
            **signing_in_at(stand_in("provider")),
            "WEBHOOKS_ALLOW_PRIVATE": "on",
            **dict.fromkeys(
                ("AGENT_PERFORMANCE_READ", "APP_CONNECTIONS", "EXTERNAL_AGENT_SESSIONS"), "on"
            ),
            **self.more_settings,
        }

    @property
    def env(self) -> dict[str, str]:
        return {k: v for k, v in os.environ.items() if k != "DATABASE_URL"} | self.settings

    @cached_property
    def app(self) -> Flask:
        """The same installation within this process."""
        given: dict[str, Any] = {name.lower(): value for name, value in self.settings.items()}
        return create_app(Settings(**{"database_url": None} | given))

    @property
    def install(self) -> Install:
        return self.app.extensions["alianhub"]

    def run(self, *arguments: str) -> str:
        command = [*ALIANHUB, *arguments]
        return subprocess.check_output(command, env=self.env, cwd=ROOT, text=True).strip()

    def token(self, role: str, *grants: str) -> str:
        email = self.demo["people"][role]["email"]
        return self.run("token", "create", "--email", email, *(f"--grant={g}" for g in grants))

    def select(self, sql: str) -> list[Any]:
        return self.install.database.send(sql)

    def write(self, statement: Executable) -> None:
        with self.install.database.transaction() as db:
            db.start_writing(self.demo["workspaceId"])
            db.run(statement)

    @contextmanager
    def served(self) -> Iterator[int]:
        with serving([*ALIANHUB, "serve", "--workers", "1"], self.env) as port:
            yield port


def new_workspace(tasks: int, database_url: str | None = None) -> Workspace:
    """A copy of one that is made once. Delete build/bench to have it made again."""
    kept = Workspace(FOLDER / f"kept-{tasks}", {})
    if not (described := kept.folder / "demo.json").exists():
        shutil.rmtree(kept.folder, ignore_errors=True)
        described.write_text(_timed(kept, "demo", "--tasks", str(tasks), "--json"))
    workspace = Workspace(FOLDER / "copy", json.loads(described.read_text()))
    shutil.rmtree(workspace.folder, ignore_errors=True)
    shutil.copytree(kept.folder, workspace.folder)
    if database_url:
        workspace.more_settings["DATABASE_URL"] = database_url
        _timed(workspace, "move-to-postgres")
    os.sync()
    return workspace


def _timed(workspace: Workspace, *arguments: str) -> str:
    started = time.perf_counter()
    printed = workspace.run(*arguments)
    print(f"alianhub {' '.join(arguments)}: {time.perf_counter() - started:.1f} s", flush=True)
    return printed


@contextmanager
def serving(command: Sequence[str], env: dict[str, str] | None = None) -> Iterator[int]:
    """Runs `command --port N` on the server's core, and yields N."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with (FOLDER / f"server-{port}.log").open("w") as log:
        pinned = ["taskset", "-c", str(SERVER_CORE), *command, "--port", str(port)]
        process = subprocess.Popen(pinned, env=env, cwd=ROOT, stdout=log, stderr=log)
    try:
        while not _is_listening(port):
            if process.poll() is not None:
                raise SystemExit(Path(log.name).read_text())
            time.sleep(0.1)
        yield port
    finally:
        process.terminate()
        process.wait()


def worker_megabytes(port: int, figure: str = "VmHWM") -> float:
    """The most that the worker has had resident or, for "Pss", its share of that now."""
    log = (FOLDER / f"server-{port}.log").read_text()
    [worker] = re.findall(r"Booting worker with pid: (\d+)", log)
    told = "".join(
        Path(f"/proc/{worker}/{name}").read_text() for name in ("status", "smaps_rollup")
    )
    return int(re.findall(rf"^{figure}:\s+(\d+)", told, re.MULTILINE)[0]) / 1024


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def on_client_core() -> Iterator[None]:
    os.sched_setaffinity(0, {CLIENT_CORE})
    yield
    os.sched_setaffinity(0, {SERVER_CORE, CLIENT_CORE})

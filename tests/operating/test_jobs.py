"""The job runner's leases: jobs that hang, and jobs that take their worker with them."""

import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest

from alianhub.factory import prepare
from alianhub.jobs import runner
from alianhub.jobs.outbox import Job
from alianhub.storage.outbox import outbox
from alianhub.storage.types import now
from tests.support.server import Server, fresh_storage
from tests.support.waiting import eventually

TRIES = len(runner.RETRY_SECONDS) + 1
EVERY = timedelta(minutes=5)

# Starts a worker for each line that it reads, and prints how that worker ended.
_DOOMED_WORKERS = f"""
import datetime, os, signal, sys, time
from alianhub.factory import create_app
from alianhub.jobs import outbox, runner

app = create_app()
outbox.JOBS.clear()
every = {EVERY!r} if sys.argv[1] == "True" else None
outbox.job("kills", every)(lambda *_: os.kill(os.getpid(), signal.SIGKILL))
runner.POLL_SECONDS = 0.01
for _ in sys.stdin:
    if not os.fork():
        app.extensions["jobs"].start()
        time.sleep(30)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture
def idle(tmp_path, monkeypatch):
    """An installation that no server runs on."""
    monkeypatch.setattr(runner, "POLL_SECONDS", 0.01)
    with fresh_storage(tmp_path) as storage:
        server = Server(tmp_path, storage)
        prepare(server.app)
        yield server
        server.install.disconnect()


@contextmanager
def writing(server):
    with server.install.database.transaction() as db:
        db.start_writing("outbox")
        yield db


def items(server):
    with server.install.database.transaction() as db:
        return db.all(outbox.select())


@contextmanager
def runners(server, count=1):
    started = [runner.Runner(server.install) for _ in range(count)]
    for each in started:
        each.start()
    try:
        yield
    finally:
        for each in started:
            each.stop()


def waits_after_kills(server, kills, repeating):
    """How many seconds the one item is to wait after each. It is left due."""
    command, pipe = [sys.executable, "-c", _DOOMED_WORKERS, str(repeating)], subprocess.PIPE
    waits = []
    with subprocess.Popen(
        command, env=server.env, cwd=server.folder, stdin=pipe, stdout=pipe, text=True
    ) as workers:
        for _ in range(kills):
            print(file=workers.stdin, flush=True)
            assert int(workers.stdout.readline()) == -signal.SIGKILL
            [item] = items(server)
            waits.append((item.due_at - now()).total_seconds())
            with writing(server) as db:
                db.run(outbox.update().values(due_at=now()))
    return waits


def test_a_job_that_kills_its_worker_waits_longer_each_time_and_is_given_up(idle, monkeypatch):
    ran = []
    jobs = {name: Job(name, lambda _, given: ran.append(given), None, 1) for name in ("kills", "b")}
    monkeypatch.setattr(runner, "JOBS", jobs)
    with writing(idle) as db:
        jobs["kills"].enqueue(db, {})
    waits = waits_after_kills(idle, TRIES, repeating=False)
    assert all(wait > usual / 2 for wait, usual in zip(waits, runner.RETRY_SECONDS, strict=False))

    with writing(idle) as db:
        jobs["b"].enqueue(db, {"behind": "it"})
    with runners(idle):
        [left] = eventually(lambda: len(found := items(idle)) == 1 and found)
    assert ran == [{"behind": "it"}]
    assert (left.due_at, left.attempts, left.last_error) == (None, TRIES, runner.CUT_OFF)


def test_a_repeating_job_that_kills_its_worker_keeps_its_usual_turn(idle):
    assert max(waits_after_kills(idle, TRIES + 2, repeating=True)) <= EVERY.total_seconds()


def test_a_job_that_hangs_keeps_its_lease_and_holds_up_no_other(idle, monkeypatch):
    ran, wake = [], threading.Event()
    hangs = Job("hangs", lambda _, payload: (ran.append("hangs"), wake.wait(30)), None, 1)
    quick = Job("quick", lambda _, payload: ran.append("quick"), None, 1)
    monkeypatch.setattr(runner, "JOBS", {"hangs": hangs, "quick": quick})
    monkeypatch.setattr(runner, "LEASE", timedelta(seconds=2))
    monkeypatch.setattr(runner, "RETRY_SECONDS", (1,))
    with writing(idle) as db:
        hangs.enqueue(db, {}), quick.enqueue(db, {})
    with runners(idle, 2):
        [leased] = eventually(lambda: len(found := items(idle)) == 1 and found)
        eventually(lambda: items(idle)[0].due_at > leased.due_at)
        wake.set()
        eventually(lambda: not items(idle))
    assert sorted(ran) == ["hangs", "quick"]

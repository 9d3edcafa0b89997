"""Leases due outbox items and runs them, each job in threads of its own, in every worker."""

import logging
import random
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import timedelta

from sqlalchemy import bindparam, delete, select, update

from alianhub.jobs.outbox import JOBS
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.outbox import outbox
from alianhub.storage.query import Query, Row, one_of, upsert, with_defaults
from alianhub.storage.types import now

# Renewed while the job runs, so this is only the least that a crashed run waits for its next try.
LEASE = timedelta(seconds=30)
RETRY_SECONDS = (5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600)
POLL_SECONDS = 0.5
_MOST_THREADS = 16
CUT_OFF = "Its worker stopped before it ended."

log = logging.getLogger(__name__)

_NEXT_DUE = Query(
    select(outbox)
    .where(outbox.c.due_at <= bindparam("now"), ~one_of(outbox.c.job, "busy"))
    .where(~one_of(outbox.c.id, "running"))
    .order_by(outbox.c.due_at)
    .limit(1)
)
_RENEW = Query(
    update(outbox)
    .where(one_of(outbox.c.id, "running"), outbox.c.due_at < bindparam("until"))
    .values(due_at=bindparam("until"))
)


class Runner:
    def __init__(self, install: Install) -> None:
        self._install = install
        self._starting = threading.Lock()
        self._stopping = False
        self._stirred = threading.Event()
        self._thread: threading.Thread | None = None
        # The job of each item under way, by the item's id.
        self._running: dict[str, str] = {}
        # An item leaves `_running` just before its end is committed, and this just after.
        self._unsettled: set[Future[None]] = set()
        self._renewed_at = now()

    def start(self) -> None:
        """Start once. Call it in the worker: a thread does not survive a fork."""
        if self._thread is None:
            with self._starting:
                if self._thread is None:
                    self._thread = threading.Thread(target=self._loop, name="jobs", daemon=True)
                    self._thread.start()

    def stop(self, seconds: float = 10) -> None:
        """Let what is under way finish. Whatever does not is run again when its lease ends."""
        self._stopping = True
        self._stirred.set()
        deadline = time.monotonic() + seconds
        if self._thread is not None:
            self._thread.join(seconds)
        wait(self._unsettled.copy(), deadline - time.monotonic())

    def _loop(self) -> None:
        pool, scheduled, pause = ThreadPoolExecutor(_MOST_THREADS, "job"), False, POLL_SECONDS
        while not self._stopping:
            self._stirred.wait(pause)
            self._stirred.clear()
            try:
                self._install.scratch.store_counts()
                if not scheduled:
                    self._schedule_repeating()
                    scheduled = True
                self._renew()
                while not self._stopping and (item := self._lease()):
                    self._running[item.id] = item.job
                    self._unsettled.add(run := pool.submit(self._run, item))
                    run.add_done_callback(self._unsettled.discard)
                pause = POLL_SECONDS
            except Exception as error:
                log.error("The job runner cannot use the outbox: %s", error)
                pause = 3

    def _schedule_repeating(self) -> None:
        with self._install.database.transaction() as db:
            db.start_writing("outbox")
            for job in JOBS.values():
                if job.every:
                    item = {"id": job.name, "job": job.name, "payload": {}, "due_at": now()}
                    insert = upsert(db.dialect, outbox).values(with_defaults(outbox, item))
                    db.run(insert.on_conflict_do_nothing())

    def _renew(self) -> None:
        if now() - self._renewed_at > LEASE / 4:
            if self._running:
                with self._install.database.transaction() as db:
                    db.start_writing("outbox")
                    db.run(_RENEW, {"running": list(self._running), "until": now() + LEASE})
            self._renewed_at = now()

    def _lease(self) -> Row | None:
        running = self._running.copy()
        if len(running) >= _MOST_THREADS:
            return None
        counts = Counter(running.values())
        busy = [name for name, n in counts.items() if name not in JOBS or n >= JOBS[name].at_once]
        wanted = {"now": now(), "busy": busy, "running": running}
        with self._install.database.transaction() as db:
            if db.one(_NEXT_DUE, wanted) is None:
                return None
            db.start_writing("outbox")
            while item := db.one(_NEXT_DUE, wanted):
                if item.attempts <= len(RETRY_SECONDS) or _every(item):
                    _count_attempt(db, item)
                    return item
                log.error("Job %s is given up, as its last attempt was cut off", item.job)
                _change(db, item, due_at=None, last_error=CUT_OFF)
            return None

    def _run(self, item: Row) -> None:
        error = None
        try:
            JOBS[item.job].run(self._install, item.payload)
        except Exception as failure:
            log.exception("Job %s failed on attempt %d", item.job, item.attempts + 1)
            error = f"{type(failure).__name__}: {failure}"[:500]
        try:
            self._settle(item, error)
        except Exception as failure:
            log.error("Job %s will run again, as its end was not stored: %s", item.job, failure)
        finally:
            self._running.pop(item.id, None)
            self._stirred.set()

    def _settle(self, item: Row, error: str | None) -> None:
        with self._install.database.transaction() as db:
            db.start_writing("outbox")
            if every := _every(item):
                _change(db, item, due_at=now() + every, attempts=0, last_error=error)
            elif error is None:
                db.run(delete(outbox).where(outbox.c.id == item.id))
            else:
                pause = _pause_after(item)
                _change(db, item, due_at=now() + pause if pause else None, last_error=error)
            # Under the lock, so that no renewal overwrites the time just set.
            del self._running[item.id]


def _every(item: Row) -> timedelta | None:
    return JOBS[item.job].every if item.job in JOBS else None


def _pause_after(item: Row) -> timedelta | None:
    """Should the attempt about to be made on `item` fail. None after the last."""
    waits = RETRY_SECONDS[item.attempts :]
    return timedelta(seconds=waits[0]) if waits else None


def _count_attempt(db: Transaction, item: Row) -> None:
    """As a failure until it is settled, since a job that kills its worker reports nothing."""
    pause = min(filter(None, (_pause_after(item), _every(item))), default=LEASE)
    # Spread out, so that the jobs that died beside it do not meet it again every time.
    pause = max(pause * random.uniform(0.75, 1), LEASE)
    _change(db, item, due_at=now() + pause, attempts=item.attempts + 1)


def _change(db: Transaction, item: Row, **values: object) -> None:
    db.run(update(outbox).where(outbox.c.id == item.id).values(values))

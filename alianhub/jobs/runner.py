"""A thread in each worker that leases due outbox items and runs them."""

import logging
import threading
from datetime import timedelta

from sqlalchemy import bindparam, delete, select, update

from alianhub.jobs.outbox import JOBS
from alianhub.storage.install import Install
from alianhub.storage.outbox import outbox
from alianhub.storage.query import Query, Row, upsert, with_defaults
from alianhub.storage.types import now

LEASE = timedelta(minutes=2)
RETRY_SECONDS = (5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600)
POLL_SECONDS = 0.5

log = logging.getLogger(__name__)

_NEXT_DUE = Query(
    select(outbox).where(outbox.c.due_at <= bindparam("now")).order_by(outbox.c.due_at).limit(1)
)


class Runner:
    def __init__(self, install: Install) -> None:
        self._install = install
        self._starting = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Start once. Call it in the worker: a thread does not survive a fork."""
        if self._thread is None:
            with self._starting:
                if self._thread is None:
                    self._thread = threading.Thread(target=self._loop, name="jobs", daemon=True)
                    self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread is not None:
            self._thread.join(timeout=10)

    def run_due(self) -> None:
        while not self._stopping.is_set() and (item := self._lease()):
            self._run(item)

    def _loop(self) -> None:
        scheduled = False
        while not self._stopping.wait(POLL_SECONDS):
            try:
                if not scheduled:
                    self._schedule_repeating()
                    scheduled = True
                self._install.scratch.store_counts()
                self.run_due()
            except Exception:
                log.exception("The job runner cannot reach the outbox")
                self._stopping.wait(5)
        self._install.disconnect()

    def _schedule_repeating(self) -> None:
        with self._install.database.transaction() as db:
            db.start_writing("outbox")
            for job in JOBS.values():
                if job.every:
                    item = {"id": job.name, "job": job.name, "payload": {}, "due_at": now()}
                    insert = upsert(db.dialect, outbox).values(with_defaults(outbox, item))
                    db.run(insert.on_conflict_do_nothing())

    def _lease(self) -> Row | None:
        with self._install.database.transaction() as db:
            if db.one(_NEXT_DUE, {"now": now()}) is None:
                return None
            db.start_writing("outbox")
            if item := db.one(_NEXT_DUE, {"now": now()}):
                leased = {"due_at": now() + LEASE, "attempts": item.attempts + 1}
                db.run(update(outbox).where(outbox.c.id == item.id).values(leased))
            return item

    def _run(self, item: Row) -> None:
        error = None
        try:
            JOBS[item.job].run(self._install, item.payload)
        except Exception as failure:
            log.exception("Job %s failed on attempt %d", item.job, item.attempts + 1)
            error = f"{type(failure).__name__}: {failure}"[:500]

        this = outbox.c.id == item.id
        every = JOBS[item.job].every if item.job in JOBS else None
        with self._install.database.transaction() as db:
            db.start_writing("outbox")
            if every:
                again = {"due_at": now() + every, "attempts": 0, "last_error": error}
                db.run(update(outbox).where(this).values(again))
            elif error is None:
                db.run(delete(outbox).where(this))
            else:
                waits = RETRY_SECONDS[item.attempts :]
                due_at = now() + timedelta(seconds=waits[0]) if waits else None
                db.run(update(outbox).where(this).values(due_at=due_at, last_error=error))

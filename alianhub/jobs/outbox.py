"""Declaring jobs, and queueing them in the transaction that causes them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.outbox import outbox
from alianhub.storage.query import insert_into, with_defaults
from alianhub.storage.types import now

Payload = dict[str, Any]
Handler = Callable[[Install, Payload], None]


@dataclass(frozen=True)
class Job:
    """Runs outside any transaction, at least once: a crash after the work repeats it.

    An item is given up after its last retry, whether it raised or took its worker with it.
    """

    name: str
    run: Handler
    every: timedelta | None
    at_once: int

    def enqueue(self, db: Transaction, payload: Payload, after: timedelta = timedelta()) -> None:
        item = {"job": self.name, "payload": payload, "due_at": now() + after}
        db.run(insert_into(outbox), with_defaults(outbox, item))


JOBS: dict[str, Job] = {}


def job(name: str, every: timedelta | None = None, at_once: int = 1) -> Callable[[Handler], Job]:
    """Declare a job. With `every`, one worker runs it that often without being asked.

    Each worker runs up to `at_once` of its items at a time, and no job holds up another.
    """

    def declare(handler: Handler) -> Job:
        JOBS[name] = Job(name, handler, every, at_once)
        return JOBS[name]

    return declare

"""Rows that are written but unseen, and the one change that publishes them.

A staged task has no version. It and whatever else is staged lie in a project that is not there
yet, or are marked `UNSEEN` themselves.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import TypeVar

from sqlalchemy import update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.journal import Change, Kind, Values
from alianhub.journal.change import open_change
from alianhub.journal.writing import reveal
from alianhub.storage.imports import UNSEEN, import_batches, imported_tasks
from alianhub.storage.query import Query, insert_into, one_of, with_defaults
from alianhub.storage.tasks import tasks
from alianhub.storage.types import new_id

T = TypeVar("T")
AT_ONCE = 400
# Past this many new rows, a planner that has not counted them may choose badly.
_ENOUGH_TO_MISLEAD = 2000

_HIDE = Query(update(tasks).where(one_of(tasks.c.id, "ids")).values(trashed_at=UNSEEN))


def in_batches(values: Iterable[T], size: int = AT_ONCE) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


class Stage:
    """Within the caller's transaction and open change, as a tool needs it."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.rows_staged = 0
        self._unseen: list[tuple[Kind, str, datetime | None]] = []

    @contextmanager
    def step(self) -> Iterator[None]:
        """Everything is staged within one of these."""
        yield

    def show_life(self) -> None:
        """For long work between steps, which the sweep would take for a death."""
        with self.step():
            pass

    @contextmanager
    def publishing(self) -> Iterator[Actor]:
        open_change().fires_rules = False
        for kind, row_id, trashed_at in self._unseen:
            reveal(kind, row_id)
            if trashed_at:
                journal.update(kind, row_id, trashed_at=trashed_at)
        yield self.actor

    def load(self, kind: Kind, rows: list[Values]) -> None:
        """Rows that are out of sight because what they belong to is."""
        journal.load(kind, rows)

    def add_unseen(self, kind: Kind, rows: list[Values]) -> None:
        """Rows that publishing will bring into sight, or into the trash, each with an entry."""
        self.load(kind, [row | {"trashed_at": UNSEEN} for row in rows])
        self._unseen += ((kind, row["id"], row.get("trashed_at")) for row in rows)

    def mark_imported(self, rows: list[Values]) -> None:
        self.actor.db.run_many(insert_into(imported_tasks), rows)
        self.rows_staged += len(rows)

    def hide(self, task_ids: list[str]) -> None:
        self.actor.db.run(_HIDE, {"ids": task_ids})


class SteppedStage(Stage):
    """Each step is a short transaction of its own, and leaves a note for the sweep."""

    def __init__(
        self,
        actor: Actor,
        run_id: str,
        take_turn: Callable[[int], Actor],
        published: Callable[[Change], None],
    ) -> None:
        """`take_turn` is told the progress, and raises if the run has been ended."""
        super().__init__(actor)
        self._run_id, self._take_turn, self._published = run_id, take_turn, published

    @contextmanager
    def step(self) -> Iterator[None]:
        with self.actor.db, Change(self._take_turn(self.rows_staged), "import"):
            yield
        # A file lock is not fair: without a pause, this process could take it straight back.
        time.sleep(0.002)

    @contextmanager
    def publishing(self) -> Iterator[Actor]:
        if self.rows_staged > _ENOUGH_TO_MISLEAD:
            with self.actor.db as db:
                db.start_writing("statistics")
                db.update_statistics()
        with self.actor.db:
            self.actor = self._take_turn(self.rows_staged)
            with journal.recording(self.actor, "import") as change, super().publishing() as actor:
                yield actor
            self._published(change)

    def load(self, kind: Kind, rows: list[Values]) -> None:
        if rows := [{"id": row.get("id") or new_id(), **row} for row in rows]:
            super().load(kind, rows)
            note = {"run_id": self._run_id, "kind": kind.name, "row_ids": [r["id"] for r in rows]}
            self.actor.db.run(insert_into(import_batches), with_defaults(import_batches, note))

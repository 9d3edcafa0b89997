"""The history that a task brought along. It is only words: no audit line, and nothing to undo."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import BigInteger, bindparam, select

from alianhub.access.actor import Actor, credit
from alianhub.access.things import LIST, PROJECT, TASK, Ref, labels
from alianhub.journal import Kind
from alianhub.journal.audit import AuditLine
from alianhub.journal.describe import Description, Item, Line
from alianhub.storage.imports import imported_history as history
from alianhub.storage.query import Query, Row

# Taken from a change's number to give its place among the journal's, which count from 1.
BEFORE_THE_JOURNAL = 2**30

HISTORY_ROW = Kind(
    history,
    "imported change",
    subject=TASK,
    subject_column="task_id",
    permission=None,
    fields={},
    undoable=False,
)


def _page(*, agents_only: bool) -> Query:
    newest = history.alias("newest")
    numbers = select(newest.c.change).where(
        newest.c.task_id == bindparam("task_id"),
        newest.c.change < bindparam("before", type_=BigInteger),
        *([newest.c.agent_name.is_not(None), ~newest.c.automated] if agents_only else []),
    )
    numbers = numbers.distinct().order_by(newest.c.change.desc()).limit(bindparam("limit"))
    rows = select(history).where(
        history.c.task_id == bindparam("task_id"), history.c.change.in_(numbers)
    )
    return Query(rows.order_by(history.c.change.desc(), history.c.id))


_PAGES = {narrowed: _page(agents_only=narrowed) for narrowed in (False, True)}


class _Change(NamedTuple):
    """What a task's history reads of a row of `changes`."""

    id: str
    seq: int
    at: datetime
    user_id: str
    person: str
    agent_name: str | None
    # Only whether there was one.
    connection_id: bool


def imported_lines(
    actor: Actor, task_id: str, before: int, limit: int, *, agents_only: bool
) -> list[AuditLine]:
    """Newest first, for a task that the actor has opened."""
    wanted = {"task_id": task_id, "before": before + BEFORE_THE_JOURNAL, "limit": limit}
    rows = actor.all(_PAGES[agents_only], **wanted)
    shown = {row.id for row in open_to(actor, rows)}
    return [_line(list(own), shown) for _, own in groupby(rows, lambda row: row.change)]


def _line(rows: list[Row], shown: set[str]) -> AuditLine:
    first, seen = rows[0], [row for row in rows if row.id in shown]
    by = (first.made_by, first.person, first.agent_name, not first.automated)
    return AuditLine(
        change=_Change(first.id, first.change - BEFORE_THE_JOURNAL, first.at, *by),
        who=credit(first.person, first.agent_name),
        subject_name="",
        subject_path=None,
        description=Description([item_of(row) for row in seen if not row.reason]),
        reason=next((row.reason for row in seen if row.reason), None),
        notes=[],
        undo_until=None,
        imported=True,
    )


def item_of(row: Row) -> Item:
    lines = [Line(**line) for line in row.lines]
    return Item(
        row.verb, row.noun, TASK(row.task_id), "", None, row.is_subject, row.compares, lines.copy
    )


def about(row: Row) -> set[Ref]:
    return {*map(PROJECT, row.about_project_ids), *map(LIST, row.about_list_ids)}


def open_to(actor: Actor, rows: Sequence[Row]) -> list[Row]:
    opened = labels(actor, (ref for row in rows for ref in about(row))).keys()
    return [row for row in rows if row.private_to in (None, actor.user_id) and about(row) <= opened]

"""The three writes, each recorded under the open change."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import sqlalchemy
from sqlalchemy import bindparam, select

from alianhub.journal.change import Change, open_change
from alianhub.journal.entry import Entry
from alianhub.journal.kinds import Kind, Values
from alianhub.storage.database import Transaction
from alianhub.storage.inserting import Inserts
from alianhub.storage.lookups import with_id
from alianhub.storage.query import Query, insert_into, parameters, with_defaults
from alianhub.storage.types import fold


def insert(kind: Kind, /, **values: Any) -> str:
    """Add a row, and return its id."""
    change = open_change()
    row = with_defaults(kind.table, _with_folded(kind, values))
    change.actor.db.run(insert_into(kind.table), row)
    _derive(change.actor.db, kind, [row], row)
    _record_making(change, kind, row)
    return str(row["id"])


def update(kind: Kind, row_id: str, /, **values: Any) -> list[str]:
    """Set columns of a row, and return the names of those that changed."""
    change = open_change()
    db = change.actor.db
    row = _existing(db, kind, row_id)
    new = {name: value for name, value in values.items() if row[name] != value}
    if not new:
        return []
    old = {name: row[name] for name in new}
    written = _with_folded(kind, new)
    db.run(_update(kind, tuple(sorted(written))), {**written, "row_id": row_id})
    _derive(db, kind, [row | written], new)
    if kind.is_subject:
        change.located.clear()
    label = {kind.labelled_by[0]: row[kind.labelled_by[0]]} if kind.labelled_by else {}
    _record(change, kind, row, label | old, label | new)
    return list(new)


def delete(kind: Kind, row_id: str, /) -> None:
    """Remove a row that has no place in the trash, such as a link or a membership."""
    change = open_change()
    row = _existing(change.actor.db, kind, row_id)
    _record(change, kind, row, _recorded(kind, row), None)
    change.actor.db.run(_delete(kind), {"row_id": row_id})


def load(kind: Kind, rows: Iterable[Values]) -> None:
    """Add many rows that have no history, as sample data has none. They cannot be undone."""
    db = open_change().actor.db
    whole = [with_defaults(kind.table, _with_folded(kind, row)) for row in rows]
    _inserts(kind).run(db, whole)
    _derive(db, kind, whole, kind.table.c.keys())


def reveal(kind: Kind, row_id: str, /) -> None:
    """Take a row that was loaded into the trash out of it, and record it as made now."""
    change = open_change()
    change.actor.db.run(_update(kind, ("trashed_at",)), {"trashed_at": None, "row_id": row_id})
    _record_making(change, kind, _existing(change.actor.db, kind, row_id))


def current_row(db: Transaction, kind: Kind, row_id: str) -> Values | None:
    row = db.one(_select(kind), {"row_id": row_id})
    return row._asdict() if row else None


def current_rows(db: Transaction, entries: Iterable[Entry]) -> dict[str, Values]:
    """The rows that the entries wrote, by id: one query for each kind."""
    ids = defaultdict(set)
    for entry in entries:
        ids[entry.kind].add(entry.row_id)
    return {
        row.id: row._asdict()
        for kind, wanted in ids.items()
        for row in db.all(_select_many(kind), {"ids": wanted})
    }


def _existing(db: Transaction, kind: Kind, row_id: str) -> Values:
    row = current_row(db, kind, row_id)
    if row is None:
        raise LookupError(f"No row {row_id} in {kind.name}")
    return row


def _record_making(change: Change, kind: Kind, row: Values) -> None:
    if kind.is_subject:
        subject = kind.subject(row["id"])
        if container := change.locate(subject).container:
            change.made_in[subject] = change.made_in.get(container, container)
    _record(change, kind, row, None, _recorded(kind, row))


def _record(
    change: Change, kind: Kind, row: Values, old: Values | None, new: Values | None
) -> None:
    subject = kind.subject(row[kind.subject_column])
    whereabouts = change.locate(subject)
    change.entries.append(
        Entry(
            kind=kind,
            row_id=row["id"],
            old=old,
            new=new,
            subject=subject,
            anchor=change.made_in.get(subject, subject),
            project_id=whereabouts.project_id,
            private_to=whereabouts.private_to,
            change_id=change.id,
            position=len(change.entries),
        )
    )


def _recorded(kind: Kind, row: Values) -> Values:
    skip = kind.unrecorded
    return {name: value for name, value in row.items() if value is not None and name not in skip}


def _with_folded(kind: Kind, values: Values) -> Values:
    copies = {
        copy: fold(values[name]) for name, copy in kind.folded_copies.items() if name in values
    }
    return values | copies


def _derive(db: Transaction, kind: Kind, rows: Sequence[Values], written: Collection[str]) -> None:
    for columns, derive in kind.derivations:
        if not columns.isdisjoint(written):
            derive(db, rows)


@cache
def _inserts(kind: Kind) -> Inserts:
    return Inserts(list(kind.table.c), sqlalchemy.insert(kind.table).values)


@cache
def _select(kind: Kind) -> Query:
    return Query(select(kind.table).where(kind.table.c.id == bindparam("row_id")))


@cache
def _select_many(kind: Kind) -> Query:
    return Query(select(kind.table).where(with_id(kind.table.c.id, "ids")))


@cache
def _update(kind: Kind, columns: tuple[str, ...]) -> Query:
    table = kind.table
    this = table.c.id == bindparam("row_id")
    return Query(sqlalchemy.update(table).where(this).values(parameters(table, columns)))


@cache
def _delete(kind: Kind) -> Query:
    return Query(sqlalchemy.delete(kind.table).where(kind.table.c.id == bindparam("row_id")))

"""Many new rows in few statements.

Each statement pays for triggers: SQLite copies every page that it touches and flushes the
full-text index, and PostgreSQL updates the tallies.
"""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ClauseElement, Column, bindparam

from alianhub.storage.database import Transaction
from alianhub.storage.query import Params, Query

_AT_ONCE = 16


class Inserts:
    def __init__(
        self, columns: Sequence[Column[Any]], build: Callable[[list[dict[str, Any]]], ClauseElement]
    ) -> None:
        """`build` makes the statement from the parameters of its rows."""
        self._names = [{f"{c.name}_{n}": c.name for c in columns} for n in range(_AT_ONCE)]
        kinds = {column.name: column.type for column in columns}

        def of(names: list[dict[str, str]]) -> ClauseElement:
            return build([{c: bindparam(p, type_=kinds[c]) for p, c in n.items()} for n in names])

        self._one = Query(lambda: of([{name: name for name in kinds}]))
        self._several = Query(lambda: of(self._names))

    def run(self, db: Transaction, rows: Sequence[Params]) -> None:
        whole = len(rows) - len(rows) % _AT_ONCE
        if whole:
            groups = (rows[at : at + _AT_ONCE] for at in range(0, whole, _AT_ONCE))
            db.run_many(self._several, map(self._flat, groups))
        db.run_many(self._one, rows[whole:])

    def _flat(self, rows: Sequence[Params]) -> Params:
        return {
            parameter: row[column]
            for names, row in zip(self._names, rows, strict=True)
            for parameter, column in names.items()
        }

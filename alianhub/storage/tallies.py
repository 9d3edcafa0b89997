"""Running totals of live tasks for each list and status, so that a total never reads the tasks.

Triggers keep them, whatever writes a task. They are derived data: they have no model, and are
worked out again whenever a trigger is missing, as it is after SQLite alters the table.
"""

from functools import cache
from typing import Any, TypeVar

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnClause,
    Date,
    MetaData,
    Select,
    Subquery,
    Table,
    Text,
    case,
    cast,
    func,
    literal_column,
    null,
    select,
    text,
    true,
)
from sqlalchemy.sql import functions, visitors
from sqlalchemy.types import TypeEngine

from alianhub.storage.database import Transaction
from alianhub.storage.imports import TASK_PUBLISHED
from alianhub.storage.tasks import tasks
from alianhub.storage.types import Json, SortKey

Totals = TypeVar("Totals", bound=Select[*tuple[Any, ...]])

_PLACE = ("project_id", "list_id", "status_id", "workspace_id")
_FLAGS = ("closed", "nested")
_SUMS = ("tasks", "story_points", "estimate_minutes")
_COLUMNS = ("parent_id", "closed_at", "archived_at", "trashed_at", *_SUMS[1:])
# A key cannot be null. No task is due on this day.
_NO_DAY = "'0001-01-01'"


def _tallies(name: str, **finer: TypeEngine[Any]) -> Table:
    return Table(
        name,
        MetaData(),
        *(Column(name, SortKey, primary_key=True) for name in _PLACE),
        *(Column(name, BigInteger, primary_key=True, autoincrement=False) for name in _FLAGS),
        *(Column(name, kind, primary_key=True) for name, kind in finer.items()),
        *(Column(name, BigInteger, nullable=False) for name in _SUMS),
        sqlite_with_rowid=False,
        info={"alike": (*_PLACE, *finer)},
    )


tallies = _tallies("task_tallies")
# These have nearly a row for each task of a small project, so only one project's are ever read.
tallies_by_people = _tallies(
    "task_tallies_by_people", priority=Text(), task_type=Text(), assignee_ids=Json()
)
_tallies_by_day = _tallies("task_tallies_by_day", due_date=Date())
_TABLES = (tallies, tallies_by_people, _tallies_by_day)


def _signed(table: Table, sign: int, row: str, source: str = "") -> str:
    """What each task adds or takes away."""
    alike = (
        f"coalesce({row}.{name}, {_NO_DAY}) AS {name}"
        if name == "due_date"
        else f"{row}.{name} AS {name}"
        for name in table.info["alike"]
    )
    return (
        f"SELECT {', '.join(alike)}, CAST({row}.closed_at IS NOT NULL AS INTEGER) AS closed,"
        f" CAST({row}.parent_id IS NOT NULL AS INTEGER) AS nested, {sign} AS n,"
        f" {sign} * coalesce({row}.story_points, 0) AS points,"
        f" {sign} * coalesce({row}.estimate_minutes, 0) AS minutes {source}"
        f" WHERE {row}.archived_at IS NULL AND {row}.trashed_at IS NULL"
    )


def _add(table: Table, *parts: str) -> str:
    key = ", ".join(column.name for column in table.primary_key)
    more = ", ".join(f"{name} = {table.name}.{name} + excluded.{name}" for name in _SUMS)
    return (
        f"INSERT INTO {table.name} SELECT {key}, sum(n), sum(points), sum(minutes)"
        f" FROM ({' UNION ALL '.join(parts)}) AS moved GROUP BY {key}"
        " HAVING sum(n) != 0 OR sum(points) != 0 OR sum(minutes) != 0"
        f" ON CONFLICT ({key}) DO UPDATE SET {more};"
    )


_EVENTS = {"insert": {"new": 1}, "update": {"old": -1, "new": 1}, "delete": {"old": -1}}


def _triggers(table: Table, dialect: str) -> list[str]:
    made = []
    for event, rows in _EVENTS.items():
        name = f"tally_{event}{table.name.removeprefix(tallies.name)}"
        if dialect == "sqlite":
            watched = ", ".join([*table.info["alike"], *_COLUMNS])
            when = f"update OF {watched}" if event == "update" else event
            body = _add(table, *(_signed(table, sign, row) for row, sign in rows.items()))
            made += [
                f"DROP TRIGGER IF EXISTS {name}",
                f"CREATE TRIGGER {name} AFTER {when} ON tasks BEGIN {body} END",
            ]
        else:
            # Once for a statement: an import would otherwise rewrite one row 50,000 times.
            moved = (_signed(table, sign, "t", f"FROM {row}_rows t") for row, sign in rows.items())
            body = _add(table, *moved)
            seen = " ".join(f"{row} TABLE AS {row}_rows" for row in rows)
            made += [
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
                f" AS $$ BEGIN {body} RETURN NULL; END $$",
                f"CREATE OR REPLACE TRIGGER {name} AFTER {event} ON tasks REFERENCING {seen}"
                f" FOR EACH STATEMENT EXECUTE FUNCTION {name}()",
            ]
    return made


_IN_PLACE = {
    "sqlite": "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'tally_*'",
    "postgresql": "SELECT count(*) FROM pg_trigger"
    " WHERE tgrelid = 'tasks'::regclass AND tgname ~ '^tally_'",
}


def create_tallies(db: Transaction) -> None:
    db.start_writing("migrations")
    if db.value(text(_IN_PLACE[db.dialect.name])) == len(_EVENTS) * len(_TABLES):
        return
    run = db.connection.exec_driver_sql
    for table in _TABLES:
        table.drop(db.connection, checkfirst=True)
        table.create(db.connection)
        for trigger in _triggers(table, db.dialect.name):
            run(trigger)
        run(_add(table, _signed(table, 1, "t", "FROM tasks t")))
    for name in ("list_id", "status_id"):
        run(f"CREATE INDEX ix_task_tallies_{name} ON task_tallies ({name})")
    db.update_statistics()


@cache
def _as_tasks(table: Table) -> Subquery:
    """Each row stands for all its tasks, under the names of those columns that they share."""
    one, alike = literal_column("1", BigInteger), [table.c[name] for name in table.info["alike"]]
    return (
        select(
            *(
                func.nullif(each, literal_column(_NO_DAY), type_=Date).label(each.name)
                if each.name == "due_date"
                else each
                for each in alike
            ),
            *table.c[_SUMS],
            case((table.c.closed == one, one)).label("closed_at"),
            case((table.c.nested == one, one)).label("parent_id"),
            *(null().label(name) for name in ("archived_at", "trashed_at")),
        )
        .where(table.c.tasks > literal_column("0"))
        .subquery("tallied")
    )


def from_finer_tallies(totals: Totals) -> Totals:
    """For one project's tasks: as `from_tallies`, with their assignees and kind, or due date."""
    found = from_tallies(totals, tallies_by_people)
    return from_tallies(totals, _tallies_by_day) if found is totals else found


def from_tallies(totals: Totals, table: Table = tallies) -> Totals:
    """The same `count()` and sums of tasks that are not archived, read from the tallies.

    A statement that needs any other column of a task is returned as it is.
    """
    tallied = _as_tasks(table)

    def replace(element: Any, **_options: Any) -> Any:
        if element is TASK_PUBLISHED:
            return true()  # One that is not is in the trash.
        if element is tasks:
            return tallied
        if isinstance(element, ColumnClause) and element.table is tasks:
            return tallied.c[element.name]
        if isinstance(element, functions.count):
            return cast(func.coalesce(func.sum(tallied.c.tasks), literal_column("0")), BigInteger)
        return None

    try:
        return visitors.replacement_traverse(totals, {}, replace)  # type: ignore[return-value]
    except KeyError:
        return totals

"""One kind of record: its table, the records and people that it names, and who may take it out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Select, Table, and_, bindparam, literal_column, or_, select

from alianhub.access import visibility as sql
from alianhub.access.permissions import Scope
from alianhub.journal import Kind
from alianhub.storage.imports import UNSEEN
from alianhub.storage.query import Query, one_of
from alianhub.storage.types import SortKey
from alianhub.work.exports.records.base import Record

IDS_AT_ONCE = 50_000

# The part that each column names, wherever it stands. "" is the record's own part.
_NAMES = {
    **dict.fromkeys(("project_id", "project_ids", "about_project_ids"), "project"),
    **dict.fromkeys(("parent_id", "reply_to", "thread_id", "input_ids"), ""),
    **dict.fromkeys(("status_id", "status_ids"), "status"),
    **dict.fromkeys(("tag_id", "tag_ids"), "tag"),
    **dict.fromkeys(("task_id", "other_id"), "task"),
    **dict.fromkeys(("field_id", "field_ids", "group_field_id", "sort_field_id"), "field"),
    "filter_field_id": "field",
    **{f"{name}_id": name for name in ("list", "folder", "dashboard", "goal", "target")},
    **{f"{name}_id": name for name in ("space", "channel", "event")},
    "page_id": "doc",
    "room_id": "channel",
    "about_list_ids": "list",
}
_PEOPLE = {
    *("user_id", "owner_id", "author_id", "created_by", "saved_by", "added_by", "checked_by"),
    *("lead_id", "assignee_id", "assignee_ids", "assigned_by", "watcher_ids"),
    *("made_by", "private_to", "reviewer_id"),
}


def kept(table: Table) -> sql.Predicate:
    """Out of the trash or, for an export that takes the trash too, at least not staged."""
    trashed = and_(sql.flag("with_trash"), table.c.trashed_at > UNSEEN)
    return or_(table.c.trashed_at.is_(None), trashed)


@dataclass(eq=False)
class Part:
    name: str
    record: type[Record]
    kind: Kind
    # The column that names what it belongs to. Only that thing's readers get this far.
    under: str | None
    # Further limits on who takes a row out, and the tables that those read.
    limit: tuple[sql.Predicate, ...] = ()
    source: Any = None
    scope: Scope = Scope.PROJECTS_READ
    # Columns that the table lacks, or that take the place of its own.
    extra: tuple[Any, ...] = ()
    # Its project, if that is not in a column of its own.
    home: Any = None
    at_once: int = 500

    @cached_property
    def names(self) -> dict[str, str]:
        """For each of its columns that names other records, their part."""
        return {c: _NAMES[c] or self.name for c in self.record.model_fields if c in _NAMES}

    @cached_property
    def people(self) -> list[str]:
        return [column for column in self.record.model_fields if column in _PEOPLE]

    @cached_property
    def rows(self) -> Select[Any]:
        """A record that has `trashed_at` says in `limit` which of the trash it takes."""
        table = self.kind.table
        only_live = "trashed_at" in table.c and "trashed_at" not in self.record.model_fields
        live = [table.c.trashed_at.is_(None)] if only_live else []
        columns = {column.name: column for column in (*table.c, *self.extra)}
        rows = select(*columns.values()).select_from(table if self.source is None else self.source)
        return rows.where(*live, *self.limit)

    @cached_property
    def by_ids(self) -> Query:
        table = self.kind.table
        return Query(self.rows.where(one_of(table.c.id, "ids")).order_by(table.c.id))

    @cached_property
    def homes(self) -> Query:
        """Of those among some ids that the viewer may take out: the id, and any project."""
        columns = self.kind.table.c
        home = columns.get("project_id", literal_column("NULL")) if self.home is None else self.home
        chosen = self.rows.with_only_columns(columns.id, home.label("home"))
        return Query(chosen.where(one_of(columns.id, "ids")))

    @cached_property
    def ids_under(self) -> Query:
        columns = self.kind.table.c
        # As an expression, so that no planner walks the whole table for the sake of the order.
        place = columns.id.concat(literal_column("''"))
        ids = self.rows.with_only_columns(columns.id).order_by(place).limit(IDS_AT_ONCE)
        ids = ids.where(place > bindparam("after", type_=SortKey))
        return Query(ids.where(one_of(columns[self.under], "ids")) if self.under else ids)

    def needs(self, column: str) -> bool:
        return self.record.model_fields[column].is_required()

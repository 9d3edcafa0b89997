"""Indexes for walking through tasks in an order, and for finding the few that have some value.

Each serves only a query that says `BY_AGE` or `BY_VALUE`, which are true of every task. SQLite
would otherwise start from one where it should look a task up by its id.
"""

from typing import Literal

from sqlalchemy import Index, Table, literal_column, text

from alianhub.storage.projects import statuses, tags
from alianhub.storage.tasks import tasks

Within = Literal["project", "workspace"]

BY_AGE = tasks.c.number != literal_column("0")
BY_VALUE = tasks.c.number != literal_column("-1")
# The same, for finding the statuses or the tags of one name in every project.
BY_NAME = {table: table.c.id != literal_column("''") for table in (statuses, tags)}
# SQLite's own name for the index of the primary key.
BY_ID = "sqlite_autoindex_tasks_1"


def index_name(within: str, by: str = "") -> str:
    return f"ix_tasks_of_{within}{by and f'_by_{by}'}"


def _index(name: str, *columns: str, where: str, table: Table = tasks) -> None:
    Index(name, *table.c[columns], sqlite_where=text(where), postgresql_where=text(where))


def _by_value(within: str, by: str, *columns: str, only: str = "") -> None:
    where = f"number != -1{only and f' AND {only}'}"
    _index(index_name(within, by), f"{within}_id", *(columns or (by, "id")), where=where)


for _within in ("workspace", "project", "list", "status"):
    _index(index_name(_within), f"{_within}_id", "id", where="number != 0")
for _within in ("workspace", "project"):
    for _column in ("due_date", "priority", "story_points", "estimate_minutes"):
        _by_value(_within, _column)
_by_value("project", "folded")
_by_value("project", "assignee_ids")
_by_value("project", "start_date", "start_date", "id", "due_date", only="start_date IS NOT NULL")
_by_value("project", "due_alone", "due_date", "id", only="start_date IS NULL")
_by_value("workspace", "open", "project_id", "id", only="closed_at IS NULL")
_by_value("workspace", "archived", "project_id", "id", only="archived_at IS NOT NULL")
for _table in BY_NAME:
    _index(f"ix_{_table.name}_by_name", "folded", "project_id", where="id != ''", table=_table)

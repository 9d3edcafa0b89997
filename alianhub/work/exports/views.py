"""The tasks of a view as CSV, under headers that an import knows."""

from collections.abc import Iterator, Sequence
from typing import IO

from sqlalchemy import select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.things import TAG, labels
from alianhub.errors import Invalid
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.tasks import tasks
from alianhub.work.fields.columns import FieldColumn
from alianhub.work.fields.finding import fields_of
from alianhub.work.fields.types import NUMERIC
from alianhub.work.fields.values import Filled, cells_of
from alianhub.work.imports.stage import in_batches
from alianhub.work.overview.by_field import field_order
from alianhub.work.overview.shown import Shown
from alianhub.work.people import names_of
from alianhub.work.projects import find_project
from alianhub.work.spreadsheets import csv_file
from alianhub.work.statuses import TYPE_NAMES
from alianhub.work.tasks.finding import TASK_ROWS
from alianhub.work.tasks.inputs import spell_checklist
from alianhub.work.tasks.orders import ORDERS, built_in_order

_HEADERS = (
    *("Key", "Title", "Status", "Status type", "Priority", "Type", "Assignees", "Start date"),
    *("Due date", "Estimate (minutes)", "Story points", "Tags", "Parent", "Project", "List"),
    *("Created", "Completed", "Archived", "Checklist", "Description"),
)
_WHOLE = Query(
    TASK_ROWS.add_columns(*tasks.c["created_at", "closed_at", "checklist", "description"]).where(
        one_of(tasks.c.id, "ids")
    )
)
_KEYS = Query(
    select(tasks.c.id, sql.TASK_KEY.label("key"))
    .select_from(sql.TASKS)
    .where(one_of(tasks.c.id, "ids"), sql.TASK_VISIBLE)
)


def view_file(actor: Actor, shown: Shown) -> IO[bytes]:
    """Every task that passes the view's filters, in its order, with all of the project's fields."""
    project_id = find_project(actor, shown.project_id).id if shown.project_id else None
    fields = fields_of(actor, project_id)
    if by := next((field for field in fields if field.id == shown.sort_by), None):
        order = field_order(FieldColumn.of(actor, by), descending=shown.descending)
    elif shown.sort_by in ORDERS:
        order = built_in_order(shown.sort_by, descending=shown.descending)
    else:
        raise Invalid("The tasks cannot be sorted by that.", f"Use one of: {', '.join(ORDERS)}.")
    selection = shown.select(actor)
    in_order = selection.shape.columns(tasks.c.id).order_by(*order.by(order.value, tasks.c.id))
    ids = [row.id for row in selection.all(Query(in_order))]
    return csv_file(_lines(actor, ids, fields))


def _lines(actor: Actor, ids: list[str], fields: Sequence[Row]) -> Iterator[Sequence[object]]:
    yield (*_HEADERS, *(field.name for field in fields))
    for batch in in_batches(ids):
        found = {row.id: row for row in actor.all(_WHOLE, ids=batch)}
        rows = [found[task_id] for task_id in batch]
        names = names_of(actor, (each for row in rows for each in row.assignee_ids))
        tags = labels(actor, (TAG(each) for row in rows for each in row.tag_ids))
        keys = dict(actor.all(_KEYS, ids={row.parent_id for row in rows if row.parent_id}))
        cells = cells_of(actor, rows, fields)
        for row in rows:
            moments = (row.created_at, row.closed_at, row.archived_at)
            yield (
                *(row.key, row.title, row.status, TYPE_NAMES[row.status_type]),
                *(row.priority.capitalize(), row.task_type),
                _joined([names[each] for each in row.assignee_ids]),
                *(row.start_date, row.due_date, row.estimate_minutes, row.story_points),
                _joined([tags[TAG(each)] for each in row.tag_ids if TAG(each) in tags]),
                *(keys.get(row.parent_id), row.project_name, row.list_name),
                *(moment and actor.local(moment) for moment in moments),
                *(spell_checklist(row.checklist), row.description),
                *(_cell(cells[row.id].get(field.id)) for field in fields),
            )


def _joined(names: list[str]) -> str:
    """One name that holds a comma ends with a semicolon, so that it is read back as one."""
    return "; ".join(names) + (";" if len(names) == 1 and "," in names[0] else "")


def _cell(filled: Filled | None) -> object:
    if filled is None:
        return None
    as_stored = filled.field.type in (*NUMERIC, "date", "checkbox")
    return filled.value if as_stored else filled.words

"""Looking fields up. Every row has the columns of `custom_fields`."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, and_, bindparam, select, union_all

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.fields import FIELD, FIELD_VISIBLE
from alianhub.access.naming import Finder
from alianhub.storage.fields import custom_fields, field_projects
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.types import fold

IN_WORKSPACE = custom_fields.c.workspace_id == sql.VIEWER_WORKSPACE
SWITCHED_ON = custom_fields.c.trashed_at.is_(None)

_own = custom_fields.alias("own")
_ids = select(_own.c.id).where(_own.c.workspace_id == sql.VIEWER_WORKSPACE)
# Three look-ups, so that each has an index.
_OF_PROJECT = select(custom_fields).where(
    custom_fields.c.id.in_(
        union_all(
            _ids.where(_own.c.project_id == bindparam("project_id")),
            _ids.where(_own.c.project_id.is_(None)),
            select(field_projects.c.field_id).where(
                field_projects.c.project_id == bindparam("project_id")
            ),
        )
    )
)
_BY_NAME = Query(_OF_PROJECT.order_by(custom_fields.c.folded, custom_fields.c.id))
_BY_ID = Query(select(custom_fields).where(one_of(custom_fields.c.id, "ids")))
_PUT_ON = Query(select(field_projects).where(field_projects.c.field_id == bindparam("id")))


def _finder(rows: Select[Any]) -> Finder:
    return Finder(
        FIELD,
        "field",
        rows,
        by_name=and_(custom_fields.c.folded == bindparam("name"), SWITCHED_ON),
        describe=lambda field: f"{field.name} ({field.type})",
        advice="Use the id or name of a field of a project that you can open.",
    )


_IN_PROJECT = _finder(_OF_PROJECT.where(SWITCHED_ON))
_ANYWHERE = _finder(select(custom_fields).where(FIELD_VISIBLE))


def fields_of(actor: Actor, project_id: str | None, *, with_off: bool = False) -> list[Row]:
    """By name, for a project that the actor has opened. With None, the company-wide ones."""
    rows = actor.all(_BY_NAME, project_id=project_id)
    return [field for field in rows if with_off or not field.trashed_at]


def find_field(actor: Actor, project_id: str, text: str) -> Row:
    """One of the project's that is switched on."""
    return _IN_PROJECT.choose(actor, project_id, text, fields_of)


def open_field(actor: Actor, text: str) -> Row:
    """From any project that the actor can open. Its id finds it even while it is switched off."""
    return _ANYWHERE.find(actor, text)


def named_among(rows: Iterable[Row], text: str) -> Row | None:
    """By id, or by name in any case."""
    wanted = fold(text.strip())
    return next((row for row in rows if wanted in (row.id, row.folded)), None)


def fields_by_id(actor: Actor, ids: Iterable[str]) -> dict[str, Row]:
    """For ids taken from things that the actor can open."""
    wanted = set(ids)
    return {field.id: field for field in actor.all(_BY_ID, ids=wanted)} if wanted else {}


def with_inputs(actor: Actor, field: Row) -> dict[str, Row]:
    """The field, all that it reads, all that those read, and so on."""
    reached = {field.id: field}
    while unread := {i for each in reached.values() for i in each.input_ids} - reached.keys():
        reached |= fields_by_id(actor, unread)
    return reached


def placings_of(actor: Actor, field_id: str) -> list[Row]:
    return actor.all(_PUT_ON, id=field_id)


def projects_with(actor: Actor, field: Row) -> frozenset[str] | None:
    """None: every project."""
    if field.project_id is None:
        return None
    return frozenset([field.project_id, *(row.project_id for row in placings_of(actor, field.id))])


def is_for(field: Row, task_type: str) -> bool:
    return not field.task_types or task_type in field.task_types

"""The projects within an actor's reach, read without passing over those that are not."""

from typing import Any

from sqlalchemy import Select, Table, bindparam, false, select, true

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.connections import connection_projects
from alianhub.storage.projects import project_members, projects
from alianhub.storage.query import Query, starting_from

FEW_PROJECTS = 30

_REACHED = select(projects).where(sql.PROJECT_REACHED)


def _through(table: Table, own: sql.Predicate) -> Select[Any]:
    source = table.join(projects, projects.c.id == table.c.project_id)
    return starting_from(_REACHED.select_from(source).where(own), table)


# Each has an index to start from. They include what is in the trash.
WAYS = {
    "every": _REACHED,
    "public": _REACHED.where(projects.c.private == false()),
    "joined": _through(project_members, project_members.c.user_id == sql.VIEWER).where(
        projects.c.private == true()
    ),
    "kept to": _through(
        connection_projects, connection_projects.c.connection_id == bindparam("viewer_limited_by")
    ),
}
_FIRST_FEW = {
    way: Query(rows.with_only_columns(projects.c.id).limit(FEW_PROJECTS + 1))
    for way, rows in WAYS.items()
}


def ways_of(actor: Actor) -> list[str]:
    """Those of `WAYS` that between them give each of the actor's projects once."""
    if actor.connection and actor.connection.limited:
        return ["kept to"]
    return ["every"] if actor.is_admin else ["public", "joined"]


def few_projects(actor: Actor) -> list[str] | None:
    """Their ids, for someone who is let into only a few. Otherwise None."""
    if (ways := ways_of(actor)) == ["every"]:
        return None
    ids = [row.id for way in ways for row in actor.all(_FIRST_FEW[way])]
    return ids if len(ids) <= FEW_PROJECTS else None

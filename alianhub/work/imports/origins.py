"""What an export's things were called where they came from, so that none comes in twice."""

from collections.abc import Iterable

from sqlalchemy import bindparam, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.journal import Values
from alianhub.storage.imports import imported_things, imports
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, insert_into, one_of
from alianhub.work.exports.parts import PARTS

# Those that can be in no project, and that no name or week tells apart.
REMEMBERED = ("doc", "channel", "event", "dashboard", "goal")

_PROJECT = Query(
    select(projects.c.id)
    .join(imports, imports.c.project_id == projects.c.id)
    .where(
        imports.c.origin == bindparam("origin"), imports.c.trashed_at.is_(None), sql.PROJECT_VISIBLE
    )
    .order_by(imports.c.id)
    .limit(1)
)
_COPIES = {
    name: Query(
        select(imported_things.c.origin, PARTS[name].kind.table.c.trashed_at)
        .join(PARTS[name].kind.table, PARTS[name].kind.table.c.id == imported_things.c.row_id)
        .where(
            imported_things.c.workspace_id == sql.VIEWER_WORKSPACE,
            one_of(imported_things.c.origin, "ids"),
        )
    )
    for name in REMEMBERED
}


def project_from(actor: Actor, origin: str) -> str | None:
    project_id: str | None = actor.value(_PROJECT, origin=origin)
    return project_id


def came_before(actor: Actor, name: str, records: Iterable[Values]) -> list[str]:
    """The old ids of those that are here. A copy in the trash counts if its original was too."""
    trashed = {record["id"]: record["trashed_at"] for record in records}
    copies = actor.all(_COPIES[name], ids=list(trashed))
    return [copy.origin for copy in copies if trashed[copy.origin] or not copy.trashed_at]


def remember(actor: Actor, origins: dict[str, str]) -> None:
    """`origins` has the old id of each new one."""
    here = {"workspace_id": actor.workspace_id}
    rows = [here | {"row_id": row_id, "origin": origin} for row_id, origin in origins.items()]
    actor.db.run_many(insert_into(imported_things), rows)

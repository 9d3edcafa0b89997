"""A project's updates: short notes on how it is going."""

from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import PROJECT
from alianhub.journal import Entry, Field, Kind
from alianhub.storage.accounts import users
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.updates import project_updates

_UPDATES = (
    select(project_updates, users.c.name.label("author"), projects.c.overrides)
    .join(users, users.c.id == project_updates.c.author_id)
    .join(projects, projects.c.id == project_updates.c.project_id)
    .where(project_updates.c.trashed_at.is_(None), sql.PROJECT_VISIBLE)
)
_ONE = Query(_UPDATES.where(project_updates.c.id == bindparam("id")))
_NEWEST_FIRST = Query(
    _UPDATES.where(
        project_updates.c.project_id == bindparam("project_id"),
        project_updates.c.id < bindparam("before"),
    )
    .order_by(project_updates.c.id.desc())
    .limit(bindparam("limit"))
)
_AUTHOR = Query(select(project_updates.c.author_id).where(project_updates.c.id == bindparam("id")))


def _guard(actor: Actor, entry: Entry) -> None:
    if entry.old is not None or entry.seq:
        actor.require_author(actor.value(_AUTHOR, id=entry.row_id), "an update")


UPDATE_ROW = Kind(
    project_updates,
    "update",
    subject=PROJECT,
    subject_column="project_id",
    permission=Permission.TASK_COMMENT,
    fields={"text": Field("Text", long=True)},
    guard=_guard,
)


def updates_of(actor: Actor, project: Row, limit: int, before: str) -> list[Row]:
    """Newest first. `before` is the id of the last one already seen."""
    actor.require(Permission.PROJECT_DETAILS)
    return actor.all(_NEWEST_FIRST, project_id=project.id, before=before, limit=limit)


def update_with_id(actor: Actor, update_id: str) -> Row | None:
    return actor.one(_ONE, id=update_id) if actor.may(Permission.PROJECT_DETAILS) else None


def post_update(actor: Actor, project: Row, text: str) -> str:
    actor.require(Permission.TASK_COMMENT, project.overrides)
    by = {"author_id": actor.user_id, "agent_name": actor.agent_name}
    return journal.insert(UPDATE_ROW, project_id=project.id, text=text, **by)


def remove_update(actor: Actor, update: Row) -> None:
    actor.require(Permission.TASK_COMMENT, update.overrides)
    actor.require_author(update.author_id, "an update")
    journal.update(UPDATE_ROW, update.id, trashed_at=actor.now)

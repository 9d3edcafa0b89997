"""A project's statuses."""

from enum import StrEnum

from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.things import PROJECT, STATUS
from alianhub.errors import Invalid, NotFound
from alianhub.journal import Field, Kind, Values
from alianhub.storage.database import Transaction
from alianhub.storage.projects import statuses
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks


class StatusType(StrEnum):
    OPENING = "default_active"
    ACTIVE = "active"
    CLOSED = "close"


STARTING_STATUSES = (
    ("To Do", StatusType.OPENING, "secondary"),
    ("In Progress", StatusType.ACTIVE, "blue"),
    ("In Review", StatusType.ACTIVE, "purple"),
    ("Done", StatusType.CLOSED, "green"),
)
_WORKING_WORDS = ("progress", "review", "doing", "testing", "qa")

_STATUSES = select(
    statuses.c.id, statuses.c.name, statuses.c.folded, statuses.c.type, statuses.c.color
).where(statuses.c.project_id == bindparam("project_id"), statuses.c.trashed_at.is_(None))
_IN_ORDER = Query(_STATUSES.order_by(statuses.c.position, statuses.c.id))
_TYPE = Query(select(statuses.c.type).where(statuses.c.id == bindparam("id")))
_HAS_TASK = Query(select(tasks.c.id).where(tasks.c.status_id == bindparam("id")).limit(1))
_FINDER = Finder(
    STATUS,
    "status",
    _STATUSES,
    by_name=statuses.c.folded == bindparam("name"),
    describe=lambda status: status.name,
    advice="",
)


def _in_use(actor: Actor, row: Values) -> str | None:
    return "a task is in it" if actor.one(_HAS_TASK, id=row["id"]) else None


STATUS_ROW = Kind(
    statuses,
    "status",
    subject=PROJECT,
    subject_column="project_id",
    permission=None,
    fields={"name": Field("Name")},
    in_use=_in_use,
)


def add_starting_statuses(project_id: str) -> None:
    for position, (name, kind, color) in enumerate(STARTING_STATUSES):
        status = {"name": name, "type": kind.value, "color": color, "position": position}
        journal.insert(STATUS_ROW, project_id=project_id, **status)


def statuses_of(actor: Actor, project_id: str) -> list[Row]:
    """In board order, for a project that the actor has opened."""
    return actor.all(_IN_ORDER, project_id=project_id)


def find_status(actor: Actor, project_id: str, text: str) -> Row:
    try:
        return _FINDER.find(actor, text, project_id=project_id)
    except NotFound:
        names = [status.name for status in statuses_of(actor, project_id)]
        advice = f"Use one of: {', '.join(names)}."
        raise Invalid("The project has no such status.", advice, statuses=names) from None


def opening_status(actor: Actor, project_id: str) -> Row:
    return next(s for s in statuses_of(actor, project_id) if s.type == StatusType.OPENING)


def closes(db: Transaction, status_id: str) -> bool:
    return bool(db.value(_TYPE, {"id": status_id}) == StatusType.CLOSED)


def is_working_status(status: Row) -> bool:
    """Whether an agent may set it without tasks:manage."""
    named_so = any(word in status.folded for word in _WORKING_WORDS)
    return named_so and status.type != StatusType.CLOSED

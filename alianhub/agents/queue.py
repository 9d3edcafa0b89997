"""The work queue: a person hands a task over, and one agent at a time holds it."""

import math
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import and_, bindparam, func, or_, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK
from alianhub.agents.connections import connection_of
from alianhub.errors import Conflict, Invalid, NotFound
from alianhub.journal import Field, Kind, Values
from alianhub.storage.connections import connections
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.queue import queue_items as items
from alianhub.storage.tasks import tasks
from alianhub.storage.types import Moment, SortKey
from alianhub.work.inputs import Input
from alianhub.work.projects import PROJECT_ROW
from alianhub.work.statuses import StatusType

CLAIM_MINUTES = 30
HANDED_OVER = "handed_over"

_UNCLAIMED: Values = {"claimed_by": None, "claimed_as": "", "claimed_until": None}

_SOURCE = sql.TASKS.join(items, items.c.task_id == tasks.c.id).outerjoin(
    connections, connections.c.id == items.c.claimed_by
)
_WAITING = (
    items.c.workspace_id == sql.VIEWER_WORKSPACE,
    items.c.finished_at.is_(None),
    items.c.trashed_at.is_(None),
    projects.c.queue_on,
    *(column.is_(None) for column in (tasks.c.closed_at, tasks.c.archived_at, tasks.c.trashed_at)),
)
_until = func.coalesce(items.c.claimed_until, bindparam("now", type_=Moment))
_HELD = and_(_until > bindparam("now", type_=Moment), connections.c.revoked_at.is_(None))
_ITEMS = (
    select(
        items,
        sql.TASK_KEY.label("key"),
        tasks.c.title,
        tasks.c.project_id,
        projects.c.name.label("project_name"),
        projects.c.overrides,
        _HELD.label("held"),
        connections.c.name.label("holder"),
    )
    .select_from(_SOURCE)
    .where(*_WAITING, sql.TASK_VISIBLE)
)
_project_id = bindparam("project_id", type_=SortKey)
_LISTING = Query(
    _ITEMS.where(
        or_(_project_id.is_(None), tasks.c.project_id == _project_id),
        items.c.id > bindparam("after"),
        or_(
            sql.flag("held_too"),
            ~_HELD,
            and_(
                items.c.claimed_by == bindparam("connection_id"),
                items.c.claimed_as == bindparam("role"),
            ),
        ),
    )
    .order_by(items.c.id)
    .limit(bindparam("limit"))
)
_ONE = Query(_ITEMS.where(items.c.id == bindparam("id")))
_OF_TASK = Query(
    select(items.c.id).where(
        items.c.task_id == bindparam("id"),
        items.c.kind == HANDED_OVER,
        items.c.finished_at.is_(None),
        items.c.trashed_at.is_(None),
    )
)
# Whether or not the viewer can open their tasks: the limits count every claim.
_CLAIMS = Query(
    select(
        items.c.id,
        items.c.claimed_by,
        items.c.claimed_as,
        items.c.claimed_until,
        tasks.c.project_id,
        projects.c.agents_at_once,
    )
    .select_from(_SOURCE)
    .where(*_WAITING, _HELD)
)


def _require_within_limits(actor: Actor, item_id: str) -> None:
    """Checked after the write, so that a claim and an undo that revives one are held alike."""
    claims = actor.all(_CLAIMS, now=actor.now)
    own = next((claim for claim in claims if claim.id == item_id), None)
    if own is None:
        return
    others = [claim for claim in claims if claim is not own]
    if any((c.claimed_by, c.claimed_as) == (own.claimed_by, own.claimed_as) for c in others):
        raise Conflict(
            "An agent holds one item at a time.", "Give the other back with queue_release."
        )
    beside = [claim.claimed_until for claim in others if claim.project_id == own.project_id]
    if len(beside) >= own.agents_at_once:
        wait = math.ceil((min(beside) - actor.now).total_seconds())
        raise Conflict(
            "Enough agents are at work in this project.", "Wait, then try again.", retryAfter=wait
        )


ITEM_ROW = Kind(
    items,
    "queue item",
    subject=TASK,
    subject_column="task_id",
    permission=Permission.TASK_COMMENT,
    fields={
        "asked": Field("Asked"),
        "claimed_until": Field("Held by an agent until"),
        "finished_at": Field("Finished"),
    },
    coupled=(frozenset({*_UNCLAIMED, "finished_at"}),),
    check=lambda actor, row, _replaced: _require_within_limits(actor, row["id"]),
)


class HandOver(Input):
    asked: Annotated[str, Limits(max_length=2000)] = ""


def switch_queue(actor: Actor, project: Row, *, on: bool) -> None:
    actor.require_admin("switch a project's manager on or off")
    journal.update(PROJECT_ROW, project.id, queue_on=on)


def hand_over(actor: Actor, project: Row, task: Row, wanted: HandOver) -> str:
    actor.require(Permission.TASK_COMMENT, task.overrides)
    if not project.queue_on:
        raise Invalid("This project's manager is switched off.")
    if task.project_id != project.id or task.status_type == StatusType.CLOSED or task.archived_at:
        raise Invalid("Only an open task of this project can be handed over.")
    if actor.one(_OF_TASK, id=task.id):
        raise Conflict(f"{task.key} is in the queue already.")
    by = {"workspace_id": actor.workspace_id, "asked_by": actor.user_id}
    return journal.insert(ITEM_ROW, task_id=task.id, kind=HANDED_OVER, asked=wanted.asked, **by)


def take_out(actor: Actor, item_id: str) -> None:
    journal.update(ITEM_ROW, _find(actor, item_id).id, trashed_at=actor.now)


def waiting_items(
    actor: Actor, project_id: str | None, role: str, after: str, limit: int
) -> list[Row]:
    """Oldest first. An agent is not shown what another holds."""
    actor.require(Permission.TASK_LIST)
    connection_id = actor.connection and actor.connection.id
    asking = {"connection_id": connection_id, "role": role, "held_too": int(connection_id is None)}
    return actor.all(
        _LISTING, **asking, project_id=project_id, after=after, limit=limit, now=actor.now
    )


def claim(agent: Actor, item_id: str, role: str) -> tuple[Row, datetime]:
    """Take an item, or keep it longer."""
    item, until = _find(agent, item_id), agent.now + timedelta(minutes=CLAIM_MINUTES)
    if item.held and not _holds(agent, item, role):
        raise Conflict("Another agent holds this item.", "Choose another from queue_list.")
    holder = {"claimed_by": connection_of(agent).id, "claimed_as": role}
    journal.update(ITEM_ROW, item.id, claimed_until=until, **holder)
    if not item.held:
        _require_within_limits(agent, item.id)
    return item, until


def release(agent: Actor, item_id: str, role: str, *, finished: bool) -> Row:
    """A claim that has run out can still be finished, unless another agent has taken it."""
    item = _find(agent, item_id)
    if not _holds(agent, item, role):
        raise Conflict("You do not hold this item.")
    journal.update(ITEM_ROW, item.id, finished_at=agent.now if finished else None, **_UNCLAIMED)
    return item


def _holds(agent: Actor, item: Row, role: str) -> bool:
    return (item.claimed_by, item.claimed_as) == (connection_of(agent).id, role)


def _find(actor: Actor, item_id: str) -> Row:
    item = actor.one(_ONE, id=item_id.strip().lower(), now=actor.now)
    if item is None:
        raise NotFound("queue item", "It may be finished, or its task closed.")
    actor.require(Permission.TASK_COMMENT, item.overrides)
    return item

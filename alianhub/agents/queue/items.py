"""Reading the queue. A row is about a task or, if it has a `message_id`, is a question."""

from typing import Any

from sqlalchemy import Integer, Select, and_, bindparam, func, or_, select, tuple_

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.chat import CHANNEL_NAME, PERSON_OPENS_CHANNEL, with_places
from alianhub.access.permissions import Permission
from alianhub.agents.queue.findings import FOR_PEOPLE, ITEMS_WITH_TASKS, STILL_HOLDS
from alianhub.agents.queue.roles import ROLE_TITLES
from alianhub.errors import NotFound
from alianhub.storage.chat import channels, direct_messages, messages
from alianhub.storage.connections import connections
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.queue import queue_items as items
from alianhub.storage.tasks import tasks
from alianhub.storage.types import Moment, SortKey, fold

# A row's rank and id.
Place = tuple[int, str]

NOW = bindparam("now", type_=Moment)
WAITING = (
    items.c.workspace_id == sql.VIEWER_WORKSPACE,
    items.c.finished_at.is_(None),
    items.c.trashed_at.is_(None),
)
_HOLDER = (connections, connections.c.id == items.c.claimed_by)
HELD = and_(
    items.c.claimed_until.is_not(None),
    items.c.claimed_until > NOW,
    connections.c.revoked_at.is_(None),
    or_(connections.c.expires_at.is_(None), connections.c.expires_at > NOW),
)

TASK_ITEMS = ITEMS_WITH_TASKS.outerjoin(*_HOLDER)
QUESTIONS = with_places(
    items.outerjoin(messages, messages.c.id == items.c.message_id)
    .outerjoin(direct_messages, direct_messages.c.id == items.c.message_id)
    .outerjoin(channels, channels.c.id == messages.c.room_id)
).outerjoin(*_HOLDER)
# Of the items that wait, those that are on offer.
TASK_OFFERED = and_(projects.c.queue_on, STILL_HOLDS)
QUESTION_OFFERED = and_(
    items.c.message_id.is_not(None), or_(projects.c.id.is_(None), projects.c.queue_on)
)

_COLUMNS = (
    items,
    projects.c.id.label("project_id"),
    projects.c.name.label("project_name"),
    projects.c.overrides,
    HELD.label("held"),
    connections.c.name.label("holder"),
)
_TASKS = (
    select(*_COLUMNS, sql.TASK_KEY.label("key"), tasks.c.title)
    .select_from(TASK_ITEMS)
    .where(*WAITING, sql.TASK_VISIBLE, items.c.rank < FOR_PEOPLE)
)
_QUESTIONS = (
    select(
        *_COLUMNS,
        func.coalesce(messages.c.text, direct_messages.c.text).label("question"),
        channels.c.id.label("channel_id"),
        CHANNEL_NAME.label("channel"),
        messages.c.reply_to,
    )
    .select_from(QUESTIONS)
    .where(
        *WAITING,
        items.c.message_id.is_not(None),
        items.c.asked_by == sql.VIEWER,
        items.c.asked_of == bindparam("agent_name"),
        or_(and_(direct_messages.c.id.is_not(None), sql.VIEWER_IS_UNLIMITED), PERSON_OPENS_CHANNEL),
    )
)
_project_id, _role = bindparam("project_id", type_=SortKey), bindparam("role", type_=SortKey)
_OWN = and_(
    items.c.claimed_by == bindparam("connection_id", type_=SortKey), items.c.claimed_as == _role
)
# Work that is routed to nobody goes to anyone, except that our own roles are spared findings.
_FOR_THE_ROLE = or_(
    _role == "",
    items.c.routed_to == _role,
    and_(items.c.routed_to.is_(None), or_(items.c.rank == 0, ~sql.flag("specialist"))),
)


def _listing(rows: Select[Any]) -> Query:
    free = or_(sql.flag("held_too"), and_(HELD, _OWN), and_(~HELD, _FOR_THE_ROLE))
    here = or_(_project_id.is_(None), projects.c.id == _project_id)
    after = (bindparam("after_rank", type_=Integer), bindparam("after_id", type_=SortKey))
    order = (items.c.rank, items.c.id)
    later = rows.where(free, here, tuple_(*order) > tuple_(*after))
    return Query(later.order_by(*order).limit(bindparam("limit")))


_LISTINGS = (_listing(_TASKS.where(TASK_OFFERED)), _listing(_QUESTIONS.where(QUESTION_OFFERED)))
_BY_ID = [
    Query(rows.add_columns(offered.label("offered")).where(items.c.id == bindparam("id")))
    for rows, offered in ((_TASKS, TASK_OFFERED), (_QUESTIONS, QUESTION_OFFERED))
]
_HANDED = Query(_TASKS.where(TASK_OFFERED, items.c.task_id == bindparam("id"), items.c.rank == 0))


def moment_of(actor: Actor) -> dict[str, Any]:
    return {"now": actor.now, "today": actor.today}


def _asking(actor: Actor, role: str = "") -> dict[str, Any]:
    return moment_of(actor) | {
        "connection_id": actor.connection and actor.connection.id,
        "agent_name": actor.agent_name and fold(actor.agent_name.strip()),
        "role": role,
        "specialist": int(role in ROLE_TITLES),
        "held_too": int(actor.connection is None),
    }


def waiting_items(
    actor: Actor, project_id: str | None, role: str, after: Place, limit: int
) -> list[Row]:
    """What people asked for, then findings; oldest first in each.

    An agent is not shown what another holds, and a person is shown no questions.
    """
    actor.require(Permission.TASK_LIST)
    wanted = {"project_id": project_id, "after_rank": after[0], "after_id": after[1]}
    params = _asking(actor, role) | wanted | {"limit": limit}
    return sorted((row for q in _LISTINGS for row in actor.all(q, **params)), key=place_of)[:limit]


def place_of(item: Row) -> Place:
    return item.rank, item.id


def handed_item(actor: Actor, task: Row) -> Row | None:
    return actor.one(_HANDED, id=task.id, **moment_of(actor))


def visible_item(actor: Actor, item_id: str) -> Row | None:
    params = _asking(actor) | {"id": item_id.strip().lower()}
    return next((row for query in _BY_ID for row in actor.all(query, **params)), None)


def find_item(actor: Actor, item_id: str, *, or_own: bool = False) -> Row:
    """One that the actor may work on.

    Doing the work takes an item off offer, so `or_own` still finds it for whoever claimed it.
    """
    actor.require(Permission.TASK_LIST)
    item, own = visible_item(actor, item_id), actor.connection and actor.connection.id
    if not (item and (item.offered or (or_own and item.claimed_by == own))):
        raise NotFound("queue item", "It may be finished, or no longer needed.")
    if item.task_id:
        actor.require(Permission.TASK_COMMENT, item.overrides)
    return item

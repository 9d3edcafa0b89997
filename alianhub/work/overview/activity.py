"""What has happened in a project, for anyone who can open it."""

from functools import cache
from typing import NamedTuple

from sqlalchemy import BigInteger, bindparam, exists, or_, select

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import opens
from alianhub.access.visibility import VIEWER
from alianhub.journal import Entry, Outcome
from alianhub.journal.describe import Description, Wording
from alianhub.storage.accounts import users
from alianhub.storage.journal import changes, entries
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.tasks import tasks
from alianhub.storage.time import time_entries

# One change can write thousands of rows, so only its first few are read.
ENTRIES_SHOWN = 3

# Who spent how long is for timesheets, which not everyone may read.
_NOT_TIME = entries.c.kind != time_entries.name
_FIRST_ENTRIES = Query(
    select(entries)
    .where(one_of(entries.c.change_id, "ids"), entries.c.position <= ENTRIES_SHOWN, _NOT_TIME)
    .order_by(entries.c.position)
)


class Happening(NamedTuple):
    change: Row
    description: Description
    goes_on: bool


def activity(
    actor: Actor, project_id: str, list_id: str | None, before: int, limit: int, *, agents: bool
) -> list[Happening]:
    """Newest first. With `agents`, only what they did."""
    actor.require(Permission.TASK_ACTIVITY)
    place = {"project_id": project_id, "list_id": list_id}
    rows = actor.all(_changes(list_id is not None, agents), **place, before=before, limit=limit)
    stored = actor.all(_FIRST_ENTRIES, ids=[row.id for row in rows])
    written = [Entry.restore(row._asdict()) for row in stored]
    wording = Wording(actor, written)

    def happening(change: Row) -> Happening:
        own = [entry for entry in written if entry.change_id == change.id]
        return Happening(change, wording.describe(own[:ENTRIES_SHOWN]), len(own) > ENTRIES_SHOWN)

    return [happening(row) for row in rows]


@cache
def _changes(in_list: bool, agents: bool) -> Query:
    rows = (
        select(changes, users.c.name.label("person"))
        .join(users, users.c.id == changes.c.user_id)
        .where(
            changes.c.project_id == bindparam("project_id"),
            changes.c.seq < bindparam("before", type_=BigInteger),
            changes.c.outcome == Outcome.APPLIED.value,
            or_(changes.c.private_to.is_(None), changes.c.private_to == VIEWER),
            opens(changes.c.subject_kind, changes.c.subject_id),
            exists().where(entries.c.change_id == changes.c.id, _NOT_TIME),
        )
    )
    if in_list:
        list_id = bindparam("list_id", type_=tasks.c.list_id.type)
        of_its_task = exists().where(tasks.c.id == changes.c.subject_id, tasks.c.list_id == list_id)
        rows = rows.where(or_(changes.c.subject_id == list_id, of_its_task))
    if agents:
        rows = rows.where(changes.c.connection_id.is_not(None))
    return Query(rows.order_by(changes.c.seq.desc()).limit(bindparam("limit")))

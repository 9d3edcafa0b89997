"""Finished time entries, and reading them. Only owners and admins read another person's."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from pydantic import Field
from sqlalchemy import bindparam, case, or_, select, tuple_

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Invalid, NotFound
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks
from alianhub.storage.time import time_entries
from alianhub.storage.types import AFTER_ALL_IDS, Moment, SortKey
from alianhub.work.inputs import BlankIsNull, Input
from alianhub.work.people import find_person
from alianhub.work.tasks.inputs import OptionalDay
from alianhub.work.time import TIME_ROW, require_unlocked

USUAL_START = time(9)

_OF_PERSON = (
    select(
        time_entries,
        tasks.c.project_id,
        projects.c.overrides,
        # A week adds up all of its time, but names only the tasks that its reader can open.
        case((sql.TASK_VISIBLE, sql.TASK_KEY + " " + tasks.c.title)).label("task_name"),
    )
    .select_from(sql.TASKS.join(time_entries, time_entries.c.task_id == tasks.c.id))
    .where(
        time_entries.c.user_id == bindparam("user_id"),
        tasks.c.workspace_id == sql.VIEWER_WORKSPACE,
        time_entries.c.trashed_at.is_(None),
    )
)
_order = (time_entries.c.started_at, time_entries.c.id)
_BETWEEN = _OF_PERSON.where(_order[0] >= bindparam("since"), _order[0] < bindparam("until"))
_IN_WEEK = Query(_BETWEEN.order_by(*_order))
_project_id = bindparam("project_id", type_=SortKey)
_PAGE = Query(
    _BETWEEN.where(
        sql.TASK_VISIBLE,
        or_(_project_id.is_(None), tasks.c.project_id == _project_id),
        tuple_(*_order) < tuple_(bindparam("at", type_=Moment), bindparam("id", type_=SortKey)),
    )
    .order_by(*(column.desc() for column in _order))
    .limit(bindparam("limit"))
)
_RUNNING = Query(_OF_PERSON.where(time_entries.c.minutes.is_(None)))
_ONE = Query(_OF_PERSON.where(time_entries.c.id == bindparam("id")))


class EntryDetails(Input):
    minutes: Annotated[int, Field(ge=1, le=1440)]
    description: Annotated[str, Field(max_length=500)] | None = None
    billable: bool = True


class NewEntry(EntryDetails):
    date: OptionalDay = None
    start_time: Annotated[
        Annotated[str, Field(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")] | None, BlankIsNull
    ] = None


def day_begins(actor: Actor, day: date) -> datetime:
    return datetime.combine(day, time(), actor.zone).astimezone(UTC)


def whose_time(actor: Actor, text: str | None) -> Actor:
    """The person named, if the actor may read their time; by default, the actor."""
    actor.require(Permission.TIMESHEET)
    user_id = find_person(actor, text).id if text else actor.user_id
    if user_id == actor.user_id:
        return actor
    actor.require_admin("read another person's time")
    return actor.colleague(user_id) or actor


def entries_between(actor: Actor, user_id: str, since: datetime, until: datetime) -> list[Row]:
    return actor.all(_IN_WEEK, user_id=user_id, since=since, until=until)


def read_entries(
    actor: Actor,
    person: Actor,
    days: tuple[date | None, date | None],
    project_id: str | None,
    before: Sequence[str] | None,
    limit: int,
) -> list[Row]:
    """On tasks that the actor can open, newest first. `before` is a row's start and id."""
    first, last = days[0] or date(1900, 1, 2), days[1] or date(2999, 12, 31)
    if first > last:
        raise Invalid("from is after to.")
    since, until = day_begins(actor, first), day_begins(actor, last + timedelta(1))
    at, entry_id = (
        (datetime.fromisoformat(before[0]), before[1]) if before else (until, AFTER_ALL_IDS)
    )
    wanted = {"user_id": person.user_id, "project_id": project_id, "since": since, "until": until}
    return actor.all(_PAGE, **wanted, at=at, id=entry_id, limit=limit)


def running_timers(actor: Actor) -> list[Row]:
    return actor.all(_RUNNING, user_id=actor.user_id)


def log_time(actor: Actor, task: Row, new: NewEntry) -> str:
    actor.require(Permission.TIMESHEET, task.overrides)
    started_at = _start_of(actor, new)
    require_unlocked(actor, actor.user_id, started_at)
    said = {"minutes": new.minutes, "description": new.description or "", "billable": new.billable}
    return journal.insert(
        TIME_ROW, task_id=task.id, user_id=actor.user_id, started_at=started_at, **said
    )


def change_entry(actor: Actor, entry_id: str, details: EntryDetails) -> None:
    entry = _own_entry(actor, entry_id)
    said = {"minutes": details.minutes, "description": details.description or ""}
    journal.update(TIME_ROW, entry.id, billable=details.billable, **said)


def remove_entry(actor: Actor, entry_id: str) -> None:
    journal.update(TIME_ROW, _own_entry(actor, entry_id).id, trashed_at=actor.now)


def _own_entry(actor: Actor, entry_id: str) -> Row:
    entry = actor.one(_ONE, user_id=actor.user_id, id=entry_id)
    if entry is None:
        raise NotFound("time entry")
    actor.require(Permission.TIMESHEET, entry.overrides)
    require_unlocked(actor, actor.user_id, entry.started_at)
    return entry


def _start_of(actor: Actor, new: NewEntry) -> datetime:
    day, now = new.date or actor.today, actor.asked_at
    clock = time.fromisoformat(new.start_time) if new.start_time else USUAL_START
    start = datetime.combine(day, clock, actor.zone).astimezone(UTC)
    if start <= now:
        return start
    if new.start_time or day > actor.today:
        raise Invalid("Time cannot be logged from a start that is later than now.")
    return max(now - timedelta(minutes=new.minutes), day_begins(actor, day))

"""Timers: one for each person and task."""

from datetime import datetime

from sqlalchemy import bindparam, func, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK
from alianhub.access.visibility import VIEWER, VIEWER_WORKSPACE
from alianhub.errors import Invalid, Refused
from alianhub.journal import Field, Kind, Values
from alianhub.journal.describe import spell_minutes
from alianhub.storage.query import Query, Row
from alianhub.storage.time import time_entries
from alianhub.storage.timesheets import timesheets

_OWN_ON_TASK = (
    time_entries.c.task_id == bindparam("task_id"),
    time_entries.c.user_id == VIEWER,
    time_entries.c.trashed_at.is_(None),
)
_RUNNING = Query(select(time_entries).where(*_OWN_ON_TASK, time_entries.c.minutes.is_(None)))
_TOTAL = Query(select(func.sum(time_entries.c.minutes).label("minutes")).where(*_OWN_ON_TASK))


_APPROVED = Query(
    select(timesheets.c.monday).where(
        timesheets.c.user_id == bindparam("user_id"),
        timesheets.c.workspace_id == VIEWER_WORKSPACE,
        timesheets.c.status == "approved",
        timesheets.c.starts_at <= bindparam("at"),
        timesheets.c.ends_at > bindparam("at"),
    )
)


def require_unlocked(actor: Actor, user_id: str, started_at: datetime) -> None:
    if monday := actor.value(_APPROVED, user_id=user_id, at=started_at):
        raise Refused(
            f"The week of {monday} is approved, so its time is locked.", "An admin can reopen it."
        )


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    require_unlocked(actor, row["user_id"], row["started_at"])
    if row["user_id"] != actor.user_id and not actor.is_admin:
        raise Refused("Only its person or an admin may change a time entry.")


TIME_ROW = Kind(
    time_entries,
    "time entry",
    subject=TASK,
    subject_column="task_id",
    permission=Permission.TIMESHEET,
    fields={
        "started_at": Field("Started"),
        "minutes": Field("Time logged", show=spell_minutes),
        "billable": Field("Billable"),
        "description": Field("Note"),
    },
    check=_check,
)


def running_timer(actor: Actor, task: Row) -> Row | None:
    return actor.one(_RUNNING, task_id=task.id)


def own_minutes(actor: Actor, task: Row) -> int:
    return actor.value(_TOTAL, task_id=task.id) or 0


def start_timer(actor: Actor, task: Row) -> tuple[str, datetime, bool]:
    """Returns the entry's id, when it started, and whether it was running already."""
    actor.require(Permission.TIMESHEET, task.overrides)
    if running := running_timer(actor, task):
        return running.id, running.started_at, True
    require_unlocked(actor, actor.user_id, actor.asked_at)
    entry = {"task_id": task.id, "user_id": actor.user_id, "started_at": actor.asked_at}
    return journal.insert(TIME_ROW, **entry), actor.asked_at, False


def stop_timer(actor: Actor, task: Row, note: str = "") -> tuple[str, int]:
    """Returns the entry's id and its minutes, to the nearest and at least one."""
    actor.require(Permission.TIMESHEET, task.overrides)
    running = running_timer(actor, task)
    if running is None:
        raise Invalid("You have no timer running on this task.", "Start one first.")
    require_unlocked(actor, actor.user_id, running.started_at)
    minutes = max(1, round((actor.asked_at - running.started_at).total_seconds() / 60))
    journal.update(TIME_ROW, running.id, minutes=minutes, description=note)
    return running.id, minutes

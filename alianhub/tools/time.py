"""The person's own timers."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.tools.registry import ONE_TASK_UNFILED, tool
from alianhub.tools.tasks.rows import WEEKDAYS, WriteOnTask
from alianhub.work.tasks.finding import find_task
from alianhub.work.time import start_timer, stop_timer


class Started(TypedDict):
    timesheetId: str
    startedAt: str
    startedAtWeekday: str
    alreadyRunning: bool


@tool(
    "timelog.start",
    "Start the person's timer on a task.",
    scope=Scope.TIME_WRITE,
    toolset="core",
    rating=ONE_TASK_UNFILED,
)
def timelog_start(actor: Actor, args: WriteOnTask) -> Started:
    entry_id, started_at, already = start_timer(actor, find_task(actor, args.task_id))
    return {
        "timesheetId": entry_id,
        "startedAt": actor.local(started_at),
        "startedAtWeekday": WEEKDAYS[started_at.astimezone(actor.zone).weekday()],
        "alreadyRunning": already,
    }


class StopArguments(WriteOnTask):
    note: Annotated[str, Field(max_length=500)] | None = None


class Stopped(TypedDict):
    timesheetId: str
    minutes: int


@tool(
    "timelog.stop",
    "Stop the person's timer on a task, and log the time.",
    scope=Scope.TIME_WRITE,
    toolset="core",
    rating=ONE_TASK_UNFILED,
)
def timelog_stop(actor: Actor, args: StopArguments) -> Stopped:
    entry_id, minutes = stop_timer(actor, find_task(actor, args.task_id), args.note or "")
    return {"timesheetId": entry_id, "minutes": minutes}

"""Listing tasks for a program that reads them all, or keeps a copy in step."""

from datetime import timedelta
from typing import Any

from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.freshness import stamp_listed
from alianhub.journal.feed import last_before
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.tools.history import Since
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import tool
from alianhub.tools.tasks.rows import TaskRow, task_rows
from alianhub.work.tasks.selecting import TaskFilter
from alianhub.work.tasks.walking import State, Walk

_LATER_THAN_ANY_CLOCK = timedelta(days=365)


class WalkArguments(Paged, TaskFilter):
    state: State = "any"
    updated_since: Since | None = Field(
        None,
        alias="updated_since",
        description="A day or a moment, inclusive. The least recently changed then come first.",
    )


class DatedTask(TaskRow):
    createdAt: str
    updatedAt: str


class Walked(More):
    tasks: list[DatedTask]


@tool(
    "tasks.walk",
    "Tasks, newest first. Later pages leave out what was added after the first.",
    scope=Scope.TASKS_READ,
    endpoint=None,
    toolset="tasks",
)
def tasks_walk(actor: Actor, args: WalkArguments) -> Walked:
    walk, until = Walk(actor, args, args.state), 0

    def newest(before: str | None, limit: int) -> list[Row]:
        return walk.newest_first(before or AFTER_ALL_IDS, limit)

    def changed(after: list[Any] | None, limit: int) -> list[Row]:
        nonlocal until
        *position, until = after or (
            last_before(actor, since),
            "",
            last_before(actor, actor.now + _LATER_THAN_ANY_CLOCK),
        )
        return walk.changed_since(since, position, until, limit)

    if args.updated_since is None:
        rows, more = page(actor, args, newest, lambda task: task.id)
    else:
        since = args.updated_since.replace(tzinfo=args.updated_since.tzinfo or actor.zone)
        rows, more = page(actor, args, changed, lambda task: (task.version, task.id, until))
    stamp_listed(actor, rows)
    tasks: list[DatedTask] = [
        {
            **shown,
            "createdAt": actor.local(row.created_at),
            "updatedAt": actor.local(row.updated_at),
        }
        for shown, row in zip(task_rows(actor, rows), rows, strict=True)
    ]
    return {"tasks": tasks, **more}

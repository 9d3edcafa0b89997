"""A task's history, and what has changed since a moment."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema
from typing_extensions import TypedDict

from alianhub.access.actor import Actor, actor_type
from alianhub.access.permissions import Scope
from alianhub.journal.audit import AuditLine
from alianhub.journal.feed import in_words, last_before
from alianhub.tools.paging import More, Paged, cursor_at, page
from alianhub.tools.registry import DATA, MANAGE, tool
from alianhub.tools.tasks.rows import OnTask
from alianhub.work.history import changes_since, history_of
from alianhub.work.inputs import Name
from alianhub.work.projects import find_project
from alianhub.work.tasks.finding import find_task

ITEMS_SHOWN = 20


class Made(TypedDict):
    userId: str
    by: str
    actorType: str
    at: str


def _made(actor: Actor, line: AuditLine) -> Made:
    return {
        "userId": line.change.user_id,
        "by": line.who,
        "actorType": actor_type(line.change.agent_name, automated=not line.change.connection_id),
        "at": actor.local(line.change.at),
    }


class HistoryArguments(Paged, OnTask):
    agents_only: bool = False


class HistoryEntry(Made):
    entryId: str
    kind: str
    text: str
    # It happened before the task was imported, so it is not in the audit log.
    imported: bool


class History(More):
    entries: list[HistoryEntry]


@tool(
    "task.history",
    "What was done to a task and by whom, newest first.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
)
def task_history(actor: Actor, args: HistoryArguments) -> History:
    task = find_task(actor, args.task_id)

    def fetch(before: int | None, limit: int) -> list[AuditLine]:
        return history_of(actor, task, limit, before, agents_only=args.agents_only)

    lines, more = page(actor, args, fetch, lambda line: line.change.seq)
    return {"entries": [_entry(actor, line) for line in lines if line.description.items], **more}


def _entry(actor: Actor, line: AuditLine) -> HistoryEntry:
    items = line.description.items
    return {
        "entryId": line.change.id,
        "kind": items[0].noun,
        "text": f"{'Imported: ' * line.imported}{line.who} {'; '.join(map(in_words, items))}",
        "imported": line.imported,
        **_made(actor, line),
    }


def _moment(value: Any) -> datetime:
    with suppress(ValueError, TypeError):
        if 1900 <= (moment := datetime.fromisoformat(value)).year < 3000:
            return moment
    raise ValueError("must be a day or a moment, such as 2027-01-31 or 2027-01-31T09:00+01:00")


Since = Annotated[datetime, BeforeValidator(_moment), WithJsonSchema({"type": "string"})]


class ChangesArguments(Paged):
    since: Since | None = None
    project_id: Name | None = None


class ChangedThing(TypedDict):
    ref: str
    name: str
    text: str


class ChangeRow(Made):
    auditId: str
    items: list[ChangedThing]
    moreItems: int


class Changes(More):
    changes: list[ChangeRow]
    resumeCursor: str


@tool(
    "changes.list",
    "What has changed and by whom, oldest first, since a day or an ISO moment (by default 24 "
    "hours ago). Send resumeCursor as cursor later, to get only what is new.",
    scope=Scope.TASKS_READ,
    settings=(DATA,),
    toolset="tasks",
)
def changes_list(actor: Actor, args: ChangesArguments) -> Changes:
    project_id = args.project_id and find_project(actor, args.project_id).id
    since = args.since or actor.now - timedelta(days=1)
    since = since if since.tzinfo else since.replace(tzinfo=actor.zone)
    start = 0

    def fetch(after: int | None, limit: int) -> list[AuditLine]:
        nonlocal start
        start = last_before(actor, since) if after is None else after
        return changes_since(actor, start, project_id, limit)

    lines, more = page(actor, args, fetch, lambda line: line.change.seq)
    return {
        "changes": [_change_row(actor, line) for line in lines if line.description.items],
        "resumeCursor": cursor_at(actor, args, lines[-1].change.seq if lines else start),
        **more,
    }


def _change_row(actor: Actor, line: AuditLine) -> ChangeRow:
    items = line.description.items
    return {
        "auditId": line.change.id,
        **_made(actor, line),
        "items": [
            {"ref": ":".join(item.subject), "name": item.subject_name, "text": in_words(item)}
            for item in items[:ITEMS_SHOWN]
        ],
        "moreItems": max(0, len(items) - ITEMS_SHOWN),
    }

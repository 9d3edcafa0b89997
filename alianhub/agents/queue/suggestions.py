"""The findings that are for a person, who accepts or dismisses each."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import bindparam, exists, or_, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK, labels
from alianhub.agents.queue.claims import ITEM_ROW
from alianhub.agents.queue.findings import (
    BY_RANK,
    FOR_PEOPLE,
    ITEMS_WITH_TASKS,
    STARTS_TOO_SOON,
    Rule,
    blocker,
)
from alianhub.agents.queue.items import TASK_OFFERED, WAITING
from alianhub.errors import Conflict, Invalid, NotFound
from alianhub.journal.describe import spell_day
from alianhub.storage.query import Query, Row
from alianhub.storage.queue import queue_items as items
from alianhub.storage.tasks import tasks
from alianhub.work.comments import add_comment
from alianhub.work.inputs import parse
from alianhub.work.tasks.changing import update_task
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import TaskEdits
from alianhub.work.workdays import week_of

_OPENS_BLOCKER = (
    exists()
    .select_from(sql.TASKS)
    .where(tasks.c.id == items.c.blocker_id, sql.checked(sql.TASK_VISIBLE))
    .correlate_except(sql.TASKS)
)
_OF_PROJECT = Query(
    select(
        items,
        sql.TASK_KEY.label("key"),
        tasks.c.title,
        tasks.c.start_date,
        tasks.c.due_date,
        blocker.c.due_date.label("blocker_ends"),
    )
    .select_from(ITEMS_WITH_TASKS)
    .where(
        *WAITING[1:],
        items.c.found_in == bindparam("project_id"),
        items.c.rank >= FOR_PEOPLE,
        sql.checked(TASK_OFFERED),
        sql.checked(sql.TASK_VISIBLE),
        or_(items.c.blocker_id.is_(None), _OPENS_BLOCKER),
    )
    .order_by(items.c.rank, items.c.id)
)


@dataclass(frozen=True)
class Suggestion:
    row: Row
    rule: Rule
    blocker: str | None
    # The task's new start and due dates.
    dates: tuple[date, date | None] | None

    @property
    def offer(self) -> str:
        """What accepting does. Empty when there is nothing to accept."""
        if self.dates:
            start, due = self.dates
            return f"Start on {spell_day(start)}" + (f", due {spell_day(due)}" if due else "")
        where = "the blocking task" if self.blocker else "it"
        return self.rule.asked and f"Comment on {where}: “{self.rule.asked}”"


def suggestions_for(actor: Actor, project: Row) -> list[Suggestion]:
    rows = actor.all(_OF_PROJECT, project_id=project.id, today=actor.today)
    names = labels(actor, (TASK(row.blocker_id) for row in rows if row.blocker_id))
    week = week_of(actor, project.id)
    return [
        Suggestion(
            row,
            BY_RANK[row.rank],
            names.get(TASK(row.blocker_id)),
            week.moved_after(row.blocker_ends, row.start_date, row.due_date)
            if row.rank == STARTS_TOO_SOON.rank
            else None,
        )
        for row in rows
    ]


def accept(actor: Actor, project: Row, item_id: str, shown: str) -> None:
    """Make the change as the person's own, if it is still the offer that they were shown."""
    found = _find(actor, project, item_id)
    if not found.offer:
        raise Invalid("This finding suggests no change.", "Open the task, or dismiss it.")
    if shown != found.offer:
        raise Conflict("The dates have changed since you saw this.", "Look at it again.")
    if found.dates:
        days = zip(("startDate", "dueDate"), found.dates, strict=True)
        edits = parse(TaskEdits, {name: str(day) for name, day in days if day})
        update_task(actor, find_task(actor, found.row.task_id), edits)
    else:
        task = find_task(actor, found.row.blocker_id or found.row.task_id)
        add_comment(actor, task, found.rule.asked)
    journal.update(ITEM_ROW, item_id, trashed_at=actor.now)


def dismiss(actor: Actor, project: Row, item_id: str) -> None:
    journal.update(ITEM_ROW, _find(actor, project, item_id).row.id, finished_at=actor.now)


def _find(actor: Actor, project: Row, item_id: str) -> Suggestion:
    found = next((s for s in suggestions_for(actor, project) if s.row.id == item_id), None)
    if found is None:
        raise NotFound("suggestion", "It may have been settled, or no longer be true.")
    actor.require(Permission.TASK_COMMENT, project.overrides)
    return found

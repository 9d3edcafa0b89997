"""Who has more planned in a project this week than the week holds."""

from collections import Counter
from functools import cache

from sqlalchemy import bindparam, func, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.agents.queue.findings import is_open
from alianhub.journal.describe import spell_minutes
from alianhub.storage.projects import lists
from alianhub.storage.query import Query, one_of
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.work.overview.schedule import (
    FIRST_DAY,
    IN_PERIOD,
    LAST_DAY,
    MINUTES_IN_A_WORKING_DAY,
    days_from_monday,
    shares_of_days,
)
from alianhub.work.people import names_of
from alianhub.work.workdays import week_of

TASKS_FOR_EACH = 5

_person = task_assignees.c.user_id
# Everyone in the project reads the total, so only lists that they can all open count toward it.
_PLANNED = (
    select(_person)
    .select_from(sql.TASKS.join(task_assignees, task_assignees.c.task_id == tasks.c.id))
    .where(
        tasks.c.project_id == bindparam("project_id"),
        is_open(tasks),
        tasks.c.estimate_minutes > 0,
        *IN_PERIOD,
        ~lists.c.private,
        *(lists.c[name].is_(None) for name in ("owner_id", "archived_at", "trashed_at")),
    )
)
_SPANS = Query(
    _PLANNED.add_columns(
        FIRST_DAY.label("first_day"),
        LAST_DAY.label("last_day"),
        func.sum(tasks.c.estimate_minutes).label("minutes"),
    ).group_by(_person, FIRST_DAY, LAST_DAY)
)
_by_size = (tasks.c.estimate_minutes.desc(), tasks.c.id)
_sized = (
    _PLANNED.add_columns(
        tasks.c.id, func.row_number().over(partition_by=_person, order_by=_by_size).label("place")
    )
    .where(one_of(_person, "ids"))
    .subquery()
)
_LARGEST = Query(
    select(_sized.c.user_id, _sized.c.id)
    .where(_sized.c.place <= TASKS_FOR_EACH)
    .order_by(_sized.c.place, _sized.c.user_id)
)


def overloaded(actor: Actor, project_id: str) -> dict[str, str]:
    """Each such person, with their load in a sentence. It is counted as the workload view does."""
    days, week = days_from_monday(actor.today, 1), week_of(actor, project_id)
    share = cache(lambda first, last: sum(shares_of_days(first, last, days, week)))
    planned: Counter[str] = Counter()
    for span in actor.all(_SPANS, project_id=project_id, first=days[0], last=days[-1]):
        planned[span.user_id] += span.minutes * share(span.first_day, span.last_day)
    room = len(week.days) * MINUTES_IN_A_WORKING_DAY
    over = {person: round(minutes) for person, minutes in planned.items() if round(minutes) > room}
    return {
        person: f"{name} has {spell_minutes(over[person])} planned in this project this week, "
        f"which holds {spell_minutes(room)}."
        for person, name in names_of(actor, over).items()
    }


def largest_tasks(actor: Actor, project_id: str, people: list[str]) -> list[tuple[str, str]]:
    """(person, task), with each person's largest first."""
    if not people:
        return []
    days = days_from_monday(actor.today, 1)
    return actor.all(_LARGEST, project_id=project_id, ids=people, first=days[0], last=days[-1])

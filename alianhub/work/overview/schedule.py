"""Tasks laid out in time: a month, a timeline, and who has how much in a week."""

from calendar import Calendar
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Date, Select, bindparam, func, select, union_all

from alianhub.storage.query import Query, Row, SkewedQuery, one_of
from alianhub.storage.tasks import task_relations, tasks
from alianhub.storage.walking import BY_VALUE, Within
from alianhub.work.overview.groups import GROUPINGS, NOBODY, Group, totals
from alianhub.work.tasks.finding import TASK_ROWS
from alianhub.work.tasks.listing import first_tasks, for_reading_whole
from alianhub.work.tasks.orders import PRIORITY_RANK, Order, Route, stretch
from alianhub.work.tasks.selecting import Selection, Shape
from alianhub.work.tasks.sources import SCOPE, Condition, indexed
from alianhub.work.workdays import Week

TASKS_IN_A_DAY = 4
TIMELINE_WEEKS = 5
MINUTES_IN_A_WORKING_DAY = 8 * 60

_start, _due = tasks.c.start_date, tasks.c.due_date
_first, _last = bindparam("first", type_=Date), bindparam("last", type_=Date)
# A task with one date takes that one day.
FIRST_DAY, LAST_DAY = func.coalesce(_start, _due), func.coalesce(_due, _start)
IN_PERIOD = (_first <= LAST_DAY, _last >= FIRST_DAY)


def _not_over(within: Within) -> Select[Any] | None:
    ids = select(tasks.c.id).where(SCOPE[within], BY_VALUE).correlate(None)
    either = union_all(ids.where(_due >= _first), ids.where(_start.between(_first, _last)))
    return select(either.subquery()) if within == "project" else None


_OF_PERIOD = Condition(IN_PERIOD[0] & IN_PERIOD[1], (_not_over,))
_DUE_IN_PERIOD = indexed(_due.between(_first, _last))
_STARTS = Route(
    [
        stretch(_start, "project", _start <= _last),
        stretch(_due, "project", _start.is_(None), _DUE_IN_PERIOD.test, by="due_alone"),
    ]
)
_BY_START = Order(
    "Start",
    FIRST_DAY,
    date.fromisoformat,
    route=lambda _, selection: _STARTS if selection.shape.within == "project" else None,
)
_THESE = Query(TASK_ROWS.where(one_of(tasks.c.id, "ids")).order_by(PRIORITY_RANK, tasks.c.id))
_BLOCKS = Query(
    select(task_relations.c.task_id, task_relations.c.other_id).where(
        one_of(task_relations.c.task_id, "ids"), task_relations.c.type == "blocks"
    )
)


@dataclass
class CalendarDay:
    day: date
    count: int = 0
    tasks: list[Row] = field(default_factory=list)


class Bar(NamedTuple):
    """Columns count days from the timeline's first, and are cut off at its edges."""

    task: Row
    start: int
    end: int


class Timeline(NamedTuple):
    days: list[date]
    bars: list[Bar]
    # (blocker, blocked), as places in `bars`.
    blocks: list[tuple[int, int]]
    more: bool


@dataclass
class Load:
    """One person's open tasks and, for each day of the week, what falls on it."""

    person: Group
    due: list[int] = field(default_factory=lambda: [0] * 7)
    minutes: list[float] = field(default_factory=lambda: [0.0] * 7)


def days_from_monday(day: date, weeks: int) -> list[date]:
    monday = day - timedelta(day.weekday())
    return [monday + timedelta(n) for n in range(7 * weeks)]


def month_of(selection: Selection, day: date) -> list[CalendarDay]:
    """Whole weeks from Monday, with the most pressing tasks due on each day."""
    days = {each: CalendarDay(each) for each in Calendar().itermonthdates(day.year, day.month)}
    due = for_reading_whole(selection.where(_DUE_IN_PERIOD, **_period(list(days))))
    picked = due.all(_most_pressing(due.shape))
    counts = {row.id: row.due_that_day for row in picked}
    for task in selection.actor.all(_THESE, ids=counts):
        days[task.due_date].tasks.append(task)
        days[task.due_date].count = counts[task.id]
    return list(days.values())


def timeline(
    selection: Selection, day: date, after: tuple[str, str] | None, limit: int
) -> Timeline:
    days = days_from_monday(day, TIMELINE_WEEKS)
    shown = selection.where(_OF_PERIOD, **_period(days))
    rows = first_tasks(shown, _BY_START, limit + 1, _BY_START.place(after))
    bars = [
        Bar(
            task,
            max((task.sort_value - days[0]).days, 0),
            min(((task.due_date or task.start_date) - days[0]).days + 1, len(days)),
        )
        for task in rows[:limit]
    ]
    places = {bar.task.id: place for place, bar in enumerate(bars)}
    links = selection.actor.all(_BLOCKS, ids=places)
    blocks = [(places[blocker], places[other]) for blocker, other in links if other in places]
    return Timeline(days, bars, blocks, len(rows) > limit)


def workload(selection: Selection, days: list[date], week: Week) -> list[Load]:
    """An estimate is spread over a task's working days, and counts in full for each assignee."""
    selection = selection.narrowed(open=True)
    loads = {group.value: Load(group) for group in totals(selection, GROUPINGS["assignee"])}
    shares: dict[tuple[date, date], list[float]] = {}
    busy = for_reading_whole(selection.where(_OF_PERIOD, **_period(days)))
    for span in busy.all(_spans(busy.shape)):
        if (dates := (span.first_day, span.last_day)) not in shares:
            shares[dates] = shares_of_days(*dates, days, week)
        for load in (loads[person] for person in span.assignee_ids or [NOBODY]):
            for n, share in enumerate(shares[dates]):
                load.minutes[n] += share * span.minutes
            if span.last_day <= days[-1]:
                load.due[span.last_day.weekday()] += span.due
    return list(loads.values())


def shares_of_days(first: date, last: date, days: list[date], week: Week) -> list[float]:
    if working := week.between(first - timedelta(1), last):
        return [(first <= day <= last and week.works(day)) / working for day in days]
    return [float(day == last) for day in days]


def _period(days: list[date]) -> dict[str, date]:
    return {"first": days[0], "last": days[-1]}


@lru_cache(maxsize=128)
def _most_pressing(shape: Shape) -> Query:
    pressing = (tasks.c.closed_at.is_not(None), PRIORITY_RANK, tasks.c.id)
    ranked = shape.columns(
        tasks.c.id,
        func.row_number().over(partition_by=tasks.c.due_date, order_by=pressing).label("place"),
        func.count().over(partition_by=tasks.c.due_date).label("due_that_day"),
    )
    month = ranked.subquery()
    return SkewedQuery(select(month).where(month.c.place <= TASKS_IN_A_DAY))


@lru_cache(maxsize=128)
def _spans(shape: Shape) -> Query:
    spans = shape.columns(
        tasks.c.assignee_ids,
        FIRST_DAY.label("first_day"),
        LAST_DAY.label("last_day"),
        func.count(tasks.c.due_date).label("due"),
        func.coalesce(func.sum(tasks.c.estimate_minutes), 0).label("minutes"),
    )
    return SkewedQuery(spans.group_by(tasks.c.assignee_ids, FIRST_DAY, LAST_DAY))

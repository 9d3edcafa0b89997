"""What a card is asked for, and the shapes in which it answers."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

from sqlalchemy import bindparam, or_

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey

Period = Literal[
    "auto", "today", "this_week", "last_week", "this_month", "last_month", "last_30_days"
]

_project_id = bindparam("project_id", type_=SortKey)
IN_PROJECT = or_(_project_id.is_(None), projects.c.id == _project_id)
LIVE_TASK = (
    sql.TASK_VISIBLE,
    IN_PROJECT,
    tasks.c.archived_at.is_(None),
    lists.c.archived_at.is_(None),
)
OPEN_TASK = (*LIVE_TASK, tasks.c.closed_at.is_(None))
# Reads one project's tasks. Starting from the viewer's assignments would read every project's.
OWN_IN_PROJECT = (tasks.c.project_id == _project_id, contains(tasks.c.assignee_ids, sql.VIEWER))


def days_of(period: str, today: date) -> tuple[date, date]:
    """The first and the last."""
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    next_first, last_before = (first + timedelta(31)).replace(day=1), first - timedelta(1)
    return {
        "today": (today, today),
        "this_week": (monday, monday + timedelta(6)),
        "last_week": (monday - timedelta(7), monday - timedelta(1)),
        "this_month": (first, next_first - timedelta(1)),
        "last_month": (last_before.replace(day=1), last_before),
        "last_30_days": (today - timedelta(29), today),
    }[period]


@dataclass(frozen=True)
class Asking:
    viewer: Actor
    project_id: str | None
    first: date
    last: date

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]

    def rows(self, query: Query, **params: Any) -> list[Row]:
        """With the project, and the period as days and as moments in the viewer's zone."""
        since, until = (
            datetime.combine(day, time(), self.viewer.zone)
            for day in (self.first, self.last + timedelta(1))
        )
        period = {"first": self.first, "last": self.last, "since": since, "until": until}
        return self.viewer.all(
            query, project_id=self.project_id, today=self.viewer.today, **period, **params
        )

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.viewer.zone).date()


@dataclass(frozen=True)
class Chart:
    type: Literal["bar", "line"]
    labels: list[str]
    series: dict[str, list[float | None]]


@dataclass(frozen=True)
class Figures:
    chart: Chart | None = None
    # Each task, with why it is listed.
    tasks: list[tuple[Row, str]] = field(default_factory=list)
    # A heading row, then the others.
    table: list[list[object]] = field(default_factory=list)
    note: str = ""


def hours(minutes: float) -> float:
    return round(minutes / 60, 1)


def short(day: date) -> str:
    return f"{day.day} {day:%b}"

"""A person's calendar and timesheets."""

from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alianhub.work.accounts import TimeZone
from alianhub.work.calendar.preferences import Clock
from alianhub.work.calendar.times import When
from alianhub.work.exports.records.base import (
    Count,
    Moment,
    Record,
    Trashable,
)
from alianhub.work.inputs import Day, Name, NotBlank, OneLine


class _Details(Record):
    user_id: Name
    title: Annotated[str, Field(max_length=250), NotBlank, OneLine] | None = None
    location: Annotated[str, Field(max_length=500)] | None = None
    description: Annotated[str, Field(max_length=8000)] | None = None
    busy: bool | None = None
    starts: When | None = None
    ends: When | None = None


class Event(_Details, Trashable):
    task_id: Name | None = None
    time_zone: TimeZone
    recurrence: Name | None = None


class EventException(_Details):
    event_id: Name
    day: Day
    cancelled: bool | None = None


class Hours(Record):
    """Its id is that of its person."""

    work_starts: Clock
    work_ends: Clock
    # None or empty: the workspace's.
    working_days: list[int] | None = None


class Timesheet(Record):
    user_id: Name
    monday: Day
    starts_at: Moment
    ends_at: Moment
    status: Literal["submitted", "approved", "rejected", "reopened"]
    total_minutes: Count
    entry_count: Count
    submitted_at: Moment
    reviewed_at: Moment | None = None
    reviewer_id: Name | None = None
    sent_back_because: Annotated[str, Field(max_length=500)] | None = None
    note: Annotated[str, Field(max_length=500)]

    @model_validator(mode="after")
    def _is_its_week(self) -> Self:
        """Give or take what time zones can make of it."""
        first = datetime.combine(self.monday, time(), UTC)
        off = max(abs(self.starts_at - first), abs(self.ends_at - first - timedelta(7)))
        if self.monday.weekday() or off > timedelta(2):
            raise ValueError("it must run from its Monday to the next")
        return self

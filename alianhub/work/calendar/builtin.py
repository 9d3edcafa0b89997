"""The calendar that needs no outside account."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Date, bindparam, func, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.calendar import EVENT_VISIBLE
from alianhub.access.visibility import VIEWER
from alianhub.errors import Invalid, NotFound
from alianhub.storage.calendar import calendar_events as events
from alianhub.storage.calendar import calendar_exceptions as exceptions
from alianhub.storage.database import Transaction
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.workspaces import members
from alianhub.work.calendar import rows as stored
from alianhub.work.calendar.events import (
    Details,
    EventEdits,
    Extent,
    Occurrence,
    Saved,
    edited,
    edited_series,
    new_details,
    require_extent,
    split,
)
from alianhub.work.calendar.rows import EVENT_ROW, EXCEPTION_ROW, Exceptions
from alianhub.work.calendar.times import DAY, Window

MAX_UPCOMING = 5000
MAX_UPCOMING_SERIES = 200
# Stored days are on each event's own clock, which can be over a day from the viewer's.
_MARGIN = 2 * DAY

_OWN = select(events).where(EVENT_VISIBLE)
_NOT_OVER = events.c.over_by >= bindparam("since", type_=Date)
_ONE = Query(_OWN.where(events.c.id == bindparam("id")))
_between = select(events).where(_NOT_OVER, events.c.starts < bindparam("to"))
_moved = (
    select(events)
    .select_from(exceptions.join(events, events.c.id == exceptions.c.event_id))
    .where(exceptions.c.ends >= bindparam("since_text"), exceptions.c.starts < bindparam("to"))
)
_WITHIN = Query(_between.where(EVENT_VISIBLE))
# As a value, so that the search starts from the few exceptions and not from every event.
_MOVED_INTO = Query(
    _moved.where(exceptions.c.user_id == VIEWER, func.coalesce(EVENT_VISIBLE, False))
)
_KEPT = events.c.trashed_at.is_(None)
_OF_PEOPLE = (
    # Through their seats, since the index has the workspace before the day.
    Query(
        _between.join(
            members,
            (members.c.user_id == events.c.user_id)
            & (members.c.workspace_id == events.c.workspace_id),
        ).where(one_of(members.c.user_id, "user_ids"), _KEPT)
    ),
    Query(_moved.where(one_of(exceptions.c.user_id, "user_ids"), _KEPT)),
)
_UPCOMING = Query(
    select(func.count().label("events"), func.count(events.c.recurrence).label("series")).where(
        EVENT_VISIBLE, _NOT_OVER
    )
)


class _Found(NamedTuple):
    row: Row
    event: Occurrence
    # The day of the occurrence that was named, or else the first.
    day: date
    exceptions: Exceptions


def rows_between(actor: Actor, since: date, to: date) -> list[Row]:
    """The events and series that may have something between the days."""
    days = _days(since, to)
    found = [*actor.all(_WITHIN, **days), *actor.all(_MOVED_INTO, **days)]
    return list({row.id: row for row in found}.values())


def within(actor: Actor, window: Window) -> list[Occurrence]:
    rows = rows_between(actor, *_days_around(window))
    return _overlapping(actor, window, rows, stored.exceptions_of(actor.db, rows))


def within_for_each(
    db: Transaction, windows: Mapping[Actor, Window]
) -> dict[Actor, list[Occurrence]]:
    """`within` for many people, in as many queries as for one."""
    if not windows:
        return {}
    days = [day for window in windows.values() for day in _days_around(window)]
    wanted = _days(min(days), max(days)) | {"user_ids": {person.user_id for person in windows}}
    rows = list({row.id: row for query in _OF_PEOPLE for row in db.all(query, wanted)}.values())
    of_series, own = stored.exceptions_of(db, rows), defaultdict(list)
    for row in rows:
        own[row.workspace_id, row.user_id].append(row)
    return {
        person: _overlapping(person, window, own[person.workspace_id, person.user_id], of_series)
        for person, window in windows.items()
    }


def _days(since: date, to: date) -> dict[str, Any]:
    return {"since": since, "since_text": since.isoformat(), "to": to.isoformat()}


def _days_around(window: Window) -> tuple[date, date]:
    return window.start.date() - _MARGIN, window.end.date() + _MARGIN


def _overlapping(
    actor: Actor, window: Window, rows: list[Row], of_series: dict[str, Exceptions]
) -> list[Occurrence]:
    since, to = _days_around(window)
    near = (each for row in rows for each in _expanded(row, of_series[row.id], since, to))
    return [each for each in near if window.overlaps(each.details.span.window(actor.zone))]


def _expanded(row: Row, own: Exceptions, since: date, to: date) -> Iterator[Occurrence]:
    event = stored.whole(row)
    span, rule = event.details.span, event.details.rule
    if rule is None:
        yield event
        return
    moved = (
        day
        for day, each in own.items()
        if each.starts and each.starts < to.isoformat() and each.ends >= since.isoformat()
    )
    days = set(rule.days(span.day, since - timedelta(span.length.days), to))
    for day in days.union(day for day in moved if stored.takes_place(event.details, day)):
        if not (day in own and own[day].cancelled):
            yield stored.occurrence_on(event, day, own.get(day))


def read(actor: Actor, event_id: str) -> Occurrence:
    return _find(actor, event_id).event


last_read = read


def _find(actor: Actor, event_id: str) -> _Found:
    named = re.fullmatch(r"([0-9a-f]{24})(?:_((?:19|2\d)\d{6}))?", event_id.lower(), re.ASCII)
    if named and (row := actor.one(_ONE, id=named[1])):
        event, own = stored.whole(row), stored.exceptions_of(actor.db, [row])[row.id]
        if named[2] is None:
            return _Found(row, event, event.details.span.day, own)
        with suppress(ValueError):
            day = date.fromisoformat(named[2])
            if stored.takes_place(event.details, day) and not (day in own and own[day].cancelled):
                return _Found(row, stored.occurrence_on(event, day, own.get(day)), day, own)
    raise NotFound("event", "Use an eventId from list_agenda.")


def create(actor: Actor, edits: EventEdits, task_id: str | None = None) -> Saved:
    return Saved(_insert(actor, new_details(edits, actor.time_zone or "UTC"), task_id))


def _insert(actor: Actor, details: Details, task_id: str | None = None) -> str:
    own = {"workspace_id": actor.workspace_id, "user_id": actor.user_id, "task_id": task_id}
    event_id = journal.insert(EVENT_ROW, **own, **stored.columns_of(details))
    require_room(actor)
    return event_id


def _update(actor: Actor, event_id: str, details: Details) -> None:
    if "over_by" in journal.update(EVENT_ROW, event_id, **stored.columns_of(details)):
        require_room(actor)


def require_room(actor: Actor) -> None:
    [upcoming] = actor.all(_UPCOMING, since=actor.today)
    if upcoming.events > MAX_UPCOMING or upcoming.series > MAX_UPCOMING_SERIES:
        limits = f"{MAX_UPCOMING} events that are not over, {MAX_UPCOMING_SERIES} of them repeating"
        raise Invalid(f"A calendar holds at most {limits}.")


def change(actor: Actor, event_id: str, edits: EventEdits, extent: Extent | None) -> Saved:
    found = _find(actor, event_id)
    require_extent(found.event, extent, edits)
    if found.row.task_id and edits.recurrence:
        raise Invalid("A task's block does not repeat.")
    if found.event.series_id and extent != "THIS":
        return Saved(_change_series(actor, found, edits, extent))
    details = edited(found.event.details, edits)
    if found.event.series_id:
        own_time = stored.time_columns(details.span) if edits.retimes else {}
        _make_exception(actor, found, **edits.plain, **own_time)
    else:
        _update(actor, found.row.id, details)
    return Saved(found.event.id)


def _make_exception(actor: Actor, found: _Found, **values: Any) -> None:
    if existing := found.exceptions.get(found.day):
        journal.update(EXCEPTION_ROW, existing.id, **values)
    elif values:
        where = {"event_id": found.row.id, "user_id": actor.user_id, "day": found.day}
        journal.insert(EXCEPTION_ROW, **where, **values)


def _change_series(actor: Actor, found: _Found, edits: EventEdits, extent: Extent | None) -> str:
    series, series_id = stored.details_of(found.row), found.row.id
    if splits := extent == "FOLLOWING" and found.day > series.span.day:
        earlier, series = split(series, found.day)
    new = edited_series(series, found.day, found.event.details.span, edits)
    if not splits:
        _update(actor, series_id, new)
    elif new != series:
        journal.update(EVENT_ROW, series_id, **stored.columns_of(earlier))
        series_id = _insert(actor, new)

    # Exceptions move with the series, unless a new rule has picked other days.
    shift = timedelta() if edits.given("recurrence") else new.span.day - series.span.day
    carried = sorted(day for day in found.exceptions if not splits or day >= found.day)
    for day in carried[:: -1 if shift > timedelta() else 1]:
        exception = found.exceptions[day]
        values: dict[str, Any] = {"day": day + shift}
        if day == found.day and found.event.id != found.row.id:
            values |= dict.fromkeys([*edits.plain, *(("starts", "ends") if edits.retimes else ())])
        if series_id == found.row.id:
            journal.update(EXCEPTION_ROW, exception.id, **values)
        else:
            copied = {name: value for name, value in exception._asdict().items() if name != "id"}
            journal.insert(EXCEPTION_ROW, **copied | values | {"event_id": series_id})
    return str(series_id)


def remove(actor: Actor, event_id: str, extent: Extent | None) -> Saved:
    found = _find(actor, event_id)
    require_extent(found.event, extent, None)
    series = stored.details_of(found.row)
    if series.recurrence and extent == "THIS":
        # A new row, since the card of an update would not say which day it is about.
        if edited_before := found.exceptions.pop(found.day, None):
            journal.delete(EXCEPTION_ROW, edited_before.id)
        _make_exception(actor, found, cancelled=True)
    elif extent == "FOLLOWING" and found.day > series.span.day:
        journal.update(EVENT_ROW, found.row.id, **stored.columns_of(split(series, found.day)[0]))
    else:
        journal.update(EVENT_ROW, found.row.id, trashed_at=actor.now)
    return Saved(found.event.id)

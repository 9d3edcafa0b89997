"""Calendars and timesheets from an export. Each goes only where the importer could write it."""

from collections.abc import Callable

from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.calendar import EVENT_VISIBLE
from alianhub.access.permissions import Permission
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.errors import Invalid
from alianhub.journal import Values
from alianhub.storage.calendar import calendar_events as events
from alianhub.storage.query import Query
from alianhub.storage.timesheets import timesheets
from alianhub.work.calendar import builtin, preferences
from alianhub.work.calendar.events import EventEdits, new_details
from alianhub.work.calendar.rows import columns_of, time_columns
from alianhub.work.exports.records.own import Hours
from alianhub.work.imports.archives import Archive
from alianhub.work.imports.inputs import Warnings
from alianhub.work.imports.people import People
from alianhub.work.inputs import parse
from alianhub.work.timesheets.entries import entries_between
from alianhub.work.timesheets.weeks import SHEET_ROW, may_review

_SAME_IF = ("title", "starts", "ends", "recurrence", "task_id")
_EVENTS = Query(select(*events.c[_SAME_IF]).where(EVENT_VISIBLE))
_OVERLAPPING = Query(
    select(timesheets.c.id).where(
        timesheets.c.user_id == bindparam("user_id"),
        timesheets.c.workspace_id == VIEWER_WORKSPACE,
        (timesheets.c.monday == bindparam("monday"))
        | (
            (timesheets.c.starts_at < bindparam("ends_at"))
            & (timesheets.c.ends_at > bindparam("starts_at"))
        ),
    )
)


class Own:
    def __init__(self, actor: Actor, archive: Archive, people: People, warnings: Warnings) -> None:
        self._actor, self._archive, self._people, self._warnings = actor, archive, people, warnings
        self._had = set(map(tuple, actor.all(_EVENTS))) if archive.stored("event") else set()
        self._zones: dict[str, str] = {}
        self._sheets: list[Values] = []

    def fit_event(self, row: Values, whose: str) -> bool:
        """Whether it comes along. It is checked as a new event is."""
        if row["user_id"] != self._actor.user_id:
            self._warnings.add("A calendar is imported only by its own person. Left out", whose)
            return False
        try:
            given = _edits(row, timeZone=row["time_zone"], recurrence=row["recurrence"])
            row |= columns_of(new_details(given, "UTC"))
        except Invalid as problem:
            self._warnings.add(f"Events are left out ({problem.message})", row["title"] or "")
            return False
        self._zones[row["id"]] = row["time_zone"]
        return tuple(row[name] for name in _SAME_IF) not in self._had

    def fit_exception(self, row: Values) -> None:
        row["user_id"] = self._actor.user_id
        if row["starts"]:
            moved = new_details(_edits(row | {"title": "Moved"}), self._zones[row["event_id"]])
            row |= time_columns(moved.span)
        else:
            row["ends"] = None

    def fit_sheet(self, row: Values, whose: str) -> None:
        actor, week = self._actor, f"{row['monday']}, {whose}"
        if not (self._people.may_sign_as(row["user_id"]) and actor.may(Permission.TIMESHEET)):
            self._warnings.add("Timesheets that cannot go under their person are left out", week)
        elif _has_its_own(actor, row):
            self._warnings.add("Weeks that have time or a timesheet here keep their own", week)
        else:
            if row["status"] != "submitted" and not may_review(actor, row["user_id"]):
                self._warnings.add("Weeks that you may not review wait for a review again", week)
                unreviewed = dict.fromkeys(("reviewed_at", "reviewer_id", "sent_back_because"))
                row |= unreviewed | {"status": "submitted"}
            self._sheets.append(row)

    def add_sheets(self, actor: Actor) -> None:
        """Before the import's own time shows, so that an approval covers no other."""
        for row in self._sheets:
            if not _has_its_own(actor, row):
                columns = {name: value for name, value in row.items() if name in timesheets.c}
                journal.insert(SHEET_ROW, **columns, imported=True)

    def add_calendar(self, actor: Actor, member: Callable[[str], str | None]) -> None:
        if self._zones:
            builtin.require_room(actor)
        hours: Hours | None = self._archive.hours
        if hours and member(hours.id) == actor.user_id and not preferences.own_hours(actor):
            given = {"starts": hours.work_starts, "ends": hours.work_ends}
            days = {"workingDays": hours.working_days}
            preferences.set_hours(actor, parse(preferences.NewHours, given | days))


def _has_its_own(actor: Actor, sheet: Values) -> bool:
    week = {name: sheet[name] for name in ("user_id", "monday", "starts_at", "ends_at")}
    logged = entries_between(actor, sheet["user_id"], sheet["starts_at"], sheet["ends_at"])
    return bool(logged or actor.all(_OVERLAPPING, **week))


def _edits(row: Values, **more: str | None) -> EventEdits:
    plain = {name: row[name] for name in ("title", "location", "description", "busy")}
    return parse(EventEdits, plain | {"start": row["starts"], "end": row["ends"], **more})

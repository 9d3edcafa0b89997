"""Sending a week for approval, and approving, sending back or reopening it."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.own import TIMESHEET
from alianhub.access.permissions import Permission, RoleKind
from alianhub.errors import Conflict, Invalid, NotFound, Refused
from alianhub.journal import Change, Entry, Field, Kind
from alianhub.journal.describe import spell_minutes
from alianhub.storage.accounts import users
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.timesheets import timesheets
from alianhub.work.inputs import Input
from alianhub.work.notifications import notify
from alianhub.work.people import list_people
from alianhub.work.timesheets.entries import day_begins, entries_between

STATUS_WORDS = {
    "not_submitted": "Not submitted",
    "submitted": "Submitted",
    "approved": "Approved",
    "rejected": "Sent back",
    "reopened": "Reopened",
}
IN_REVIEW = ("submitted", "reopened")

_reviewers = users.alias("reviewers")
_SHEETS = (
    select(timesheets, users.c.name.label("person"), _reviewers.c.name.label("reviewer"))
    .select_from(
        TIMESHEET.source.outerjoin(_reviewers, _reviewers.c.id == timesheets.c.reviewer_id)
    )
    .where(TIMESHEET.reached)
)
_BY_ID = Query(_SHEETS.where(timesheets.c.id == bindparam("id")))
_OF_WEEKS = Query(
    _SHEETS.where(
        timesheets.c.user_id == bindparam("user_id"),
        timesheets.c.monday.between(bindparam("first"), bindparam("last")),
    )
)
_IN_REVIEW = Query(
    _SHEETS.where(one_of(timesheets.c.status, "statuses"))
    .order_by(timesheets.c.monday, users.c.folded)
    .limit(200)
)


def _guard(actor: Actor, entry: Entry) -> None:
    sheet = actor.one(_BY_ID, id=entry.row_id)
    takes_back = actor.is_admin and entry.values.get("imported")
    if sheet and sheet.user_id != actor.user_id and not takes_back:
        raise Refused("Only its own person sends a week for approval.")


SHEET_ROW = Kind(
    timesheets,
    "timesheet",
    subject=TIMESHEET,
    subject_column="id",
    permission=Permission.TIMESHEET,
    fields={
        "monday": Field("Week of"),
        "status": Field("Status", show=STATUS_WORDS.__getitem__),
        "total_minutes": Field("Time", show=spell_minutes),
        "entry_count": Field("Entries"),
        "note": Field("Note"),
        "sent_back_because": Field("Sent back because"),
    },
    undoable=False,
    undoable_if="imported",
    guard=_guard,
)


@dataclass(frozen=True)
class Week:
    person: Actor
    monday: date
    starts_at: datetime
    ends_at: datetime
    sheet: Row | None
    entries: list[Row]

    @property
    def status(self) -> str:
        return str(self.sheet.status) if self.sheet else "not_submitted"

    @property
    def days(self) -> list[date]:
        return [self.monday + timedelta(n) for n in range(7)]

    @property
    def total(self) -> int:
        return sum(entry.minutes or 0 for entry in self.entries)

    @property
    def digest(self) -> str:
        """Posted back by Approve, so that it locks only the entries that were shown."""
        shown = [(e.id, e.minutes, e.billable, e.description) for e in self.entries]
        return hashlib.sha256(repr(shown).encode()).hexdigest()

    def day_of(self, entry: Row) -> date:
        day: date = entry.started_at.astimezone(self.person.zone).date()
        return min(max(day, self.monday), self.days[-1])


class Sending(Input):
    note: Annotated[str, Limits(max_length=500)] | None = None


class Review(Input):
    decision: Literal["approved", "rejected", "reopened"]
    because: Annotated[str, Limits(max_length=500)] = ""
    digest: str = ""


def week_of(actor: Actor, person: Actor, day: date) -> Week:
    """Monday to Sunday in `person`'s time zone. They come from `whose_time`."""
    monday = day - timedelta(day.weekday())
    before, after = monday - timedelta(7), monday + timedelta(7)
    wanted = {"user_id": person.user_id, "first": before, "last": after}
    # A person's own week is theirs to know, even through a connection kept to some projects.
    sheets = {row.monday: row for row in actor.all(_OF_WEEKS, **wanted, viewer_limited_by=None)}
    sent = {start: sheet for start, sheet in sheets.items() if sheet.status != "rejected"}
    if monday in sent:
        since, until = sent[monday].starts_at, sent[monday].ends_at
    else:
        # Weeks meet exactly, so that no entry is in two or in none after a change of time zone.
        since = sent[before].ends_at if before in sent else day_begins(person, monday)
        until = sent[after].starts_at if after in sent else day_begins(person, after)
    entries = entries_between(actor, person.user_id, since, until)
    return Week(person, monday, since, until, sheets.get(monday), entries)


def find_sheet(actor: Actor, sheet_id: str) -> Row:
    sheet = actor.one(_BY_ID, id=sheet_id)
    if sheet is None:
        raise NotFound("timesheet")
    return sheet


def sheets_to_review(actor: Actor) -> list[Row]:
    return actor.all(_IN_REVIEW, statuses=IN_REVIEW) if actor.is_admin else []


def may_review(actor: Actor, user_id: str) -> bool:
    """An admin does not review their own week. An owner has nobody above them."""
    return actor.role == RoleKind.OWNER or (actor.is_admin and actor.user_id != user_id)


def submit_week(actor: Actor, day: date, sending: Sending) -> Week:
    actor.require(Permission.TIMESHEET)
    if actor.connection and actor.connection.limited:
        raise Refused("A week spans all projects, and this connection is kept to some.")
    week = week_of(actor, actor, day)
    if week.status not in ("not_submitted", "rejected"):
        raise Conflict(f"This week is already {STATUS_WORDS[week.status].lower()}.")
    if week.monday > actor.today:
        raise Invalid("That week has not begun.")
    values = {
        **_totals(week),
        "starts_at": week.starts_at,
        "ends_at": week.ends_at,
        "status": "submitted",
        "submitted_at": actor.now,
        "note": sending.note or "",
    }
    if week.sheet:
        unreviewed = dict.fromkeys(("reviewed_at", "reviewer_id", "sent_back_because"))
        journal.update(SHEET_ROW, week.sheet.id, **values, **unreviewed)
    else:
        own = {"workspace_id": actor.workspace_id, "user_id": actor.user_id, "monday": week.monday}
        journal.insert(SHEET_ROW, **own, **values)
    return week_of(actor, actor, day)


def review_week(actor: Actor, week: Week, review: Review) -> None:
    if not may_review(actor, week.person.user_id):
        raise Refused("Another admin, or an owner, reviews this week.")
    allowed = ("approved",) if review.decision == "reopened" else IN_REVIEW
    if week.sheet is None or week.status not in allowed:
        raise Conflict(f"This week is now {STATUS_WORDS[week.status].lower()}.")
    if review.decision == "approved" and review.digest != week.digest:
        raise Conflict("Its entries changed after you opened it.", "Check them, and approve again.")
    if review.decision == "rejected" and not review.because.strip():
        raise Invalid("Say why it is sent back.")
    journal.update(
        SHEET_ROW,
        week.sheet.id,
        status=review.decision,
        reviewer_id=actor.user_id,
        reviewed_at=actor.now,
        sent_back_because=review.because if review.decision == "rejected" else None,
        **(_totals(week) if review.decision == "approved" else {}),
    )


def _totals(week: Week) -> dict[str, int]:
    if any(entry.minutes is None for entry in week.entries):
        raise Conflict("A timer is still running in this week.", "It has to be stopped first.")
    return {"total_minutes": week.total, "entry_count": len(week.entries)}


@journal.on_sealed
def _tell_of_review(change: Change) -> None:
    actor = change.actor
    for entry in change.entries:
        by_hand = entry.kind is SHEET_ROW and not entry.values.get("imported")
        if by_hand and (status := entry.values.get("status")):
            if status == "submitted":
                told = {
                    p.id for p in list_people(actor) if p.role in (RoleKind.OWNER, RoleKind.ADMIN)
                }
            else:
                told = {find_sheet(actor, entry.row_id).user_id}
            text = f"{STATUS_WORDS[status]} by {actor.signature}"
            notify(actor, sorted(told - {actor.user_id}), entry.subject, text)

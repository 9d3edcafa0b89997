"""A person's working hours, and the secret of their feed."""

from datetime import date, time
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import bindparam, delete, select

from alianhub.access.actor import Actor, load_person
from alianhub.access.calendar import CALENDAR
from alianhub.access.visibility import VIEWER, VIEWER_WORKSPACE
from alianhub.errors import Invalid, NotFound
from alianhub.journal import Change
from alianhub.storage.calendar import calendar_preferences as preferences
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret, new_secret
from alianhub.storage.query import Query, upsert
from alianhub.work.calendar.times import Window, on_clock
from alianhub.work.inputs import Input
from alianhub.work.workdays import Week, week_of

_OWN = Query(
    select(preferences).where(
        preferences.c.workspace_id == VIEWER_WORKSPACE, preferences.c.user_id == VIEWER
    )
)
_BY_FEED = Query(select(preferences).where(preferences.c.feed_hash == bindparam("hash")))

Clock = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class NewHours(Input):
    starts: Clock
    ends: Clock
    working_days: Annotated[list[Annotated[int, Field(ge=0, le=6)]], Field(max_length=7)] | None = (
        None
    )


class Hours(NamedTuple):
    starts: time
    ends: time
    week: Week

    def on(self, actor: Actor, day: date) -> Window:
        return Window(on_clock(day, self.starts, actor.zone), on_clock(day, self.ends, actor.zone))


def hours_of(actor: Actor) -> Hours:
    own = actor.one(_OWN)
    if own is None or own.work_starts is None:
        return Hours(time(9), time(17), week_of(actor))
    week = Week(tuple(own.working_days)) if own.working_days else week_of(actor)
    return Hours(time.fromisoformat(own.work_starts), time.fromisoformat(own.work_ends), week)


def own_hours(actor: Actor) -> dict[str, Any] | None:
    """As they are stored, if the person has set any."""
    own = actor.one(_OWN)
    names = ("work_starts", "work_ends", "working_days")
    return {name: getattr(own, name) for name in names} if own and own.work_starts else None


def set_hours(actor: Actor, new: NewHours) -> None:
    """Days that are the workspace's go on following it."""
    if new.ends <= new.starts:
        raise Invalid("The working day must end after it starts.")
    days = sorted(set(new.working_days or ()))
    own_days = None if tuple(days) == week_of(actor).days else days
    _store(actor, work_starts=new.starts, work_ends=new.ends, working_days=own_days)


def has_feed(actor: Actor) -> bool:
    own = actor.one(_OWN)
    return bool(own and own.feed_hash)


def renew_feed(actor: Actor) -> str:
    """The new secret. Any earlier address stops working."""
    secret = new_secret()
    _store(actor, feed_hash=hash_secret(secret))
    record_privately(actor, "planner.feed", "Made a new address for the calendar feed.")
    return secret


def revoke_feed(actor: Actor) -> None:
    if has_feed(actor):
        _store(actor, feed_hash=None)
        record_privately(actor, "planner.feed", "Revoked the calendar feed.")


def person_of_feed(install: Install, db: Transaction, secret: str) -> Actor:
    own = db.one(_BY_FEED, {"hash": hash_secret(secret)})
    if own is None:
        raise NotFound("Feed")
    return load_person(install, db, own.workspace_id, own.user_id)


def forget_preferences(actor: Actor, user_id: str) -> None:
    actor.db.run(delete(preferences).filter_by(workspace_id=actor.workspace_id, user_id=user_id))


def record_privately(actor: Actor, action: str, text: str) -> None:
    line, calendar = Change(actor, action), CALENDAR(actor.user_id)
    line.note(calendar, text)
    line.seal(subject=calendar)


def _store(actor: Actor, **values: Any) -> None:
    own = {"workspace_id": actor.workspace_id, "user_id": actor.user_id}
    row = upsert(actor.db.dialect, preferences).values(own | values)
    actor.db.run(row.on_conflict_do_update(index_elements=list(own), set_=values))

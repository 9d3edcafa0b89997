"""Telling people things, and what they have been told."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, func, select, update

from alianhub.access.actor import Actor
from alianhub.access.things import Ref, labels, opens, path_of
from alianhub.access.visibility import VIEWER, VIEWER_WORKSPACE
from alianhub.errors import NotFound
from alianhub.integrations.mail import queue_mail
from alianhub.storage.accounts import User
from alianhub.storage.notifications import notifications
from alianhub.storage.query import Query, Row, insert_into, parameters, with_defaults

MAX_COUNTED = 100

_OWN = (notifications.c.user_id == VIEWER, notifications.c.workspace_id == VIEWER_WORKSPACE)
_UNREAD = notifications.c.read_at.is_(None)


def _visible() -> Select[Any]:
    still_open = opens(notifications.c.subject_kind, notifications.c.subject_id)
    return select(notifications).where(*_OWN, still_open)


def _page() -> Select[Any]:
    older = _visible().where(notifications.c.id < bindparam("before"))
    return older.order_by(notifications.c.id.desc()).limit(bindparam("limit"))


_ALL_PAGE, _UNREAD_PAGE = Query(_page), Query(lambda: _page().where(_UNREAD))
_ONE = Query(lambda: _visible().where(notifications.c.id == bindparam("id")))
_COUNT = Query(
    lambda: select(func.count().label("unread")).select_from(
        _visible().where(_UNREAD).limit(MAX_COUNTED).subquery()
    )
)
_MARK = Query(
    update(notifications)
    .where(*_OWN, _UNREAD)
    .where(notifications.c.id >= bindparam("first"), notifications.c.id <= bindparam("last"))
    .values(parameters(notifications, ["read_at"]))
)


class Notice(NamedTuple):
    row: Row
    subject_name: str


def notices_of(actor: Actor, before: str, limit: int, *, unread: bool = False) -> list[Notice]:
    """Newest first, and only about things that the actor can still open."""
    rows = actor.all(_UNREAD_PAGE if unread else _ALL_PAGE, before=before, limit=limit)
    names = labels(actor, map(_subject, rows))
    return [Notice(row, names[_subject(row)]) for row in rows]


def count_unread(actor: Actor) -> int:
    """Up to MAX_COUNTED."""
    return int(actor.value(_COUNT))


def open_notice(actor: Actor, notification_id: str) -> str:
    """Mark one as read, and return where it leads."""
    row = actor.one(_ONE, id=notification_id)
    if row is None:
        raise NotFound("notification")
    mark_read(actor, last=row.id, first=row.id)
    return row.path or path_of(_subject(row)) or "/"


def mark_read(actor: Actor, last: str, first: str = "") -> None:
    """Up to `last`, so that one which arrived after the page was shown stays unread."""
    actor.db.run(_MARK, actor.sight | {"first": first, "last": last, "read_at": actor.now})


def _subject(row: Row) -> Ref:
    return Ref(row.subject_kind, row.subject_id)


def notify(
    actor: Actor, user_ids: Iterable[str], subject: Ref, text: str, path: str | None = None
) -> None:
    """Tell those of the people who can open `subject`, by mail too where that is set up.

    `text` does not name the subject: its name is added for readers who can still open it.
    Call this from `journal.on_sealed`, so that a preview tells nobody.
    """
    for user_id in dict.fromkeys(user_ids):
        reader = actor.colleague(user_id)
        if reader is None or (name := labels(reader, [subject]).get(subject)) is None:
            continue
        row = {
            "workspace_id": actor.workspace_id,
            "user_id": user_id,
            "subject_kind": subject.kind,
            "subject_id": subject.id,
            "text": text,
            "path": path,
        }
        actor.db.run(insert_into(notifications), with_defaults(notifications, row))
        if actor.settings.smtp_url:
            email = actor.db.orm.get_one(User, user_id).email
            link = actor.settings.web_address + (path or path_of(subject) or "/")
            headline = f"{text}: {name}"
            queue_mail(actor.db, actor.settings, email, headline, f"{headline}\n\n{link}\n")

"""Messages and their threads, in a channel or a conversation."""

import re
from datetime import timedelta
from functools import cache
from typing import Annotated, Any

from pydantic import Field as Limits
from sqlalchemy import Select, Table, bindparam, func, or_, select, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.chat import CHANNEL
from alianhub.access.permissions import Permission
from alianhub.access.things import WORKSPACE
from alianhub.errors import Invalid, NotFound, Refused
from alianhub.journal import Change, Field, Kind, Values
from alianhub.journal.writing import current_rows
from alianhub.storage.accounts import users
from alianhub.storage.chat import conversations, messages
from alianhub.storage.query import Query, Row, insert_into, with_defaults
from alianhub.storage.types import AFTER_ALL_IDS, fold
from alianhub.work.chat.questions import keep_questions_current
from alianhub.work.chat.rooms import Room
from alianhub.work.inputs import Input, NotBlank
from alianhub.work.notifications import notify
from alianhub.work.people import list_people

# A person is told of a direct message only when the conversation has been quiet this long.
QUIET = timedelta(minutes=10)


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    actor.require_author(row["author_id"], "a message")


MESSAGE_ROW = Kind(
    messages,
    "message",
    subject=CHANNEL,
    subject_column="room_id",
    permission=Permission.TASK_COMMENT,
    fields={"text": Field("Text", long=True)},
    coupled=(frozenset({"text", "edited_at"}),),
    check=_check,
)


class Saying(Input):
    text: Annotated[str, Limits(max_length=10_000), NotBlank]


@cache
def _query(table: Table, which: str) -> Query:
    replies = table.alias("replies")
    count = (
        select(func.count())
        .where(replies.c.reply_to == table.c.id, replies.c.trashed_at.is_(None))
        .scalar_subquery()
    )
    live, older = table.c.trashed_at.is_(None), table.c.id < bindparam("before")
    rows: Select[Any] = (
        select(table, users.c.name.label("author"), count.label("replies"))
        .join(users, users.c.id == table.c.author_id)
        .where(table.c.room_id == bindparam("room_id"))
    )
    conditions = {
        "one": (table.c.id == bindparam("id"),),
        "all": (live, older),
        # A deleted message keeps its place while its thread has replies.
        "top": (table.c.reply_to.is_(None), or_(live, count > 0), older),
        "thread": (table.c.reply_to == bindparam("id"), live, older),
    }
    return Query(
        rows.where(*conditions[which]).order_by(table.c.id.desc()).limit(bindparam("limit"))
    )


def recent_messages(
    actor: Actor, room: Room, which: str, limit: int, before: str = AFTER_ALL_IDS, thread: str = ""
) -> list[Row]:
    """Newest first: "all" of them, the "top" ones, or the replies in a "thread"."""
    wanted = {"room_id": room.row.id, "before": before, "limit": limit, "id": thread}
    return actor.db.all(_query(room.table, which), wanted)


def find_message(actor: Actor, room: Room, message_id: str) -> Row:
    found = recent_messages(actor, room, "one", 1, thread=message_id)
    if not found or (found[0].trashed_at and not found[0].replies):
        raise NotFound("message")
    return found[0]


def may_post(actor: Actor, room: Room) -> bool:
    return room.direct or actor.may(Permission.TASK_COMMENT, room.row.overrides)


def post_message(actor: Actor, room: Room, saying: Saying, reply_to: str | None = None) -> str:
    """A reply to a reply joins the same thread."""
    parent = find_message(actor, room, reply_to) if reply_to else None
    row = {
        "room_id": room.row.id,
        "reply_to": parent and (parent.reply_to or parent.id),
        "author_id": actor.user_id,
        "text": saying.text,
    }
    if not room.direct:
        actor.require(Permission.TASK_COMMENT, room.row.overrides)
        return journal.insert(MESSAGE_ROW, **row)
    if actor.colleague(room.row.user_id) is None:
        raise Invalid(f"{room.row.name} has left the workspace.")
    row = with_defaults(room.table, row)
    actor.db.run(insert_into(room.table), row)
    keep_questions_current(actor, row)
    actor.db.run(update(conversations).filter_by(id=room.row.id).values(last_message_at=actor.now))
    if actor.now - (room.row.last_message_at or actor.now - QUIET) >= QUIET:
        told, text = {room.row.user_id} - {actor.user_id}, f"{actor.name} sent you a direct message"
        notify(actor, told, WORKSPACE(actor.workspace_id), text, f"/chat/{room.row.id}")
    return str(row["id"])


def edit_message(actor: Actor, room: Room, message: Row, saying: Saying) -> None:
    if message.author_id != actor.user_id or message.trashed_at or not may_post(actor, room):
        raise Refused("Only its author may edit a message.")
    if saying.text != message.text:
        _write(actor, room, message, text=saying.text, edited_at=actor.now)


def delete_message(actor: Actor, room: Room, message: Row) -> None:
    if message.author_id != actor.user_id and (room.direct or not actor.is_admin):
        raise Refused("Only its author, or in a channel an admin, may delete a message.")
    # Nothing can bring a direct message back, so its words go too.
    erased = {"text": ""} if room.direct else {}
    _write(actor, room, message, trashed_at=message.trashed_at or actor.now, **erased)


def _write(actor: Actor, room: Room, message: Row, **values: Any) -> None:
    if room.direct:
        actor.db.run(update(room.table).filter_by(id=message.id).values(values))
        keep_questions_current(actor, message._asdict() | values)
    else:
        journal.update(MESSAGE_ROW, message.id, **values)


@journal.on_sealed
def _follow_questions(change: Change) -> None:
    written = (entry for entry in change.entries if entry.kind is MESSAGE_ROW)
    for row in current_rows(change.actor.db, written).values():
        keep_questions_current(change.actor, row)


@journal.on_sealed
def _notify_mentioned(change: Change) -> None:
    actor = change.actor
    for entry in change.entries:
        if entry.kind is MESSAGE_ROW and entry.old is None and "@" in entry.values["text"]:
            said, thread = fold(entry.values["text"]), entry.values.get("reply_to")
            named = [
                person.id
                for person in list_people(actor)
                if re.search(rf"(?<!\w)@{re.escape(fold(person.name))}(?!\w)", said)
            ]
            path = f"/chat/{entry.subject.id}" + (f"?thread={thread}" if thread else "")
            notify(actor, named, entry.subject, f"{actor.name} mentioned you", path)

"""Comment threads on a doc. Whoever can open the doc may comment."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import PAGE, PERSON
from alianhub.errors import Invalid, NotFound, Refused
from alianhub.journal import Change, Entry, Field, Kind, Values
from alianhub.journal.writing import current_row
from alianhub.storage.accounts import users
from alianhub.storage.docs import page_comments as comments
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.work.comments import MENTION, mark_mentions
from alianhub.work.docs.finding import can_read, people_around
from alianhub.work.inputs import Input, NotBlank
from alianhub.work.notifications import notify
from alianhub.work.people import find_person

_first, _holders = comments.alias("first_comment"), users.alias("holders")
# A reply is shown only while its thread is, so it goes and comes back with the first comment.
_LIVE = (
    select(comments, users.c.name.label("author"), _holders.c.name.label("assignee"))
    .join(users, users.c.id == comments.c.author_id)
    .outerjoin(_holders, _holders.c.id == comments.c.assignee_id)
    .outerjoin(_first, _first.c.id == comments.c.thread_id)
    .where(comments.c.trashed_at.is_(None), _first.c.trashed_at.is_(None))
)
_on_doc = _LIVE.where(comments.c.page_id == bindparam("page_id"))
_ONE = Query(_on_doc.where(comments.c.id == bindparam("id")))
_OLDEST_FIRST = Query(
    _on_doc.where(comments.c.id > bindparam("after"))
    .order_by(comments.c.id)
    .limit(bindparam("limit"))
)
_THREADS = Query(
    _on_doc.where(comments.c.thread_id.is_(None), comments.c.id < bindparam("before"))
    .order_by(comments.c.id.desc())
    .limit(bindparam("limit"))
)
_REPLIES = Query(_LIVE.where(one_of(comments.c.thread_id, "ids")).order_by(comments.c.id))


class Remark(Input):
    text: Annotated[str, Limits(max_length=10_000), NotBlank]


def may_steer(actor: Actor, *states: Mapping[str, Any]) -> bool:
    """An assigned thread is for its author, its holder, whoever assigned it, and admins."""
    on_it = {
        s.get(column) for s in states for column in ("author_id", "assignee_id", "assigned_by")
    }
    return actor.is_admin or actor.user_id in on_it or not any(s.get("assignee_id") for s in states)


def _require_steering(actor: Actor, *states: Mapping[str, Any]) -> None:
    if not may_steer(actor, *states):
        raise Refused(
            "This thread is assigned, so only the people on it or an admin may change it."
        )


def _require_reader(actor: Actor, user_id: str | None, doc_id: str) -> None:
    if user_id and not can_read(actor, user_id, doc_id):
        raise Invalid("That person cannot open this doc, so cannot hold a thread on it.")


def _check(actor: Actor, row: Values, replaced: Values) -> None:
    if "trashed_at" in replaced:
        actor.require_author(row["author_id"], "a comment")
    if "assignee_id" in replaced:
        _require_reader(actor, row["assignee_id"], row["page_id"])


def _guard(actor: Actor, entry: Entry) -> None:
    if entry.old and "trashed_at" not in entry.old:
        _require_steering(actor, current_row(actor.db, entry.kind, entry.row_id) or {}, entry.old)


def as_typed(text: str) -> str:
    return MENTION.sub(r"@\1", text)


COMMENT_ROW = Kind(
    comments,
    "comment",
    subject=PAGE,
    subject_column="page_id",
    permission=Permission.PROJECT_DETAILS,
    fields={
        "text": Field("Text", show=as_typed, long=True),
        "assignee_id": Field("Assigned to", names=PERSON),
        "resolved": Field("Resolved"),
    },
    coupled=(frozenset({"assignee_id", "assigned_by"}),),
    check=_check,
    guard=_guard,
)


def comments_of(actor: Actor, doc: Row, limit: int, after: str | None = None) -> list[Row]:
    return actor.all(_OLDEST_FIRST, page_id=doc.id, after=after or "", limit=limit)


def threads_of(
    actor: Actor, doc: Row, limit: int, before: str | None = None
) -> list[tuple[Row, list[Row]]]:
    """Each thread's first comment, newest first, with its replies, oldest first."""
    firsts = actor.all(_THREADS, page_id=doc.id, before=before or AFTER_ALL_IDS, limit=limit)
    replies: dict[str, list[Row]] = {first.id: [] for first in firsts}
    for reply in actor.all(_REPLIES, ids=replies):
        replies[reply.thread_id].append(reply)
    return [(first, replies[first.id]) for first in firsts]


def _find(actor: Actor, doc: Row, comment_id: str) -> Row:
    comment = actor.one(_ONE, page_id=doc.id, id=comment_id.strip().lower())
    if comment is None:
        raise NotFound("comment", "Use the id of a comment on this doc.")
    return comment


def find_thread(actor: Actor, doc: Row, comment_id: str) -> Row:
    """The first comment of the thread that a comment is in."""
    comment = _find(actor, doc, comment_id)
    return _find(actor, doc, comment.thread_id) if comment.thread_id else comment


def add_comment(actor: Actor, doc: Row, text: str, thread: Row | None = None) -> str:
    actor.require(Permission.PROJECT_DETAILS)
    return journal.insert(
        COMMENT_ROW,
        page_id=doc.id,
        thread_id=thread and thread.id,
        author_id=actor.user_id,
        agent_name=actor.agent_name,
        text=text,
    )


def remove_comment(actor: Actor, doc: Row, comment_id: str) -> None:
    comment = _find(actor, doc, comment_id)
    actor.require_author(comment.author_id, "a comment")
    journal.update(COMMENT_ROW, comment.id, trashed_at=actor.now)


def assign_thread(actor: Actor, thread: Row, person: str | None) -> str | None:
    """Returns the id of whoever now holds it."""
    _require_steering(actor, thread._asdict())
    holder: str | None = find_person(actor, person).id if person else None
    _require_reader(actor, holder, thread.page_id)
    if holder != thread.assignee_id:
        giver = holder and actor.user_id
        journal.update(COMMENT_ROW, thread.id, assignee_id=holder, assigned_by=giver)
    return holder


def resolve_thread(actor: Actor, thread: Row, resolved: bool) -> None:
    _require_steering(actor, thread._asdict())
    journal.update(COMMENT_ROW, thread.id, resolved=resolved)


def with_mentions(actor: Actor, doc: Row, text: str) -> str:
    """Turn each "@Full Name" that a person typed into a mention."""
    people = people_around(actor, doc) if "@" in text else []
    return mark_mentions(text, [(person.name, person.id) for person in people])


def mentioned_in(actor: Actor, doc_id: str, text: str) -> list[str]:
    """Those whom a comment names and who can read the doc."""
    named = {target for _name, target in MENTION.findall(text)}
    return sorted(user_id for user_id in named if can_read(actor, user_id, doc_id))


@journal.on_sealed
def _tell(change: Change) -> None:
    """Each person hears once of each comment. An undo tells nobody."""
    actor = change.actor
    for entry in change.entries:
        if entry.kind is COMMENT_ROW and not entry.root:
            path = f"/docs/{entry.subject.id}#comment-{entry.row_id}"
            for user_id, deed in dict(_news(actor, entry)).items():
                if user_id != actor.user_id or actor.connection:
                    notify(actor, [user_id], entry.subject, f"{actor.signature} {deed}", path)


def _news(actor: Actor, entry: Entry) -> Iterator[tuple[str, str]]:
    """The most personal reason comes last."""
    new = entry.new or {}
    if "thread_id" in new and (thread := current_row(actor.db, COMMENT_ROW, new["thread_id"])):
        for user_id in filter(None, (thread["author_id"], thread["assignee_id"])):
            yield user_id, "replied in your thread"
    for user_id in mentioned_in(actor, entry.subject.id, new.get("text", "")):
        yield user_id, "mentioned you"
    if new.get("assignee_id"):
        yield new["assignee_id"], "assigned you a comment"

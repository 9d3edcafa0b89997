"""Comments on tasks, and the mentions in them."""

import re
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import TASK
from alianhub.errors import NotFound, Refused
from alianhub.journal import Field, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.comments import comments
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.tasks import tasks
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.work.inputs import NotBlank
from alianhub.work.people import admitted_to_list, people_of_list

_AS_LABEL = str.maketrans("[]@", "()＠")
MENTION = re.compile(r"@\[([^\[\]\n]{1,100})\]\(([0-9a-f]{24}|everyone)\)")

CommentText = Annotated[str, Limits(max_length=20_000), NotBlank]

_LIVE = (comments.c.task_id == bindparam("task_id"), comments.c.trashed_at.is_(None))
_COMMENTS = (
    select(
        comments.c.id,
        comments.c.reply_to,
        comments.c.author_id,
        users.c.name.label("author"),
        comments.c.agent_name,
        comments.c.automated,
        comments.c.created_at,
        comments.c.edited_at,
        comments.c.text,
    )
    .join(users, users.c.id == comments.c.author_id)
    .where(*_LIVE)
)
_page = (
    _COMMENTS.where(comments.c.id < bindparam("before"))
    .order_by(comments.c.id.desc())
    .limit(bindparam("limit"))
)
_NEWEST_FIRST = Query(_page)
_THREADS = Query(_page.where(comments.c.reply_to.is_(None)))
_REPLIES = Query(_COMMENTS.where(one_of(comments.c.reply_to, "ids")).order_by(comments.c.id))
_ONE = Query(_COMMENTS.where(comments.c.id == bindparam("id")))
_TASK_OF = Query(
    select(comments.c.task_id)
    .select_from(sql.TASKS.join(comments, comments.c.task_id == tasks.c.id))
    .where(comments.c.id == bindparam("id"), comments.c.trashed_at.is_(None), sql.TASK_VISIBLE)
)
_HAS_REPLY = Query(
    select(comments.c.id).where(*_LIVE, comments.c.reply_to == bindparam("id")).limit(1)
)


def _in_use(actor: Actor, row: Values) -> str | None:
    replied = actor.one(_HAS_REPLY, task_id=row["task_id"], id=row["id"])
    return "someone has replied to it" if replied else None


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    actor.require_author(row["author_id"], "a comment")
    if row["reply_to"] and not row["trashed_at"]:
        _find(actor, row["task_id"], row["reply_to"])


COMMENT_ROW = Kind(
    comments,
    "comment",
    subject=TASK,
    subject_column="task_id",
    permission=Permission.TASK_COMMENT,
    fields={"text": Field("Text", show=lambda text: MENTION.sub(r"@\1", text), long=True)},
    in_use=_in_use,
    check=_check,
)


def comments_of(actor: Actor, task: Row, limit: int, before: str = AFTER_ALL_IDS) -> list[Row]:
    """Newest first. `before` is the id of the last comment already seen."""
    return actor.db.all(_NEWEST_FIRST, {"task_id": task.id, "before": before, "limit": limit})


def threads_of(
    actor: Actor, task: Row, limit: int, before: str = AFTER_ALL_IDS
) -> list[tuple[Row, list[Row]]]:
    """Each thread's first comment, newest first, with its replies, oldest first."""
    firsts = actor.all(_THREADS, task_id=task.id, before=before, limit=limit)
    replies: dict[str, list[Row]] = {first.id: [] for first in firsts}
    for reply in actor.all(_REPLIES, task_id=task.id, ids=replies):
        replies[reply.reply_to].append(reply)
    return [(first, replies[first.id]) for first in firsts]


def _find(actor: Actor, task_id: str, comment_id: str) -> Row:
    comment = actor.one(_ONE, task_id=task_id, id=comment_id.strip().lower())
    if comment is None:
        raise NotFound("comment", "Use the id of a comment on this task.")
    return comment


def task_with_comment(actor: Actor, comment_id: str) -> str | None:
    task_id: str | None = actor.value(_TASK_OF, id=comment_id)
    return task_id


def edit_comment(actor: Actor, task: Row, comment_id: str, text: str) -> bool:
    """A person edits what they wrote, and an agent what an agent wrote for its person."""
    comment = _find(actor, task.id, comment_id)
    actor.require(Permission.TASK_COMMENT, task.overrides)
    if comment.automated:
        raise Refused("An automation wrote this comment, so it cannot be edited.")
    if actor.connection and not comment.agent_name:
        raise Refused("A person wrote this comment, so an agent may not change it.")
    if comment.author_id != actor.user_id or (comment.agent_name and not actor.connection):
        raise Refused("Only whoever wrote a comment may change it.")
    if text != comment.text:
        journal.update(COMMENT_ROW, comment.id, text=text, edited_at=actor.now)
    return bool(text != comment.text)


def remove_comment(actor: Actor, task: Row, comment_id: str) -> None:
    row = {**_find(actor, task.id, comment_id)._asdict(), "task_id": task.id}
    actor.require(Permission.TASK_COMMENT, task.overrides)
    _check(actor, row | {"trashed_at": actor.now}, {})
    if why := _in_use(actor, row):
        raise Refused(f"The comment stays, because {why}.")
    journal.update(COMMENT_ROW, row["id"], trashed_at=actor.now)


def add_comment(actor: Actor, task: Row, text: str, reply_to: str | None = None) -> str:
    """A reply to a reply joins the same thread."""
    actor.require(Permission.TASK_COMMENT, task.overrides)
    if reply_to:
        answered = _find(actor, task.id, reply_to)
        reply_to = answered.reply_to or answered.id
    return journal.insert(
        COMMENT_ROW,
        task_id=task.id,
        reply_to=reply_to,
        author_id=actor.user_id,
        agent_name=actor.agent_name,
        automated=True if actor.via else None,
        text=text,
    )


def with_mentions(actor: Actor, task: Row, text: str) -> str:
    """Turn each "@Full Name" or "@all" that a person typed, outside code, into a mention."""
    if "@" not in text:
        return text
    people = ((person.name, person.id) for person in people_of_list(actor, task.list_id))
    return mark_mentions(text, [("all", "everyone"), *people])


def mark_mentions(text: str, people: list[tuple[str, str]]) -> str:
    """`people` holds each name that may be typed, with the id that it stands for."""
    marks = {name.lower(): f"@[{name.translate(_AS_LABEL)}]({target})" for name, target in people}
    names = "|".join(map(re.escape, sorted((name for name, _ in people), key=len, reverse=True)))
    typed = re.compile(rf"`[^`]*`|(?<![\w/])@({names})(?!\w)", re.IGNORECASE)
    return typed.sub(lambda found: marks.get((found[1] or "").lower(), found[0]), text)


def mentioned_in(actor: Actor, task: Row, text: str) -> list[str]:
    """Who a comment reaches: those it names who can open the task. Agents need tasks:manage."""
    named = {target for _name, target in MENTION.findall(text)}
    if not named or not actor.holds(Scope.TASKS_MANAGE):
        return []
    if "everyone" in named:
        return [p.id for p in people_of_list(actor, task.list_id) if p.id != actor.user_id]
    return sorted(admitted_to_list(actor, task.list_id, named))

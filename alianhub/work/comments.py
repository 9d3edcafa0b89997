"""Comments on tasks, and the mentions in them."""

import re
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import TASK
from alianhub.errors import Refused
from alianhub.journal import Change, Field, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.comments import comments
from alianhub.storage.query import Query, Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.work.inputs import NotBlank
from alianhub.work.notifications import notify
from alianhub.work.people import admitted_to_list, people_of_list
from alianhub.work.tasks.finding import find_task

MENTION = re.compile(r"@\[([^\[\]\n]{1,100})\]\(([0-9a-f]{24}|everyone)\)")

CommentText = Annotated[str, Limits(max_length=20_000), NotBlank]

_LIVE = (comments.c.task_id == bindparam("task_id"), comments.c.trashed_at.is_(None))
_NEWEST_FIRST = Query(
    select(
        comments.c.id,
        comments.c.reply_to,
        comments.c.author_id,
        users.c.name.label("author"),
        comments.c.agent_name,
        comments.c.created_at,
        comments.c.text,
    )
    .join(users, users.c.id == comments.c.author_id)
    .where(*_LIVE, comments.c.id < bindparam("before"))
    .order_by(comments.c.id.desc())
    .limit(bindparam("limit"))
)
_HAS_REPLY = Query(
    select(comments.c.id).where(*_LIVE, comments.c.reply_to == bindparam("id")).limit(1)
)


def _in_use(actor: Actor, row: Values) -> str | None:
    replied = actor.one(_HAS_REPLY, task_id=row["task_id"], id=row["id"])
    return "someone has replied to it" if replied else None


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if row["author_id"] != actor.user_id and not actor.is_admin:
        raise Refused("Only its author or an admin may take a comment back.")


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


def add_comment(actor: Actor, task: Row, text: str) -> str:
    actor.require(Permission.TASK_COMMENT, task.overrides)
    return journal.insert(
        COMMENT_ROW,
        task_id=task.id,
        author_id=actor.user_id,
        agent_name=actor.agent_name,
        text=text,
    )


def mentioned_in(actor: Actor, task: Row, text: str) -> list[str]:
    """Who a comment reaches: those it names who can open the task. Agents need tasks:manage."""
    named = {target for _name, target in MENTION.findall(text)}
    if not named or not actor.holds(Scope.TASKS_MANAGE):
        return []
    if "everyone" in named:
        return [p.id for p in people_of_list(actor, task.list_id) if p.id != actor.user_id]
    return sorted(admitted_to_list(actor, task.list_id, named))


@journal.on_sealed
def _notify_mentioned(change: Change) -> None:
    actor = change.actor
    for entry in change.entries:
        if entry.kind is COMMENT_ROW and entry.old is None and "@[" in entry.values["text"]:
            task = find_task(actor, entry.subject.id)
            people = mentioned_in(actor, task, entry.values["text"])
            notify(actor, people, entry.subject, f"{actor.signature} mentioned you")

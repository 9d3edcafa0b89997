"""Making a task of a channel's message or a task's comment."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.chat import CHANNEL
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import TASK, Ref, path_of
from alianhub.errors import Invalid, NotFound
from alianhub.journal.change import open_change
from alianhub.storage.accounts import users
from alianhub.storage.chat import channels, messages
from alianhub.storage.comments import comments
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks
from alianhub.work.chat.rooms import CHANNEL_ROWS
from alianhub.work.comments import MENTION
from alianhub.work.inputs import parse
from alianhub.work.lists import find_list
from alianhub.work.people import opens_to_more
from alianhub.work.projects import find_project
from alianhub.work.tasks.changing import create_task
from alianhub.work.tasks.inputs import NewTask

MAX_TITLE, MAX_DESCRIPTION = 250, 20_000

_MESSAGE = Query(
    CHANNEL_ROWS.add_columns(messages.c.text, users.c.name.label("author"))
    .join(messages, messages.c.room_id == channels.c.id)
    .join(users, users.c.id == messages.c.author_id)
    .where(messages.c.id == bindparam("id"), messages.c.trashed_at.is_(None))
)
_COMMENT = Query(
    select(
        tasks.c.id,
        tasks.c.list_id,
        sql.TASK_KEY.label("key"),
        comments.c.text,
        users.c.name.label("author"),
    )
    .select_from(
        sql.TASKS.join(comments, comments.c.task_id == tasks.c.id).join(
            users, users.c.id == comments.c.author_id
        )
    )
    .where(comments.c.id == bindparam("id"), comments.c.trashed_at.is_(None), sql.TASK_VISIBLE)
)


@dataclass(frozen=True)
class Source:
    text: str
    # Such as "a comment by Sample Owner on WEB-1".
    origin: str
    place: Ref
    list_id: str | None
    in_private_channel: bool = False

    def is_disclosed_by(self, actor: Actor, task: Row) -> bool:
        """Whether someone who could not read it may be able to open the task."""
        if self.list_id:
            return opens_to_more(actor.db, self.list_id, task.list_id)
        return self.in_private_channel


def find_source(actor: Actor, text: str) -> Source:
    wanted = text.strip().lower()
    if comment := actor.one(_COMMENT, id=wanted):
        origin = f"a comment by {comment.author} on {comment.key}"
        return Source(comment.text, origin, TASK(comment.id), comment.list_id)
    # As the person sees it, so that a missing scope can be told from a missing message.
    message = actor.one(_MESSAGE, id=wanted, viewer_reads_chat=int(actor.may(Permission.TASK_LIST)))
    if message is None:
        raise NotFound("message", ok=False)
    if not actor.holds(Scope.CHAT_READ):
        raise Invalid("A message in a channel needs chat:read, which you do not hold.", ok=False)
    origin = f"a message by {message.author} in #{message.name}"
    return Source(message.text, origin, CHANNEL(message.id), message.list_id, message.private)


def create_from(
    actor: Actor,
    source: Source,
    project: str | None,
    list_name: str | None,
    details: dict[str, object],
) -> Row:
    """`details` are those of a new task. Without a project, it goes where the message is."""
    if project is None:
        if source.list_id is None:
            raise Invalid("This channel belongs to no list.", "Name the project for the task.")
        project, list_name = (
            find_list(actor, source.list_id).project_id,
            list_name or source.list_id,
        )
    footer = f"\n\nFrom {source.origin}: {actor.settings.web_address}{path_of(source.place)}"
    room = MAX_DESCRIPTION - len(footer)
    text = source.text if len(source.text) <= room else source.text[: room - 1] + "…"
    title = MENTION.sub(r"@\1", source.text).strip().splitlines()[0][:MAX_TITLE]
    new = parse(NewTask, {"title": title, **details, "description": text + footer})
    task = create_task(actor, find_project(actor, project), list_name, new)
    for entry in open_change().entries:
        if entry.subject.id == task.id:
            entry.copied_from = source.place
    return task

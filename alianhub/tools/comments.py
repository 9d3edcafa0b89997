"""Comments on tasks."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, ONE_TASK_UNFILED, tool
from alianhub.tools.tasks.rows import OnTask, WriteOnTask
from alianhub.work.comments import CommentText, add_comment, comments_of, mentioned_in
from alianhub.work.tasks.finding import find_task


class CommentArguments(WriteOnTask):
    body: CommentText


class Commented(TypedDict):
    commentId: str
    mentioned: list[str]


@tool(
    "task.comment",
    "Comment on a task.",
    managing_about="Comment on a task. @[Name](userId) notifies a member, and @[All](everyone) "
    "all who can open the task.",
    scope=Scope.TASKS_WRITE,
    toolset="core",
    rating=ONE_TASK_UNFILED,
)
def task_comment(actor: Actor, args: CommentArguments) -> Commented:
    task = find_task(actor, args.task_id)
    comment_id = add_comment(actor, task, args.body)
    return {"commentId": comment_id, "mentioned": mentioned_in(actor, task, args.body)}


class CommentsArguments(Paged, OnTask):
    pass


class Comment(TypedDict):
    commentId: str
    text: str
    type: str
    authorId: str
    author: str
    actorType: str
    replyTo: str | None
    createdAt: str


class Comments(More):
    comments: list[Comment]


@tool(
    "comments.list",
    "A task's comments, newest first.",
    scope=Scope.TASKS_READ,
    settings=(DATA,),
    toolset="core",
)
def comments_list(actor: Actor, args: CommentsArguments) -> Comments:
    task = find_task(actor, args.task_id)

    def fetch(before: str | None, limit: int) -> list[Row]:
        return comments_of(actor, task, limit, before or AFTER_ALL_IDS)

    rows, more = page(actor, args, fetch, lambda comment: comment.id)
    comments: list[Comment] = [
        {
            "commentId": row.id,
            "text": row.text,
            "type": "text",
            "authorId": row.author_id,
            "author": row.author,
            "actorType": "agent" if row.agent_name else "person",
            "replyTo": row.reply_to,
            "createdAt": actor.local(row.created_at),
        }
        for row in rows
    ]
    return {"comments": comments, **more}

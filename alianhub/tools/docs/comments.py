"""Comment threads on docs."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.tool import WriteArguments
from alianhub.storage.query import Row
from alianhub.tools.docs.changing import ON_A_DOC
from alianhub.tools.docs.reading import OnDoc
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import WORK, tool
from alianhub.work.docs.comments import (
    Remark,
    add_comment,
    assign_thread,
    comments_of,
    find_thread,
    mentioned_in,
)
from alianhub.work.docs.finding import find_doc
from alianhub.work.inputs import Name, OptionalName


class ListArguments(Paged, OnDoc):
    pass


class Comment(TypedDict):
    commentId: str
    threadId: str | None
    text: str
    authorId: str
    author: str
    actorType: str
    assigneeId: str | None
    assignee: str | None
    resolved: bool
    createdAt: str


class Comments(More):
    comments: list[Comment]


@tool(
    "page.comments.list",
    "A doc's comments, oldest first. A reply has a threadId; the first comment of a thread says "
    "who holds it and whether it is resolved.",
    scope=Scope.DOCS_READ,
    settings=(WORK,),
    toolset="docs",
)
def page_comments_list(actor: Actor, args: ListArguments) -> Comments:
    doc = find_doc(actor, args.page_id)
    rows, more = page(
        actor, args, lambda after, limit: comments_of(actor, doc, limit, after), lambda c: c.id
    )
    comments: list[Comment] = [
        {
            "commentId": row.id,
            "threadId": row.thread_id,
            "text": row.text,
            "authorId": row.author_id,
            "author": row.author,
            "actorType": "agent" if row.agent_name else "person",
            "assigneeId": row.assignee_id,
            "assignee": row.assignee,
            "resolved": row.resolved,
            "createdAt": actor.local(row.created_at),
        }
        for row in rows
    ]
    return {"comments": comments, **more}


class CommentArguments(WriteArguments, Remark, OnDoc):
    pass


class Commented(TypedDict):
    commentId: str
    threadId: str
    mentioned: list[str]


def _comment(actor: Actor, doc: Row, text: str, thread: Row | None = None) -> Commented:
    comment_id = add_comment(actor, doc, text, thread)
    return {
        "commentId": comment_id,
        "threadId": thread.id if thread else comment_id,
        "mentioned": mentioned_in(actor, doc.id, text),
    }


@tool(
    "page.comment.create",
    "Start a comment thread on a doc, in plain text. @[Name](userId) notifies a member.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="docs",
    rating=ON_A_DOC,
)
def page_comment_create(actor: Actor, args: CommentArguments) -> Commented:
    return _comment(actor, find_doc(actor, args.page_id), args.text)


class ReplyArguments(CommentArguments):
    comment_id: Name


@tool(
    "page.comment.reply",
    "Answer in the thread of a comment on a doc.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="docs",
    rating=ON_A_DOC,
)
def page_comment_reply(actor: Actor, args: ReplyArguments) -> Commented:
    doc = find_doc(actor, args.page_id)
    return _comment(actor, doc, args.text, find_thread(actor, doc, args.comment_id))


class AssignArguments(WriteArguments, OnDoc):
    comment_id: Name
    assignee_id: OptionalName


class Assigned(TypedDict):
    threadId: str
    assigneeId: str | None


@tool(
    "page.comment.assign",
    'Give a thread on a doc to a member who can read it; null or "" clears that. Once it is '
    "assigned, only the people on it or an admin can pass it on.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="docs",
    rating=ON_A_DOC,
)
def page_comment_assign(actor: Actor, args: AssignArguments) -> Assigned:
    thread = find_thread(actor, find_doc(actor, args.page_id), args.comment_id)
    return {"threadId": thread.id, "assigneeId": assign_thread(actor, thread, args.assignee_id)}

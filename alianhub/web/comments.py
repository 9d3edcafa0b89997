"""Comments on the task page."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.errors import Conflict, NotFound
from alianhub.storage.query import Row
from alianhub.web.tasks import back_to
from alianhub.web.views import action, read_form
from alianhub.work.comments import (
    CommentText,
    add_comment,
    edit_comment,
    remove_comment,
    with_mentions,
)
from alianhub.work.inputs import Input
from alianhub.work.tasks.finding import find_task

blueprint = Blueprint("comments", __name__, url_prefix="/tasks/<task_id>/comments")


class _Comment(Input):
    text: CommentText


def _text(actor: Actor, task: Row) -> str:
    return with_mentions(actor, task, read_form(_Comment).text)


@contextmanager
def _unless_removed() -> Iterator[None]:
    try:
        yield
    except NotFound:
        advice = "What you wrote is in the box for a new comment."
        raise Conflict("That comment has been removed.", advice) from None


@action(blueprint, "", form_on="tasks.show")
def add(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    return back_to(task, f"comment-{add_comment(actor, task, _text(actor, task))}")


@action(blueprint, "/<comment_id>/replies", form_on="tasks.show")
def reply(actor: Actor, task_id: str, comment_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    with _unless_removed():
        return back_to(task, f"comment-{add_comment(actor, task, _text(actor, task), comment_id)}")


@action(blueprint, "/<comment_id>", form_on="tasks.show")
def edit(actor: Actor, task_id: str, comment_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    with _unless_removed():
        edit_comment(actor, task, comment_id, _text(actor, task))
    return back_to(task, f"comment-{comment_id}")


@action(blueprint, "/<comment_id>/remove", form_on="tasks.show")
def remove(actor: Actor, task_id: str, comment_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    remove_comment(actor, task, comment_id)
    return back_to(task, "comments")

"""One task."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK, labels
from alianhub.journal.audit import history
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, page, read_form, require_unchanged, see_other
from alianhub.work.comments import CommentText, add_comment, comments_of
from alianhub.work.inputs import Input, Name
from alianhub.work.links import NewLink, add_link
from alianhub.work.people import names_of
from alianhub.work.statuses import find_status, statuses_of
from alianhub.work.tasks.brief import brief_of
from alianhub.work.tasks.changing import create_subtask, set_status, update_task
from alianhub.work.tasks.finding import ancestors_of, find_task, subtasks_of
from alianhub.work.tasks.inputs import PRIORITIES, NewTask, TaskEdits
from alianhub.work.time import own_minutes, running_timer, start_timer, stop_timer

blueprint = Blueprint("tasks", __name__, url_prefix="/tasks/<task_id>")

COMMENTS_SHOWN = 50


class _NewComment(Input):
    text: CommentText


class _NewStatus(Input):
    status: Name


@page(blueprint, "")
def show(actor: Actor, task_id: str) -> str:
    task = find_task(actor, task_id)
    ancestors = [TASK(ancestor) for ancestor in ancestors_of(task)]
    names = labels(actor, ancestors)
    older_than = request.args.get("before") or AFTER_ALL_IDS
    comments = comments_of(actor, task, COMMENTS_SHOWN + 1, older_than)
    sees_history = actor.may(Permission.TASK_ACTIVITY)
    return render_template(
        "tasks/show.html",
        task=task,
        brief=brief_of(actor, task),
        ancestors=[(ref.id, names[ref]) for ref in ancestors if ref in names],
        subtasks=subtasks_of(actor, task, 200),
        comments=comments[:COMMENTS_SHOWN][::-1],
        older_comments=len(comments) > COMMENTS_SHOWN,
        history=history(actor, TASK(task.id), limit=20) if sees_history else [],
        statuses=statuses_of(actor, task.project_id),
        priorities=PRIORITIES,
        names=names_of(actor, task.assignee_ids),
        timer=running_timer(actor, task),
        minutes=own_minutes(actor, task),
    )


@action(blueprint, "/edit", form_on="tasks.show")
def edit(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    require_unchanged(task)
    update_task(actor, task, read_form(TaskEdits))
    return _back_to(task)


@action(blueprint, "/status", form_on="tasks.show")
def change_status(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    set_status(actor, task, find_status(actor, task.project_id, read_form(_NewStatus).status))
    return _back_to(task)


@action(blueprint, "/subtasks", form_on="tasks.show")
def add_subtask(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    create_subtask(actor, task, read_form(NewTask))
    return _back_to(task)


@action(blueprint, "/comments", form_on="tasks.show")
def comment(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    add_comment(actor, task, read_form(_NewComment).text)
    return _back_to(task)


@action(blueprint, "/links", form_on="tasks.show")
def link(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    add_link(actor, task, read_form(NewLink))
    return _back_to(task)


@action(blueprint, "/timer/<any(start, stop):verb>", form_on="tasks.show")
def timer(actor: Actor, task_id: str, verb: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    (start_timer if verb == "start" else stop_timer)(actor, task)
    return _back_to(task)


def _back_to(task: Row) -> ResponseReturnValue:
    return see_other(url_for("tasks.show", task_id=task.id))

"""Where a task sits, and what it is linked to."""

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.web.tasks import back_to
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work.choices import list_choices
from alianhub.work.inputs import Input, Name
from alianhub.work.links import NewLink, add_link, remove_link
from alianhub.work.lists import find_list
from alianhub.work.tasks.added_lists import add_to_list, added_lists_of, remove_from_list
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.moving import archive_task, move_task, unarchive_task
from alianhub.work.tasks.relations import NewRelation, add_relation, remove_relation
from alianhub.work.trash import trash_task

blueprint = Blueprint("arranging", __name__, url_prefix="/tasks/<task_id>")


class _Target(Input):
    sprint_id: Name


@page(blueprint, "/move")
def place(actor: Actor, task_id: str) -> str:
    task = find_task(actor, task_id)
    return render_template(
        "tasks/move.html",
        task=task,
        lists=list_choices(actor, task.project_id),
        added=added_lists_of(actor, task),
    )


@action(blueprint, "/move", form_on="arranging.place")
def move(actor: Actor, task_id: str) -> ResponseReturnValue:
    task, target = find_task(actor, task_id), find_list(actor, read_form(_Target).sprint_id)
    if move_task(actor, task, target):
        flash(f"Moved to {target.name} in {target.project_name}.")
    return back_to(task)


@action(blueprint, "/lists", form_on="arranging.place")
def add_list(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    add_to_list(actor, task, find_list(actor, read_form(_Target).sprint_id))
    return back_to(task)


@action(blueprint, "/lists/<list_id>/remove", form_on="arranging.place")
def remove_list(actor: Actor, task_id: str, list_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    remove_from_list(actor, task, find_list(actor, list_id))
    return back_to(task)


@action(blueprint, "/archive", form_on="tasks.show")
def archive(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    archive_task(actor, task)
    return back_to(task)


@action(blueprint, "/unarchive", form_on="tasks.show")
def unarchive(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    unarchive_task(actor, task)
    return back_to(task)


@action(blueprint, "/trash", form_on="tasks.show")
def trash(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    trash_task(actor, task)
    flash(f"{task.key} is in the Trash, where you can restore it.")
    return see_other(url_for("projects.show", project_id=task.project_id))


@action(blueprint, "/relations", form_on="tasks.show")
def relate(actor: Actor, task_id: str) -> ResponseReturnValue:
    task, new = find_task(actor, task_id), read_form(NewRelation)
    add_relation(actor, task, find_task(actor, new.related_task_id), new.type)
    return back_to(task, "relations")


@action(blueprint, "/relations/<other_id>/remove", form_on="tasks.show")
def unrelate(actor: Actor, task_id: str, other_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    remove_relation(actor, task, find_task(actor, other_id))
    return back_to(task, "relations")


@action(blueprint, "/links", form_on="tasks.show")
def link(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    add_link(actor, task, read_form(NewLink))
    return back_to(task)


@action(blueprint, "/links/<link_id>/remove", form_on="tasks.show")
def unlink(actor: Actor, task_id: str, link_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    remove_link(actor, task, link_id)
    return back_to(task)

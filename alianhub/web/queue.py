"""A project's work queue."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.agents import queue
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work.inputs import Name
from alianhub.work.projects import find_project
from alianhub.work.tasks.finding import find_task

blueprint = Blueprint("queue", __name__, url_prefix="/projects/<project_id>/queue")

PAGE_SIZE = 50


class _Handing(queue.HandOver):
    task: Name


@page(blueprint, "")
def index(actor: Actor, project_id: str) -> str:
    project, after = find_project(actor, project_id), request.args.get("after", "")
    items = queue.waiting_items(actor, project.id, "", after, PAGE_SIZE + 1)
    more = len(items) > PAGE_SIZE
    return render_template("queue/index.html", project=project, items=items[:PAGE_SIZE], more=more)


@action(blueprint, "/<any(on, off):state>", form_on="queue.index")
def switch(actor: Actor, project_id: str, state: str) -> ResponseReturnValue:
    queue.switch_queue(actor, find_project(actor, project_id), on=state == "on")
    return _back(project_id)


@action(blueprint, "", form_on="queue.index")
def hand_over(actor: Actor, project_id: str) -> ResponseReturnValue:
    form = read_form(_Handing)
    queue.hand_over(actor, find_project(actor, project_id), find_task(actor, form.task), form)
    return _back(project_id)


@action(blueprint, "/<item_id>/remove", form_on="queue.index")
def take_out(actor: Actor, project_id: str, item_id: str) -> ResponseReturnValue:
    queue.take_out(actor, item_id)
    return _back(project_id)


def _back(project_id: str) -> ResponseReturnValue:
    return see_other(url_for("queue.index", project_id=project_id))

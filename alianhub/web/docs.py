"""Reading and writing a doc."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.web.views import action, page, read_form, require_unchanged, see_other
from alianhub.work.docs import DocText, NewDoc, create_doc, find_doc, update_doc
from alianhub.work.lists import find_list
from alianhub.work.tasks.finding import find_task

blueprint = Blueprint("docs", __name__)


@page(blueprint, "/docs/<page_id>")
def show(actor: Actor, page_id: str) -> str:
    return render_template("docs/show.html", doc=find_doc(actor, page_id))


@action(blueprint, "/docs/<page_id>", form_on="docs.show")
def edit(actor: Actor, page_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    require_unchanged(doc)
    update_doc(actor, doc, read_form(DocText))
    return see_other(url_for("docs.show", page_id=doc.id))


@page(blueprint, "/tasks/<task_id>/docs/new")
def new(actor: Actor, task_id: str) -> str:
    task = find_task(actor, task_id)
    restricted = find_list(actor, task.list_id).private
    return render_template("docs/new.html", task=task, restricted=restricted)


@action(blueprint, "/tasks/<task_id>/docs/new", form_on="docs.new")
def create(actor: Actor, task_id: str) -> ResponseReturnValue:
    page_id = create_doc(actor, find_task(actor, task_id), read_form(NewDoc))
    return see_other(url_for("docs.show", page_id=page_id))

"""The tree of docs, reading and writing one, and its versions."""

from collections import defaultdict
from typing import Annotated, Any

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.journal.describe import Line
from alianhub.web.templating import markdown
from alianhub.web.views import (
    action,
    current_actor,
    page,
    read_form,
    read_query,
    require_unchanged,
    see_other,
)
from alianhub.work.docs import changing, comments, finding
from alianhub.work.docs.changing import DocEdits, NewDoc, Placing, Text
from alianhub.work.docs.finding import DocFilter, find_doc
from alianhub.work.docs.versions import find_version, restore_version, versions_of
from alianhub.work.inputs import Input, Name
from alianhub.work.people import names_of

blueprint = Blueprint("docs", __name__)

DOCS_SHOWN = 500
ROWS_SHOWN = 50


class _Tree(DocFilter):
    after: Annotated[str, Field(max_length=5000)] = ""
    after_id: Name | None = None


class _Older(Input):
    before: Name | None = None


class _Sharing(Input):
    private: bool


class _Preview(Input):
    text: Text = ""


def back_to(doc_id: str, anchor: str | None = None) -> ResponseReturnValue:
    return see_other(url_for("docs.show", page_id=doc_id, _anchor=anchor))


@page(blueprint, "/docs")
def index(actor: Actor) -> str:
    wanted = read_query(_Tree)
    docs = finding.search_docs(actor, wanted, DOCS_SHOWN + 1, (wanted.after, wanted.after_id or ""))
    places = defaultdict(list)
    for doc, depth in finding.as_tree(docs[:DOCS_SHOWN]):
        places[doc.project_name or "", doc.project_id].append((doc, depth))
    return render_template(
        "docs/index.html",
        wanted=wanted,
        places=sorted(places.items()),
        last=docs[DOCS_SHOWN - 1] if len(docs) > DOCS_SHOWN else None,
    )


@page(blueprint, "/docs/<page_id>")
def show(actor: Actor, page_id: str) -> str:
    doc = find_doc(actor, page_id)
    threads = comments.threads_of(actor, doc, ROWS_SHOWN + 1, read_query(_Older).before)
    parent, task = finding.links_of(actor, doc)
    return render_template(
        "docs/show.html",
        doc=doc,
        author=names_of(actor, [doc.author_id])[doc.author_id],
        parent=parent,
        task=task,
        children=finding.children_of(actor, doc),
        people=finding.people_around(actor, doc),
        threads=threads[:ROWS_SHOWN][::-1],
        older_threads=len(threads) > ROWS_SHOWN,
        as_typed=comments.as_typed,
        may_steer=comments.may_steer,
    )


def _editor(template: str, **context: Any) -> str:
    """After Preview, the editor comes back with what was sent and nothing saved."""
    return render_template(
        template, sent=request.form if "preview" in request.form else None, **context
    )


@page(blueprint, "/docs/new")
def start(actor: Actor) -> str:
    place = changing.find_place(actor, read_query(Placing))
    return _editor("docs/new.html", place=place)


@page(blueprint, "/tasks/<task_id>/docs/new")
def new(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = changing.find_place(actor, read_query(Placing, taskId=task_id)).task
    return see_other(url_for("docs.start", taskId=task and task.id))


@action(blueprint, "/docs/new", form_on="docs.start")
def create(actor: Actor) -> ResponseReturnValue:
    if "preview" in request.form:
        return start(actor)
    place = changing.find_place(actor, read_form(Placing))
    return back_to(changing.add_doc(actor, place, read_form(NewDoc)))


@page(blueprint, "/docs/<page_id>/edit")
def editor(actor: Actor, page_id: str) -> str:
    return _editor("docs/edit.html", doc=find_doc(actor, page_id))


@action(blueprint, "/docs/<page_id>/edit", form_on="docs.editor")
def edit(actor: Actor, page_id: str) -> ResponseReturnValue:
    if "preview" in request.form:
        return editor(actor, page_id)
    doc = find_doc(actor, page_id)
    require_unchanged(doc)
    changing.update_doc(actor, doc, read_form(DocEdits))
    return back_to(doc.id)


@blueprint.post("/docs/preview")
def preview() -> str:
    current_actor()
    return markdown(read_form(_Preview).text)


@action(blueprint, "/docs/<page_id>/approve", form_on="docs.show")
def approve(actor: Actor, page_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    changing.approve_draft(actor, doc, request.form.get("version", type=int))
    flash("Approved. It is no longer a draft.")
    return back_to(doc.id)


@action(blueprint, "/docs/<page_id>/sharing", form_on="docs.show")
def share(actor: Actor, page_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    changing.set_private(actor, doc, read_form(_Sharing).private)
    return back_to(doc.id)


@page(blueprint, "/docs/<page_id>/move")
def moving(actor: Actor, page_id: str) -> str:
    doc = find_doc(actor, page_id)
    return render_template("docs/move.html", doc=doc, tree=finding.possible_parents(actor, doc))


@action(blueprint, "/docs/<page_id>/move", form_on="docs.moving")
def move(actor: Actor, page_id: str) -> ResponseReturnValue:
    doc, parent = find_doc(actor, page_id), read_form(Placing).parent_page_id
    changing.move_doc(actor, doc, find_doc(actor, parent) if parent else None)
    return back_to(doc.id)


@action(blueprint, "/docs/<page_id>/trash", form_on="docs.show")
def trash(actor: Actor, page_id: str) -> ResponseReturnValue:
    changing.trash_doc(actor, find_doc(actor, page_id))
    flash("The doc is in the Trash, where it can be restored.")
    return see_other(url_for("docs.index"))


@page(blueprint, "/docs/<page_id>/versions")
def versions(actor: Actor, page_id: str) -> str:
    doc = find_doc(actor, page_id)
    rows = versions_of(actor, doc, ROWS_SHOWN + 1, read_query(_Older).before)
    return render_template(
        "docs/versions.html", doc=doc, versions=rows[:ROWS_SHOWN], more=len(rows) > ROWS_SHOWN
    )


@page(blueprint, "/docs/<page_id>/versions/<version_id>")
def version(actor: Actor, page_id: str, version_id: str) -> str:
    doc = find_doc(actor, page_id)
    kept = find_version(actor, doc, version_id)
    lines = (Line("Title", kept.title, doc.title, False), Line("Text", kept.text, doc.text, True))
    since = {"compares": True, "lines": [line for line in lines if line.before != line.after]}
    return render_template("docs/version.html", doc=doc, kept=kept, since=since)


@action(blueprint, "/docs/<page_id>/versions/<version_id>", form_on="docs.version")
def restore(actor: Actor, page_id: str, version_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    restore_version(actor, doc, find_version(actor, doc, version_id))
    flash("Restored. What it replaced is kept as a version.")
    return back_to(doc.id)

"""Import and export."""

import os

from flask import Blueprint, Response, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.errors import Invalid, TooLarge
from alianhub.journal.audit import audit_line
from alianhub.web.views import (
    action,
    open_action,
    page,
    read_form,
    read_query,
    see_other,
    take_turn,
    takes_file,
)
from alianhub.work.choices import chosen_projects
from alianhub.work.exports.archive import export_of
from alianhub.work.exports.views import view_file
from alianhub.work.fields.finding import fields_of
from alianhub.work.imports import runs
from alianhub.work.imports.inputs import (
    ANY_SIZE,
    ENCODINGS,
    MAX_BYTES,
    TOO_LARGE,
    Choices,
    require_size,
)
from alianhub.work.imports.reading.columns import FIELD, LABELS
from alianhub.work.imports.running import discard_run, queue_run
from alianhub.work.imports.runs import State
from alianhub.work.inputs import Input, Name, parse
from alianhub.work.overview.shown import Shown
from alianhub.work.people import list_people
from alianhub.work.projects import find_project

blueprint = Blueprint("imports", __name__)
takes_file(blueprint, "upload", MAX_BYTES, TooLarge(TOO_LARGE, ANY_SIZE))


class _Exported(Input):
    project_id: Name | None = None
    without_files: bool = False


@page(blueprint, "/import")
def index(actor: Actor) -> str:
    return render_template("imports/index.html", runs=runs.runs_of(actor))


@open_action(blueprint, "/import", form_on="imports.index")
def upload() -> ResponseReturnValue:
    """Not an `action`: a large file is stored in several short transactions."""
    actor, file = take_turn(), request.files.get("file")
    if not (file and file.filename):
        raise Invalid("Choose a file.")
    require_size(file.stream.seek(0, os.SEEK_END))
    file.stream.seek(0)
    choices = _target()
    runs.require_room(actor)
    run_id = runs.open_run(actor, file.filename, choices, State.UPLOADING)
    actor.db.commit()
    runs.store_upload(actor, run_id, file.stream)
    queue_run(take_turn(), run_id, choices, for_real=False)
    return see_other(url_for("imports.show", run_id=run_id))


def _target(**more: object) -> Choices:
    """A project that is picked wins over a name left in the other box."""
    unnamed = {"newProject": None} if request.form.get("projectId") else {}
    return read_form(Choices, **unnamed, **more)


@page(blueprint, "/import/<run_id>")
def show(actor: Actor, run_id: str) -> ResponseReturnValue:
    run = runs.find_run(actor, run_id)
    if run.state in runs.BUSY:
        return render_template("imports/working.html", run=run), {"Refresh": "2"}
    if run.state != State.READY:
        line = audit_line(actor, run.change_id) if run.change_id else None
        return render_template("imports/over.html", run=run, line=line)
    choices = parse(Choices, run.choices)
    project = next(iter(chosen_projects(actor, [choices.project_id or ""]).values()), None)
    fields = fields_of(actor, project and project.id)
    return render_template(
        "imports/preview.html",
        run=run,
        choices=choices,
        encodings=list(ENCODINGS.items()),
        meanings=[*LABELS.items(), *((FIELD + f.id, f"Field: {f.name}") for f in fields)],
        members=[(person.id, f"{person.name} ({person.email})") for person in list_people(actor)],
    )


@action(blueprint, "/import/<run_id>", form_on="imports.show")
def go_on(actor: Actor, run_id: str) -> ResponseReturnValue:
    """Changed choices are always previewed first, so that what is imported is what was shown."""
    run = runs.find_run(actor, run_id)
    before, seen = parse(Choices, run.choices), run.report or {}
    columns = {c["header"]: c["meaning"] for c in seen.get("columns", ())}
    people = {p["name"]: p["userId"] or "" for p in seen.get("people", ())}
    choices = _target(
        columns=before.columns | _changed("column", columns),
        people=before.people | _changed("person", people),
    )
    for_real = "import" in request.form and choices == before and not run.problem
    queue_run(actor, run.id, choices, for_real=for_real)
    return see_other(url_for("imports.show", run_id=run.id))


def _changed(prefix: str, shown: dict[str, str]) -> dict[str, str]:
    sent = {name: request.form.get(f"{prefix}{n}") for n, name in enumerate(shown)}
    return {name: to for name, to in sent.items() if to is not None and to != shown[name]}


@action(blueprint, "/import/<run_id>/discard", form_on="imports.show")
def discard(actor: Actor, run_id: str) -> ResponseReturnValue:
    discard_run(actor, run_id)
    return see_other(url_for("imports.index"))


@page(blueprint, "/export.json")
def export(actor: Actor) -> Response:
    asked = read_query(_Exported)
    project = find_project(actor, asked.project_id) if asked.project_id else None
    document = export_of(actor, project, with_files=not asked.without_files)
    response = Response(document, mimetype="application/json", direct_passthrough=True)
    name = f"{project.key if project else 'workspace'}-{actor.today}.json"
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return _download(response)


@page(blueprint, "/export.csv")
def export_view(actor: Actor) -> Response:
    file, name = view_file(actor, read_query(Shown)), f"tasks-{actor.today}.csv"
    return _download(send_file(file, "text/csv", as_attachment=True, download_name=name))


def _download(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    del response.headers["Expires"]
    return response

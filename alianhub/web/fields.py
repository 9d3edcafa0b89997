"""The field editor, and a task's values."""

from typing import Any

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Conflict, Refused
from alianhub.storage.query import Row
from alianhub.web.picking import offered_projects
from alianhub.web.tasks import back_to
from alianhub.web.views import action, page, read_form, read_query, require_unchanged, see_other
from alianhub.work.fields import defining
from alianhub.work.fields.finding import (
    fields_by_id,
    fields_of,
    find_field,
    open_field,
    projects_with,
)
from alianhub.work.fields.inputs import FieldDetails
from alianhub.work.fields.rules import FUNCTION_NAMES, require_keeper
from alianhub.work.fields.types import NUMERIC, TYPE_NAMES, AnyValue, FieldType
from alianhub.work.fields.values import Filled, cells_of, filled_in, left_behind, set_value
from alianhub.work.inputs import Input, Name, parse
from alianhub.work.projects import find_project, projects_with_ids
from alianhub.work.tasks.finding import find_task

blueprint = Blueprint("fields", __name__)

_OF_PROJECT, _ONE = "/projects/<project_id>/settings/fields", "/fields/<field_id>"


class _Kind(Input):
    type: FieldType | None = None


class _Value(Input):
    value: AnyValue


class _Place(Input):
    project_id: Name


@blueprint.app_template_global()
def fields_on(actor: Actor, task: Row) -> tuple[list[Filled], list[Filled]]:
    """Those that are used for it, and those in which it only keeps a value."""
    shown = filled_in(actor, task)
    return shown, left_behind(actor, task, {filled.field.id for filled in shown})


@page(blueprint, _OF_PROJECT)
def index(actor: Actor, project_id: str) -> str:
    project = find_project(actor, project_id)
    fields = fields_of(actor, project.id, with_off=True)
    return render_template(
        "fields/index.html",
        project=project,
        fields=fields,
        new_type=read_query(_Kind).type,
        task_types=project.task_types,
        **_wording(actor, fields),
    )


@action(blueprint, _OF_PROJECT, form_on="fields.index")
def add(actor: Actor, project_id: str) -> ResponseReturnValue:
    project, details = find_project(actor, project_id), _details()
    field, made = defining.make_field(actor, None if "wide" in request.form else project, details)
    if not made:
        raise Conflict(f"There is already a field called {field.name}.")
    flash(f"Added {field.name}.")
    return see_other(url_for("fields.index", project_id=project.id))


@page(blueprint, _ONE)
def show(actor: Actor, field_id: str) -> str:
    field = open_field(actor, field_id)
    places, offered = projects_with(actor, field), offered_projects().rows
    wanted = (request.args.get("projectId"), field.project_id)
    having = projects_with_ids(actor, places or filter(None, wanted))
    try:
        require_keeper(actor, field)
        obstacle = None
    except Refused as refusal:
        obstacle = refusal.message
    types = (
        name for project in (*having, *(() if places else offered)) for name in project.task_types
    )
    return render_template(
        "fields/show.html",
        field=field,
        project=next((p for each in wanted for p in having if p.id == each), None),
        obstacle=obstacle,
        having=having,
        lacking=[
            project
            for project in (offered if places else ())
            if project.id not in (places or ())
            and actor.may(Permission.PROJECT_CUSTOM_FIELD, project.overrides)
        ],
        task_types=list(dict.fromkeys((*types, *field.task_types))),
        **_wording(actor, [field], [] if obstacle else fields_of(actor, field.project_id)),
    )


@action(blueprint, _ONE, form_on="fields.show")
def save(actor: Actor, field_id: str) -> ResponseReturnValue:
    field = open_field(actor, field_id)
    defining.change_field(actor, field, _details())
    return _saved(field)


@action(blueprint, _ONE + "/<any(on, off):position>", form_on="fields.show")
def switch(actor: Actor, field_id: str, position: str) -> ResponseReturnValue:
    field = open_field(actor, field_id)
    defining.switch_field(actor, field, on=position == "on")
    return _saved(field)


@action(blueprint, _ONE + "/company-wide", form_on="fields.show")
def widen(actor: Actor, field_id: str) -> ResponseReturnValue:
    field = open_field(actor, field_id)
    defining.make_company_wide(actor, field)
    return _saved(field)


@action(blueprint, _ONE + "/<any(put, take):verb>", form_on="fields.show")
def place(actor: Actor, field_id: str, verb: str) -> ResponseReturnValue:
    field, project = open_field(actor, field_id), find_project(actor, read_form(_Place).project_id)
    if verb == "put":
        defining.put_on_project(actor, field, project)
        return _saved(field)
    defining.take_off_project(actor, field, project)
    flash(f"{field.name} is off this project. Its tasks keep their values.")
    return see_other(url_for("fields.index", project_id=project.id))


@action(blueprint, "/tasks/<task_id>/fields/<field_id>", form_on="tasks.show")
def fill_in(actor: Actor, task_id: str, field_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    field = find_field(actor, task.project_id, field_id)
    held = cells_of(actor, [task], [field])[task.id].get(field.id)
    if held and request.form.get("was", held.digest) != held.digest:
        require_unchanged(task)
    many = field.type == "people"
    sent = request.form.getlist("value") if many else request.form.get("value", "")
    text = sent.replace("\r\n", "\n") if isinstance(sent, str) else sent
    set_value(actor, task, field, parse(_Value, {"value": text}).value)
    return back_to(task, "fields")


def _details() -> FieldDetails:
    """An option that exists has a box of its own, so that it can be renamed. New ones follow."""
    form = request.form
    rows = list(zip(form.getlist("optionId"), form.getlist("option"), strict=False))
    rows += [("", line) for line in form.get("newOptions", "").splitlines()]
    kept = [(option_id, label) for option_id, label in rows if label.strip()]
    return read_form(FieldDetails, optionIds=[i for i, _ in kept], options=[s for _, s in kept])


def _wording(actor: Actor, fields: list[Row], beside: list[Row] | None = None) -> dict[str, Any]:
    inputs = fields_by_id(actor, (each for field in fields for each in field.input_ids))
    present = fields if beside is None else beside
    return {
        "type_names": TYPE_NAMES,
        "function_names": FUNCTION_NAMES,
        "inputs": inputs,
        "expressions": {f.id: defining.expression_of(f, inputs) for f in fields if f.expression},
        "numbers": [field for field in present if field.type in NUMERIC and not field.trashed_at],
    }


def _saved(field: Row) -> ResponseReturnValue:
    flash("Saved.")
    here = request.args.get("projectId")
    return see_other(url_for("fields.show", field_id=field.id, projectId=here))

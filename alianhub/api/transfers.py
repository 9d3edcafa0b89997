"""The routes for import and export."""

from collections.abc import Callable
from typing import Any

from flask import Response, request, send_file

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.tool import require_scope
from alianhub.api.mapping import maps
from alianhub.api.routing import Malformed, calling_agent, route
from alianhub.storage.query import Row
from alianhub.tools.schemas import TEXT, Schema
from alianhub.work.exports.archive import export_of
from alianhub.work.exports.parts import FORMAT, OTHER_RECORDS, PARTS
from alianhub.work.exports.views import view_file
from alianhub.work.inputs import Input, Name, parse
from alianhub.work.overview.shown import Shown, address_of
from alianhub.work.projects import find_project
from alianhub.work.views.finding import find_view

maps("POST /projects/{projectId}/imports/preview", "csv_validate", "What a CSV would add")
maps("POST /projects/{projectId}/imports", "csv_import", "Ask to add the tasks of a CSV")

_SCOPES = (Scope.PROJECTS_READ, Scope.TASKS_READ)
_RECORD = {
    "type": "object",
    "properties": {"record": {"enum": [*OTHER_RECORDS, *PARTS]}, "id": TEXT},
}
_ARCHIVE = {
    "type": "object",
    "properties": {
        "format": {"const": FORMAT},
        "version": {"type": "integer"},
        "records": {"type": "array", "items": _RECORD},
    },
    "required": ["format", "version", "records"],
}
_JSON, _CSV = "application/json", "text/csv"


class _OnProject(Input):
    project_id: Name


class _OnView(Input):
    view_id: Name


def _download(summary: str, media_type: str) -> Callable[[], Schema]:
    content = {media_type: {"schema": _ARCHIVE if media_type == _JSON else TEXT}}
    return lambda: {
        "summary": summary,
        "security": [{"token": list(_SCOPES)}],
        "responses": {"200": {"description": "The file.", "content": content}},
    }


def _send(respond: Callable[[Actor], Response]) -> Response:
    with calling_agent() as actor:
        if request.args:
            raise Malformed("This route takes no query.")
        for scope in _SCOPES:
            require_scope(actor, scope, "An export")
        response = respond(actor)
    response.headers["Cache-Control"] = "no-store"
    return response


def _as_json(actor: Actor, project: Row | None) -> Response:
    return Response(export_of(actor, project), mimetype=_JSON, direct_passthrough=True)


def _as_csv(actor: Actor, shown: dict[str, Any]) -> Response:
    return send_file(view_file(actor, parse(Shown, shown)), _CSV, conditional=False)


@route("GET", "/export", _download("All that the token can open, as JSON", _JSON))
def workspace() -> Response:
    return _send(lambda actor: _as_json(actor, None))


@route("GET", "/projects/{projectId}/export", _download("One project, as JSON", _JSON))
def project(**parts: str) -> Response:
    def write(actor: Actor) -> Response:
        return _as_json(actor, find_project(actor, parse(_OnProject, parts).project_id))

    return _send(write)


@route("GET", "/projects/{projectId}/tasks.csv", _download("Its unarchived tasks, as CSV", _CSV))
def tasks(**parts: str) -> Response:
    return _send(lambda actor: _as_csv(actor, parts))


@route("GET", "/views/{viewId}/tasks.csv", _download("The tasks of a saved view, as CSV", _CSV))
def saved_view(**parts: str) -> Response:
    def write(actor: Actor) -> Response:
        view = find_view(actor, parse(_OnView, parts).view_id)
        shown = address_of(actor, view) | {"projectId": view.project_id}
        return _as_csv(actor, shown)

    return _send(write)

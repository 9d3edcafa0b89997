"""The OpenAPI 3.1 document, generated from the routes and their tools' models."""

import re
from collections import defaultdict
from functools import cache

import orjson
from flask import Response, request

from alianhub import __version__
from alianhub.api.routing import PATH_PART, PREFIX, ROUTES, Route, route
from alianhub.edge import guards
from alianhub.edge.context import current_install
from alianhub.edge.problems import PROBLEM_JSON
from alianhub.tools.schemas import TEXT, Schema

_ERRORS = {
    "400": "The request does not fit this document.",
    "401": "The token is missing, or does not work.",
    "403": "The token, its person or a policy does not allow it.",
    "404": "It does not exist, or the person cannot open it.",
    "414": "The address is longer than about 4,000 bytes.",
    "422": "The request is well formed, but names something unknown or breaks a rule.",
    "429": "Too many requests. Wait for Retry-After seconds.",
}
_WRITING_ERRORS = {
    "409": "Something else happened first, or the Idempotency-Key was used for other content.",
    "412": "If-Match names another version.",
    "413": "The body is too large.",
    "415": "The body has the wrong media type.",
}
_PROBLEM = {
    "type": "object",
    "properties": {
        "type": TEXT,
        "title": TEXT,
        "status": {"type": "integer"},
        "detail": TEXT,
        "next": TEXT | {"description": "What to try."},
    },
    "required": ["type", "title", "status", "detail"],
}
_PART = TEXT | {"minLength": 1, "description": "An id or, where the thing has one, a key or name."}


@route("GET", "/api/openapi.json", dict)
def document() -> Response:
    guards.spend_allowance(current_install(), str(request.remote_addr))
    return Response(_encoded(), content_type="application/json")


@cache
def _encoded() -> bytes:
    paths: dict[str, Schema] = defaultdict(dict)
    for each in ROUTES:
        if not each.path.startswith("/api/"):
            paths[PREFIX + each.path][each.method.lower()] = _operation(each)
    problem = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return orjson.dumps(
        {
            "openapi": "3.1.0",
            "info": {"title": "AlianHub", "version": __version__},
            "security": [{"token": []}],
            "paths": paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "schemas": {"Problem": _PROBLEM},
                "responses": {
                    status: {"description": text, "content": problem}
                    for status, text in (_ERRORS | _WRITING_ERRORS).items()
                },
            },
        }
    )


def _operation(each: Route) -> Schema:
    own = each.operation()
    errors = _ERRORS | ({} if each.method == "GET" else _WRITING_ERRORS)
    parts = [
        {"name": name, "in": "path", "required": True, "schema": _PART}
        for name in PATH_PART.findall(each.path)
    ]
    return own | {
        "operationId": each.method.lower() + re.sub(r"\W+", "_", each.path).rstrip("_"),
        "tags": [each.path.split("/")[1]],
        "parameters": [*parts, *own.get("parameters", ())],
        "responses": {s: {"$ref": f"#/components/responses/{s}"} for s in errors}
        | own["responses"],
    }

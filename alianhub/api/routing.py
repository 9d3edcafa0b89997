"""Declaring a route, and what holds for all of them: Host, Origin, errors and headers."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from alianhub.access.actor import Actor
from alianhub.access.permissions import Endpoint
from alianhub.agents.tool import MissingScope
from alianhub.edge import bearer
from alianhub.edge.context import current_install
from alianhub.edge.logs import report
from alianhub.edge.problems import problem_response
from alianhub.errors import Invalid, Problem, SignedOut, TooMany
from alianhub.tools.schemas import Schema

PREFIX = "/api/v1"
PATH_PART = re.compile(r"\{(\w+)\}")

View = Callable[..., Response]


_PREFLIGHT = {
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, If-Match, "
    "If-None-Match, Range",
    "Access-Control-Max-Age": "3600",
}


class Malformed(Invalid):
    """The request does not fit the OpenAPI document. One that fits, but cannot be done, is 422."""

    status = 400


class WrongMediaType(Invalid):
    status = 415


@dataclass(frozen=True)
class Route:
    method: str
    # As OpenAPI spells it: /tasks/{taskId}. The view gets each part as a keyword argument.
    path: str
    view: View
    # Its OpenAPI operation, to which the path's parameters and the errors are added.
    operation: Callable[[], Schema]


ROUTES: list[Route] = []


def route(method: str, path: str, operation: Callable[[], Schema]) -> Callable[[View], View]:
    """For what is not JSON in and JSON out. Otherwise use `mapping.maps`."""

    def declare(view: View) -> View:
        ROUTES.append(Route(method, path, view, operation))
        return view

    return declare


@contextmanager
def calling_agent() -> Iterator[Actor]:
    """The token's actor, in a transaction that the block's end commits."""
    install = current_install()
    with install.database.transaction() as db:
        yield bearer.admit_agent(install, db, request.environ, Endpoint.FULL)


def failure(problem: Problem, **facts: Any) -> Response:
    headers = {}
    if isinstance(problem, SignedOut):
        error = ', error="invalid_token"' if bearer.token_of(request.environ) else ""
        headers["WWW-Authenticate"] = f'Bearer realm="alianhub"{error}'
    elif isinstance(problem, MissingScope):
        scope = " ".join(sorted(problem.missing))
        headers["WWW-Authenticate"] = f'Bearer error="insufficient_scope", scope="{scope}"'
    elif isinstance(problem, TooMany):
        headers["Retry-After"] = str(problem.retry_after)
        facts |= {"code": "server_busy", "retryAfter": problem.retry_after}
    advice = {"next": problem.advice} if problem.advice else {}
    facts |= advice | problem.facts
    return problem_response(problem.status, problem.message, headers, **facts)


def add_api(app: Flask) -> None:
    for path in dict.fromkeys(each.path for each in ROUTES):
        views = {each.method: each.view for each in ROUTES if each.path == path}
        rule = PATH_PART.sub(r"<\1>", path if path.startswith("/api/") else PREFIX + path)
        app.add_url_rule(rule, rule, partial(_serve, views), methods=[*views, "OPTIONS"])


def _serve(views: dict[str, View], /, **parts: str) -> Response:
    origin = None
    try:
        origin = bearer.require_known_caller(current_install().settings, request.environ)
        bearer.refuse_token_in_address(request.args)
        if request.method == "OPTIONS":
            allowed = ", ".join([*views, *(["HEAD"] if "GET" in views else []), "OPTIONS"])
            methods = {"Allow": allowed, "Access-Control-Allow-Methods": allowed}
            response = Response(status=204, headers=_PREFLIGHT | methods)
        else:
            response = views.get(request.method, views.get("GET"))(**parts)  # type: ignore[misc]
    except Problem as problem:
        response = failure(problem)
    except HTTPException:
        raise
    except Exception as error:
        response = failure(report(error))
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    if origin is not None:
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Expose-Headers"] = "ETag, Location, Retry-After"
        response.vary.add("Origin")
    return response

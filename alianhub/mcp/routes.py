"""POST /mcp with its manifest, and POST /api/mcp."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple, cast
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from flask import Blueprint, Flask, Response
from flask.blueprints import BlueprintSetupState
from flask.globals import request_ctx

from alianhub.access.permissions import Endpoint
from alianhub.agents.tool import CLOSING, NEVER, MissingScope
from alianhub.edge import bearer, guards
from alianhub.edge.context import EXTENSION, current_install
from alianhub.edge.guards import json_response
from alianhub.edge.logs import report
from alianhub.edge.observing import RULE, TOOL
from alianhub.errors import Invalid, Problem, Refused, SignedOut, TooLarge, TooMany, Unavailable
from alianhub.mcp import challenges, methods, protocol
from alianhub.mcp.call import Call
from alianhub.mcp.protocol import INVALID_REQUEST, RpcError
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.tools.listing import Audience, Narrowing

blueprint = Blueprint("mcp", __name__)

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version, "
    "Mcp-Method, Mcp-Name, Mcp-Session-Id, Last-Event-ID, companyid",
    "Access-Control-Max-Age": "3600",
}
_JSON = "application/json"
_METHODS = ["POST", "GET", "DELETE", "OPTIONS"]


# Bytes are a JSON answer with status 200 and no headers of its own.
Reply = Response | bytes


@blueprint.route(Endpoint.FULL.value, methods=_METHODS, strict_slashes=False)
def full() -> Response:
    return _whole(_serve(current_install(), request_ctx.request.environ, Endpoint.FULL))


@blueprint.route(Endpoint.PLANNER.value, methods=_METHODS, strict_slashes=False)
def planner() -> Response:
    return _whole(_serve(current_install(), request_ctx.request.environ, Endpoint.PLANNER))


def _whole(reply: Reply) -> Response:
    return Response(reply, content_type=_JSON) if isinstance(reply, bytes) else reply


@blueprint.record_once
def _add_shortcut(state: BlueprintSetupState) -> None:
    """A call needs none of Flask's contexts, routing or objects, which cost a quarter of a read."""
    flask = cast(Flask, state.app)
    app, install = flask.wsgi_app, flask.extensions[EXTENSION]
    endpoints = {each.value: each for each in Endpoint}

    def shortcut(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] != "POST" or environ["PATH_INFO"] not in endpoints:
            return app(environ, start_response)
        environ[RULE] = path = environ["PATH_INFO"]
        reply = _serve(install, environ, endpoints[path])
        if not isinstance(reply, bytes):
            return reply(environ, start_response)
        start_response("200 OK", [("Content-Type", _JSON), ("Content-Length", str(len(reply)))])
        return (reply,)

    flask.wsgi_app = shortcut  # type: ignore[method-assign]


def _serve(install: Install, environ: WSGIEnvironment, endpoint: Endpoint) -> Reply:
    try:
        origin = bearer.require_known_caller(install.settings, environ)
    except Refused as refusal:
        return _failure(RpcError(INVALID_REQUEST, refusal.sentence, 403))

    reply: Reply
    if environ["REQUEST_METHOD"] == "OPTIONS":
        reply = Response(status=204, headers=_PREFLIGHT)
    else:
        reply = _Exchange(install, environ, endpoint).respond()
    if origin is not None:
        reply = _whole(reply)
        reply.headers["Access-Control-Allow-Origin"] = origin
        reply.headers["Access-Control-Expose-Headers"] = "WWW-Authenticate, Retry-After"
        reply.headers["Vary"] = "Origin"
    return reply


@blueprint.get("/mcp/manifest")
def manifest() -> Response:
    install, request = current_install(), request_ctx.request
    try:
        guards.require_own_host(install.settings, request.environ.get("HTTP_HOST", ""))
        guards.spend_allowance(install, str(request.remote_addr))
    except TooMany as problem:
        return guards.busy_response(problem)
    except Refused as refusal:
        return json_response({"status": False, "message": refusal.sentence}, 403)
    with install.database.transaction() as db:
        settings = install.current_settings(db)
    data = {
        "protocolVersion": protocol.MODERN_VERSION,
        "supportedVersions": protocol.VERSIONS,
        "tools": methods.encoded_tools(Audience.widest(settings)),
        "never": [*NEVER, CLOSING],
    }
    return json_response({"status": True, "data": data})


class _Address(NamedTuple):
    narrowing: Narrowing
    workspace_id: str | None


@lru_cache(maxsize=256)
def _read_address(query_string: str, endpoint: Endpoint) -> _Address:
    query = {name.lower(): ",".join(values) for name, values in parse_qs(query_string).items()}
    bearer.refuse_token_in_address(query)
    readonly = query.get("readonly", "0").lower() not in ("0", "false", "no", "off")
    toolsets = frozenset(filter(None, map(str.strip, query.get("toolsets", "").split(","))))
    return _Address(Narrowing(toolsets, readonly, endpoint), query.get("companyid"))


class _Exchange:
    """One request and its answer, in the order in which the specification checks things."""

    def __init__(self, install: Install, environ: WSGIEnvironment, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._install = install
        self._environ = environ
        self._document: Any = None
        self._unreadable: RpcError | None = None

    def respond(self) -> Reply:
        # Read first: a slow sender must not hold a transaction open.
        self._read_body()
        request_id = protocol.readable_id(self._document)
        try:
            with self._install.database.transaction() as db:
                return self._answer(db)
        except RpcError as error:
            return _failure(error, request_id)
        except TooMany as problem:
            return guards.busy_response(problem)
        except SignedOut as problem:
            return self._ask_for_token(problem, request_id)
        except Problem as problem:
            return _failure(RpcError(INVALID_REQUEST, problem.sentence, 400), request_id)
        except Exception as error:
            failed = report(error)
            status = failed.status if isinstance(failed, Unavailable) else 200
            return _failure(RpcError(protocol.INTERNAL_ERROR, failed.sentence, status), request_id)

    def _read_body(self) -> None:
        try:
            self._document = guards.read_json(self._environ)
        except TooLarge as problem:
            self._unreadable = RpcError(INVALID_REQUEST, problem.message, 413)
        except Invalid as problem:
            self._unreadable = RpcError(protocol.PARSE_ERROR, problem.message, 400)

    def _answer(self, db: Transaction) -> Reply:
        environ = self._environ
        address = _read_address(environ.get("QUERY_STRING", ""), self._endpoint)
        actor = bearer.admit_agent(self._install, db, self._environ, self._endpoint)
        named = (address.workspace_id, environ.get("HTTP_COMPANYID"))
        if any(workspace_id not in (None, actor.workspace_id) for workspace_id in named):
            raise RpcError(protocol.WRONG_WORKSPACE, "The token is for another workspace.", 403)
        if environ["REQUEST_METHOD"] != "POST":
            response = _failure(RpcError(INVALID_REQUEST, "Use POST; there is no stream.", 405))
            response.headers["Allow"] = "POST"
            return response
        if self._unreadable:
            raise self._unreadable

        message = protocol.read_message(self._document, environ)
        if message is None:
            return Response(b"", 202)
        call = Call(actor, message, address.narrowing)
        try:
            answer = methods.answer(call)
        except MissingScope as problem:
            return challenges.ask_for_scopes(actor, self._endpoint, problem, message)
        finally:
            environ[TOOL] = call.tool
        if message.method == methods.LISTEN:
            events = map(orjson.dumps, (methods.acknowledgement(message), answer))
            body = b"".join(b"event: message\ndata: %b\n\n" % event for event in events)
            return Response(body, content_type="text/event-stream")
        return orjson.dumps(answer)

    def _ask_for_token(self, problem: SignedOut, request_id: protocol.RequestId | None) -> Response:
        with self._install.database.transaction() as db:
            settings = self._install.current_settings(db)
        presented = bool(bearer.token_of(self._environ))
        return challenges.ask_for_token(
            settings, self._endpoint, problem.message, request_id, presented=presented
        )


def _failure(error: RpcError, request_id: protocol.RequestId | None = None) -> Response:
    return json_response(error.answer(request_id), error.status)

"""Checks on where a request comes from, how often, and how large it is."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from wsgiref.types import WSGIEnvironment

import orjson
from flask import Response
from gunicorn.http.errors import ParseException

from alianhub.errors import Invalid, Refused, TooLarge, TooMany
from alianhub.settings import Settings
from alianhub.storage.faults import despite_full_disk
from alianhub.storage.install import Install

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_JSON_DEPTH = 32

_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(?::\d{1,5})?")
_LOOPBACK = frozenset({"localhost", "127.0.0.1", "[::1]"})
_BROKEN_BODY = "The body was cut short, or its chunks are malformed."


def require_own_host(settings: Settings, host: str) -> None:
    """Refuse a name that is not ours, which is how DNS rebinding arrives."""
    if not _is_own_host(host, settings.apiurl, settings.web_address, settings.issuer):
        raise Refused(
            "This server does not answer to that host name.",
            "Whoever runs it can set APIURL to the address that people use.",
        )


@lru_cache(maxsize=64)
def _is_own_host(host: str, *addresses: str) -> bool:
    asked, *own = (_HOST.fullmatch(text.lower()) for text in (host, *map(_netloc, addresses)))
    return asked is not None and asked[1] in _LOOPBACK | {match[1] for match in own if match}


def _netloc(address: str) -> str:
    return address.partition("://")[2]


def is_allowed_origin(settings: Settings, origin: str, host: str) -> bool:
    own = origin in (settings.apiurl, settings.web_address) or _netloc(origin) == host
    return own or origin in settings.cors_allowed_origins


def spend_allowance(install: Install, caller: str) -> None:
    """Count one request. `caller` is a connection's id, a person's id or an address."""
    _spend(install, caller, install.settings.rate_limit_per_min)


def spend_oauth_allowance(install: Install, endpoint: str, caller: str) -> None:
    _spend(install, f"{endpoint} {caller}", install.settings.mcp_oauth_rate_limit_per_min)


def _spend(install: Install, caller: str, limit: int) -> None:
    try:
        wait = limit and install.scratch.spend(caller, limit)
    except Exception:
        # Reading goes on, uncounted. Sign-in has limits of its own, which do not give way.
        with despite_full_disk():
            raise
    else:
        if wait:
            raise TooMany(f"More than {limit} requests in a minute.", wait)


def read_body(environ: WSGIEnvironment) -> bytes:
    # One of unknown length is read to a byte past the limit.
    length = int(environ.get("CONTENT_LENGTH") or -1)
    if length <= MAX_BODY_BYTES:
        try:
            body: bytes = environ["wsgi.input"].read(MAX_BODY_BYTES + 1 if length < 0 else length)
        except (OSError, ParseException):
            raise Invalid(_BROKEN_BODY) from None
        if len(body) < length:
            raise Invalid(_BROKEN_BODY)
        if len(body) <= MAX_BODY_BYTES:
            return body
    raise TooLarge("A request may be at most 2 MiB.")


def read_json(environ: WSGIEnvironment) -> Any:
    body = read_body(environ)
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        raise Invalid(f"The body is not valid JSON: {error}") from None
    if body.count(b"{") + body.count(b"[") > MAX_JSON_DEPTH:
        _require_shallow(document)
    return document


def _require_shallow(document: Any) -> None:
    level = [document]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child for node in level for child in _children(node) if type(child) in (list, dict)
        ]
    if level:
        raise _too_deep()


def _children(node: Any) -> Iterable[Any]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _too_deep() -> Invalid:
    return Invalid(f"JSON may nest at most {MAX_JSON_DEPTH} levels deep.")


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    response = Response(orjson.dumps(body), status, content_type="application/json")
    if headers:
        response.headers.extend(headers)
    return response


def broken_body_response(_error: ParseException) -> Response:
    return json_response({"error": "invalid_request", "error_description": _BROKEN_BODY}, 400)


def busy_response(problem: TooMany) -> Response:
    wait = problem.retry_after
    body = {
        "code": "server_busy",
        "retryAfter": wait,
        "message": problem.sentence,
    }
    return json_response(body, 429, {"Retry-After": str(wait)})

"""Admitting a program by its token, over MCP or REST."""

from collections.abc import Iterable
from wsgiref.types import WSGIEnvironment

from alianhub.access.actor import Actor
from alianhub.access.permissions import Endpoint
from alianhub.agents.connections import authenticate, connection_of
from alianhub.edge import guards
from alianhub.errors import Invalid, Refused, SignedOut
from alianhub.settings import Settings
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install

_CREDENTIALS = frozenset({"token", "access_token", "authorization", "api_key", "apikey"})


def require_known_caller(settings: Settings, environ: WSGIEnvironment) -> str | None:
    """Check Host and Origin. Returns the origin, which a browser sends."""
    host = environ.get("HTTP_HOST", "")
    origin: str | None = environ.get("HTTP_ORIGIN")
    guards.require_own_host(settings, host)
    if origin is not None and not guards.is_allowed_origin(settings, origin, host):
        raise Refused("That origin may not call this server.", "See CORS_ALLOWED_ORIGINS.")
    return origin


def refuse_token_in_address(names: Iterable[str]) -> None:
    if not _CREDENTIALS.isdisjoint(map(str.lower, names)):
        raise Invalid("Send the token in the Authorization header, never in the address.")


def token_of(environ: WSGIEnvironment) -> str:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return str(token.strip()) if scheme.lower() == "bearer" else ""


def admit_agent(
    install: Install, db: Transaction, environ: WSGIEnvironment, endpoint: Endpoint
) -> Actor:
    """Counts the request against its connection or, if the token is no good, its address."""
    try:
        if not (token := token_of(environ)):
            raise SignedOut("Send a token as Authorization: Bearer <token>.")
        actor = authenticate(install, db, token, endpoint)
    except SignedOut:
        guards.spend_allowance(install, environ.get("REMOTE_ADDR", ""))
        raise
    guards.spend_allowance(install, connection_of(actor).id)
    return actor

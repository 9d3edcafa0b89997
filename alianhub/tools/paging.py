"""Cursors: a signed position in one list, good for one connection and one set of filters."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from typing import Annotated, Any, NotRequired

import orjson
from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.agents.connections import connection_of
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.work.inputs import BlankIsNull, Input

Cursor = Annotated[str, Field(max_length=4000), WithJsonSchema({"type": "string"})]
# `since` only says where to begin, which a cursor says better.
_NOT_FILTERS = {"limit", "cursor", "since"}


class Paged(Input):
    limit: Annotated[int, Field(ge=1, le=100)] = 25
    cursor: Annotated[Cursor | None, BlankIsNull] = None


class More(TypedDict):
    nextCursor: NotRequired[str]


def page(
    actor: Actor,
    args: Paged,
    fetch: Callable[[Any, int], list[Row]],
    position_of: Callable[[Row], Any],
) -> tuple[list[Row], More]:
    """`fetch(position, limit)` gives the rows after `position`, which is None at the start."""
    position = _position(actor, args, args.cursor) if args.cursor else None
    rows = fetch(position, args.limit + 1)
    if len(rows) <= args.limit:
        return rows, {}
    rows.pop()
    return rows, {"nextCursor": cursor_at(actor, args, position_of(rows[-1]))}


def cursor_at(actor: Actor, args: Paged, position: Any) -> str:
    encoded = urlsafe_b64encode(orjson.dumps(position)).decode()
    return f"{encoded}.{_signature(actor, args, encoded)}"


def _position(actor: Actor, args: Paged, cursor: str) -> Any:
    encoded, _, signature = cursor.partition(".")
    if not hmac.compare_digest(signature.encode(), _signature(actor, args, encoded).encode()):
        raise Invalid(
            "cursor: is not one that this list gave out.",
            "Send nextCursor unchanged with the same filters, or start again without it.",
        )
    return orjson.loads(urlsafe_b64decode(encoded))


def _signature(actor: Actor, args: Paged, position: str) -> str:
    filters = args.model_dump_json(exclude=_NOT_FILTERS, exclude_none=True)
    signed = f"{connection_of(actor).id} {type(args).__name__} {filters} {position}"
    return actor.install.sign("cursor", signed.encode()).hex()[:20]

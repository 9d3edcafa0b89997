"""`requestId`: a repeated write gets its first answer, and is not made twice."""

import hashlib
from datetime import timedelta

import orjson
from sqlalchemy import bindparam, delete, select

from alianhub.access.actor import Actor
from alianhub.access.naming import named_things
from alianhub.access.things import Ref, labels
from alianhub.agents.connections import connection_of
from alianhub.agents.tool import Result, Tool, WriteArguments
from alianhub.errors import Conflict, NotFound
from alianhub.jobs.outbox import Payload, job
from alianhub.storage.connections import answered_requests
from alianhub.storage.install import Install
from alianhub.storage.query import Query, insert_into
from alianhub.storage.types import now

REMEMBERED_FOR = timedelta(days=30)

_ANSWERED = Query(
    select(answered_requests).where(
        answered_requests.c.connection_id == bindparam("connection_id"),
        answered_requests.c.request_id == bindparam("request_id"),
    )
)


def call_digest(tool: Tool, arguments: WriteArguments) -> str:
    """Equal for two calls that ask for the same thing."""
    asked = arguments.model_dump(mode="json", exclude_unset=True, exclude={"request_id", "reason"})
    encoded = orjson.dumps([tool.name, asked], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(encoded).hexdigest()


def first_answer(actor: Actor, tool: Tool, arguments: WriteArguments) -> Result | None:
    if arguments.request_id is None:
        return None
    connection_id = connection_of(actor).id
    row = actor.one(_ANSWERED, connection_id=connection_id, request_id=arguments.request_id)
    if row is None:
        return None
    if row.digest != call_digest(tool, arguments):
        raise Conflict(
            "This requestId was already used for a different call.",
            "Use a new requestId for each new change.",
        )
    anchors = [Ref(*anchor) for anchor in row.anchors]
    still_open = labels(actor, anchors)
    if closed := [ref for ref in anchors if ref not in still_open]:
        raise NotFound(closed[0].kind)
    answer: Result = row.answer
    return answer


def remember_answer(actor: Actor, tool: Tool, arguments: WriteArguments, answer: Result) -> None:
    if arguments.request_id is not None:
        row = {
            "connection_id": connection_of(actor).id,
            "request_id": arguments.request_id,
            "digest": call_digest(tool, arguments),
            "anchors": [list(ref) for ref in labels(actor, named_things(actor))],
            "answer": answer,
            "created_at": actor.now,
        }
        actor.db.run(insert_into(answered_requests), row)


@job("forget_old_calls", every=timedelta(hours=1))
def _forget_old_calls(install: Install, _payload: Payload) -> None:
    install.scratch.prune()
    with install.database.transaction() as db:
        db.start_writing("answered_requests")
        old = answered_requests.c.created_at < now() - REMEMBERED_FOR
        db.run(delete(answered_requests).where(old))

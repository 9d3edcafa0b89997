"""The stale guard for docs: an agent may not replace an edit that it has not seen."""

from alianhub.access.actor import Actor
from alianhub.agents.connections import connection_of
from alianhub.agents.freshness import _CHANGED_BY_ANOTHER
from alianhub.errors import Refused
from alianhub.storage.query import Row
from alianhub.work.docs import PAGE_ROW

_READ_IT = "Read the doc again from its start, then send a change that keeps what is new."


def require_fresh_doc(actor: Actor, doc: Row) -> None:
    if actor.now > actor.asked_at:
        return  # A person is approving it, and their card shows what it would replace.
    connection, scratch = connection_of(actor), actor.install.scratch
    read = scratch.version_read(connection.id, doc.id)
    if read is None:
        if connection.created_at < scratch.started_at():
            raise Refused("The server no longer knows whether you have read this doc.", _READ_IT)
        return
    since = {"task_id": doc.id, "version": read, "kinds": [PAGE_ROW.name]}
    if actor.one(_CHANGED_BY_ANOTHER, connection_id=connection.id, **since):
        raise Refused("The doc has changed since you read it.", _READ_IT)

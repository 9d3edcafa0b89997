"""The stale guard for docs: an agent may not replace an edit that it has not seen."""

from alianhub.access.actor import Actor
from alianhub.agents.connections import connection_of
from alianhub.agents.freshness import changed_by_another
from alianhub.errors import Refused
from alianhub.storage.query import Row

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
    if changed_by_another(actor, doc.id, read):
        raise Refused("The doc has changed since you read it.", _READ_IT)

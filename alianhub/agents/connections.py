"""From a credential to an actor, read afresh on every call."""

from functools import cache

from sqlalchemy import and_, bindparam

from alianhub.access.actor import SEAT, Actor, Connection
from alianhub.access.permissions import Scope
from alianhub.errors import SignedOut
from alianhub.storage.connections import connections
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret
from alianhub.storage.query import Query, Row
from alianhub.storage.types import now
from alianhub.storage.workspaces import members

_CONNECTIONS = (
    SEAT.add_columns(
        connections.c.id.label("connection_id"),
        connections.c.name.label("connection_name"),
        connections.c.scopes,
        connections.c.limited,
        connections.c.expires_at,
        connections.c.created_at,
    )
    .join(
        connections,
        and_(
            connections.c.workspace_id == members.c.workspace_id,
            connections.c.user_id == members.c.user_id,
        ),
    )
    .where(connections.c.revoked_at.is_(None))
)
_BY_TOKEN = Query(_CONNECTIONS.where(connections.c.token_hash == bindparam("hash")))
_BY_ID = Query(_CONNECTIONS.where(connections.c.id == bindparam("id")))


def authenticate(install: Install, db: Transaction, token: str) -> Actor:
    actor = _actor(install, db, db.one(_BY_TOKEN, {"hash": hash_secret(token)}))
    install.scratch.see(connection_of(actor).id)
    return actor


def load_agent(install: Install, db: Transaction, connection_id: str) -> Actor:
    return _actor(install, db, db.one(_BY_ID, {"id": connection_id}))


def connection_of(actor: Actor) -> Connection:
    if actor.connection is None:
        raise TypeError("This is for an agent, not a person in the browser")
    return actor.connection


def _actor(install: Install, db: Transaction, row: Row | None) -> Actor:
    if row is None or (row.expires_at and row.expires_at <= now()):
        raise SignedOut("The token is unknown, revoked or expired, or its person has left.")
    connection = Connection(
        id=row.connection_id,
        name=row.connection_name,
        scopes=_scopes(tuple(row.scopes)),
        limited=row.limited,
        is_app=False,
        created_at=row.created_at,
    )
    return Actor(install, db, row, connection)


@cache
def _scopes(names: tuple[str, ...]) -> frozenset[Scope]:
    return frozenset(map(Scope, names))

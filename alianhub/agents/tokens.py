"""Personal tokens: shown once, stored as a hash, and never widened afterwards."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import GRANTS, SCOPE_GROUPS, Scope
from alianhub.agents.connections import TOKENS_ARE_OFF, offered_grants
from alianhub.errors import Conflict, Invalid, NotFound, Refused
from alianhub.settings import Settings
from alianhub.storage.connections import ConnectionProject, ConnectionRecord, connection_projects
from alianhub.storage.install import hash_secret, new_secret
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import projects
from alianhub.storage.query import Query
from alianhub.work.inputs import BlankIsNull, Input, Name, ShortName
from alianhub.work.projects import find_project

TOKEN_PREFIX = "ahp_"

_PROJECT_NAMES = Query(
    select(connection_projects.c.connection_id, projects.c.name)
    .join(projects, projects.c.id == connection_projects.c.project_id)
    .where(with_id(connection_projects.c.connection_id, "ids"), sql.checked(sql.PROJECT_VISIBLE))
    .order_by(projects.c.folded)
)


class NewToken(Input):
    name: ShortName
    scopes: list[Name] = Field(default=[], max_length=30)
    grants: list[Name] = Field(default=[], max_length=10)
    project_ids: list[Name] = Field(default=[], max_length=200)
    expires_in_days: Annotated[Annotated[int, Field(ge=1, le=3650)] | None, BlankIsNull] = None


@dataclass(frozen=True)
class TokenSummary:
    record: ConnectionRecord
    project_names: list[str]
    last_used_at: datetime | None
    expired: bool


def create_token(actor: Actor, new: NewToken) -> str:
    """Returns the token. This is the only time that anyone sees it."""
    if not actor.settings.accepts_tokens:
        raise Refused(TOKENS_ARE_OFF)
    project_ids = {find_project(actor, text).id for text in new.project_ids}
    days = new.expires_in_days
    record = ConnectionRecord(
        workspace_id=actor.workspace_id,
        user_id=actor.user_id,
        name=new.name,
        scopes=sorted(_chosen_scopes(actor.settings, new)),
        limited=bool(project_ids),
        expires_at=actor.now + timedelta(days=days) if days else None,
    )
    token = _issue(record)
    orm = actor.db.orm
    orm.add(record)
    orm.flush()
    orm.add_all(ConnectionProject(connection_id=record.id, project_id=p) for p in project_ids)
    scopes = ", ".join(record.scopes)
    journal.record_event(actor, "token_create", f"Created the token {new.name} with {scopes}.")
    return token


def rotate_token(actor: Actor, connection_id: str) -> str:
    """A new secret for the same connection. The old one stops working at once."""
    record = _own_token(actor, connection_id)
    if record.expires_at and record.expires_at <= actor.now:
        raise Conflict("This token has expired.", "Create a new one.")
    journal.record_event(actor, "token_rotate", f"Replaced the secret of the token {record.name}.")
    return _issue(record)


def revoke_token(actor: Actor, connection_id: str) -> None:
    record = _own_token(actor, connection_id)
    record.revoked_at = actor.now
    journal.record_event(actor, "token_revoke", f"Revoked the token {record.name}.")


def list_tokens(actor: Actor) -> list[TokenSummary]:
    records = _own_tokens(actor)
    ids = [record.id for record in records]
    names = defaultdict(list)
    for connection_id, name in actor.all(_PROJECT_NAMES, ids=ids):
        names[connection_id].append(name)
    used = actor.install.scratch.last_seen(ids)
    return [
        TokenSummary(
            r, names[r.id], used.get(r.id), bool(r.expires_at and r.expires_at <= actor.now)
        )
        for r in records
    ]


def _own_tokens(actor: Actor) -> list[ConnectionRecord]:
    own = select(ConnectionRecord).filter_by(
        user_id=actor.user_id, workspace_id=actor.workspace_id, revoked_at=None
    )
    tokens = own.where(ConnectionRecord.token_hash.is_not(None))
    return list(actor.db.orm.scalars(tokens.order_by(ConnectionRecord.id.desc())))


def _own_token(actor: Actor, connection_id: str) -> ConnectionRecord:
    for record in _own_tokens(actor):
        if record.id == connection_id:
            return record
    raise NotFound("token")


def _issue(record: ConnectionRecord) -> str:
    token = new_secret(TOKEN_PREFIX)
    record.token_hash, record.token_hint = hash_secret(token), token[-4:]
    return token


def _chosen_scopes(settings: Settings, new: NewToken) -> set[Scope]:
    single = (s for s in Scope if s not in GRANTS or s is Scope.ATTACHMENTS)
    choices = {**SCOPE_GROUPS, **{scope.value: frozenset([scope]) for scope in single}}
    offered = offered_grants(settings)
    for noun, asked, known in (("scope", new.scopes, choices), ("grant", new.grants, offered)):
        if unknown := [name for name in asked if name not in known]:
            advice = f"Choose from: {', '.join(known)}." if known else None
            raise Invalid(f"This server offers no {noun} called {unknown[0]}.", advice)
    scopes = {scope for name in new.scopes for scope in choices[name]}
    if not scopes:
        raise Invalid("A token needs at least one scope.")
    if scopes == {Scope.ATTACHMENTS}:
        raise Invalid("The scope attachments needs a read or write scope as well.")
    for grant in sorted(set(map(Scope, new.grants)) - {Scope.ATTACHMENTS}):
        needs = "read" if grant is Scope.CHAT_READ else "write"
        if scopes.isdisjoint(SCOPE_GROUPS[needs]):
            raise Invalid(f"The grant {grant} needs a {needs} scope as well.")
    return scopes | set(map(Scope, new.grants))

"""A browser's sign-in: making it, finding whose it is, and ending it."""

from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, select, update

from alianhub.access.actor import Actor, load_person
from alianhub.errors import NotFound, SignedOut
from alianhub.storage.accounts import SignIn, sign_ins
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret, new_secret
from alianhub.storage.query import Query, Row
from alianhub.storage.types import now
from alianhub.work.accounts import workspaces_of

SIGN_IN_LASTS = timedelta(days=30)
_SIGN_IN = Query(
    select(sign_ins).where(
        sign_ins.c.secret_hash == bindparam("hash"), sign_ins.c.expires_at > bindparam("now")
    )
)


def sign_in(actor: Actor) -> str:
    """Returns the secret for the cookie. Call `signin.arriving.admit`, which checks first."""
    secret = new_secret()
    actor.db.start_writing("accounts")
    actor.db.run(delete(sign_ins).where(sign_ins.c.expires_at < actor.now))
    actor.db.orm.add(
        SignIn(
            secret_hash=hash_secret(secret),
            user_id=actor.user_id,
            workspace_id=actor.workspace_id,
            expires_at=actor.now + SIGN_IN_LASTS,
        )
    )
    return secret


def signed_in_person(install: Install, db: Transaction, secret: str) -> Actor:
    row = _sign_in_of(db, secret)
    return load_person(install, db, row.workspace_id, row.user_id)


def signed_in_at(db: Transaction, secret: str) -> datetime:
    expires_at: datetime = _sign_in_of(db, secret).expires_at
    return expires_at - SIGN_IN_LASTS


def lock_as(actor: Actor, secret: str) -> None:
    """Take the turn to write accounts, unless something has ended this sign-in meanwhile."""
    actor.db.start_writing("accounts")
    signed_in_person(actor.install, actor.db, secret)


def _sign_in_of(db: Transaction, secret: str) -> Row:
    row = db.one(_SIGN_IN, {"hash": hash_secret(secret), "now": now()})
    if row is None:
        raise SignedOut("Sign in to go on.")
    return row


def switch_workspace(actor: Actor, secret: str, workspace_id: str) -> None:
    """Move one sign-in to another of its person's workspaces."""
    if workspace_id not in {seat.id for seat in workspaces_of(actor.db, actor.user_id)}:
        raise NotFound("workspace")
    this = sign_ins.c.secret_hash == hash_secret(secret)
    actor.db.run(update(sign_ins).where(this).values(workspace_id=workspace_id))


def sign_out(db: Transaction, secret: str) -> None:
    db.start_writing("accounts")
    db.run(delete(sign_ins).where(sign_ins.c.secret_hash == hash_secret(secret)))


def end_sign_ins(db: Transaction, user_id: str, keep: str = "") -> None:
    others = sign_ins.c.secret_hash != hash_secret(keep)
    db.run(delete(sign_ins).filter_by(user_id=user_id).where(others))

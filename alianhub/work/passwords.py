"""Changing a password, and the three ways to a link that resets one."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import bindparam, delete, select, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.errors import Invalid, NotFound, Refused, TooMany
from alianhub.integrations.mail import queue_mail
from alianhub.jobs.outbox import Payload, job
from alianhub.storage.accounts import password_resets, users
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret, new_secret
from alianhub.storage.query import Query, Row, insert_into
from alianhub.storage.types import now
from alianhub.work import accounts
from alianhub.work.inputs import Input
from alianhub.work.signin import browsers, by_password, proving

MAILED_LINK_LASTS, HANDED_LINK_LASTS = timedelta(hours=1), timedelta(hours=24)
MAILS_PER_ACCOUNT, REQUESTS_PER_ADDRESS = 3, 20
FRESH_FOR = timedelta(minutes=10)

_RESET = Query(
    select(users, password_resets.c.mailed)
    .join(password_resets, password_resets.c.user_id == users.c.id)
    .where(
        password_resets.c.secret_hash == bindparam("hash"),
        password_resets.c.expires_at > bindparam("now"),
    )
)


class Addressee(Input):
    email: accounts.Email


class NewPassword(Input):
    password: accounts.Password


class Reproof(Input):
    current_password: Annotated[str, Field(max_length=1024)] = ""


class PasswordChange(NewPassword, Reproof):
    pass


def proof_needed(actor: Actor, secret: str) -> Literal["password", "sign-in"] | None:
    """What changing how an account signs in takes. With no password, a fresh sign-in stands in."""
    if accounts.account_of(actor).password_hash:
        return "password"
    return "sign-in" if actor.now - browsers.signed_in_at(actor.db, secret) > FRESH_FOR else None


def prove_again(actor: Actor, secret: str, proof: Reproof, address: str) -> None:
    needed = proof_needed(actor, secret)
    if needed == "sign-in":
        raise Refused("This needs a sign-in from the last 10 minutes.", "Sign in again.")
    if needed == "password":
        email = accounts.account_of(actor).email
        given = by_password.Credentials(email=email, password=proof.current_password)
        try:
            by_password.prove_account(actor.install, actor.db, given, address)
        except Invalid:
            raise Invalid("The current password is wrong.") from None


def change_password(actor: Actor, secret: str, change: PasswordChange, address: str) -> None:
    """Ends every sign-in but the one with this secret."""
    prove_again(actor, secret, change, address)
    password_hash = accounts.hash_password(change.password)
    browsers.lock_as(actor, secret)
    _set_password(actor.db, actor.user_id, password_hash, keep=secret)


def ask_for_reset(install: Install, db: Transaction, email: str, address: str) -> None:
    """Does the same whether or not the address has an account, so that nobody learns which."""
    period = by_password.THROTTLE_SECONDS
    if wait := install.scratch.spend(f"reset {address}", REQUESTS_PER_ADDRESS, period):
        raise TooMany("Too many requests for a reset.", wait)
    flooded = install.scratch.spend(f"reset {hash_secret(email)}", MAILS_PER_ACCOUNT, period)
    if install.settings.smtp_url and not flooded:
        db.start_writing("accounts")
        _mail_link.enqueue(db, {"email": email})


@job("password_reset")
def _mail_link(install: Install, payload: Payload) -> None:
    email = payload["email"]
    with install.database.transaction() as db:
        if accounts.account_by_email(db, email):
            link = reset_link(install, db, email, mailed=True)
            text = (
                f"Choose a new password for AlianHub:\n\n{link}\n\nThe link works once, for an "
                "hour. If you did not ask for it, ignore this mail and nothing changes.\n"
            )
            queue_mail(db, install.settings, email, "Reset your password", text)


def hand_out_reset_link(actor: Actor, email: str) -> str:
    """An account spans workspaces, so no workspace's admin may take it over."""
    if not accounts.account_of(actor).owns_instance:
        raise Refused("Only the owner of this server may make a reset link.")
    link = reset_link(actor.install, actor.db, email)
    actor.db.start_writing(actor.workspace_id)
    journal.record_event(actor, "password_reset_link", f"Made a password reset link for {email}.")
    return link


def reset_link(install: Install, db: Transaction, email: str, *, mailed: bool = False) -> str:
    db.start_writing("accounts")
    account = accounts.require_account(db, email)
    secret, lasts = new_secret(), MAILED_LINK_LASTS if mailed else HANDED_LINK_LASTS
    row = {"secret_hash": hash_secret(secret), "user_id": account.id, "expires_at": now() + lasts}
    db.run(delete(password_resets).where(password_resets.c.expires_at < now()))
    db.run(insert_into(password_resets), row | {"mailed": mailed})
    return f"{install.settings.web_address}/reset/{secret}"


def find_reset(db: Transaction, secret: str) -> Row:
    """The account that a link is for."""
    account = db.one(_RESET, {"hash": hash_secret(secret), "now": now()})
    if account is None:
        raise NotFound("Reset link", "It works once, and not for long. Ask for a new one.")
    return account


def reset_password(install: Install, db: Transaction, secret: str, new: NewPassword) -> str | None:
    """Returns what else to tell the person, if this is the first proof of their address."""
    password_hash = accounts.hash_password(new.password)
    db.start_writing("accounts")
    account = find_reset(db, secret)
    _set_password(db, account.id, password_hash)
    proves = account.mailed and proving.is_unproved(account)
    return proving.by_mail(install, db, account) if proves else None


def _set_password(db: Transaction, user_id: str, password_hash: str, keep: str = "") -> None:
    db.run(update(users).filter_by(id=user_id).values(password_hash=password_hash))
    db.run(delete(password_resets).filter_by(user_id=user_id))
    browsers.end_sign_ins(db, user_id, keep)

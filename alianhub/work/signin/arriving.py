"""The one door to a sign-in. Whichever way the first step was taken, the second is asked here."""

from typing import NamedTuple

from alianhub.access.actor import Actor, load_person
from alianhub.errors import SignedOut
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret
from alianhub.storage.query import Row
from alianhub.storage.types import now
from alianhub.work import accounts, invitations
from alianhub.work.signin import browsers, codes, identities, proving

SECOND_STEP_SECONDS = 10 * 60


class Arrival(NamedTuple):
    """A first step that was passed. Nothing that it asks for is done before the second."""

    email: str
    # So that a change of password cancels it.
    password_stamp: str
    until: int
    invitation_id: str | None
    # The issuer and the subject, if a provider vouched.
    identity: tuple[str, str] | None


class Admitted(NamedTuple):
    person: Actor
    secret: str
    notices: list[str]


def arrival_of(
    account: Row, invitation_id: str | None = None, identity: tuple[str, str] | None = None
) -> Arrival:
    until = int(now().timestamp()) + SECOND_STEP_SECONDS
    stamp = hash_secret(account.password_hash)
    return Arrival(account.email, stamp, until, invitation_id, identity)


def admit(
    install: Install, db: Transaction, arrival: Arrival, code: str | None = None
) -> Admitted | None:
    """Start a sign-in. None means that the account asks for a code, and none was given."""
    if code is not None:
        codes.spend(install, db, _account(db, arrival).id, code)
    db.start_writing("accounts")
    account = _account(db, arrival)
    notices = []
    if arrival.identity and proving.is_unproved(account):
        notices.append(proving.by_provider(install, db, account))
        account = accounts.require_account(db, account.email)
    authenticator = codes.in_force(db, account.id)
    if authenticator and code is None:
        return None

    person = _seat(install, db, account, arrival.invitation_id)
    if arrival.invitation_id:
        notices.append(f"Welcome to {person.workspace_name}.")
    tied = arrival.identity and identities.tie(install, db, account, *arrival.identity)
    if tied and account.password_hash:
        notices.append("Your account is now tied to single sign-on. Its password still works.")
    if authenticator and (left := len(authenticator.recovery_hashes)) <= 3:
        notices.append(f"Recovery codes left: {left}. Make new ones from your profile.")
    return Admitted(person, browsers.sign_in(person), notices)


def _account(db: Transaction, arrival: Arrival) -> Row:
    account = accounts.require_account(db, arrival.email)
    stands = arrival.password_stamp == hash_secret(account.password_hash)
    if not stands or arrival.until < now().timestamp():
        raise SignedOut("This sign-in has lapsed.", "Start again.")
    return account


def _seat(install: Install, db: Transaction, account: Row, invitation_id: str | None) -> Actor:
    if invitation_id:
        return invitations.join(install, db, invitation_id, account)
    seats = accounts.workspaces_of(db, account.id)
    if not seats:
        raise SignedOut("This account is not in any workspace.", "Ask an admin to invite you.")
    return load_person(install, db, seats[0].id, account.id)

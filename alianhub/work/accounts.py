"""Accounts: the first owner, newcomers, and a person's own details."""

import hmac
import re
import threading
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from pydantic import AfterValidator, Field
from sqlalchemy import bindparam, select, update

from alianhub.access.actor import Actor
from alianhub.errors import Conflict, Invalid, NotFound
from alianhub.storage.accounts import User, users
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.query import Query, Row
from alianhub.storage.types import now
from alianhub.storage.workspaces import members, workspaces
from alianhub.work.inputs import BlankIsNull, Input, ShortName
from alianhub.work.workspaces import create_workspace

# The hash of an account that came in through single sign-on.
NO_PASSWORD = ""

# Of the settings that OWASP rates alike, the one with least memory, and one hash at a time.
_hasher = PasswordHasher(memory_cost=7 * 1024, time_cost=5, parallelism=1)
_hashing = threading.Lock()

_ANY_OWNER = Query(select(users.c.id).where(users.c.owns_instance).limit(1))
_BY_EMAIL = Query(select(users).where(users.c.email == bindparam("email")))
_BY_ID = Query(select(users).where(users.c.id == bindparam("id")))
_WORKSPACES = Query(
    select(workspaces.c.id, workspaces.c.name)
    .join(members, members.c.workspace_id == workspaces.c.id)
    .where(members.c.user_id == bindparam("user_id"), members.c.removed_at.is_(None))
    .order_by(members.c.id)
)


def _email(text: str) -> str:
    email = text.strip().lower()
    if not re.fullmatch(r'[^\s@<>,;:"()]+@[^\s@<>,;:"()]+', email):
        raise ValueError("must be an email address")
    return email


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _time_zone(name: str) -> str:
    if name not in time_zones():
        raise ValueError("must be a time zone such as Europe/Berlin")
    return name


Email = Annotated[str, Field(max_length=254), AfterValidator(_email)]
Password = Annotated[str, Field(min_length=10, max_length=1024)]
TimeZone = Annotated[Annotated[str, AfterValidator(_time_zone)] | None, BlankIsNull]


class Newcomer(Input):
    name: ShortName
    email: Email
    time_zone: TimeZone = None


class NewAccount(Newcomer):
    password: Password


class SetUp(NewAccount):
    workspace: ShortName


class Profile(Input):
    name: ShortName
    time_zone: TimeZone = None


def hash_password(password: str) -> str:
    """Slow on purpose, so call it before taking the write lock."""
    with _hashing:
        return _hasher.hash(password)


def setup_code(install: Install, db: Transaction) -> str | None:
    """What the set-up link carries. It stops working once the instance has an owner."""
    return None if db.one(_ANY_OWNER) else install.sign("setup").hex()[:32]


def check_setup_code(install: Install, db: Transaction, code: str) -> None:
    expected = setup_code(install, db)
    if expected is None or not hmac.compare_digest(code.encode(), expected.encode()):
        raise NotFound("Set-up link", "It works once. If set-up is done, sign in.")


def set_up(install: Install, db: Transaction, code: str, form: SetUp) -> Row:
    """Create the instance's owner and their workspace. Returns the account."""
    password_hash = hash_password(form.password)
    db.start_writing("accounts")
    check_setup_code(install, db, code)
    owner = create_account(db, form, password_hash)
    owner.owns_instance = True
    return account_of(create_workspace(install, db, form.workspace, owner.id))


def create_account(db: Transaction, account: Newcomer, password_hash: str) -> User:
    db.start_writing("accounts")
    if db.one(_BY_EMAIL, {"email": account.email}):
        raise Conflict("There is already an account with this email address.")
    user = User(
        name=account.name,
        email=account.email,
        time_zone=account.time_zone,
        password_hash=password_hash,
    )
    db.orm.add(user)
    db.orm.flush()
    return user


def mark_proved(db: Transaction, user_id: str) -> None:
    db.run(update(users).filter_by(id=user_id).values(address_proved_at=now()))


def account_by_email(db: Transaction, email: str) -> Row | None:
    return db.one(_BY_EMAIL, {"email": email.strip().lower()})


def require_account(db: Transaction, email: str) -> Row:
    account = account_by_email(db, email)
    if account is None:
        raise Invalid(f"Nobody has the email address {email}.")
    return account


def account_of(actor: Actor) -> Row:
    return actor.db.one(_BY_ID, {"id": actor.user_id})


def update_profile(actor: Actor, profile: Profile) -> None:
    user = actor.db.orm.get_one(User, actor.user_id)
    user.name, user.time_zone = profile.name, profile.time_zone


def workspaces_of(db: Transaction, user_id: str) -> list[Row]:
    return db.all(_WORKSPACES, {"user_id": user_id})


def password_matches(password_hash: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(password_hash, password)
    except VerifyMismatchError:
        return False

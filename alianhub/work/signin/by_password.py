"""Checking a password, with limits on guessing."""

from functools import cache
from typing import Annotated

from pydantic import Field

from alianhub.errors import Invalid, TooMany
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret, new_secret
from alianhub.storage.query import Row
from alianhub.storage.types import now
from alianhub.work.accounts import account_by_email, hash_password, password_matches
from alianhub.work.inputs import Input

THROTTLE_SECONDS = 15 * 60
# One address cannot lock a person out, and many addresses still cannot guess for long.
TRIES_PER_ACCOUNT_AND_ADDRESS, TRIES_PER_ACCOUNT, TRIES_PER_ADDRESS = 8, 40, 150


class Credentials(Input):
    email: Annotated[str, Field(max_length=254)]
    password: Annotated[str, Field(max_length=1024)]


def prove_account(install: Install, db: Transaction, given: Credentials, address: str) -> Row:
    """The account whose password was given. Every try counts until one succeeds."""
    _refuse_if_barred(install, address)
    account = hash_secret(given.email.strip().lower())
    allowances = {
        f"sign-in {account} {address}": TRIES_PER_ACCOUNT_AND_ADDRESS,
        f"sign-in {account}": TRIES_PER_ACCOUNT,
    }
    for name, allowance in allowances.items():
        if wait := install.scratch.spend(name, allowance, THROTTLE_SECONDS):
            raise TooMany("Too many attempts to sign in.", wait)

    user = account_by_email(db, given.email)
    # An unknown address, or one with no password, takes as long to refuse as a wrong password.
    matches = password_matches((user and user.password_hash) or _decoy_hash(), given.password)
    if user is None or not matches:
        # Only failures count against an address, because a whole office may share it.
        if install.scratch.spend(f"sign-in {address}", TRIES_PER_ADDRESS, THROTTLE_SECONDS):
            install.scratch.see(f"barred {address}")
        raise Invalid("The email address or the password is wrong.")
    install.scratch.forget_spending(f"sign-in {account} {address}")
    install.scratch.forget_spending(f"sign-in {account}")
    return user


def _refuse_if_barred(install: Install, address: str) -> None:
    for since in install.scratch.last_seen([f"barred {address}"]).values():
        if (wait := THROTTLE_SECONDS - int((now() - since).total_seconds())) > 0:
            raise TooMany("Too many attempts to sign in.", wait)


@cache
def _decoy_hash() -> str:
    return hash_password(new_secret())

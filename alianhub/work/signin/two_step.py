"""Turning two-step sign-in on and off. `sign_in` is the secret of the sign-in that asks."""

from typing import NamedTuple
from urllib.parse import urlsplit

import pyotp
from sqlalchemy import delete

from alianhub.access.actor import Actor
from alianhub.errors import Conflict, Invalid
from alianhub.integrations import vault
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, hash_secret
from alianhub.storage.query import Row
from alianhub.storage.signin import Authenticator, authenticators
from alianhub.work import accounts
from alianhub.work.passwords import Reproof, prove_again
from alianhub.work.signin import browsers, codes
from alianhub.work.signin.events import record_everywhere


class BothSteps(Reproof, codes.Code):
    pass


class Pairing(NamedTuple):
    key: str
    uri: str


def recovery_codes_left(actor: Actor) -> int | None:
    """None while two-step sign-in is off."""
    found = codes.in_force(actor.db, actor.user_id)
    return len(found.recovery_hashes) if found else None


def begin(actor: Actor, sign_in: str, proof: Reproof, address: str) -> None:
    prove_again(actor, sign_in, proof, address)
    browsers.lock_as(actor, sign_in)
    if codes.in_force(actor.db, actor.user_id):
        raise Conflict("Two-step sign-in is on already.")
    _remove(actor.db, actor.user_id)
    sealed = vault.seal(actor.settings, pyotp.random_base32())
    actor.db.orm.add(
        Authenticator(user_id=actor.user_id, secret=sealed, pending_for=hash_secret(sign_in))
    )


def pairing(actor: Actor, sign_in: str) -> Pairing | None:
    if (pending := _pending(actor, sign_in)) is None:
        return None
    key = vault.unseal(actor.settings, pending.secret)
    # A colon would end the issuer in the app's label, and an IPv6 address has several.
    host = str(urlsplit(actor.settings.web_address).hostname).replace(":", ".")
    app = pyotp.TOTP(key, name=accounts.account_of(actor).email, issuer=f"AlianHub {host}")
    return Pairing(key, app.provisioning_uri())


def confirm(actor: Actor, sign_in: str, given: codes.Code) -> list[str]:
    """Returns the recovery codes."""
    browsers.lock_as(actor, sign_in)
    if (pending := _pending(actor, sign_in)) is None:
        raise Conflict("No set-up is under way in this browser.")
    codes.spend_app_code(actor.install, actor.db, pending, given.code)
    codes.change(actor.db, actor.user_id, pending_for=None)
    browsers.end_sign_ins(actor.db, actor.user_id, keep=sign_in)
    _record(actor, "two_step_on", "Turned on two-step sign-in.")
    return codes.replace_recovery_codes(actor.db, actor.user_id)


def renew_recovery_codes(actor: Actor, sign_in: str, proof: BothSteps, address: str) -> list[str]:
    _prove_both(actor, sign_in, proof, address)
    _record(actor, "recovery_codes_renew", "Replaced their recovery codes.")
    return codes.replace_recovery_codes(actor.db, actor.user_id)


def turn_off(actor: Actor, sign_in: str, proof: BothSteps, address: str) -> None:
    _prove_both(actor, sign_in, proof, address)
    _remove(actor.db, actor.user_id)
    browsers.end_sign_ins(actor.db, actor.user_id, keep=sign_in)
    _record(actor, "two_step_off", "Turned off two-step sign-in.")


def clear(install: Install, db: Transaction, email: str) -> None:
    """For whoever runs the server, when someone has lost both the app and the recovery codes."""
    db.start_writing("accounts")
    account = accounts.require_account(db, email)
    if not codes.in_force(db, account.id):
        raise Invalid(f"Two-step sign-in is not on for {account.email}.")
    _remove(db, account.id)
    browsers.end_sign_ins(db, account.id)
    codes.forget_tries(install, account.id)
    text = f"Two-step sign-in was cleared for {account.email} from the server's command line."
    record_everywhere(install, db, account.id, "two_step_clear", text)


def _pending(actor: Actor, sign_in: str) -> Row | None:
    found = codes.authenticator_of(actor.db, actor.user_id)
    return found if found and found.pending_for == hash_secret(sign_in) else None


def _prove_both(actor: Actor, sign_in: str, proof: BothSteps, address: str) -> None:
    prove_again(actor, sign_in, proof, address)
    codes.spend(actor.install, actor.db, actor.user_id, proof.code)
    browsers.lock_as(actor, sign_in)


def _remove(db: Transaction, user_id: str) -> None:
    db.run(delete(authenticators).filter_by(user_id=user_id))


def _record(actor: Actor, action: str, text: str) -> None:
    record_everywhere(actor.install, actor.db, actor.user_id, action, text)

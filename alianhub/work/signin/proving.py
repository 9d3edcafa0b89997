"""The first proof of an account's address. Whoever set the account up may be someone else."""

from sqlalchemy import delete, update

from alianhub.access.actor import load_person
from alianhub.integrations.mail import queue_mail
from alianhub.storage.accounts import password_resets, users
from alianhub.storage.connections import connections
from alianhub.storage.database import Transaction
from alianhub.storage.github import github_connections
from alianhub.storage.install import Install
from alianhub.storage.query import Row
from alianhub.storage.signin import authenticators
from alianhub.storage.types import now
from alianhub.storage.webhooks import webhooks
from alianhub.work import accounts
from alianhub.work.calendar.google.account import forget_account
from alianhub.work.calendar.preferences import revoke_feed
from alianhub.work.signin import browsers, codes
from alianhub.work.signin.events import record_everywhere
from alianhub.work.telegram.links import forget_link

_WHY = "It was set up before its person had proved their email address."


def is_unproved(account: Row) -> bool:
    """The server's owner can reset any password, so there is nothing to keep from them."""
    return not (account.address_proved_at or account.owns_instance)


def by_provider(install: Install, db: Transaction, account: Row) -> str:
    """Returns what to tell the person."""
    db.run(update(users).filter_by(id=account.id).values(password_hash=accounts.NO_PASSWORD))
    db.run(delete(authenticators).filter_by(user_id=account.id))
    codes.forget_tries(install, account.id)
    accounts.mark_proved(db, account.id)
    return _end_ways_in(install, db, account, "single sign-on", "password, two-step sign-in")


def by_mail(install: Install, db: Transaction, account: Row) -> str:
    """A mailbox alone must not pass a second step, so one stays, and with it the doubt."""
    if not codes.in_force(db, account.id):
        accounts.mark_proved(db, account.id)
    return _end_ways_in(install, db, account, "a mailed link", "password")


def _end_ways_in(install: Install, db: Transaction, account: Row, how: str, also: str) -> str:
    line = f"Proved their email address by {how}, which ended the account's earlier ways in."
    # First, because it takes the turn in each workspace: nothing can be added meanwhile.
    record_everywhere(install, db, account.id, "address_prove", line)
    browsers.end_sign_ins(db, account.id)
    db.run(delete(password_resets).filter_by(user_id=account.id))
    standing = update(connections).filter_by(user_id=account.id, revoked_at=None)
    db.run(standing.values(revoked_at=now(), revoked_why=_WHY))
    sending = update(webhooks).filter_by(owner_id=account.id, off_because=None)
    db.run(sending.values(off_because=_WHY))
    db.run(delete(github_connections).filter_by(user_id=account.id))
    for workspace in accounts.workspaces_of(db, account.id):
        person = load_person(install, db, workspace.id, account.id)
        revoke_feed(person)
        forget_account(person, account.id)
        forget_link(person, account.id)

    notice = (
        f"You have proved that {account.email} is yours. Someone else could have set up this "
        f"account, so any earlier {also}, sign-ins, tokens, connected apps, webhooks, calendar "
        "feed and links to Google, Telegram or GitHub no longer work. All your work is kept. "
        "Set up again those that you use."
    )
    subject = "Earlier ways into your account have ended"
    queue_mail(db, install.settings, account.email, subject, notice + "\n")
    return notice

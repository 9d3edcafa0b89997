"""Which account a provider's person is: by verified address at first, and by subject after."""

from sqlalchemy import bindparam, delete, select

from alianhub.access.actor import Actor
from alianhub.errors import Invalid, Refused
from alianhub.integrations.oidc import Claimed
from alianhub.storage.accounts import users
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.query import Query, Row, insert_into
from alianhub.storage.signin import identities
from alianhub.work import accounts, invitations
from alianhub.work.inputs import parse
from alianhub.work.signin import browsers
from alianhub.work.signin.events import record_everywhere

_AT_ISSUER = identities.c.issuer == bindparam("issuer")
_ACCOUNT = Query(
    select(users)
    .join(identities, identities.c.user_id == users.c.id)
    .where(_AT_ISSUER, identities.c.subject == bindparam("subject"))
)
_SUBJECT = Query(
    select(identities.c.subject).where(_AT_ISSUER, identities.c.user_id == bindparam("user_id"))
)


def account_for(
    db: Transaction, claimed: Claimed, invitation_id: str | None
) -> tuple[Row, str | None]:
    """The account, made now for a new invitee, and the invitation that it is to accept."""
    db.start_writing("accounts")
    account = db.one(_ACCOUNT, {"issuer": claimed.issuer, "subject": claimed.subject})
    email = account.email if account else claimed.email
    if email is None:
        raise Refused(
            "The sign-in provider has not verified your email address.",
            "Verify it there, or sign in with a password.",
        )
    account = account or accounts.account_by_email(db, email)
    if account:
        _is_tied(db, account, claimed.issuer, claimed.subject)
    # Someone with a workspace joins another only by its link, and never by merely signing in.
    if not invitation_id and not (account and accounts.workspaces_of(db, account.id)):
        invitation_id = invitations.newest_for(db, email)
        if invitation_id is None:
            raise Refused(
                f"{email} is not a member here, and has no invitation.",
                "Ask an admin to invite you.",
            )
    if account is None:
        name = " ".join(claimed.name.replace("\0", "").split()) or email.partition("@")[0]
        newcomer = parse(accounts.Newcomer, {"name": name[:100], "email": email})
        accounts.mark_proved(db, accounts.create_account(db, newcomer, accounts.NO_PASSWORD).id)
        account = accounts.require_account(db, email)
    return account, invitation_id


def tie(install: Install, db: Transaction, account: Row, issuer: str, subject: str) -> bool:
    """Whether the tie is a new one."""
    if _is_tied(db, account, issuer, subject):
        return False
    db.run(insert_into(identities), {"issuer": issuer, "subject": subject, "user_id": account.id})
    text = f"Tied their account to single sign-on at {issuer}."
    record_everywhere(install, db, account.id, "sso_tie", text)
    return True


def _is_tied(db: Transaction, account: Row, issuer: str, subject: str) -> bool:
    known = db.value(_SUBJECT, {"issuer": issuer, "user_id": account.id})
    if known not in (None, subject):
        raise Refused(
            f"The account of {account.email} is tied to someone else at the sign-in provider.",
            "If it is yours, ask whoever runs this server to untie it.",
        )
    return known is not None


def uses_provider(actor: Actor) -> bool:
    whom = {"issuer": actor.settings.oidc_issuer, "user_id": actor.user_id}
    return actor.db.one(_SUBJECT, whom) is not None


def untie(install: Install, db: Transaction, email: str) -> None:
    """For whoever runs the server, when the provider has given someone a new subject."""
    db.start_writing("accounts")
    account = accounts.require_account(db, email)
    if not db.run(delete(identities).filter_by(user_id=account.id)):
        raise Invalid(f"{account.email} is not tied to a sign-in provider.")
    browsers.end_sign_ins(db, account.id)
    text = f"Single sign-on was untied from {account.email} from the server's command line."
    record_everywhere(install, db, account.id, "sso_untie", text)

"""Signing in, and connecting to Google, against stand-ins on loopback."""

from functools import cache
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2

from alianhub.access.permissions import RoleKind
from alianhub.integrations.vault import seal
from alianhub.storage.signin import authenticators
from alianhub.work import accounts, invitations, passwords
from alianhub.work.workspaces import add_member
from benchmarks import rig
from benchmarks.cases import PAGE_CASES, Case, Samples, Visit
from tests.support.google import Google
from tests.support.provider import Provider, signing_in_at

_PASSWORD = "a sample password"


def _newcomer(samples: Samples, name: str) -> dict[str, str]:
    """A member's login, for steps that would change how the sample people sign in."""
    login = {"email": f"{name}@example.com", "password": _PASSWORD}
    with samples.acting("owner") as owner:
        if not accounts.account_by_email(owner.db, login["email"]):
            new = accounts.NewAccount(name=f"Sample {name}", **login)
            account = accounts.create_account(owner.db, new, _password_hash())
            add_member(owner, account.id, RoleKind.MEMBER)
    return login


@cache
def _password_hash() -> str:
    return accounts.hash_password(_PASSWORD)


def _invitation(samples: Samples) -> str:
    with samples.acting("owner") as owner:
        link = invitations.invite(owner, invitations.NewInvitation(email="invited@example.com"))
    return urlsplit(link).path


def _reset(samples: Samples) -> str:
    email, install = _newcomer(samples, "forgetful")["email"], samples.workspace.install
    with install.database.transaction() as db:
        return urlsplit(passwords.reset_link(install, db, email)).path


def _second_step(samples: Samples) -> Visit:
    login = _newcomer(samples, "careful")
    if not samples.workspace.select("SELECT 1 FROM authenticators"):
        with samples.acting("owner") as owner:
            user_id = accounts.require_account(owner.db, login["email"]).id
            secret = seal(owner.settings, "A" * 32)
            owner.db.run(authenticators.insert().values(user_id=user_id, secret=secret))
    samples.sign_in(login)
    return Visit("/login/code")


def _way_back(samples: Samples, path: str) -> Visit:
    """Goes from `path` to the stand-in, and gives where that sends the browser."""
    there = samples.get(path).headers["Location"]
    back = urlsplit(httpx2.get(there, trust_env=False).headers["Location"])
    return Visit(f"{back.path}?{back.query}", 303)


def _to_provider(samples: Samples) -> Visit:
    site = rig.stand_in("provider")
    provider = Provider(SimpleNamespace(provider=site, settings=signing_in_at(site)))
    provider.knows((login := _newcomer(samples, "federated"))["email"])
    samples.sign_in(login)
    return Visit("/login/sso", 302)


def _to_google(samples: Samples) -> Visit:
    Google(rig.stand_in("google"))
    samples.sign_in(_newcomer(samples, "scheduled"))
    return Visit("/planner/google/connect", 302)


PAGE_CASES += [
    Case("Sign in", lambda s: "/login"),
    Case("Two-step sign-in", lambda s: "/profile/two-step"),
    Case("The second step", _second_step),
    Case("Forgot password", lambda s: "/forgot"),
    Case("Reset password", _reset),
    Case("An invitation", _invitation),
    Case("Set-up", lambda s: Visit("/setup/spent", 404), "once it is done"),
    Case("To single sign-on", _to_provider, unbounded=True),
    Case("Back from single sign-on", lambda s: _way_back(s, _to_provider(s).path), unbounded=True),
    Case("To Google", _to_google),
    Case("Back from Google", lambda s: _way_back(s, _to_google(s).path), unbounded=True),
]

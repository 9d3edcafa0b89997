"""Pages for someone who holds a link: an invitation, or a password reset."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from alianhub.edge.context import current_install
from alianhub.errors import NotFound
from alianhub.web.accounts import arrive
from alianhub.web.profile import enter_workspace
from alianhub.web.views import open_action, read_form, request_db, see_other
from alianhub.work import accounts, invitations, passwords
from alianhub.work.signin import browsers, by_password
from alianhub.work.signin.arriving import arrival_of

blueprint = Blueprint("joining", __name__)


@blueprint.get("/join/<secret>")
def invitation(secret: str) -> ResponseReturnValue:
    try:
        found = invitations.find_invitation(request_db(), secret)
    except NotFound as problem:
        return _spent(problem)
    account = accounts.account_by_email(request_db(), found.email)
    return render_template(
        "accounts/join.html",
        invitation=found,
        has_account=account is not None,
        signed_in=account is not None and _signed_in_as(account.id),
        time_zones=accounts.time_zones(),
    )


@open_action(blueprint, "/join/<secret>", form_on="joining.invitation")
def join(secret: str) -> ResponseReturnValue:
    install, db = current_install(), request_db()
    found = invitations.find_invitation(db, secret)
    account = accounts.account_by_email(db, found.email)
    if account is None:
        new = read_form(accounts.NewAccount, email=found.email)
        user = accounts.create_account(db, new, accounts.hash_password(new.password))
        if invitations.came_by_mail(install, secret):
            accounts.mark_proved(db, user.id)
        account = accounts.require_account(db, found.email)
    elif _signed_in_as(account.id):
        # The same sign-in goes on: a new one would count as fresh, with nothing proved.
        person = invitations.join(install, db, found.id, account)
        browsers.switch_workspace(person, current_user.id, person.workspace_id)
        flash(f"Welcome to {person.workspace_name}.")
        return enter_workspace()
    else:
        given = read_form(by_password.Credentials, email=found.email)
        account = by_password.prove_account(install, db, given, str(request.remote_addr))
    return arrive(arrival_of(account, found.id), "/")


@blueprint.get("/forgot")
def forgot() -> str:
    return render_template("accounts/forgot.html", mails=bool(current_install().settings.smtp_url))


@open_action(blueprint, "/forgot", form_on="joining.forgot")
def ask_for_reset() -> ResponseReturnValue:
    install, email = current_install(), read_form(passwords.Addressee).email
    passwords.ask_for_reset(install, request_db(), email, str(request.remote_addr))
    if install.settings.smtp_url:
        flash("If that address has an account, a link is on its way. It works for an hour.")
    return see_other(url_for("joining.forgot"))


@blueprint.get("/reset/<secret>")
def reset(secret: str) -> ResponseReturnValue:
    try:
        account = passwords.find_reset(request_db(), secret)
    except NotFound as problem:
        return _spent(problem)
    return render_template("accounts/reset.html", email=account.email)


@open_action(blueprint, "/reset/<secret>", form_on="joining.reset")
def set_password(secret: str) -> ResponseReturnValue:
    passwords.find_reset(request_db(), secret)
    new = read_form(passwords.NewPassword)
    if notice := passwords.reset_password(current_install(), request_db(), secret, new):
        flash(notice)
    flash("Your password is set. Sign in with it.")
    return see_other(url_for("accounts.login"))


def _signed_in_as(user_id: str) -> bool:
    return bool(current_user.is_authenticated and current_user.actor.user_id == user_id)


def _spent(problem: NotFound) -> ResponseReturnValue:
    return render_template("accounts/spent.html", advice=problem.advice), problem.status

"""A person's own account, and the workspaces that they are in."""

from flask import Blueprint, flash, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from alianhub.access.actor import Actor
from alianhub.web.views import (
    action,
    current_actor,
    local_path,
    open_action,
    page,
    read_form,
    see_other,
)
from alianhub.work import accounts, passwords
from alianhub.work.members import leave_workspace
from alianhub.work.signin import browsers, identities, two_step
from alianhub.work.workspaces import NewWorkspace, start_workspace

blueprint = Blueprint("profile", __name__)


@page(blueprint, "/profile")
def show(actor: Actor) -> str:
    return render_template(
        "accounts/profile.html",
        account=accounts.account_of(actor),
        time_zones=accounts.time_zones(),
        proof=passwords.proof_needed(actor, current_user.id),
        two_step=two_step.recovery_codes_left(actor) is not None,
        uses_provider=identities.uses_provider(actor),
    )


@action(blueprint, "/profile", form_on="profile.show")
def save(actor: Actor) -> ResponseReturnValue:
    accounts.update_profile(actor, read_form(accounts.Profile))
    flash("Saved.")
    return see_other(url_for("profile.show"))


@open_action(blueprint, "/profile/password", form_on="profile.show")
def change_password() -> ResponseReturnValue:
    actor, change = current_actor(), read_form(passwords.PasswordChange)
    passwords.change_password(actor, current_user.id, change, str(request.remote_addr))
    flash("Your password is changed, and you are signed out everywhere else.")
    return see_other(url_for("profile.show"))


@open_action(blueprint, "/profile/reset-link", form_on="profile.show")
def reset_link() -> str:
    actor, email = current_actor(), read_form(passwords.Addressee).email
    link = passwords.hand_out_reset_link(actor, email)
    return render_template("accounts/link.html", link=link, email=email, invites=False)


@page(blueprint, "/workspaces")
def workspaces(actor: Actor) -> str:
    seats = accounts.workspaces_of(actor.db, actor.user_id)
    return render_template("accounts/workspaces.html", workspaces=seats)


@action(blueprint, "/workspaces", form_on="profile.workspaces")
def create_workspace(actor: Actor) -> ResponseReturnValue:
    return switch(actor, start_workspace(actor, read_form(NewWorkspace)).workspace_id)


@action(blueprint, "/workspaces/<workspace_id>/open", form_on="profile.workspaces")
def switch(actor: Actor, workspace_id: str) -> ResponseReturnValue:
    browsers.switch_workspace(actor, current_user.id, workspace_id)
    return enter_workspace()


@action(blueprint, "/workspaces/leave", form_on="profile.workspaces")
def leave(actor: Actor) -> ResponseReturnValue:
    leave_workspace(actor, current_user.id)
    flash(f"You left {actor.workspace_name}.")
    return enter_workspace()


def enter_workspace() -> ResponseReturnValue:
    # A form left open in another tab was meant for the last workspace, so it must expire.
    session.pop("csrf_token", None)
    return see_other(local_path(request.form.get("next"), "/"))

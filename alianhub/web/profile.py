"""A person's own account, and the workspaces that they are in."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from alianhub.access.actor import Actor
from alianhub.errors import Conflict
from alianhub.web.views import action, current_actor, open_action, page, read_form, see_other
from alianhub.work import accounts, passwords
from alianhub.work.members import remove_member
from alianhub.work.workspaces import NewWorkspace, start_workspace

blueprint = Blueprint("profile", __name__)


@page(blueprint, "/profile")
def show(actor: Actor) -> str:
    account, zones = accounts.account_of(actor), accounts.time_zones()
    return render_template("accounts/profile.html", account=account, time_zones=zones)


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
    accounts.switch_workspace(actor, current_user.id, workspace_id)
    return see_other("/")


@action(blueprint, "/workspaces/<workspace_id>/leave", form_on="profile.workspaces")
def leave(actor: Actor, workspace_id: str) -> ResponseReturnValue:
    if workspace_id != actor.workspace_id:
        raise Conflict("You have switched workspace since.", "Open the one to leave first.")
    for seat in accounts.workspaces_of(actor.db, actor.user_id):
        if seat.id != actor.workspace_id:
            accounts.switch_workspace(actor, current_user.id, seat.id)
            break
    remove_member(actor, actor.user_id)
    flash(f"You left {actor.workspace_name}.")
    return see_other("/")

"""The workspace's settings: its details, members, invitations and roles."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work import invitations, members, roles, workspaces

blueprint = Blueprint("workspaces", __name__, url_prefix="/settings")


@page(blueprint, "")
def general(actor: Actor) -> str:
    return render_template("settings/general.html", workspace=workspaces.workspace_of(actor))


@action(blueprint, "", form_on="workspaces.general")
def save(actor: Actor) -> ResponseReturnValue:
    workspaces.update_workspace(actor, read_form(workspaces.WorkspaceDetails))
    return _back("general")


@page(blueprint, "/members")
def people(actor: Actor) -> str:
    return render_template(
        "settings/members.html",
        seats=members.seats_of(actor),
        roles=workspaces.roles_of(actor),
        invitations=invitations.open_invitations(actor) if actor.is_admin else [],
    )


@action(blueprint, "/invitations", form_on="workspaces.people")
def invite(actor: Actor) -> str:
    new = read_form(invitations.NewInvitation)
    link = invitations.invite(actor, new)
    return render_template("accounts/link.html", link=link, email=new.email, invites=True)


@action(blueprint, "/invitations/<invitation_id>/withdraw", form_on="workspaces.people")
def withdraw(actor: Actor, invitation_id: str) -> ResponseReturnValue:
    invitations.withdraw(actor, invitation_id)
    return _back("people", "The link no longer works.")


@action(blueprint, "/members/<user_id>/role", form_on="workspaces.people")
def set_role(actor: Actor, user_id: str) -> ResponseReturnValue:
    members.set_role(actor, user_id, request.form.get("roleId", ""))
    return _back("people")


@action(blueprint, "/members/<user_id>/remove", form_on="workspaces.people")
def remove_member(actor: Actor, user_id: str) -> ResponseReturnValue:
    members.remove_member(actor, user_id)
    return _back("people", "Removed. Their tokens and connected apps have stopped working.")


@page(blueprint, "/roles")
def show_roles(actor: Actor) -> str:
    return render_template("settings/roles.html", roles=roles.adjustable_roles(actor))


@action(blueprint, "/roles", form_on="workspaces.show_roles")
def create_role(actor: Actor) -> ResponseReturnValue:
    roles.create_role(actor, read_form(roles.RoleDetails))
    return _back("show_roles")


@action(blueprint, "/roles/<role_id>", form_on="workspaces.show_roles")
def update_role(actor: Actor, role_id: str) -> ResponseReturnValue:
    roles.update_role(actor, role_id, read_form(roles.RoleDetails))
    return _back("show_roles")


@action(blueprint, "/roles/<role_id>/delete", form_on="workspaces.show_roles")
def delete_role(actor: Actor, role_id: str) -> ResponseReturnValue:
    roles.delete_role(actor, role_id)
    return _back("show_roles", "Deleted.")


def _back(view: str, message: str = "Saved.") -> ResponseReturnValue:
    flash(message)
    return see_other(url_for(f"workspaces.{view}"))

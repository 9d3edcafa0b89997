"""App connections: GitHub, each project's repositories, and the webhook."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.errors import Problem
from alianhub.storage.install import Install
from alianhub.web.hooks import hook
from alianhub.web.views import (
    action,
    current_actor,
    local_path,
    open_action,
    page,
    read_form,
    see_other,
    take_turn,
)
from alianhub.work.github import connection as github
from alianhub.work.github.webhook import receive
from alianhub.work.projects import find_project

blueprint = Blueprint("github", __name__, url_prefix="/settings/connections")
blueprint.add_app_template_global(github.repositories_of)


@page(blueprint, "")
def index(actor: Actor, secret: str | None = None) -> str:
    github.require_keeper(actor)
    connection, fault = github.connection_of(actor.db, actor.workspace_id), None
    try:
        connector = github.require_connection(actor)[1].name
    except Problem as problem:
        connector, fault = None, connection and problem.message
    return render_template(
        "github/index.html",
        connection=connection,
        connector=connector,
        fault=fault,
        secret=secret,
        hook=actor.settings.apiurl + url_for("hooks.deliver", workspace_id=actor.workspace_id),
    )


@open_action(blueprint, "/github", form_on="github.index")
def connect() -> ResponseReturnValue:
    credentials = read_form(github.Credentials)
    login = github.login_for(current_actor(), credentials)
    actor = take_turn()
    if secret := github.connect(actor, credentials, login):
        return index(actor, secret)
    flash("The token is replaced.")
    return _back()


@action(blueprint, "/github/secret", form_on="github.index")
def renew_secret(actor: Actor) -> ResponseReturnValue:
    return index(actor, github.renew_webhook_secret(actor))


@action(blueprint, "/github/disconnect", form_on="github.index")
def disconnect(actor: Actor) -> ResponseReturnValue:
    github.disconnect(actor)
    flash("Disconnected. The token is erased here; revoke it on GitHub too.")
    return _back()


@open_action(blueprint, "/github/repositories", form_on="github.index")
def link() -> ResponseReturnValue:
    name = github.name_on_github(current_actor(), read_form(github.NewRepository))
    actor = take_turn()
    project = find_project(actor, request.form.get("project", ""))
    with journal.recording(actor, "github.link"):
        github.link_repository(actor, project, name)
    flash(f"{name} is linked to {project.name}.")
    return _back()


@action(blueprint, "/github/repositories/<project_id>/<row_id>/remove", form_on="github.index")
def unlink(actor: Actor, project_id: str, row_id: str) -> ResponseReturnValue:
    github.unlink_repository(actor, find_project(actor, project_id), row_id)
    return _back()


def _back() -> ResponseReturnValue:
    return see_other(local_path(request.form.get("next"), url_for("github.index")))


@hook("/hooks/github/<workspace_id>")
def deliver(install: Install, body: bytes, workspace_id: str) -> dict[str, int]:
    headers = request.headers
    event, signature = headers.get("X-GitHub-Event", ""), headers.get("X-Hub-Signature-256", "")
    return {"linked": receive(install, workspace_id, event, signature, body)}
